"""Notices islands that have come to rest, and puts them to sleep."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Quat, Vec3, splat3
from cython.cimports.velora_core.kernel.base.threads import prefetch_write
from cython.cimports.velora_core.kernel.bodies.activation import reset_sleep_timers
from cython.cimports.velora_core.kernel.collision.aabbs import update_aabbs
from cython.cimports.velora_core.kernel.islands.islands import island_body
from cython.cimports.velora_core.kernel.state.bodies import NO_TARGET, BodyRef, SleepTimerRef
from cython.cimports.velora_core.kernel.state.solver import IslandRef
from cython.cimports.velora_core.kernel.state.world import WorldRef, parallel_for_world
from cython.cimports.velora_core.kernel.tolerances.bodies import (
    CLAMPED_DISTANCE,
    CREEP_SPEED,
    FREE_BODY_SLEEP_SCALE,
    HEAP_BODIES,
    JITTER_DISTANCE,
    JITTER_SECONDS,
    MAX_CREEPING_SHARE,
    MAX_JITTER_SCALE,
    MAX_RUBBLE_CREEP,
    MAX_SLEEP_RADIUS,
    REST_DISTANCE,
    REST_SECONDS,
    RETURN_DRAG,
    RUBBLE_BODIES,
    RUBBLE_REST_DISTANCE,
)
from cython.cimports.velora_core.kernel.tuning import BODY_GRAIN


def update_sleep(world: WorldRef) -> cython.void:
    """Clear applied forces, and put to sleep each island that has come to rest."""
    count: cython.int = world.island_bodies.size()
    parallel_for_world(cython.address(world.pool), _update_timers_task, world, 0, count, BODY_GRAIN)
    index: cython.int
    entry: cython.int
    for index in range(world.islands.size()):
        island: IslandRef = world.islands.ref(index)
        if _has_come_to_rest(world, island):
            for entry in range(island.body_count):
                put_to_sleep(world, island_body(world, island, entry))


def _has_come_to_rest(world: WorldRef, island: IslandRef) -> cython.bint:
    """Whether all its bodies have, except for a little rubble that only creeps."""
    creeping: float = 0
    entry: cython.int
    for entry in range(island.body_count):
        if not world.flagged[world.island_bodies[island.first_body + entry]]:
            body: BodyRef = island_body(world, island, entry)
            if not (_is_rubble(island, body) and _is_creeping(world, body)):
                return False
            creeping += body.mass
    total: float = 0
    for entry in range(island.body_count if creeping > 0 else 0):
        total += island_body(world, island, entry).mass
    return creeping <= MAX_CREEPING_SHARE * total


def _is_creeping(world: WorldRef, body: BodyRef) -> cython.bint:
    """Whether it was slow in the last step. One that must stay awake has its timers at 0."""
    turn: Quat = body.pose.rotation * body.previous.rotation.inverse()
    moved: Vec3 = body.center - body.previous.apply(body.local_center)
    travel: float = moved.length() + 2 * turn.v.length() * body.radius
    is_timed: cython.bint = max(body.rest_timer.time, body.jitter_timer.time) > 0
    return is_timed and travel < CREEP_SPEED * world.meter * world.dt


def _is_rubble(island: IslandRef, body: BodyRef) -> cython.bint:
    return body.is_debris and island.supported and island.debris_count >= RUBBLE_BODIES


def _update_timers_task(
    world: WorldRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    index: cython.int
    for index in range(first, end):
        if index + 6 < end:
            upcoming: BodyRef = world.bodies.ref(world.island_bodies[index + 6])
            prefetch_write(cython.address(upcoming.pose), cython.address(upcoming.inertia))
            prefetch_write(cython.address(upcoming.last_force), cython.address(upcoming.gyroscopic))
        slot: cython.int = world.island_bodies[index]
        body: BodyRef = world.bodies.ref(slot)
        island: IslandRef = world.islands.ref(world.island_of[slot])
        loaded: cython.bint = body.force.length_squared() > 0 or body.torque.length_squared() > 0
        if island.is_driven or loaded or not body.can_sleep:
            reset_sleep_timers(body)
        else:
            scale: float = (
                1 if island.pair_count + island.joint_count > 0 else FREE_BODY_SLEEP_SCALE
            )
            least: float = CLAMPED_DISTANCE if body.is_clamped else 0
            rest: float = max(REST_DISTANCE * scale, least)
            # A pebble among boulders jitters by the solver's error, which has their scale.
            if body.radius > 0 and island.radii > body.radius * island.body_count:
                scale = min(island.radii / (body.radius * island.body_count), MAX_JITTER_SCALE)
            jitter: float = max(JITTER_DISTANCE * scale, least)
            if _is_rubble(island, body):
                most: float = MAX_RUBBLE_CREEP * world.meter / _size_of(body)
                rest = max(rest, min(RUBBLE_REST_DISTANCE * scale, most))
            _update_timer(world, body, cython.address(body.rest_timer), rest)
            _update_timer(world, body, cython.address(body.jitter_timer), jitter)
            if island.supported and island.body_count >= HEAP_BODIES and body.joints == 0:
                _damp_return(world, body)
        world.flagged[slot] = (
            body.rest_timer.time >= REST_SECONDS or body.jitter_timer.time >= JITTER_SECONDS
        )
        body.last_force, body.last_torque = body.force, body.torque
        body.force = body.torque = splat3(0)


def _update_timer(
    world: WorldRef, body: BodyRef, timer: SleepTimerRef, allowed: float
) -> cython.void:
    """Count the time for which the body has stayed near one pose, or restart from its present one.

    Poses are compared, not velocities, since the relax pass hides the speed of a slow push-out.
    """
    size: float = _size_of(body)
    moved: float = (body.center - timer.pose.apply(body.local_center)).length_squared()
    if (
        moved < (allowed * size) * (allowed * size)
        and 4 * (body.pose.rotation * timer.pose.rotation.inverse()).v.length_squared()
        < allowed * allowed
    ):
        timer.time += world.dt
    else:
        timer.pose, timer.time = body.pose, 0


def _size_of(body: BodyRef) -> float:
    return min(body.radius, MAX_SLEEP_RADIUS) if body.radius > 0 else 1


def _damp_return(world: WorldRef, body: BodyRef) -> cython.void:
    """Slow a body that is turning back towards the pose of its jitter timer.

    A rock that is wedged between two points swings about them with no friction, and would keep its
    whole heap awake. Real contacts lose energy as they flex. This takes a little at each reversal,
    and nothing from a motion that keeps its direction, such as the start of a topple.
    """
    turned: Quat = body.pose.rotation * body.jitter_timer.pose.rotation.inverse()
    moved: Vec3 = body.center - body.jitter_timer.pose.apply(body.local_center)
    outward: float = 2 * turned.w * turned.v.dot(body.angular_velocity) * body.radius * body.radius
    if outward + moved.dot(body.velocity) < 0 and body.rest_timer.time < REST_SECONDS:
        kept: float = 1 / (1 + RETURN_DRAG * world.dt)
        body.velocity *= kept
        body.angular_velocity *= kept


def put_to_sleep(world: WorldRef, body: BodyRef) -> cython.void:
    body.awake = False
    body.velocity = body.angular_velocity = body.force = body.torque = splat3(0)
    body.previous, body.delay = body.pose, 0
    body.target_mode = NO_TARGET
    world.awake_outdated = True
    update_aabbs(world, body)
