"""The time at which a collider on a curved path gets too deep into another.

It uses conservative advancement (Mirtich, 1996) in the frame of the obstacle, which may be moving
too. Two things are too deep: a little more penetration than at the start, and a centre that comes
near the obstacle's surface. The second rule holds however the penetration adds up over many steps,
and so keeps a body on its own side of a thin wall.
"""

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.velora_core.kernel.base.algebra import (
    AABB,
    Pose,
    Vec3,
    aabb_around,
    splat3,
    vec3,
)
from cython.cimports.velora_core.kernel.bodies.integration import last_displacement
from cython.cimports.velora_core.kernel.collision.aabbs import angular_travel_of
from cython.cimports.velora_core.kernel.collision.narrow_phase import init_shape_pair
from cython.cimports.velora_core.kernel.collision.triangle_culling import gather_triangles
from cython.cimports.velora_core.kernel.geometry.gjk import signed_distance
from cython.cimports.velora_core.kernel.geometry.mesh import load_triangle, normal_of
from cython.cimports.velora_core.kernel.geometry.series import quat_exp
from cython.cimports.velora_core.kernel.geometry.support import incenter, separation_along
from cython.cimports.velora_core.kernel.geometry.types import (
    MESH,
    PLANE,
    SPHERE,
    TRIANGLE,
    Gap,
    MeshRef,
    Shape,
    ShapePair,
    ShapePairRef,
    ShapeRef,
)
from cython.cimports.velora_core.kernel.state.bodies import BodyRef
from cython.cimports.velora_core.kernel.state.contacts import (
    BodyPath,
    BodyPathRef,
    SweepRef,
    WorkspaceRef,
)
from cython.cimports.velora_core.kernel.tolerances.collision import (
    CCD_CLEARANCE,
    CCD_HIT_FRACTION,
    CCD_ITERATIONS,
    CCD_PENETRATION,
    CCD_SHEET_DEPTH,
)
from cython.cimports.velora_core.kernel.tolerances.geometry import CLEARANCE


def path_of(body: BodyRef) -> BodyPath:
    """Its path in the last step, at constant linear and angular velocity."""
    if not body.awake:
        return straight_path(body, body.pose, splat3(0))
    path: BodyPath = straight_path(body, body.previous, last_displacement(body))
    path.turn = body.delta_rotation
    return path


def straight_path(body: BodyRef, start: Pose, displacement: Vec3) -> BodyPath:
    path: BodyPath
    path.rotation, path.center = start.rotation, start.apply(body.local_center)
    path.local_center, path.displacement, path.turn = body.local_center, displacement, splat3(0)
    return path


def pose_along(path: BodyPathRef, fraction: float) -> Pose:
    pose: Pose
    pose.rotation = path.rotation
    if fraction > 0 and path.turn.length_squared() > 0:
        pose.rotation = (quat_exp(path.turn * fraction) * path.rotation).normalized()
    pose.position = path.center + path.displacement * fraction
    pose.position -= pose.rotation.apply(path.local_center)
    return pose


def sweep_collider(sweep: SweepRef, work: WorkspaceRef) -> cython.void:
    """Update `sweep.hit` if `sweep.collider` hits `sweep.other` earlier."""
    shape: ShapeRef = cython.address(sweep.other.shape)
    _bound_acceleration(sweep)
    sweep.start = _relative_pose(sweep, 0)
    radius: float = sweep.collider.shape.radius + sweep.collider.shape.rounding
    region: AABB = aabb_around(
        sweep.start.position, splat3(radius + 0.125 * sweep.origin_acceleration)
    ).swept(_relative_pose(sweep, 1).position - sweep.start.position)
    if shape.kind < MESH:
        if shape.kind == PLANE or region.overlaps(
            aabb_around(shape.middle, shape.half + splat3(shape.rounding))
        ):
            _sweep_convex(sweep, shape)
        return
    mesh: MeshRef = gather_triangles(sweep.other, region, work)
    triangle: Shape
    index: cython.int
    for index in work.triangles:
        load_triangle(mesh, index, cython.address(triangle))
        height: float = normal_of(mesh, index).dot(sweep.start.position - triangle.inside)
        if not mesh.one_sided or height >= 0:
            _sweep_convex(sweep, cython.address(triangle))


def _bound_acceleration(sweep: SweepRef) -> cython.void:
    """Bound the second derivative of the paths of the collider's origin and of its surface."""
    turn: Vec3 = sweep.path.turn
    lever: Vec3 = sweep.collider.local.position - sweep.path.local_center
    lever = sweep.path.rotation.apply(lever)
    origin_travel: float = turn.cross(lever).length()
    angular_travel: float = angular_travel_of(sweep.collider, turn)
    sweep.origin_acceleration = turn.length() * origin_travel
    sweep.surface_acceleration = turn.length() * angular_travel
    # The centrifugal and Coriolis terms of the obstacle's turning frame.
    angle: float = sweep.other_path.turn.length()
    if angle > 0:
        speed: float = (sweep.path.displacement - sweep.other_path.displacement).length()
        speed += origin_travel
        distance: float = (sweep.path.center + lever - sweep.other_path.center).length() + speed
        sweep.origin_acceleration += angle * (angle * distance + 2 * speed)
        sweep.surface_acceleration += angle * (
            angle * sweep.collider.shape.radius + 2 * angular_travel
        )
    sweep.surface_acceleration += sweep.origin_acceleration


