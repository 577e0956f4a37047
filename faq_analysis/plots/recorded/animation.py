"""A cloud of learners moving over the flow, as a GIF."""

import io
from pathlib import Path

import numpy as np
from PIL import Image

from faq_agents import Recording
from faq_analysis.measures.recorded_flow import flow_for
from faq_analysis.plots.canvas import style, text
from faq_analysis.plots.canvas.grids import Drawn, Target, add_legend, as_drawn
from faq_analysis.plots.canvas.observations import Observations
from faq_analysis.plots.canvas.time_view import TITLE_SHARE
from faq_analysis.plots.canvas.views import view_of
from faq_analysis.plots.flow_plot import draw_backdrop
from faq_analysis.theory.flows import Flow
from faq_analysis.theory.states.layout import joined
from faq_env.support.checks import number_in
from faq_env.support.files import PathLike, atomic_write

MOST_FRAMES = 300
DOTS_PER_INCH = 80


def animate(
    recording: Recording,
    path: PathLike,
    flow: Flow | None = None,
    ax: Target = None,
    *,
    fps: float = 15,
    observations: Observations = None,
) -> Drawn:
    """Write a GIF with a dot for each run and a frame for each record, up to 300 frames.

    `flow` and `observations` are as in `overlay`. It returns what it drew on, which shows the last frame.
    """
    flow = flow_for(recording, flow)
    milliseconds = 1000 / number_in("fps", fps, "(0, 50]")
    if Path(path).suffix.lower() != ".gif":
        raise ValueError(f"path must end in .gif, not {str(path)!r}")
    points = joined(recording.game, recording.policies)
    starts = points[:, :, 0].mean(axis=1)
    points = points.reshape(-1, *points.shape[2:])

    with atomic_write(path) as file:
        view = view_of(recording.game, ax, recording.steps, lambda: points, observations=observations)
        add_legend(view.axes, draw_backdrop(view, flow, starts, True, False)[1], own_figure=ax is None)
        if view.shows_time:
            view.path(recording.steps, points.mean(axis=0), linewidth=0.8)
        opacity = max(style.run_opacity(len(points)), 0.4)
        move = view.cloud(
            color=style.colour(0), marker="o", markersize=4, mew=0, linestyle="", alpha=opacity, zorder=7
        )
        figure, first = style.figure_of(view.axes[0]), view.axes[0]
        # Fitted once with the longest number, so that the title keeps its lines from frame to frame.
        last_step = f"{recording.steps[-1]:,}"
        whose = ": player 0" * (first.name == "ternary")
        heading = text.title(
            first,
            view.subject,
            f"{whose}, step {last_step}",
            lines=1 + (first.name != "3d"),
            share=TITLE_SHARE,
        )
        frames = []
        for record in np.unique(
            np.linspace(0, len(recording.steps) - 1, MOST_FRAMES).round().astype(int)
        ).tolist():
            move(recording.steps[record], points[:, record])
            first.title.set_text(f"{heading.removesuffix(last_step)}{recording.steps[record]:,}")
            picture = io.BytesIO()
            figure.savefig(picture, format="tiff", dpi=DOTS_PER_INCH)
            frames.append(Image.open(picture).convert("RGB").quantize(64, Image.Quantize.MAXCOVERAGE))
            if ax is None:
                figure.set_layout_engine("none")  # Laid out once, the frame stands still.
        frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=milliseconds, loop=0)
    return as_drawn(view.axes)
