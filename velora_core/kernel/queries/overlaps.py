"""The distance or the penetration between any two colliders."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import (
    AABB,
    Pose,
    Vec3,
    Vectors,
    VectorsRef,
    vec3,
)
from cython.cimports.velora_core.kernel.collision.broad_phase import goes_first
from cython.cimports.velora_core.kernel.collision.convex_mesh import load_exit_triangle
from cython.cimports.velora_core.kernel.collision.narrow_phase import init_shape_pair
from cython.cimports.velora_core.kernel.collision.triangle_culling import gather_triangles
from cython.cimports.velora_core.kernel.geometry.epa import epa_penetration
from cython.cimports.velora_core.kernel.geometry.features import shape_aabb
from cython.cimports.velora_core.kernel.geometry.gjk import signed_distance
from cython.cimports.velora_core.kernel.geometry.mesh import (
    find_exit_triangle,
    load_triangle,
    size_triangle,
)
from cython.cimports.velora_core.kernel.geometry.support import center_of_a
from cython.cimports.velora_core.kernel.geometry.types import (
    CUSTOM,
    MESH,
    PLANE,
    TRIANGLE,
    Gap,
    GapRef,
    MeshRef,
    Shape,
    ShapePair,
    ShapePairRef,
    ShapeRef,
)
from cython.cimports.velora_core.kernel.state.bodies import Collider, ColliderRef
from cython.cimports.velora_core.kernel.state.contacts import WorkspaceRef
from cython.cimports.velora_core.kernel.tolerances.queries import TOUCH_PRECISION


def overlaps(a: ColliderRef, b: ColliderRef, gap: GapRef, work: WorkspaceRef) -> cython.bint:
    """Whether they touch. If so, `gap` is some place where they do, in world space."""
    return collider_distance(a, b, 0, False, gap, work)


def collider_distance(
    a: ColliderRef,
    b: ColliderRef,
    margin: float,
    exact: cython.bint,
    gap: GapRef,
    work: WorkspaceRef,
) -> cython.bint:
    """Whether they are within `margin`, with `gap` in world space.

    If `exact`, that is the least distance or the true penetration. Otherwise it is the first found.
    """
    found: cython.bint
    if goes_first_in_query(b, a):
        found = _find_ordered(b, a, margin, exact, gap, work)
        gap.point += gap.normal * gap.separation
        gap.normal = -gap.normal
        return found
    return _find_ordered(a, b, margin, exact, gap, work)


def goes_first_in_query(a: ColliderRef, b: ColliderRef) -> cython.bint:
    """Whether a should be first. A one-sided mesh goes second, where its inside is tested."""
    if a.shape.kind == b.shape.kind == MESH and a.shape.mesh.one_sided != b.shape.mesh.one_sided:
        return b.shape.mesh.one_sided
    return goes_first(a, b)


def query_size(a: ShapeRef, b: ShapeRef) -> float:
    """The length that a query's precision scales with: about the thinner shape's thickness."""
    size: float = a.thickness if b.kind > TRIANGLE else min(a.thickness, b.thickness)
    # The work is done in the frame of b, where rounding grows with its size.
    return max(size, 1e-3 * a.radius, 1e-5 * (b.radius + b.rounding), 1e-12)


def _find_ordered(
    a: ColliderRef,
    b: ColliderRef,
    margin: float,
    exact: cython.bint,
    gap: GapRef,
    work: WorkspaceRef,
) -> cython.bint:
    gap.separation = 1e300
    gap.point = gap.normal = vec3(0, 0, 0)
    index: cython.int
    size: float = query_size(cython.address(a.shape), cython.address(b.shape))
    within: float = margin + TOUCH_PRECISION * size
    work.candidates.clear()
    if CUSTOM in (a.shape.kind, b.shape.kind) and work.custom_contacts(a, b, margin, work):
        for index in range(work.candidates.size()):
            if work.candidates[index].separation < gap.separation:
                gap.point, gap.normal = work.candidates[index].point, work.candidates[index].normal
                gap.separation = work.candidates[index].separation
    elif a.shape.kind > TRIANGLE:
        return _find_by_triangles(a, b, margin, exact, gap, work)
    else:
        shapes: ShapePair
        pose: Pose = a.pose.relative_to(b.pose)
        init_shape_pair(cython.address(shapes), a, b, pose, size)
        if b.shape.kind < MESH:
            convex_distance(cython.address(shapes), within, exact, gap)
        else:
            region: AABB = shape_aabb(shapes.a, pose).expanded(within)
            mesh: MeshRef = gather_triangles(b, region, work)
            mesh_distance(cython.address(shapes), mesh, within, exact, gap, work)
    gap.point, gap.normal = b.pose.apply(gap.point), b.pose.rotation.apply(gap.normal)
    return gap.separation <= within


def convex_distance(
    shapes: ShapePairRef, within: float, exact: cython.bint, gap: GapRef
) -> cython.void:
    gap.normal = (shapes.b.inside - shapes.origin).normalized_or(vec3(0, -1, 0))
    signed_distance(shapes, within, gap)
    cores: float = gap.separation + shapes.a.rounding + shapes.b.rounding
    if exact and cores < 0 and gap.separation <= within and shapes.b.kind != PLANE:
        epa_penetration(shapes, gap)


def mesh_distance(
    shapes: ShapePairRef,
    mesh: MeshRef,
    within: float,
    exact: cython.bint,
    gap: GapRef,
    work: WorkspaceRef,
) -> cython.int:
    """The gap to the gathered triangles. Returns the triangle that gives it, or -1."""
    whole: ShapeRef = shapes.b
    triangle: Shape
    shapes.b = cython.address(triangle)
    if load_exit_triangle(shapes, mesh, work, gap):
        center: Vec3 = center_of_a(shapes)
        shapes.b = whole
        return find_exit_triangle(mesh, center, cython.address(work.triangles))
    gap.separation = 1e300
    best: cython.int = -1
    found: Gap
    index: cython.int
    for index in work.triangles:
        load_triangle(mesh, index, shapes.b)
        # A triangle farther than the nearest so far need not be measured exactly.
        convex_distance(shapes, min(within, gap.separation), exact, cython.address(found))
        if found.separation < gap.separation:
            gap[0], best = found, index
        if gap.separation <= within and not exact:
            break
    shapes.b = whole
    return best


def list_triangle_corners(
    collider: ColliderRef, region: AABB, corners: VectorsRef, work: WorkspaceRef
) -> cython.void:
    """Append three corners for each of the collider's triangles in `region`, all in its frame."""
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


def triangle_collider(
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
    exact: cython.bint,
    gap: GapRef,
    work: WorkspaceRef,
) -> cython.bint:
    """For two shapes of which neither is convex: test each triangle of the first."""
    corners: Vectors
    region: AABB = shape_aabb(cython.address(b.shape), b.pose.relative_to(a.pose))
    region = region.expanded(margin + TOUCH_PRECISION * a.shape.radius)
    list_triangle_corners(a, region, cython.address(corners), work)
    part: Collider
    found: Gap
    index: cython.int
    for index in range(0, corners.size(), 3):
        triangle_collider(cython.address(part), a, cython.address(corners), index)
        if (
            _find_ordered(cython.address(part), b, margin, exact, cython.address(found), work)
            and found.separation < gap.separation
        ):
            gap[0] = found
            if not exact:
                break
    return gap.separation < 1e300
