"""Every player's (observation, action) table, end to end along one axis."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from faq_env.games.any_game import AnyGame
from faq_env.support.arrays import Floats, PerPlayer
from faq_env.support.layout import Layout, join


class StateLayout(Layout):
    """`split` gives the tables back. `rows` is the layout of the observations' policies."""

    def __init__(self, policy_shapes: Sequence[tuple[int, ...]]) -> None:
        super().__init__([math.prod(shape) for shape in policy_shapes])
        self._shapes = policy_shapes
        self.rows = Layout([actions for observations, actions in policy_shapes for _ in range(observations)])

    def split(self, values: Floats) -> PerPlayer:
        parts = zip(super().split(values), self._shapes, strict=True)
        return tuple(part.reshape(*values.shape[:-1], *shape) for part, shape in parts)

    def softmax(self, logits: Floats) -> Floats:
        return join([softmax(part, axis=-1).reshape(*logits.shape[:-1], -1) for part in self.split(logits)])


def layout_of(game: AnyGame) -> Layout:
    return StateLayout(game.policy_shapes) if game.has_states else Layout(game.shape)


def joined(game: AnyGame, policies: Sequence[Floats]) -> Floats:
    """The inverse of its layout's `split`."""
    if not game.has_states:
        return join(policies)
    return join([np.reshape(table, (*table.shape[:-2], math.prod(table.shape[-2:]))) for table in policies])
