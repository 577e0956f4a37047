"""Where a run is at each record: a distribution for each player, side by side as in a `Layout`.

With one state, that is the policy. With more, it is each pair of observation and action's share of the
rounds, so an observation counts only as far as play visits it.
"""

from functools import cached_property

import numpy as np

from faq_agents import Recording
from faq_analysis.equations.rewards import ExpectedRewards
from faq_analysis.measures.one_state import as_plain
from faq_analysis.measures.outcomes.payoffs import action_rewards
from faq_analysis.measures.outcomes.stretches import Flags
from faq_analysis.theory.states.chain import Chain
from faq_analysis.theory.states.layout import joined, layout_of
from faq_env.support.arrays import Floats, Indices
from faq_env.support.layout import Layout, join

# A better reply tempts a player if it gains this share of the range of its payoffs.
TEMPTING = 0.02
# A state with less than this part of an even share of the rounds is no longer visited.
UNVISITED = 0.004
# In rounds: long enough for the way to the visited states not to count, and short enough for rounding not to.
SHORTEST_HORIZON, LONGEST_HORIZON = 1e6, 1e9
NUMBERS_AT_ONCE = 2**20


class Policies:
    """Runs are numbered start by start."""

    def __init__(self, recording: Recording) -> None:
        self._recording, self._game = recording, as_plain(recording.game)
        self.layout = Layout(self._game.shape)
        self._expected = ExpectedRewards(self._game, [1] * self._game.players)

    def paths(self, runs: Indices, records: Indices) -> Floats:
        return _joint_policies(self._recording, runs, records)

    def action_shares(self, places: Floats) -> Floats:
        return places

    def is_tempted(self, places: Floats) -> Flags:
        """Whether some player's likeliest action is clearly not its best."""
        each, tempted = self.layout.split(places), np.zeros(len(places), bool)
        for policy, rewards, payoffs in zip(
            each, action_rewards(self._expected, each), self._game.payoffs, strict=True
        ):
            usual = rewards[np.arange(len(policy)), policy.argmax(axis=1)]
            tempted |= rewards.max(axis=1) - usual > TEMPTING * np.ptp(payoffs)
        return tempted


class Visits:
    """Shares are those of about as many rounds again as were played, from the state where a run stands.

    The shares of an endless run would count places that nearly pure policies take for ever to reach.
    """

    def __init__(self, recording: Recording) -> None:
        self._recording, self._chain = recording, Chain(recording.game)
        self.layout = Layout(layout_of(recording.game).shape)
        self.horizon = float(np.clip(recording.stopped_at.max(), SHORTEST_HORIZON, LONGEST_HORIZON))

    @cached_property
    def last(self) -> Floats:
        """Each state's share under the last policies, (run, state)."""
        recording, game = self._recording, self._recording.game
        runs = np.arange(recording.starts * recording.runs)
        first = np.broadcast_to(game.initial, (len(runs), game.states))
        if recording.checkpoint is not None and recording.checkpoint.states is not None:
            first = np.eye(game.states)[recording.checkpoint.states]
        return self._shares(_joint_policies(recording, runs, np.array([-1]))[:, 0], first)

    def paths(self, runs: Indices, records: Indices) -> Floats:
        policies = _joint_policies(self._recording, runs, records)
        shares = np.repeat(self.last[runs, None], len(records), axis=1)
        changed = (policies != _joint_policies(self._recording, runs, np.array([-1]))).any(axis=-1)
        shares[changed] = self._shares(policies[changed], shares[changed])
        seats = zip(self._chain.layout.split(policies), self._chain.tables.observations, strict=True)
        return joined(
            self._recording.game,
            [(shares @ np.eye(tables.shape[-2])[seen])[..., None] * tables for tables, seen in seats],
        )

    def action_shares(self, places: Floats) -> Floats:
        return join([tables.sum(axis=-2) for tables in self._chain.layout.split(places)])

    def is_tempted(self, places: Floats) -> Flags:
        """The shares do not show a better reply, so every run gets the stricter tests."""
        return np.ones(len(places), bool)

    def _shares(self, policies: Floats, first: Floats) -> Floats:
        states, shares = self._recording.game.states, np.empty(first.shape)
        at_once = max(NUMBERS_AT_ONCE // states**2, 1)
        for begin in range(0, len(first), at_once):
            batch = slice(begin, begin + at_once)
            moves = np.array([self._chain.transitions(policy).T for policy in policies[batch]])
            system = np.eye(states) - (1 - 1 / self.horizon) * moves
            shares[batch] = np.linalg.solve(system, first[batch, :, None] / self.horizon)[..., 0]
        shares[shares < UNVISITED / states] = 0
        return shares / shares.sum(axis=1, keepdims=True)


def places_of(recording: Recording) -> Policies | Visits:
    return Visits(recording) if recording.game.states > 1 else Policies(recording)


def _joint_policies(recording: Recording, runs: Indices, records: Indices) -> Floats:
    start, run = np.divmod(runs[:, None], recording.runs)
    return joined(recording.game, [policy[start, run, records] for policy in recording.policies])
