"""Oriented bounding boxes of bodies at the first frame, including parts and instances."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import bpy
import numpy as np

from .._channels import rest
from .._model.problems import RefusedError
from .._model.spatial import Array
from .._reading.animation.temporary_scene import temporary_scene
from .._reading.environment import read_environment
from .._reading.geometry.meshes import corners_of
from .._settings.assemblies import parts_by_compound
from .._settings.members import ragdoll_of


@dataclass(frozen=True)
class OrientedBox:
    """An object and its bounding box, which is aligned with the object's local axes."""

    obj: Any
    matrix: Array
    corners: Array  # in world space

    @property
    def center(self) -> Array:
        return np.asarray(self.corners.mean(axis=0))

    @property
    def size(self) -> float:
        return float(np.linalg.norm(self.corners - self.center, axis=1).max())

    @property
    def volume(self) -> float:
        low, high = bounds_along(self.corners, self.matrix)
        return float(abs(np.prod(high - low) * np.linalg.det(self.matrix[:3, :3])))


def bounds_along(points: Array, matrix: Array) -> tuple[Array, Array]:
    """Return the minimum and maximum of the points in a matrix's axes, ignoring its translation."""
    local = points @ np.linalg.pinv(matrix[:3, :3]).T
    return local.min(axis=0), local.max(axis=0)


def boxes_of(scene: bpy.types.Scene, objects: list[Any]) -> list[OrientedBox]:
    parts = parts_by_compound(scene, objects)
    every = list(dict.fromkeys([*objects, *(part for each in parts.values() for part in each)]))
    # A joint attaches to a ragdoll part at its displayed pose, so use that and not its rest pose.
    shown = {obj: obj.matrix_world.copy() for obj in objects if ragdoll_of(obj)}
    matrices: dict[Any, Array] = {}
    pieces: dict[Any, list[Array]] = {obj: [] for obj in every}
    with rest.at_rest(scene.objects), temporary_scene(scene, every) as temporary:
        temporary.go_to(read_environment(scene).clock.first_frame)
        for obj in every:
            evaluated = obj.evaluated_get(temporary.depsgraph)
            matrices[obj] = np.array(shown.get(obj, evaluated.matrix_world), dtype=np.float64)
            pieces[obj] += _corners(evaluated, matrices[obj])
        for each in temporary.depsgraph.object_instances:
            owner = each.parent.original if each.is_instance else None
            if owner in pieces and owner not in shown:
                pieces[owner] += _corners(each.object, np.array(each.matrix_world))
    return [
        _box(obj, matrices[obj], [c for each in (obj, *parts.get(obj, ())) for c in pieces[each]])
        for obj in objects
    ]


def _corners(obj: Any, matrix: Array) -> list[Array]:
    """Return the world-space bounding box corners as a list of one array.

    The list is empty for an object with no geometry, whose origin must not extend the bounds.
    """
    return [corners_of(obj, matrix)] if obj.type != "EMPTY" and np.any(obj.bound_box) else []


def _box(obj: Any, matrix: Array, pieces: list[Array]) -> OrientedBox:
    points = np.concatenate(pieces or [matrix[None, :3, 3]])
    if not np.isfinite(matrix).all() or not np.isfinite(points).all():
        raise RefusedError(f'The place or size of "{obj.name_full}" is not a number.')
    origin = matrix[:3, 3]
    corners = np.array([*product(*np.transpose(bounds_along(points - origin, matrix)))])
    return OrientedBox(obj, matrix, corners @ matrix[:3, :3].T + origin)
