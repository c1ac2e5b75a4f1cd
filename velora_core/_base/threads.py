"""How many threads a step may use."""

import os

# With more threads than this, synchronisation costs more than the extra threads gain.
_MAX_DEFAULT_THREADS = 16


def default_threads() -> int:
    """One for each core that this process may run on."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MAX_DEFAULT_THREADS)
