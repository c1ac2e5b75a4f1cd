"""Builds the meshes of imported objects, and compares a file's shapes with the scene's."""

from typing import Any

import bpy
import numpy as np

from velora_core import Collider, collider_from_json

from .._model.spatial import Array
from . import bodies
from .axes import Axes

Record = dict[str, Any]
# Two hulls count as equal if their support distances along these directions match. That does not
# depend on the order of their vertices.
_DIRECTIONS = np.array([each for each in np.ndindex(5, 5, 5) if each != (2, 2, 2)]).T - 2.0


class ObjectMaker:
    """Creates the objects. Bodies that use one geometry at different scales share one mesh."""

    def __init__(self, record: Record, axes: Axes) -> None:
        self._record, self._axes = record, axes
        self._meshes: dict[str, Any] = {}
        self._scales: dict[Any, Array] = {}

    def make(self, body: Record, colliders: tuple[Collider, ...]) -> Any:
        name, parts = body["name"] or body["id"], body["colliders"]
        if (scale := self._scale_of(parts)) is None:
            return bodies.make_object(name, colliders, self._axes)
        shapes = [part["shape"] | {"matrix": None} for part in parts]
        if (key := repr(shapes)) in self._meshes:
            obj = bpy.data.objects.new(name, self._meshes[key])
        else:
            plain = (collider_from_json({"shape": each}, world=self._record) for each in shapes)
            obj = bodies.make_object(name, tuple(plain), self._axes)
            self._meshes[key] = obj.data
        self._scales[obj] = scale
        return obj

    def apply_scales(self) -> None:
        """Set the objects' scales. Call this after they have been placed."""
        for obj, scale in self._scales.items():
            obj.scale = scale

    def _scale_of(self, parts: list[Record]) -> Array | None:
        """Return the object scale that equals the matrix of all the colliders, or None."""
        is_plain = all(
            part["shape"]["type"] in ("convex", "mesh")
            and (part["position"], part["rotation"]) == ([0, 0, 0], [0, 0, 0, 1])
            and part["shape"].get("matrix") == parts[0]["shape"].get("matrix")
            for part in parts
        )
        if not parts or not is_plain:
            return None
        rotation = np.array(self._axes.relabel)[:3, :3]
        matrix = rotation @ np.array(parts[0]["shape"].get("matrix", np.eye(3))) @ rotation.T
        scale = np.diag(matrix)
        # Blender decomposes a mirror into three negative scales, so mixed signs would change the
        # body's rotation when it is read back.
        is_usual = (scale > 0).all() or (scale < 0).all()
        is_diagonal = np.abs(matrix - np.diag(scale)).max() <= 1e-6 * np.abs(scale).min()
        return scale if is_usual and is_diagonal else None


def has_same_shape(body: Record, world: Record, other: Record, other_world: Record) -> bool:
    """Whether two bodies have equal colliders, however their records share and scale geometry."""
    if len(body["colliders"]) != len(other["colliders"]):
        return False
    for one, two in zip(body["colliders"], other["colliders"], strict=True):
        sizes, numbers = _shape_summary(one, world)
        other_sizes, other_numbers = _shape_summary(two, other_world)
        if not bodies.is_close(sizes, other_sizes) or numbers.shape != other_numbers.shape:
            return False
        if not np.allclose(numbers, other_numbers, 0, 1e-5 * np.abs(numbers).max(initial=0)):
            return False
    return True


def _shape_summary(collider: Record, world: Record) -> tuple[Record, Array]:
    """Return a collider's position and sizes, and an array that summarizes its scaled geometry."""
    sizes = collider["shape"] | {"position": collider["position"]}
    geometry = world["geometries"].get(sizes.pop("geometry", None), {})
    matrix, factor = np.array(sizes.pop("matrix", np.eye(3))), sizes.pop("height_scale", 1)
    if "points" in geometry:
        corners = np.reshape(geometry["points"], (-1, 3)) @ matrix.T
        return sizes, (corners @ _DIRECTIONS).max(axis=0)
    if "positions" in geometry:
        points = np.reshape(geometry["positions"], (-1, 3)) @ matrix.T
        return sizes, points[np.reshape(geometry["indices"], (-1, 3))].sum(axis=1)
    return sizes, np.array(geometry.get("heights", ())) * factor
