"""The folder that holds one experiment's results."""

import hashlib
import json
import re
import tempfile
from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from faq_agents import Recording
from faq_agents.recordings import archive
from faq_env.games.game import Game
from faq_env.support.files import atomic_write

SETTINGS_FILE = "settings.json"
DOTS_PER_INCH = 150

Result = Figure | pd.DataFrame | Recording


class ResultsFolder:
    """Made before the long work, so that a folder that cannot take the results is found in time.

    settings.json tells experiments apart. A rerun replaces its own results, and nothing else unless
    `overwrite` is set. With no `path`, the folder under results/ is named after `name` and the settings.
    """

    def __init__(
        self,
        path: Path | None,
        name: str,
        settings: Mapping[str, Any],
        files: Collection[str],
        overwrite: bool,
    ) -> None:
        self._settings = (json.dumps(settings, indent=2) + "\n").encode()
        self._digest = hashlib.sha256(self._settings).hexdigest()[:8]
        self.path = path or Path("results", f"{name}-{self._digest}")
        self._files, self._overwrite = files, overwrite
        self._check_owner()
        nearest = next(folder for folder in (self.path, *self.path.absolute().parents) if folder.exists())
        try:
            tempfile.TemporaryFile(dir=nearest).close()
        except OSError as error:
            raise ValueError(f"cannot write to {self.path}: {error.strerror}") from None

    @property
    def _is_rerun(self) -> bool:
        marker = self.path / SETTINGS_FILE
        return marker.is_file() and marker.read_bytes() == self._settings

    def _check_owner(self) -> None:
        for file in (self.path / name for name in (*self._files, SETTINGS_FILE)):
            if file.is_dir():
                raise ValueError(f"{file} is a folder, where a file of results must go")
            if file.exists() and not (self._overwrite or self._is_rerun):
                raise ValueError(f"{file} is from another experiment: change --out, or --overwrite")

    def rescue(self, name: str, recording: Recording) -> Path:
        """Keep a recording whose other results failed, without touching any earlier result."""
        if not (self.path / SETTINGS_FILE).exists():
            return self.write(*(recording if file == name else None for file in self._files))[0]
        path = self.path / (name if self._is_rerun else f"rescued-{self._digest}-{name}")
        recording.save(path)
        return path

    def write(self, *results: Result | None) -> list[Path]:
        """Write a result, or None, for each of the files. No file is replaced until all have been written."""
        given = {
            name: result for name, result in zip(self._files, results, strict=True) if result is not None
        }
        self._check_owner()  # Another command may have written here in the meantime.
        is_rerun = self._is_rerun
        self.path.mkdir(parents=True, exist_ok=True)
        with ExitStack() as drafts:
            drafts.enter_context(atomic_write(self.path / SETTINGS_FILE)).write(self._settings)
            for name, result in given.items():
                file = drafts.enter_context(atomic_write(self.path / name))
                if isinstance(result, Figure):
                    result.savefig(file, format="png", dpi=DOTS_PER_INCH)
                elif isinstance(result, Recording):
                    archive.write(result, file)
                else:
                    map_text(result, _not_a_formula).to_csv(file, index=False)
                file.flush()
        if not is_rerun:
            # What is left of the overwritten experiment would pass for this one's.
            for name in set(self._files) - given.keys():
                (self.path / name).unlink(missing_ok=True)
        return [self.path / name for name in given]


def map_text(table: pd.DataFrame, function: Callable[[str], str]) -> pd.DataFrame:
    """The table with `function` applied to its text, and its numbers as they were."""
    text = table.select_dtypes(exclude="number").map(
        lambda own: function(own) if isinstance(own, str) else own
    )
    return table.assign(**{str(name): column for name, column in text.items()})


def _not_a_formula(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running a label such as =1+1."""
    return f"'{text}" if text.startswith(tuple("=+-@\t\r")) else text


def folder_name(game: Game, task: str) -> str:
    """A name that is safe on any file system, whatever the game is called."""
    return f"{re.sub(r'[^A-Za-z0-9]+', '_', game.name)[:40].strip('_') or 'game'}-{task}"
