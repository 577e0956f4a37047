"""The search for the flow whose path lies closest to a recording's. No parameter has bounds."""

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.optimize import least_squares

from faq_analysis.measures.estimation.motion import Course, Track, velocities
from faq_analysis.measures.estimation.unknowns import Unknowns
from faq_analysis.theory.flows import Flow
from faq_env.support.arrays import Floats

# A path that circles gives many local minima, so the search begins on the first records and takes in more
# by stages. Each stage is a length of the recorded path, in sides of the unit square.
STAGES = (2.0, 8.0, np.inf)
FIRST_RECORDS = 8
SCANNED_RECORDS = 16
SCANNED_TURNS, FITTED_TURNS = 12, 40
# Of the log of the speed.
SCAN_SPACING = 0.03
# The scan is coarse: it cannot rank misses below this share of the recording's own movement.
SCAN_PRECISION = 0.02
SOLVER_PRECISION = 1e-18
# One round of least squares moves each log this far at most, so that it tries no flow that is slow to solve.
STRIDE = 2.0
TRIES_PER_ROUND = 8
# Another round follows one that went the whole stride, or else ran out of tries, if it cut the squared
# misses to this share. The second kind is limited. A search that gave up too soon shows in the errors.
STRIDE_PROGRESS, CRAWL_PROGRESS = 0.9, 0.3
MOST_CRAWLS = 4


def closest(unknowns: Unknowns, track: Track) -> Floats:
    """The logs of the best flow."""
    lengths = abs(np.diff(track.mean, axis=1)).max(axis=-1).cumsum(axis=1).max(axis=0)
    counts = sorted({max(int((lengths <= stage).sum()) + 2, FIRST_RECORDS) for stage in STAGES})
    opening = track.first(counts[0])
    candidates = [_refine(unknowns, opening, logs) for logs in _promising(unknowns, opening)]
    best = min(candidates, key=lambda logs: _score(unknowns.flow(logs), opening))
    for count in counts[1:]:
        best = _refine(unknowns, track.first(count), best)
    return best


def _promising(unknowns: Unknowns, track: Track) -> list[Floats]:
    """The best two guesses at their best speeds, and the very best if only its haste kept it out."""
    scans = [_scan(unknowns.flow(guess), track) for guess in unknowns.guesses]
    by_score = sorted((scores.min(), index, scores.argmin()) for index, (_, _, scores) in enumerate(scans))
    by_miss = min((misses.min(), index, misses.argmin()) for index, (_, misses, _) in enumerate(scans))
    chosen = dict.fromkeys((index, place) for _, index, place in [*by_score[:2], by_miss])
    return [unknowns.guesses[index] + scans[index][0][place] for index, place in chosen]


def _scan(flow: Flow, track: Track) -> tuple[Floats, Floats, Floats]:
    """The logs of all speeds that matter, with their squared misses and scores. One path serves them all."""
    course = Course.of(flow, track, SCANNED_TURNS)
    records = np.unique(np.linspace(1, len(track.steps) - 1, SCANNED_RECORDS).round().astype(int))
    elapsed, mean = track.elapsed[records], track.mean[:, None, records]
    counted = track.together[:, None, records, None]
    movement = (((mean - track.mean[:, None, :1]) * counted) ** 2).sum()
    # From too slow to make the recording's movement, up to so fast that the path is over by the next record.
    slowest = course.times[1] / elapsed[-1] * min(np.ptp(track.mean, axis=1).max() or 1.0, 1.0)
    logs = np.arange(np.log(slowest), np.log(course.times[-1] / elapsed[0]), SCAN_SPACING)
    along = make_interp_spline(course.times, course.points, k=1, axis=1)

    def miss(some_logs: Floats) -> Floats:
        times = np.exp(some_logs)[:, None] * elapsed
        points = along(np.minimum(times, course.times[-1]))
        points = np.where(times[..., None] > course.reach, _centre(track)[:, None], points)
        return (((points - mean) * counted) ** 2).sum(axis=(0, 2, 3))

    misses = np.concatenate([miss(some) for some in np.array_split(logs, len(logs) // 64 + 1)])
    return logs, misses, (misses + SCAN_PRECISION * movement) * _haste(flow, track, np.exp(logs))


def _score(flow: Flow, track: Track) -> float:
    reached = track.within_reach(flow, FITTED_TURNS)
    path = np.repeat(_centre(track), len(track.steps), axis=1)
    path[:, : len(reached.steps)] = reached.path(flow)
    return float(((track.misses(path) ** 2).sum() + SOLVER_PRECISION) * _haste(flow, track, np.ones(1))[0])


def _centre(track: Track) -> Floats:
    """The stand-in for a path that has gone round too often to be followed."""
    return track.mean.mean(axis=1, keepdims=True)


def _haste(flow: Flow, track: Track, speeds: Floats) -> Floats:
    """A handicap. An extra turn between records can fit as well as none, and has to fit clearly better."""
    fastest = abs(velocities(flow.at(track.steps[0]), track.layout, track.mean)).max()
    return np.sqrt(1 + np.minimum(speeds * fastest * np.diff(track.steps).min(), 3))


def _refine(unknowns: Unknowns, track: Track, logs: Floats) -> Floats:
    def misses(change: Floats, origin: Floats, reached: Track, unit: float = 1.0) -> Floats:
        return reached.misses(reached.path(unknowns.flow(origin + change))).ravel() / unit

    crawls = 0
    while crawls < MOST_CRAWLS:
        reached, unchanged = track.within_reach(unknowns.flow(logs), FITTED_TURNS), np.zeros(len(logs))
        before = float(np.linalg.norm(misses(unchanged, logs, reached)))
        if before**2 < SOLVER_PRECISION:
            break
        # SciPy's nudges and first step are relative to the point, so the point is kept away from zero.
        found = least_squares(
            lambda shifted, *rest: misses(shifted - 1, *rest),
            unchanged + 1,
            bounds=(1 - STRIDE, 1 + STRIDE),
            args=(logs, reached, before),
            diff_step=np.full(len(logs), 1e-5),
            ftol=1e-5,
            xtol=1e-7,
            gtol=1e-12,
            max_nfev=TRIES_PER_ROUND,
        )
        logs = logs + found.x - 1
        left = 2 * found.cost
        if abs(found.x - 1).max() > 0.8 * STRIDE and left < STRIDE_PROGRESS:
            continue
        if found.success or left > CRAWL_PROGRESS:
            break
        crawls += 1
    return logs
