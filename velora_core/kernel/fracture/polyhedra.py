"""Builds polyhedra, and looks up their edges."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import AABB, Ints, IntsRef, Vec3, splat3, vec3
from cython.cimports.velora_core.kernel.fracture.types import (
    EdgeEntryRef,
    EdgeTableRef,
    PolyhedronRef,
)


def clear_polyhedron(solid: PolyhedronRef) -> cython.void:
    solid.points.clear()
    solid.rests.clear()
    solid.edges.clear()
    solid.ends.clear()
    solid.labels.clear()


def add_vertex(solid: PolyhedronRef, point: Vec3, rest: Vec3) -> cython.int:
    solid.points.append(point)
    solid.rests.append(rest)
    return solid.points.size() - 1


def add_directed_edge(edges: IntsRef, start: cython.int, end: cython.int) -> cython.void:
    if start != end:
        edges.append(start)
        edges.append(end)


def end_face(solid: PolyhedronRef, label: cython.int) -> cython.void:
    """Make a face of the edges that were added since the last one, if there are any."""
    if solid.edges.size() > face_start(solid, solid.ends.size()):
        solid.ends.append(solid.edges.size())
        solid.labels.append(label)


def face_start(solid: PolyhedronRef, face: cython.int) -> cython.int:
    return solid.ends[face - 1] if face > 0 else 0


def face_area_vector(solid: PolyhedronRef, face: cython.int) -> Vec3:
    """The face's normal times twice its area (Newell's method)."""
    first: cython.int = face_start(solid, face)
    origin: Vec3 = solid.points[solid.edges[first]]
    total: Vec3 = splat3(0)
    edge: cython.int
    for edge in range(first, solid.ends[face], 2):
        start: Vec3 = solid.points[solid.edges[edge]] - origin
        total += start.cross(solid.points[solid.edges[edge + 1]] - origin)
    return total


def box_polyhedron(box: AABB, solid: PolyhedronRef) -> cython.void:
    clear_polyhedron(solid)
    index: cython.int
    for index in range(8):
        corner: Vec3 = box.low + box.size().mul_elements(
            vec3(index & 1, index >> 1 & 1, index >> 2)
        )
        add_vertex(solid, corner, corner)
    edges: IntsRef = cython.address(solid.edges)
    for index in range(6):
        axis: cython.int = index >> 1
        is_high: cython.int = index & 1
        base: cython.int = is_high << axis
        u: cython.int = 1 << (axis + 2 - is_high) % 3
        v: cython.int = 1 << (axis + 1 + is_high) % 3
        add_directed_edge(edges, base, base + u)
        add_directed_edge(edges, base + u, base + u + v)
        add_directed_edge(edges, base + u + v, base + v)
        add_directed_edge(edges, base + v, base)
        end_face(solid, -1)


def reset_edge_table(table: EdgeTableRef, vertex_count: cython.int) -> cython.void:
    table.heads.fill(vertex_count, -1)
    table.entries.clear()


def edge_value(table: EdgeTableRef, first: cython.int, other: cython.int) -> cython.int:
    """The value that is stored for a pair of vertices, or -1."""
    entry: cython.int = table.heads[first]
    while entry >= 0 and table.entries[entry].other != other:
        entry = table.entries[entry].next
    return table.entries[entry].value if entry >= 0 else -1


def store_edge_value(
    table: EdgeTableRef, first: cython.int, other: cython.int, value: cython.int
) -> cython.void:
    entry: EdgeEntryRef = table.entries.add()
    entry.other, entry.value, entry.next = other, value, table.heads[first]
    table.heads[first] = table.entries.size() - 1


def split_long_edges(solid: PolyhedronRef, table: EdgeTableRef, spacing: float) -> cython.void:
    """Divide each edge evenly into parts no longer than `spacing`, alike in both of its faces."""
    edges: Ints
    ends: Ints
    edges.swap(cython.address(solid.edges))
    ends.swap(cython.address(solid.ends))
    reset_edge_table(table, solid.points.size())
    edge: cython.int = 0
    end: cython.int
    for end in ends:
        while edge < end:
            _add_divided(solid, table, edges[edge], edges[edge + 1], spacing)
            edge += 2
        solid.ends.append(solid.edges.size())


def _add_divided(
    solid: PolyhedronRef, table: EdgeTableRef, start: cython.int, end: cython.int, spacing: float
) -> cython.void:
    low: cython.int = min(start, end)
    high: cython.int = max(start, end)
    span: Vec3 = solid.points[high] - solid.points[low]
    count: cython.int = cython.cast(cython.int, span.length() / spacing)
    first: cython.int = edge_value(table, low, high) if count > 0 else 0
    index: cython.int
    if first < 0:
        first = solid.points.size()
        store_edge_value(table, low, high, first)
        rest_span: Vec3 = solid.rests[high] - solid.rests[low]
        for index in range(count):
            share: float = (index + 1.0) / (count + 1.0)
            add_vertex(
                solid, solid.points[low] + span * share, solid.rests[low] + rest_span * share
            )
    previous: cython.int = start
    for index in range(count):
        middle: cython.int = first + (index if start == low else count - 1 - index)
        add_directed_edge(cython.address(solid.edges), previous, middle)
        previous = middle
    add_directed_edge(cython.address(solid.edges), previous, end)
