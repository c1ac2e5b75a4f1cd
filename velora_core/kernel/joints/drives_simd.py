"""The motors, springs and friction of eight joints.

A drive applies the force k (target - x) + c (target_rate - v), integrated implicitly. With K the
coordinate's response, the code uses the dimensionless spring = k K h^2 and damper = c K h. The
accumulated impulse P then satisfies

    K P = spring (target - x) / h + damper * target_rate - resistance * v

where v is the rate after P is applied. P is clamped to the drive's force limits times h.
"""

import cython
from cython.cimports.velora_core.kernel.base.simd import (
    Wide,
    WideRef,
    WideSym,
    WideVec,
    packed_index,
    reciprocal,
    scaled_inverse,
    select_vec,
    wide,
    wide_vec,
    wide_zeros,
)
from cython.cimports.velora_core.kernel.joints.axis_impulses_simd import (
    apply_axis_impulse,
    axes_to_world,
)
from cython.cimports.velora_core.kernel.joints.batches import (
    JointBatchRef,
    Wide6,
    Wide6Ref,
    WideDriveRef,
    WideGains,
    WideGainsRef,
    axis_count,
)
from cython.cimports.velora_core.kernel.state.joints import (
    LIMITED,
    LINEAR_FRICTION,
    SLERP_DRIVE,
    TWIST,
)
from cython.cimports.velora_core.kernel.state.solver import SolverRef
from cython.cimports.velora_core.kernel.tolerances.joints import (
    MAX_JOINT_BEND,
    RIGID,
    SPRING_LIMIT_FRACTION,
    UNBOUNDED,
    YIELD_FRACTION,
)
from cython.cimports.velora_core.kernel.tolerances.solver import MAX_SUBSTEP_LEVEL

from velora_core.kernel.base import noinline


def _spring_of(gains: WideGainsRef, response: Wide) -> Wide:
    """(omega * h)^2 of the spring."""
    return (gains.stiffness * response + gains.omega_squared).min(wide(RIGID))


def _damper_of(gains: WideGainsRef, response: Wide) -> Wide:
    return (gains.damping * response + gains.damping_rate).min(wide(RIGID))


def _resistance(spring: Wide, damper: Wide) -> Wide:
    """The coefficient of v. It is damper + spring for implicit Euler, and damper for symplectic
    Euler.

    A stiff spring gets the first, which is stable. A soft one gets the second, and keeps
    oscillating.
    """
    return damper + spring * spring / (wide(1) + spring)


def _clamped_target(batch: JointBatchRef, index: cython.int, spring: Wide) -> Wide:
    """Cap how far a spring's target may lie beyond a joint limit.

    At the maximum substep count, its pull then opens the limit by at most SPRING_LIMIT_FRACTION of
    the allowed gap.
    """
    allowed: Wide = batch.allowed_gap if index < TWIST else wide(MAX_JOINT_BEND)
    at_max_level: Wide = spring * batch.stiffness_ratio * wide(1.0 / (1 << 2 * MAX_SUBSTEP_LEVEL))
    beyond: Wide = allowed * wide(SPRING_LIMIT_FRACTION) / at_max_level.max(wide(1 / UNBOUNDED))
    target: Wide = batch.drives[index].target
    return target.min(batch.high[index] + beyond).max(batch.low[index] - beyond)


def solve_drive(solver: SolverRef, batch: JointBatchRef, index: cython.int, rate: Wide) -> Wide:
    """Update the drive on one coordinate. Returns the change of its impulse."""
    drive: WideDriveRef = cython.address(batch.drives[index])
    response: Wide = batch.reduced_k[packed_index(index, index)]
    position: Wide = batch.position[index]
    per_second: Wide = wide(1 / solver.h)
    spring: Wide = _spring_of(cython.address(drive.gains), response)
    # An elastic rope can only pull, and damps nothing while it is slack.
    taut: Wide = drive.gains.max_force.greater(wide(0)).mask_or(position.greater(drive.target))
    damper: Wide = _damper_of(cython.address(drive.gains), response).where(taut)
    wanted: Wide = drive.target_rate
    target: Wide = drive.target
    if batch.features & LIMITED << index:
        # A rigid motor slows to stop at a limit, or one of unlimited force would push through it.
        possible: Wide = wanted.min((batch.high[index] - position).max(wide(0)) * per_second)
        possible = possible.max((batch.low[index] - position).min(wide(0)) * per_second)
        wanted = damper.greater(wide(0.5 * RIGID)).select(possible, wanted)
        target = _clamped_target(batch, index, spring)
    resistance: Wide = _resistance(spring, damper)
    fraction: Wide = wide(1) / (wide(1) + resistance)
    target_term: Wide = (
        spring * fraction * (target - position) * per_second + damper * fraction * wanted
    )
    accumulated: Wide = batch.cache.drive[index]
    impulse: Wide = accumulated * (resistance * fraction)
    impulse += (target_term - resistance * fraction * rate) * reciprocal(response)
    excess: Wide = impulse - impulse.max(-drive.stall).min(drive.stall)
    impulse -= excess * wide(YIELD_FRACTION)
    impulse = impulse.max(drive.gains.min_force).min(drive.gains.max_force)
    batch.cache.drive[index] = impulse
    return impulse - accumulated


