"""Clips a closed polyhedron to a half-space, and closes it again with a new face.

Each point is classified once, and the new face is made of the reverse of every edge that lost its
twin. So the result is closed whatever the rounding, even if the surface intersects itself.
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import (
    AABB,
    SortEntry,
    Vec3,
    Vec3Ref,
    empty_aabb,
)
from cython.cimports.velora_core.kernel.fracture.polyhedra import (
    add_directed_edge,
    add_vertex,
    clear_polyhedron,
    edge_value,
    end_face,
    face_area_vector,
    face_start,
    reset_edge_table,
    store_edge_value,
)
from cython.cimports.velora_core.kernel.fracture.types import (
    ClipperRef,
    EdgeTableRef,
    PolyhedronRef,
    SortEntriesRef,
)


def clip_polyhedron(
    clipper: ClipperRef, solid: PolyhedronRef, normal: Vec3, offset: float, label: cython.int
) -> cython.void:
    """Keep the part where normal . x <= offset. The normal is a unit vector."""
    clipper.heights.resize(solid.points.size())
    highest: float = 0
    on_plane: cython.int = 0
    index: cython.int
    for index in range(solid.points.size()):
        height: float = normal.dot(solid.points[index]) - offset
        if abs(height) <= clipper.epsilon:
            height = 0
            on_plane += 1
        clipper.heights[index] = height
        highest = max(highest, height)
    if highest == 0:
        return
    result: PolyhedronRef = cython.address(clipper.result)
    clear_polyhedron(result)
    clipper.renumbered.fill(solid.points.size(), -1)
    reset_edge_table(cython.address(clipper.crossings), solid.points.size())
    clipper.cap.clear()
    for index in range(solid.ends.size()):
        if on_plane > 0 and _lies_in_plane(clipper, solid, index):
            if face_area_vector(solid, index).dot(normal) > 0:
                _keep_face_in_plane(clipper, solid, index)
        else:
            _clip_face(clipper, solid, index)
        end_face(result, solid.labels[index])
    if on_plane > 0:
        _cancel_opposite_edges(clipper)
    result.edges.take_from(cython.address(clipper.cap))
    end_face(result, label)
    solid.points.swap(cython.address(result.points))
    solid.rests.swap(cython.address(result.rests))
    solid.edges.swap(cython.address(result.edges))
    solid.ends.swap(cython.address(result.ends))
    solid.labels.swap(cython.address(result.labels))


def _lies_in_plane(clipper: ClipperRef, solid: PolyhedronRef, face: cython.int) -> cython.bint:
    edge: cython.int = face_start(solid, face)
    while edge < solid.ends[face] and clipper.heights[solid.edges[edge]] == 0:
        edge += 2
    return edge == solid.ends[face]


def _keep_face_in_plane(clipper: ClipperRef, solid: PolyhedronRef, face: cython.int) -> cython.void:
    edge: cython.int
    for edge in range(face_start(solid, face), solid.ends[face], 2):
        start: cython.int = _kept_point(clipper, solid, solid.edges[edge])
        _add_edge_in_plane(clipper, start, _kept_point(clipper, solid, solid.edges[edge + 1]))


def _add_edge_in_plane(clipper: ClipperRef, start: cython.int, end: cython.int) -> cython.void:
    add_directed_edge(cython.address(clipper.result.edges), start, end)
    add_directed_edge(cython.address(clipper.cap), end, start)


def _clip_face(clipper: ClipperRef, solid: PolyhedronRef, face: cython.int) -> cython.void:
    clipper.exits.clear()
    clipper.entries.clear()
    edge: cython.int
    for edge in range(face_start(solid, face), solid.ends[face], 2):
        a: cython.int = solid.edges[edge]
        b: cython.int = solid.edges[edge + 1]
        keeps_a: cython.bint = clipper.heights[a] < 0
        keeps_b: cython.bint = clipper.heights[b] < 0
        if not (keeps_a or keeps_b):
            continue
        start: cython.int = (
            _kept_point(clipper, solid, a) if keeps_a else _crossing_point(clipper, solid, b, a)
        )
        end: cython.int = (
            _kept_point(clipper, solid, b) if keeps_b else _crossing_point(clipper, solid, a, b)
        )
        add_directed_edge(cython.address(clipper.result.edges), start, end)
        if not keeps_a:
            clipper.entries.add().index = start
        if not keeps_b:
            clipper.exits.add().index = end
    # Exits and entries alternate along the line where the face meets the plane.
    if clipper.exits.size() > 1:
        _sort_along_line(clipper)
    for edge in range(min(clipper.exits.size(), clipper.entries.size())):
        _add_edge_in_plane(clipper, clipper.exits[edge].index, clipper.entries[edge].index)


def _sort_along_line(clipper: ClipperRef) -> cython.void:
    points: Vec3Ref = clipper.result.points.ref(0)
    span: AABB = empty_aabb()
    entry: SortEntry
    for entry in clipper.exits:
        span = span.including(points[entry.index])
    for entry in clipper.entries:
        span = span.including(points[entry.index])
    _sort_by_axis(cython.address(clipper.exits), points, span.size().longest_axis())
    _sort_by_axis(cython.address(clipper.entries), points, span.size().longest_axis())


def _sort_by_axis(entries: SortEntriesRef, points: Vec3Ref, axis: cython.int) -> cython.void:
    index: cython.int
    for index in range(entries.size()):
        entries.ref(index).key = points[entries.ref(index).index].at(axis)
    entries.stable_sort_by_key()


def _kept_point(clipper: ClipperRef, solid: PolyhedronRef, point: cython.int) -> cython.int:
    if clipper.renumbered[point] < 0:
        clipper.renumbered[point] = add_vertex(
            cython.address(clipper.result), solid.points[point], solid.rests[point]
        )
    return clipper.renumbered[point]


def _crossing_point(
    clipper: ClipperRef, solid: PolyhedronRef, below: cython.int, other: cython.int
) -> cython.int:
    """The result's point where an edge from a kept point meets the plane."""
    if clipper.heights[other] == 0:
        return _kept_point(clipper, solid, other)
    found: cython.int = edge_value(cython.address(clipper.crossings), below, other)
    if found < 0:
        share: float = clipper.heights[below] / (clipper.heights[below] - clipper.heights[other])
        found = add_vertex(
            cython.address(clipper.result),
            solid.points[below] + (solid.points[other] - solid.points[below]) * share,
            solid.rests[below] + (solid.rests[other] - solid.rests[below]) * share,
        )
        store_edge_value(cython.address(clipper.crossings), below, other, found)
    return found


def _cancel_opposite_edges(clipper: ClipperRef) -> cython.void:
    """Remove the pairs of cap edges that come from two kept faces which meet in the plane."""
    table: EdgeTableRef = cython.address(clipper.crossings)
    reset_edge_table(table, clipper.result.points.size())
    cap: cython.p_int = clipper.cap.ref(0)
    edge: cython.int
    for edge in range(0, clipper.cap.size(), 2):
        twin: cython.int = edge_value(table, cap[edge + 1], cap[edge])
        if twin >= 0 and cap[twin] >= 0:
            cap[twin] = -1
            cap[edge] = -1
        else:
            store_edge_value(table, cap[edge], cap[edge + 1], edge)
    count: cython.int = 0
    for edge in range(0, clipper.cap.size(), 2):
        if cap[edge] >= 0:
            cap[count], cap[count + 1] = cap[edge], cap[edge + 1]
            count += 2
    clipper.cap.resize(count)
