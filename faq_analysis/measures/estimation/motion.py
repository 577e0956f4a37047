"""How a recording and a flow move: what the search for a flow and its errors both need to know."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from faq_agents import Recording
from faq_agents.runs.steps import Steps
from faq_analysis.theory.flows import Flow
from faq_env.support.arrays import Floats
from faq_env.support.layout import Layout, join

LEAST_RECORDS = 4
# Runs whose policies have a larger standard deviation have parted, and their mean follows no flow.
PARTED = 0.1
# A path that moves less than this, while its time at least doubles, is at rest.
AT_REST = 1e-7
NUDGE = 1e-4
POINTS_PER_STRETCH = 96
MOST_TURNS_PER_STRETCH = 3


@dataclass(frozen=True)
class Track:
    """The mean of the runs and their standard deviation, both (start, record, action of every player).

    `together` is (start, record), and is true until the runs part.
    """

    layout: Layout
    steps: Steps
    mean: Floats
    std: Floats
    together: NDArray[np.bool_]

    @classmethod
    def of(cls, recording: Recording, whole: bool = False) -> Self:
        """Unless it is to be `whole`, it ends where the runs of every start have parted."""
        std = join(recording.std)
        together = np.logical_and.accumulate(std.max(axis=-1) < PARTED, axis=1)
        together[:, :LEAST_RECORDS] = True
        track = cls(Layout(recording.game.shape), recording.steps, join(recording.mean), std, together)
        return track if whole else track.first(int(together.any(axis=0).sum()))

    @property
    def elapsed(self) -> Floats:
        return (self.steps - self.steps[0]).astype(np.float64)

    def first(self, records: int) -> Self:
        return self.only(slice(records))

    def only(self, records: slice) -> Self:
        return replace(
            self,
            steps=self.steps[records],
            mean=self.mean[:, records],
            std=self.std[:, records],
            together=self.together[:, records],
        )

    def path(self, flow: Flow) -> Floats:
        """The flow's policies at the recorded steps, from the first record."""
        return join(flow.trajectory(self.layout.as_starts(self.mean[:, 0]), self.steps, self.steps[0]))

    def misses(self, path: Floats) -> Floats:
        return (path - self.mean) * self.together[..., None]

    def within_reach(self, flow: Flow, turns: int) -> Self:
        """The records that come before the flow has gone round so many times, which bounds the work."""
        reach = Course.of(flow, self, turns, until=self.elapsed[-1]).reach
        return self.first(max(int((self.elapsed <= reach).sum()), 2))


@dataclass(frozen=True)
class Course:
    """A flow's path, finely sampled: `points` is (start, time, action). `reach` is infinite if it ended."""

    times: Floats
    points: Floats
    reach: float

    @classmethod
    def of(cls, flow: Flow, track: Track, turns: int, until: float = np.inf) -> Self:
        """From the track's first record until the path rests, or has gone round `turns` times."""
        flow = flow.at(track.steps[0])
        stretch = 1 / (paces(flow, track.layout, track.mean).max() or 1.0)
        times, points, turned = [np.zeros(1)], [track.mean[:, :1]], 0.0
        while turned < turns and times[-1][-1] < until:
            stops = np.linspace(0, stretch, POINTS_PER_STRETCH + 1)[1:]
            piece = join(flow.trajectory(track.layout.as_starts(points[-1][:, -1]), stops))
            times.append(times[-1][-1] + stops)
            points.append(piece)
            if np.ptp(piece, axis=1).max() < AT_REST and (piece[:, -1] <= (1 + NUDGE) * piece[:, 0]).all():
                break
            new_turns = _turns(piece)
            turned += new_turns
            if new_turns < MOST_TURNS_PER_STRETCH:
                stretch *= 2 if new_turns else 3
        reach = times[-1][-1] if turned >= turns else np.inf
        return cls(np.concatenate(times), np.concatenate(points, axis=1), reach)


def velocities(flow: Flow, layout: Layout, policies: Floats) -> Floats:
    return join(flow.velocity(layout.split(policies)))


def paces(flow: Flow, layout: Layout, policies: Floats) -> Floats:
    """How fast the velocity changes, as a share of itself: radians per step on a circle. It is 0 at rest."""
    velocity = velocities(flow, layout, policies)
    growth = ratio(abs(velocity), policies).max(axis=-1, keepdims=True)
    direction = ratio(velocity, growth)
    nudged = join([x / x.sum(axis=-1, keepdims=True) for x in layout.split(policies + NUDGE * direction)])
    change = abs(velocities(flow, layout, nudged) - velocity).max(axis=-1)
    return np.maximum(ratio(change, NUDGE * abs(direction).max(axis=-1)), (abs(velocity)).max(axis=-1))


def ratio(top: Floats, bottom: Floats) -> Floats:
    """The quotient, or 0 where `bottom` is."""
    return top / np.where(bottom > 0, bottom, np.inf)


def _turns(points: Floats) -> float:
    """Half the largest number of times that a probability changes direction."""
    moves = np.diff(points, axis=1)
    visible = np.ptp(points, axis=1) > AT_REST
    return float(((moves[:, 1:] * moves[:, :-1] < 0).sum(axis=1) * visible).max() / 2)
