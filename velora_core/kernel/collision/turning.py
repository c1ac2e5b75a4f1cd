"""How far a pair's contacts turn in a step, and what the solver must do to follow them.

A slight turn is followed to second order: see solver/contact_motion.py. A large one needs the
narrow phase again within the step: see solver/collision_steps.py.
"""

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.velora_core.kernel.base.algebra import Quat, Vec3, vec3
from cython.cimports.velora_core.kernel.bodies.integration import velocity_at
from cython.cimports.velora_core.kernel.collision.debris import is_debris_pair
from cython.cimports.velora_core.kernel.collision.ghost_contacts import is_polyhedron
from cython.cimports.velora_core.kernel.collision.manifolds import is_compound, is_loaded, pair_size
from cython.cimports.velora_core.kernel.geometry.types import (
    BOX,
    CAPSULE,
    CONE,
    CUSTOM,
    CYLINDER,
    HULL,
    MESH,
    PLANE,
    SPHERE,
    ShapeRef,
)
from cython.cimports.velora_core.kernel.state.bodies import DYNAMIC, BodyRef, ColliderRef
from cython.cimports.velora_core.kernel.state.contacts import ManifoldRef, PairRef
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.geometry import SLOP
from cython.cimports.velora_core.kernel.tolerances.solver import MAX_SUBSTEP_LEVEL
from cython.cimports.velora_core.kernel.tolerances.turning import (
    AXIAL_SPIN_WEIGHT,
    COARSE_HULL,
    FINE_FACET_COSINE,
    FINE_FACET_SUBSTEPS,
    FREE_TURN_WEIGHT,
    MAX_BOUNCE_TRAVEL,
    MAX_TENSION_PHASE,
    MAX_TURN,
    MIN_PATH_DEVIATION,
    MIN_RIM_SINE_SQUARED,
    TUMBLING_SHARE,
)


def turn_of(collider: ColliderRef, lever: Vec3, swing: float) -> float:
    """The part of a collider's `spin` that moves its contacts, in radians.

    `lever` leads to it from the centre of mass, and `swing` is its `angular_travel_of`.
    """
    if collider.shape.kind == SPHERE:
        offset: float = lever.length()
        return collider.spin * offset / max(offset, SLOP * collider.shape.rounding)
    if collider.shape.kind in (CAPSULE, CYLINDER, CONE):
        tilt: float = swing / max(collider.shape.radius, lever.length(), 1e-300)
        orbit: float = min(1.0, lever.length() / collider.shape.thickness)
        return max(tilt, collider.spin * max(orbit, AXIAL_SPIN_WEIGHT))
    return collider.spin


def measure_turning(world: WorldRef, pair: PairRef) -> cython.void:
    """Set `collision_level`, `has_motion` and `meets_facet`, for a pair that has manifolds."""
    a: ColliderRef = world.colliders.ref(pair.a)
    b: ColliderRef = world.colliders.ref(pair.b)
    level: cython.int = 0
    has_motion: cython.bint = is_conveyor(a) or is_conveyor(b)
    is_debris: cython.bint = is_debris_pair(a, b)  # whose contacts are brief, and may overlap
    if a.spin + b.spin > 0 and not is_debris:
        has_motion = has_motion or _curves(world, pair)
        if max(a.turn, b.turn) > MAX_TURN or _has_rim(a) or _has_rim(b):
            normal: Vec3 = b.pose.rotation.apply(pair.manifolds[0].normal.unpack())
            turn: float = max(
                _lasting_turn(world, a, b, normal), _lasting_turn(world, b, a, normal)
            )
            level = _level_for(turn, MAX_TURN)
    meets_facet: cython.bint = (
        pair.manifold_count > 1 and b.shape.kind >= MESH and _meets_fine_facet(world, pair)
    )
    if not is_debris and (
        (pair.a_dynamic and is_compound(world, world.bodies.ref(pair.body_a)))
        or (pair.b_dynamic and is_compound(world, world.bodies.ref(pair.body_b)))
    ):
        level = max(level, _tension_level(world, pair))
    if a.restitution + b.restitution > 0:
        level = max(level, _bounce_level(world, pair))
    # A needless write would evict the pair from other workers' caches.
    if (
        pair.collision_level != level
        or pair.has_motion != has_motion
        or pair.meets_facet != meets_facet
    ):
        pair.collision_level, pair.has_motion, pair.meets_facet = level, has_motion, meets_facet


