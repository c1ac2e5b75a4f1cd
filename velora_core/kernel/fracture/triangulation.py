"""Triangulates faces: ear clipping, edge flips to a Delaunay triangulation, and refinement.

Every edge of a face becomes an edge of one triangle, even if the face is degenerate or crosses
itself. So a closed surface stays closed.
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Vec3
from cython.cimports.velora_core.kernel.fracture.loops import build_ring, find_loops, turn_of
from cython.cimports.velora_core.kernel.fracture.polyhedra import (
    add_vertex,
    edge_value,
    reset_edge_table,
    split_long_edges,
    store_edge_value,
)
from cython.cimports.velora_core.kernel.fracture.types import (
    EdgeTableRef,
    PatchesRef,
    PolyhedronRef,
    TriangulatorRef,
)
from cython.cimports.velora_core.kernel.tolerances.fracture import COLLINEAR_SINE, MAX_TRIANGLE_AREA


def add_patches(
    work: TriangulatorRef, solid: PolyhedronRef, spacing: float, cell: cython.int, out: PatchesRef
) -> cython.void:
    """Append a solid's triangles to `out`. A `spacing` above 0 is their edges' length."""
    if spacing > 0:
        split_long_edges(solid, cython.address(work.outgoing), spacing)
    reset_edge_table(cython.address(work.outgoing), solid.points.size())
    work.depths.fill(solid.points.size(), -1)
    work.flat.resize(solid.points.size())
    face: cython.int
    index: cython.int
    for face in range(solid.ends.size()):
        find_loops(work, solid, face)
        for index in range(work.loops.size()):
            if work.loops[index].owner < 0:
                build_ring(work, index)
                _triangulate_ring(work, solid, spacing)
                _end_patch(work, solid.labels[face], cell, out)
    out.points.take_from(cython.address(solid.points))
    out.rests.take_from(cython.address(solid.rests))


def _end_patch(
    work: TriangulatorRef, label: cython.int, cell: cython.int, out: PatchesRef
) -> cython.void:
    if work.corners.size() == 0:
        return
    point: cython.int
    for point in work.corners:
        out.triangles.append(out.points.size() + point)
    out.ends.append(out.triangles.size() // 3)
    out.labels.append(label)
    out.cells.append(cell)


def _triangulate_ring(work: TriangulatorRef, solid: PolyhedronRef, spacing: float) -> cython.void:
    _clip_ears(work)
    if work.corners.size() <= 3:
        return
    _find_twins(work)
    corner: cython.int
    for corner in range(work.corners.size()):
        work.pending.append(corner)
    _flip_pending(work)
    limit: float = 2 * MAX_TRIANGLE_AREA * spacing * spacing
    corner = 0
    while spacing > 0 and corner < work.corners.size():
        a: Vec3 = work.flat[work.corners[corner]]
        b: Vec3 = work.flat[work.corners[corner + 1]]
        if (b - a).cross(work.flat[work.corners[corner + 2]] - a).z > limit:
            _split_triangle(work, solid, corner)
            _flip_pending(work)
        else:
            corner += 3


def _clip_ears(work: TriangulatorRef) -> cython.void:
    count: cython.int = work.ring.size()
    work.corners.clear()
    work.before.clear()
    work.after.clear()
    place: cython.int
    for place in range(count):
        work.before.append((place + count - 1) % count)
        work.after.append((place + 1) % count)
    place = 0
    misses: cython.int = 0
    while count >= 3:
        if misses == count:
            place = _smallest_corner(work, place, count)
        elif count > 3 and not _is_ear(work, place):
            place, misses = work.after[place], misses + 1
            continue
        left: cython.int = work.before[place]
        right: cython.int = work.after[place]
        _add_triangle(work, work.ring[left], work.ring[place], work.ring[right])
        work.after[left], work.before[right] = right, left
        # Skipping a point avoids a fan of slivers, which would take many flips.
        place, misses, count = work.after[right], 0, count - 1


def _add_triangle(
    work: TriangulatorRef, a: cython.int, b: cython.int, c: cython.int
) -> cython.void:
    if a != b and b != c and c != a:
        work.corners.append(a)
        work.corners.append(b)
        work.corners.append(c)


def _is_ear(work: TriangulatorRef, place: cython.int) -> cython.bint:
    a: cython.int = work.ring[work.before[place]]
    b: cython.int = work.ring[place]
    c: cython.int = work.ring[work.after[place]]
    if turn_of(work, a, b, c) <= 0:
        return False
    other: cython.int = work.after[work.after[place]]
    while other != work.before[place]:
        point: cython.int = work.ring[other]
        if (
            point not in (a, b, c)
            and turn_of(work, c, a, point) >= 0
            and turn_of(work, a, b, point) >= 0
            and turn_of(work, b, c, point) >= 0
        ):
            return False
        other = work.after[other]
    return True


def _smallest_corner(work: TriangulatorRef, place: cython.int, count: cython.int) -> cython.int:
    """The place whose triangle has the least area, to cut off when the ring has no ear."""
    found: cython.int = place
    least: float = 1e300
    step: cython.int
    for step in range(count):  # noqa: B007
        tip: Vec3 = work.flat[work.ring[place]]
        left: Vec3 = work.flat[work.ring[work.before[place]]] - tip
        area: float = abs(left.cross(work.flat[work.ring[work.after[place]]] - tip).z)
        if area < least:
            found, least = place, area
        place = work.after[place]
    return found


def _next_corner(corner: cython.int) -> cython.int:
    return corner - 2 if corner % 3 == 2 else corner + 1


def _find_twins(work: TriangulatorRef) -> cython.void:
    table: EdgeTableRef = cython.address(work.outgoing)
    table.entries.clear()
    work.twins.fill(work.corners.size(), -1)
    corner: cython.int
    for corner in range(work.corners.size()):
        end: cython.int = work.corners[_next_corner(corner)]
        twin: cython.int = edge_value(table, end, work.corners[corner])
        if twin >= 0 and work.twins[twin] < 0:
            _link(work, corner, twin)
        else:
            store_edge_value(table, work.corners[corner], end, corner)
    for corner in work.corners:
        table.heads[corner] = -1


def _link(work: TriangulatorRef, corner: cython.int, twin: cython.int) -> cython.void:
    work.twins[corner] = twin
    if twin >= 0:
        work.twins[twin] = corner


def _flip_pending(work: TriangulatorRef) -> cython.void:
    """Flip edges until the two angles opposite each add up to no more than half a turn."""
    budget: cython.int = 64 * work.corners.size()  # rounding could make flips go in a cycle
    while work.pending.size() > 0:
        ab: cython.int = work.pending.pop()
        ba: cython.int = work.twins[ab]
        if ba < 0 or budget == 0:
            continue
        bc: cython.int = _next_corner(ab)
        ca: cython.int = _next_corner(bc)
        ad: cython.int = _next_corner(ba)
        db: cython.int = _next_corner(ad)
        c: cython.int = work.corners[ca]
        d: cython.int = work.corners[db]
        if not _should_flip(work, work.corners[ab], work.corners[ba], c, d):
            continue
        budget -= 1
        # Triangles abc and bad become dbc and cad.
        across_ca: cython.int = work.twins[ca]
        across_db: cython.int = work.twins[db]
        work.corners[ab], work.corners[ba] = d, c
        _link(work, ab, across_db)
        _link(work, ba, across_ca)
        _link(work, ca, db)
        work.pending.append(ab)
        work.pending.append(bc)
        work.pending.append(ba)
        work.pending.append(ad)


def _should_flip(
    work: TriangulatorRef, a: cython.int, b: cython.int, c: cython.int, d: cython.int
) -> cython.bint:
    ca: Vec3 = work.flat[a] - work.flat[c]
    cb: Vec3 = work.flat[b] - work.flat[c]
    da: Vec3 = work.flat[a] - work.flat[d]
    db: Vec3 = work.flat[b] - work.flat[d]
    # The sine of the sum of the angles at c and d, times the lengths of their four sides.
    sine: float = ca.cross(cb).z * da.dot(db) + ca.dot(cb) * db.cross(da).z
    if sine >= -COLLINEAR_SINE * abs(ca.dot(cb) * da.dot(db)):
        return False
    return turn_of(work, d, b, c) > 0 and turn_of(work, c, a, d) > 0


def _split_triangle(work: TriangulatorRef, solid: PolyhedronRef, first: cython.int) -> cython.void:
    """Make three triangles of one, around a new point at its centroid."""
    a: cython.int = work.corners[first]
    b: cython.int = work.corners[first + 1]
    c: cython.int = work.corners[first + 2]
    middle: cython.int = add_vertex(
        solid,
        (solid.points[a] + solid.points[b] + solid.points[c]) * (1.0 / 3),
        (solid.rests[a] + solid.rests[b] + solid.rests[c]) * (1.0 / 3),
    )
    work.flat.append((work.flat[a] + work.flat[b] + work.flat[c]) * (1.0 / 3))
    second: cython.int = work.corners.size()
    third: cython.int = second + 3
    work.corners[first + 2] = middle
    _add_triangle(work, b, c, middle)
    _add_triangle(work, c, a, middle)
    work.twins.resize(third + 3)
    _link(work, second, work.twins[first + 1])
    _link(work, third, work.twins[first + 2])
    _link(work, first + 1, second + 2)
    _link(work, second + 1, third + 2)
    _link(work, third + 1, first + 2)
    work.pending.append(first)
    work.pending.append(second)
    work.pending.append(third)
