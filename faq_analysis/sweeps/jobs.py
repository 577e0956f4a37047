"""Pieces of work that are known by a key, and the folder that keeps their results."""

import hashlib
import importlib.metadata
import json
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Protocol

from faq_env.support.files import PathLike, atomic_write
from faq_env.support.progress import Progress

CELLS_FOLDER = "cells"

# Equally long lists of numbers, by name.
Columns = dict[str, list[float]]


class Job(Protocol):
    """All that a worker needs, so that it reads no file."""

    @property
    def key(self) -> str:
        """A `digest_of` everything that the result depends on."""

    @property
    def labels(self) -> Mapping[str, Any]:
        """What tells a reader which job this is."""

    @property
    def columns(self) -> Sequence[str]:
        """The names in the result."""

    @property
    def modules(self) -> Collection[str]:
        """Modules whose code is in the key, and must travel with the job even if they are installed."""

    def run(self, threads: int, progress: Progress) -> Columns:
        """Do the work. `progress` and `check_in` raise when it is no longer wanted."""


@cache
def library_version() -> str:
    return importlib.metadata.version("faq-learning")


def digest_of(description: Any) -> str:
    """Of values that JSON can hold, and of the library's version."""
    return hashlib.sha256(json.dumps([library_version(), description], sort_keys=True).encode()).hexdigest()


class JobStore:
    """A folder within `out`, with a JSON file for each finished job, named by its key."""

    def __init__(self, out: PathLike) -> None:
        self.folder = Path(out, CELLS_FOLDER)
        self.folder.mkdir(parents=True, exist_ok=True)

    def keys(self) -> set[str]:
        return {path.stem for path in self.folder.glob("*.json")}

    def load(self, job: Job) -> Columns | None:
        """None if the result is not there or is damaged, so that the job is run again."""
        try:
            saved = json.loads((self.folder / f"{job.key}.json").read_bytes())
            columns = {name: list(map(float, saved["columns"][name])) for name in job.columns}
            is_whole = len(set(map(len, columns.values()))) == 1
            return columns if is_whole and saved["key"] == job.key else None
        except (FileNotFoundError, ValueError, TypeError, KeyError):
            return None

    def save(self, job: Job, columns: Columns) -> None:
        saved = {"key": job.key, "labels": dict(job.labels), "columns": columns}
        with atomic_write(self.folder / f"{job.key}.json") as file:
            file.write(json.dumps(saved, default=repr).encode())
