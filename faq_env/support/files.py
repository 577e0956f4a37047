"""Reading users' text files, and writing files so that a failure never damages what was there."""

import os
import platform
import re
import sys
import time
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

CAN_LOCK = sys.platform != "win32"
if CAN_LOCK:
    import fcntl

PathLike = str | os.PathLike[str]

MAX_TEXT_BYTES = 64_000_000

MACHINE = f"{zlib.crc32(os.fsencode(platform.node())):08x}"
DRAFT_NAME = re.compile(r"\.faq-draft-(?P<machine>[0-9a-f]{8})-[0-9a-f]{32}\.tmp")
# In seconds. Another machine's lock may not show on a shared disk, so its draft must also be this old.
SURELY_ABANDONED = 24 * 3600


@contextmanager
def reading_text(path: PathLike, contents: str) -> Iterator[str]:
    """A UTF-8 file's text. What the block finds wrong with it becomes a ValueError that names the file."""
    with open(path, "rb") as file:
        # A pipe has no size to ask for, so the limit is put on what is read.
        data = bytearray()
        while len(data) <= MAX_TEXT_BYTES and (block := file.read(2**20)):
            data += block
    try:
        if len(data) > MAX_TEXT_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_TEXT_BYTES:,} bytes")
        yield data.decode("utf-8-sig")
    except (ValueError, TypeError) as error:
        cause = "it is not UTF-8 text. Save it as UTF-8" if isinstance(error, UnicodeDecodeError) else error
        raise ValueError(f"cannot read {os.fspath(path)!r} as {contents}: {cause}") from None


@contextmanager
def atomic_write(path: PathLike) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` only once the block has finished without error."""
    target = Path(path).resolve()
    _remove_abandoned_drafts(target.parent)
    try:
        with _locked_draft(target.parent) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
            if not CAN_LOCK:
                file.close()  # Windows renames no open file.
            os.replace(file.name, target)
    except OSError as error:
        if error.errno and (error.filename is None or DRAFT_NAME.search(str(error.filename))):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise


@contextmanager
def _locked_draft(folder: Path) -> Iterator[BinaryIO]:
    """A new hidden file, with a lock that the system frees if this process is killed."""
    while True:
        draft = folder / f".faq-draft-{MACHINE}-{uuid.uuid4().hex}.tmp"
        try:
            with open(draft, "xb") as file:
                if CAN_LOCK:
                    # On a disk without locks, no one can take it for abandoned either.
                    with suppress(OSError):
                        fcntl.flock(file, fcntl.LOCK_EX)
                # Another writer may have removed it just before it was locked.
                if draft.exists():
                    yield file
                    return
        finally:
            if draft.exists():
                draft.unlink()


def _remove_abandoned_drafts(folder: Path) -> None:
    """Remove what killed writers left. Whatever cannot be checked or removed stays."""
    with suppress(OSError):
        for name in filter(None, map(DRAFT_NAME.fullmatch, os.listdir(folder))):
            with suppress(OSError):
                _remove_if_abandoned(folder / name[0], is_local=name["machine"] == MACHINE)


def _remove_if_abandoned(draft: Path, is_local: bool) -> None:
    if not (is_local and CAN_LOCK) and time.time() - draft.stat().st_mtime < SURELY_ABANDONED:
        return
    if CAN_LOCK:
        with open(draft, "r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            draft.unlink()
    else:
        draft.unlink()
