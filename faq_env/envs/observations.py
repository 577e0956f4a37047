"""What an environment shows a player: its seat, the number of its observation, or that number one-hot."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete, Space
from numpy.typing import NDArray

from faq_env.games.any_game import AnyGame

# A float32 vector, or a NumPy integer in a game with states.
Observation = Any


class OneHot(Box):
    """A class of its own, so that an agent cannot take it for a seat's space and ignore the states."""


def seat_space(players: int) -> Box:
    """The space in a game without states. Discrete(1) would break networks in TorchRL, Tianshou and RLlib."""
    return Box(0, 1, (players,), np.float32)


def is_seat_space(space: object) -> bool:
    return isinstance(space, Box) and not isinstance(space, OneHot) and space == seat_space(space.low.size)


def one_hot_space(count: int) -> OneHot:
    # PettingZoo's tests warn about a vector of one number.
    return OneHot(0, 1, (max(count, 2),), np.float32)


def observation_space(game: AnyGame, player: int, one_hot: bool) -> Box | Discrete:
    if not game.has_states:
        return seat_space(game.players)
    count = game.observation_counts[player]
    return one_hot_space(count) if one_hot else Discrete(count)


def encode(space: Space[Any], numbers: Any) -> Observation:
    """A number as a member of the space, or an array of numbers as a batch of them."""
    if not isinstance(space, Box):
        return np.int64(numbers)
    vectors: NDArray[np.float32] = np.zeros((np.size(numbers), *space.shape), np.float32)
    vectors[np.arange(len(vectors)), numbers] = 1
    return vectors if np.ndim(numbers) else vectors[0]
