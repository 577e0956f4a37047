"""The well-known strategies of a repeated dilemma, in which action 0 cooperates and action 1 defects."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from faq_env.games.any_game import AnyGame
from faq_env.games.repeated import RepeatedGame
from faq_env.support.arrays import Floats
from faq_env.support.checks import discrete_index, one_of

Flags = NDArray[np.bool_]


class Strategy(NamedTuple):
    """The rounds of memory that it needs, and when it cooperates.

    `cooperates` is told whether the player did, and whether all the others did: (round, observation), with
    the oldest round first.
    """

    memory: int
    cooperates: Callable[[Flags, Flags], Flags | bool]


STRATEGIES = {
    "always_cooperate": Strategy(0, lambda player, others: True),
    "always_defect": Strategy(0, lambda player, others: False),
    "tit_for_tat": Strategy(1, lambda player, others: others[-1]),
    "grim_trigger": Strategy(1, lambda player, others: np.all(player & others, axis=0)),
    "win_stay_lose_shift": Strategy(1, lambda player, others: player[-1] == others[-1]),
    "anti_tit_for_tat": Strategy(1, lambda player, others: ~others[-1]),
    "alternator": Strategy(1, lambda player, others: ~player[-1]),
    "tit_for_two_tats": Strategy(2, lambda player, others: others[-1] | others[-2]),
    "two_tits_for_tat": Strategy(2, lambda player, others: others[-1] & others[-2]),
}


def strategy(game: AnyGame, name: str, player: int = 0) -> Floats:
    """The policy of one of `STRATEGIES` in a player's seat: (observation, action).

    With several other players, they count as cooperating only if all of them do.

    >>> from faq_env import repeated
    >>> strategy(repeated("prisoners_dilemma"), "tit_for_tat", player=1)[:, 0]
    array([1., 1., 0., 0.])
    """
    if not isinstance(game, AnyGame):
        raise TypeError(f'game must be a game such as repeated("prisoners_dilemma"), not {game!r}')
    needed, cooperates = STRATEGIES[one_of("strategy", name, STRATEGIES)]
    player = discrete_index("player", player, game.players)
    if set(game.shape) != {2}:
        raise ValueError(f"{name} needs a game in which every player has two actions, not {game!r}")
    cooperated = np.empty((0, 0, game.players), bool)
    if isinstance(game, RepeatedGame):
        observations = np.arange(game.observation_counts[player])
        cooperated = game.history(observations, game.memory[player]).swapaxes(0, 1) == 0
    if len(cooperated) < needed:
        raise ValueError(
            f"{name} needs a memory of {needed} or more, which player {player} lacks in {game!r}: "
            f"use repeated(game, memory={needed})"
        )
    others = np.logical_and.reduce(np.delete(cooperated, player, axis=-1), axis=-1)
    policy = np.empty(game.policy_shapes[player])
    policy[..., 0] = cooperates(cooperated[..., player], others)
    policy[..., 1] = 1 - policy[..., 0]
    return policy
