"""Notices changes made by hand to a bake's keys, and keeps them when the bake is removed."""

import zlib
from collections.abc import Iterable
from itertools import compress
from typing import Any

import numpy as np

from .._bpy_helpers.curves import BAKE_MARK, bake_curves, holders_of, is_bake
from .._channels import deltas
from .._model.problems import Problem, listed
from .._model.tasks import Task, for_each
from .._settings.body import body_settings


def keys_checksum(obj: Any) -> str:
    """Return the CRC of an object's baked keyframes as they are now, or "" if it has none."""
    checksum, curves = 0, bake_curves(obj)
    for curve in curves:
        keys = curve.keyframe_points
        places, modes = np.empty(2 * len(keys), np.float32), np.empty(len(keys), np.int32)
        keys.foreach_get("co", places)
        keys.foreach_get("interpolation", modes)
        content = places.tobytes() + modes.tobytes() + bytes(len(curve.modifiers))
        checksum = zlib.crc32(content, checksum)
    return f"{checksum:08x}" if curves else ""


def edited(objects: Iterable[Any]) -> Task[list[Any]]:
    """Return the baked objects whose keys are not as the bake wrote them."""
    baked = list(filter(deltas.is_baked, objects))
    return list(compress(baked, (yield from for_each("checking the keys", _is_edited, baked))))


def _is_edited(obj: Any) -> bool:
    return keys_checksum(obj) not in ("", body_settings(obj).stored.keys_checksum)


def edit_problems(objects: Iterable[Any]) -> Task[list[Problem]]:
    owners = yield from edited(objects)
    names = tuple(obj.name_full for obj in owners)
    cause = "Its baked keys were changed by hand. A new bake replaces them, and keeps a copy."
    fix = "To go on editing them, use Convert to Plain Keys."
    return [Problem("NOTICE", names, cause, fix)] if names else []


def keep_edits(owners: list[Any]) -> list[Problem]:
    """Copy the bake actions of objects that are `edited`, and return a warning that names them."""
    actions = {each.action for obj in owners for each in holders_of(obj) if is_bake(each.action)}
    names = []
    for action in actions:
        copy = action.copy()
        del copy[BAKE_MARK]
        copy.name, copy.use_fake_user = f"{action.name} (edited)", True
        names.append(copy.name)
    cause = "The bake that it had was changed by hand."
    fix = f"Those keys are kept in the action {listed(sorted(names))}."
    return (
        [Problem("WARNING", tuple(obj.name_full for obj in owners), cause, fix)] if owners else []
    )
