"""The numbers of a result, and the command and the Python that give them again."""

import html
import math
import re
from collections.abc import Sequence

from faq_analysis.explorer.page import look
from faq_analysis.explorer.scene import Result
from faq_analysis.plots.canvas.style import colour

COLUMNS = {"rmse": "to the flow", "mean_field_rmse": "to the mean field"}
STYLE = """
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th { font-weight: normal; color: #555; }
th, td { text-align: right; padding: 0.1em 0.3em; }
th:first-child, td:first-child { text-align: left; }
.rmse { font-weight: 700; font-size: 1.2em; }
pre {
  white-space: pre-wrap; overflow-wrap: anywhere; user-select: all; margin: 0.2em 0; padding: 0.5em;
  background: #f4f5f7; border-radius: 4px; font-size: 0.9em; max-height: 14em; overflow-y: auto;
}
"""


class Readout:
    def __init__(self) -> None:
        self._table = look.markup_box(css=STYLE, css_classes=["numbers"])
        self._recipes = look.markup_box(css=STYLE)
        self._notes = look.text_box(color=look.GREY)
        self._notes.css_classes = ["notes"]
        self.numbers = look.column(
            look.heading("Distance from theory (rmse)"), look.isolated(self._table), self._notes
        )
        self.recipes = look.column(
            look.heading("The same, from a shell or in Python"), look.isolated(self._recipes)
        )

    def show_notes(self, notes: Sequence[str]) -> None:
        self._notes.text = " ".join(notes)

    def set_current(self, is_current: bool) -> None:
        """Those of earlier settings fade."""
        for box in self._table, self._recipes:
            look.set_enabled(box, is_current)

    def show(self, result: Result | None) -> None:
        """The numbers and their recipes change together. None takes both away."""
        self.set_current(True)
        if result is None:
            self._table.text = self._recipes.text = ""
            return
        headings = "".join(f"<th>{heading}</th>" for heading in ("start", *COLUMNS.values()))
        rows = "".join(_row(result, start) for start in range(len(result.runs.paths)))
        self._table.text = f"<table><tr>{headings}</tr>{rows}</table>"
        recipes = {"command": result.command, "program": result.program}
        self._recipes.text = "".join(
            f'<pre class="{name}">{_with_whole_options(text)}</pre>' for name, text in recipes.items()
        )


def _with_whole_options(text: str) -> str:
    """HTML in which no line breaks at an option's hyphens."""
    return re.sub(r"--[\w-]+", r'<span style="white-space: nowrap">\g<0></span>', html.escape(text))


def _row(result: Result, start: int) -> str:
    firsts = ", ".join(f"{share:.2f}" for share in result.runs.paths[start, 0, 0, ::2])
    name = firsts if set(result.runs.recording.game.shape) == {2} else start
    cells = [f'<td><span style="color: {colour(start)}">⬤</span> {name}</td>']
    for column in COLUMNS:
        value = result.measures[column][start]
        cells.append(f'<td class="{column}">{"–" if math.isnan(value) else f"{value:.4f}"}</td>')
    return f"<tr>{''.join(cells)}</tr>"
