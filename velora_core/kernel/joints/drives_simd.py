"""The motors, springs and friction of eight joints."""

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
)
from cython.cimports.velora_core.kernel.tolerances.solver import MAX_SUBSTEP_LEVEL

from velora_core.kernel.base import noinline


def _spring_of(gains: WideGainsRef, response: Wide) -> Wide:
    """The squared phase that a spring goes through in a substep."""
    return (gains.stiffness * response + gains.omega_squared).min(wide(RIGID))


def _damper_of(gains: WideGainsRef, response: Wide) -> Wide:
    return (gains.damping * response + gains.damping_rate).min(wide(RIGID))


def _resistance(spring: Wide, damper: Wide) -> Wide:
    """Stiff springs act from the substep's end, to be stable; soft ones from its start, to ring."""
    return damper + spring * spring / (wide(1) + spring)


def _clamped_target(batch: JointBatchRef, index: cython.int, spring: Wide) -> Wide:
    """A spring aims only so far past a limit as the limit can hold at the top tier."""
    allowed: Wide = batch.allowed_gap if index < TWIST else wide(MAX_JOINT_BEND)
    at_top_tier: Wide = spring * batch.stiffness_ratio * wide(1.0 / (1 << 2 * MAX_SUBSTEP_LEVEL))
    beyond: Wide = allowed * wide(SPRING_LIMIT_FRACTION) / at_top_tier.max(wide(1 / UNBOUNDED))
    target: Wide = batch.drives[index].target
    return target.min(batch.high[index] + beyond).max(batch.low[index] - beyond)


def solve_drive(solver: SolverRef, batch: JointBatchRef, index: cython.int, rate: Wide) -> Wide:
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
        # A motor stops at a limit, or one of endless strength would go through it.
        possible: Wide = wanted.min((batch.high[index] - position).max(wide(0)) * per_second)
        possible = possible.max((batch.low[index] - position).min(wide(0)) * per_second)
        wanted = damper.greater(wide(0.5 * RIGID)).select(possible, wanted)
        target = _clamped_target(batch, index, spring)
    resistance: Wide = _resistance(spring, damper)
    fraction: Wide = wide(1) / (wide(1) + resistance)
    pull: Wide = spring * fraction * (target - position) * per_second + damper * fraction * wanted
    accumulated: Wide = batch.cache.drive[index]
    impulse: Wide = accumulated * (resistance * fraction)
    impulse += (pull - resistance * fraction * rate) * reciprocal(response)
    impulse = impulse.max(drive.gains.min_force).min(drive.gains.max_force)
    batch.cache.drive[index] = impulse
    return impulse - accumulated


def solve_vector_drives(
    solver: SolverRef, batch: JointBatchRef, rates: Wide6Ref, change: Wide6Ref, features: cython.int
) -> cython.void:
    """Friction is a motor that aims to stand still."""
    still: WideVec = wide_zeros()
    brake: WideGains
    brake.stiffness = brake.omega_squared = brake.damping_rate = wide(0)
    brake.damping = wide(UNBOUNDED)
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
            brake.max_force = batch.friction[half]
            accumulated: WideRef = batch.cache.friction + 3 * half
            _solve_vector_drive(
                batch, rates, change, 3 * half, cython.address(brake), accumulated, still, still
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
    """A drive on three coordinates at once, whose force is capped as a vector.

    `way` is the velocity that reaches the target in a substep, and `course` the one asked for.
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
    pull: WideVec = bias * (spring * fraction) + target_velocity * (damper * fraction)
    by_mass: Wide = (gains.omega_squared + gains.damping_rate).greater(wide(0))
    matrix: Wide6
    wanted: Wide6
    for i in range(3):
        wanted.at[i] = batch.axis[first + i].dot(pull) - resistance * fraction * rates.at[first + i]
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
    # At the cap the force must oppose the slip, which scaling the exact one down would not.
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
