"""Reading users' text files, and writing files so that a failure never damages what was there."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

PathLike = str | os.PathLike[str]

MAX_TEXT_BYTES = 64_000_000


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
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with open(draft, "xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
    finally:
        if draft.exists():
            draft.unlink()
