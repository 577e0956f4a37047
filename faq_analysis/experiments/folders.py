"""The folder that holds one experiment's results."""

import hashlib
import json
import re
import shutil
import tempfile
from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TypeAlias

import pandas as pd

from faq_agents import Recording
from faq_agents.recordings import archive
from faq_analysis.experiments.settings import digest_file
from faq_env.games.any_game import AnyGame
from faq_env.support.files import atomic_write

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SETTINGS_FILE = "settings.json"
# The entry of settings.json that holds the digest of each file that we wrote.
WRITTEN = "files_sha256"
# Copying a folder gives its files new times, in any order.
SECONDS_TO_COPY = 2.0
DOTS_PER_INCH = 150

Result: TypeAlias = "Figure | pd.DataFrame | Recording"


class ResultsFolder:
    """Made before the long work, so that a folder that cannot take the results is found in time.

    settings.json tells experiments apart, and lists what we wrote. A rerun replaces those files, and nothing
    else unless `overwrite` is set. No file is ever removed that we did not write. With no `path`, the folder
    under results/ is named after `name` and the settings.

    `files` are all that the command can write, and `expected` those that it will, if they are fewer.
    `supersedes` is given the settings found in the folder, and says if their results may be replaced too.
    """

    def __init__(
        self,
        path: Path | None,
        name: str,
        settings: Mapping[str, Any],
        files: Collection[str],
        overwrite: bool,
        *,
        expected: Collection[str] | None = None,
        supersedes: Callable[[Mapping[str, Any]], bool] = lambda found: False,
    ) -> None:
        self._settings = json.loads(_as_json(settings))
        self._digest = hashlib.sha256(_as_json(settings)).hexdigest()[:8]
        self.path = path or Path("results", f"{name}-{self._digest}")
        self._files, self._overwrite, self._supersedes = files, overwrite, supersedes
        self._check_may_write(files if expected is None else expected)
        nearest = next(folder for folder in (self.path, *self.path.absolute().parents) if folder.exists())
        try:
            tempfile.TemporaryFile(dir=nearest).close()
        except OSError as error:
            raise ValueError(f"cannot write to {self.path}: {error.strerror}") from None

    def write(self, *results: "Result | None") -> list[Path]:
        """Write a result, or None, for each of the files. No file is replaced until all have been written."""
        given = {
            name: result for name, result in zip(self._files, results, strict=True) if result is not None
        }
        self.path.mkdir(parents=True, exist_ok=True)
        with ExitStack() as drafts:
            settings_file = drafts.enter_context(atomic_write(self.path / SETTINGS_FILE))
            digests = {
                name: self._draft(result, drafts.enter_context(atomic_write(self.path / name)))
                for name, result in given.items()
            }
            self._check_may_write(given)  # Anyone may have written here in the meantime.
            found = _saved_settings(self.path)
            left = [name for name in self._files if name not in given and is_our_file(self.path / name)]
            # What is left of another experiment would pass for this one's.
            stale = [] if self._is_rerun(found) else left
            written = found.get(WRITTEN, {}) | {name: digest_file(self.path / name) for name in left}
            kept = {name: digest for name, digest in written.items() if name not in stale}
            settings_file.write(_as_json(self._settings | {WRITTEN: kept | digests}))
            settings_file.flush()
        for name in stale:
            (self.path / name).unlink(missing_ok=True)
        return [self.path / name for name in given]

    def rescue(self, name: str, recording: Recording, may_replace: bool = True) -> Path:
        """Keep a recording that has no other results, without touching another experiment's."""
        is_ours = not (self.path / SETTINGS_FILE).exists() or self._is_rerun(_saved_settings(self.path))
        if is_ours and (may_replace or not (self.path / name).exists()):
            with suppress(ValueError):  # Its place is taken.
                return self.write(*(recording if file == name else None for file in self._files))[0]
        path = self.path / f"rescued-{self._digest}-{name}"
        recording.save(path)
        return path

    def _is_rerun(self, found: Mapping[str, Any]) -> bool:
        """A setting that is None need not be listed."""
        names = (found.keys() | self._settings.keys()) - {WRITTEN}
        return bool(found) and all(found.get(name) == self._settings.get(name) for name in names)

    def _check_may_write(self, names: Collection[str]) -> None:
        found = _saved_settings(self.path)
        is_our_folder = self._is_rerun(found) or (bool(found) and self._supersedes(found))
        for file in (self.path / name for name in (*names, SETTINGS_FILE)):
            if file.is_dir():
                raise ValueError(f"{file} is a folder, where a file of results must go")
            if self._overwrite or not file.exists():
                continue
            if not is_our_folder:
                raise ValueError(f"{file} is from another experiment: change --out, or --overwrite")
            if file.name != SETTINGS_FILE and not is_our_file(file, SECONDS_TO_COPY):
                raise ValueError(
                    f"{file} was added or changed since faq wrote there: move it, or --overwrite"
                )

    def _draft(self, result: Result, draft: BinaryIO) -> str:
        """Write the result, and return the digest of its bytes."""
        with tempfile.TemporaryFile(dir=self.path) as file:
            if isinstance(result, Recording):
                archive.write(result, file)
            elif isinstance(result, pd.DataFrame):
                map_text(result, _not_a_formula).to_csv(file, index=False)
            else:
                result.savefig(file, format="png", dpi=DOTS_PER_INCH)
            file.seek(0)
            shutil.copyfileobj(file, draft)
            draft.flush()
            file.seek(0)
            return hashlib.file_digest(file, "sha256").hexdigest()


def is_our_file(file: Path, leeway: float = 0.0) -> bool:
    """Whether a file of results is as we wrote it.

    Where settings.json lists no files, ours are those that are at most `leeway` seconds newer than it.
    """
    found = _saved_settings(file.parent)
    if not (found and file.is_file()):
        return False
    if WRITTEN in found:
        return found[WRITTEN].get(file.name) == digest_file(file)
    return file.stat().st_mtime <= (file.parent / SETTINGS_FILE).stat().st_mtime + leeway


def settings_in(folder: Path) -> dict[str, Any]:
    """The settings of the experiment whose results the folder holds."""
    return {name: value for name, value in _saved_settings(folder).items() if name != WRITTEN}


def _saved_settings(folder: Path) -> dict[str, Any]:
    """Empty if the folder has no settings.json that could be ours."""
    try:
        found = json.loads((folder / SETTINGS_FILE).read_bytes())
    except (OSError, ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) and isinstance(found.get(WRITTEN, {}), dict) else {}


def _as_json(settings: Mapping[str, Any]) -> bytes:
    return (json.dumps(settings, indent=2) + "\n").encode()


def map_text(table: pd.DataFrame, function: Callable[[str], str]) -> pd.DataFrame:
    """The table with `function` applied to its text, and its numbers as they were."""
    text = table.select_dtypes(exclude="number").map(
        lambda entry: function(entry) if isinstance(entry, str) else entry
    )
    return table.assign(**{str(name): column for name, column in text.items()})


def _not_a_formula(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running a label such as =1+1."""
    return f"'{text}" if text.startswith(tuple("=+-@\t\r")) else text


def folder_name(game: AnyGame, task: str) -> str:
    """A name that is safe on any file system, whatever the game is called."""
    return f"{re.sub(r'[^A-Za-z0-9]+', '_', game.name)[:40].strip('_') or 'game'}-{task}"
