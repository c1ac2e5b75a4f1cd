"""Solves for the suspension and tyre impulses of all of a vehicle's wheels together."""

from typing import NamedTuple

import numpy as np

from .._base.array_math import Array, times

# The solver is warm started from the last step, so few iterations are needed.
_ITERATIONS = 12
# In 1/s: the rate at which compression beyond the suspension's travel is pushed out.
_RECOVERY_RATE = 10.0


class WheelSettings(NamedTuple):
    """The wheels' settings. Each array is indexed by vehicle and then by wheel."""

    radius: Array
    suspension_length: Array
    spring_stiffness: Array
    spring_damping: Array
    grip: Array
    rolling_resistance: Array
    cornering_stiffness: Array
    steer_angle: Array
    drive_force: Array
    brake_force: Array


def impulses(
    tuning: WheelSettings,
    compression: Array,
    now: Array,
    free: Array,
    coupling: Array,
    inverse_masses: Array,
    before: Array,
    dt: float,
) -> tuple[Array, Array, Array]:
    """The impulses, the speeds relative to the ground that result, and which tyres slide.

    Each wheel has three rows: along the ground's normal, forwards and sideways. `now` is their
    present speeds, and `free` their speeds after a step with no impulses. `coupling` is the
    chassis's J M^-1 J^T, and `inverse_masses` is the ground's response to a change from the last
    step's impulses, `before`.

    The method is projected Jacobi iteration. No wheel is solved first, so a symmetric car runs
    straight.
    """
    count, shape = len(coupling), now.shape
    coupling = coupling + inverse_masses.reshape(count, -1, 1) * np.eye(coupling.shape[1])
    free = (free - inverse_masses * before).reshape(count, -1)
    # Dividing by a row's absolute sum, and not by its diagonal, guarantees convergence.
    sums = np.abs(coupling).sum(axis=2).reshape(shape)
    is_on = sums[..., 0] > 0
    sums[~is_on] = 1
    upright, level = sums[..., 0], np.maximum(sums[..., 1], sums[..., 2])

    # The damper, and half of the spring's change over the step, are implicit.
    half = tuning.spring_stiffness * (dt / 2)
    # If a spring's frequency is too high for the step, extra damping keeps it stable.
    quick = tuning.spring_stiffness * upright * (dt * dt)
    damping = dt * (tuning.spring_damping + half * (1 + 8 * quick * quick / (1 + quick * quick)))
    spring = dt * (tuning.spring_stiffness * compression + half * now[..., 0]) * is_on
    ease = 1 / (1 + damping * upright)
    room = tuning.suspension_length - compression
    fastest = np.where(room > 0, room / dt, room * min(_RECOVERY_RATE, 1 / dt))
    drive, brake = tuning.drive_force * dt, tuning.brake_force * dt
    # A rolling tyre has a slip angle in proportion to its side force. One at rest does not slip.
    creep = np.abs(now[..., 1]) / (tuning.cornering_stiffness * level) + 1e-300

    found = before.copy()
    load, along, across = found[..., 0], found[..., 1], found[..., 2]
    for _ in range(_ITERATIONS):
        speeds = (free + times(coupling, found.reshape(count, -1))).reshape(shape)
        rising = speeds[..., 0]
        sprung = load + ease * (spring - damping * rising - load)
        load[:] = np.maximum(np.maximum(sprung, load - (rising + fastest) / upright), 0)
        hold = brake + tuning.rolling_resistance * load
        forwards = np.minimum(
            np.maximum(along - speeds[..., 1] / level, drive - hold), drive + hold
        )
        # A locked tyre does not roll, and slides the same in every direction.
        most = tuning.grip * load
        rolls = np.where(hold > most, 1.0, load / (load + creep))
        sideways = (across - speeds[..., 2] / level) * rolls
        wanted = np.sqrt(forwards * forwards + sideways * sideways) + 1e-300
        share = np.minimum(most, wanted) / wanted
        along[:], across[:] = forwards * share, sideways * share
    speeds = (free + times(coupling, found.reshape(count, -1))).reshape(shape)
    return found, speeds, (share < 1) & (load > 0)
