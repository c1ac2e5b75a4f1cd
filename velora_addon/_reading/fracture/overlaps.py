"""Merges the overlapping shells of a solid, with Blender's Boolean modifier."""

from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ..._bpy_helpers.meshes import (
    Attribute,
    MeshData,
    new_mesh,
    read_mesh_data,
    triangle_tree,
    unit,
)
from ..._bpy_helpers.second_blender import in_second_blender, would_stall
from ..._fracture.sampling import buried_fraction
from ..._fracture.solids import Solid, are_inside, grown
from ..._model.graphs import largest_of_groups, members, sums
from ..._model.spatial import Array
from ..._model.tasks import Task, in_background
from ..animation.temporary_scene import temporary_scene

# A surface that crosses itself is cut as it is while less than this fraction of it is buried, as
# in a scan or a bevelled text. Only the Exact solver can merge it, and that takes many seconds.
_MAX_BURIED = 0.01
# With more shells than this, an object for each is slower than the Exact solver on them all.
_MAX_OPERANDS = 1000
# The Exact solver unites this many triangles in about a tenth of a second.
_MAX_QUICK = 1500
_NAME, _SOURCE = ".Velora union", "source"


def merged_shells(solid: Solid) -> Task[Solid]:
    """Return the union of a solid's shells, or the solid itself if none overlap or that fails."""
    is_buried = (yield from in_background(buried_fraction, solid)) > _MAX_BURIED
    if not (is_buried or solid.shells.any()):
        return solid
    if len(solid.triangles) > _MAX_QUICK and (yield from would_stall()):
        return (yield from in_second_blender(_merged, solid, is_buried))
    return _merged(solid, is_buried)


def _merged(solid: Solid, is_buried: bool) -> Solid:
    volumes = sums(solid.shells, solid.volumes)
    if len(volumes) > 1 and _do_shells_cross(larger := grown(solid)):
        solid = larger
    elif not is_buried:
        return solid
    if 1 < len(volumes) <= _MAX_OPERANDS and (volumes > 0).all():
        result = _union(solid, members(solid.shells, len(volumes)))
        if result and buried_fraction(result) <= _MAX_BURIED:
            return result
    return _union(solid, [np.arange(len(solid.triangles))]) or solid


def _do_shells_cross(solid: Solid) -> bool:
    tree = triangle_tree(solid.points, solid.triangles)
    first, second = solid.shells[np.array(tree.overlap(tree), dtype=np.intp).reshape(-1, 2)].T
    return bool((first != second).any())


def _union(solid: Solid, operands: list[Array]) -> Solid | None:
    """Unite groups of triangles, or a single group with itself. Return None if that fails."""
    sources = {_SOURCE: Attribute("FACE", "INT", solid.sources)}
    whole, labels = MeshData(solid.points, solid.triangles, sources), np.arange(len(solid.points))
    objects: list[Any] = []
    collection = bpy.data.collections.new(_NAME)
    try:
        for faces in operands:
            objects.append(
                bpy.data.objects.new(_NAME, new_mesh(_NAME, whole.subset(faces, labels)))
            )
        for obj in objects[1:]:
            collection.objects.link(obj)
        union = objects[0].modifiers.new("Union", "BOOLEAN")
        union.operation, union.operand_type, union.collection = "UNION", "COLLECTION", collection
        union.use_self = len(operands) == 1
        union.solver = "EXACT" if union.use_self or bpy.app.version < (4, 5, 0) else "MANIFOLD"
        with temporary_scene(bpy.data.scenes[0], objects) as temporary:
            temporary.go_to(0)
            found = read_mesh_data(objects[0].evaluated_get(temporary.depsgraph).data)
    finally:
        bpy.data.batch_remove([collection, *objects, *(obj.data for obj in objects)])
    if _SOURCE not in found.attributes:
        return None
    rows = found.attributes[_SOURCE].values.ravel()
    result = replace(solid, points=found.points, triangles=found.triangles, sources=rows)
    # A Boolean that fails returns its first operand, so check that nothing of the others is lost.
    is_whole = (
        result.is_closed and result.volume < 1.001 * solid.volume and _contains(result, solid)
    )
    return result if is_whole else None


def _contains(union: Solid, solid: Solid) -> bool:
    """Whether a point just under the largest face of each of a solid's shells is in the union."""
    faces = largest_of_groups(solid.shells, solid.areas)
    inwards = -unit(solid.area_vectors[faces])
    starts = solid.points[solid.triangles[faces]].mean(axis=1) + 10 * solid.epsilon * inwards
    return bool(are_inside(union.points, union.triangles, starts, inwards).all())
