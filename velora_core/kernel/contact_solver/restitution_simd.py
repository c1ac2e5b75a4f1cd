"""Restitution. The substeps treat every impact as inelastic, and the rebound is added after them.

With approach speed v, gap s and relative acceleration a, the speed at the surface has the square
v^2 + 2 a s. Using that, the height of a bounce does not depend on when in the step it happens.
"""

import cython
from cython.cimports.velora_core.kernel.base.simd import Rows, Wide, gather, wide, wide_zeros
from cython.cimports.velora_core.kernel.contact_solver.solve_contacts_simd import normal_velocities
from cython.cimports.velora_core.kernel.state.solver import (
    BatchForcesRef,
    BatchPointRef,
    ContactBatchRef,
    SolverRef,
    Wide4,
    Wide4Ref,
)


def _twice_acceleration(solver: SolverRef, batch: ContactBatchRef) -> Wide:
    """Twice the acceleration of a towards b: the squared speed gained for each metre of gap."""
    a: Rows = gather(solver.gain.ref(0), batch.a.rows)
    b: Rows = gather(solver.gain.ref(0), batch.b.rows)
    return (a.linear - b.linear).dot(batch.normal) * wide(2 / solver.h)


def record_impact_speeds(
    solver: SolverRef, batch: ContactBatchRef, speeds: Wide4Ref
) -> cython.void:
    """Set `rebound` to restitution^2 times the squared speed at the surface, or 0 for a slow
    impact.
    """
    twice_acceleration: Wide = _twice_acceleration(solver, batch)
    index: cython.int
    for index in range(batch.points):
        speed: Wide = (-speeds.at[index]).max(wide(0))
        impact: Wide = speed * speed + twice_acceleration * batch.point[index].start_separation.max(
            wide(0)
        )
        hard: Wide = impact.greater(batch.bounce_threshold * batch.bounce_threshold)
        batch.rebound[index] = (impact * batch.restitution * batch.restitution).where(hard)


def find_rebound_speeds(solver: SolverRef, batch: ContactBatchRef) -> cython.bint:
    """Turn `rebound` into the speed to leave at, or 0. Returns whether any point bounces.

    A manifold that bounces gives no warm start to the next step.
    """
    twice_acceleration: Wide = _twice_acceleration(solver, batch)
    bouncing: Wide = wide(0)
    index: cython.int
    for index in range(batch.points):
        point: BatchPointRef = cython.address(batch.point[index])
        hit: Wide = point.total_impulse.greater(wide(0)).where(
            batch.rebound[index].greater(wide(0))
        )
        squared: Wide = batch.rebound[index] - twice_acceleration * point.separation.max(wide(0))
        batch.rebound[index] = squared.max(wide(0)).sqrt().where(hit)
        bouncing = bouncing.mask_or(hit)
    forces: BatchForcesRef = cython.address(batch.forces)
    staying: Wide = wide(1).unless(bouncing)
    for index in range(batch.points):
        forces.normal[index] = forces.normal[index] * staying
    forces.friction = forces.friction * staying
    forces.rolling = forces.rolling * staying
    forces.twist = forces.twist * staying
    return bouncing.any()


def set_restitution_targets(solver: SolverRef, batch: ContactBatchRef) -> cython.void:
    """Give every point a target normal velocity in `rebound`, and zero its impulses.

    Points that do not bounce still resist, as the floor does under a book that a ball hits.
    """
    a: Rows = gather(solver.velocity.ref(0), batch.a.rows)
    b: Rows = gather(solver.velocity.ref(0), batch.b.rows)
    speeds: Wide4
    normal_velocities(
        batch, cython.address(a), cython.address(b), batch.points, cython.address(speeds)
    )
    index: cython.int
    for index in range(batch.points):
        point: BatchPointRef = cython.address(batch.point[index])
        # Such a point may keep closing as fast as it is, or as its gap allows. So what the bounce
        # does not reach is left alone.
        accumulated: Wide = speeds.at[index].min(
            point.separation.max(wide(0)) * wide(-solver.gap_rate)
        )
        rebound: Wide = batch.rebound[index] if batch.bounces else wide(0)
        batch.rebound[index] = rebound.greater(wide(0)).select(rebound, accumulated)
        point.impulse = wide(0)
    batch.friction_impulse = batch.rolling = wide_zeros()
