"""The last guard against tunnelling: fast bodies are stopped where their path goes in too deep.

Speculative contacts foresee straight motion. This catches what they cannot: a body that spins, or
that is deflected or struck during the step. It uses conservative advancement (Mirtich, 1996).
"""

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.velora_core.kernel.algebra import (
    Box,
    IntsRef,
    Pose,
    Vec3,
    box_around,
    splat3,
    vec3,
)
from cython.cimports.velora_core.kernel.collision.broad_phase import (
    can_collide,
    find_link,
    key_of,
    swing_of,
)
from cython.cimports.velora_core.kernel.collision.narrow_phase import set_up_pair
from cython.cimports.velora_core.kernel.geometry.distance import measure_gap, separation_along
from cython.cimports.velora_core.kernel.geometry.elementary import rotation_by
from cython.cimports.velora_core.kernel.geometry.mesh import load_triangle
from cython.cimports.velora_core.kernel.geometry.tree import find_overlaps
from cython.cimports.velora_core.kernel.geometry.types import (
    MESH,
    PLANE,
    Gap,
    Pair,
    PairRef,
    Shape,
    ShapeRef,
)
from cython.cimports.velora_core.kernel.state import (
    DYNAMIC,
    BodyRef,
    ColliderRef,
    LinkRef,
    StoreRef,
    Sweep,
    SweepRef,
)
from cython.cimports.velora_core.kernel.tolerances import FAST_TRAVEL, SWEEP_DEPTH


def moved_fast(store: StoreRef, body: BodyRef) -> cython.bint:
    """Whether the step just taken moved some collider of the body far for its thickness."""
    motion: float = (body.center - body.previous.apply(body.local_center)).length()
    slot: cython.int = body.first_collider
    while slot >= 0:
        collider: ColliderRef = store.colliders.ref(slot)
        carried: float = body.turn.cross(collider.pose.position - body.center).length()
        travel: float = motion + carried + swing_of(collider, body.turn)
        if travel > FAST_TRAVEL * collider.shape.thickness and not collider.trigger:
            return True
        slot = collider.next
    return False


def pose_during_step(body: BodyRef, share: float) -> Pose:
    start: Vec3 = body.previous.apply(body.local_center)
    pose: Pose
    pose.rotation = (rotation_by(body.turn * share) * body.previous.rotation).normalized()
    pose.position = start + (body.center - start) * share - pose.rotation.apply(body.local_center)
    return pose


def safe_share(store: StoreRef, body: BodyRef) -> float:
    """How much of the step just taken the body can keep, from 0 to 1."""
    storage: Sweep
    sweep: SweepRef = cython.address(storage)
    sweep.body = body
    sweep.start = body.previous.apply(body.local_center)
    sweep.motion = body.center - sweep.start
    path: Box = box_around(sweep.start, splat3(body.radius)).swept(sweep.motion)
    found: IntsRef = cython.address(store.workspace.found)
    found.clear()
    find_overlaps(cython.address(store.fixed.tree), path, found)
    find_overlaps(cython.address(store.moving.tree), path, found)
    share: float = 1
    other: cython.int
    for other in found[0]:
        sweep.other = store.colliders.ref(other)
        slot: cython.int = body.first_collider
        while slot >= 0 and sweep.other.bounds.overlaps(path):
            sweep.collider = store.colliders.ref(slot)
            if _blocks(store, sweep.collider, sweep.other):
                sweep.lever = body.previous.apply(sweep.collider.local.position) - sweep.start
                share = _sweep_collider(store, sweep, share)
            slot = sweep.collider.next
    return share


def _blocks(store: StoreRef, collider: ColliderRef, other: ColliderRef) -> cython.bint:
    """What stands still blocks, and so does a slow body that the solver did not know was near."""
    body: BodyRef = store.bodies.ref(other.body)
    if not can_collide(collider, other):
        return False
    if not body.awake:
        return True
    if body.kind != DYNAMIC or body.fast:
        return False
    link: LinkRef = find_link(store, key_of(collider, other))
    return not link or store.contacts[link.contact].manifolds.size() == 0


def _sweep_collider(store: StoreRef, sweep: SweepRef, limit: float) -> float:
    shape: ShapeRef = cython.address(sweep.other.shape)
    if shape.kind != MESH:
        return _time_of_impact(sweep, shape, limit)
    frame: Pose = sweep.other.pose
    start: Vec3 = frame.rotation.unapply(sweep.start + sweep.lever - frame.position)
    radius: float = sweep.collider.shape.radius + sweep.collider.shape.rounding
    radius += min(2.0, sweep.body.turn.length()) * sweep.lever.length()
    path: Box = box_around(start, splat3(radius)).swept(frame.rotation.unapply(sweep.motion))
    store.workspace.triangles.clear()
    find_overlaps(cython.address(shape.mesh.tree), path, cython.address(store.workspace.triangles))
    triangle: Shape
    index: cython.int
    for index in store.workspace.triangles:
        load_triangle(shape.mesh, index, cython.address(triangle))
        limit = _time_of_impact(sweep, cython.address(triangle), limit)
    return limit


def _time_of_impact(sweep: SweepRef, shape: ShapeRef, limit: float) -> float:
    """The share of the step at which the collider is too deep in `shape`, if before `limit`."""
    collider: ColliderRef = sweep.collider
    turn: Vec3 = sweep.body.turn
    # No point's path curves more than this, so it strays from a chord by an eighth of it at most.
    curve: float = turn.length() * (swing_of(collider, turn) + turn.cross(sweep.lever).length())
    # A sheet may dip by more than its own thickness into something that it cannot cross.
    backing: float = 1e300 if shape.kind == PLANE else sweep.other.shape.thickness
    depth: float = SWEEP_DEPTH * max(
        collider.shape.thickness, min(backing, 0.05 * collider.shape.radius)
    )
    storage: Pair
    pair: PairRef = cython.address(storage)
    _place_pair(sweep, shape, 0, pair)
    gap: Gap
    gap.normal = sweep.other.pose.rotation.unapply(sweep.motion).unit_or(vec3(0, -1, 0))
    measure_gap(pair, 1e300, cython.address(gap))
    floor: float = min(gap.separation, 0.0) - depth
    share: float = 0
    _attempt: cython.int
    for _attempt in range(200):
        room: float = gap.separation - floor
        if room < 0.25 * depth:
            break
        leap: float = min(1 - share, sqrt(4 * room / (curve + 1e-300)))
        stray: float = 0.125 * curve * leap * leap
        _place_pair(sweep, shape, share + leap, pair)
        closing: float = gap.separation - separation_along(pair, gap.normal)
        if closing > room - stray:
            leap *= (room - stray) / closing
            _place_pair(sweep, shape, share + leap, pair)
        share += leap
        if share >= min(limit, 1 - 1e-12):
            return limit
        measure_gap(pair, 1e300, cython.address(gap))
    return min(share, limit)


def _place_pair(sweep: SweepRef, shape: ShapeRef, share: float, pair: PairRef) -> cython.void:
    collider: ColliderRef = sweep.collider
    body_pose: Pose = pose_during_step(sweep.body, share) if share > 0 else sweep.body.previous
    pose: Pose = (body_pose * collider.local).seen_from(sweep.other.pose)
    set_up_pair(pair, collider, sweep.other, pose, collider.shape.thickness)
    pair.b = shape
