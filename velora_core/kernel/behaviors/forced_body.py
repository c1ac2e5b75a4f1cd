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
    ForcedBodyRef,
    HistoryRef,
    SpatialMatrix,
    SpatialMatrixRef,
)
from cython.cimports.velora_core.kernel.state.bodies import DYNAMIC, BodyRef
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.behaviors import (
    FORCED_REST_SECONDS,
    FORCED_REST_SPEED,
    FORCED_WAKING_CHANGE,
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


def begin_forcing(world: WorldRef, behavior: BehaviorRef, forced: ForcedBodyRef) -> cython.void:
    body: BodyRef = world.bodies.ref(behavior.body)
    history: HistoryRef = cython.cast(HistoryRef, cython.address(behavior.state[0]))
    forced.slot, forced.history, forced.mass = behavior.body, history, mass_matrix(body)
    forced.is_dynamic = body.kind == DYNAMIC or body.is_character
    forced.is_asleep = is_asleep(body)
    forced.motion = vec6(body.velocity, body.angular_velocity)
    trace: float = body.inertia.xx + body.inertia.yy + body.inertia.zz + 1e-30
    forced.gyration_radius = sqrt(trace / body.mass)
    speed: float = spatial_size(forced.motion, forced.gyration_radius)
    forced.is_still = speed < FORCED_REST_SPEED * min(forced.gyration_radius, 1.0)
    weight: Vec6 = vec6(world.gravity * body.mass, splat3(0))
    if history.dt > 0 and forced.is_dynamic and not forced.is_asleep:
        _estimate_external_load(forced, weight)
    forced.expected = spatial_sum(weight, history.steady, 1)


def _estimate_external_load(forced: ForcedBodyRef, weight: Vec6) -> cython.void:
    """Find the load from contacts, joints and other forces, from the last change of momentum.

    Only the part that two successive steps agree on is expected to continue, so that an impact is
    not taken for a steady force.
    """
    history: HistoryRef = forced.history
    change: Vec6 = spatial_sum(forced.motion, history.motion, -1)
    known: Vec6 = spatial_sum(spatial_zero(), spatial_sum(history.load, weight, 1), -1)
    other: Vec6 = spatial_sum(
        known, matrix_times(cython.address(forced.mass), change), 1 / history.dt
    )
    history.steady.linear = _minmod(other.linear, history.external.linear)
    history.steady.angular = _minmod(other.angular, history.external.angular)
    history.external = other


def _minmod(now: Vec3, before: Vec3) -> Vec3:
    """For each component, the one nearer to zero, or zero if their signs differ."""
    return now.max(before.min(splat3(0))).min(before.max(splat3(0)))


def implicit_load(forced: ForcedBodyRef, load: Vec6, damping: SpatialMatrixRef, dt: float) -> Vec6:
    """The load at the end of the step, by a linearised implicit Euler step.

    With the damping D = -d(load)/d(motion), it solves (M + dt D) dv = dt (load + expected) and
    returns load - D dv. That keeps a light body stable. Including the expected external load makes
    every steady state exact.
    """
    if not forced.is_dynamic or forced.is_asleep:
        return load
    matrix: SpatialMatrix = forced.mass
    i: cython.int
    j: cython.int
    for i in range(6):
        for j in range(6):
            matrix.at[i][j] += dt * damping.at[i][j]
    change: Vec6 = solve_matrix(matrix, spatial_sum(load, forced.expected, 1))
    return spatial_sum(load, matrix_times(damping, change), -dt)


def has_baseline(history: HistoryRef) -> cython.bint:
    """False for a body that was asleep when it got the behaviour, until its first load is known."""
    return history.dt > 0 or history.sleep_state > 0


def finish_forcing(
    world: WorldRef,
    forced: ForcedBodyRef,
    load: Vec6,
    may_rest: cython.bint,
    must_wake: cython.bint,
) -> cython.void:
    """Apply the load, wake the body or put it to sleep, and update its history."""
    body: BodyRef = world.bodies.ref(forced.slot)
    history: HistoryRef = forced.history
    is_known: cython.bint = has_baseline(history)
    if not spatial_size(load, 1) <= LARGEST_LOAD:
        load = spatial_zero()  # its settings are absurd, and would overflow the solver
    change: float = spatial_size(spatial_sum(load, history.load, -1), 1 / forced.gyration_radius)
    must_wake |= is_known and change > FORCED_WAKING_CHANGE * body.mass * world.gravity.length()
    if forced.is_asleep and must_wake:
        wake(world, body)
    add_load(world, body, load.linear, load.angular, False)

    sleeps: cython.bint = forced.is_asleep and not must_wake
    is_calm: cython.bint = forced.is_still and may_rest and body.kind == DYNAMIC
    is_counting: cython.bint = (is_calm and not forced.is_asleep) or history.rest_time < 0
    history.rest_time = history.rest_time + world.dt if is_counting else 0
    if history.sleep_state == 1 and not forced.is_asleep:
        history.rest_time = -SLEEP_RETRY_SECONDS
    if not (sleeps and is_known):
        history.load = load
    history.motion, history.sleep_state = forced.motion, 2 * sleeps
    history.dt = 0 if sleeps or not forced.is_dynamic else world.dt
    # A body's whole island must sleep with it, and a backend does not report contacts.
    if history.rest_time >= FORCED_REST_SECONDS and not world.has_backend:
        history.rest_time = 0
        if _sleep_island(world, forced.slot, FORCED_REST_SPEED * min(forced.gyration_radius, 1.0)):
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
            turns: cython.bint = body.angular_velocity.length() > 4 * FORCED_REST_SPEED
            if not body.can_sleep or body.velocity.length() > 2 * speed or (turns and slot != own):
                return False
            island.append(slot)
    for slot in island:
        put_to_sleep(world, world.bodies.ref(slot))
        world.bodies[slot].rest_timer.time = REST_SECONDS  # it came to rest, and is not dormant
    return True
