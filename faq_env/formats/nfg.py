"""Gambit's .nfg files, in the payoff form and the outcome form. docs/game-files.md gives the format."""

import itertools
import math
import re
import reprlib
from array import array
from collections.abc import Callable, Iterator
from typing import NoReturn, TypeVar
from urllib.parse import quote, unquote

import numpy as np

from faq_env.formats.numbers import parse_number
from faq_env.games.game import MAX_ACTIONS, MAX_PLAYERS, Game, check_size, default_labels
from faq_env.support.arrays import Floats
from faq_env.support.text import exact_number

Item = TypeVar("Item")

# A quoted text, a word, or any other single character.
TOKEN = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"|[^\s{},"]+|\S', re.DOTALL)
WHOLE = re.compile(r"\d{1,18}", re.ASCII)
# It begins the comment in which we keep a title and labels that Gambit would refuse.
EXACT_TEXTS = "Exact title and labels: "


def parse(text: str, name: str) -> Game:
    """The game in a file's text. Its title replaces `name`. The players' names and the comment are dropped.

    >>> parse('NFG 1 R "tiny" { "Ann" "Bob" } { 2 1 }  1 2  3 1/4', "").payoffs.tolist()
    [[[1.0], [3.0]], [[2.0], [0.25]]]
    """
    tokens = _Tokens(text)
    for allowed in (("NFG",), ("1",), ("R", "D")):
        if tokens.next.upper() not in allowed:
            tokens.refuse("the file to begin with NFG 1 R")
        tokens.take()
    title = tokens.text()
    players = len(tokens.braced(tokens.text, MAX_PLAYERS, "players"))

    def strategies() -> list[str] | int:
        if tokens.next == "{":
            return tokens.braced(tokens.text, MAX_ACTIONS, "actions for a player")
        return tokens.whole("a player's strategies or their number")

    listed = tokens.braced(strategies, MAX_PLAYERS, "players")
    if len(listed) != players:
        raise ValueError(f"expected strategies for {players} players, found them for {len(listed)}")
    shape = [entry if isinstance(entry, int) else len(entry) for entry in listed]
    check_size(shape)
    labels = [entry for entry in listed if not isinstance(entry, int)]
    if 0 < len(labels) < players:
        raise ValueError("expected the strategies of all players by name, or of all by number")
    if tokens.next.startswith('"'):
        title, labels = _exact_texts(tokens.text(), title, labels)

    read_cells = _outcome_form if tokens.next == "{" else _payoff_form
    cells = read_cells(tokens, players, math.prod(shape))
    # The player changes fastest, then the first player's strategy, and so on: Fortran's order.
    return Game(cells.ravel().reshape((players, *shape), order="F"), title, labels or None)


def lines(game: Game) -> Iterator[str]:
    """The payoff form, with a line for each joint action."""
    names = " ".join(f'"Player {player + 1}"' for player in range(game.players))
    yield f"NFG 1 R {_quoted(game.name)} {{ {names} }}"
    if game.actions == default_labels(game.shape):
        # OpenSpiel reads this form only.
        yield f"{{ {' '.join(map(str, game.shape))} }}"
    else:
        yield "{"
        yield from (f"{{ {' '.join(map(_quoted, labels))} }}" for labels in game.actions)
        yield "}"
    texts = [game.name, *itertools.chain(*game.actions)]
    if any(text != _for_gambit(text) for text in texts):
        yield f'"{EXACT_TEXTS}{" ".join(map(quote, texts))}"'
    yield ""
    for cell in game.payoffs.T.reshape(-1, game.players):
        yield " ".join(map(exact_number, cell.tolist()))


