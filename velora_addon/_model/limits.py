"""Limits on the length of a scene and on the memory that its poses may take.

They are checked in advance because Blender exits, losing unsaved work, when one of its own
allocations fails or the system runs out of memory.
"""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager

from .description import Clock
from .problems import RefusedError

# Animation is sampled at every step before the first is simulated, with no way to cancel.
MAX_STEPS = 1_000_000
# The most bodies that one emitter, or the nodes of one object, may make in a shot.
MAX_INSTANCES = 500_000

_VARIABLE = "VELORA_MEMORY_GB"
_DEFAULT_GB = "4"
MEMORY_ADVICE = f"Shorten the scene, simulate fewer objects, or raise {_VARIABLE}."


def memory_limit() -> float:
    """Return the memory limit in bytes.

    It applies separately to the sampled animation, the simulation cache and the keys of a bake.
    """
    text = os.environ.get(_VARIABLE) or _DEFAULT_GB
    try:
        gigabytes = float(text)
    except ValueError:
        gigabytes = math.nan
    if not gigabytes > 0:
        raise RefusedError(f'{_VARIABLE} is "{text}", which is not a positive number.')
    return gigabytes * 1e9


def require_length(clock: Clock) -> None:
    if (steps := clock.frame_count * clock.steps_per_frame) > MAX_STEPS:
        raise RefusedError(
            f"The scene is too long: {clock.frame_count + 1:,} frames take {steps:,} steps, and "
            f"the limit is {MAX_STEPS:,}. Shorten it, or lower its Step Rate or Speed."
        )


def require_memory(size: float, subject: str) -> None:
    if size > (most := memory_limit()):
        raise RefusedError(
            f"{subject} would take {size / 1e9:.3g} GB, and the limit is {most / 1e9:g} GB. "
            + MEMORY_ADVICE
        )


@contextmanager
def refusing_without_memory() -> Iterator[None]:
    try:
        yield
    except MemoryError as error:
        raise RefusedError(
            "Velora ran out of memory. Shorten the scene, or use fewer or lighter objects."
        ) from error
