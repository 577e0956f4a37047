"""The parts that the page is made of, and their style."""

import html
from collections.abc import Callable
from typing import Any

from bokeh.models import Column, Div, Pane, Row

from faq_env.support.text import printable

RED, GREY, BLUE = "#b3261e", "#555", "#0072B2"
# Text grows with the window, so that it can be read from the back of a room.
PAGE_STYLE = {
    "--bokeh-font-size": "clamp(12px, min(1vw, 1.85vh), 24px)",
    "--bokeh-base-font": "system-ui, sans-serif",
    "padding": "0.5em 1em",
}
WIDE: dict[str, Any] = {"sizing_mode": "stretch_width"}
SLIDER: dict[str, Any] = {**WIDE, "bar_color": BLUE, "margin": (2, 10)}
# Inputs would keep the browser's own size of text.
INPUT_STYLE = ".bk-input { font-size: inherit; }"
INPUT: dict[str, Any] = {**WIDE, "stylesheets": [INPUT_STYLE]}
BLOCK = ".bk-clearfix { display: block !important; }"


def text_box(**styles: str) -> Any:
    """Whatever is put in it stays text: it is neither HTML nor mathematics."""
    return Div(render_as_text=True, disable_math=True, styles=styles, stylesheets=[BLOCK], **WIDE)


def message_box(*css_classes: str) -> Any:
    box = text_box(color=RED)
    box.update(css_classes=["message", *css_classes], margin=(0, 5))
    return box


def markup_box(text: str = "", css: str = "", **options: Any) -> Any:
    """HTML of our own. A user's text must go through `escaped`."""
    return Div(text=text, disable_math=True, stylesheets=[BLOCK + css], **WIDE | options)


def escaped(text: str) -> str:
    return html.escape(printable(text))


def heading(text: str) -> Any:
    style = {"font-weight": "600", "color": GREY, "border-bottom": "1px solid #ddd"}
    return markup_box(text, styles=style, margin=(8, 5, 2, 5))


def column(*children: Any, **styles: str) -> Any:
    return Column(children=list(children), styles={"min-width": "0", **styles}, **WIDE)


def isolated(box: Any) -> Any:
    """Bokeh lays the whole page out again when a text changes, unless a Pane stands between them."""
    return Pane(elements=[box], styles={"padding-right": "10px"})


def row(*children: Any, **styles: str) -> Any:
    return Row(children=list(children), styles=styles, **WIDE)


def set_enabled(widget: Any, is_enabled: bool) -> None:
    widget.update(disabled=not is_enabled, styles={"opacity": "1" if is_enabled else "0.35"})


def on_change(widget: Any, action: Callable[[], object], attribute: str = "value") -> Any:
    widget.on_change(attribute, lambda attr, old, new: action())
    return widget
