"""The views that are the library's own figures, to show and to save."""

import io
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from faq_analysis.dynamics.attraction import basins
from faq_analysis.dynamics.bifurcations import Bifurcation, bifurcation
from faq_analysis.dynamics.parameter_ranges import TEMPERATURES, free_parameters
from faq_analysis.experiments.folders import DOTS_PER_INCH, ResultsFolder, folder_name
from faq_analysis.experiments.run_outputs import RECORDING_FILE, TIME_SERIES_FILE
from faq_analysis.explorer.scene import Scene
from faq_analysis.plots.basin_map import plot_basins
from faq_analysis.plots.bifurcation_diagram import plot_bifurcation
from faq_analysis.plots.recorded.overlays import overlay
from faq_analysis.plots.recorded.time_series import plot_time_series
from faq_analysis.theory.flows import Flow
from faq_env.support.progress import Progress

PATHS, TIME_SERIES, BASINS, BIFURCATION = "Paths", "Time series", "Basins", "Bifurcation"
VIEW_FILES = {
    PATHS: "overlay.png",
    TIME_SERIES: TIME_SERIES_FILE,
    BASINS: "basins.png",
    BIFURCATION: "bifurcation.png",
}
BASIN_RESOLUTION = 60
SQUARE_INCHES, WIDE_INCHES = (6.0, 6.2), (8.0, 6.6)
# A diagram that has to grow reaches this many times past the present temperature.
HEADROOM = 3

# Matplotlib can draw on only one thread at a time, and each open page has its own.
_DRAWING = threading.Lock()


@dataclass(frozen=True)
class Picture:
    """A view's caption, and its figure if it has one."""

    caption: str
    figure: Figure | None = None

    def png(self) -> bytes:
        file = io.BytesIO()
        if self.figure is not None:
            with _DRAWING:
                self.figure.savefig(file, format="png", dpi=DOTS_PER_INCH)
        return file.getvalue()


class Painter:
    """It keeps the last bifurcation diagram, so that a new temperature only moves the mark."""

    def __init__(self) -> None:
        self._kept: tuple[Any, Bifurcation] | None = None

    def paint(self, view: str, scene: Scene, progress: Progress | None = None) -> Picture:
        if view == BASINS:
            return _basins(scene, progress)
        if view == BIFURCATION:
            return self._bifurcation(scene, progress)
        recording = scene.learn(progress).recording
        if view == TIME_SERIES:
            return Picture("", _figure(lambda ax: plot_time_series(recording, ax=ax), WIDE_INCHES))
        options: dict[str, Any] = {"mean_field": not scene.why_no_mean_field, "nash": True}
        options["time_averaged"] = scene.experiment.count_play
        inches = SQUARE_INCHES if set(scene.game.shape) == {2} else WIDE_INCHES
        return Picture("", _figure(lambda ax: overlay(recording, ax=ax, **options), inches))

    def save(self, view: str, scene: Scene, progress: Progress | None = None) -> list[Path]:
        """Write the recording, its overlay and this view, into a folder that is named after the settings."""
        name, files = folder_name(scene.game, "explore"), (RECORDING_FILE, *VIEW_FILES.values())
        folder = ResultsFolder(None, name, scene.experiment.describe(), files, overwrite=False)
        recording = scene.learn(progress).recording
        figures = {each: self.paint(each, scene, progress).figure for each in {PATHS, view}}
        with _DRAWING:
            return folder.write(recording, *map(figures.get, VIEW_FILES))

    def _bifurcation(self, scene: Scene, progress: Progress | None) -> Picture:
        flow = scene.flow
        if flow is None:
            return Picture("These learners have no flow, and so no bifurcation diagram.")
        name = next((name for name in TEMPERATURES if name in free_parameters(flow)), None)
        if name is None:
            return Picture(f"These learners follow the flow {type(flow).__name__}, which has no temperature.")
        value, *others = flow.parameters()[name]
        player = None if all(other == value for other in others) else 0
        diagram = self._diagram(flow, name, player, progress)

        def draw(ax: Any) -> None:
            plot_bifurcation(diagram, ax)
            shown = max(value, diagram.between[0])  # An entropy of 0 may lie off a logarithmic axis.
            ax.axvline(shown, color="black", linewidth=1, gid="now")
            place = {"xy": (shown, 0.5), "xytext": (4, 0), "textcoords": "offset points"}
            ax.annotate(f"now: {value:.4g}", rotation=90, va="center", **place)

        caption = f"The flow's rest points at each {name}. The upright line is where you are."
        return Picture(" ".join([caption, *diagram.notes]), _figure(draw, SQUARE_INCHES))

    def _diagram(self, flow: Flow, name: str, player: int | None, progress: Progress | None) -> Bifurcation:
        parameters = flow.parameters()
        value, *others = parameters.pop(name)
        subject = type(flow), flow.game, parameters, None if player is None else others
        kept = self._kept
        if kept is not None and kept[0] == subject:
            diagram = kept[1]
        else:
            diagram = bifurcation(flow, name, player=player, progress=progress)
        low, high = diagram.between
        if value and not low <= value <= high:
            between = min(low, value / HEADROOM), max(high, value * HEADROOM)
            diagram = bifurcation(flow, name, between, player=player, progress=progress)
        self._kept = subject, diagram
        return diagram


def _basins(scene: Scene, progress: Progress | None) -> Picture:
    if scene.model is None:
        return Picture("These learners have no flow and no mean field, and so no basins.")
    found = basins(scene.model, BASIN_RESOLUTION, progress=progress)
    if scene.game.shape != (2, 2):
        return Picture(f"Only a 2×2 game has a map of its basins.\n\n{found}")
    caption = f"Where the {'mean field' if scene.flow is None else 'flow'} leads from each start."
    figure = _figure(lambda ax: plot_basins(found, ax), SQUARE_INCHES)
    return Picture(" ".join([caption, *found.notes]), figure)


def _figure(draw: Callable[[Any], object], inches: tuple[float, float]) -> Figure:
    """Not through pyplot, which may open a window, and that needs the main thread."""
    with _DRAWING:
        figure = Figure(inches, layout="constrained")
        draw(figure.subplots())
    return figure
