"""One experiment of a sweep, and its saved result."""

import hashlib
import importlib.metadata
import json
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from faq_agents import Rule, simulate
from faq_analysis.experiments.settings import describe_game, describe_rules
from faq_analysis.measures.actual_play import final_play
from faq_analysis.measures.fitting import FIT_COLUMNS, fit
from faq_analysis.theory.implied import why_no_flow
from faq_env.games.game import Game
from faq_env.support.files import atomic_write
from faq_env.support.progress import Progress

# The measures of each start, by column.
Columns = dict[str, list[float]]


@dataclass(frozen=True, eq=False)
class Cell:
    """All that a worker needs, so that it reads no file. `labels` are the cell's place in the table."""

    labels: dict[str, Any]
    game: Game
    rules: tuple[Rule, ...]
    arguments: dict[str, Any]

    @cached_property
    def key(self) -> str:
        """A digest of everything that the result depends on."""
        settings = [library_version(), describe_game(self.game), describe_rules(self.rules), self.arguments]
        text = json.dumps(settings, sort_keys=True, default=lambda array: np.asarray(array).tolist())
        return hashlib.sha256(text.encode()).hexdigest()


@cache
def library_version() -> str:
    return importlib.metadata.version("faq-learning")


def measures_of(cell: Cell) -> list[str]:
    """The names of the columns that the cell gives."""
    players = range(cell.game.players if cell.arguments["count_play"] else 0)
    return [*FIT_COLUMNS, *(f"{name}_{player}" for name in ("mean_reward", "regret") for player in players)]


def run_cell(cell: Cell, version: str, threads: int = 1, progress: Progress | None = None) -> Columns:
    if version != library_version():
        raise ValueError(f"a worker has faq-learning {library_version()}, and the sweep is of {version}")
    recording = simulate(cell.game, cell.rules, **cell.arguments, threads=threads, progress=progress)
    columns = {name: [np.nan] * recording.starts for name in FIT_COLUMNS}
    if not why_no_flow(recording.rules):
        columns = {str(name): values.tolist() for name, values in fit(recording).items()}
    if recording.play_counts is not None:
        played = np.concatenate(final_play(recording)).tolist()
        columns |= zip(measures_of(cell)[len(FIT_COLUMNS) :], played, strict=True)
    return columns


class CellStore:
    """A folder with a JSON file for each finished cell, named by its key."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def keys(self) -> set[str]:
        return {path.stem for path in self.folder.glob("*.json")}

    def load(self, key: str) -> Columns | None:
        """None if the cell is not there or is damaged, so that it is run again."""
        try:
            saved = json.loads((self.folder / f"{key}.json").read_bytes())
            columns = {name: list(map(float, values)) for name, values in saved["columns"].items()}
            whole = columns.keys() >= set(FIT_COLUMNS) and len(set(map(len, columns.values()))) == 1
            return columns if whole and saved["key"] == key else None
        except (FileNotFoundError, ValueError, TypeError, KeyError, AttributeError):
            return None

    def save(self, cell: Cell, columns: Columns) -> None:
        with atomic_write(self.folder / f"{cell.key}.json") as file:
            file.write(json.dumps({"key": cell.key, "labels": cell.labels, "columns": columns}).encode())
