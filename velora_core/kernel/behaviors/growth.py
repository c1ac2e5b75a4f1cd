"""Resizes colliders in place, and makes room for the bodies that have grown.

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
    Vectors,
    VectorsRef,
    pack,
    splat3,
)
from cython.cimports.velora_core.kernel.bodies.activation import wake
from cython.cimports.velora_core.kernel.bodies.integration import (
    gravity_of,
    set_pose,
    world_inverse_inertia,
)
from cython.cimports.velora_core.kernel.bodies.joint_graph import body_at
from cython.cimports.velora_core.kernel.collision.aabbs import update_aabbs
from cython.cimports.velora_core.kernel.collision.manifolds import (
    manifold_to_world,
    pair_size,
    world_point,
)
from cython.cimports.velora_core.kernel.geometry.series import quat_exp
from cython.cimports.velora_core.kernel.geometry.types import (
    HULL,
    Hit,
    HullRef,
    ShapeDataRef,
    ShapeRef,
)
from cython.cimports.velora_core.kernel.queries.casts import cast_ray
from cython.cimports.velora_core.kernel.state.bodies import DYNAMIC, BodyRef, ColliderRef
from cython.cimports.velora_core.kernel.state.contacts import ManifoldRef, PairRef, WorldManifold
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


def scale_convex_shape(original: ShapeDataRef, copy: ShapeDataRef, factor: float) -> cython.void:
    """Make `copy` a uniformly scaled `original`. It must be blank, or an earlier such copy."""
    copy.shape = original.shape
    shape: ShapeRef = cython.address(copy.shape)
    shape.rounding, shape.radius = shape.rounding * factor, shape.radius * factor
    shape.half, shape.middle = shape.half * factor, shape.middle * factor
    shape.thickness, shape.inside = shape.thickness * factor, shape.inside * factor
    copy.center = original.center * factor
    if shape.kind != HULL:
        return
    if copy.hull.vertices.size() == 0:
        copy.hull = original.hull
    hull: HullRef = cython.address(copy.hull)
    shape.hull = hull
    index: cython.int
    for index in range(hull.vertices.size()):
        hull.vertices[index] = original.hull.vertices[index] * factor
    for index in range(hull.packed.size()):
        hull.packed[index] = pack(hull.vertices[index])
    for index in range(4 * hull.blocks.size()):
        hull.blocks[index // 4].set(index % 4, hull.vertices[index % hull.vertices.size()])
    for index in range(hull.faces.size()):
        hull.faces[index].offset = original.hull.faces[index].offset * factor


def refresh_resized(world: WorldRef, is_resized: IntsRef) -> cython.void:
    """Call with a flag for each body. Their contacts are found again, and keep their forces."""
    index: cython.int
    for index in range(world.bodies.size()):
        if is_resized[0][index]:
            body: BodyRef = world.bodies.ref(index)
            set_pose(world, body, body.pose)
            body.radius = 0
            slot: cython.int = body.first_collider
            while slot >= 0:
                collider: ColliderRef = world.colliders.ref(slot)
                arm: Vec3 = collider.local.apply(collider.shape.inside) - body.local_center
                reach: float = arm.length() + collider.shape.radius + collider.shape.rounding
                body.radius = max(body.radius, reach)
                slot = collider.next
            wake(world, body)
            # A held body that stands still would otherwise be left out of the narrow phase.
            if body.kind != DYNAMIC:
                _renew(world, body)
            update_aabbs(world, body)
            world.bonds.outdated |= body.bonds > 0
    for index in range(world.pairs.size()):
        pair: PairRef = world.pairs.ref(index)
        if is_resized[0][pair.body_a] or is_resized[0][pair.body_b]:
            world.contacts[pair.contact].valid_distance = 0
            if pair.manifold_count > 0:
                wake(world, world.bodies.ref(pair.body_a))
                wake(world, world.bodies.ref(pair.body_b))
    world.trees_refitted = False


def _renew(world: WorldRef, body: BodyRef) -> cython.void:
    slot: cython.int = body.first_collider
    while slot >= 0:
        if not world.colliders[slot].is_new:
            world.colliders[slot].is_new = True
            world.new_colliders.append(slot)
        slot = world.colliders[slot].next


def peak_speed(body: BodyRef) -> float:
    """Its speed, or that which its spin gives its farthest point if that is more."""
    return max(body.velocity.length(), body.angular_velocity.length() * body.radius)


def make_room(world: WorldRef, is_growing: IntsRef, speeds: DoublesRef) -> cython.void:
    """Call after a step, with a flag for each body, and its `peak_speed` before that step."""
    # For each contact point: its two bodies; its normal and each body's arm x normal; and how far
    # the bodies must part there, which is negative for a gap.
    ends: Ints
    axes: Vectors
    needs: Doubles
    is_needed: cython.bint = _list_points(
        world, is_growing, cython.address(ends), cython.address(axes), cython.address(needs)
    )
    _list_joints(world, cython.address(ends), cython.address(axes), cython.address(needs))
    moves: Vectors  # for each body, and then the ground: a translation and a rotation vector
    moves.fill(2 * world.bodies.size() + 2, splat3(0))
    stage: cython.int
    for stage in range(3 * is_needed):
        if stage == 1:
            _tilt_jammed(
                world,
                cython.address(ends),
                cython.address(axes),
                cython.address(needs),
                cython.address(moves),
            )
        if stage == 2:
            _limit_moves(world, cython.address(moves), MAX_GROWTH_SHIFT)
        _project(
            world,
            cython.address(ends),
            cython.address(axes),
            cython.address(needs),
            cython.address(moves),
            stage,
        )
    _limit_moves(world, cython.address(moves), 2 * MAX_GROWTH_SHIFT)
    _stop_at_walls(world, cython.address(moves))
    slot: cython.int
    for slot in range(world.bodies.size()):
        if moves[2 * slot].length_squared() + moves[2 * slot + 1].length_squared() > 0:
            _shift(world, world.bodies.ref(slot), moves[2 * slot], moves[2 * slot + 1])
            is_growing[0][slot] = True
    _limit_speeds(world, is_growing, speeds)
    world.trees_refitted = False


def _limit_speeds(world: WorldRef, is_limited: IntsRef, speeds: DoublesRef) -> cython.void:
    """Let no body be faster than it or a neighbour was, plus what its own forces add on its way.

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
        if is_limited[0][index] and touches[index] and _is_loose(body) and body.joints == 0:
            push: Vec3 = gravity_of(world, body) + body.last_force * (1 / body.mass)
            gain: float = max(push.dot(body.velocity.normalized_or(splat3(0))), 0.0)
            limit: float = limits[index] + gain * world.dt
            if body.velocity.length() > limit:
                body.velocity = body.velocity * (limit / body.velocity.length())
            spin: float = body.angular_velocity.length() * body.radius
            if spin > limit:
                body.angular_velocity = body.angular_velocity * (limit / spin)


