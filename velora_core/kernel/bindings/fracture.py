"""Cuts solids into cells, for Python. Arrays come back as bytes of C ints or doubles."""

from typing import Any

import cython
from cython.cimports.velora_core.kernel.base.algebra import (
    Ints,
    IntsRef,
    SortEntries,
    SortEntry,
    Vec3,
    Vectors,
    VectorsRef,
    vec3,
)
from cython.cimports.velora_core.kernel.bindings.shapes import read_points
from cython.cimports.velora_core.kernel.bindings.values import to_aabb
from cython.cimports.velora_core.kernel.decomposition.types import TriangleSoup
from cython.cimports.velora_core.kernel.fracture.cutting import cut_by_node, find_shells
from cython.cimports.velora_core.kernel.fracture.half_spaces import clip_polyhedron
from cython.cimports.velora_core.kernel.fracture.piece_hulls import (
    hull_polyhedron,
    polyhedron_corners,
    simple_hull,
)
from cython.cimports.velora_core.kernel.fracture.triangulation import add_patches
from cython.cimports.velora_core.kernel.fracture.types import (
    Clipper,
    Diagram,
    Patches,
    PatchesRef,
    Polyhedron,
    PolyhedronRef,
    Triangulator,
)
from cython.cimports.velora_core.kernel.fracture.voronoi import (
    build_cells,
    find_nearest_sites,
    index_sites,
)
from cython.cimports.velora_core.kernel.geometry.mass_properties import mass_properties


def cut_cells(
    points: Any,
    rests: Any,
    edges: Any,
    ends: Any,
    sites: Any,
    weights: cython.double[::1],
    bounds: Any,
    epsilon: float,
    spacing: float,
) -> Any:
    """The patches of a solid's part in each cell, and the cells' lists of neighbours."""
    solid: Polyhedron
    diagram: Diagram
    clipper: Clipper
    work: Triangulator
    out: Patches
    read_points(points, cython.address(solid.points))
    read_points(rests, cython.address(solid.rests))
    _read_faces(edges, ends, cython.address(solid))
    read_points(sites, cython.address(diagram.sites))
    index: cython.int
    for index in range(weights.shape[0]):
        diagram.weights.append(weights[index])
    diagram.bounds, clipper.epsilon = to_aabb(bounds), epsilon
    with cython.nogil:
        build_cells(cython.address(diagram), cython.address(clipper))
        if diagram.bvh.nodes.size() > 0:
            cut_by_node(
                cython.address(diagram),
                cython.address(clipper),
                cython.address(work),
                0,
                cython.address(solid),
                spacing,
                cython.address(out),
            )
    neighbor_ends = _int_bytes(cython.address(diagram.neighbor_ends))
    neighbors = _int_bytes(cython.address(diagram.neighbors))
    return _patch_bytes(cython.address(out)), neighbor_ends, neighbors


def triangulate_faces(points: Any, edges: Any, ends: Any, spacing: float) -> Any:
    solid: Polyhedron
    work: Triangulator
    out: Patches
    read_points(points, cython.address(solid.points))
    solid.rests = solid.points
    _read_faces(edges, ends, cython.address(solid))
    with cython.nogil:
        add_patches(cython.address(work), cython.address(solid), spacing, 0, cython.address(out))
    return _patch_bytes(cython.address(out))


def nearest_sites(sites: Any, points: cython.double[:, ::1], count: cython.int) -> Any:
    """The `count` nearest sites of each point, nearest first. There must be that many."""
    diagram: Diagram
    nearest: SortEntries
    found: Ints
    unset: SortEntry
    unset.key, unset.index = 1e300, 0
    read_points(sites, cython.address(diagram.sites))
    index_sites(cython.address(diagram))
    row: cython.int
    index: cython.int
    for row in range(points.shape[0]):
        nearest.fill(count, unset)
        point: Vec3 = vec3(points[row, 0], points[row, 1], points[row, 2])
        find_nearest_sites(cython.address(diagram), 0, point, cython.address(nearest))
        for index in range(count):
            found.append(nearest[index].index)
    return _int_bytes(cython.address(found))


def clipped_hull(points: Any, planes: cython.double[:, ::1], epsilon: float) -> Any:
    """The corners and the volume of a simple hull of points.

    Only the part is kept where n . x <= d, for each row (n, d) of `planes`.
    """
    cloud: Vectors
    corners: Vectors
    solid: Polyhedron
    clipper: Clipper
    clipper.epsilon = epsilon
    read_points(points, cython.address(cloud))
    hull_polyhedron(cython.address(cloud), epsilon, cython.address(solid))
    row: cython.int
    for row in range(planes.shape[0]):
        normal: Vec3 = vec3(planes[row, 0], planes[row, 1], planes[row, 2])
        clip_polyhedron(cython.address(clipper), cython.address(solid), normal, planes[row, 3], -1)
    polyhedron_corners(cython.address(solid), epsilon, cython.address(corners))
    if corners.size() < 4:
        return b"", 0.0
    hull: TriangleSoup
    simple_hull(cython.address(corners), epsilon, cython.address(hull))
    vertices: VectorsRef = cython.address(hull.vertices)
    return _point_bytes(vertices), mass_properties(vertices, cython.address(hull.triangles)).volume


def _read_faces(edges: cython.int[::1], ends: cython.int[::1], solid: PolyhedronRef) -> cython.int:
    index: cython.int
    for index in range(edges.shape[0]):
        solid.edges.append(edges[index])
    for index in range(ends.shape[0]):
        solid.ends.append(ends[index])
        solid.labels.append(index)
    return 0


def _int_bytes(values: IntsRef) -> bytes:
    size: cython.Py_ssize_t = values.size() * cython.sizeof(cython.int)
    return cython.cast(cython.p_char, values.begin())[:size] if size > 0 else b""


def _point_bytes(points: VectorsRef) -> bytes:
    size: cython.Py_ssize_t = points.size() * cython.sizeof(Vec3)
    return cython.cast(cython.p_char, points.begin())[:size] if size > 0 else b""


def _patch_bytes(patches: PatchesRef) -> tuple[bytes, ...]:
    find_shells(patches)
    return (
        _point_bytes(cython.address(patches.points)),
        _point_bytes(cython.address(patches.rests)),
        _int_bytes(cython.address(patches.triangles)),
        _int_bytes(cython.address(patches.ends)),
        _int_bytes(cython.address(patches.labels)),
        _int_bytes(cython.address(patches.cells)),
        _int_bytes(cython.address(patches.shells)),
    )
