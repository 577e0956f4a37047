"""Every player's actions side by side along one axis."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from faq_env.support.arrays import Floats, Indices, PerPlayer


class Layout:
    """Where each player's actions lie along the last axis."""

    def __init__(self, shape: Sequence[int]) -> None:
        self.shape = tuple(shape)
        self.size = sum(shape)
        # Player p's actions run from offsets[p] up to offsets[p + 1].
        self.offsets = np.cumsum([0, *shape])
        self.slices = [slice(*bounds) for bounds in pairwise(self.offsets.tolist())]

    @cached_property
    def owners(self) -> Indices:
        """The player of each action."""
        return np.repeat(np.arange(len(self.shape)), self.shape)

    def split(self, values: Floats) -> PerPlayer:
        return tuple(values[..., actions] for actions in self.slices)

    def as_starts(self, policies: Floats) -> list[PerPlayer]:
        """The rows of `policies` as a list of starts."""
        return list(zip(*self.split(policies), strict=True))

    def per_action(self, per_player: Sequence[float]) -> Floats:
        """Each player's value, repeated for each of its actions."""
        return np.repeat(np.asarray(per_player, np.float64), self.shape)

    def softmax(self, logits: Floats) -> Floats:
        # In Fortran order NumPy's inner loops run over the many points, not the few actions.
        weights = [
            np.exp(part - part.max(axis=-1, keepdims=True)) for part in self.split(np.asfortranarray(logits))
        ]
        return join([part / part.sum(axis=-1, keepdims=True) for part in weights])


def join(per_player: Sequence[Floats]) -> Floats:
    return np.concatenate(per_player, axis=-1)
