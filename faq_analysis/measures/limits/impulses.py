"""How learnt strategies answer one forced deviation."""

import numpy as np

from faq_agents import Recording
from faq_agents.recordings.recording import checked_recording
from faq_analysis.measures.limits.best_actions import BestPlay, best_play
from faq_env.support.arrays import Floats
from faq_env.support.checks import discrete_index, one_of, whole_number
from faq_env.support.machine import check_ram

MAX_PERIODS = 10_000


def impulse_response(
    recording: Recording, player: int = 0, action: int | str | None = None, periods: int = 15
) -> Floats:
    """What everyone plays when `player` is forced to deviate once: (start, run, period, player).

    Period 0 is a round of the cycle that `limit_play` finds. In period 1 the player takes `action`, a number
    or a label, and by default the one that pays most in that round. Then all follow their best actions, up to
    period `periods`. The result is the mean over the cycle's states: of the actions' values, such as prices,
    or of their numbers if the game has none.

    >>> from faq_agents import FixedStrategy, simulate
    >>> from faq_env import repeated
    >>> game = repeated("prisoners_dilemma", initial="CC")
    >>> recording = simulate(game, FixedStrategy("win_stay_lose_shift"), steps=10, runs=1)
    >>> impulse_response(recording, periods=3)[0, 0].T  # 1 is to defect
    array([[0., 1., 1., 0.],
           [0., 0., 1., 0.]])
    """
    game = checked_recording("recording", recording).game
    player, periods = (
        discrete_index("player", player, game.players),
        whole_number("periods", periods, least=1),
    )
    if periods > MAX_PERIODS:
        raise ValueError(f"periods must be at most {MAX_PERIODS:,}, not {periods:,}")
    if isinstance(action, str):
        action = game.actions[player].index(one_of("action", action, game.actions[player]))
    elif action is not None:
        action = discrete_index("action", action, game.shape[player])
    shape = (recording.starts, recording.runs, periods + 1, game.players)
    check_ram(3 * int(np.prod(shape)), f"{periods:,} periods of all runs", "ask for fewer")
    responses = [_response(play, player, action, periods) for play in best_play(recording)]
    return np.concatenate(responses).reshape(shape)


def _response(play: BestPlay, player: int, action: int | None, periods: int) -> Floats:
    game, (runs, states) = play.game, play.on_cycle.nonzero()
    values = game.action_values or [np.arange(count, dtype=float) for count in game.shape]
    means = []
    for period in range(periods + 1):
        cells = play.cells[runs, states]
        if period == 1:
            options = play.game.alternative_cells(player, cells)
            chosen = play.rewards(player)[options].argmax(axis=1) if action is None else action
            cells = options[np.arange(len(cells)), chosen]
        played = zip(values, np.unravel_index(cells, game.shape), strict=True)
        means.append(play.mean_over_cycles(np.column_stack([each[taken] for each, taken in played])))
        states = play.following(states, cells)
    return np.stack(means, axis=1)
