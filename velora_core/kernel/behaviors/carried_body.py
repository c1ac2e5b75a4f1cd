"""What buoyancy, foils and vehicles share: an implicit step for their body, and its sleep.

The step keeps a body awake while forces act on it, so the sleep of such a body is decided here.
"""

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.velora_core.kernel.base.algebra import (
    Ints,
    Sym3,
    Vec3,
    Vec6,
    splat3,
    unit_axis,
    vec6,
)
from cython.cimports.velora_core.kernel.behaviors.spatial import (
    clear_matrix,
    matrix_times,
    solve_matrix,
    spatial_size,
    spatial_sum,
    spatial_zero,
)
from cython.cimports.velora_core.kernel.bodies.activation import find_root, union_connected, wake
from cython.cimports.velora_core.kernel.editing import flush_edits
from cython.cimports.velora_core.kernel.islands.sleep import put_to_sleep
from cython.cimports.velora_core.kernel.properties import add_load, is_asleep
from cython.cimports.velora_core.kernel.state.behaviors import (
    BehaviorRef,
    CarriedBodyRef,
    HistoryRef,
    SpatialMatrix,
    SpatialMatrixRef,
)
from cython.cimports.velora_core.kernel.state.bodies import DYNAMIC, BodyRef
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.behaviors import (
    CARRIED_REST_SECONDS,
    CARRIED_REST_SPEED,
    CARRIED_WAKING_CHANGE,
    SLEEP_RETRY_SECONDS,
)
from cython.cimports.velora_core.kernel.tolerances.bodies import REST_SECONDS
from cython.cimports.velora_core.kernel.tolerances.inputs import LARGEST_LOAD


def mass_matrix(body: BodyRef) -> SpatialMatrix:
    matrix: SpatialMatrix
    clear_matrix(cython.address(matrix))
    inertia: Sym3 = body.pose.rotation.matrix().transform(body.inertia)
    i: cython.int
    j: cython.int
    for i in range(3):
        matrix.at[i][i] = body.mass
        for j in range(3):
            matrix.at[3 + i][3 + j] = inertia.apply(unit_axis(i)).at(j)
        matrix.at[3 + i][3 + i] += 1e-39  # a point mass has none
    return matrix


def start_carrying(world: WorldRef, behavior: BehaviorRef, carried: CarriedBodyRef) -> cython.void:
    body: BodyRef = world.bodies.ref(behavior.body)
    history: HistoryRef = cython.cast(HistoryRef, cython.address(behavior.state[0]))
    carried.slot, carried.history, carried.mass = behavior.body, history, mass_matrix(body)
    carried.is_dynamic = body.kind == DYNAMIC or body.is_character
    carried.is_asleep = is_asleep(body)
    carried.motion = vec6(body.velocity, body.angular_velocity)
    trace: float = body.inertia.xx + body.inertia.yy + body.inertia.zz + 1e-30
    carried.gyration_radius = sqrt(trace / body.mass)
    speed: float = spatial_size(carried.motion, carried.gyration_radius)
    carried.is_still = speed < CARRIED_REST_SPEED * min(carried.gyration_radius, 1.0)
    weight: Vec6 = vec6(world.gravity * body.mass, splat3(0))
    if history.dt > 0 and carried.is_dynamic and not carried.is_asleep:
        _estimate_external_load(carried, weight)
    carried.expected = spatial_sum(weight, history.steady, 1)


def _estimate_external_load(carried: CarriedBodyRef, weight: Vec6) -> cython.void:
    """Find the load from contacts, joints and other forces, from the last change of momentum.

    Only the part that two successive steps agree on is expected to continue, so that an impact is
    not taken for a steady force.
    """
    history: HistoryRef = carried.history
    change: Vec6 = spatial_sum(carried.motion, history.motion, -1)
    known: Vec6 = spatial_sum(spatial_zero(), spatial_sum(history.load, weight, 1), -1)
    other: Vec6 = spatial_sum(
        known, matrix_times(cython.address(carried.mass), change), 1 / history.dt
    )
    history.steady.linear = _agreed(other.linear, history.external.linear)
    history.steady.angular = _agreed(other.angular, history.external.angular)
    history.external = other


