"""A walker's step. It pushes before the solver runs, and moves after everything else has."""

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.velora_core.kernel.algebra import Box, Pose, Vec3, splat3
from cython.cimports.velora_core.kernel.collision.broad_phase import key_of
from cython.cimports.velora_core.kernel.collision.manifolds import velocity_at
from cython.cimports.velora_core.kernel.collision.trees import covered_by, fit_trees, repad
from cython.cimports.velora_core.kernel.dynamics.islands import put_to_sleep
from cython.cimports.velora_core.kernel.dynamics.motion import (
    acceleration_of,
    cap_speeds,
    set_pose,
)
from cython.cimports.velora_core.kernel.geometry.elementary import decay, rotation_by
from cython.cimports.velora_core.kernel.state import (
    AIRBORNE,
    DYNAMIC,
    GROUNDED,
    UNSUPPORTED,
    BodyRef,
    Limits,
    Piece,
    PieceRef,
    StoreRef,
    StrideRef,
    TouchRef,
    WalkerRef,
)
from cython.cimports.velora_core.kernel.walking.displacement import (
    carry,
    recover,
    yield_to_fast_movers,
)
from cython.cimports.velora_core.kernel.walking.footing import find_footing, is_walkable
from cython.cimports.velora_core.kernel.walking.limits import add_limit, confine
from cython.cimports.velora_core.kernel.walking.moves import is_steep, slide, start_limits, walk
from cython.cimports.velora_core.kernel.walking.pushing import press_on_ground, shove
from cython.cimports.velora_core.kernel.walking.surroundings import (
    advance,
    gather,
    occupied,
    start_stride,
)


def prepare_walkers(store: StoreRef) -> cython.void:
    slot: cython.int
    if store.walking_outdated:
        store.walking_outdated = False
        store.walking.clear()
        for slot in store.order:
            if store.bodies[slot].walks:
                store.walking.append(slot)
    store.brushes.clear()
    if store.walking.size() > 0:
        fit_trees(store)
    for slot in store.walking:
        _prepare(store, start_stride(store, slot))


def _prepare(store: StoreRef, stride: StrideRef) -> cython.void:
    """To the solver it is a kinematic body that goes with its ground, or rises with its jump."""
    body: BodyRef = stride.body
    walker: WalkerRef = stride.walker
    body.velocity = body.velocity.times(body.free_motion)
    rise: float = body.velocity.dot(store.up)
    if walker.footing == GROUNDED and (rise > 0 or acceleration_of(store, body).dot(store.up) > 0):
        body.velocity += walker.ground_velocity
        walker.footing, walker.ground = AIRBORNE, -1
    grounded: cython.bint = walker.footing == GROUNDED
    body.rides = store.colliders[walker.ground].body + 1 if grounded and walker.ground >= 0 else 0
    walker.velocity, walker.spin, walker.force = body.velocity, body.spin, body.force
    walker.landing = 0
    if body.rides:
        walker.ground_pose = store.bodies[body.rides - 1].pose
        if store.bodies[body.rides - 1].kind == DYNAMIC:
            press_on_ground(store)
    own: Vec3 = body.velocity if grounded else body.velocity - walker.ground_velocity
    if own.across(store.up).squared() > 0:
        shove(store, own.across(store.up))
    moved: Vec3 = body.pose.position - body.previous.position
    if grounded and (moved.squared() + own.squared() + body.spin.squared()) == 0:
        if body.awake:
            put_to_sleep(store, body)
    elif not body.awake:
        body.awake = store.awake_outdated = True
    rise = max(0.0, body.velocity.dot(store.up))
    body.velocity = walker.ground_velocity
    if not grounded:
        body.velocity = body.velocity.across(store.up) + store.up * rise
    body.spin = body.turn = splat3(0)
    body.previous = body.pose


def move_walkers(store: StoreRef) -> cython.void:
    fit_trees(store)
    slot: cython.int
    for slot in store.walking:
        body: BodyRef = store.bodies.ref(slot)
        walker: WalkerRef = store.walkers.ref(slot)
        body.velocity, body.spin, body.force = walker.velocity, walker.spin, walker.force
        pose: Pose = body.pose
        if body.spin.squared() > 0:
            pose.rotation = (rotation_by(body.spin * store.dt) * pose.rotation).normalized()
            set_pose(store, body, pose)
        stride: StrideRef = start_stride(store, slot)
        _move(store, stride)
        body.force = body.torque = walker.lag = splat3(0)
        cap_speeds(body)
        if stride.shift.length() > 1e-6 * stride.skin or body.spin.squared() > 0:
            pose.position += stride.shift
            _place(store, body, pose)
    _merge_brushes(store)


