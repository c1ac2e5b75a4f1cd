"""Continuous collision detection (CCD): stops a fast body where its path went too deep.

Speculative contacts already handle straight motion. This runs after the solver, and prevents the
tunnelling that they cannot: of a body that spins, or is deflected or hit during the step. It uses
conservative advancement (Mirtich, 1996) in the frame of the obstacle, which may be moving too.
"""

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.velora_core.kernel.base.algebra import (
    AABB,
    IntsRef,
    Pose,
    PoseRef,
    Vec3,
    aabb_around,
    splat3,
    vec3,
)
from cython.cimports.velora_core.kernel.bodies.integration import last_displacement, move_back
from cython.cimports.velora_core.kernel.bodies.pair_keys import collider_pair_key
from cython.cimports.velora_core.kernel.bodies.work_order import prefetch_bodies
from cython.cimports.velora_core.kernel.bodies.workers import collision_pool, workspace_of
from cython.cimports.velora_core.kernel.collision.aabbs import angular_travel_of
from cython.cimports.velora_core.kernel.collision.broad_phase_trees import find_colliders
from cython.cimports.velora_core.kernel.collision.convex_mesh import gather_triangles
from cython.cimports.velora_core.kernel.collision.filters import can_collide
from cython.cimports.velora_core.kernel.collision.narrow_phase import init_shape_pair
from cython.cimports.velora_core.kernel.geometry.features import shape_aabb
from cython.cimports.velora_core.kernel.geometry.gjk import signed_distance
from cython.cimports.velora_core.kernel.geometry.mesh import load_triangle, normal_of
from cython.cimports.velora_core.kernel.geometry.series import quat_exp
from cython.cimports.velora_core.kernel.geometry.support import separation_along
from cython.cimports.velora_core.kernel.geometry.types import (
    CUSTOM,
    MESH,
    PLANE,
    Gap,
    MeshRef,
    Shape,
    ShapePair,
    ShapePairRef,
    ShapeRef,
)
from cython.cimports.velora_core.kernel.state.bodies import (
    DYNAMIC,
    HAS_AABB_OVERLAP,
    BodyRef,
    ColliderRef,
)
from cython.cimports.velora_core.kernel.state.contacts import PairRef, Sweep, SweepRef, WorkspaceRef
from cython.cimports.velora_core.kernel.state.world import WorldRef, parallel_for_world
from cython.cimports.velora_core.kernel.tolerances.collision import (
    CCD_HIT_FRACTION,
    CCD_ITERATIONS,
    CCD_PENETRATION,
    CCD_SHEET_DEPTH,
    CCD_SKIP_FRACTION,
    CCD_TRAVEL,
)
from cython.cimports.velora_core.kernel.tuning import SEARCH_GRAIN


def finish_body_move(world: WorldRef, slot: cython.int) -> cython.void:
    """Call once a dynamic body has moved: apply its depenetration, and flag it if it needs CCD."""
    body: BodyRef = world.bodies.ref(slot)
    if body.depenetration.length_squared() > 0:
        pose: Pose = body.pose
        pose.position += body.depenetration
        move_back(world, body, pose)
        body.depenetration = splat3(0)
    world.flagged[slot] = body.fast = _moved_fast(world, body)


def solve_ccd(world: WorldRef) -> cython.void:
    """Sweep the flagged bodies. None is swept against another, so their order does not matter."""
    world.fast.clear()
    slot: cython.int
    for slot in world.island_bodies:
        if world.flagged[slot]:
            world.fast.append(slot)
    parallel_for_world(
        collision_pool(world), _sweep_bodies_task, world, 0, world.fast.size(), SEARCH_GRAIN
    )


