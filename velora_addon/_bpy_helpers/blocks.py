"""Data-blocks that may be deleted while a task pauses."""

from collections.abc import Callable, Sequence
from typing import Any

import bpy
import numpy as np

from .._model.spatial import Array
from .._model.tasks import Task, for_each


def exists(block: Any) -> bool:
    try:
        block.session_uid  # noqa: B018
    except ReferenceError:
        return False
    return True


def for_each_remaining(
    stage: str, work: Callable[[Any], Any], blocks: Sequence[Any]
) -> Task[list[Any]]:
    """As `for_each`, but skip those that have been deleted. Their result is an empty tuple."""
    return for_each(stage, lambda block: work(block) if exists(block) else (), blocks)


def object_keys(scene: bpy.types.Scene) -> Array:
    """Return the session_uids of a scene's objects."""
    keys = np.empty(len(scene.objects), dtype=np.int32)
    scene.objects.foreach_get("session_uid", keys)
    return keys
