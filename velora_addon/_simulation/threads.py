"""The limit that Blender's command line sets on the simulation's threads."""

import sys
from itertools import pairwise, takewhile

from velora_core._base.threads import default_threads


def thread_limit() -> int | None:
    """What `--threads` allows, or None if it is absent or 0. The last one counts, as in Blender."""
    own = takewhile(lambda word: word != "--", sys.argv)
    counts = [
        int(value)
        for option, value in pairwise(own)
        if option in ("-t", "--threads") and value.isdecimal()
    ]
    return min(counts[-1], default_threads()) if counts and counts[-1] else None
