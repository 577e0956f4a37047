"""Where a joint policy lies on the page, and which start a click means."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from faq_agents import grid_starts
from faq_analysis.explorer.entries import Start, rounded_policy
from faq_analysis.plots.canvas.spaces.panels import arrow_vectors
from faq_analysis.theory.flows import Flow
from faq_env import Game
from faq_env.support.arrays import Floats
from faq_env.support.layout import join

ARROWS_PER_SIDE = 15
ARROW_LENGTH = 0.85 / ARROWS_PER_SIDE
# An arrow that points along the real axis, as one stroke.
ARROW = np.array([-0.5, 0.5, 0.22 + 0.15j, 0.5, 0.22 - 0.15j])
# A click this far outside still means the edge.
SLACK = 0.04
TRIANGLE_HEIGHT, TRIANGLE_SHIFT = 3**0.5 / 2, 1.15


class Chart(ABC):
    """A point is the complex number x + iy. `projections` is (panel, action), with all players' actions."""

    projections: np.ndarray
    hint: str

    def __init__(self, game: Game) -> None:
        self.game = game

    @abstractmethod
    def start_at(self, point: complex, newest: Start) -> Start | None:
        """None for a click that misses."""

    @abstractmethod
    def arrow_places(self, flow: Flow, starts: Sequence[Start]) -> Floats:
        """The joint policies at which arrows are true of the paths from `starts`."""

    def points(self, policies: Floats) -> np.ndarray:
        """Joint policies (…, action) as points (panel, …)."""
        return np.moveaxis(policies @ self.projections.T, -1, 0)

    def line(self, paths: Sequence[Floats] | Floats) -> np.ndarray:
        """Paths of joint policies as one line, which NaN breaks between them."""
        return _broken([piece for path in paths for piece in self.points(path)])

    def arrows(self, flow: Flow | None, starts: Sequence[Start]) -> np.ndarray:
        if flow is None or not len(places := self.arrow_places(flow, starts)):
            return _broken([])
        velocities = self.points(join(flow.velocity(flow.layout.split(places)))).ravel()
        arrows = arrow_vectors(np.column_stack([velocities.real, velocities.imag]), ARROW_LENGTH) @ [1, 1j]
        moving = velocities != 0
        return _broken(list(self.points(places).ravel()[moving, None] + arrows[moving, None] * ARROW))


class Square(Chart):
    projections = np.array([[1, 0, 1j, 0]])
    hint = "Click in the square to start learners there."

    def start_at(self, point: complex, newest: Start) -> Start | None:
        sides = point.real, point.imag
        if not all(-SLACK <= side <= 1 + SLACK for side in sides):
            return None
        return tuple(rounded_policy([side, 1 - side]) for side in sides)

    def arrow_places(self, flow: Flow, starts: Sequence[Start]) -> Floats:
        return np.reshape(grid_starts(self.game, ARROWS_PER_SIDE), (-1, 4))


class Triangles(Chart):
    """Player 0's on the left, and player 1's on the right."""

    corners = np.array([0.5 + 1j * TRIANGLE_HEIGHT, 0, 1]) + np.array([[0], [TRIANGLE_SHIFT]])
    projections = np.repeat(np.eye(2), 3, axis=1) * corners.ravel()
    hint = "A click on the left starts both players there. One on the right starts player 1 elsewhere."

    def start_at(self, point: complex, newest: Start) -> Start | None:
        for player, corners in enumerate(self.corners):
            weights = np.linalg.solve([corners.real, corners.imag, np.ones(3)], [point.real, point.imag, 1])
            if weights.min() >= -SLACK:
                policy = rounded_policy(weights)
                return newest[0] if player else policy, policy
        return None

    def arrow_places(self, flow: Flow, starts: Sequence[Start]) -> Floats:
        if not flow.is_symmetric or any(first != second for first, second in starts):
            return np.empty((0, 6))
        return np.reshape(grid_starts(self.game, ARROWS_PER_SIDE, symmetric=True), (-1, 6))


def chart_of(game: Game) -> Chart | None:
    """Other games have no chart to click on, and are shown as `overlay` draws them."""
    return Square(game) if game.shape == (2, 2) else Triangles(game) if game.shape == (3, 3) else None


def _broken(pieces: Sequence[np.ndarray]) -> np.ndarray:
    gap = complex(np.nan, np.nan)
    return np.concatenate([[gap], *(np.append(piece, gap) for piece in pieces)])
