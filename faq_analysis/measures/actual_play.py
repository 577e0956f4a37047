"""What was really played, from the counts of joint actions. Before the first round, everything is NaN.

Each measure covers all rounds so far or, with a `window`, that many last steps. Counts exist only at the
records, so a window reaches back to the latest record that is at least its length ago. A run that has
stopped keeps its last window.
"""

import numpy as np
from numpy.typing import NDArray

from faq_agents import Recording
from faq_agents.recordings.checkpoint import count_shape
from faq_agents.recordings.recording import checked_recording
from faq_analysis.measures.one_state import as_plain
from faq_env.games.any_game import AnyGame
from faq_env.games.stochastic import StochasticGame
from faq_env.support.arrays import Floats, PerPlayer
from faq_env.support.checks import number_in

LEADING_AXES = 3  # start, run, record
WINDOWS_PER_RUN = 50


def time_averaged_play(recording: Recording, window: float | None = None) -> PerPlayer:
    """Each action's share of its player's rounds, whatever it saw: (start, run, record, action)."""
    return per_action(_joint_shares(recording, window), recording.game)


def mean_rewards(recording: Recording, window: float | None = None) -> PerPlayer:
    """Each player's mean reward per round: (start, run, record)."""
    return _earned(_joint_shares(recording, window), recording.game)


def regret(recording: Recording, window: float | None = None) -> PerPlayer:
    """How much more per round each player would have earned by its best single action: (start, run, record).

    This is external regret, which takes the others' play as it was. It can be negative.
    With several states it has no meaning, as another action would have led to other rounds.
    """
    if (game := checked_recording("recording", recording).game).states > 1:
        raise ValueError(
            f"regret by counts of play needs a game without states, not {game!r}, in which another action "
            "would have led to other rounds: evaluate(game, policies).regret is what a best response gains"
        )
    shares, game = _joint_shares(recording, window), as_plain(game)
    shares = shares.reshape(*shares.shape[:LEADING_AXES], *game.shape)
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

    With several states, the regret is NaN.
    """
    rewards = np.array(mean_rewards(recording))
    regrets = np.full_like(rewards, np.nan) if recording.game.states > 1 else regret(recording)
    return np.array([rewards, regrets])[..., -1].mean(axis=-1)


def per_action(counts: NDArray[np.number], game: AnyGame) -> PerPlayer:
    """From the cells in which play is counted, which are the last axes, to each player's actions."""
    cells = range(counts.ndim - len(count_shape(game)), counts.ndim)
    # A stochastic game's counts have an axis for the state before the players'.
    players = cells[isinstance(game, StochasticGame) :][: game.players]
    return tuple(counts.sum(axis=tuple(axis for axis in cells if axis != kept)) for kept in players)


def _earned(shares: Floats, game: AnyGame) -> PerPlayer:
    if isinstance(game, StochasticGame):
        tables = game.rewards
    else:
        tables = game.outcomes(0, np.arange(game.cells)).rewards.reshape(game.players, *game.shape)
    return tuple(np.tensordot(shares, table, table.ndim) for table in tables)


def _joint_shares(recording: Recording, window: float | None) -> Floats:
    checked_recording("recording", recording)
    if (counts := recording.play_counts) is None:
        raise ValueError("the recording has no counts of play: make it with count_play=True (--count-play)")
    if window is not None:
        ends = recording.steps
        if recording.stops:
            ends = np.minimum(ends, recording.stopped_at[..., None])
        earlier = (
            np.searchsorted(recording.steps, ends - number_in("window", window, "[1, inf]"), "right") - 1
        )
        earlier = np.broadcast_to(earlier, counts.shape[:LEADING_AXES])
        before = counts[*np.indices(earlier.shape, sparse=True)[:2], earlier]
        before[earlier < 0] = 0
        counts = counts - before
    # Not the steps: a user's own loop may count only some rounds.
    rounds = counts.sum(axis=tuple(range(LEADING_AXES, counts.ndim)), keepdims=True)
    return counts / np.where(rounds > 0, rounds, np.nan)
