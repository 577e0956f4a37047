"""What this process may use of the machine: its cores and its RAM."""

import os

# Smaller requests are not worth asking the system about.
SURE_TO_FIT = 2**26


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def check_ram(numbers: int, what: str, way_out: str) -> None:
    """Raise a ValueError unless this many 8-byte numbers fit in the memory that is free."""
    needed = 8 * numbers
    if needed > SURE_TO_FIT:
        import psutil

        if needed > (free := psutil.virtual_memory().available):
            raise ValueError(
                f"{what} need {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is free: {way_out}"
            )
