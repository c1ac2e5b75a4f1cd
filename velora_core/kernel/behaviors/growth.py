"""Resizes colliders in place, and makes room for the bodies that have grown.

The solver removes penetration only slowly. A surface velocity would keep up, but would leave its
speed in the bodies, so that a ball that pops up in a few frames would jump. So after each step the
penetration is projected out of the poses, by Gauss-Seidel passes that change no velocity.
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import (
    Doubles,
    DoublesRef,
    Ints,
    IntsRef,
    Pose,
    Vec3,
    Vectors,
    VectorsRef,
    pack,
    splat3,
)
from cython.cimports.velora_core.kernel.bodies.activation import wake
from cython.cimports.velora_core.kernel.bodies.integration import set_pose, world_inverse_inertia
from cython.cimports.velora_core.kernel.collision.aabbs import update_aabbs
from cython.cimports.velora_core.kernel.collision.manifolds import (
    manifold_to_world,
    pair_size,
    world_point,
)
from cython.cimports.velora_core.kernel.geometry.series import quat_exp
from cython.cimports.velora_core.kernel.geometry.types import HULL, HullRef, ShapeDataRef, ShapeRef
from cython.cimports.velora_core.kernel.state.bodies import DYNAMIC, BodyRef, ColliderRef
from cython.cimports.velora_core.kernel.state.contacts import ManifoldRef, PairRef, WorldManifold
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.behaviors import GROWTH_PASSES, MAX_GROWTH_SHIFT
from cython.cimports.velora_core.kernel.tolerances.geometry import SLOP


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


def make_room(world: WorldRef, is_growing: IntsRef) -> cython.void:
    """Call after a step, with a flag for each body."""
    # For each contact point: its two bodies; its normal and each body's arm x normal; and how far
    # the bodies must part there, which is negative for a gap.
    ends: Ints
    axes: Vectors
    needs: Doubles
    if not _list_points(
        world, is_growing, cython.address(ends), cython.address(axes), cython.address(needs)
    ):
        return
    moves: Vectors  # for each body: a translation and a rotation vector
    moves.fill(2 * world.bodies.size(), splat3(0))
    stage: cython.int
    for stage in range(2):
        _project(
            world,
            cython.address(ends),
            cython.address(axes),
            cython.address(needs),
            cython.address(moves),
            stage == 0,
        )
    slot: cython.int
    for slot in range(world.bodies.size()):
        if moves[2 * slot].length_squared() + moves[2 * slot + 1].length_squared() > 0:
            _shift(world, world.bodies.ref(slot), moves[2 * slot], moves[2 * slot + 1])
    world.trees_refitted = False


def _is_loose(body: BodyRef) -> cython.bint:
    """Joints and glue are not projected, so the bodies that have any are left to the solver."""
    return body.kind == DYNAMIC and body.joints + body.bonds == 0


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


def _project(
    world: WorldRef,
    ends: IntsRef,
    axes: VectorsRef,
    needs: DoublesRef,
    moves: VectorsRef,
    by_mass: cython.bint,
) -> cython.void:
    """Add to `moves` until every point has parted by its need."""
    responses: Vectors  # for each end of each point: its two moves for a unit push
    index: cython.int
    side: cython.int
    for index in range(needs.size()):
        for side in range(2):
            body: BodyRef = world.bodies.ref(ends[0][2 * index + side])
            linear: Vec3 = splat3(0)
            angular: Vec3 = splat3(0)
            if _is_loose(body):
                weight: float = (2 * side - 1) * (1.0 if by_mass else body.mass)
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
            normal: Vec3 = axes[0][3 * index]
            arm_a: Vec3 = axes[0][3 * index + 1]
            arm_b: Vec3 = axes[0][3 * index + 2]
            missing: float = needs[0][index] - normal.dot(moves[0][b] - moves[0][a])
            missing -= arm_b.dot(moves[0][b + 1]) - arm_a.dot(moves[0][a + 1])
            if missing <= 0 and pushes[index] == 0:
                continue
            rate: float = normal.dot(responses[4 * index + 2] - responses[4 * index])
            rate += arm_b.dot(responses[4 * index + 3]) - arm_a.dot(responses[4 * index + 1])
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


def _shift(world: WorldRef, body: BodyRef, move: Vec3, turn: Vec3) -> cython.void:
    thickness: float = 0
    slot: cython.int = body.first_collider
    while slot >= 0:
        thickness = max(thickness, world.colliders[slot].shape.thickness)
        slot = world.colliders[slot].next
    travel: float = move.length() + turn.length() * body.radius
    share: float = min(1.0, MAX_GROWTH_SHIFT * thickness / travel)
    pose: Pose
    pose.rotation = (quat_exp(turn * share) * body.pose.rotation).normalized()
    pose.position = body.center + move * share - pose.rotation.apply(body.local_center)
    if not body.awake:
        wake(world, body)
    set_pose(world, body, pose)
