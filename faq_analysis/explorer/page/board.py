"""The chart that takes clicks: the flow, its landmarks and the paths."""

from collections.abc import Callable
from typing import Any

import numpy as np
from bokeh.events import Tap
from bokeh.models import ColumnDataSource, Label, PlainText
from bokeh.plotting import figure

from faq_analysis.explorer.charts import TRIANGLE_HEIGHT, TRIANGLE_SHIFT, Chart, Triangles
from faq_analysis.explorer.page import look
from faq_analysis.explorer.scene import Result, Runs, Scene
from faq_analysis.plots.canvas.style import colour
from faq_env.support.text import shortened

MOST_RUNS_DRAWN = 32
LONGEST_LABEL = 24
MARGIN = 0.035
# Each kind of landmark: its marker, size and filling, and its entry in the legend.
MARKS = {
    "nash": ("star", 28, "#F0E442", "★", "Nash equilibrium"),
    "stable": ("diamond", 18, "#000000", "◆", "stable rest point"),
    "unstable": ("diamond", 18, "#ffffff", "◆", "unstable"),
    "neutral": ("diamond", 18, "#999999", "◆", "neutral"),
}
LINE_PROPERTIES = ("line_color", "line_width", "line_alpha", "line_dash")
# Each kind of path: its width, opacity and dashes.
Stroke = tuple[float, float, list[int]]
RUN: Stroke = (1, 0.4, [])
MEAN: Stroke = (5, 1, [])
FLOW: Stroke = (1.5, 1, [8, 5])
MEAN_FIELD: Stroke = (2.5, 1, [2, 4])
LEGEND_STYLE = """
.bk-clearfix { text-align: center; }
span { white-space: nowrap; margin: 0 0.5em; }
b { -webkit-text-stroke: 1px black; font-size: 1.2em; line-height: 1; }
i { display: inline-block; width: 2em; vertical-align: middle; }
"""


class Board:
    def __init__(self, chart: Chart, clicked: Callable[[complex], object]) -> None:
        self.chart = chart
        self._runs: Runs | None = None
        self._result: Result | None = None
        plot = _triangles(chart) if isinstance(chart, Triangles) else _square(chart)
        plot.on_event(Tap, lambda event: clicked(complex(event.x, event.y)))
        self._sources = {
            "arrows": ColumnDataSource(_xy([]), name="arrows"),
            # All paths share a source, so that they reach the browser together and are painted once.
            "paths": ColumnDataSource(_lines([]), name="paths"),
        }
        plot.line(source=self._sources["arrows"], color="#b4b4b4", line_width=1.2)
        plot.multi_line(
            source=self._sources["paths"], line_join="round", **{name: name for name in LINE_PROPERTIES}
        )
        for name in "marks", "starts":
            self._sources[name] = source = ColumnDataSource(_marks([]), name=name)
            plot.scatter(source=source, marker="marker", size="size", fill_color="fill", line_color="black")
        self.root = look.column(plot, look.markup_box(_legend(), LEGEND_STYLE))

    def draw_backdrop(self, scene: Scene, arrows: np.ndarray) -> None:
        """Paths in the same game stay until the new ones come, so that a slider does not flicker."""
        if self._runs is not None and self._runs.recording.game != scene.game:
            self.draw_paths(None)
        self._sources["arrows"].data = _xy(arrows)
        self._sources["marks"].data = _marks(
            [
                (point, *mark[:3])
                for kind, mark in MARKS.items()
                for place in scene.landmarks.places.get(kind, ())
                for point in self.chart.points(place)
            ]
        )

    def draw_paths(self, runs: Runs | None, result: Result | None = None) -> None:
        """None takes the runs, or the paths of theory, away."""
        if runs is self._runs and result is self._result:
            return
        self._runs, self._result = runs, result
        learned: Any = [] if runs is None else runs.paths
        means = [each.mean(axis=0) for each in learned]
        lines = [
            (self.chart.line(each[:MOST_RUNS_DRAWN]), colour(start), *RUN)
            for start, each in enumerate(learned)
        ]
        lines += [(self.chart.line([mean]), colour(start), *MEAN) for start, mean in enumerate(means)]
        if result is not None:
            lines.append((self.chart.line(result.flow_paths), "black", *FLOW))
            lines.append((self.chart.line(result.mean_field_paths), "black", *MEAN_FIELD))
        self._sources["paths"].data = _lines(lines)
        self._sources["starts"].data = _marks(
            [
                (point, "circle", 14, colour(start))
                for start, mean in enumerate(means)
                for point in self.chart.points(mean[0])
            ]
        )