class _Tokens:
    """A file's tokens, one at a time. `next` is the one to come, and empty at the end."""

    def __init__(self, text: str) -> None:
        self._text, self._matches, self.next = text, TOKEN.finditer(text), ""
        self.take()

    def take(self) -> str:
        taken = self.next
        self._match = next(self._matches, None)
        self.next = self._match[0] if self._match else ""
        return taken

    def skip(self, symbol: str) -> bool:
        return self.next == symbol and bool(self.take())

    def expect(self, symbol: str) -> None:
        if not self.skip(symbol):
            self.refuse(repr(symbol))

    def text(self) -> str:
        if self.next == '"':
            self.fail("a quotation mark is never closed")
        if not self.next.startswith('"'):
            self.refuse('a text in "straight double quotes"')
        return re.sub(r'\\(["\\])', r"\1", self.take()[1:-1])

    def whole(self, meaning: str, most: float = math.inf) -> int:
        if not WHOLE.fullmatch(self.next) or int(self.next) > most:
            self.refuse(meaning)
        return int(self.take())

    def payoff(self) -> float:
        if (value := parse_number(self.next)) is None:
            self.refuse("a payoff such as 3, -0.5 or 1/3")
        if math.isinf(value):
            self.refuse("a payoff that float64 can hold")
        self.take()
        return value

    def braced(self, read: Callable[[], Item], most: int, things: str) -> list[Item]:
        self.expect("{")
        items: list[Item] = []
        while not self.skip("}"):
            if len(items) == most and self.next:
                self.fail(f"a game has at most {most:,} {things}")
            items.append(read())
        return items

    def refuse(self, expected: str) -> NoReturn:
        self.fail(
            f"expected {expected}, found {reprlib.repr(self.next) if self.next else 'the end of the file'}"
        )

    def fail(self, cause: str) -> NoReturn:
        line = 1 + self._text.count("\n", 0, self._match.start() if self._match else len(self._text.rstrip()))
        raise ValueError(f"line {line}: {cause}")


def _payoff_form(tokens: _Tokens, players: int, cells: int) -> Floats:
    # The array grows with what the file holds, not with what its header claims.
    payoffs = array("d")
    while tokens.next:
        payoffs.append(tokens.payoff())
    if len(payoffs) != players * cells:
        raise ValueError(
            f"expected {players * cells} payoffs ({players} for each of {cells} cells), found {len(payoffs)}"
        )
    return np.asarray(payoffs)


def _outcome_form(tokens: _Tokens, players: int, cells: int) -> Floats:
    # Outcomes count from 1, and outcome 0 pays nothing.
    payoffs, outcomes = array("d", [0.0] * players), 0
    tokens.expect("{")
    while not tokens.skip("}"):
        outcomes += 1
        tokens.expect("{")
        tokens.text()
        while tokens.next != "}":
            payoffs.append(tokens.payoff())
            tokens.skip(",")
        if (found := len(payoffs) - outcomes * players) != players:
            tokens.fail(f"expected {players} payoffs in outcome {outcomes}, found {found}")
        tokens.take()
    chosen, meaning = array("q"), f"an outcome's number, from 0 to {outcomes}"
    while tokens.next:
        chosen.append(tokens.whole(meaning, most=outcomes))
    if len(chosen) != cells:
        raise ValueError(f"expected {cells} outcome numbers (one for each cell), found {len(chosen)}")
    return np.reshape(payoffs, (-1, players))[np.asarray(chosen)]


def _for_gambit(text: str) -> str:
    r"""The text without the control characters, stray spaces and backslashes that Gambit cannot read.

    >>> print(_for_gambit(" $\\alpha$\t+  1\\"))
    $\alpha$ + 1
    """
    words = re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).split()
    return re.sub(r'\\(?=["\\])', "", " ".join(words)).rstrip("\\ ")


def _quoted(text: str) -> str:
    return '"' + _for_gambit(text).replace('"', r"\"") + '"'


def _exact_texts(comment: str, title: str, labels: list[list[str]]) -> tuple[str, list[list[str]]]:
    """The title and the labels, each as our comment keeps it unless it has been edited since."""
    if not comment.startswith(EXACT_TEXTS):
        return title, labels
    kept = map(unquote, comment.removeprefix(EXACT_TEXTS).split(" "))

    def restored(text: str) -> str:
        exact = next(kept, text)
        return exact if _for_gambit(exact) == text else text

    return restored(title), [[restored(label) for label in row] for row in labels]
