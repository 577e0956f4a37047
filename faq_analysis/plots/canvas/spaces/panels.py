"""Drawing joint policies as points, whatever the shape of the space that shows them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from mpl_toolkits.mplot3d.art3d import Line3DCollection

from faq_analysis.plots.canvas.style import ARROW_GREY
from faq_analysis.theory.flows import Flow
from faq_env.support.arrays import Floats
from faq_env.support.layout import join

LABEL: dict[str, Any] = {
    "fontweight": "bold",
    "bbox": {"boxstyle": "round,pad=0.2", "facecolor": "white", "edgecolor": "0.7", "alpha": 0.9},
    "zorder": 8,
    "in_layout": False,
}
LABEL_OFFSET = np.array([36, 10])  # points


@dataclass(frozen=True)
class Panel:
    """Axes, and the matrix that takes a joint policy, with all actions side by side, to a point on them."""

    ax: Any
    projection: Floats

    def plot(self, policies: Floats, **look: Any) -> Line2D:
        """A line through, or markers at, the rows of `policies`."""
        return self.ax.plot(
            *(np.atleast_2d(policies) @ self.projection).T,
            transform=self.ax.transData,
            in_layout=False,
            **look,
        )[0]

    def write(self, policy: Floats, towards: Floats, words: str) -> None:
        """A label beside a point, on the side that faces another."""
        point = policy @ self.projection
        if self._is_solid:
            self.ax.text(*(0.6 * policy + 0.4 * towards) @ self.projection, words, **LABEL)
            return
        heading = np.where(towards @ self.projection >= point - 0.1, 1, -1)
        self.ax.annotate(
            words, point, LABEL_OFFSET * heading, "data", "offset points", ha="center", va="center", **LABEL
        )

    def write_below_top(self, words: str) -> None:
        write = self.ax.text2D if self._is_solid else self.ax.text
        place = {"3d": (0.5, 0.84), "ternary": (0.12, 0.8)}.get(self.ax.name, (0.5, 0.94))
        write(*place, words, transform=self.ax.transAxes, ha="center", va="center", **LABEL)

    def move(self, markers: Any, policies: Floats) -> None:
        (markers.set_data_3d if self._is_solid else markers.set_data)(*(policies @ self.projection).T)

    def plot_many(self, paths: Floats, **look: Any) -> None:
        """A line for each of the `paths`, (path, point, action)."""
        lines = (Line3DCollection if self._is_solid else LineCollection)(
            list(paths @ self.projection), **look
        )
        lines.set_in_layout(False)
        self.ax.add_collection(lines, autolim=False)

    def plot_arrows(self, flow: Flow, policies: Floats, longest: float) -> None:
        self.plot_velocities(policies, join(flow.velocity(flow.layout.split(policies))), longest)

    def plot_velocities(self, policies: Floats, velocities: Floats, longest: float) -> None:
        arrows = arrow_vectors(velocities @ self.projection, longest).T
        look: dict[str, Any] = {"linewidth": 0.8, "arrow_length_ratio": 0.35}
        if not self._is_solid:
            look = {
                "angles": "xy",
                "scale_units": "xy",
                "scale": 1,
                "width": 0.004,
                "transform": self.ax.transData,
            }
        self.ax.quiver(
            *(policies @ self.projection).T,
            *arrows,
            color=ARROW_GREY,
            pivot="middle",
            in_layout=False,
            **look,
        )

    @property
    def _is_solid(self) -> bool:
        return self.projection.shape[1] == 3


def arrow_vectors(velocities: Floats, longest: float) -> Floats:
    """A row each. Length grows as the square root of speed, so slow regions still show their direction."""
    speed = np.linalg.norm(velocities, axis=1, keepdims=True)
    return velocities * np.divide(longest, np.sqrt(speed * speed.max()), out=speed * 0, where=speed > 0)
