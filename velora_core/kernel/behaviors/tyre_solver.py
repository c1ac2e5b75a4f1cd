"""Solves for the suspension and tyre impulses of all of a vehicle's wheels together.

It uses projected Jacobi iteration. No wheel is solved first, so a symmetric car runs straight.
"""

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.velora_core.kernel.base.algebra import Vec6
from cython.cimports.velora_core.kernel.behaviors.spatial import (
    spatial_sum,
    spatial_zero,
)
from cython.cimports.velora_core.kernel.state.behaviors import (
    BehaviorRef,
    TyreRowRef,
    WheelRef,
    WheelSettingsRef,
)
from cython.cimports.velora_core.kernel.tolerances.behaviors import BUMP_STOP_RATE, TYRE_ITERATIONS


def solve_tyres(behavior: BehaviorRef, dt: float) -> cython.void:
    """Each row has its Jacobian, its speeds, and the last step's impulse to start from."""
    index: cython.int
    other: cython.int
    rows: cython.int = 3 * behavior.wheels.size()
    for index in range(rows):
        # Dividing by a row's absolute sum, and not by its diagonal, guarantees convergence.
        own: TyreRowRef = _row_at(behavior, index)
        own.coupling = own.ground_inverse_mass
        for other in range(rows):
            own.coupling += abs(own.jacobian.dot(_row_at(behavior, other).response))
        # The ground responds only to a change from the last step's impulse.
        own.free_speed -= own.ground_inverse_mass * own.impulse
    for other in range(TYRE_ITERATIONS):  # noqa: B007
        _update_speeds(behavior)
        for index in range(behavior.wheels.size()):
            wheel: WheelRef = behavior.wheels.ref(index)
            wheel.state.is_sliding = wheel.ground >= 0 and _solve_wheel(wheel, dt)
    _update_speeds(behavior)


def _row_at(behavior: BehaviorRef, index: cython.int) -> TyreRowRef:
    return cython.address(behavior.wheels.ref(index // 3).rows[index % 3])


def _update_speeds(behavior: BehaviorRef) -> cython.void:
    change: Vec6 = spatial_zero()
    index: cython.int
    for index in range(3 * behavior.wheels.size()):
        own: TyreRowRef = _row_at(behavior, index)
        change = spatial_sum(change, own.response, own.impulse)
    for index in range(3 * behavior.wheels.size()):
        own = _row_at(behavior, index)
        own.next_speed = own.free_speed + own.ground_inverse_mass * own.impulse
        own.next_speed += own.jacobian.dot(change)


def raw_compression(wheel: WheelRef) -> float:
    """It exceeds the suspension's length at the bump stop."""
    return wheel.settings.suspension_length + wheel.settings.radius - wheel.distance


def _solve_wheel(wheel: WheelRef, dt: float) -> cython.bint:
    """Returns whether the tyre slides."""
    tuning: WheelSettingsRef = cython.address(wheel.settings)
    load: float = _suspension_impulse(wheel, dt)
    along: TyreRowRef = cython.address(wheel.rows[1])
    across: TyreRowRef = cython.address(wheel.rows[2])
    coupling: float = max(along.coupling, across.coupling, 1e-300)
    drive: float = tuning.drive_force * dt
    hold: float = tuning.brake_force * dt + tuning.rolling_resistance * load
    forwards: float = along.impulse - along.next_speed / coupling
    forwards = min(max(forwards, drive - hold), drive + hold)
    sideways: float = across.impulse - across.next_speed / coupling
    # A rolling tyre has a slip angle in proportion to its side force. One at rest does not slip,
    # and a locked one slides the same in every direction.
    most: float = tuning.grip * load
    if hold <= most:
        sideways *= load / (
            load + abs(along.speed) / (tuning.cornering_stiffness * coupling) + 1e-300
        )
    wanted: float = sqrt(forwards * forwards + sideways * sideways) + 1e-300
    share: float = min(most, wanted) / wanted
    wheel.rows[0].impulse, along.impulse, across.impulse = load, forwards * share, sideways * share
    return share < 1 and load > 0


def _suspension_impulse(wheel: WheelRef, dt: float) -> float:
    """The damper, and half of the spring's change over the step, are implicit."""
    tuning: WheelSettingsRef = cython.address(wheel.settings)
    normal: TyreRowRef = cython.address(wheel.rows[0])
    half: float = tuning.spring_stiffness * (dt / 2)
    # If a spring's frequency is too high for the step, extra damping keeps it stable.
    phase_squared: float = tuning.spring_stiffness * normal.coupling * (dt * dt)
    damping: float = tuning.spring_damping + half * (
        1 + 8 * phase_squared * phase_squared / (1 + phase_squared * phase_squared)
    )
    force: float = tuning.spring_stiffness * raw_compression(wheel) + half * normal.speed
    wanted: float = dt * (force - damping * normal.next_speed)
    sprung: float = normal.impulse + (wanted - normal.impulse) / (
        1 + dt * damping * normal.coupling
    )
    room: float = tuning.suspension_length - raw_compression(wheel)
    fastest: float = room / dt if room > 0 else room * min(BUMP_STOP_RATE, 1 / dt)
    return max(sprung, normal.impulse - (normal.next_speed + fastest) / normal.coupling, 0.0)
