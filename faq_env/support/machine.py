"""What this process may use of the machine: its cores and its RAM."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

# Smaller requests are not worth asking the system about.
SURE_TO_FIT = 2**26

MEMBERSHIPS = Path("/proc/self/cgroup")
CGROUPS = Path("/sys/fs/cgroup")
# By controller, which cgroup v2 leaves unnamed: the limit's file, the usage's, and the statistics' prefix.
RAM_ACCOUNTS = {
    "": ("memory.max", "memory.current", ""),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def check_ram(numbers: int, what: str, way_out: str) -> None:
    """Raise a ValueError unless this many 8-byte numbers fit in the memory that is free."""
    needed = 8 * numbers
    if needed > SURE_TO_FIT and needed > (free := free_ram()):
        raise ValueError(
            f"{what} need {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is free: {way_out}"
        )


def free_ram() -> int:
    """The bytes that are left to this process, on the machine and in its container or cluster job."""
    import psutil

    return max(0, min([psutil.virtual_memory().available, *_room_in_cgroups()]))


def _room_in_cgroups() -> Iterator[int]:
    """The bytes left in each control group that limits this process: its own, and those above it."""
    with suppress(OSError):
        for membership in MEMBERSHIPS.read_text("utf-8", "surrogateescape").splitlines():
            _, controller, path = membership.split(":", 2)
            group = PurePosixPath(path.lstrip("/"))
            for level in (group, *group.parents) if controller in RAM_ACCOUNTS else ():
                # A container sees only some levels, and one without a limit may give it as "max".
                with suppress(OSError, ValueError):
                    yield _room_in(CGROUPS / controller / level, *RAM_ACCOUNTS[controller])


def _room_in(group: Path, limit_file: str, usage_file: str, prefix: str) -> int:
    limit, usage = (int((group / name).read_bytes()) for name in (limit_file, usage_file))
    # The usage includes cached files, which the kernel drops to make room.
    cached = 0
    with suppress(OSError):
        statistics = dict(map(str.split, (group / "memory.stat").read_text("ascii").splitlines()))
        cached = sum(int(statistics.get(f"{prefix}{kind}_file", 0)) for kind in ("active", "inactive"))
    return limit - usage + cached