def _is_loose(body: BodyRef) -> cython.bint:
    """Glued bodies move only as a cluster, and are left to the solver."""
    return body.kind == DYNAMIC and body.bonds == 0


def _list_points(
    world: WorldRef, is_growing: IntsRef, ends: IntsRef, axes: VectorsRef, needs: DoublesRef
) -> cython.bint:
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
        if not ((_is_loose(a) and a.awake) or (_is_loose(b) and b.awake)):
            continue
        grows: cython.bint = is_growing[0][pair.body_a] or is_growing[0][pair.body_b]
        for entry in range(pair.manifold_count):
            manifold: ManifoldRef = pair.manifolds + entry
            manifold_to_world(world, pair, manifold, cython.address(placed))
            # The separation of a near miss is extrapolated, and may be negative though it is clear.
            load: float = 0
            for point in range(manifold.count):
                load += manifold.impulses[point]
            for point in range(manifold.count):
                need: float = -placed.separations[point] - 0.5 * SLOP * pair_size(world, pair)
                need = need if grows and load > 0 else min(need, 0.0)
                is_needed = is_needed or need > 0
                at: Vec3 = world_point(world, pair, cython.address(placed), point)
                ends.append(pair.body_a)
                ends.append(pair.body_b)
                axes.append(placed.normal)
                axes.append((at - a.center).cross(placed.normal))
                axes.append((at - b.center).cross(placed.normal))
                needs.append(need)
    return is_needed


def _list_joints(
    world: WorldRef, ends: IntsRef, axes: VectorsRef, needs: DoublesRef
) -> cython.void:
    """Add each side of a joint's locked axes and linear limits as a point that must not close."""
    index: cython.int
    row: cython.int
    for index in range(world.joint_edges.size()):
        joint: JointRef = world.joints.ref(world.joint_edges[index].joint)
        if not world.joint_edges[index].enabled or joint.form == TARGET:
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
            ends.append(joint.a if joint.a >= 0 else world.bodies.size())
            ends.append(joint.b)
            axes.append(axis if is_linear else splat3(0))
            axes.append((anchor - a.center).cross(axis) if is_linear else axis)
            axes.append((anchor - b.center).cross(axis) if is_linear else axis)
            needs.append(min(limit - span.dot(axis), 0.0) if is_linear else 0.0)


def _end(world: WorldRef, ends: IntsRef, index: cython.int) -> BodyRef:
    return body_at(world, ends[0][index] if ends[0][index] < world.bodies.size() else -1)


def _are_loose(world: WorldRef, ends: IntsRef, index: cython.int) -> cython.bint:
    return _is_loose(_end(world, ends, 2 * index)) and _is_loose(_end(world, ends, 2 * index + 1))


def _parting(axes: VectorsRef, index: cython.int, a: Vec3Ref, b: Vec3Ref) -> float:
    """How far a point's bodies part, given each one's translation and rotation vector."""
    turning: float = axes[0][3 * index + 2].dot(b[1]) - axes[0][3 * index + 1].dot(a[1])
    return axes[0][3 * index].dot(b[0] - a[0]) + turning


