"""What every view of policies can draw."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from matplotlib.axes import Axes
from numpy.typing import NDArray

from faq_env.games.any_game import AnyGame
from faq_env.support.arrays import Floats

Times = NDArray[Any]
# Moves the markers of a cloud to a step and its joint policies.
Mover = Callable[[float, Floats], None]


class View(ABC):
    """Policies are joint: every player's table, flattened, side by side along the last axis.

    A `look` holds matplotlib's line properties. Its colour is a hint: against time, colours name actions.
    """

    game: AnyGame
    axes: list[Axes]
    # The first panel's title, as it was before it was fitted.
    subject: str
    shows_time = False

    @abstractmethod
    def path(self, times: Times, policies: Floats, **look: Any) -> None: ...

    @abstractmethod
    def paths(self, times: Times, policies: Floats, **look: Any) -> None: ...

    @abstractmethod
    def cloud(self, **look: Any) -> Mover: ...
