"""Orders a face's edges into loops, and joins each outline and its holes into one ring."""

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.velora_core.kernel.base.algebra import (
    SortEntries,
    SortEntryRef,
    Vec3,
    splat3,
    unit_axis,
    vec3,
)
from cython.cimports.velora_core.kernel.fracture.polyhedra import (
    face_area_vector,
    face_start,
    store_edge_value,
)
from cython.cimports.velora_core.kernel.fracture.types import (
    EdgeEntry,
    EdgeTableRef,
    LoopRef,
    PolyhedronRef,
    TriangulatorRef,
)
from cython.cimports.velora_core.kernel.tolerances.fracture import COLLINEAR_SINE


def turn_of(work: TriangulatorRef, a: cython.int, b: cython.int, c: cython.int) -> float:
    """The sine of the left turn from a through b to c, or 0 if they are in a line."""
    first: Vec3 = work.flat[b] - work.flat[a]
    second: Vec3 = work.flat[c] - work.flat[b]
    area: float = first.x * second.y - first.y * second.x
    scale: float = first.length_squared() * second.length_squared()
    return area / sqrt(scale) if area * area > COLLINEAR_SINE * COLLINEAR_SINE * scale else 0.0


def find_loops(work: TriangulatorRef, solid: PolyhedronRef, face: cython.int) -> cython.void:
    """Fill `loops`, and `flat` for their points. A loop that touches itself becomes two."""
    normal: Vec3 = face_area_vector(solid, face).normalized_or(unit_axis(2))
    u: Vec3 = normal.perpendicular().normalized_or(unit_axis(0))
    v: Vec3 = normal.cross(u)
    table: EdgeTableRef = cython.address(work.outgoing)
    table.entries.clear()
    work.loops.clear()
    work.loop_points.clear()
    edge: cython.int
    for edge in range(face_start(solid, face), solid.ends[face], 2):
        start: cython.int = solid.edges[edge]
        store_edge_value(table, start, solid.edges[edge + 1], 0)
        work.flat[start] = vec3(u.dot(solid.points[start]), v.dot(solid.points[start]), 0)
    for edge in range(face_start(solid, face), solid.ends[face], 2):
        _walk(work, solid.edges[edge])
    index: cython.int
    for index in range(work.loops.size()):
        if work.loops[index].area < 0:
            work.loops[index].owner = _owner_of(work, work.loops.ref(index))


def _walk(work: TriangulatorRef, point: cython.int) -> cython.void:
    """Follow unused edges from a point until there are none, which is back at that point."""
    while work.outgoing.heads[point] >= 0:
        entry: EdgeEntry = work.outgoing.entries[work.outgoing.heads[point]]
        work.outgoing.heads[point] = entry.next
        work.depths[point] = work.path.size()
        work.path.append(point)
        point = entry.other
        if work.depths[point] >= 0:
            _close_loop(work, work.depths[point])
    while work.path.size() > 0:  # only if the edges do not form loops
        work.depths[work.path.pop()] = -1


def _close_loop(work: TriangulatorRef, depth: cython.int) -> cython.void:
    loop: LoopRef = work.loops.add()
    loop.first, loop.count, loop.owner = work.loop_points.size(), work.path.size() - depth, -1
    origin: Vec3 = work.flat[work.path[depth]]
    previous: Vec3 = splat3(0)
    index: cython.int
    for index in range(depth, work.path.size()):
        work.loop_points.append(work.path[index])
        work.depths[work.path[index]] = -1
        offset: Vec3 = work.flat[work.path[index]] - origin
        loop.area += previous.cross(offset).z / 2
        previous = offset
    work.path.resize(depth)


def _owner_of(work: TriangulatorRef, hole: LoopRef) -> cython.int:
    """The smallest outline around a hole, or -1."""
    points: cython.p_int = work.loop_points.ref(hole.first)
    inside: Vec3 = (work.flat[points[0]] + work.flat[points[1]]) * 0.5
    found: cython.int = -1
    index: cython.int
    for index in range(work.loops.size()):
        loop: LoopRef = work.loops.ref(index)
        is_smaller: cython.bint = found < 0 or loop.area < work.loops[found].area
        if loop.area > -hole.area and is_smaller and _surrounds(work, loop, inside):
            found = index
    return found