def _place(store: StoreRef, body: BodyRef, pose: Pose) -> cython.void:
    """The next walker must find it there."""
    set_pose(store, body, pose)
    if not body.awake:
        body.awake = store.awake_outdated = True
    slot: cython.int = body.first_collider
    while slot >= 0:
        bounds: Box = covered_by(store.colliders.ref(slot))
        if not store.colliders[slot].padded.contains(bounds):
            repad(store, slot, bounds)
        slot = store.colliders[slot].next
    fit_trees(store)


def _move(store: StoreRef, stride: StrideRef) -> cython.void:
    body: BodyRef = stride.body
    walker: WalkerRef = stride.walker
    dt: float = store.dt
    ahead: Box = occupied(stride).swept(body.velocity * dt)
    if walker.footing == GROUNDED:
        depth: float = walker.snap_distance + 4 * stride.skin + body.velocity.length() * dt
        gather(store, ahead.swept(store.up * -depth))
        carry(store)
    else:
        gather(store, ahead)
    yield_to_fast_movers(store)
    recover(store)
    gain: Vec3 = acceleration_of(store, body) * dt
    if walker.footing == GROUNDED:
        body.velocity = body.velocity.across(store.up)
        gain = (body.force * (dt / body.mass)).times(body.free_motion).across(store.up)
    slowing: Vec3 = decay(body.drag * dt)
    wish: Vec3 = ((body.velocity - walker.lag) * slowing.y + gain * slowing.z) * dt
    start: Vec3 = body.velocity
    body.velocity = body.velocity * slowing.x + gain * slowing.y
    arriving: Vec3 = body.velocity
    if walker.footing == GROUNDED:
        arriving += walker.ground_velocity
        _go_on_foot(store, stride, wish.across(store.up))
    else:
        _fly(store, stride, wish, start)
    if walker.landing > 0:
        arriving = arriving.across(store.up) + store.up * -walker.sinking
    _note_touches(store, stride, arriving)


def _go_on_foot(store: StoreRef, stride: StrideRef, wish: Vec3) -> cython.void:
    body: BodyRef = stride.body
    walker: WalkerRef = stride.walker
    walls: Limits
    ground: cython.int = body.rides
    walker.footing = walk(store, wish, cython.address(walls))
    if walker.steered:
        confine(cython.address(walls), body.velocity, cython.address(body.velocity))
    if walker.footing != GROUNDED:
        body.velocity += walker.ground_velocity
    elif walker.ground >= 0 and store.colliders[walker.ground].body + 1 != ground:
        walker.sinking = -_velocity_of(store, walker.ground, walker.point).dot(store.up)


def _velocity_of(store: StoreRef, collider: cython.int, point: Vec3) -> Vec3:
    if collider < 0:
        return splat3(0)
    slot: cython.int = store.colliders[collider].body
    if store.bodies[slot].walks:
        return store.walkers[slot].ground_velocity
    return velocity_at(store.bodies.ref(slot), point)


def _fly(store: StoreRef, stride: StrideRef, wish: Vec3, start: Vec3) -> cython.void:
    """`start` is the velocity that it had at the start of the step."""
    origin: Vec3 = stride.shift
    if _lands(store, stride, start, 0):
        _go_on_foot(store, stride, wish.across(store.up))
        return
    obstacle: Piece
    if advance(store, wish, cython.address(obstacle)):
        done: Vec3 = stride.shift - origin
        if _lands(store, stride, start, done.dot(store.up)):
            _go_on_foot(store, stride, (wish - done).across(store.up))
            return
        slide(store, wish - done, True)
    if not _lands(store, stride, start, (stride.shift - origin).dot(store.up)):
        _deflect(store, stride)