def _xy(points: Any) -> dict[str, Any]:
    return {"x": np.real(points).copy(), "y": np.imag(points).copy()}


def _lines(lines: list[tuple[Any, ...]]) -> dict[str, Any]:
    xs, ys = ([part(line[0]).copy() for line in lines] for part in (np.real, np.imag))
    strokes = {name: [line[index] for line in lines] for index, name in enumerate(LINE_PROPERTIES, start=1)}
    return {"xs": xs, "ys": ys, **strokes}


def _marks(marks: list[tuple[Any, ...]]) -> dict[str, Any]:
    points, markers, sizes, fills = ([mark[index] for mark in marks] for index in range(4))
    return {**_xy(points), "marker": markers, "size": sizes, "fill": fills}


def _plot(across: tuple[float, float], up: tuple[float, float], widest: str) -> Any:
    plot = figure(x_range=across, y_range=up, tools="", toolbar_location=None, css_classes=["board"])
    plot.update(sizing_mode="stretch_width", height_policy="fit", height=None, align="center")
    ratio = np.ptp(across) / np.ptp(up)
    plot.styles = {
        "aspect-ratio": f"{ratio:.4f}",
        "height": "auto",
        "width": f"min(100%, {widest})",
        "margin": "0 auto",
    }
    plot.grid.visible = False
    plot.stylesheets = ["* { --outline-width: 0; cursor: crosshair; }"]
    return plot


def _square(chart: Chart) -> Any:
    side = (-MARGIN, 1 + MARGIN)
    plot = _plot(side, side, "max(100vh - 14em, 24em)")
    plot.outline_line_color = "#444"
    for player, axis in enumerate((*plot.xaxis, *plot.yaxis)):
        # Bokeh would read $$…$$ in a plain string as mathematics.
        axis.axis_label = PlainText(f"player {player}: P({_short(chart.game.actions[player][0])})")
        axis.ticker = [0, 0.25, 0.5, 0.75, 1]
        axis.update(axis_label_text_font_style="normal", axis_label_text_font_size="18px")
        axis.update(major_label_text_font_size="15px", axis_line_color=None)
    return plot


def _triangles(chart: Triangles) -> Any:
    plot = _plot((-0.05, 1.05 + TRIANGLE_SHIFT), (-0.12, TRIANGLE_HEIGHT + 0.24), "100%")
    plot.update(outline_line_color=None, min_border=0)
    plot.axis.visible = False
    for player, corners in enumerate(chart.corners):
        plot.line(**_xy(corners[[0, 1, 2, 0]]), color="#444")
        top, left, right = map(_short, chart.game.actions[player])
        labels = [
            (f"player {player}", corners[0] + 0.16j, "center", "bold"),
            (top, corners[0] + 0.07j, "center", "normal"),
            (left, corners[1] - 0.07j, "left", "normal"),
            (right, corners[2] - 0.07j, "right", "normal"),
        ]
        for text, point, side, weight in labels:
            label = Label(x=point.real, y=point.imag, text=PlainText(text), text_font_size="16px")
            label.update(text_align=side, text_baseline="middle", text_font_style=weight)
            plot.add_layout(label)
    return plot


def _short(label: str) -> str:
    return shortened(label, LONGEST_LABEL)


def _legend() -> str:
    strokes = {
        "real learners: mean of the runs": f"4px solid {colour(0)}",
        "the flow's path": "2px dashed black",
        "the mean field's path": "3px dotted black",
    }
    lines = [f'<span><i style="border-top: {stroke}"></i> {name}</span>' for name, stroke in strokes.items()]
    marks = [
        f'<span><b style="color: {fill}">{sign}</b> {name}</span>' for *_, fill, sign, name in MARKS.values()
    ]
    return f"{' '.join(lines)}<br>{' '.join(marks)}"