def _surrounds(work: TriangulatorRef, loop: LoopRef, point: Vec3) -> cython.bint:
    is_inside: cython.bint = False
    a: Vec3 = work.flat[work.loop_points[loop.first + loop.count - 1]] - point
    index: cython.int
    for index in range(loop.first, loop.first + loop.count):
        b: Vec3 = work.flat[work.loop_points[index]] - point
        if (a.y > 0) != (b.y > 0) and (a.cross(b).z > 0) == (b.y > 0):
            is_inside = not is_inside
        a = b
    return is_inside


def build_ring(work: TriangulatorRef, outline: cython.int) -> cython.void:
    """Fill `ring` with a loop, and bridge its holes to it from right to left.

    In that order, no hole that is still loose lies to the right of a bridge's start.
    """
    loop: LoopRef = work.loops.ref(outline)
    work.ring.clear()
    index: cython.int
    for index in range(loop.first, loop.first + loop.count):
        work.ring.append(work.loop_points[index])
    holes: SortEntries
    for index in range(work.loops.size()):
        if work.loops[index].owner == outline:
            loop = work.loops.ref(index)
            hole: SortEntryRef = holes.add()
            hole.index = index
            hole.key = -work.flat[work.loop_points[loop.first + _rightmost(work, loop)]].x
    holes.stable_sort_by_key()
    for index in range(holes.size()):
        _bridge(work, work.loops.ref(holes[index].index))


def _rightmost(work: TriangulatorRef, loop: LoopRef) -> cython.int:
    points: cython.p_int = work.loop_points.ref(loop.first)
    found: cython.int = 0
    index: cython.int
    for index in range(loop.count):
        if work.flat[points[index]].x > work.flat[points[found]].x:
            found = index
    return found


def _bridge(work: TriangulatorRef, hole: LoopRef) -> cython.void:
    """Join a hole's rightmost point to the nearest point of the ring that it sees to its right."""
    points: cython.p_int = work.loop_points.ref(hole.first)
    first: cython.int = _rightmost(work, hole)
    work.order.clear()
    index: cython.int
    for index in range(work.ring.size()):
        span: Vec3 = work.flat[work.ring[index]] - work.flat[points[first]]
        entry: SortEntryRef = work.order.add()
        entry.index, entry.key = index, span.length_squared() if span.x > 0 else 1e300
    work.order.stable_sort_by_key()
    place: cython.int = work.order[0].index
    for index in range(work.order.size()):
        if _is_visible(work, work.order[index].index, points[first]):
            place = work.order[index].index
            break
    work.path.swap(cython.address(work.ring))
    for index in range(place + 1):
        work.ring.append(work.path[index])
    for index in range(hole.count + 1):
        work.ring.append(points[(first + index) % hole.count])
    for index in range(place, work.path.size()):
        work.ring.append(work.path[index])
    work.path.clear()


def _is_visible(work: TriangulatorRef, place: cython.int, eye: cython.int) -> cython.bint:
    """Whether a segment from a point reaches a place of the ring from the inside, unobstructed."""
    count: cython.int = work.ring.size()
    target: cython.int = work.ring[place]
    a: cython.int = work.ring[(place + count - 1) % count]
    b: cython.int = work.ring[(place + 1) % count]
    sides: cython.int = (turn_of(work, a, target, eye) > 0) + (turn_of(work, target, b, eye) > 0)
    if sides < (2 if turn_of(work, a, target, b) > 0 else 1):
        return False
    index: cython.int
    for index in range(count):
        a, b = work.ring[index], work.ring[(index + 1) % count]
        if (
            target not in (a, b)
            and turn_of(work, eye, target, a) * turn_of(work, eye, target, b) <= 0
            and turn_of(work, a, b, eye) * turn_of(work, a, b, target) < 0
        ):
            return False
    return True
