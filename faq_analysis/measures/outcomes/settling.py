"""Which runs have settled, and which of them together. docs/outcomes.md gives the tests in words."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from faq_agents import Recording
from faq_analysis.dynamics.attraction import UNSETTLED
from faq_analysis.measures.actual_play import per_action
from faq_analysis.measures.outcomes.places import places_of
from faq_analysis.measures.outcomes.stretches import (
    STANDARD_ERRORS,
    Flags,
    Stretches,
    looks_like_noise,
    size_of,
    speed_beyond_noise,
    spreads_out,
    travel_ahead,
    travel_unslowed,
)
from faq_env.support.arrays import Floats, Indices
from faq_env.support.layout import Layout, join

NUMBERS_AT_ONCE = 2**18
# In tolerances: how near its place a still run keeps, how far a settled one may yet drift, how wide the noise
# of an outcome's usual run may be, and how far play may be from the recorded policies.
STILL, DRIFT, WIDEST_NOISE, PLAY_GAP = 0.2, 1.0, 2.0, 2.0
# A still run may spend this share of its records on brief trips, as ε-greedy learners do.
TRIPS = 0.1
# A run belongs to an outcome within this many times the outcome's noise.
NOISE_WIDTHS = 2.5
# So many of an outcome's runs are enough to judge it.
MOST_WITNESSES = 1000


class Rests(NamedTuple):
    """For each run: its late mean place, its noise around it, and whether it may have settled there."""

    places: Floats
    noise: Floats
    is_still: Flags
    is_drifting: Flags
    is_candidate: Flags


class Settling:
    """The tests, for one recording. Runs are numbered start by start."""

    def __init__(self, recording: Recording, tolerance: float) -> None:
        self._recording, self._tolerance = recording, tolerance
        self._places = places_of(recording)
        self._layout, self._paths = self._places.layout, self._places.paths
        self._runs = np.arange(recording.starts * recording.runs)

    @cached_property
    def _stretches(self) -> Stretches:
        return Stretches.of(self._recording.steps)

    def stops(self) -> tuple[Indices, Floats]:
        """As `ends`, for runs that stop once they are stable: those that did have settled, and no others."""
        last = self._paths(self._runs, np.array([-1]))[:, 0]
        labels, centres = np.full(len(last), UNSETTLED), []
        for label, group in enumerate(
            self._groups(last, np.zeros(len(last)), self._recording.converged.ravel())
        ):
            labels[group] = label
            centres.append(last[group].mean(axis=0))
        return labels, np.reshape(centres, (-1, self._layout.size))

    def ends(self) -> tuple[Indices, Floats]:
        """Each run's outcome or −1, and each outcome's place. It takes at least three records."""
        each = (self._rests(runs) for runs in self._batches(self._runs))
        rests = Rests(*map(np.concatenate, zip(*each, strict=True)))
        labels = np.full(len(self._runs), UNSETTLED)
        places: list[Floats] = []
        widths = []
        for group in self._groups(rests.places, rests.noise, rests.is_candidate):
            if (settled := self._settled_among(group, rests)).size:
                labels[settled] = len(places)
                places.append(rests.places[settled].mean(axis=0))
                widths.append(max(NOISE_WIDTHS * np.median(rests.noise[settled]), STILL * self._tolerance))
        centres = np.reshape(places, (-1, self._layout.size))
        if places:
            labels = self._with_traffic(labels, centres, np.array(widths), rests.is_drifting)
        return labels, centres

    def _batches(self, runs: Indices) -> list[Indices]:
        numbers = len(runs) * len(self._stretches.half) * self._layout.size
        return np.array_split(runs, min(-(-numbers // NUMBERS_AT_ONCE), len(runs)))

    def _rests(self, runs: Indices) -> Rests:
        whole, half, quarter = (
            self._paths(runs, records)
            for records in (self._stretches.whole, self._stretches.half, self._stretches.quarter)
        )
        middle = np.median(quarter, axis=1, keepdims=True)
        near, near_for_long = (
            size_of(self._layout, paths - middle) <= STILL * self._tolerance for paths in (quarter, half)
        )
        # Where a better reply exists, a learner may only be pausing, as fictitious play does in a cycle.
        is_tempted = self._places.is_tempted(quarter[:, -1])
        is_still = _holds(near) & (_holds(near_for_long) | ~is_tempted)

        held = np.einsum("rka,rk->ra", quarter, near / np.maximum(near.sum(axis=1, keepdims=True), 1))
        places = np.where(is_still[:, None], held, half.mean(axis=1))
        noise = np.sqrt((size_of(self._layout, half - places[:, None]) ** 2).mean(axis=1)) * ~is_still
        is_near = size_of(self._layout, half[:, -1] - places) <= STANDARD_ERRORS * noise
        is_noisy = is_near & (noise <= 2 * WIDEST_NOISE * self._tolerance) & ~self._shifts(half)
        is_drifting = self._drifts(whole, quarter)
        is_candidate = (is_still | is_noisy) & ~is_drifting & self._play_agrees(runs, places)
        return Rests(places, noise, is_still, is_drifting, is_candidate)

    def _shifts(self, half: Floats) -> Flags:
        steps = self._recording.steps
        speed = speed_beyond_noise(self._layout, half, steps[self._stretches.half])
        # A speed over the last half overstates that of a run that is slowing down.
        return speed * np.ptp(steps) > 2 * DRIFT * self._tolerance

    def _drifts(self, whole: Floats, quarter: Floats) -> Flags:
        steps, last = self._recording.steps, quarter[:, -1]
        ahead = travel_ahead(self._layout, quarter, steps[self._stretches.quarter], float(np.ptp(steps)))
        unslowed = travel_unslowed(self._layout, whole, steps[self._stretches.whole])
        # At a pure equilibrium, probabilities that are all but zero may grow for ever and not matter.
        is_pure = size_of(self._layout, last - last.round()) <= STILL * self._tolerance
        return (np.maximum(ahead, unslowed) > DRIFT * self._tolerance) & (
            ~is_pure | self._places.is_tempted(last)
        )

    def _play_agrees(self, runs: Indices, places: Floats, records: Indices | None = None) -> Flags:
        """Counts of play, where there are any, reveal what happened between the records."""
        if (counts := self._recording.play_counts) is None:
            return np.ones(len(runs), bool)
        start, run = np.divmod(runs, self._recording.runs)
        first = (self._stretches.quarter if records is None else records)[0]
        joint = counts[start, run, -1] - counts[start, run, first]
        played = join(per_action(joint, self._recording.game))
        layout, shares = Layout(self._recording.game.shape), self._places.action_shares(places)
        rounds = joint.reshape(len(runs), -1).sum(axis=1)
        counted = np.maximum(rounds, 1)
        chance = STANDARD_ERRORS * size_of(layout, np.sqrt(abs(shares * (1 - shares)) / counted[:, None]))
        gap = size_of(layout, played / counted[:, None] - shares)
        return (rounds == 0) | (gap <= PLAY_GAP * self._tolerance + chance)

    def _groups(self, places: Floats, noise: Floats, is_candidate: Flags) -> list[Indices]:
        """The candidates around each crowded place. Groups do not chain, so a continuum gives many."""
        runs = np.flatnonzero(is_candidate)
        if not runs.size:
            return []
        places, reaches = places[runs], self._tolerance + noise[runs]
        # The sum of random multiples names a cell with one number, which sorts far quicker than a row.
        cells = np.round(places / self._tolerance) @ np.random.default_rng(0).random(self._layout.size)
        _, cell, crowds = np.unique(cells.round(9), return_inverse=True, return_counts=True)
        tree, is_free, furthest = KDTree(places), np.ones(len(runs), bool), reaches.max()

        def around(centre: Floats) -> Indices:
            near = np.array(tree.query_ball_point(centre, furthest, p=np.inf), np.intp)
            near = near[is_free[near]]
            return near[size_of(self._layout, places[near] - centre) <= reaches[near]]

        groups = []
        for leader in np.argsort(-crowds[cell], kind="stable").tolist():
            if is_free[leader]:
                members = np.union1d(around(places[around(places[leader])].mean(axis=0)), [leader])
                is_free[members] = False
                groups.append(runs[members])
        return groups

    def _settled_among(self, group: Indices, rests: Rests) -> Indices:
        """Together, runs show a drift, a cycle or a random walk that the noise of each would hide."""
        still, noisy = group[rests.is_still[group]], group[~rests.is_still[group]]
        if noisy.size:
            usual = float(np.median(rests.noise[noisy]))
            noisy = noisy[rests.noise[noisy] <= NOISE_WIDTHS * usual]
            half = self._paths(_witnesses(noisy), self._stretches.half)
            if (
                usual > WIDEST_NOISE * self._tolerance
                or not looks_like_noise(half - half.mean(axis=(0, 1)), is_faint=usual <= self._tolerance / 2)
                or self._shifts(half.mean(axis=0, keepdims=True))[0]
            ):
                noisy = noisy[:0]
        settled = np.union1d(still, noisy)
        if len(settled) > 1:
            whole, quarter = (
                self._paths(_witnesses(settled), records).mean(axis=0, keepdims=True)
                for records in (self._stretches.whole, self._stretches.quarter)
            )
            if self._drifts(whole, quarter)[0] or self._wanders(settled, rests):
                return settled[:0]
        return settled

    def _wanders(self, settled: Indices, rests: Rests) -> bool:
        """Judged by all the runs around the place, as those that passed the tests moved least."""
        distances = size_of(self._layout, rests.places - rests.places[settled].mean(axis=0))
        is_around = (distances <= 2 * self._tolerance) & (rests.noise <= 2 * WIDEST_NOISE * self._tolerance)
        around, records = np.union1d(settled, np.flatnonzero(is_around)), self._stretches.whole
        return spreads_out(self._paths(_witnesses(around), records), self._recording.steps[records])

    def _with_traffic(self, labels: Indices, centres: Floats, widths: Floats, is_drifting: Flags) -> Indices:
        """A place that most visitors only pass is no outcome. Any other takes in late arrivals."""
        tree, tenth = KDTree(centres), self._stretches.tenth
        earlier, last = self._paths(self._runs, self._stretches.quarter[[0, -1]]).swapaxes(0, 1)
        visited = np.asarray(tree.query(earlier)[1])
        was_there = size_of(self._layout, earlier - centres[visited]) <= widths[visited]
        has_left = size_of(self._layout, last - centres[visited]) > widths[visited] + self._tolerance
        is_passing = has_left | is_drifting
        passers_less_stayers = np.bincount(visited, was_there * np.where(is_passing, 1, -1), len(centres))

        waiting = np.flatnonzero(labels == UNSETTLED)
        for runs in self._batches(waiting) if waiting.size else ():
            nearest = np.asarray(tree.query(last[runs])[1])
            distances = size_of(self._layout, self._paths(runs, tenth) - centres[nearest, None])
            has_arrived = np.sqrt((distances**2).mean(axis=1)) <= widths[nearest]
            has_arrived &= self._play_agrees(runs, centres[nearest], tenth)
            labels[runs[has_arrived]] = nearest[has_arrived]
        return np.where(passers_less_stayers[labels] > 0, UNSETTLED, labels)


def _holds(near: Flags) -> Flags:
    return near[:, -1] & ((~near).mean(axis=1) <= TRIPS)


def _witnesses(runs: Indices) -> Indices:
    return runs[:: -(-len(runs) // MOST_WITNESSES)]