def _tilt_jammed(
    world: WorldRef, ends: IntsRef, axes: VectorsRef, needs: DoublesRef, moves: VectorsRef
) -> cython.void:
    """Turn the normals of the points that could not part, each by a little and in its own way.

    Equal balls on a level floor push each other exactly sideways, so none would ever ride up.
    """
    index: cython.int
    for index in range(needs.size()):
        a: Vec3Ref = moves.ref(2 * ends[0][2 * index])
        b: Vec3Ref = moves.ref(2 * ends[0][2 * index + 1])
        is_jammed: cython.bint = _parting(axes, index, a, b) < 0.5 * needs[0][index]
        if is_jammed and needs[0][index] > 0 and _are_loose(world, ends, index):
            # The golden angle spreads the directions evenly.
            turn: Vec3 = axes[0][3 * index] * (2.399963 * (index % 89))
            aside: Vec3 = quat_exp(turn).apply(axes[0][3 * index].perpendicular())
            axes[0][3 * index] = (axes[0][3 * index] + aside * JAM_TILT).normalized_or(aside)


def _project(
    world: WorldRef,
    ends: IntsRef,
    axes: VectorsRef,
    needs: DoublesRef,
    moves: VectorsRef,
    stage: cython.int,
) -> cython.void:
    """Add to `moves` until every point has parted by its need.

    Stage 0 weighs the bodies by their masses, and stage 1 alike. Stage 2 has only the points on
    what cannot move, so that where there is no room, bodies overlap each other and not the walls.
    """
    responses: Vectors  # for each end of each point: its two moves for a unit push
    index: cython.int
    side: cython.int
    for index in range(needs.size()):
        for side in range(2):
            body: BodyRef = _end(world, ends, 2 * index + side)
            linear: Vec3 = splat3(0)
            angular: Vec3 = splat3(0)
            if _is_loose(body) and not (stage == 2 and _are_loose(world, ends, index)):
                weight: float = (2 * side - 1) * (1.0 if stage == 0 else body.mass)
                linear = axes[0][3 * index].mul_elements(body.linear_factor) * (weight / body.mass)
                angular = world_inverse_inertia(body).apply(axes[0][3 * index + 1 + side]) * weight
            responses.append(linear)
            responses.append(angular)
    pushes: Doubles
    pushes.fill(needs.size(), 0)
    sweep: cython.int
    entry: cython.int
    for sweep in range(GROWTH_PASSES):
        has_moved: cython.bint = False
        for entry in range(needs.size()):
            index = needs.size() - 1 - entry if sweep % 2 else entry
            a: cython.int = 2 * ends[0][2 * index]
            b: cython.int = 2 * ends[0][2 * index + 1]
            missing: float = needs[0][index] - _parting(axes, index, moves.ref(a), moves.ref(b))
            if missing <= 0 and pushes[index] == 0:
                continue
            rate: float = _parting(
                axes, index, responses.ref(4 * index), responses.ref(4 * index + 2)
            )
            if rate <= 0:
                continue
            push: float = max(missing / rate, -pushes[index])
            pushes[index] += push
            has_moved = has_moved or abs(push * rate) > 1e-3 * abs(needs[0][index])
            for side in range(2):
                moves[0][a + side] += responses[4 * index + side] * push
                moves[0][b + side] += responses[4 * index + 2 + side] * push
        if not has_moved:
            return


def _limit_moves(world: WorldRef, moves: VectorsRef, thicknesses: float) -> cython.void:
    index: cython.int
    for index in range(world.bodies.size()):
        body: BodyRef = world.bodies.ref(index)
        move: Vec3Ref = moves.ref(2 * index)
        travel: float = move[0].length() + move[1].length() * body.radius
        if travel > 0:
            limit: float = 0
            slot: cython.int = body.first_collider
            while slot >= 0:
                limit = max(limit, thicknesses * world.colliders[slot].shape.thickness)
                slot = world.colliders[slot].next
            share: float = min(1.0, limit / travel)
            move[0], move[1] = move[0] * share, move[1] * share


def _stop_at_walls(world: WorldRef, moves: VectorsRef) -> cython.void:
    """Shorten the moves that would take a collider's centre close to what cannot move.

    A body that is deep in its neighbours may lose its contact with a wall, as a ghost contact.
    """
    index: cython.int
    for index in range(world.pairs.size()):
        pair: PairRef = world.pairs.ref(index)
        own: ColliderRef = world.colliders.ref(pair.a if pair.a_dynamic else pair.b)
        wall: ColliderRef = world.colliders.ref(pair.b if pair.a_dynamic else pair.a)
        move: Vec3Ref = moves.ref(2 * (pair.body_a if pair.a_dynamic else pair.body_b))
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


def _shift(world: WorldRef, body: BodyRef, move: Vec3, turn: Vec3) -> cython.void:
    pose: Pose
    pose.rotation = (quat_exp(turn) * body.pose.rotation).normalized()
    pose.position = body.center + move - pose.rotation.apply(body.local_center)
    if not body.awake:
        wake(world, body)
    set_pose(world, body, pose)