def solve_vector_drives(
    solver: SolverRef, batch: JointBatchRef, rates: Wide6Ref, change: Wide6Ref, features: cython.int
) -> cython.void:
    """Solve the slerp drive, and friction, which is a rigid motor with a target velocity of 0."""
    still: WideVec = wide_zeros()
    friction_gains: WideGains
    friction_gains.stiffness = friction_gains.omega_squared = friction_gains.damping_rate = wide(0)
    friction_gains.damping = wide(UNBOUNDED)
    if batch.features & SLERP_DRIVE:
        gains: WideGainsRef = cython.address(batch.slerp_drive)
        bias: WideVec = batch.orientation_error * wide(1 / solver.h)
        _solve_vector_drive(
            batch,
            rates,
            change,
            TWIST,
            gains,
            batch.cache.slerp_drive,
            bias,
            batch.world_target_velocity,
        )
    half: cython.int
    for half in range(axis_count(features) // 3):
        if batch.features & LINEAR_FRICTION << half:
            friction_gains.max_force = batch.friction[half]
            accumulated: WideRef = batch.cache.friction + 3 * half
            _solve_vector_drive(
                batch,
                rates,
                change,
                3 * half,
                cython.address(friction_gains),
                accumulated,
                still,
                still,
            )


@noinline
def _solve_vector_drive(
    batch: JointBatchRef,
    rates: Wide6Ref,
    change: Wide6Ref,
    first: cython.int,
    gains: WideGainsRef,
    accumulated: WideRef,
    bias: WideVec,
    target_velocity: WideVec,
) -> cython.void:
    """Update a drive on three coordinates at once, whose impulse is clamped as a vector.

    `bias` is the velocity that would reach the target in one substep. Both velocities are in world
    axes.
    """
    i: cython.int
    j: cython.int
    scale: Wide = wide(0)
    for i in range(first, first + 3):
        scale += batch.reduced_k[packed_index(i, i)].unless(batch.locked[i])
    mass: Wide = reciprocal(scale)
    spring: Wide = _spring_of(gains, scale)
    damper: Wide = _damper_of(gains, scale)
    resistance: Wide = _resistance(spring, damper)
    fraction: Wide = wide(1) / (wide(1) + resistance)
    target_term: WideVec = bias * (spring * fraction) + target_velocity * (damper * fraction)
    by_mass: Wide = (gains.omega_squared + gains.damping_rate).greater(wide(0))
    matrix: Wide6
    wanted: Wide6
    for i in range(3):
        wanted.at[i] = (
            batch.axis[first + i].dot(target_term) - resistance * fraction * rates.at[first + i]
        )
        for j in range(3):
            locked: Wide = batch.locked[first + i].mask_or(batch.locked[first + j])
            response: Wide = (batch.reduced_k[packed_index(first + i, first + j)] * mass).unless(
                locked
            )
            overlap: Wide = batch.axis[first + i].dot(batch.axis[first + j]).unless(locked)
            softness: Wide = by_mass.select(response, overlap) * fraction
            matrix.at[packed_index(i, j)] = softness + response * resistance * fraction
            wanted.at[i] -= softness * accumulated[j] * scale
        wanted.at[i] = (wanted.at[i] * mass).unless(batch.locked[first + i])

    trace: Wide = matrix.at[0] + matrix.at[2] + matrix.at[5]
    for i in range(3):
        diagonal: Wide = matrix.at[packed_index(i, i)] + trace * wide(1e-6)
        matrix.at[packed_index(i, i)] = batch.locked[first + i].select(wide(1), diagonal)
    target: WideVec = wide_vec(wanted.at[0], wanted.at[1], wanted.at[2])
    before: WideVec = wide_vec(accumulated[0], accumulated[1], accumulated[2])
    exact: WideVec = before + _inverse(cython.address(matrix)).apply(target)
    # At the limit the force must oppose the slip, so use a scalar mass. The exact impulse, scaled
    # down, would point elsewhere.
    capped: WideVec = before + target * reciprocal(trace)
    capped = capped * (gains.max_force * reciprocal(_length(batch, capped, first))).min(wide(1))
    after: WideVec = select_vec(
        _length(batch, exact, first).greater(gains.max_force), capped, exact
    )
    accumulated[0], accumulated[1], accumulated[2] = after.x, after.y, after.z
    features: cython.int = batch.features
    apply_axis_impulse(batch, rates, change, first, after.x - before.x, features)
    apply_axis_impulse(batch, rates, change, first + 1, after.y - before.y, features)
    apply_axis_impulse(batch, rates, change, first + 2, after.z - before.z, features)


def _length(batch: JointBatchRef, impulse: WideVec, first: cython.int) -> Wide:
    values: Wide6
    values.at[0], values.at[1], values.at[2] = impulse.x, impulse.y, impulse.z
    return axes_to_world(batch, values.at, first).length_squared().sqrt()


def _inverse(matrix: Wide6Ref) -> WideSym:
    u: WideVec = wide_vec(matrix.at[0], matrix.at[1], matrix.at[3])
    v: WideVec = wide_vec(matrix.at[1], matrix.at[2], matrix.at[4])
    w: WideVec = wide_vec(matrix.at[3], matrix.at[4], matrix.at[5])
    return scaled_inverse(u, v, w, wide(1))
