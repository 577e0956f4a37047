"""A game with some of its actions taken out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from faq_env.support.arrays import Floats, Indices, PerPlayer


@dataclass(frozen=True, eq=False)
class Subgame:
    """Each player has only its `kept` actions. Those left with one drop out, until two players remain."""

    whole: Floats
    kept: list[Indices]

    @cached_property
    def players(self) -> list[int]:
        choosing = [player for player, actions in enumerate(self.kept) if len(actions) > 1]
        bound = [player for player, actions in enumerate(self.kept) if len(actions) == 1]
        return sorted(choosing + bound[: max(2 - len(choosing), 0)])

    @cached_property
    def payoffs(self) -> Floats:
        shape = [len(self.kept[player]) for player in self.players]
        return self.whole[np.ix_(np.array(self.players), *self.kept)].reshape(len(shape), *shape)

    def in_whole_game(self, policies: PerPlayer) -> PerPlayer:
        chosen = dict(zip(self.players, policies, strict=True))
        widened = tuple(np.zeros(actions) for actions in self.whole.shape[1:])
        for player, policy in enumerate(widened):
            policy[self.kept[player]] = chosen.get(player, 1.0)
        return widened
