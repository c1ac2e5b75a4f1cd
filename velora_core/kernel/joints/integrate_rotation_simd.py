"""Rotates jointed bodies and their inertia in every substep, so that anchors follow true arcs."""

import cython
from cython.cimports.velora_core.kernel.base.simd import (
    Rows,
    Wide,
    WideSym,
    WideVec,
    gather,
    scatter,
    scatter_half,
    select_vec,
    wide,
    wide_quat,
    wide_vec,
    wide_zeros,
)
from cython.cimports.velora_core.kernel.joints.batches import RotationBatchRef, rotation_batch
from cython.cimports.velora_core.kernel.state.solver import STEP_END, STEP_START, SolverRef
from cython.cimports.velora_core.kernel.tolerances.joints import MAX_GYROSCOPIC_PHASE_SQUARED

from velora_core.kernel.base import noinline


@noinline
def integrate_rotations(
    solver: SolverRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    """Call before the relax pass, while the rows hold the velocities that the substep moved with.

    Each part is a long dependency chain. Separate loops let the processor overlap several batches.
    """
    index: cython.int
    if solver.stage == STEP_START:
        for index in range(first, end):
            _start(solver, rotation_batch(solver, index))
    else:
        for index in range(first, end):
            _rotate(solver, rotation_batch(solver, index))
        for index in range(first, end):
            batch: RotationBatchRef = rotation_batch(solver, index)
            batch.delta_rotation = batch.delta_rotation.scaled(
                wide(1) / batch.delta_rotation.length_squared().sqrt()
            )
    for index in range(first, end):
        _rotate_inertia(solver, rotation_batch(solver, index))
    if solver.stage != STEP_END:
        for index in range(first, end):
            batch = rotation_batch(solver, index)
            batch.angular_velocity = batch.delta_rotation.apply_inverse(batch.angular_velocity)
        for index in range(first, end):
            _add_gyroscopic_term(solver, rotation_batch(solver, index))


def _start(solver: SolverRef, batch: RotationBatchRef) -> cython.void:
    batch.angular_velocity = gather(solver.velocity.ref(0), batch.rows).angular
    batch.gain = gather(solver.gain.ref(0), batch.rows).angular
    batch.delta_rotation.w = wide(1)


def _rotate(solver: SolverRef, batch: RotationBatchRef) -> cython.void:
    batch.angular_velocity = gather(solver.velocity.ref(0), batch.rows).angular
    half: WideVec = batch.angular_velocity * wide(0.5 * solver.h)
    x: Wide = half.length_squared().min(wide(1))
    tangent_ratio: Wide = wide(1) + x * (wide(1 / 3.0) + x * wide(2 / 15.0))
    batch.delta_rotation = wide_quat(half * tangent_ratio, wide(1)) * batch.delta_rotation


def _rotate_inertia(solver: SolverRef, batch: RotationBatchRef) -> cython.void:
    """Write R I^-1 R^T to the rows.

    A body with locked world axes keeps its inverse inertia all step.
    """
    scatter_half(solver.delta_rotation.ref(0), batch.rows, 0, batch.delta_rotation)
    v: WideVec = select_vec(batch.rotates_freely, batch.delta_rotation.v, wide_zeros())
    twice: WideVec = v + v
    square: WideVec = v.mul_elements(twice)
    lean: WideVec = twice * batch.delta_rotation.w
    xy: Wide = v.x * twice.y
    xz: Wide = v.x * twice.z
    yz: Wide = v.y * twice.z
    # The rows of the rotation's matrix.
    x: WideVec = wide_vec(wide(1) - square.y - square.z, xy - lean.z, xz + lean.y)
    y: WideVec = wide_vec(xy + lean.z, wide(1) - square.x - square.z, yz - lean.x)
    z: WideVec = wide_vec(xz - lean.y, yz + lean.x, wide(1) - square.x - square.y)
    inverse: WideSym = batch.inverse_inertia
    along_y: WideVec = inverse.apply(y)
    along_z: WideVec = inverse.apply(z)
    rows: Rows
    rows.linear = wide_vec(x.dot(inverse.apply(x)), y.dot(along_y), z.dot(along_z))
    rows.angular = wide_vec(x.dot(along_y), x.dot(along_z), y.dot(along_z))
    scatter(solver.world_inverse_inertia.ref(0), batch.rows, rows)


def _add_gyroscopic_term(solver: SolverRef, batch: RotationBatchRef) -> cython.void:
    """Add I^-1 ((I w) x w) to the next substep's gain, by the two-step Adams-Bashforth rule.

    An implicit rule would assume a precession that a hinge then prevents, and so would brake a
    rotor.
    """
    omega: WideVec = batch.angular_velocity
    gyroscopic: WideVec = batch.inverse_inertia.apply(batch.inertia.apply(omega).cross(omega))
    followed: Wide = wide(MAX_GYROSCOPIC_PHASE_SQUARED / (solver.h * solver.h)).greater(
        omega.length_squared()
    )
    gyroscopic = select_vec(followed, gyroscopic, wide_zeros())
    change: WideVec = gyroscopic * wide(1.5 * solver.h) - batch.gyroscopic * wide(0.5 * solver.h)
    batch.gyroscopic = gyroscopic
    gain: WideVec = batch.gain + batch.delta_rotation.apply(change)
    scatter_half(solver.gain.ref(0), batch.rows, 1, wide_quat(gain, wide(0)))
