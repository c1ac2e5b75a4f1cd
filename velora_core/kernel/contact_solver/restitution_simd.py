"""Restitution. The substeps treat every impact as inelastic, and the rebound is added after them.

With approach speed v, gap s and relative acceleration a, the speed at the surface has the square
v^2 + 2 a s. Using that, the height of a bounce does not depend on when in the step it happens.
solver/impacts_simd.py runs the passes, and explains waves.
"""

import cython
from cython.cimports.velora_core.kernel.base.simd import (
    Rows,
    Wide,
    WideRef,
    WideVec,
    gather,
    reciprocal,
    wide,
    wide_vec,
    wide_zeros,
)
from cython.cimports.velora_core.kernel.contact_solver.solve_contacts_simd import normal_velocities
from cython.cimports.velora_core.kernel.state.solver import (
    BatchForcesRef,
    BatchPointRef,
    ContactBatchRef,
    ResidualRef,
    SolverRef,
    Wide4,
    Wide4Ref,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef, world_of
from cython.cimports.velora_core.kernel.tolerances.collision import CCD_TRAVEL
from cython.cimports.velora_core.kernel.tolerances.geometry import SLOP
from cython.cimports.velora_core.kernel.tolerances.joints import UNLIMITED
from cython.cimports.velora_core.kernel.tolerances.solver import (
    FULL_BOUNCE_THRESHOLD_SIZE,
    MAX_RELAY_LOAD,
    MIN_BOUNCE_RATE,
    MIN_BOUNCE_SECONDS,
)


def _accelerations(solver: SolverRef, batch: ContactBatchRef) -> WideVec:
    """Along the normal, from applied forces: of a, of b, and of a towards b."""
    rate: Wide = wide(solver.gain_rate)
    a: Wide = gather(solver.gain.ref(0), batch.a.rows).linear.dot(batch.normal) * rate
    b: Wide = gather(solver.gain.ref(0), batch.b.rows).linear.dot(batch.normal) * rate
    return wide_vec(a, b, a - b)


def _speeds(rows: WideRef, batch: ContactBatchRef, speeds: Wide4Ref) -> cython.void:
    a: Rows = gather(rows, batch.a.rows)
    b: Rows = gather(rows, batch.b.rows)
    normal_velocities(batch, cython.address(a), cython.address(b), batch.points, speeds)


def _set_threshold(solver: SolverRef, batch: ContactBatchRef, pull: WideVec) -> cython.void:
    """Set the least speed that bounces, and which manifolds pass a blow on.

    A rebound at speed v against a pressing acceleration a is over in 2 v / a. One that is too brief
    to see is dropped, so that bodies come to rest. Nothing presses two pool balls together.
    """
    world: WorldRef = world_of(solver)
    impulse: Wide = wide(0)
    index: cython.int
    for index in range(batch.points):
        impulse += batch.point[index].impulse
    response: Wide = batch.softness * reciprocal(batch.contact_damping * batch.count)
    load: Wide = impulse * response * wide(1 / solver.h)
    batch.relays = batch.restitution.greater(wide(0)).where(wide(MAX_RELAY_LOAD).greater(load))
    if world.bounce_threshold >= 0:
        smallness: Wide = (batch.size * wide(1 / FULL_BOUNCE_THRESHOLD_SIZE)).min(wide(1)).sqrt()
        batch.bounce_threshold = smallness * wide(world.bounce_threshold)
        return
    # Either body may be held up by a third, which leaves the other's acceleration alone.
    pressing: Wide = load.max(pull.x.abs()).max(pull.y.abs()).max(pull.z.abs())
    seconds: float = max(MIN_BOUNCE_SECONDS, 2 * world.dt * (1 << world.collision_level))
    batch.bounce_threshold = (pressing * wide(seconds)).max(batch.size * wide(MIN_BOUNCE_RATE))


def record_impact_speeds(
    solver: SolverRef, batch: ContactBatchRef, speeds: Wide4Ref
) -> cython.void:
    """Set `rebound` to restitution^2 times the squared speed at the surface, or 0 for a slow
    impact.
    """
    pull: WideVec = _accelerations(solver, batch)
    _set_threshold(solver, batch, pull)
    index: cython.int
    for index in range(batch.points):
        speed: Wide = (-speeds.at[index]).max(wide(0))
        gap: Wide = batch.point[index].start_separation.max(wide(0))
        impact: Wide = speed * speed + (pull.z + pull.z) * gap
        hard: Wide = impact.greater(batch.bounce_threshold * batch.bounce_threshold)
        batch.rebound[index] = (impact * batch.restitution * batch.restitution).where(hard)
        batch.impact_time[index] = (gap + gap) * reciprocal(speed + impact.max(wide(0)).sqrt())


def find_rebound_speeds(
    solver: SolverRef, batch: ContactBatchRef, residual: ResidualRef
) -> cython.void:
    """Turn `rebound` into the speed to leave at, or 0, and put what bounces in `residual`."""
    residual.rebounds, residual.closing = False, wide(0)
    residual.time_left = wide(UNLIMITED)
    if not batch.bounces:
        return
    pull: Wide = _accelerations(solver, batch).z
    relaying: Wide = wide(0)
    index: cython.int
    for index in range(batch.points):
        point: BatchPointRef = cython.address(batch.point[index])
        hit: Wide = point.total_impulse.greater(wide(0)).where(
            batch.rebound[index].greater(wide(0))
        )
        squared: Wide = batch.rebound[index] - (pull + pull) * point.separation.max(wide(0))
        batch.rebound[index] = squared.max(wide(0)).sqrt().where(hit)
        batch.struck[index] = hit
        left: Wide = (wide(world_of(solver).dt) - batch.impact_time[index]).max(wide(0))
        residual.time_left = hit.select(residual.time_left.min(left), residual.time_left)
        residual.rebounds |= hit.any()
        relaying = relaying.mask_or(_touches(batch, point))
    residual.closing = wide(1).where(relaying).where(batch.relays)


def _touches(batch: ContactBatchRef, point: BatchPointRef) -> Wide:
    near: Wide = (batch.size * wide(SLOP)).greater(point.separation)
    return near.mask_or(point.total_impulse.greater(wide(0)))


def _passive_target(solver: SolverRef, point: BatchPointRef, speed: Wide) -> Wide:
    """A point that does not bounce may keep closing as fast as it is, or as its gap allows."""
    return speed.min(point.separation.max(wide(0)) * wide(-solver.gap_rate))


def _clear_impulses(batch: ContactBatchRef) -> cython.void:
    index: cython.int
    for index in range(batch.points):
        batch.point[index].impulse = wide(0)
    batch.friction_impulse = batch.rolling = wide_zeros()
    batch.compression = wide(0)


def _is_closing(solver: SolverRef, batch: ContactBatchRef, index: cython.int, speed: Wide) -> Wide:
    """Whether a point is ready to be reflected: at first, if the substeps found it hit."""
    if solver.wave == 0:
        return batch.struck[index]
    closing: Wide = (-speed).greater(batch.bounce_threshold).where(batch.relays)
    return closing.where(_touches(batch, cython.address(batch.point[index])))


def measure_closing_speeds(solver: SolverRef, batch: ContactBatchRef) -> Wide:
    """The greatest speed among each manifold's points that are ready for the next wave."""
    fastest: Wide = wide(0)
    if not batch.bounces:
        return fastest
    speeds: Wide4
    _speeds(solver.velocity.ref(0), batch, cython.address(speeds))
    index: cython.int
    for index in range(batch.points):
        closing: Wide = _is_closing(solver, batch, index, speeds.at[index])
        fastest = fastest.max((-speeds.at[index]).where(closing))
    return fastest


def set_wave_targets(solver: SolverRef, batch: ContactBatchRef, is_slow: Wide) -> cython.void:
    """Prepare a wave.

    A point that passes blows on stays out of it if it is not closing yet, or `is_slow` beside
    another. Any other resists, as the floor does under a book that a ball hits.
    """
    speeds: Wide4
    _speeds(solver.velocity.ref(0), batch, cython.address(speeds))
    index: cython.int
    for index in range(batch.points):
        point: BatchPointRef = cython.address(batch.point[index])
        speed: Wide = speeds.at[index]
        target: Wide = _passive_target(solver, point, speed)
        target = target.unless(point.total_impulse.greater(wide(0)))
        if batch.bounces:
            target = batch.relays.select(wide(-UNLIMITED), target)
            closing: Wide = _is_closing(solver, batch, index, speed)
            closing = closing.unless(is_slow.where(batch.relays))
            leaving: Wide = -speed * batch.restitution
            if solver.wave == 0:
                leaving = batch.rebound[index]
                batch.rebound[index] = leaving.where(closing)
            elif solver.wave == 1:
                # What the first wave's passes fell short by is added to the final speed.
                first: Wide = batch.rebound[index].greater(wide(0))
                batch.rebound[index] = (batch.rebound[index] - speed).max(wide(0)).where(first)
            target = closing.select(leaving, target)
            batch.struck[index] = batch.struck[index].mask_or(closing)
        batch.target[index] = target
    _clear_impulses(batch)


def keep_wave_speeds(solver: SolverRef, batch: ContactBatchRef) -> cython.void:
    """Set `rebound` to the speeds after the last wave. One still closing is hit a step later."""
    if not batch.bounces:
        return
    speeds: Wide4
    _speeds(solver.velocity.ref(0), batch, cython.address(speeds))
    index: cython.int
    for index in range(batch.points):
        speed: Wide = batch.rebound[index] + speeds.at[index]
        unfinished: Wide = (-speed).greater(batch.bounce_threshold).where(batch.relays)
        batch.rebound[index] = unfinished.select(speed, speed.max(wide(0)))


def set_restitution_targets(solver: SolverRef, batch: ContactBatchRef) -> cython.void:
    """Give every point a target normal velocity, and start its impulse anew.

    After waves, a point that they struck may also give back the impulse that the substeps gave it.
    A manifold that bounces gives no warm start to the next step.
    """
    speeds: Wide4
    _speeds(solver.velocity.ref(0), batch, cython.address(speeds))
    _clear_impulses(batch)
    bouncing: Wide = wide(0)
    index: cython.int
    for index in range(batch.points):
        point: BatchPointRef = cython.address(batch.point[index])
        batch.target[index] = _passive_target(solver, point, speeds.at[index])
        if batch.bounces:
            # A gap that the rebound closes is a hit of its own, in the next step.
            is_later: Wide = batch.relays.unless(_touches(batch, point))
            batch.target[index] = is_later.select(wide(-UNLIMITED), batch.target[index])
            struck: Wide = batch.struck[index]
            batch.target[index] = struck.select(batch.rebound[index], batch.target[index])
            bouncing = bouncing.mask_or(struck)
            if solver.wave > 0:
                point.impulse = point.total_impulse.where(struck)
                point.total_impulse -= point.impulse
                batch.compression += point.impulse
    forces: BatchForcesRef = cython.address(batch.forces)
    staying: Wide = wide(1).unless(bouncing)
    for index in range(batch.points):
        forces.normal[index] = forces.normal[index] * staying
    forces.friction = forces.friction * staying
    forces.rolling = forces.rolling * staying
    forces.twist = forces.twist * staying


def finish_restitution(
    solver: SolverRef, batch: ContactBatchRef, residual: ResidualRef
) -> cython.void:
    """Count the impulses, and shorten `time_left` so that the rebound closes no gap within it.

    A rebound that goes far into something immovable is left to CCD, which keeps its travel.
    """
    both_move: Wide = batch.a.inverse_mass.x.min(batch.b.inverse_mass.x).greater(wide(0))
    swept: Wide = both_move.select(wide(UNLIMITED), batch.size * wide(CCD_TRAVEL))
    after: Wide4
    before: Wide4
    _speeds(solver.velocity.ref(0), batch, cython.address(after))
    _speeds(solver.free_velocity.ref(0), batch, cython.address(before))
    index: cython.int
    for index in range(batch.points):
        point: BatchPointRef = cython.address(batch.point[index])
        point.total_impulse += point.impulse
        closing: Wide = before.at[index] - after.at[index]
        room: Wide = point.separation.max(wide(0)) + batch.size * wide(SLOP)
        excess: Wide = closing * residual.time_left - room
        stops: Wide = excess.greater(wide(0)).where(swept.greater(excess))
        residual.time_left = stops.select(room / closing, residual.time_left)