def _level_for(change: float, most: float) -> cython.int:
    """The least collision level at which a change per step is at most `most` per collision step."""
    level: cython.int = 0
    while change > most and level < MAX_SUBSTEP_LEVEL:
        change *= 0.5
        level += 1
    return level


def _bounce_level(world: WorldRef, pair: PairRef) -> cython.int:
    """The collision level that resolves the time of a fast bounce.

    A body bounces only once in a collision step, and all of an island's bounces leave at the time
    of the last. A ball in a corner would lose much of its travel by that.
    """
    travel: Vec3 = _travel_over_b(world, pair)
    most: float = MAX_BOUNCE_TRAVEL * pair_size(world, pair)
    fastest: float = 0
    index: cython.int
    for index in range(pair.manifold_count if travel.length_squared() > most * most else 0):
        closing: float = travel.dot(pair.manifolds[index].normal.unpack())
        if closing > pair.manifolds[index].points[0].separation:
            fastest = max(fastest, closing)
    return _level_for(fastest, most)


def _travel_over_b(world: WorldRef, pair: PairRef) -> Vec3:
    """How far a's origin moves against b in this step, in b's axes."""
    at: Vec3 = world.colliders[pair.a].pose.position
    velocity: Vec3 = velocity_at(world.bodies.ref(pair.body_a), at)
    velocity -= velocity_at(world.bodies.ref(pair.body_b), at)
    return world.colliders[pair.b].pose.rotation.apply_inverse(velocity) * world.dt


def _tension_level(world: WorldRef, pair: PairRef) -> cython.int:
    """The collision level that resolves the swinging of a body which a contact pulls on.

    A force F that pulls on a lever r, as in a chain, turns the body back with omega^2 = F r / I.
    The solver keeps the lever for a whole collision step, which is unstable from omega * dt = 2.
    """
    a: BodyRef = world.bodies.ref(pair.body_a)
    b: BodyRef = world.bodies.ref(pair.body_b)
    to_world: Quat = world.colliders[pair.b].pose.rotation
    pull_a: float = 0
    pull_b: float = 0
    index: cython.int
    point: cython.int
    for index in range(pair.manifold_count):
        manifold: ManifoldRef = pair.manifolds + index
        for point in range(manifold.count):
            if manifold.forces[point] > 0:
                force: Vec3 = to_world.apply(manifold.normal.unpack()) * manifold.forces[point]
                at: Vec3 = to_world.apply(manifold.points[point].offset.unpack())
                at += world.colliders[pair.a].pose.position
                pull_a -= force.dot(at - a.center)
                pull_b += force.dot(at - b.center)
    squared: float = max(pull_a * _mean_inverse_inertia(a), pull_b * _mean_inverse_inertia(b))
    return _level_for(sqrt(max(squared, 0.0)) * world.dt, MAX_TENSION_PHASE)


def _mean_inverse_inertia(body: BodyRef) -> float:
    if body.kind != DYNAMIC:
        return 0
    return (body.inverse_inertia.xx + body.inverse_inertia.yy + body.inverse_inertia.zz) / 3


def is_conveyor(collider: ColliderRef) -> cython.bint:
    return collider.surface_velocity.length_squared() > 0


def belt_velocity(collider: ColliderRef, normal: Vec3) -> Vec3:
    """The part of its surface velocity that lies along the surface, in world axes."""
    return collider.pose.rotation.apply(collider.surface_velocity).reject(normal)


def _has_rim(collider: ColliderRef) -> cython.bint:
    return collider.shape.kind in (CYLINDER, CONE) and collider.spin > 0


