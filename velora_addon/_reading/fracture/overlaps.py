"""Merges the overlapping shells of a solid, with Blender's exact Boolean."""

from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ..._bpy_helpers.meshes import Attribute, MeshData, new_mesh, read_mesh_data, triangle_tree
from ..._fracture.solids import Solid
from ..._simulation.building.facets import overlapping_aabbs
from ..animation.temporary_scene import temporary_scene

# A denser solid is merged only if two of its shells cross, since that takes many seconds. A scan
# that crosses itself in a few small places is cut well enough as it is.
_QUICK_TRIANGLES = 20_000
_SOURCE = "source"


def merged_shells(scene: Any, solid: Solid) -> Solid:
    """Return the union of a solid's shells, or the solid itself if none overlap or that fails."""
    if not _overlaps(solid):
        return solid
    sources = {_SOURCE: Attribute("FACE", "INT", solid.sources)}
    mesh = new_mesh(".Velora union", MeshData(solid.points, solid.triangles, sources))
    obj: Any = bpy.data.objects.new(mesh.name, mesh)
    try:
        union = obj.modifiers.new("Union", "BOOLEAN")
        union.operation, union.operand_type, union.solver = "UNION", "COLLECTION", "EXACT"
        union.use_self = True
        with temporary_scene(scene, [obj]) as temporary:
            temporary.go_to(0)
            found = read_mesh_data(obj.evaluated_get(temporary.depsgraph).data)
    finally:
        bpy.data.batch_remove([obj, mesh])
    if _SOURCE not in found.attributes:
        return solid
    rows = found.attributes[_SOURCE].values.ravel()
    result = replace(solid, points=found.points, triangles=found.triangles, sources=rows)
    return result if result.is_closed and 0 < result.volume < 1.001 * solid.volume else solid


def _overlaps(solid: Solid) -> bool:
    shells, is_quick = solid.shells, len(solid.triangles) <= _QUICK_TRIANGLES
    if shells.any():
        corners = solid.points[solid.triangles]
        lows, highs = np.full((2, shells.max() + 1, 3), np.inf) * [[[1]], [[-1]]]
        np.minimum.at(lows, shells, corners.min(axis=1) - solid.epsilon)
        np.maximum.at(highs, shells, corners.max(axis=1) + solid.epsilon)
        are_near = next(overlapping_aabbs(lows, highs), None) is not None
        if are_near and is_quick:  # they may also touch, or lie inside each other
            return True
    else:
        are_near = False
    if not (are_near or is_quick):
        return False
    tree = triangle_tree(solid.points, solid.triangles)
    first, second = shells[np.array(tree.overlap(tree), dtype=np.intp).reshape(-1, 2)].T
    return bool(len(first) if is_quick else (first != second).any())
