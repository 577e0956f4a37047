"""The choice of a game, and its table of payoffs."""

from collections.abc import Callable
from typing import Any

import numpy as np
from bokeh.models import GridBox, Select, TextInput

from faq_analysis.explorer.entries import cell_text, games_on_offer, parse_cell, with_cells
from faq_analysis.explorer.page import look
from faq_env import Game
from faq_env.games.catalogue import SUMMARIES
from faq_env.support.text import printable

MOST_EDITED_ACTIONS = 3
CELL_STYLE = """
.bk-input { text-align: center; padding: 0 2px; min-width: 0; }
:host(.wrong) .bk-input { border-color: #b3261e; background: #fdecea; }
"""


class GameForm:
    """`game` is the last one that was entered without a mistake."""

    def __init__(self, first: Game, changed: Callable[[], object]) -> None:
        self.game, self._changed, self._games = first, changed, games_on_offer(first)
        name = next(name for name, game in self._games.items() if game == first)
        options = [(name, printable(name)) for name in self._games]
        self._choice = Select(value=name, options=options, css_classes=["game"], **look.INPUT)
        look.on_change(self._choice, self._choose)
        self._summary, self._message = look.text_box(color=look.GREY), look.message_box("payoff-message")
        self._table = look.column()
        self.root = look.column(look.heading("Game"), self._choice, self._summary, self._table, self._message)
        self._show(name)

    def _choose(self) -> None:
        if self._choice.value in self._games:
            self._show(self._choice.value)
            self._changed()

    def _show(self, name: str) -> None:
        self.game = self._chosen = game = self._games[name]
        self._cells: dict[tuple[int, ...], Any] = {}
        self._message.text = ""
        summary = f"{SUMMARIES[name].capitalize()}. " if name in SUMMARIES else ""
        if game.players != 2 or max(game.shape) > MOST_EDITED_ACTIONS:
            self._summary.text = (
                f"{summary}A {'×'.join(map(str, game.shape))} game is too large to edit here."
            )
            self._table.children = []
            return
        self._summary.text = f"{summary}Player 0 picks the row, and its payoff comes first."
        rows, columns = game.actions
        parts = [(_label(label, "right"), 1 + row, 0) for row, label in enumerate(rows)]
        parts += [(_label(label, "center"), 0, 1 + column) for column, label in enumerate(columns)]
        for row, column in np.ndindex(len(rows), len(columns)):
            cell = TextInput(
                value=cell_text(game, row, column), stylesheets=[look.INPUT_STYLE, CELL_STYLE], **look.WIDE
            )
            cell.update(margin=2, css_classes=["payoff"])
            self._cells[row, column] = look.on_change(cell, self._edit)
            parts.append((cell, 1 + row, 1 + column))
        widths = ["minmax(0, 1fr)"] * (1 + len(columns))
        self._table.children = [GridBox(children=parts, cols=widths, **look.WIDE)]

    def _edit(self) -> None:
        cells, mistakes = np.zeros((*self._chosen.shape, 2)), []
        for place, cell in self._cells.items():
            try:
                cells[place], cell.css_classes = parse_cell(cell.value), ["payoff"]
            except ValueError as error:
                actions = (labels[action] for labels, action in zip(self._chosen.actions, place, strict=True))
                mistakes.append(f"For {' and '.join(actions)}, {error}.")
                cell.css_classes = ["payoff", "wrong"]
        self._message.text = printable(" ".join(mistakes))
        if not mistakes:
            self.game = with_cells(self._chosen, cells.tolist())
            self._changed()


def _label(action: str, side: str) -> Any:
    label = look.text_box(**{"text-align": side, "align-self": "center", "overflow": "hidden"})
    label.update(text=printable(action), margin=2)
    return label
