"""How many threads a step may use."""

import os

# Past this, waiting for one another costs the threads more than they gain.
_MOST_BY_DEFAULT = 16


def default_threads() -> int:
    """One for each core that this process may run on."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_BY_DEFAULT)
