"""A body's ground: the test for being grounded, rolling without slip, and the floor constraint.

A body's *floor* is a height that it cannot fall below, with or without a collider there.
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Pose, Vec3, Vec3Ref, splat3
from cython.cimports.velora_core.kernel.bodies.integration import (
    apply_axis_locks,
    gravity_of,
    set_pose,
    velocity_at,
)
from cython.cimports.velora_core.kernel.collision.manifolds import (
    is_touching,
    manifold_to_world,
    pair_size,
)
from cython.cimports.velora_core.kernel.collision.turning import belt_velocity
from cython.cimports.velora_core.kernel.geometry.support import support
from cython.cimports.velora_core.kernel.geometry.types import CUSTOM, SPHERE
from cython.cimports.velora_core.kernel.state.bodies import DYNAMIC, BodyRef, ColliderRef
from cython.cimports.velora_core.kernel.state.contacts import ManifoldRef, PairRef, WorldManifold
from cython.cimports.velora_core.kernel.state.solver import FloorConstraintRef, SolverRef
from cython.cimports.velora_core.kernel.state.world import WorldRef, world_of
from cython.cimports.velora_core.kernel.tolerances.bodies import (
    FLOOR_MARGIN,
    NO_FLOOR,
    SUPPORT_COSINE,
)
from cython.cimports.velora_core.kernel.tolerances.collision import TOUCH_DISTANCE
from cython.cimports.velora_core.kernel.tolerances.geometry import SLOP


def stands_on(world: WorldRef, pair: PairRef, slot: cython.int, normal: Vec3Ref) -> cython.bint:
    """Whether the pair is ground to the body in `slot`.

    If so, `normal` points up out of the ground.
    """
    body: BodyRef = world.bodies.ref(slot)
    up: Vec3 = (-gravity_of(world, body)).normalized_or(world.up)
    world_manifold: WorldManifold
    index: cython.int
    for index in range(world.contacts[pair.contact].manifolds.size()):
        manifold: ManifoldRef = world.contacts[pair.contact].manifolds.ref(index)
        manifold_to_world(world, pair, manifold, cython.address(world_manifold))
        normal[0] = -world_manifold.normal if slot == pair.body_a else world_manifold.normal
        if normal.dot(up) >= body.min_ground_cosine and is_touching(
            manifold, cython.address(world_manifold), SLOP * pair_size(world, pair)
        ):
            return True
    return False


def update_ground_contacts(world: WorldRef) -> cython.void:
    """Give rolling bodies the angular velocity of no slip, and set `Body.has_fixed_support`."""
    index: cython.int
    for index in world.awake:
        world.bodies[index].has_fixed_support = False
    for index in world.touching:
        pair: PairRef = world.pairs.ref(index)
        _update_ground_contact(world, pair, pair.a, pair.b)
        _update_ground_contact(world, pair, pair.b, pair.a)


def _update_ground_contact(
    world: WorldRef, pair: PairRef, slot: cython.int, other: cython.int
) -> cython.void:
    collider: ColliderRef = world.colliders.ref(slot)
    body: BodyRef = world.bodies.ref(collider.body)
    ground: BodyRef = world.bodies.ref(world.colliders[other].body)
    normal: Vec3
    index: cython.int
    if ground.kind != DYNAMIC and body.floor > NO_FLOOR:
        for index in range(world.contacts[pair.contact].manifolds.size()):
            normal = world.contacts[pair.contact].manifolds[index].normal.unpack()
            rise: float = world.colliders[pair.b].pose.rotation.apply(normal).dot(world.up)
            body.has_fixed_support |= (-rise if slot == pair.a else rise) > SUPPORT_COSINE
    if (
        body.rolls
        and body.kind == DYNAMIC
        and collider.shape.kind == SPHERE
        and stands_on(world, pair, collider.body, cython.address(normal))
    ):
        point: Vec3 = collider.pose.position - normal * collider.shape.rounding
        slip: Vec3 = velocity_at(body, point) - velocity_at(ground, point)
        slip -= belt_velocity(world.colliders.ref(other), normal)
        height: float = max((body.center - point).dot(normal), collider.shape.rounding)
        body.angular_velocity += normal.cross(slip) * (1 / height)
        apply_axis_locks(body)


def _is_near_floor(world: WorldRef, body: BodyRef, within: float) -> cython.bint:
    height: float = body.center.dot(world.up) - body.radius - body.floor
    return height <= within and body.linear_factor.dot(world.up) != 0


def add_floor_constraint(solver: SolverRef, body: BodyRef) -> cython.void:
    """If the body is near its floor, add a constraint, so that it can carry other bodies there."""
    world: WorldRef = world_of(solver)
    if _is_near_floor(world, body, body.radius + 2 * body.velocity.length() * world.dt):
        floor: FloorConstraintRef = solver.floor_constraints.add()
        floor.row, floor.island = (
            body.row,
            world.island_of[body - world.bodies.ref(0)],
        )
        floor.gap = _lowest(world, body) - body.floor


def clamp_to_floor(world: WorldRef, body: BodyRef) -> cython.void:
    """Lift a body that has fallen through its floor, and stop its fall."""
    body.on_floor = False
    near: float = TOUCH_DISTANCE * body.radius
    if not _is_near_floor(world, body, near):
        return
    depth: float = body.floor - _lowest(world, body)
    body.on_floor = depth >= -near
    if depth > 0:
        pose: Pose = body.pose
        pose.position += world.up * depth
        set_pose(world, body, pose)
        body.velocity += world.up * max(0.0, -body.velocity.dot(world.up))


def _lowest(world: WorldRef, body: BodyRef) -> float:
    """The height of its lowest solid point, or of its centre if it has none."""
    lowest: float = 1e300
    slot: cython.int = body.first_collider
    while slot >= 0:
        collider: ColliderRef = world.colliders.ref(slot)
        if collider.layers != 0 and not collider.trigger:
            vertex: cython.int = 0
            down: Vec3 = collider.pose.rotation.apply_inverse(-world.up)
            point: Vec3 = support(cython.address(collider.shape), down, cython.address(vertex))
            point += collider.shape.middle if collider.shape.kind == CUSTOM else splat3(0)
            height: float = collider.pose.apply(point).dot(world.up) - collider.shape.rounding
            lowest = min(
                lowest, height + body.has_fixed_support * FLOOR_MARGIN * collider.shape.thickness
            )
        slot = collider.next
    return lowest if lowest < 1e300 else body.center.dot(world.up)
