"""The strategies that runs have learnt, and the cycles in which they end."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from faq_agents import FixedStrategy, LearningRule, Recording, Rule
from faq_agents.recordings.recording import checked_recording
from faq_env.games.any_game import AnyGame
from faq_env.games.game import Game
from faq_env.games.repeated import RepeatedGame
from faq_env.support.arrays import Floats, Indices

Flags = NDArray[np.bool_]

# Runs are taken a few at a time, so that an array with a number per run, state and action stays this small.
NUMBERS_AT_ONCE = 2**18


@dataclass(frozen=True, eq=False)
class BestPlay:
    """Runs in which everyone takes its best action. `cells` and `tied` are (run, state)."""

    game: Game | RepeatedGame
    cells: Indices
    tied: Flags
    first_states: Indices

    @property
    def stage(self) -> Game:
        return self.game.stage if isinstance(self.game, RepeatedGame) else self.game

    def following(self, states: Indices, cells: Indices) -> Indices:
        """The states to which these joint actions lead."""
        return (states * self.game.cells + cells) % self.game.states

    def rewards(self, player: int) -> Floats:
        """A player's reward in each cell."""
        return self.stage.payoffs[player].ravel()

    @cached_property
    def visits(self) -> NDArray[np.int8]:
        """For each (run, state): 2 in the run's cycle, 1 on the way there, and otherwise 0."""
        visits = np.zeros(self.cells.shape, np.int8)
        runs, states = np.arange(len(visits)), self.first_states
        while runs.size:
            visits[runs, states] += 1
            states = self.following(states, self.cells[runs, states])
            going = visits[runs, states] < 2
            runs, states = runs[going], states[going]
        return visits

    @cached_property
    def on_cycle(self) -> Flags:
        return self.visits == 2

    def mean_over_cycles(self, values: Floats) -> Floats:
        """Each run's mean of `values`, which has a row for each entry of `on_cycle.nonzero()`."""
        lengths = self.on_cycle.sum(axis=1)
        return (np.add.reduceat(values, lengths.cumsum() - lengths).T / lengths).T


def why_no_limit_play(game: AnyGame, rules: Sequence[LearningRule] | None) -> str | None:
    """Why play that has stopped exploring need not be a cycle, or None if it is one."""
    if not isinstance(game, Game | RepeatedGame):
        return (
            f"play ends in a cycle only in a plain or repeated game, and chance moves the state of {game!r}"
        )
    for player, rule in enumerate(rules or ()):
        is_table = isinstance(rule, FixedStrategy) and not isinstance(rule.strategy, str)
        if is_table and (np.count_nonzero(vars(rule)["strategy"], axis=-1) > 1).any():
            return f"the fixed strategy of player {player} leaves its action to chance, so no cycle exists"
    return None


def best_play(recording: Recording) -> Iterator[BestPlay]:
    """All runs, start by start and a few at a time. Of tied actions, the first is taken."""
    game = checked_recording("recording", recording).game
    if cause := why_no_limit_play(game, recording.rules):
        raise ValueError(f"there is no limit play: {cause}")
    if recording.spread:
        raise ValueError("limit play follows each run, so it needs a recording with keep_runs=True")
    runs, states = recording.starts * recording.runs, np.arange(game.states)
    preferences = [_preferences(recording, player) for player in range(game.players)]
    last_states = recording.checkpoint.states if recording.checkpoint else None
    if last_states is None:
        last_states = np.full(runs, game.initial.argmax())
    at_once = max(NUMBERS_AT_ONCE // (game.states * max(game.shape)), 1)
    for first in range(0, runs, at_once):
        some, actions, ties = slice(first, first + at_once), [], []
        for player, table in enumerate(preferences):
            best = table[some] == table[some].max(axis=-1, keepdims=True)
            seen = game.observe(player, states)
            actions.append(best.argmax(axis=-1)[:, seen])
            ties.append(best.sum(axis=-1)[:, seen] > 1)
        cells = np.ravel_multi_index(tuple(actions), game.shape)
        yield BestPlay(game, cells, np.any(ties, axis=0), last_states[some])


def _preferences(recording: Recording, player: int) -> Floats:
    """What ranks a player's actions at the end, (run, observation, action): Q-values, or else its policy."""
    game, checkpoint = recording.game, recording.checkpoint
    has_q_rule = recording.rules is not None and isinstance(recording.rules[player], Rule)
    if has_q_rule and checkpoint is not None:
        table = checkpoint.slots[player]["q_values"]
    elif checkpoint is not None and checkpoint.step > recording.steps[-1]:
        raise ValueError(
            f"the last policy of player {player} was not recorded: add step {checkpoint.step} to the records"
        )
    elif has_q_rule and recording.q_values is not None:
        table = recording.q_values[player][:, :, -1]
    else:
        table = recording.policies[player][:, :, -1]
    return table.reshape(-1, game.observation_counts[player], game.shape[player])
