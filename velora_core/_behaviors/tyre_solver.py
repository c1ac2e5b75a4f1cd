"""Finds the impulses of all springs and tyres together."""

from typing import NamedTuple

import numpy as np

from .array_math import Array, times

# Each step starts from the last one's answer, so few are needed.
_ROUNDS = 12
# In 1/s: how fast a wheel that is past the end of its travel pushes the chassis back.
_RECOVERY = 10.0


class Tuning(NamedTuple):
    """The wheels' settings, by vehicle and by wheel."""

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
    tuning: Tuning,
    compression: Array,
    now: Array,
    free: Array,
    coupling: Array,
    yielding: Array,
    before: Array,
    dt: float,
) -> tuple[Array, Array, Array]:
    """The impulses, the speeds over the ground that they leave, and which tyres slide.

    `now` are those speeds at present, and `free` after a step with no impulses. `coupling` turns
    impulses into speeds of the chassis, and `yielding` a change from `before` into the ground's.
    This is a projected Jacobi iteration. No wheel goes first, so a symmetric car runs straight.
    """
    count, shape = len(coupling), now.shape
    coupling = coupling + yielding.reshape(count, -1, 1) * np.eye(coupling.shape[1])
    free = (free - yielding * before).reshape(count, -1)
    # With a whole row's sum in place of its diagonal, the iteration cannot diverge.
    sums = np.abs(coupling).sum(axis=2).reshape(shape)
    is_on = sums[..., 0] > 0
    sums[~is_on] = 1
    upright, level = sums[..., 0], np.maximum(sums[..., 1], sums[..., 2])

    # The damper, and half a step's change of the spring, act on the speed at the step's end.
    half = tuning.spring_stiffness * (dt / 2)
    # A spring that would bounce faster than the step can show is damped instead.
    quick = tuning.spring_stiffness * upright * (dt * dt)
    damping = dt * (tuning.spring_damping + half * (1 + 8 * quick * quick / (1 + quick * quick)))
    spring = dt * (tuning.spring_stiffness * compression + half * now[..., 0]) * is_on
    ease = 1 / (1 + damping * upright)
    room = tuning.suspension_length - compression
    fastest = np.where(room > 0, room / dt, room * min(_RECOVERY, 1 / dt))
    drive, brake = tuning.drive_force * dt, tuning.brake_force * dt
    # A rolling tyre creeps sideways at an angle that grows with the force. A still one holds.
    creep = np.abs(now[..., 1]) / (tuning.cornering_stiffness * level) + 1e-300

    found = before.copy()
    load, along, across = found[..., 0], found[..., 1], found[..., 2]
    for _ in range(_ROUNDS):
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
