"""Intersects a closed solid with every cell of a diagram.

The solid is cropped to each node of the cells' BVH on the way down, so a cell clips only the
triangles near it, and the time is near linear in triangles and cells.
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import AABB, Ints, unit_axis
from cython.cimports.velora_core.kernel.fracture.half_spaces import clip_polyhedron
from cython.cimports.velora_core.kernel.fracture.triangulation import add_patches
from cython.cimports.velora_core.kernel.fracture.types import (
    ClipperRef,
    DiagramRef,
    PatchesRef,
    Polyhedron,
    PolyhedronRef,
    TriangulatorRef,
)
from cython.cimports.velora_core.kernel.fracture.voronoi import clip_by_site
from cython.cimports.velora_core.kernel.geometry.types import BVHNodeRef
from cython.cimports.velora_core.kernel.tolerances.fracture import CROP_MARGIN


def cut_by_node(
    diagram: DiagramRef,
    clipper: ClipperRef,
    work: TriangulatorRef,
    index: cython.int,
    whole: PolyhedronRef,
    spacing: float,
    out: PatchesRef,
) -> cython.void:
    """Append the parts of `whole` that are in the cells under one node."""
    node: BVHNodeRef = diagram.bvh.nodes.ref(index)
    solid: Polyhedron = whole[0]
    _crop(clipper, cython.address(solid), node.aabb.expanded(CROP_MARGIN * clipper.epsilon))
    if solid.ends.size() == 0:
        return
    item: cython.int
    if node.count == 0:
        for item in range(node.first, node.first + 2):
            cut_by_node(diagram, clipper, work, item, cython.address(solid), spacing, out)
    part: Polyhedron
    neighbor: cython.int
    for item in range(node.first, node.first + node.count):
        cell: cython.int = diagram.bvh.items[item].id
        first: cython.int = diagram.neighbor_ends[cell - 1] if cell > 0 else 0
        part = solid
        for neighbor in range(first, diagram.neighbor_ends[cell]):
            clip_by_site(diagram, clipper, cell, diagram.neighbors[neighbor], cython.address(part))
        add_patches(work, cython.address(part), spacing, cell, out)


def _crop(clipper: ClipperRef, solid: PolyhedronRef, box: AABB) -> cython.void:
    axis: cython.int
    for axis in range(3):
        clip_polyhedron(clipper, solid, unit_axis(axis), box.high.at(axis), -1)
        clip_polyhedron(clipper, solid, -unit_axis(axis), -box.low.at(axis), -1)


def find_shells(patches: PatchesRef) -> cython.void:
    """Fill `shells`, by union-find over the triangles' points."""
    parents: Ints
    index: cython.int
    for index in range(patches.points.size()):
        parents.append(index)
    roots: cython.p_int = parents.ref(0)
    for index in range(patches.triangles.size()):
        a: cython.int = _root(roots, patches.triangles[index])
        b: cython.int = _root(roots, patches.triangles[index - index % 3])
        roots[max(a, b)] = min(a, b)
    for index in patches.ends:
        patches.shells.append(_root(roots, patches.triangles[3 * index - 1]))


def _root(parents: cython.p_int, index: cython.int) -> cython.int:
    while parents[index] != index:
        parents[index] = parents[parents[index]]
        index = parents[index]
    return index
