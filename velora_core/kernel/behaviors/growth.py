"""Makes room for the bodies that have grown.

The solver removes penetration only slowly. A surface velocity would keep up, but would leave its
speed in the bodies, so that a ball that pops up in a few frames would jump. So after each step the
penetration is projected out of the poses, by Gauss-Seidel passes that add no velocity.
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import (
    Doubles,
    DoublesRef,
    Ints,
    IntsRef,
    Pose,
    Vec3,
    Vec3Ref,
    Vec6,
    splat3,
    vec6,
)
from cython.cimports.velora_core.kernel.bodies.activation import dynamic_body_of, wake
from cython.cimports.velora_core.kernel.bodies.integration import (
    gravity_of,
    set_pose,
    world_inverse_inertia,
)
from cython.cimports.velora_core.kernel.bodies.joint_graph import body_at
from cython.cimports.velora_core.kernel.collision.manifolds import (
    impulse_of,
    manifold_to_world,
    pair_size,
    world_point,
)
from cython.cimports.velora_core.kernel.geometry.series import quat_exp
from cython.cimports.velora_core.kernel.geometry.types import (
    Hit,
)
from cython.cimports.velora_core.kernel.queries.casts import cast_ray
from cython.cimports.velora_core.kernel.state.bodies import DYNAMIC, BodyRef, ColliderRef
from cython.cimports.velora_core.kernel.state.contacts import ManifoldRef, PairRef, WorldManifold
from cython.cimports.velora_core.kernel.state.growth import (
    BY_MASS,
    EQUALLY,
    WALLS_ONLY,
    Growth,
    GrowthConstraintRef,
    GrowthRef,
)
from cython.cimports.velora_core.kernel.state.joints import (
    AXES,
    DISTANCE,
    TARGET,
    TWIST,
    AxisRef,
    JointRef,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.behaviors import (
    GROWTH_CLEARANCE,
    GROWTH_PASSES,
    JAM_TILT,
    MAX_GROWTH_SHIFT,
)
from cython.cimports.velora_core.kernel.tolerances.geometry import SLOP
from cython.cimports.velora_core.kernel.tolerances.joints import UNLIMITED


def peak_speed(body: BodyRef) -> float:
    """Its speed, or that which its spin gives its farthest point if that is more."""
    return max(body.velocity.length(), body.angular_velocity.length() * body.radius)


def make_room(world: WorldRef, is_growing: IntsRef, speeds: DoublesRef) -> cython.void:
    """Call after a step, with a flag for each body, and its `peak_speed` before that step."""
    storage: Growth
    growth: GrowthRef = cython.address(storage)
    growth.moves.resize(world.bodies.size() + 1)
    _find_movers(world, growth, is_growing)
    if _add_contacts(world, growth, is_growing):
        _add_joints(world, growth)
        _project(world, growth, BY_MASS)
        _tilt_jammed(world, growth)
        _project(world, growth, EQUALLY)
        _limit_moves(world, growth, MAX_GROWTH_SHIFT)
        _project(world, growth, WALLS_ONLY)
        _limit_moves(world, growth, 2 * MAX_GROWTH_SHIFT)
        _stop_at_walls(world, growth)
    slot: cython.int
    for slot in range(world.bodies.size()):
        move: Vec6 = growth.moves[growth.movers[slot]]
        if move.dot(move) > 0:
            _shift(world, world.bodies.ref(slot), move)
            is_growing[0][slot] = True
    _limit_speeds(world, is_growing, speeds)
    world.trees_refitted = False


def _limit_speeds(world: WorldRef, is_limited: IntsRef, speeds: DoublesRef) -> cython.void:
    """Limit each body's speed to the greatest that it or a neighbour had, plus its forces' gain.

    In a jam the solver builds up huge forces, which shoot out the first body that slips.
    """
    limits: Doubles = speeds[0]
    touches: Ints
    touches.fill(world.bodies.size(), False)
    index: cython.int
    for index in range(world.pairs.size()):
        pair: PairRef = world.pairs.ref(index)
        if pair.manifold_count > 0:
            belt: float = world.colliders[pair.a].surface_velocity.length()
            belt += world.colliders[pair.b].surface_velocity.length()
            both: float = max(speeds[0][pair.body_a], speeds[0][pair.body_b], belt)
            if not (pair.a_dynamic and pair.b_dynamic):  # its speed was set within the step
                fixed: cython.int = pair.body_b if pair.a_dynamic else pair.body_a
                both = max(both, 2 * peak_speed(world.bodies.ref(fixed)))
            limits[pair.body_a] = max(limits[pair.body_a], both)
            limits[pair.body_b] = max(limits[pair.body_b], both)
            touches[pair.body_a] = touches[pair.body_b] = True
    for index in range(world.bodies.size()):
        body: BodyRef = world.bodies.ref(index)
        if is_limited[0][index] and touches[index] and _is_free(body) and body.joints == 0:
            push: Vec3 = gravity_of(world, body) + body.last_force * (1 / body.mass)
            gain: float = max(push.dot(body.velocity.normalized_or(splat3(0))), 0.0)
            limit: float = limits[index] + gain * world.dt
            if body.velocity.length() > limit:
                body.velocity = body.velocity * (limit / body.velocity.length())
            spin: float = body.angular_velocity.length() * body.radius
            if spin > limit:
                body.angular_velocity = body.angular_velocity * (limit / spin)


def _is_free(body: BodyRef) -> cython.bint:
    return body.kind == DYNAMIC and body.bonds == 0


def _find_movers(world: WorldRef, growth: GrowthRef, is_growing: IntsRef) -> cython.void:
    """The clusters that do not grow are left to the solver, so that growth can break them."""
    growth.cluster_masses.fill(world.bodies.size() + 1, 0)
    has_growth: Ints  # by leader
    has_growth.fill(world.bodies.size(), False)
    slot: cython.int
    for slot in range(world.bodies.size()):
        growth.movers.append(slot)
        cluster: cython.int = -1
        if slot < world.bonds.cluster_of.size():
            cluster = world.bonds.cluster_of[slot]
        if cluster >= 0 and world.bonds.clusters.ref(cluster).anchor_bond < 0:
            growth.movers[slot] = world.bonds.leader_of[slot]
            growth.cluster_masses[growth.movers[slot]] += world.bodies[slot].mass
            has_growth[growth.movers[slot]] |= is_growing[0][slot]
    for slot in range(world.bodies.size()):
        if not has_growth[growth.movers[slot]]:
            growth.movers[slot], growth.cluster_masses[slot] = slot, 0


def _can_move(world: WorldRef, growth: GrowthRef, slot: cython.int) -> cython.bint:
    body: BodyRef = world.bodies.ref(slot)
    return body.awake and (_is_free(body) or growth.cluster_masses[growth.movers[slot]] > 0)


def _add_contacts(world: WorldRef, growth: GrowthRef, is_growing: IntsRef) -> cython.bint:
    """Returns whether any of them penetrates a growing body."""
    is_needed: cython.bint = False
    placed: WorldManifold
    index: cython.int
    entry: cython.int
    point: cython.int
    for index in range(world.pairs.size()):
        pair: PairRef = world.pairs.ref(index)
        a: BodyRef = world.bodies.ref(pair.body_a)
        b: BodyRef = world.bodies.ref(pair.body_b)
        if not (_can_move(world, growth, pair.body_a) or _can_move(world, growth, pair.body_b)):
            continue
        grows: cython.bint = is_growing[0][pair.body_a] or is_growing[0][pair.body_b]
        for entry in range(pair.manifold_count):
            manifold: ManifoldRef = pair.manifolds + entry
            manifold_to_world(world, pair, manifold, cython.address(placed))
            # The separation of a near miss is extrapolated, and may be negative though it is clear.
            is_pushed: cython.bint = grows and impulse_of(manifold) > 0
            for point in range(manifold.count):
                depth: float = -placed.separations[point] - 0.5 * SLOP * pair_size(world, pair)
                at: Vec3 = world_point(world, pair, cython.address(placed), point)
                it: GrowthConstraintRef = growth.constraints.add()
                it.bodies[0], it.bodies[1] = growth.movers[pair.body_a], growth.movers[pair.body_b]
                it.normal = placed.normal
                it.moments[0] = (at - a.center).cross(placed.normal)
                it.moments[1] = (at - b.center).cross(placed.normal)
                it.penetration = depth if is_pushed else min(depth, 0.0)
                is_needed |= it.penetration > 0
    return is_needed


def _add_joints(world: WorldRef, growth: GrowthRef) -> cython.void:
    """Add each side of a joint's locked axes and linear limits as a one-sided constraint."""
    index: cython.int
    row: cython.int
    for index in range(world.joint_edges.size()):
        joint: JointRef = world.joints.ref(world.joint_edges[index].joint)
        if not world.joint_edges[index].enabled or joint.form == TARGET:
            continue
        if joint.a >= 0 and growth.movers[joint.a] == growth.movers[joint.b]:
            continue
        a: BodyRef = body_at(world, joint.a)
        b: BodyRef = body_at(world, joint.b)
        anchor: Vec3 = b.pose.apply(joint.frame_b.position)
        span: Vec3 = anchor - a.pose.apply(joint.frame_a.position)
        for row in range(2 if joint.form == DISTANCE else 2 * AXES):
            limits: AxisRef = cython.address(joint.axes[row // 2])
            sign: float = 1 - 2 * (row % 2)
            axis: Vec3 = (a.pose.rotation * joint.frame_a.rotation).matrix().column(row // 2 % 3)
            axis = (span.normalized_or(axis) if joint.form == DISTANCE else axis) * sign
            is_linear: cython.bint = row < 2 * TWIST
            limit: float = -limits.high if row % 2 else limits.low
            if limit <= -UNLIMITED or not (is_linear or limits.low == limits.high):
                continue
            it: GrowthConstraintRef = growth.constraints.add()
            it.bodies[0] = growth.movers[joint.a] if joint.a >= 0 else world.bodies.size()
            it.bodies[1] = growth.movers[joint.b]
            it.moments[0] = it.moments[1] = axis
            if is_linear:
                it.normal, it.penetration = axis, min(limit - span.dot(axis), 0.0)
                it.moments[0] = (anchor - a.center).cross(axis)
                it.moments[1] = (anchor - b.center).cross(axis)


def _body_of(world: WorldRef, it: GrowthConstraintRef, side: cython.int) -> BodyRef:
    return body_at(world, it.bodies[side] if it.bodies[side] < world.bodies.size() else -1)


def _are_free(world: WorldRef, it: GrowthConstraintRef) -> cython.bint:
    return _is_free(_body_of(world, it, 0)) and _is_free(_body_of(world, it, 1))


def _opening(it: GrowthConstraintRef, a: Vec6, b: Vec6) -> float:
    """How far the constraint opens when its bodies make these moves."""
    turning: float = it.moments[1].dot(b.angular) - it.moments[0].dot(a.angular)
    return it.normal.dot(b.linear - a.linear) + turning


def _opening_so_far(growth: GrowthRef, it: GrowthConstraintRef) -> float:
    return _opening(it, growth.moves[it.bodies[0]], growth.moves[it.bodies[1]])


def _tilt_jammed(world: WorldRef, growth: GrowthRef) -> cython.void:
    """Tilt the normals of the contacts that are still jammed, each in another direction.

    Equal balls on a level floor push each other exactly sideways, so none would ever ride up.
    """
    index: cython.int
    for index in range(growth.constraints.size()):
        it: GrowthConstraintRef = growth.constraints.ref(index)
        is_jammed: cython.bint = _opening_so_far(growth, it) < 0.5 * it.penetration
        if is_jammed and it.penetration > 0 and _are_free(world, it):
            # The golden angle spreads the directions evenly.
            turn: Vec3 = it.normal * (2.399963 * (index % 89))
            aside: Vec3 = quat_exp(turn).apply(it.normal.perpendicular())
            it.normal = (it.normal + aside * JAM_TILT).normalized_or(aside)


def _project(world: WorldRef, growth: GrowthRef, weighting: cython.int) -> cython.void:
    """Add to the moves until no penetration is left, in passes of alternating direction."""
    count: cython.int = growth.constraints.size()
    index: cython.int
    for index in range(count):
        _set_responses(world, growth, growth.constraints.ref(index), weighting)
    sweep: cython.int
    for sweep in range(GROWTH_PASSES):
        has_moved: cython.bint = False
        for index in range(count):
            it: GrowthConstraintRef = growth.constraints.ref(
                count - 1 - index if sweep % 2 else index
            )
            missing: float = it.penetration - _opening_so_far(growth, it)
            if missing <= 0 and it.push == 0:
                continue
            rate: float = _opening(it, it.responses[0], it.responses[1])
            if rate > 0:
                push: float = max(missing / rate, -it.push)
                it.push += push
                has_moved |= abs(push * rate) > 1e-3 * abs(it.penetration)
                growth.moves[it.bodies[0]] += it.responses[0] * push
                growth.moves[it.bodies[1]] += it.responses[1] * push
        if not has_moved:
            return


def _set_responses(
    world: WorldRef, growth: GrowthRef, it: GrowthConstraintRef, weighting: cython.int
) -> cython.void:
    """WALLS_ONLY comes last, so that where there is no room, bodies overlap and walls hold."""
    it.push = 0
    side: cython.int
    for side in range(2):
        body: BodyRef = _body_of(world, it, side)
        it.responses[side] = vec6(splat3(0), splat3(0))
        cluster_mass: float = growth.cluster_masses[it.bodies[side]]
        if cluster_mass > 0:
            share: float = (2 * side - 1) / (cluster_mass if weighting == BY_MASS else 1.0)
            it.responses[side].linear = it.normal.mul_elements(body.linear_factor) * share
        elif _is_free(body) and not (weighting == WALLS_ONLY and _are_free(world, it)):
            weight: float = (2 * side - 1) * (1.0 if weighting == BY_MASS else body.mass)
            it.responses[side] = vec6(
                it.normal.mul_elements(body.linear_factor) * (weight / body.mass),
                world_inverse_inertia(body).apply(it.moments[side]) * weight,
            )


def _limit_moves(world: WorldRef, growth: GrowthRef, thicknesses: float) -> cython.void:
    limits: Doubles
    limits.fill(world.bodies.size(), 0)
    index: cython.int
    for index in range(world.bodies.size()):
        mover: cython.int = growth.movers[index]
        slot: cython.int = world.bodies[index].first_collider
        while slot >= 0:
            limits[mover] = max(limits[mover], thicknesses * world.colliders[slot].shape.thickness)
            slot = world.colliders[slot].next
    for index in range(world.bodies.size()):
        move: Vec6 = growth.moves[index]
        travel: float = move.linear.length() + move.angular.length() * world.bodies[index].radius
        if travel > 0:
            growth.moves[index] = move * min(1.0, limits[index] / travel)


def _stop_at_walls(world: WorldRef, growth: GrowthRef) -> cython.void:
    """Shorten the moves that would take a collider's centre close to what cannot move.

    A body that is deep in its neighbours may lose its contact with a wall, as a ghost contact.
    """
    index: cython.int
    for index in range(world.pairs.size()):
        pair: PairRef = world.pairs.ref(index)
        own: ColliderRef = world.colliders.ref(pair.a if pair.a_dynamic else pair.b)
        wall: ColliderRef = world.colliders.ref(pair.b if pair.a_dynamic else pair.a)
        move: Vec3Ref = cython.address(growth.moves.ref(dynamic_body_of(pair)).linear)
        length: float = move.length()
        is_short: cython.bint = length <= SLOP * own.shape.thickness
        if is_short or (pair.a_dynamic and pair.b_dynamic) or own.trigger or wall.trigger:
            continue
        clearance: float = GROWTH_CLEARANCE * own.shape.thickness
        hit: Hit
        hit.distance = length + clearance
        start: Vec3 = own.pose.apply(own.shape.inside)
        heading: Vec3 = move[0] * (1 / length)
        if cast_ray(wall, start, heading, cython.address(hit), cython.address(world.workspace)):
            move[0] = heading * max(hit.distance - clearance, 0.0) if hit.distance > 0 else move[0]


def _shift(world: WorldRef, body: BodyRef, move: Vec6) -> cython.void:
    pose: Pose
    pose.rotation = (quat_exp(move.angular) * body.pose.rotation).normalized()
    pose.position = body.center + move.linear - pose.rotation.apply(body.local_center)
    if not body.awake:
        wake(world, body)
    set_pose(world, body, pose)