def _agreed(now: Vec3, before: Vec3) -> Vec3:
    return now.max(before.min(splat3(0))).min(before.max(splat3(0)))


def implicit_load(
    carried: CarriedBodyRef, load: Vec6, damping: SpatialMatrixRef, dt: float
) -> Vec6:
    """The load at the end of the step, by a linearised implicit Euler step.

    With the damping D = -d(load)/d(motion), it solves (M + dt D) dv = dt (load + expected) and
    returns load - D dv. That keeps a light body stable. Including the expected external load makes
    every steady state exact.
    """
    if not carried.is_dynamic or carried.is_asleep:
        return load
    matrix: SpatialMatrix = carried.mass
    i: cython.int
    j: cython.int
    for i in range(6):
        for j in range(6):
            matrix.at[i][j] += dt * damping.at[i][j]
    change: Vec6 = solve_matrix(matrix, spatial_sum(load, carried.expected, 1))
    return spatial_sum(load, matrix_times(damping, change), -dt)


def has_baseline(history: HistoryRef) -> cython.bint:
    """False for a body that was asleep when it got the behaviour, until its first load is known."""
    return history.dt > 0 or history.sleep_state > 0


def carry(
    world: WorldRef,
    carried: CarriedBodyRef,
    load: Vec6,
    may_rest: cython.bint,
    must_wake: cython.bint,
) -> cython.void:
    """Apply the load, wake the body or put it to sleep, and update its history."""
    body: BodyRef = world.bodies.ref(carried.slot)
    history: HistoryRef = carried.history
    is_known: cython.bint = has_baseline(history)
    if not spatial_size(load, 1) <= LARGEST_LOAD:
        load = spatial_zero()  # its settings are absurd, and would overflow the solver
    change: float = spatial_size(spatial_sum(load, history.load, -1), 1 / carried.gyration_radius)
    must_wake |= is_known and change > CARRIED_WAKING_CHANGE * body.mass * world.gravity.length()
    if carried.is_asleep and must_wake:
        wake(world, body)
    add_load(world, body, load.linear, load.angular, False)

    sleeps: cython.bint = carried.is_asleep and not must_wake
    is_calm: cython.bint = carried.is_still and may_rest and body.kind == DYNAMIC
    is_counting: cython.bint = (is_calm and not carried.is_asleep) or history.rest_time < 0
    history.rest_time = history.rest_time + world.dt if is_counting else 0
    if history.sleep_state == 1 and not carried.is_asleep:
        history.rest_time = -SLEEP_RETRY_SECONDS
    if not (sleeps and is_known):
        history.load = load
    history.motion, history.sleep_state = carried.motion, 2 * sleeps
    history.dt = 0 if sleeps or not carried.is_dynamic else world.dt
    # A body's whole island must sleep with it, and a backend does not report contacts.
    if history.rest_time >= CARRIED_REST_SECONDS and not world.has_backend:
        history.rest_time = 0
        if _sleep_island(
            world, carried.slot, CARRIED_REST_SPEED * min(carried.gyration_radius, 1.0)
        ):
            history.dt, history.sleep_state = 0, 1


def _sleep_island(world: WorldRef, own: cython.int, speed: float) -> cython.bint:
    """Put a body's island to sleep, if all of it is slow enough. Returns whether it did."""
    flush_edits(world)
    union_connected(world)
    island: Ints
    slot: cython.int
    for slot in world.body_order:
        if find_root(world, slot) == find_root(world, own):
            body: BodyRef = world.bodies.ref(slot)
            turns: cython.bint = body.angular_velocity.length() > 4 * CARRIED_REST_SPEED
            if not body.can_sleep or body.velocity.length() > 2 * speed or (turns and slot != own):
                return False
            island.append(slot)
    for slot in island:
        put_to_sleep(world, world.bodies.ref(slot))
        world.bodies[slot].rest_timer.time = REST_SECONDS  # it came to rest, and is not dormant
    return True
