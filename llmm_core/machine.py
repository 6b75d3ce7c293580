"""The cores and the memory that this process may use, in a container or a batch job too.

psutil knows nothing of Linux's control groups. joblib reads only the topmost one's cores, and
importing it would slow every start.
"""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

_MEMBERSHIPS = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    quotas = _limits("cpu", ["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"])
    return min([cores, *(math.ceil(quota / period) for quota, period in quotas)])


def usable_memory() -> int:
    """In bytes."""
    import psutil

    caps = _limits("memory", ["memory.max"], ["memory.limit_in_bytes"])
    return min([psutil.virtual_memory().total, *(cap for (cap,) in caps)])


def _limits(controller: str, files_v2: list[str], files_v1: list[str]) -> Iterator[list[int]]:
    """The numbers in these files, for each group that limits this process: its own, or one above.

    A container may see its own group as the top, and then the folders below are not there.
    """
    try:
        memberships = _MEMBERSHIPS.read_text("utf-8", "surrogateescape").splitlines()
    except OSError:
        return
    for membership in memberships:
        _, controllers, group = membership.split(":", 2)
        if controllers and controller not in controllers.split(","):
            continue
        top, files = (_GROUPS / controller, files_v1) if controllers else (_GROUPS, files_v2)
        own = PurePosixPath(group.lstrip("/"))
        for folder in (own, *own.parents):
            # No limit is written as "max" or as -1.
            with suppress(OSError, ValueError):
                words = " ".join((top / folder / name).read_text() for name in files).split()
                if min(numbers := [int(word) for word in words]) > 0:
                    yield numbers
