import os
import subprocess
import sys

import pytest

from faq_env.support import files
from faq_env.support.files import atomic_write


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "result"
    path.write_bytes(b"old")

    def write_half():
        with atomic_write(path) as file:
            file.write(b"ne")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == b"old"


def test_an_error_names_the_file_that_was_asked_for(tmp_path):
    with pytest.raises(FileNotFoundError, match="result"), atomic_write(tmp_path / "missing" / "result"):
        pass


WRITER = """
import sys
from faq_env.support.files import atomic_write
with atomic_write(sys.argv[1]):
    print(flush=True)
    input()
"""


def save(path):
    with atomic_write(path) as file:
        file.write(b"new")


@pytest.mark.skipif(not files.CAN_LOCK, reason="without locks, a draft is kept for a day")
def test_the_next_save_removes_a_killed_writers_draft_but_no_live_one_and_no_other_file(tmp_path):
    kept = {tmp_path / name for name in ("result", f".{'0' * 32}.tmp", ".faq-draft-notes.tmp")}
    for path in kept:
        path.touch()
    command = [sys.executable, "-c", WRITER, tmp_path / "killed"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        save(tmp_path / "result")
        assert len(set(tmp_path.iterdir()) - kept) == 1
        writer.kill()
    save(tmp_path / "result")
    assert set(tmp_path.iterdir()) == kept


def test_one_process_may_write_two_files_at_once(tmp_path):
    with atomic_write(tmp_path / "first"):
        save(tmp_path / "second")
    assert sorted(os.listdir(tmp_path)) == ["first", "second"]


def test_another_machines_draft_is_removed_only_once_it_is_old(tmp_path):
    draft = tmp_path / f".faq-draft-{int(files.MACHINE, 16) ^ 1:08x}-{'0' * 32}.tmp"
    draft.touch()
    save(tmp_path / "result")
    assert draft.exists()
    os.utime(draft, (0, 0))
    save(tmp_path / "result")
    assert not draft.exists()
