"""What was really played, from the counts of joint actions. Before the first round, everything is NaN.

Each measure covers all rounds so far or, with a `window`, that many last steps. Counts exist only at the
records, so a window reaches back to the latest record that is at least its length ago.
"""

from typing import Any

import numpy as np

from faq_agents import Recording
from faq_agents.recordings.recording import checked_recording
from faq_env.games.any_game import AnyGame
from faq_env.games.repeated import RepeatedGame
from faq_env.games.stochastic import StochasticGame
from faq_env.support.arrays import Floats, PerPlayer
from faq_env.support.checks import number_in

LEADING_AXES = 3  # start, run, record
WINDOWS_PER_RUN = 50


def time_averaged_play(recording: Recording, window: float | None = None) -> PerPlayer:
    """Each action's share of its player's rounds: (start, run, record, action)."""
    shares = _joint_shares(recording, window)
    cells = range(LEADING_AXES, shares.ndim)
    # A stochastic game's counts have an axis for the state before the players'.
    players = cells[isinstance(recording.game, StochasticGame) :][: recording.game.players]
    return tuple(shares.sum(axis=tuple(axis for axis in cells if axis != kept)) for kept in players)


def mean_rewards(recording: Recording, window: float | None = None) -> PerPlayer:
    """Each player's mean reward per round: (start, run, record)."""
    return _earned(_joint_shares(recording, window), recording.game)


def regret(recording: Recording, window: float | None = None) -> PerPlayer:
    """How much more per round each player would have earned by its best single action: (start, run, record).

    This is external regret, which takes the others' play as it was. It can be negative.
    A game with states has none, as the others would have answered another action otherwise.
    """
    shares, game = _joint_shares(recording, window), recording.game
    regrets = []
    for player, earned in enumerate(_earned(shares, game)):
        others = shares.sum(axis=LEADING_AXES + player)
        would_earn = np.tensordot(others, np.moveaxis(game.payoffs[player], player, -1), game.players - 1)
        regrets.append(would_earn.max(axis=-1) - earned)
    return tuple(regrets)


def usual_window(recording: Recording) -> int:
    """Long enough to calm the noise, and short enough to forget the beginning."""
    return max(int(recording.steps[-1]) // WINDOWS_PER_RUN, 1)


def final_play(recording: Recording) -> Floats:
    """Mean reward and regret at the last record, averaged over the runs: (2, player, start).

    With states, the regret is NaN.
    """
    rewards = np.array(mean_rewards(recording))
    regrets = np.full_like(rewards, np.nan) if recording.game.has_states else regret(recording)
    return np.array([rewards, regrets])[..., -1].mean(axis=-1)


def _earned(shares: Floats, game: AnyGame) -> PerPlayer:
    stage: Any = game.stage if isinstance(game, RepeatedGame) else game
    tables = game.rewards if isinstance(game, StochasticGame) else stage.payoffs
    return tuple(np.tensordot(shares, table, table.ndim) for table in tables)


def _joint_shares(recording: Recording, window: float | None) -> Floats:
    checked_recording("recording", recording)
    if (counts := recording.play_counts) is None:
        raise ValueError("the recording has no counts of play: make it with count_play=True (--count-play)")
    if window is not None:
        begins = recording.steps - number_in("window", window, "[1, inf]")
        earlier = np.searchsorted(recording.steps, begins, side="right") - 1
        before = counts[:, :, earlier]
        before[:, :, earlier < 0] = 0
        counts = counts - before
    # Not the steps: a user's own loop may count only some rounds.
    rounds = counts.sum(axis=tuple(range(LEADING_AXES, counts.ndim)), keepdims=True)
    return counts / np.where(rounds > 0, rounds, np.nan)
