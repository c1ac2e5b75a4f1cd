"""How a loaded contact moves over its bodies within a step, and the motion of conveyors.

The solver keeps one Jacobian J for the step. If that were the one at the step's start, a puck would
leave a turntable along the tangent, and a wobbling barrel would sink and be lifted in every step,
which feeds the wobble. So J is taken at the mean time m of the impulses, and the constraint is

    J(m) v + (t - m) c = 0,  where c = (dJ/dt) v.

That is exact to second order. With the contact point p, the normal n and the relative velocity s,

    c = wb x (p' - vb) - wa x (p' - va) + n (n' . s).

The rates p' and n' follow from both surfaces' radii of curvature R (Montana, 1988):

    (Ra + Rb) n' = s + Ra (wa x n) + Rb (wb x n),  p' = (a's velocity at p) + Ra (n' - wa x n).
"""

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.libc.string import memset
from cython.cimports.velora_core.kernel.base.algebra import Vec3, Vec3Ref, pack, unit_axis, vec3
from cython.cimports.velora_core.kernel.bodies.integration import velocity_at
from cython.cimports.velora_core.kernel.collision.ghost_contacts import is_polyhedron
from cython.cimports.velora_core.kernel.collision.manifolds import manifold_to_world, pair_size
from cython.cimports.velora_core.kernel.collision.turning import belt_velocity, is_conveyor
from cython.cimports.velora_core.kernel.geometry.support import support
from cython.cimports.velora_core.kernel.geometry.types import (
    CONE,
    CYLINDER,
    HULL,
    HullRef,
    ShapeRef,
)
from cython.cimports.velora_core.kernel.state.bodies import BodyRef, ColliderRef
from cython.cimports.velora_core.kernel.state.contacts import ManifoldRef, PairRef, WorldManifold
from cython.cimports.velora_core.kernel.state.solver import (
    ConstraintRef,
    ContactMotion,
    ContactMotionRef,
    Curvature,
    CurvatureRef,
    SolverRef,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef, world_of
from cython.cimports.velora_core.kernel.tolerances.collision import (
    PARALLEL_COSINE_SQUARED,
)
from cython.cimports.velora_core.kernel.tolerances.geometry import SLOP
from cython.cimports.velora_core.kernel.tolerances.turning import (
    FLAT_FEATURE_SINE,
    MAX_FOLLOWED_TURN,
    MIN_RIM_SINE_SQUARED,
    STRAIGHT_RADIUS,
)


def find_contact_motions(
    solver: SolverRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    """Fill in a range of `solver.motions`."""
    world: WorldRef = world_of(solver)
    index: cython.int
    for index in range(first, end):
        constraint: ConstraintRef = solver.manifolds.constraints.ref(
            solver.moving_constraints[index]
        )
        pair: PairRef = world.pairs.ref(constraint.item)
        motion: ContactMotionRef = solver.motions.ref(index)
        memset(motion, 0, cython.sizeof(ContactMotion))
        _follow_contact(solver, pair, pair.manifolds + constraint.manifold, motion)
        a: ColliderRef = world.colliders.ref(pair.a)
        b: ColliderRef = world.colliders.ref(pair.b)
        if is_conveyor(a) or is_conveyor(b):
            normal: Vec3 = pair.manifolds[constraint.manifold].normal.unpack()
            normal = (b.pose.rotation.apply(normal) + motion.turn.unpack()).normalized_or(normal)
            belt: Vec3 = belt_velocity(b, normal) - belt_velocity(a, normal)
            motion.drift = pack(motion.drift.unpack() + belt)


def _follow_contact(
    solver: SolverRef, pair: PairRef, manifold: ManifoldRef, motion: ContactMotionRef
) -> cython.void:
    world: WorldRef = world_of(solver)
    load: float = 0
    index: cython.int
    for index in range(manifold.count):
        load += manifold.forces[index]
    if load <= 0:
        return
    a: BodyRef = world.bodies.ref(pair.body_a)
    b: BodyRef = world.bodies.ref(pair.body_b)
    placed: WorldManifold
    manifold_to_world(world, pair, manifold, cython.address(placed))
    if _is_rolling_cone(world.colliders.ref(pair.a), placed.normal, world.colliders.ref(pair.b)):
        return
    point: Vec3 = a.center
    for index in range(manifold.count):
        point += placed.arms[index] * (manifold.forces[index] / load)
    normal_rate: Vec3
    point_rate: Vec3 = _contact_rates(
        world, pair, point, placed.normal, cython.address(normal_rate)
    )
    arm_rate_a: Vec3 = point_rate - a.velocity
    arm_rate_b: Vec3 = point_rate - b.velocity
    shape: ShapeRef = cython.address(world.colliders[pair.a].shape)
    reach: float = max(shape.radius + shape.rounding, (point - a.center).length())
    if max(normal_rate.length(), arm_rate_a.length() / reach) * world.dt > MAX_FOLLOWED_TURN:
        return
    slip: Vec3 = velocity_at(b, point) - velocity_at(a, point)
    rate: Vec3 = b.angular_velocity.cross(arm_rate_b) - a.angular_velocity.cross(arm_rate_a)
    rate += placed.normal * normal_rate.dot(slip)
    motion.shift_a = pack(arm_rate_a * solver.mean_time)
    motion.shift_b = pack(arm_rate_b * solver.mean_time)
    motion.turn = pack(normal_rate * solver.mean_time)
    motion.drift, motion.drift_rate = pack(rate * -solver.mean_time), pack(rate)


def _is_rolling_cone(collider: ColliderRef, outward: Vec3, ground: ColliderRef) -> cython.bint:
    """Its line of contact turns about its tip, so one rate c for all points would add energy."""
    if collider.shape.kind != CONE or ground.spin > 0:
        return False
    return _side_lies_flat(
        cython.address(collider.shape), collider.pose.rotation.apply_inverse(outward)
    )


def _side_lies_flat(shape: ShapeRef, normal: Vec3) -> cython.bint:
    """For a cylinder or a cone, with the contact's outward normal in its frame."""
    taper: float = 0.5 * shape.half.x / shape.half.y if shape.kind == CONE else 0
    tilt: float = sqrt(normal.x * normal.x + normal.z * normal.z)
    return abs(normal.y - taper * tilt) < FLAT_FEATURE_SINE


def _contact_rates(
    world: WorldRef, pair: PairRef, point: Vec3, normal: Vec3, normal_rate: Vec3Ref
) -> Vec3:
    """Returns p', and sets n'."""
    a: BodyRef = world.bodies.ref(pair.body_a)
    b: BodyRef = world.bodies.ref(pair.body_b)
    size: float = pair_size(world, pair)
    straight: float = STRAIGHT_RADIUS * size
    turn_a: Vec3 = a.angular_velocity.cross(normal)
    turn_b: Vec3 = b.angular_velocity.cross(normal)
    of_a: Curvature
    of_b: Curvature
    _find_curvature(world.colliders.ref(pair.b), point, -normal, straight, cython.address(of_b))
    if of_b.across == straight and is_polyhedron(world.colliders[pair.a].shape.kind):
        normal_rate[0] = turn_b
        return velocity_at(a, point)
    _find_curvature(world.colliders.ref(pair.a), point, normal, straight, cython.address(of_a))
    # Where both sides are straight they touch along a line, whose points stay where they are on a.
    if of_b.across == straight:
        normal_rate[0] = turn_b
        of_a.along = of_a.along if of_a.along < straight else 0
        of_a.across = of_a.across if of_a.across < straight else 0
    elif of_a.across == straight:
        normal_rate[0] = turn_a
        of_b.along = of_b.along if of_b.along < straight else 0
        return velocity_at(b, point) + _scaled(cython.address(of_b), turn_b - turn_a)
    else:
        parallel: cython.bint = abs(of_a.direction.dot(of_b.direction)) > PARALLEL_COSINE_SQUARED
        if parallel and of_a.along == of_b.along == straight:
            of_a.along = 0
        # A vertex has a tiny radius, so that the sum can be inverted.
        of_a.along, of_a.across = max(of_a.along, SLOP * size), max(of_a.across, SLOP * size)
        of_b.along, of_b.across = max(of_b.along, SLOP * size), max(of_b.across, SLOP * size)
        known: Vec3 = velocity_at(b, point) - velocity_at(a, point)
        known += _scaled(cython.address(of_a), turn_a) + _scaled(cython.address(of_b), turn_b)
        u: Vec3 = of_a.direction
        v: Vec3 = normal.cross(u)
        uu: float = of_a.along + _scaled(cython.address(of_b), u).dot(u)
        uv: float = _scaled(cython.address(of_b), u).dot(v)
        vv: float = of_a.across + _scaled(cython.address(of_b), v).dot(v)
        normal_rate[0] = u * (vv * known.dot(u) - uv * known.dot(v))
        normal_rate[0] += v * (uu * known.dot(v) - uv * known.dot(u))
        normal_rate[0] *= 1 / (uu * vv - uv * uv)
    return velocity_at(a, point) + _scaled(cython.address(of_a), normal_rate[0] - turn_a)


def _scaled(curvature: CurvatureRef, tangent: Vec3) -> Vec3:
    """R times a vector in the contact plane."""
    excess: float = (curvature.along - curvature.across) * curvature.direction.dot(tangent)
    return tangent * curvature.across + curvature.direction * excess


def _find_curvature(
    collider: ColliderRef, point: Vec3, outward: Vec3, straight: float, out: CurvatureRef
) -> cython.void:
    """A mesh counts as flat, as its triangles have manifolds of their own."""
    shape: ShapeRef = cython.address(collider.shape)
    out.along = out.across = straight if shape.kind > HULL else shape.rounding
    if shape.kind > HULL:
        return
    normal: Vec3 = collider.pose.rotation.apply_inverse(outward)
    direction: Vec3 = normal.perpendicular()
    lines: cython.int = 0  # how many of its straight lines lie in the contact plane
    index: cython.int
    if shape.kind in (CYLINDER, CONE):
        local: Vec3 = collider.pose.apply_inverse(point)
        tilt: float = sqrt(normal.x * normal.x + normal.z * normal.z)
        lines = 2
        if tilt * tilt > MIN_RIM_SINE_SQUARED:
            direction = vec3(0, 1, 0).reject(normal) * (1 / tilt)
            out.across = min(sqrt(local.x * local.x + local.z * local.z), shape.half.x) / tilt
            out.across = min(out.across, 0.5 * straight)
            lines = _side_lies_flat(shape, normal)
    elif shape.kind == HULL:
        vertex: cython.int = 0
        corner: Vec3 = support(shape, normal, cython.address(vertex))
        hull: HullRef = shape.hull
        for index in range(hull.neighbours.start[vertex], hull.neighbours.start[vertex + 1]):
            edge: Vec3 = hull.vertices[hull.neighbours.items[index]] - corner
            if abs(edge.dot(normal)) < FLAT_FEATURE_SINE * edge.length():
                direction = edge.reject(normal).normalized_or(direction)
                lines += 1
    else:
        for index in range(3):
            if shape.half.at(index) > 0 and abs(normal.at(index)) < FLAT_FEATURE_SINE:
                direction = unit_axis(index).reject(normal).normalized_or(direction)
                lines += 1
    out.direction = collider.pose.rotation.apply(direction)
    out.along = straight if lines > 0 else out.along
    out.across = straight if lines > 1 else out.across