def _lands(store: StoreRef, stride: StrideRef, start: Vec3, risen: float) -> cython.bint:
    """Ground that it is leaving upwards gives no support."""
    body: BodyRef = stride.body
    walker: WalkerRef = stride.walker
    walker.footing = find_footing(store)
    if walker.footing != GROUNDED:
        return False
    ground: Vec3 = _velocity_of(store, walker.ground, walker.point)
    rise: float = start.dot(store.up)
    if risen == 0 and rise > ground.dot(store.up):
        rise = max(rise, body.velocity.dot(store.up))
    else:
        squared: float = rise * rise + 2 * acceleration_of(store, body).dot(store.up) * risen
        rise = sqrt(max(0.0, squared)) * (1 if body.velocity.dot(store.up) > 0 else -1)
    if rise > ground.dot(store.up):
        walker.footing = UNSUPPORTED
        return False
    walker.landing, walker.sinking = ground.dot(store.up) - rise, -rise
    walker.ground_velocity = ground
    body.velocity = (body.velocity - ground).across(store.up)
    body.rides = store.colliders[walker.ground].body + 1 if walker.ground >= 0 else 0
    return True


def _deflect(store: StoreRef, stride: StrideRef) -> cython.void:
    """Take away the velocity into what it touches, so that it does not build up."""
    body: BodyRef = stride.body
    limits: Limits
    start_limits(store, cython.address(limits))
    rise: float = body.velocity.dot(store.up)
    index: cython.int
    for index in range(stride.touching.size()):
        piece: PieceRef = stride.touching.ref(index)
        upright: float = piece.normal.dot(store.up)
        if (
            (piece.loose and abs(upright) < 0.1)
            or (rise > 0 and is_walkable(store, piece.normal))
            or _is_beside_a_seam(stride, index)
        ):
            continue
        going: float = _velocity_of(store, piece.other, piece.point).dot(piece.normal)
        add_limit(cython.address(limits), piece.normal, min(0.0, going))
        if is_steep(store, piece.normal):
            wall: Vec3 = piece.normal.across(store.up).unit_or(piece.normal)
            add_limit(cython.address(limits), wall, min(0.0, going))
    if not confine(cython.address(limits), body.velocity, cython.address(body.velocity)):
        body.velocity = splat3(0)
    # An edge must not throw it upwards.
    body.velocity -= store.up * max(0.0, body.velocity.dot(store.up) - max(0.0, rise))


def _is_beside_a_seam(stride: StrideRef, index: cython.int) -> cython.bint:
    """Whether the piece lies behind the plane of a nearer one, as the next tile of a wall does."""
    piece: PieceRef = stride.touching.ref(index)
    earlier: cython.int
    for earlier in range(index):
        nearer: PieceRef = stride.touching.ref(earlier)
        if (piece.point - nearer.point).dot(nearer.normal) < 1e-3 * stride.skin:
            return True
    return False


def _note_touches(store: StoreRef, stride: StrideRef, velocity: Vec3) -> cython.void:
    index: cython.int
    for index in range(stride.touching.size()):
        piece: PieceRef = stride.touching.ref(index)
        if piece.other < 0:
            continue
        touch: TouchRef = store.brushes.add()
        touch.key = key_of(store.colliders.ref(piece.own), store.colliders.ref(piece.other))
        touch.a, touch.b = piece.own, piece.other
        touch.point, touch.normal = piece.point, piece.normal
        relative: Vec3 = _velocity_of(store, piece.other, piece.point) - velocity
        touch.speed = max(0.0, relative.dot(piece.normal))
        touch.impulse = stride.body.mass * touch.speed
        if stride.walker.footing == GROUNDED and piece.other == stride.walker.ground:
            fall: Vec3 = acceleration_of(store, stride.body) * store.dt
            touch.impulse -= stride.body.mass * min(0.0, fall.dot(piece.normal))


def _merge_brushes(store: StoreRef) -> cython.void:
    """Sort them, and keep the first of each pair with the greatest speed of any."""
    store.brushes.stable_sort_by_key()
    kept: cython.int = 0
    index: cython.int
    for index in range(store.brushes.size()):
        if kept > 0 and store.brushes[kept - 1].key == store.brushes[index].key:
            touch: TouchRef = store.brushes.ref(kept - 1)
            touch.speed = max(touch.speed, store.brushes[index].speed)
        else:
            store.brushes[kept] = store.brushes[index]
            kept += 1
    store.brushes.resize(kept)
