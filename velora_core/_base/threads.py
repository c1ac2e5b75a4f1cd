"""How many threads a step may use."""

import math
import os
from contextlib import suppress
from pathlib import Path, PurePosixPath

# With more threads than this, synchronisation costs more than the extra threads gain.
_MAX_DEFAULT_THREADS = 16


def default_threads() -> int:
    """One for each core that this process may run on, within its CPU quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, math.floor(min(cores or 1, cpu_quota(), _MAX_DEFAULT_THREADS)))


def cpu_quota(root: Path = Path("/")) -> float:
    """The least limit, in cores, of the process's Linux control groups and their parents.

    A container with a quota still sees every core. Workers beyond it would be stopped in mid-step.
    """
    try:
        groups = (root / "proc/self/cgroup").read_bytes().splitlines()
    except OSError:
        return math.inf
    quota = math.inf
    for line in groups:
        _, controllers, path = os.fsdecode(line).split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        names = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
        group = PurePosixPath(path.lstrip("/"))
        for each in (group, *group.parents):
            folder = root / "sys/fs/cgroup" / controllers / each
            with suppress(OSError, ValueError):  # no limit is a missing file, "max" or -1
                allowed, period = map(
                    int, b" ".join((folder / n).read_bytes() for n in names).split()
                )
                quota = min(quota, allowed / period) if allowed > 0 else quota
    return quota
