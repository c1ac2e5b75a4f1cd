"""How near any two colliders are, or how deep in each other."""

import cython
from cython.cimports.velora_core.kernel.algebra import Box, Pose, Vec3, Vectors, VectorsRef, vec3
from cython.cimports.velora_core.kernel.boundary.host import hosted_contacts
from cython.cimports.velora_core.kernel.collision.broad_phase import goes_first
from cython.cimports.velora_core.kernel.collision.mesh_pair import face_cover, gather_triangles
from cython.cimports.velora_core.kernel.collision.narrow_phase import set_up_pair
from cython.cimports.velora_core.kernel.geometry.distance import (
    descend_from,
    measure_gap,
    separation_along,
)
from cython.cimports.velora_core.kernel.geometry.features import bounds_at
from cython.cimports.velora_core.kernel.geometry.mesh import load_triangle, size_triangle
from cython.cimports.velora_core.kernel.geometry.types import (
    CUSTOM,
    HULL,
    MESH,
    PLANE,
    TRIANGLE,
    Gap,
    GapRef,
    MeshRef,
    Pair,
    PairRef,
    Shape,
    ShapeRef,
)
from cython.cimports.velora_core.kernel.state import Collider, ColliderRef, WorkspaceRef
from cython.cimports.velora_core.kernel.tolerances import TOUCH_PRECISION


def overlaps(a: ColliderRef, b: ColliderRef, gap: GapRef, work: WorkspaceRef) -> cython.bint:
    """Whether they touch. If so `gap` is some place where they do, in the world."""
    return find_gap(a, b, 0, False, gap, work)


def find_gap(
    a: ColliderRef,
    b: ColliderRef,
    margin: float,
    thorough: cython.bint,
    gap: GapRef,
    work: WorkspaceRef,
) -> cython.bint:
    """Whether they are within `margin`. If `thorough`, the gap is the least, or the deepest."""
    found: cython.bint
    if goes_first(b, a):
        found = _find_ordered(b, a, margin, thorough, gap, work)
        gap.point += gap.normal * gap.separation
        gap.normal = -gap.normal
        return found
    return _find_ordered(a, b, margin, thorough, gap, work)


def query_size(a: ShapeRef, b: ShapeRef) -> float:
    """What a query's precision scales with."""
    size: float = a.thickness if b.kind > TRIANGLE else min(a.thickness, b.thickness)
    return max(size, 1e-3 * a.radius, 1e-12)


def _find_ordered(
    a: ColliderRef,
    b: ColliderRef,
    margin: float,
    thorough: cython.bint,
    gap: GapRef,
    work: WorkspaceRef,
) -> cython.bint:
    gap.separation = 1e300
    gap.point = gap.normal = vec3(0, 0, 0)
    index: cython.int
    size: float = query_size(cython.address(a.shape), cython.address(b.shape))
    within: float = margin + TOUCH_PRECISION * size
    work.candidates.clear()
    if CUSTOM in (a.shape.kind, b.shape.kind) and hosted_contacts(a, b, margin, work):
        for index in range(work.candidates.size()):
            if work.candidates[index].separation < gap.separation:
                gap.point, gap.normal = work.candidates[index].point, work.candidates[index].normal
                gap.separation = work.candidates[index].separation
    elif a.shape.kind > TRIANGLE:
        return _find_by_triangles(a, b, margin, thorough, gap, work)
    else:
        pair: Pair
        pose: Pose = a.pose.seen_from(b.pose)
        set_up_pair(cython.address(pair), a, b, pose, size)
        if b.shape.kind < MESH:
            _measure(cython.address(pair), within, thorough, gap)
        else:
            region: Box = bounds_at(pair.a, pose).padded(within)
            mesh: MeshRef = gather_triangles(b, region, work)
            _measure_mesh(cython.address(pair), mesh, within, thorough, gap, work)
    gap.point, gap.normal = b.pose.apply(gap.point), b.pose.rotation.apply(gap.normal)
    return gap.separation <= within


def _measure(pair: PairRef, within: float, thorough: cython.bint, gap: GapRef) -> cython.void:
    gap.normal = (pair.b.inside - pair.origin).unit_or(vec3(0, -1, 0))
    measure_gap(pair, within, gap)
    if thorough and gap.separation < -pair.a.rounding - pair.b.rounding and pair.b.kind != PLANE:
        _seek_shortest_way_out(pair, gap)