def _sweep_convex(sweep: SweepRef, obstacle: ShapeRef) -> cython.void:
    """Sweep the collider's shape, and then its centre if the shape's limit does not protect it."""
    own: ShapeRef = cython.address(sweep.collider.shape)
    backing: float = 1e300 if obstacle.kind == PLANE else sweep.other.shape.thickness
    depth: float = CCD_PENETRATION * max(own.thickness, min(backing, CCD_SHEET_DEPTH * own.radius))
    storage: ShapePair
    shapes: ShapePairRef = cython.address(storage)
    init_shape_pair(shapes, sweep.collider, sweep.other, sweep.start, own.thickness)
    shapes.b = obstacle
    gap: Gap
    gap.normal = (obstacle.inside - shapes.origin).normalized_or(vec3(0, -1, 0))
    signed_distance(shapes, 1e300, cython.address(gap))
    start: float = min(gap.separation, 0.0)
    _advance(sweep, shapes, gap, splat3(0), start - depth, start)

    # A sheet's centre may sink into a solid obstacle, which will still push it back out.
    clearance: float = CCD_CLEARANCE * own.thickness
    if obstacle.kind != TRIANGLE:
        clearance -= 2 * (depth - CCD_PENETRATION * own.thickness)
    if obstacle.kind == PLANE or 0.5 * own.thickness + start - depth >= clearance:
        return
    center: Shape
    center.kind, center.rounding, center.radius, center.thickness = SPHERE, 0, 0, 0
    center.half = center.middle = center.inside = splat3(0)
    offset: Vec3 = incenter(own)
    shapes.a, shapes.vertex_a = cython.address(center), 0
    _place(shapes, sweep.start, offset)
    signed_distance(shapes, 1e300, cython.address(gap))
    if gap.separation > min(clearance, 0.0) + CLEARANCE * own.thickness:
        least: float = min(clearance, 0.5 * gap.separation)
        # Lifting it above its start would also lift whatever presses it down.
        margin: float = CCD_CLEARANCE * own.thickness
        _advance(
            sweep, shapes, gap, offset, least, min(least + margin, max(gap.separation, margin))
        )


def _advance(
    sweep: SweepRef, shapes: ShapePairRef, gap: Gap, offset: Vec3, least: float, restored: float
) -> cython.void:
    """Record when the separation falls to `least`, if that is the earliest hit so far.

    `gap` is that at the start. The hit's `depenetration` brings the separation back to `restored`.
    """
    tolerance: float = CCD_HIT_FRACTION * (min(restored, gap.separation) - least)
    fraction: float = 0
    _attempt: cython.int
    for _attempt in range(CCD_ITERATIONS):
        room: float = gap.separation - least
        if room < tolerance:
            break
        # Over a time t a path deviates from its chord by at most a t^2 / 8. Choose t so that this
        # is half the room left.
        advance: float = min(1 - fraction, sqrt(4 * room / (sweep.surface_acceleration + 1e-300)))
        deviation: float = 0.125 * sweep.surface_acceleration * advance * advance
        _place(shapes, _relative_pose(sweep, fraction + advance), offset)
        closing: float = gap.separation - separation_along(shapes, gap.normal)
        if closing > room - deviation:
            advance *= (room - deviation) / closing
            _place(shapes, _relative_pose(sweep, fraction + advance), offset)
        fraction += advance
        if fraction > sweep.hit.fraction or fraction > 1 - 1e-12:
            return
        signed_distance(shapes, 1e300, cython.address(gap))
    # Break ties by serial number: the order in which the trees list obstacles is not saved.
    if fraction < sweep.hit.fraction or sweep.other.serial < sweep.hit.obstacle.serial:
        sweep.hit.fraction, sweep.hit.obstacle = fraction, sweep.other
        sweep.hit.normal = sweep.other.pose.rotation.apply(gap.normal)
        sweep.hit.depenetration = max(0.0, restored - gap.separation)
        sweep.hit.allowed_depth, sweep.hit.size = restored - least, shapes.size


def _relative_pose(sweep: SweepRef, fraction: float) -> Pose:
    frame: Pose = sweep.other.pose
    if sweep.other_moves:
        frame = pose_along(cython.address(sweep.other_path), fraction) * sweep.other.local
    pose: Pose = pose_along(cython.address(sweep.path), fraction) * sweep.collider.local
    return pose.relative_to(frame)


def _place(shapes: ShapePairRef, pose: Pose, offset: Vec3) -> cython.void:
    shapes.axes = pose.rotation.matrix()
    shapes.origin = pose.position + shapes.axes.apply(offset)
