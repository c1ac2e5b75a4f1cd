"""The triangles that the viewport shows: modifiers, text, curves and instances included."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from velora_core import TriangleMesh

from .meshes import read_mesh, transformed


def triangles_in(mesh: Any) -> TriangleMesh:
    """Return the triangles of a `bpy.types.Mesh` in its local space."""
    found = read_mesh(mesh)
    return TriangleMesh(found.points, found.triangles)


def visible_meshes(depsgraph: Any, objects: Iterable[Any]) -> dict[Any, list[TriangleMesh]]:
    """Return each object's visible meshes in world space. Objects with none are omitted."""
    wanted = set(objects)
    found: dict[Any, list[TriangleMesh]] = {}
    read: dict[int, TriangleMesh] = {}
    # The depsgraph lists text and curves twice: as themselves, and as an instance of their mesh.
    for each in depsgraph.object_instances:
        owner = (each.parent if each.is_instance else each.object).original
        if owner not in wanted or each.object.type != "MESH" or not each.show_self:
            continue
        if (key := each.object.data.as_pointer()) not in read:
            read[key] = triangles_in(each.object.data)
        if len(read[key].indices):
            found.setdefault(owner, []).append(transformed(read[key], np.array(each.matrix_world)))
    return found
