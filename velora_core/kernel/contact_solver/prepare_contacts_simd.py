"""Loads eight manifolds into a contact batch, in world axes, and stores their forces back."""

import cython
from cython.cimports.libc.string import memset
from cython.cimports.velora_core.kernel.base.simd import (
    LanePointersRef,
    Wide,
    WideQuat,
    WideVec,
    reciprocal,
    row_offset,
    select_vec,
    wide,
    wide_quat,
    wide_vec,
    wide_zeros,
)
from cython.cimports.velora_core.kernel.base.threads import prefetch
from cython.cimports.velora_core.kernel.state.bodies import SolverColliderRef
from cython.cimports.velora_core.kernel.state.contacts import (
    BatchSources,
    BatchSourcesRef,
    Manifold,
    ManifoldRef,
    PairDeltaRef,
    PairRef,
)
from cython.cimports.velora_core.kernel.state.solver import (
    FIXED_ROW,
    LANES,
    BatchPointRef,
    ConstraintRef,
    ContactBatchRef,
    ContactMotionRef,
    IslandRef,
    ResidualRef,
    SolverRef,
    Wide4,
    Wide4Ref,
    WideVec4,
    constraint_at,
    is_accepted,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef, world_of
from cython.cimports.velora_core.kernel.tolerances.geometry import SLOP
from cython.cimports.velora_core.kernel.tolerances.solver import (
    CURVED_MOTION_BIAS,
    DEPENETRATION_RATE,
    MAX_DEPENETRATION_SPEED,
    MAX_PENETRATION,
    MAX_SAG,
    MIN_SAG_RATIO,
    MIN_SOFTENING_WEIGHTS,
    PUSH_OUT_SPEED,
    SOFTENING_THRESHOLD,
    STIFFNESS,
)

from velora_core.kernel.base import noinline


def prefetch_batch(solver: SolverRef, index: cython.int) -> cython.void:
    world: WorldRef = world_of(solver)
    lane: cython.int
    for lane in range(LANES):
        constraint: ConstraintRef = constraint_at(cython.address(solver.manifolds), index, lane)
        if constraint:
            manifold: ManifoldRef = world.pairs[constraint.item].manifolds + constraint.manifold
            prefetch(manifold)
            prefetch(cython.address(manifold.normal))
            prefetch(cython.address(manifold.rolling))
            prefetch(world.pair_deltas.ref(constraint.item))


@noinline
def load_manifolds(solver: SolverRef, batch: ContactBatchRef, index: cython.int) -> cython.void:
    storage: BatchSources
    sources: BatchSourcesRef = cython.address(storage)
    _find_sources(solver, batch, index, sources)
    depth: Wide = _place_points(solver, batch, sources)
    _fill_spring(solver, batch, sources, depth)
    _fill_surface(solver, batch, sources)


def _find_sources(
    solver: SolverRef, batch: ContactBatchRef, index: cython.int, sources: BatchSourcesRef
) -> cython.void:
    """Point each lane at its data. An unused lane has no points, and uses the fixed row."""
    world: WorldRef = world_of(solver)
    residual: ResidualRef = solver.residuals.ref(index)
    blank: cython.p_void = cython.address(sources.blank)
    memset(blank, 0, cython.sizeof(Manifold))
    batch.points = 4 - (constraint_at(cython.address(solver.manifolds), index, 0).bucket & 3)
    batch.b_moves = batch.drifts = False
    batch.count = batch.contact_damping = sources.gravity = wide(0)
    lane: cython.int
    for lane in range(LANES):
        constraint: ConstraintRef = constraint_at(cython.address(solver.manifolds), index, lane)
        sources.motions.set(lane, blank)
        if not constraint:
            batch.manifolds.set(lane, blank)
            sources.pair_deltas.set(lane, blank)
            sources.a.set(lane, blank)
            sources.b.set(lane, blank)
            batch.a.rows[lane] = batch.b.rows[lane] = FIXED_ROW
            residual.islands[lane] = -1
            continue
        pair: PairRef = world.pairs.ref(constraint.item)
        batch.manifolds.set(lane, pair.manifolds + constraint.manifold)
        sources.pair_deltas.set(lane, world.pair_deltas.ref(constraint.item))
        sources.a.set(lane, world.solver_colliders.ref(pair.a))
        sources.b.set(lane, world.solver_colliders.ref(pair.b))
        batch.a.rows[lane], batch.b.rows[lane] = (
            row_offset(constraint.row_a),
            row_offset(constraint.row_b),
        )
        if constraint.motion >= 0:
            sources.motions.set(lane, solver.motions.ref(constraint.motion))
            batch.drifts = True
        batch.b_moves |= constraint.row_b != FIXED_ROW
        residual.islands[lane] = constraint.island
        island: IslandRef = world.islands.ref(constraint.island)
        batch.count.set(lane, 4 - (constraint.bucket & 3))
        batch.contact_damping.set(lane, island.contact_damping)
        sources.gravity.set(lane, island.gravity)
        sources.one_dynamic.set(lane, not (pair.a_dynamic and pair.b_dynamic))


def _place_points(solver: SolverRef, batch: ContactBatchRef, sources: BatchSourcesRef) -> Wide:
    """Move the points by their pairs' deltas, and set the arms and the warm start.

    Returns the penetration at the manifold's centre.
    """
    manifold: ManifoldRef = cython.cast(ManifoldRef, batch.manifolds.first())
    delta: PairDeltaRef = cython.cast(PairDeltaRef, sources.pair_deltas.first())
    a: SolverColliderRef = cython.cast(SolverColliderRef, sources.a.first())
    b: SolverColliderRef = cython.cast(SolverColliderRef, sources.b.first())
    drift: WideQuat = sources.pair_deltas.read(cython.address(delta.translation))
    delta_rotation: WideQuat = sources.pair_deltas.read(cython.address(delta.delta_rotation))
    apart: WideQuat = sources.pair_deltas.read(cython.address(delta.origin_offset))
    batch.size, sources.b_is_solid, batch.initial_overlap = (
        drift.w,
        delta_rotation.w,
        apart.w.greater(wide(0)),
    )
    delta_rotation.w = (wide(1) - delta_rotation.v.length_squared()).max(wide(0)).sqrt()
    to_world: WideQuat = sources.b.read(cython.address(b.axis))
    normal: WideVec = batch.manifolds.read(cython.address(manifold.normal)).v
    motion: ContactMotionRef = cython.cast(ContactMotionRef, sources.motions.first())
    facing: WideVec = to_world.apply(normal)
    if batch.drifts:
        turn: WideVec = sources.motions.read(cython.address(motion.turn)).v
        facing = (facing + turn) * (wide(1) / (wide(1) + turn.length_squared()).sqrt())
    _fill_axes(batch, facing)

    forces: Wide4
    _unpack(batch.manifolds.read(manifold.forces), cython.address(forces))
    arms: WideVec4
    index: cython.int
    for index in range(batch.points):
        given: WideQuat = batch.manifolds.read(cython.address(manifold.points[index]))
        swept: WideVec = delta_rotation.displacement_of(given.v)
        arms.at[index] = to_world.apply(given.v + swept)
        present: Wide = batch.count.greater(wide(index))
        point: BatchPointRef = cython.address(batch.point[index])
        point.start_separation = present.select(given.w - normal.dot(drift.v + swept), wide(1e12))
        point.impulse = (forces.at[index] * wide(solver.h)).where(present)

    center: WideVec = arms.at[0]
    separation: Wide = batch.point[0].start_separation.where(batch.count.greater(wide(0)))
    batch.point[0].u = batch.point[0].v = batch.twist_radius = wide(0)
    if batch.points > 1:
        weights: Wide4
        _friction_weights(batch, cython.address(weights))
        center, separation = center * weights.at[0], separation * weights.at[0]
        for index in range(1, batch.points):
            center += arms.at[index] * weights.at[index]
            separation += batch.point[index].start_separation * weights.at[index]
        for index in range(batch.points):
            point = cython.address(batch.point[index])
            present = batch.count.greater(wide(index))
            point.u = (arms.at[index] - center).dot(batch.tangent).where(present)
            point.v = (arms.at[index] - center).dot(batch.bitangent).where(present)
            batch.twist_radius += (point.u * point.u + point.v * point.v).sqrt() * weights.at[index]
    slide: WideVec = to_world.apply(batch.manifolds.read(cython.address(manifold.slide)).v)
    batch.a.arm = sources.a.read(cython.address(a.origin)).v + center
    batch.b.arm = sources.b.read(cython.address(b.origin)).v + apart.v + center
    batch.b.arm += batch.normal * separation + slide
    if batch.drifts:
        batch.a.arm += sources.motions.read(cython.address(motion.shift_a)).v
        batch.b.arm += sources.motions.read(cython.address(motion.shift_b)).v
        batch.drift = _on_axes(batch, sources.motions.read(cython.address(motion.drift)).v)
        batch.drift_rate = _on_axes(
            batch, sources.motions.read(cython.address(motion.drift_rate)).v
        )
    return -separation


def _on_axes(batch: ContactBatchRef, vector: WideVec) -> WideVec:
    return wide_vec(
        vector.dot(batch.tangent), vector.dot(batch.bitangent), vector.dot(batch.normal)
    )


def _unpack(values: WideQuat, out: Wide4Ref) -> cython.void:
    out.at[0], out.at[1], out.at[2], out.at[3] = values.v.x, values.v.y, values.v.z, values.w


def _fill_axes(batch: ContactBatchRef, normal: WideVec) -> cython.void:
    across: WideVec = select_vec(
        normal.x.abs().greater(normal.z.abs()),
        wide_vec(-normal.y, normal.x, wide(0)),
        wide_vec(wide(0), -normal.z, normal.y),
    )
    batch.normal = normal
    batch.tangent = across * reciprocal(across.length_squared().sqrt())
    batch.bitangent = normal.cross(batch.tangent)


def _friction_weights(batch: ContactBatchRef, weights: Wide4Ref) -> cython.void:
    """Weights for the manifold's centre, where friction acts: the last step's forces, or else
    nearness.
    """
    slop: Wide = batch.size * wide(SLOP)
    load: Wide = wide(0)
    least: Wide = wide(1e12)
    index: cython.int
    for index in range(batch.points):
        load += batch.point[index].impulse.max(wide(0))
        least = least.min(batch.point[index].start_separation)
    loaded: Wide = load.greater(wide(1e-30))
    total: Wide = wide(0)
    for index in range(batch.points):
        nearness: Wide = slop * reciprocal(slop + (batch.point[index].start_separation - least))
        weights.at[index] = loaded.select(
            batch.point[index].impulse.max(wide(0)),
            nearness.where(batch.count.greater(wide(index))),
        )
        total += weights.at[index]
    for index in range(batch.points):
        weights.at[index] = (weights.at[index] / total).where(total.greater(wide(0)))


def _fill_spring(
    solver: SolverRef, batch: ContactBatchRef, sources: BatchSourcesRef, depth: Wide
) -> cython.void:
    """Set the cap on the push-out speed, the softening threshold and the allowed sag."""
    world: WorldRef = world_of(solver)
    a: SolverColliderRef = cython.cast(SolverColliderRef, sources.a.first())
    b: SolverColliderRef = cython.cast(SolverColliderRef, sources.b.first())
    excess: Wide = (depth - batch.size * wide(MAX_PENETRATION)).max(wide(0))
    depenetration: Wide = (excess * wide(DEPENETRATION_RATE)).min(wide(MAX_DEPENETRATION_SPEED))
    push_limit: Wide = batch.size.sqrt() * wide(PUSH_OUT_SPEED) + depenetration * sources.b_is_solid
    # The distance along which motion may curve: both surfaces' angular travel, and a body's travel
    # along something immovable.
    travel: WideVec = sources.a.read(cython.address(a.travel)).v
    travel += sources.b.read(cython.address(b.travel)).v
    curving: Wide = travel.reject(batch.normal).length_squared().sqrt() * sources.one_dynamic
    curving += sources.a.read(cython.address(a.origin)).w
    curving += sources.b.read(cython.address(b.origin)).w
    curved_bias: Wide = (curving * wide(CURVED_MOTION_BIAS / world.dt)).unless(
        batch.initial_overlap
    )
    batch.max_bias = push_limit + curved_bias
    weight_speed: Wide = (
        batch.contact_damping * sources.gravity * wide(MIN_SOFTENING_WEIGHTS * solver.h)
    )
    batch.softening_threshold = (push_limit * wide(SOFTENING_THRESHOLD)).max(
        weight_speed
    ) + curved_bias
    substep: float = world.dt * (1 << world.collision_level) / world.substeps
    min_sag: Wide = sources.gravity * wide(MIN_SAG_RATIO * substep * substep / STIFFNESS)
    batch.allowed_sag = (batch.size * wide(MAX_SAG)).max(min_sag)


def _fill_surface(
    solver: SolverRef, batch: ContactBatchRef, sources: BatchSourcesRef
) -> cython.void:
    """Mix the materials: friction by the geometric mean, the others by the maximum."""
    manifold: ManifoldRef = cython.cast(ManifoldRef, batch.manifolds.first())
    a: SolverColliderRef = cython.cast(SolverColliderRef, sources.a.first())
    b: SolverColliderRef = cython.cast(SolverColliderRef, sources.b.first())
    of_a: WideQuat = sources.a.read(cython.address(a.sqrt_friction))
    of_b: WideQuat = sources.b.read(cython.address(b.sqrt_friction))
    h: Wide = wide(solver.h)
    batch.friction = of_a.v.x * of_b.v.x
    friction: WideQuat = batch.manifolds.read(cython.address(manifold.friction))
    twist: Wide = friction.w.where(batch.twist_radius.greater(wide(0)))
    kept: WideVec = wide_vec(friction.v.dot(batch.tangent), friction.v.dot(batch.bitangent), twist)
    batch.friction_impulse = kept * h
    if world_of(solver).xpbd:
        batch.creep = batch.anchor = kept

    batch.restitution = of_a.v.y.max(of_b.v.y)
    batch.bounces = batch.restitution.greater(wide(0)).any()

    resistance: Wide = of_a.v.z.max(of_b.v.z)
    resisted: Wide = resistance.greater(wide(0))
    batch.rolls = resisted.any()
    batch.rolling = wide_zeros()
    if batch.rolls:
        batch.rolling = batch.manifolds.read(cython.address(manifold.rolling)).v * h.where(resisted)
        batch.rolling_arm = resistance * _rolling_radius(
            sources.a.read(cython.address(a.travel)).w,
            sources.b.read(cython.address(b.travel)).w,
            of_a.w,
            batch.size,
        )


def _rolling_radius(a: Wide, b: Wide, extent_of_a: Wide, size: Wide) -> Wide:
    """The radius that rolling resistance scales with: the smaller round shape's, or else half the
    size.
    """
    # With one round shape, cap it at the extent of a: a crate on a huge tank does not roll by the
    # tank's radius.
    one: Wide = a.max(b).greater(wide(0)).select(a.max(b).min(extent_of_a), size * wide(0.5))
    return a.min(b).greater(wide(0)).select(a.min(b), one)


def store_manifolds(
    solver: SolverRef, batch: ContactBatchRef, residual: ResidualRef
) -> cython.void:
    """Write the forces back to the manifolds, unless their island is to be solved again."""
    discarded: Manifold
    lane: cython.int
    for lane in range(LANES):
        island: cython.int = residual.islands[lane]
        if island < 0 or not is_accepted(solver, world_of(solver).islands.ref(island)):
            batch.manifolds.set(lane, cython.address(discarded))
    forces: Wide4
    impulses: Wide4
    index: cython.int
    for index in range(4):
        forces.at[index] = batch.forces.normal[index] if index < batch.points else wide(0)
        impulses.at[index] = batch.point[index].total_impulse if index < batch.points else wide(0)
    manifold: ManifoldRef = cython.cast(ManifoldRef, batch.manifolds.first())
    records: LanePointersRef = cython.address(batch.manifolds)
    records.write(manifold.forces, _pack(cython.address(forces)))
    records.write(manifold.impulses, _pack(cython.address(impulses)))
    records.write(
        cython.address(manifold.friction), wide_quat(batch.forces.friction, batch.forces.twist)
    )
    records.write(cython.address(manifold.rolling), wide_quat(batch.forces.rolling, wide(0)))


def _pack(values: Wide4Ref) -> WideQuat:
    return wide_quat(wide_vec(values.at[0], values.at[1], values.at[2]), values.at[3])