def _seek_shortest_way_out(pair: PairRef, gap: GapRef) -> cython.void:
    """An overlap has many local minima. Start from every direction that boxes would need."""
    index: cython.int
    trial: Vec3
    for index in range(16):
        if index < 15:
            of_a: Vec3 = pair.axes.column(index % 3)
            axis: cython.int = index % 3 if index < 6 else index // 3 - 2
            of_b: Vec3 = vec3(axis == 0, axis == 1, axis == 2)
            trial = of_a if index < 3 else of_b if index < 6 else of_a.cross(of_b).unit_or(of_a)
        elif pair.b.kind == TRIANGLE:
            first: Vec3 = pair.b.corners[0]
            trial = (pair.b.corners[1] - first).cross(pair.b.corners[2] - first).unit_or(trial)
        descend_from(pair, trial, gap)
        descend_from(pair, -trial, gap)
    if pair.a.kind == HULL:
        for index in range(pair.a.hull.faces.size()):
            _try_face(pair, pair.axes.apply(pair.a.hull.faces[index].normal), gap)
    if pair.b.kind == HULL:
        for index in range(pair.b.hull.faces.size()):
            _try_face(pair, -pair.b.hull.faces[index].normal, gap)


def _try_face(pair: PairRef, normal: Vec3, gap: GapRef) -> cython.void:
    if separation_along(pair, normal) > 1.5 * gap.separation:
        descend_from(pair, normal, gap)


def _measure_mesh(
    pair: PairRef,
    mesh: MeshRef,
    within: float,
    thorough: cython.bint,
    gap: GapRef,
    work: WorkspaceRef,
) -> cython.void:
    triangle: Shape
    pair.b = cython.address(triangle)
    if face_cover(pair, mesh, work, gap):
        return
    found: Gap
    index: cython.int
    for index in work.triangles:
        load_triangle(mesh, index, pair.b)
        _measure(pair, within, thorough, cython.address(found))
        if found.separation < gap.separation:
            gap[0] = found
        if gap.separation <= within and not thorough:
            return


def list_corners(
    collider: ColliderRef, region: Box, corners: VectorsRef, work: WorkspaceRef
) -> cython.void:
    """Three corners for each of its triangles in `region`; all in the collider's frame."""
    if collider.shape.kind == PLANE:
        return
    mesh: MeshRef = gather_triangles(collider, region, work)
    triangle: Shape
    index: cython.int
    corner: cython.int
    for index in work.triangles:
        load_triangle(mesh, index, cython.address(triangle))
        for corner in range(3):
            corners.append(triangle.corners[corner])


def become_triangle(
    part: ColliderRef, whole: ColliderRef, corners: VectorsRef, index: cython.int
) -> cython.void:
    """Make `part` one of the listed triangles of `whole`, centred on its own origin."""
    center: Vec3 = (corners[0][index] + corners[0][index + 1] + corners[0][index + 2]) * (1 / 3.0)
    part.pose.position, part.pose.rotation = whole.pose.apply(center), whole.pose.rotation
    part.shape.kind, part.shape.rounding, part.shape.inside = TRIANGLE, 0, vec3(0, 0, 0)
    part.handle = cython.NULL
    part.serial = 0
    corner: cython.int
    for corner in range(3):
        part.shape.corners[corner] = corners[0][index + corner] - center
    size_triangle(cython.address(part.shape))


def _find_by_triangles(
    a: ColliderRef,
    b: ColliderRef,
    margin: float,
    thorough: cython.bint,
    gap: GapRef,
    work: WorkspaceRef,
) -> cython.bint:
    """For two shapes of which neither is convex."""
    corners: Vectors
    region: Box = bounds_at(cython.address(b.shape), b.pose.seen_from(a.pose)).padded(margin)
    list_corners(a, region, cython.address(corners), work)
    part: Collider
    found: Gap
    index: cython.int
    for index in range(0, corners.size(), 3):
        become_triangle(cython.address(part), a, cython.address(corners), index)
        if (
            _find_ordered(cython.address(part), b, margin, thorough, cython.address(found), work)
            and found.separation < gap.separation
        ):
            gap[0] = found
            if not thorough:
                break
    return gap.separation < 1e300
