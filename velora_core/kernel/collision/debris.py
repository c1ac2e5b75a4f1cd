"""Contact points between two broken pieces, which may overlap a little.

A heap of rubble has many pairs that are near, and few that touch. Only those that touch get their
faces clipped.
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Vec3
from cython.cimports.velora_core.kernel.collision.clipping import add_candidate, add_contact_points
from cython.cimports.velora_core.kernel.geometry.gjk import signed_distance
from cython.cimports.velora_core.kernel.geometry.types import HULL, GapRef, ShapePairRef
from cython.cimports.velora_core.kernel.state.bodies import ColliderRef
from cython.cimports.velora_core.kernel.state.contacts import (
    ContactRef,
    PairRef,
    PredictionRef,
    WorkspaceRef,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.bonds import (
    CRACK_OPENING_SPEED,
    CRACK_WIDTH,
    MAX_SHARD_CRACK,
    MIN_BLOW_SPEED,
    SHARD_CRACK_WIDTH,
    SHARD_THICKNESS,
    WITHDRAWAL_RATE,
)
from cython.cimports.velora_core.kernel.tolerances.collision import (
    DEBRIS_RECYCLE_DISTANCE,
    DEBRIS_TOUCH,
    SPECULATIVE_MARGIN,
)


def is_debris_pair(a: ColliderRef, b: ColliderRef) -> cython.bint:
    return min(a.crumbling, b.crumbling) > 0


def debris_clearance(a: ColliderRef, b: ColliderRef, contact: ContactRef, size: float) -> float:
    """How deep a pair may overlap."""
    if not is_debris_pair(a, b):
        return 0
    return max(_crack_width(a, b, size), min(a.crumbling, b.crumbling) * size - contact.withdrawn)


def _crack_width(a: ColliderRef, b: ColliderRef, size: float) -> float:
    radius: float = min(a.shape.radius, b.shape.radius)
    if size < SHARD_THICKNESS * radius:
        return min(SHARD_CRACK_WIDTH * radius, MAX_SHARD_CRACK * size)
    return CRACK_WIDTH * radius


def withdraw_clearance(
    world: WorldRef, pair: PairRef, prediction: PredictionRef, size: float
) -> cython.void:
    """Reduce the unused clearance of a pair with new manifolds, if it has little relative motion.

    Crumbling lets the pieces in the path of a hit get past each other. Those that stay standing
    would sink into it in every course, unless reinforcement holds them.
    """
    if min(world.bodies[pair.body_a].joints, world.bodies[pair.body_b].joints) > 0:
        return
    travel: float = prediction.motion.length() + prediction.angular_travel
    if travel > MIN_BLOW_SPEED * world.meter * world.dt:
        return
    contact: ContactRef = world.contacts.ref(pair.contact)
    unused: float = contact.valid_distance
    if contact.manifolds.size() > 0:
        unused = contact.manifolds[0].points[0].separation
    width: float = _crack_width(world.colliders.ref(pair.a), world.colliders.ref(pair.b), size)
    unused = min(unused, prediction.clearance - width)
    if unused > width:
        contact.valid_distance = 0
        if world.bonds.repeats == 0:  # a step that is taken again has not yet moved anything
            contact.withdrawn += unused * (1 - 1 / (1 + WITHDRAWAL_RATE * world.dt))


def note_disturbed_pieces(world: WorldRef, pair: PairRef, work: WorkspaceRef) -> cython.void:
    """For bonds/fitted_pieces.py: list a rebuilt pair's new shards, and hulls that it hits hard."""
    a: ColliderRef = world.colliders.ref(pair.a)
    b: ColliderRef = world.colliders.ref(pair.b)
    may_be_a: cython.bint = pair.a_dynamic and a.shape.kind == HULL and a.crumbling == 0
    may_be_b: cython.bint = pair.b_dynamic and b.shape.kind == HULL and b.crumbling == 0
    if pair.manifold_count == 0 or not (may_be_a or may_be_b):
        return
    normal: Vec3 = b.pose.rotation.apply(pair.manifolds.normal.unpack())
    closing: float = (a.travel - b.travel).dot(normal)
    if closing < pair.manifolds.points[0].separation:
        closing = 0
    # As in an inelastic collision, each takes a share of the speed by its inverse mass.
    of_a: float = 1 / world.bodies[pair.body_a].mass if pair.a_dynamic else 0
    of_b: float = 1 / world.bodies[pair.body_b].mass if pair.b_dynamic else 0
    least: float = CRACK_OPENING_SPEED * world.meter * world.dt * (of_a + of_b)
    if may_be_a and (closing * of_a > least or _is_new_shard(a)):
        work.disturbed.append(pair.body_a)
    if may_be_b and (closing * of_b > least or _is_new_shard(b)):
        work.disturbed.append(pair.body_b)


def _is_new_shard(collider: ColliderRef) -> cython.bint:
    return collider.is_new and collider.shape.thickness < SHARD_THICKNESS * collider.shape.radius


def collide_debris(
    shapes: ShapePairRef, prediction: PredictionRef, gap: GapRef, work: WorkspaceRef
) -> float:
    """As `collide_convex`, with no time of impact and no ghost contacts."""
    limit: float = _reach_along(shapes, prediction, gap.normal)
    signed_distance(shapes, limit, gap)
    if gap.separation > min(limit, _reach_along(shapes, prediction, gap.normal)):
        return gap.separation + prediction.clearance
    if gap.separation + prediction.clearance > DEBRIS_TOUCH * shapes.size:
        add_candidate(work, gap.point, gap.normal, gap.separation)
    else:
        add_contact_points(shapes, gap, work)
    return prediction.margin + DEBRIS_RECYCLE_DISTANCE * shapes.size


def _reach_along(shapes: ShapePairRef, prediction: PredictionRef, normal: Vec3) -> float:
    """The widest gap along `normal` that the pair may close in this step."""
    closing: float = max(0.0, prediction.motion.dot(normal)) + prediction.angular_travel
    return closing + SPECULATIVE_MARGIN * shapes.size - prediction.clearance
