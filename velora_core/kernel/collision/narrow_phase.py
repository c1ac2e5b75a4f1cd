"""The narrow phase for one pair: recycles its manifolds, or builds them again."""

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.velora_core.kernel.base.algebra import AABB, Pose, Quat, Vec3, pack, vec3
from cython.cimports.velora_core.kernel.bodies.integration import velocity_at
from cython.cimports.velora_core.kernel.collision.convex_convex import collide_convex
from cython.cimports.velora_core.kernel.collision.convex_mesh import collide_mesh
from cython.cimports.velora_core.kernel.collision.debris import (
    collide_debris,
    debris_clearance,
    is_debris_pair,
    withdraw_clearance,
)
from cython.cimports.velora_core.kernel.collision.ghost_contacts import is_polyhedron
from cython.cimports.velora_core.kernel.collision.manifold_reduction import build_manifolds
from cython.cimports.velora_core.kernel.collision.manifolds import (
    drop_manifolds,
    is_compound,
    is_loaded,
    pair_size,
    slider_of,
    sync_pair_manifolds,
)
from cython.cimports.velora_core.kernel.collision.triangle_culling import (
    find_near_triangles,
)
from cython.cimports.velora_core.kernel.collision.turning import measure_turning
from cython.cimports.velora_core.kernel.geometry.features import shape_aabb
from cython.cimports.velora_core.kernel.geometry.types import (
    CUSTOM,
    MESH,
    PLANE,
    TRIANGLE,
    Gap,
    MeshRef,
    ShapePair,
    ShapePairRef,
    ShapeRef,
)
from cython.cimports.velora_core.kernel.state.bodies import AWAKE, BodyRef, ColliderRef
from cython.cimports.velora_core.kernel.state.contacts import (
    ContactRef,
    PairDeltaRef,
    PairRef,
    Prediction,
    PredictionRef,
    WorkspaceRef,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.collision import (
    CROSSED_DEPTH,
    DEBRIS_LOOKAHEAD,
    DEBRIS_RECYCLE_DISTANCE,
    MAX_PEBBLE_DEPTH,
    MAX_TILT,
    PEBBLE_SIZE_RATIO,
    PREDICTION_SUBSTEPS,
    RECYCLE_DISTANCE,
    ROUND_RECYCLE_DISTANCE,
    SPECULATIVE_MARGIN,
    TILT_PER_APPROACH,
    TRACKED_DEPTH,
)
from cython.cimports.velora_core.kernel.tolerances.geometry import SLOP


def update_contact(world: WorldRef, index: cython.int, work: WorkspaceRef) -> cython.bint:
    """Update the pair's manifolds. Returns whether it may have a ghost contact."""
    return not recycle_contact(world, index) and rebuild_contact(world, index, work)


def recycle_contact(world: WorldRef, index: cython.int) -> cython.bint:
    """Update the pair if it needs no new manifolds. Returns False if it does, and is unchanged."""
    pair: PairRef = world.pairs.ref(index)
    a: ColliderRef = world.colliders.ref(pair.a)
    b: ColliderRef = world.colliders.ref(pair.b)
    if not a.swept_aabb.overlaps(b.swept_aabb):
        if pair.aabbs_overlap:  # a needless write would evict it from other workers' caches
            pair.aabbs_overlap = False
            drop_manifolds(world, pair)
        return True
    if not pair.aabbs_overlap:
        return False
    pose: Pose = a.pose.relative_to(b.pose)
    if not _can_recycle(world, pair, pose, _max_approach(world, pair)):
        return False
    if pair.manifold_count > 0:
        _fill_pair_delta(world, index, pose)
    return True


def rebuild_contact(world: WorldRef, index: cython.int, work: WorkspaceRef) -> cython.bint:
    """For a pair that `recycle_contact` left. Returns whether it may have a ghost contact."""
    pair: PairRef = world.pairs.ref(index)
    a: ColliderRef = world.colliders.ref(pair.a)
    b: ColliderRef = world.colliders.ref(pair.b)
    pose: Pose = a.pose.relative_to(b.pose)
    if not pair.aabbs_overlap:
        pair.aabbs_overlap = True
        contact: ContactRef = world.contacts.ref(pair.contact)
        contact.initial_overlap, contact.withdrawn = a.is_new or b.is_new, 0
        contact.axis = (-pose.position).normalized_or(vec3(0, -1, 0))
    may_be_ghost: cython.bint = _rebuild(world, pair, pose, _max_approach(world, pair), work)
    if pair.manifold_count > 0:
        _fill_pair_delta(world, index, pose)
    return may_be_ghost


def update_pair_delta(world: WorldRef, index: cython.int) -> cython.void:
    """Fill in the delta of a pair that `update_contact` has not seen in this step."""
    pair: PairRef = world.pairs.ref(index)
    _fill_pair_delta(
        world, index, world.colliders[pair.a].pose.relative_to(world.colliders[pair.b].pose)
    )


def _fill_pair_delta(world: WorldRef, index: cython.int, pose: Pose) -> cython.void:
    pair: PairRef = world.pairs.ref(index)
    b: ColliderRef = world.colliders.ref(pair.b)
    contact: ContactRef = world.contacts.ref(pair.contact)
    delta: PairDeltaRef = world.pair_deltas.ref(index)
    delta_rotation: Quat = pose.rotation * contact.cached_pose.rotation.inverse()
    delta.translation = pack(pose.position - contact.cached_pose.position)
    delta.delta_rotation = pack(delta_rotation.v if delta_rotation.w >= 0 else -delta_rotation.v)
    delta.origin_offset = pack(world.colliders[pair.a].pose.position - b.pose.position)
    delta.size, delta.initial_overlap = pair_size(world, pair), pair.initial_overlap
    delta.b_is_solid = b.shape.kind >= PLANE and (b.shape.kind != MESH or b.shape.mesh.one_sided)
    measure_turning(world, pair)


def _rebuild(
    world: WorldRef, pair: PairRef, pose: Pose, reach: float, work: WorkspaceRef
) -> cython.bint:
    """Replace the manifolds. Returns whether the pair may have a ghost contact."""
    a: ColliderRef = world.colliders.ref(pair.a)
    b: ColliderRef = world.colliders.ref(pair.b)
    contact: ContactRef = world.contacts.ref(pair.contact)
    size: float = pair_size(world, pair)
    prediction: Prediction
    _predict_motion(world, pair, cython.address(prediction))
    prediction.motion = b.pose.rotation.apply_inverse(prediction.motion) * (
        1 + PREDICTION_SUBSTEPS / world.substeps
    )
    prediction.max_approach = reach
    prediction.margin = reach + SPECULATIVE_MARGIN * size
    prediction.loaded = is_loaded(contact)
    slider: cython.int = slider_of(world, pair)
    prediction.has_slider, prediction.a_slides = slider >= 0, slider == pair.body_a
    prediction.support_planes, prediction.support_plane_count = (
        work.support_planes.ref(0),
        work.support_planes.size(),
    )
    prediction.needs_support_planes = prediction.has_ghost_contact = False
    prediction.distance = 0
    prediction.clearance = debris_clearance(a, b, contact, size)
    storage: ShapePair
    shapes: ShapePairRef = cython.address(storage)
    init_shape_pair(shapes, a, b, pose, size)
    shapes.max_tilt = min(MAX_TILT, TILT_PER_APPROACH * reach / (a.shape.radius + a.shape.rounding))
    if contact.manifolds.size() > 0 and b.shape.kind < MESH and not contact.initial_overlap:
        shapes.shallow = TRACKED_DEPTH * size
    contact.cached_pose = pose
    find_candidates(a, b, shapes, cython.address(prediction), contact, work)
    build_manifolds(contact, shapes, cython.address(prediction), work)
    if prediction.clearance > 0:
        _add_separation(contact, prediction.clearance)
        withdraw_clearance(world, pair, cython.address(prediction), size)
        _ease_crossed_parts(world, pair, contact, size)
    if contact.manifolds.size() == 0 or contact.manifolds[0].points[0].separation > -SLOP * size:
        contact.initial_overlap = False
    contact.distance = prediction.distance
    if contact.manifolds.size() > 0 and not contact.initial_overlap:
        _limit_pebble_depth(world, pair, contact, size)
    sync_pair_manifolds(world, pair)
    return prediction.needs_support_planes


def _ease_crossed_parts(
    world: WorldRef, pair: PairRef, contact: ContactRef, size: float
) -> cython.void:
    """Hide most of a deep overlap between broken pieces of several parts, so that it goes slowly.

    Two thin shards that have crossed are pushed out on opposite sides by different parts. The
    forces of the whole depth would build up against each other, and throw both off.
    """
    if contact.manifolds.size() == 0 or not (
        _has_parts(world, pair.body_a) or _has_parts(world, pair.body_b)
    ):
        return
    depth: float = -contact.manifolds[0].points[0].separation
    if depth > CROSSED_DEPTH * size:
        _add_separation(contact, depth - 2 * SLOP * size)
        contact.valid_distance = 0


def _has_parts(world: WorldRef, slot: cython.int) -> cython.bint:
    """Whether a body is a loose piece of several parts. A cluster's pieces must bear loads."""
    body: BodyRef = world.bodies.ref(slot)
    return body.bonds == 0 and is_compound(world, body)


def _limit_pebble_depth(
    world: WorldRef, pair: PairRef, contact: ContactRef, size: float
) -> cython.void:
    """Let a crushed pebble enter a far larger body, with no more force than its floor bears.

    Otherwise it would be pressed into the floor and lifted out in every step, which keeps the pile
    above it rocking.
    """
    excess: float = -contact.manifolds[0].points[0].separation - MAX_PEBBLE_DEPTH * size
    if excess <= 0 or not (pair.a_dynamic and pair.b_dynamic):
        return
    pebble: BodyRef = world.bodies.ref(pair.body_a)
    other: ShapeRef = cython.address(world.colliders[pair.b].shape)
    if (
        other.kind >= MESH
        or other.thickness < PEBBLE_SIZE_RATIO * pebble.radius
        or world.bodies[pair.body_b].mass < pebble.mass
    ):
        return
    _add_separation(contact, excess)


def _add_separation(contact: ContactRef, excess: float) -> cython.void:
    index: cython.int
    point: cython.int
    for index in range(contact.manifolds.size()):
        for point in range(contact.manifolds[index].count):
            contact.manifolds[index].points[point].separation += excess


def find_candidates(
    a: ColliderRef,
    b: ColliderRef,
    shapes: ShapePairRef,
    prediction: PredictionRef,
    contact: ContactRef,
    work: WorkspaceRef,
) -> cython.void:
    """Replace `work.candidates` with the contact points of a pair at `contact.cached_pose`."""
    work.candidates.clear()
    contact.valid_distance = 0
    custom: cython.bint = a.shape.kind == CUSTOM or b.shape.kind == CUSTOM
    if (custom and work.custom_contacts(a, b, prediction.margin, work)) or a.shape.kind > TRIANGLE:
        return
    if b.shape.kind < MESH:
        gap: Gap
        gap.normal = contact.axis
        if prediction.clearance > 0:
            contact.valid_distance = collide_debris(shapes, prediction, cython.address(gap), work)
        else:
            contact.valid_distance = collide_convex(shapes, prediction, cython.address(gap), work)
        contact.axis = gap.normal
        return
    region: AABB = shape_aabb(shapes.a, contact.cached_pose).expanded(prediction.margin)
    # A bullet needs the triangles along its path, not all those within its range.
    path: AABB = shape_aabb(shapes.a, contact.cached_pose).swept(prediction.motion)
    aside: float = max(0.0, prediction.max_approach - prediction.motion.length())
    path = path.expanded(prediction.angular_travel + shapes.size + aside)
    region.low, region.high = region.low.max(path.low), region.high.min(path.high)
    mesh: MeshRef = find_near_triangles(b, shapes, prediction, region, work)
    valid_distance: float = collide_mesh(shapes, prediction, mesh, region, work)
    if prediction.margin <= shapes.size and not custom:
        contact.valid_distance = valid_distance


def init_shape_pair(
    shapes: ShapePairRef, a: ColliderRef, b: ColliderRef, pose: Pose, size: float
) -> cython.void:
    shapes.a, shapes.b = cython.address(a.shape), cython.address(b.shape)
    shapes.axes = pose.rotation.matrix()
    shapes.origin = pose.position
    shapes.size, shapes.shallow = size, SLOP * size
    shapes.vertex_a = shapes.vertex_b = 0


def _is_wide_and_moving(world: WorldRef, pair: PairRef) -> cython.bint:
    """Whether b is a moving mesh or plane, whose motion matters only at the place near a."""
    kind: cython.int = world.colliders[pair.b].shape.kind
    return kind in (MESH, PLANE) and world.body_flags[pair.body_b] & AWAKE


def _pair_angular_travel(world: WorldRef, pair: PairRef) -> float:
    a: ColliderRef = world.colliders.ref(pair.a)
    if not _is_wide_and_moving(world, pair):
        return a.angular_travel + world.colliders[pair.b].angular_travel
    delta_rotation: float = world.bodies[pair.body_b].angular_velocity.length() * world.dt
    return a.angular_travel + delta_rotation * (a.shape.radius + a.shape.rounding)


def _max_approach(world: WorldRef, pair: PairRef) -> float:
    """A bound on how much nearer the pair can come in this step."""
    a: ColliderRef = world.colliders.ref(pair.a)
    travel_b: Vec3 = world.colliders[pair.b].travel
    if _is_wide_and_moving(world, pair):
        travel_b = velocity_at(world.bodies.ref(pair.body_b), a.pose.position) * world.dt
    # Either body may be stopped by a third. So two that fall together need a contact already.
    own: float = max(a.travel.length_squared(), travel_b.length_squared())
    if is_debris_pair(a, world.colliders.ref(pair.b)):
        own *= DEBRIS_LOOKAHEAD * DEBRIS_LOOKAHEAD
    farthest: float = max((a.travel - travel_b).length_squared(), own)
    return sqrt(farthest) + _pair_angular_travel(world, pair)


def _predict_motion(world: WorldRef, pair: PairRef, prediction: PredictionRef) -> cython.void:
    """Fill in the pair's motion, in world axes."""
    body_a: BodyRef = world.bodies.ref(pair.body_a)
    body_b: BodyRef = world.bodies.ref(pair.body_b)
    on_a: Vec3 = world.colliders[pair.a].pose.position
    on_b: Vec3 = on_a if _is_wide_and_moving(world, pair) else world.colliders[pair.b].pose.position
    prediction.motion = (velocity_at(body_a, on_a) - velocity_at(body_b, on_b)) * world.dt
    prediction.angular_travel = _pair_angular_travel(world, pair)


def _lies_flat(world: WorldRef, pair: PairRef) -> cython.bint:
    """Whether it touches at three points or more, as the cap of a cylinder on a face does."""
    if pair.manifold_count == 0:
        return False
    touching: cython.int = 0
    index: cython.int
    for index in range(pair.manifolds[0].count):
        touching += pair.manifolds[0].points[index].separation < SLOP * pair_size(world, pair)
    return touching > 2


def _can_recycle(world: WorldRef, pair: PairRef, pose: Pose, reach: float) -> cython.bint:
    """Whether the pair has moved so little that its manifolds, if any, are still valid."""
    a: ShapeRef = cython.address(world.colliders[pair.a].shape)
    b: ShapeRef = cython.address(world.colliders[pair.b].shape)
    contact: ContactRef = world.contacts.ref(pair.contact)
    delta_rotation: Quat = pose.rotation * contact.cached_pose.rotation.inverse()
    moved: float = (pose.position - contact.cached_pose.position).length()
    moved += 2 * delta_rotation.v.length() * (a.radius + a.rounding)
    if moved + reach >= contact.valid_distance:
        return False
    if pair.manifold_count == 0 and b.kind != MESH:
        return True
    if world.colliders[pair.a].crumbling > 0 and is_polyhedron(a.kind):
        return moved < DEBRIS_RECYCLE_DISTANCE * pair_size(world, pair)
    flat: cython.bint = is_polyhedron(a.kind) and (is_polyhedron(b.kind) or b.kind in (MESH, PLANE))
    flat = flat or _lies_flat(world, pair)
    return moved < (RECYCLE_DISTANCE if flat else ROUND_RECYCLE_DISTANCE) * pair_size(world, pair)
