"""What a joint's locks, limits and drives share: impulses along its coordinates."""

import cython
from cython.cimports.velora_core.kernel.base.simd import (
    Wide,
    WideRef,
    WideVec,
    packed_index,
    reciprocal,
    wide,
)
from cython.cimports.velora_core.kernel.joints.batches import JointBatchRef, Wide6Ref, axis_count
from cython.cimports.velora_core.kernel.state.joints import TWIST
from cython.cimports.velora_core.kernel.tolerances.joints import CLOSING_RATE, YIELDED_CLOSING_RATE


def axes_to_world(batch: JointBatchRef, values: WideRef, first: cython.int) -> WideVec:
    """The world vector with these three components along the joint's axes from `first` on."""
    return (
        batch.axis[first] * values[0]
        + batch.axis[first + 1] * values[1]
        + batch.axis[first + 2] * values[2]
    )


def max_bias_speed(batch: JointBatchRef, index: cython.int, gap: Wide) -> Wide:
    """The greatest speed at which a coordinate's error `gap` may be closed, in m/s or rad/s."""
    least: Wide = batch.max_bias
    if index >= TWIST:
        least = least * reciprocal(batch.size)
    return least + gap * batch.yielded.select(wide(YIELDED_CLOSING_RATE), wide(CLOSING_RATE))


def apply_axis_impulse(
    batch: JointBatchRef,
    rates: Wide6Ref,
    change: Wide6Ref,
    index: cython.int,
    impulse: Wide,
    features: cython.int,
) -> cython.void:
    """Add an impulse on a free coordinate to `change`, and update `rates` through the reduced K."""
    change.at[index] += impulse
    other: cython.int
    for other in range(axis_count(features)):
        rates.at[other] += batch.reduced_k[packed_index(other, index)] * impulse