def _sweep_bodies_task(
    world: WorldRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    pose: Pose
    index: cython.int
    for index in range(first, end):
        prefetch_bodies(world, world.fast.ref(index), end - index)
        body: BodyRef = world.bodies.ref(world.fast[index])
        if _can_skip_sweep(world, world.fast[index]):
            continue
        if _find_safe_pose(world, body, cython.address(pose), workspace_of(world, worker)):
            move_back(world, body, pose)


def _can_skip_sweep(world: WorldRef, slot: cython.int) -> cython.bint:
    """Whether nothing overlapped its swept AABBs, and it ended the step almost within them."""
    if world.body_flags[slot] & HAS_AABB_OVERLAP:
        return False
    body: BodyRef = world.bodies.ref(slot)
    bulge: float = 0.125 * body.delta_rotation.length_squared() * body.radius
    slot = body.first_collider
    while slot >= 0:
        collider: ColliderRef = world.colliders.ref(slot)
        margin: float = CCD_SKIP_FRACTION * CCD_PENETRATION * collider.shape.thickness - bulge
        reached: AABB = shape_aabb(cython.address(collider.shape), collider.pose)
        if margin < 0 or not collider.swept_aabb.expanded(margin).contains(reached):
            return False
        slot = collider.next
    return True


def _moved_fast(world: WorldRef, body: BodyRef) -> cython.bint:
    """Whether the step just taken moved some collider of the body far for its thickness."""
    motion: float = last_displacement(body).length()
    slot: cython.int = body.first_collider
    while slot >= 0:
        collider: ColliderRef = world.colliders.ref(slot)
        origin_travel: float = body.delta_rotation.cross(
            collider.pose.position - body.center
        ).length()
        travel: float = motion + origin_travel + angular_travel_of(collider, body.delta_rotation)
        if travel > CCD_TRAVEL * collider.shape.thickness and not collider.trigger:
            return True
        slot = collider.next
    return False


def _pose_during_step(body: BodyRef, fraction: float) -> Pose:
    """Its pose at a fraction of the last step, at constant linear and angular velocity."""
    if not body.awake:
        return body.pose
    if fraction <= 0:
        return body.previous
    pose: Pose
    pose.rotation = (quat_exp(body.delta_rotation * fraction) * body.previous.rotation).normalized()
    pose.position = body.center - last_displacement(body) * (1 - fraction)
    pose.position -= pose.rotation.apply(body.local_center)
    return pose


def _find_safe_pose(
    world: WorldRef, body: BodyRef, pose: PoseRef, work: WorkspaceRef
) -> cython.bint:
    """Whether the step took the body too deep into something. If so, sets a safe `pose`."""
    storage: Sweep
    sweep: SweepRef = cython.address(storage)
    sweep.body = body
    sweep.obstacle = cython.NULL
    sweep.fraction = 1
    path: AABB = aabb_around(body.center, splat3(body.radius)).swept(-last_displacement(body))
    found: IntsRef = cython.address(work.found)
    find_colliders(world, path, found)
    other: cython.int
    for other in found[0]:
        sweep.other = world.colliders.ref(other)
        sweep.other_body = world.bodies.ref(sweep.other.body)
        slot: cython.int = body.first_collider
        while slot >= 0 and sweep.other.swept_aabb.overlaps(path):
            sweep.collider = world.colliders.ref(slot)
            if _blocks(world, sweep):
                _sweep_collider(sweep, work)
            slot = sweep.collider.next
    if not sweep.obstacle:
        return False
    # After the time of impact the body moves with the obstacle, and its penetration is undone.
    carrier: BodyRef = world.bodies.ref(sweep.obstacle.body)
    at_hit: Pose = _pose_during_step(body, sweep.fraction)
    pose[0] = carrier.pose * at_hit.relative_to(_pose_during_step(carrier, sweep.fraction))
    pose.rotation = pose.rotation.normalized()
    pose.position += sweep.obstacle.pose.rotation.apply(sweep.depenetration)
    return True


def _blocks(world: WorldRef, sweep: SweepRef) -> cython.bint:
    """Whether to sweep against `sweep.other`.

    Immovable and sleeping bodies count. So does a slow dynamic one that the solver had no contact
    with.
    """
    if sweep.collider.shape.kind == CUSTOM or not can_collide(world, sweep.collider, sweep.other):
        return False
    if sweep.other_body.ground_body == sweep.collider.body + 1:
        return False
    if sweep.other_body.kind != DYNAMIC or not sweep.other_body.awake:
        return True
    if sweep.other_body.fast:
        return False
    pair: PairRef = world.pairs.find(collider_pair_key(sweep.collider, sweep.other))
    return not pair or pair.manifold_count == 0


def _sweep_collider(sweep: SweepRef, work: WorkspaceRef) -> cython.void:
    shape: ShapeRef = cython.address(sweep.other.shape)
    _bound_acceleration(sweep)
    if shape.kind < MESH:
        _time_of_impact(sweep, shape)
        return
    radius: float = sweep.collider.shape.radius + sweep.collider.shape.rounding
    start: Vec3 = _relative_pose(sweep, 0).position
    end: Vec3 = _relative_pose(sweep, 1).position
    path: AABB = aabb_around(start, splat3(radius + 0.125 * sweep.origin_acceleration)).swept(
        end - start
    )
    mesh: MeshRef = gather_triangles(sweep.other, path, work)
    triangle: Shape
    index: cython.int
    for index in work.triangles:
        load_triangle(mesh, index, cython.address(triangle))
        if not mesh.one_sided or normal_of(mesh, index).dot(start - triangle.inside) >= 0:
            _time_of_impact(sweep, cython.address(triangle))


def _bound_acceleration(sweep: SweepRef) -> cython.void:
    """Bound the second derivative of the paths of the collider's origin and of its surface."""
    body: BodyRef = sweep.body
    origin_travel: float = body.delta_rotation.cross(
        sweep.collider.pose.position - body.center
    ).length()
    angular_travel: float = angular_travel_of(sweep.collider, body.delta_rotation)
    sweep.origin_acceleration = body.delta_rotation.length() * origin_travel
    sweep.surface_acceleration = body.delta_rotation.length() * angular_travel
    if sweep.other_body.awake:
        # The centrifugal and Coriolis terms of the obstacle's turning frame.
        delta_rotation: float = sweep.other_body.delta_rotation.length()
        speed: float = (
            last_displacement(body) - last_displacement(sweep.other_body)
        ).length() + origin_travel
        distance: float = (sweep.collider.pose.position - sweep.other_body.center).length() + speed
        sweep.origin_acceleration += delta_rotation * (delta_rotation * distance + 2 * speed)
        sweep.surface_acceleration += delta_rotation * (
            delta_rotation * sweep.collider.shape.radius + 2 * angular_travel
        )
    sweep.surface_acceleration += sweep.origin_acceleration


def _time_of_impact(sweep: SweepRef, shape: ShapeRef) -> cython.void:
    """Record when the collider gets too deep in `shape`, if that is the earliest hit so far."""
    own: ShapeRef = cython.address(sweep.collider.shape)
    backing: float = 1e300 if shape.kind == PLANE else sweep.other.shape.thickness
    depth: float = CCD_PENETRATION * max(own.thickness, min(backing, CCD_SHEET_DEPTH * own.radius))
    storage: ShapePair
    shapes: ShapePairRef = cython.address(storage)
    _shapes_at(sweep, shape, 0, shapes)
    gap: Gap
    gap.normal = (shape.inside - shapes.origin).normalized_or(vec3(0, -1, 0))
    signed_distance(shapes, 1e300, cython.address(gap))
    start_separation: float = min(gap.separation, 0.0)
    fraction: float = 0
    _attempt: cython.int
    for _attempt in range(CCD_ITERATIONS):
        room: float = gap.separation - (start_separation - depth)
        if room < CCD_HIT_FRACTION * depth:
            break
        # Over a time t a path deviates from its chord by at most a t^2 / 8. Choose t so that this
        # is half the room left.
        advance: float = min(1 - fraction, sqrt(4 * room / (sweep.surface_acceleration + 1e-300)))
        deviation: float = 0.125 * sweep.surface_acceleration * advance * advance
        _shapes_at(sweep, shape, fraction + advance, shapes)
        closing: float = gap.separation - separation_along(shapes, gap.normal)
        if closing > room - deviation:
            advance *= (room - deviation) / closing
            _shapes_at(sweep, shape, fraction + advance, shapes)
        fraction += advance
        if fraction > sweep.fraction or fraction > 1 - 1e-12:
            return
        signed_distance(shapes, 1e300, cython.address(gap))
    # Break ties by serial number: the order in which the trees list obstacles is not saved.
    if fraction < sweep.fraction or sweep.other.serial < sweep.obstacle.serial:
        sweep.fraction, sweep.obstacle = fraction, sweep.other
        sweep.depenetration = gap.normal * min(0.0, gap.separation - start_separation)


def _relative_pose(sweep: SweepRef, fraction: float) -> Pose:
    frame: Pose = sweep.other.pose
    if sweep.other_body.awake:
        frame = _pose_during_step(sweep.other_body, fraction) * sweep.other.local
    return (_pose_during_step(sweep.body, fraction) * sweep.collider.local).relative_to(frame)


def _shapes_at(
    sweep: SweepRef, shape: ShapeRef, fraction: float, shapes: ShapePairRef
) -> cython.void:
    size: float = sweep.collider.shape.thickness
    init_shape_pair(shapes, sweep.collider, sweep.other, _relative_pose(sweep, fraction), size)
    shapes.b = shape
