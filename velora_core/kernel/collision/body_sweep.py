"""Sweeps one body along its last step, and moves it to a safe pose if it went too deep.

From the time of impact the body moves with the obstacle, and slides along it for the rest of the
step. Its velocity is left for the solver, which meets the contact in the next step. The travel that
this delay costs is made up then: see `Body.delay`.
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import (
    AABB,
    IntsRef,
    Pose,
    PoseRef,
    Vec3,
    aabb_around,
    splat3,
)
from cython.cimports.velora_core.kernel.bodies.integration import move_back, velocity_at
from cython.cimports.velora_core.kernel.bodies.pair_keys import collider_pair_key
from cython.cimports.velora_core.kernel.collision.broad_phase_trees import find_colliders
from cython.cimports.velora_core.kernel.collision.containers import may_contain
from cython.cimports.velora_core.kernel.collision.debris import is_debris_pair
from cython.cimports.velora_core.kernel.collision.filters import can_collide, stands_on_body
from cython.cimports.velora_core.kernel.collision.time_of_impact import (
    path_of,
    pose_along,
    straight_path,
    sweep_collider,
)
from cython.cimports.velora_core.kernel.geometry.features import shape_aabb
from cython.cimports.velora_core.kernel.geometry.series import quat_log
from cython.cimports.velora_core.kernel.geometry.types import CUSTOM, ShapeRef
from cython.cimports.velora_core.kernel.state.bodies import DYNAMIC, BodyRef, ColliderRef
from cython.cimports.velora_core.kernel.state.contacts import (
    BodyPath,
    PairRef,
    Sweep,
    SweepHit,
    SweepRef,
    WorkspaceRef,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.collision import (
    CCD_SLIDES,
    CCD_STOPS,
    CCD_TRAVEL,
)
from cython.cimports.velora_core.kernel.tolerances.turning import MAX_UNAMBIGUOUS_TURN
from cython.cimports.velora_core.kernel.tuning import MAX_SWEEP_CANDIDATES

# Where obstacles leave no room, that of the higher rank prevails. A dynamic body's is its radius.
KINEMATIC_RANK: float = 1e100
RESTING_RANK: float = 1e200


def sweep_body(
    world: WorldRef,
    body: BodyRef,
    seconds: float,
    against_containers: cython.bint,
    work: WorkspaceRef,
) -> cython.bint:
    """Returns whether it passed near a dynamic body that may contain it.

    Only those can stop it if `against_containers`, and only the other obstacles if not. Its path
    stands for `seconds` of motion.
    """
    storage: Sweep
    sweep: SweepRef = cython.address(storage)
    sweep.body, sweep.seconds = body, seconds
    sweep.carrier = cython.NULL
    sweep.against_containers, sweep.near_container = against_containers, False
    sweep.rank_above, sweep.rank_below = -1, KINEMATIC_RANK if against_containers else 1e300
    stop: cython.int
    for stop in range(CCD_STOPS):
        sweep.path, sweep.at_end = path_of(body), False
        if not _find_hit(world, sweep, work):
            break
        carrier: BodyRef = world.bodies.ref(sweep.hit.obstacle.body)
        _stop(world, sweep, carrier, work)
        # Its new path may cross another obstacle, which moves differently.
        sweep.carrier = carrier
        sweep.rank_above = _rank_of(carrier) if stop > 0 else -1
        sweep.rank_below = 1e300 if carrier.awake else RESTING_RANK
    return sweep.near_container


def fit_rotation(body: BodyRef) -> cython.void:
    """Make `delta_rotation` lead exactly from its previous pose to its present one."""
    if body.delta_rotation.length() < MAX_UNAMBIGUOUS_TURN:
        body.delta_rotation = quat_log(body.pose.rotation * body.previous.rotation.inverse())


def _rank_of(body: BodyRef) -> float:
    if not body.awake:
        return RESTING_RANK
    return body.radius if body.kind == DYNAMIC else KINEMATIC_RANK


def _find_hit(world: WorldRef, sweep: SweepRef, work: WorkspaceRef) -> cython.bint:
    """Set `sweep.hit` to the first hit along `sweep.path`. Returns whether there is one."""
    sweep.hit.obstacle = cython.NULL
    sweep.hit.fraction = 1
    region: AABB = aabb_around(sweep.path.center, splat3(sweep.body.radius))
    region = region.swept(sweep.path.displacement)
    found: IntsRef = cython.address(work.found)
    _find_others(world, sweep.body, region, found)
    # A cluster of many pieces among many obstacles searches the trees for each piece.
    is_crowded: cython.bint = sweep.body.bonds > 0 and found.size() > MAX_SWEEP_CANDIDATES
    if found.size() == 0:
        return False
    start: Pose = pose_along(cython.address(sweep.path), 0)
    end: Pose = pose_along(cython.address(sweep.path), 1)
    # How far rotation may take a point off its chord.
    bulge: float = 0.125 * sweep.path.turn.length_squared() * sweep.body.radius
    other: cython.int
    slot: cython.int = sweep.body.first_collider
    while slot >= 0:
        sweep.collider = world.colliders.ref(slot)
        shape: ShapeRef = cython.address(sweep.collider.shape)
        own: AABB = shape_aabb(shape, start * sweep.collider.local)
        own = own.merged(shape_aabb(shape, end * sweep.collider.local)).expanded(bulge)
        own.low, own.high = own.low.max(region.low), own.high.min(region.high)
        if is_crowded:
            _find_others(world, sweep.body, own, found)
        for other in found[0]:
            sweep.other = world.colliders.ref(other)
            other_body: BodyRef = world.bodies.ref(sweep.other.body)
            if sweep.other.swept_aabb.overlaps(own) and _blocks(world, sweep, other_body):
                sweep.other_moves = other_body.awake and not sweep.at_end
                sweep.other_path.turn = splat3(0)
                if sweep.other_moves:
                    sweep.other_path = path_of(other_body)
                sweep_collider(sweep, work)
        slot = sweep.collider.next
    return sweep.hit.obstacle != cython.NULL


def _find_others(world: WorldRef, body: BodyRef, region: AABB, found: IntsRef) -> cython.void:
    """As `find_colliders`, less those that a cluster has many of: its own, and other debris."""
    find_colliders(world, region, found)
    if body.bonds > 0:
        kept: cython.int = 0
        index: cython.int
        for index in range(found.size()):
            found[0][kept] = found[0][index]
            other: ColliderRef = world.colliders.ref(found[0][index])
            is_own: cython.bint = world.bodies.ref(other.body) == body
            kept += not (is_own or (body.is_debris and other.crumbling > 0))
        found.resize(kept)


def _blocks(world: WorldRef, sweep: SweepRef, other: BodyRef) -> cython.bint:
    """Whether to sweep against `sweep.other`, a collider of `other`.

    Immovable and sleeping bodies count. So does a container in its own pass, and in the first pass
    a slow dynamic body that the solver had no contact with.
    """
    if sweep.collider.shape.kind == CUSTOM or not can_collide(world, sweep.collider, sweep.other):
        return False
    if is_debris_pair(sweep.collider, sweep.other):
        return False  # they may overlap as it is
    if stands_on_body(world, other, sweep.collider.body):
        return False
    if not sweep.at_end and (
        other == sweep.carrier or not sweep.rank_above < _rank_of(other) < sweep.rank_below
    ):
        return False
    if other.kind != DYNAMIC or not other.awake:
        return True
    if may_contain(world, other, sweep.body):
        sweep.near_container = True
        return sweep.against_containers
    if other.fast or sweep.against_containers:
        return False
    pair: PairRef = world.pairs.find(collider_pair_key(sweep.collider, sweep.other))
    return not pair or pair.manifold_count == 0


def _stop(world: WorldRef, sweep: SweepRef, carrier: BodyRef, work: WorkspaceRef) -> cython.void:
    """Move the body to where it ends the step, after `sweep.hit` on `carrier`."""
    body: BodyRef = sweep.body
    fraction: float = sweep.hit.fraction
    pose: Pose = pose_along(cython.address(sweep.path), fraction)
    if carrier.awake:
        carrier_path: BodyPath = path_of(carrier)
        pose = carrier.pose * pose.relative_to(pose_along(cython.address(carrier_path), fraction))
        pose.rotation = pose.rotation.normalized()
    remainder: Vec3 = body.center - pose.apply(body.local_center)
    is_late: cython.bint = remainder.length() > CCD_TRAVEL * sweep.hit.size
    seconds: float = (1 - fraction) * sweep.seconds
    closing: float = (body.velocity - velocity_at(carrier, body.center)).dot(sweep.hit.normal)
    if closing > 0 and remainder.dot(sweep.hit.normal) > 0:
        # Its path is a chord, and it may have moved faster than that since a bounce.
        seconds = min(seconds, remainder.dot(sweep.hit.normal) / closing)
        seconds += min(sweep.hit.depenetration / closing, seconds)  # it touched before the hit
    _slide(world, sweep, cython.address(pose), remainder, work)
    body.delay = 0
    if is_late:
        body.delay = min(seconds, world.dt)
        lost: Vec3 = body.center - pose.apply(body.local_center)
        body.travel_made = body.velocity * body.delay - lost * (body.delay / max(seconds, 1e-300))
    move_back(world, body, pose)
    body.delta_rotation *= fraction
    fit_rotation(body)


def _slide(
    world: WorldRef, sweep: SweepRef, pose: PoseRef, remainder: Vec3, work: WorkspaceRef
) -> cython.void:
    """Move `pose` out of `sweep.hit`, and by as much of `remainder` as the obstacles allow.

    A slide that would leave its obstacle behind is not made, since the body would get past it
    without an impact.
    """
    sweep.at_end = True
    last_normal: Vec3 = splat3(0)
    _attempt: cython.int
    for _attempt in range(CCD_SLIDES):
        hit: SweepHit = sweep.hit
        remainder -= hit.normal * max(0.0, remainder.dot(hit.normal))
        if remainder.dot(last_normal) > 0:
            crease: Vec3 = hit.normal.cross(last_normal).normalized_or(splat3(0))
            remainder = crease * remainder.dot(crease)
        last_normal = hit.normal
        push: Vec3 = hit.normal * -hit.depenetration
        end: Pose = pose[0]
        end.position += (remainder + push) * _cast(world, sweep, end, remainder + push, work)
        following: SweepHit = sweep.hit
        if _cast(world, sweep, end, hit.normal * (2 * hit.allowed_depth), work) == 1:
            pose.position += push * _cast(world, sweep, pose[0], push, work)
            break
        pose[0], sweep.hit = end, following
        remainder *= 1 - following.fraction
        if not following.obstacle:
            break


def _cast(world: WorldRef, sweep: SweepRef, start: Pose, move: Vec3, work: WorkspaceRef) -> float:
    """The fraction of a straight move that is free."""
    sweep.path = straight_path(sweep.body, start, move)
    _find_hit(world, sweep, work)
    return sweep.hit.fraction
