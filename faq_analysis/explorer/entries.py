"""From what is typed and clicked on the page to values. None of it is ever run, or taken for a path."""

import math
import reprlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from faq_agents import LearningRule, Rule
from faq_analysis.theory.implied import is_greedy
from faq_env import CATALOGUE, Game
from faq_env.formats.numbers import parse_number
from faq_env.support.text import exact_number

# For each player, its policy.
Start = tuple[tuple[float, ...], ...]

FIRST_GAME = "prisoners_dilemma"
EDITED = " (edited)"
# A start is in hundredths, so that it is short to write. None is 0, where a softmax cannot start.
PARTS = 100


def games_on_offer(first: Game) -> dict[str, Game]:
    """The catalogue's games without states, by name, and the one that the page opens on."""
    games = {name: game for name, game in CATALOGUE.items() if isinstance(game, Game)}
    if games.get(first.name) == first:
        return games
    return {f"{first.name} (yours)": first, **games}


def cell_text(game: Game, row: int, column: int) -> str:
    return ", ".join(map(exact_number, game.payoffs[:, row, column].tolist()))


def parse_cell(text: str) -> list[float]:
    """Two players' payoffs.

    >>> parse_cell("3, -1/4")
    [3.0, -0.25]
    """
    parts = text.split(",") if "," in text else text.split()
    numbers = [number for number in map(parse_number, parts) if number is not None and math.isfinite(number)]
    if not len(numbers) == len(parts) == 2:
        raise ValueError(f"write two finite numbers, as in 3, 0.5, not {reprlib.repr(text)}")
    return numbers


def with_cells(game: Game, cells: Sequence[Sequence[Sequence[float]]]) -> Game:
    """The game itself, if these are its payoffs."""
    edited = Game.from_cells(cells, game.name + EDITED, game.actions)
    return game if np.array_equal(edited.payoffs, game.payoffs) else edited


def value_text(value: Any) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(value_text, value))
    return "" if value is None else f"{value:.12g}" if isinstance(value, float) else str(value)


def parse_value(text: str) -> Any:
    """Numbers with commas between, or else the text itself. Nothing gives None."""
    numbers = tuple(map(parse_number, text.split(",")))
    return (text.strip() or None) if None in numbers else numbers


def rounded_policy(weights: Any) -> tuple[float, ...]:
    """The nearest policy in hundredths, or finer with many actions, that plays every action."""
    parts = PARTS * 10 ** int(math.log10(len(weights)))
    shares = np.maximum(weights, 0)
    counts = np.maximum(np.round(parts * shares / shares.sum()), 1)
    counts[counts.argmax()] += parts - counts.sum()
    return tuple((counts / parts).tolist())


def starts_for(game: Game, rules: Sequence[LearningRule], starts: Sequence[Start]) -> list[Any]:
    """The starts as `Experiment` takes them. Beside an ε-greedy player, only the Q family can choose one."""
    has_greedy = any(map(is_greedy, rules))
    possible = [
        tuple(
            (1 / len(policy),) * len(policy) if has_greedy and not isinstance(rule, Rule) else policy
            for rule, policy in zip(rules, start, strict=True)
        )
        for start in starts
    ]
    if set(game.shape) == {2}:
        return [tuple(policy[0] for policy in start) for start in possible]
    return possible