def _curves(world: WorldRef, pair: PairRef) -> cython.bint:
    """Whether the pair carries a load along a path that is noticeably curved within the step."""
    a: ColliderRef = world.colliders.ref(pair.a)
    b: ColliderRef = world.colliders.ref(pair.b)
    if a.turn + b.spin == 0 and b.shape.kind >= PLANE:
        return False
    if a.shape.kind == CUSTOM or b.shape.kind == CUSTOM:
        return False  # its curvature is not known
    carried: cython.bint = (a.spin > 0 and not pair.a_dynamic) or (
        b.spin > 0 and not pair.b_dynamic
    )
    if not (carried or _has_rim(a) or _has_rim(b)):
        if _only_tumbles(world, a) and _only_tumbles(world, b):
            return False
        travel: Vec3 = world.bodies[pair.body_a].velocity - world.bodies[pair.body_b].velocity
        deviation: float = (a.spin + b.spin) * (travel.length() * world.dt + a.angular_travel)
        if deviation < MIN_PATH_DEVIATION * pair_size(world, pair):
            return False
    return is_loaded(world.contacts.ref(pair.contact))


def _only_tumbles(world: WorldRef, collider: ColliderRef) -> cython.bint:
    """Whether its contacts do not turn, or it is a coarse shape whose turning is mere tumbling.

    That ends in an impact at each edge, which loses far more than a straight path could add.
    """
    if collider.turn == 0:
        return True
    shape: ShapeRef = cython.address(collider.shape)
    if shape.kind == CAPSULE:  # its spin about its axis moves no contact
        return collider.angular_travel < TUMBLING_SHARE * collider.travel.length()
    if not (
        shape.kind == BOX or (shape.kind == HULL and shape.hull.vertices.size() <= COARSE_HULL)
    ):
        return False
    body: BodyRef = world.bodies.ref(collider.body)
    tumbling: float = TUMBLING_SHARE * TUMBLING_SHARE * body.velocity.length_squared()
    return body.angular_velocity.length_squared() * body.radius * body.radius < tumbling


def _meets_fine_facet(world: WorldRef, pair: PairRef) -> cython.bint:
    """Whether a round shape runs onto the next facet of a finely divided hollow in this step.

    That facet takes the load for a whole substep, part of it too early, which brakes the body. On
    fine facets that loses more than the impact does, unless the substeps are short.
    """
    if is_polyhedron(world.colliders[pair.a].shape.kind):
        return False
    travel: Vec3 = _travel_over_b(world, pair)
    # A facet that is met faster takes more in its impact.
    gentle: float = FINE_FACET_SUBSTEPS * world.gravity.length() * world.dt / world.substeps
    first: ManifoldRef = pair.manifolds
    index: cython.int
    for index in range(1, pair.manifold_count):
        normal: Vec3 = first[index].normal.unpack()
        gap: float = first[index].points[0].separation - first.points[0].separation
        if (
            normal.dot(first.normal.unpack()) > FINE_FACET_COSINE
            and gap < abs(travel.dot(normal - first.normal.unpack())) < gentle * world.dt
            and travel.length() > SLOP * pair_size(world, pair)
        ):
            return is_loaded(world.contacts.ref(pair.contact))
    return False


def _lasting_turn(
    world: WorldRef, collider: ColliderRef, other: ColliderRef, normal: Vec3
) -> float:
    """How far one side's contact turns in this step, less what tumbling along the other explains.

    Errors add up in a contact that lasts, as a top's or a gear's does. A tumbling body only has a
    series of impacts, and is left at the world's rate.
    """
    body: BodyRef = world.bodies.ref(collider.body)
    turn: float = collider.turn
    if body.kind == DYNAMIC:
        along: Vec3 = (body.velocity - world.bodies[other.body].velocity).reject(normal)
        turn -= TUMBLING_SHARE * along.length() * world.dt / max(body.radius, 1e-300)
    if _has_rim(collider):
        # A rim that is tilted by alpha touches at a point that goes round at omega / sin(alpha).
        axis: Vec3 = collider.pose.rotation.apply(vec3(0, 1, 0))
        along_rim: Vec3 = axis.cross(normal)
        precession: float = abs(body.angular_velocity.cross(axis).dot(along_rim))
        turn = max(
            turn, precession * world.dt / max(along_rim.length_squared(), MIN_RIM_SINE_SQUARED)
        )
    return turn * FREE_TURN_WEIGHT if body.kind == DYNAMIC and not body.joints else turn
