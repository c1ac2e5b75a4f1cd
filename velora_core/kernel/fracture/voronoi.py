"""The cells of a weighted Voronoi diagram (a power diagram), and which of them are adjacent.

Each cell starts as the whole box, and is clipped by the sites around it, nearest first.
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import (
    AABB,
    SortEntryRef,
    Vec3,
    aabb_around,
    empty_aabb,
    splat3,
)
from cython.cimports.velora_core.kernel.fracture.half_spaces import clip_polyhedron
from cython.cimports.velora_core.kernel.fracture.polyhedra import box_polyhedron, clear_polyhedron
from cython.cimports.velora_core.kernel.fracture.types import (
    ClipperRef,
    DiagramRef,
    Polyhedron,
    PolyhedronRef,
    SortEntriesRef,
)
from cython.cimports.velora_core.kernel.geometry.bvh import build_bvh
from cython.cimports.velora_core.kernel.geometry.types import BVH, BVHItemRef, BVHNodeRef


def index_sites(diagram: DiagramRef) -> cython.void:
    diagram.bvh.items.clear()
    index: cython.int
    for index in range(diagram.sites.size()):
        item: BVHItemRef = diagram.bvh.items.add()
        item.aabb, item.id = aabb_around(diagram.sites[index], splat3(0)), index
    build_bvh(cython.address(diagram.bvh))


def build_cells(diagram: DiagramRef, clipper: ClipperRef) -> cython.void:
    """Find each cell's neighbours, and leave a BVH of the cells that are not empty."""
    index_sites(diagram)
    cell: Polyhedron
    cells: BVH
    index: cython.int
    label: cython.int
    corner: Vec3
    for index in range(diagram.sites.size()):
        box_polyhedron(diagram.bounds, cython.address(cell))
        _clip_by_node(diagram, clipper, index, 0, cython.address(cell))
        for label in cell.labels:
            if label < -1:
                diagram.neighbors.append(-2 - label)
        diagram.neighbor_ends.append(diagram.neighbors.size())
        if cell.points.size() > 0:
            item: BVHItemRef = cells.items.add()
            item.aabb, item.id = empty_aabb(), index
            for corner in cell.points:
                item.aabb = item.aabb.including(corner)
    diagram.bvh.items.swap(cython.address(cells.items))
    build_bvh(cython.address(diagram.bvh))


def clip_by_site(
    diagram: DiagramRef,
    clipper: ClipperRef,
    own: cython.int,
    other: cython.int,
    solid: PolyhedronRef,
) -> cython.void:
    """Remove the part of a solid that site `other` takes from site `own`."""
    span: Vec3 = diagram.sites[other] - diagram.sites[own]
    distance: float = span.length()
    excess: float = diagram.weights[own] - diagram.weights[other]
    if distance > 0:
        normal: Vec3 = span * (1 / distance)
        middle: Vec3 = (diagram.sites[own] + diagram.sites[other]) * 0.5
        offset: float = normal.dot(middle) + excess / (2 * distance)
        clip_polyhedron(clipper, solid, normal, offset, -2 - other)
    elif excess < 0 or (excess == 0 and other < own):
        clear_polyhedron(solid)


def _clip_by_node(
    diagram: DiagramRef,
    clipper: ClipperRef,
    own: cython.int,
    index: cython.int,
    cell: PolyhedronRef,
) -> cython.void:
    node: BVHNodeRef = diagram.bvh.nodes.ref(index)
    if not _may_clip(diagram, own, node.aabb, cell):
        return
    if node.count == 0:
        nearer: cython.int = _nearer_child(diagram, node, diagram.sites[own])
        _clip_by_node(diagram, clipper, own, node.first + nearer, cell)
        _clip_by_node(diagram, clipper, own, node.first + 1 - nearer, cell)
    item: cython.int
    for item in range(node.first, node.first + node.count):
        clip_by_site(diagram, clipper, own, diagram.bvh.items[item].id, cell)


def _may_clip(diagram: DiagramRef, own: cython.int, aabb: AABB, cell: PolyhedronRef) -> cython.bint:
    """Whether a site in the box could be nearer than the cell's own to one of its corners."""
    site: Vec3 = diagram.sites[own]
    weight: float = diagram.weights[own]
    corner: cython.int = 0
    while corner < cell.points.size():
        point: Vec3 = cell.points[corner]
        if aabb.distance_squared(point) <= (point - site).length_squared() - weight:
            return True
        corner += 1
    return False


def _nearer_child(diagram: DiagramRef, node: BVHNodeRef, point: Vec3) -> cython.int:
    children: BVHNodeRef = diagram.bvh.nodes.ref(node.first)
    return children[1].aabb.distance_squared(point) < children[0].aabb.distance_squared(point)


def find_nearest_sites(
    diagram: DiagramRef, index: cython.int, point: Vec3, nearest: SortEntriesRef
) -> cython.void:
    """Put the sites under a node into `nearest`, which is sorted by squared distance and full."""
    node: BVHNodeRef = diagram.bvh.nodes.ref(index)
    last: cython.int = nearest.size() - 1
    best: SortEntryRef = nearest.ref(0)
    if node.aabb.distance_squared(point) >= best[last].key:
        return
    if node.count == 0:
        nearer: cython.int = _nearer_child(diagram, node, point)
        find_nearest_sites(diagram, node.first + nearer, point, nearest)
        find_nearest_sites(diagram, node.first + 1 - nearer, point, nearest)
    item: cython.int
    for item in range(node.first, node.first + node.count):
        site: cython.int = diagram.bvh.items[item].id
        key: float = (diagram.sites[site] - point).length_squared()
        place: cython.int = last
        if key < best[last].key:
            while place > 0 and key < best[place - 1].key:
                best[place] = best[place - 1]
                place -= 1
            best[place].key, best[place].index = key, site
