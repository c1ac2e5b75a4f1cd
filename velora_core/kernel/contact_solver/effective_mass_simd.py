"""The effective masses of a contact batch: K = J M^-1 J^T for its points and for its friction."""

import cython
from cython.cimports.velora_core.kernel.base.simd import (
    Rows,
    Wide,
    WideRef,
    WideSym,
    WideVec,
    gather,
    packed_index,
    reciprocal,
    scaled_inverse,
    wide,
    wide_sym,
    wide_vec,
    wide_zeros,
)
from cython.cimports.velora_core.kernel.contact_solver.restitution_simd import record_impact_speeds
from cython.cimports.velora_core.kernel.contact_solver.solve_contacts_simd import (
    angular_jacobian,
    apply_contact_impulse,
    normal_velocities,
    slip_velocity,
)
from cython.cimports.velora_core.kernel.state.solver import (
    BatchBodyRef,
    BatchPointRef,
    ContactBatchRef,
    SolverRef,
    Wide4,
    Wide4Ref,
)
from cython.cimports.velora_core.kernel.tolerances.solver import (
    BLOCK_GAP_FRACTION,
    BLOCK_REGULARIZATION,
    STIFFNESS,
)

from velora_core.kernel.base import noinline


@noinline
def prepare_effective_masses(solver: SolverRef, batch: ContactBatchRef) -> cython.void:
    inverse_mass_a: Wide = _load_mass(solver, cython.address(batch.a))
    inverse_mass_b: Wide = _load_mass(solver, cython.address(batch.b))
    _build_k_matrix(solver, batch)
    if solver.locked:
        _relax_locked_points(batch, (inverse_mass_a + inverse_mass_b) * wide(1e-6))
    index: cython.int
    for index in range(batch.points):
        point: BatchPointRef = cython.address(batch.point[index])
        point.separation = point.start_separation
        point.total_impulse = wide(0)
    _prepare_friction(batch)
    if not batch.rolls:
        batch.slip_per_impulse = _slip_from(batch, wide_vec(wide(1), wide(0), wide(0)))
        if batch.points > 1:
            batch.slip_per_moment[0] = _slip_from(batch, wide_vec(wide(0), wide(1), wide(0)))
            batch.slip_per_moment[1] = _slip_from(batch, wide_vec(wide(0), wide(0), wide(1)))
    if batch.points > 1 or batch.bounces:
        a: Rows = gather(solver.velocity.ref(0), batch.a.rows)
        b: Rows = gather(solver.velocity.ref(0), batch.b.rows)
        speeds: Wide4
        normal_velocities(
            batch, cython.address(a), cython.address(b), batch.points, cython.address(speeds)
        )
        if batch.drifts:
            for index in range(batch.points):
                speeds.at[index] += batch.drift.z
        if batch.points > 1:
            _prepare_blocks(solver, batch, cython.address(speeds))
        if batch.bounces:
            record_impact_speeds(solver, batch, cython.address(speeds))


def _response(batch: ContactBatchRef, first: WideVec, second: WideVec) -> Wide:
    """K at the centre: the velocity along `first` from a unit impulse along `second`."""
    a: Wide = batch.a.arm.cross(first).dot(batch.a.inverse_inertia.apply(batch.a.arm.cross(second)))
    b: Wide = batch.b.arm.cross(first).dot(batch.b.inverse_inertia.apply(batch.b.arm.cross(second)))
    return _linear_response(batch, first, second) + a + b


def _linear_response(batch: ContactBatchRef, first: WideVec, second: WideVec) -> Wide:
    return first.mul_elements(batch.a.inverse_mass + batch.b.inverse_mass).dot(second)


def _load_mass(solver: SolverRef, side: BatchBodyRef) -> Wide:
    """Load one side's inverse mass and inertia. Returns the inverse mass without its axis locks."""
    masses: Rows = gather(solver.inverse_mass.ref(0), side.rows)
    side.inverse_mass = wide_vec(masses.scalar, masses.scalar, masses.scalar)
    if solver.locked:
        # A locked axis keeps a tiny inverse mass, so that K is invertible. The motion that it
        # allows is discarded.
        freedom: WideVec = gather(solver.linear_factor.ref(0), side.rows).linear
        epsilon: Wide = wide(1e-7)
        freedom = wide_vec(freedom.x.max(epsilon), freedom.y.max(epsilon), freedom.z.max(epsilon))
        side.inverse_mass = freedom * masses.scalar
    side.inverse_inertia = wide_sym(masses.linear, masses.angular)
    return masses.scalar


def _relax_locked_points(batch: ContactBatchRef, least: Wide) -> cython.void:
    """Remove the penetration that locked axes prevent the bodies from resolving.

    It would push ever harder, and jam them by friction. A point whose K is under `least` is
    disabled.
    """
    opposed: Wide = wide(0)
    highest: Wide = batch.point[0].start_separation
    i: cython.int
    j: cython.int
    for i in range(1, batch.points):
        present: Wide = batch.count.greater(wide(i))
        highest = present.select(highest.max(batch.point[i].start_separation), highest)
        for j in range(i):
            opposed = opposed.mask_or(
                (-least).greater(batch.k_matrix[packed_index(i, j)]).where(present)
            )
    # If a body can only rotate, points on opposite sides of its pivot can only even out their
    # depths.
    opposed = opposed.where(least.greater(_linear_response(batch, batch.normal, batch.normal)))
    shared: Wide = highest.min(wide(0)).where(opposed)
    for i in range(batch.points):
        yields: Wide = batch.k_matrix[packed_index(i, i)].greater(least)
        batch.point[i].start_separation = yields.select(
            batch.point[i].start_separation - shared, wide(1e12)
        )
        batch.point[i].impulse = batch.point[i].impulse.where(yields)


def _build_k_matrix(solver: SolverRef, batch: ContactBatchRef) -> cython.void:
    """Fill in K, and the spring. With contact damping d and one point:

        softness = d * K,  bias_rate = d * STIFFNESS / h

    At rest, bias + softness * P = 0 then gives a stiffness of STIFFNESS / (K h^2), whatever d is.
    """
    linear: Wide = _linear_response(batch, batch.normal, batch.normal)
    arm_a: WideVec = batch.a.arm.cross(batch.normal)
    arm_b: WideVec = batch.b.arm.cross(batch.normal)
    diagonal: Wide = wide(0)
    whole: Wide = wide(0)
    i: cython.int
    j: cython.int
    for i in range(batch.points):
        turn_a: WideVec = batch.a.inverse_inertia.apply(arm_a + angular_jacobian(batch, i))
        turn_b: WideVec = batch.b.inverse_inertia.apply(arm_b + angular_jacobian(batch, i))
        present: Wide = batch.count.greater(wide(i))
        for j in range(i + 1):
            moment: WideVec = angular_jacobian(batch, j)
            value: Wide = linear + turn_a.dot(arm_a + moment) + turn_b.dot(arm_b + moment)
            batch.k_matrix[packed_index(i, j)] = value
            whole += value.where(present) * wide(1 if i == j else 2)
        diagonal += batch.k_matrix[packed_index(i, i)].where(present)
    # The points' springs act in parallel, so each is softer, and together they are no stiffer than
    # one.
    batch.softness = whole.max(diagonal) * reciprocal(batch.count) * batch.contact_damping
    batch.bias_rate = batch.contact_damping * wide(STIFFNESS / solver.h)


def _prepare_blocks(solver: SolverRef, batch: ContactBatchRef, speeds: Wide4Ref) -> cython.void:
    """Invert K over the points that push or are about to, for the block solve.

    Solved one after another, the first corner of a landing post would take the whole impact and
    knock it over.
    """
    dt: Wide = wide(solver.h * solver.substeps)
    nearly: Wide = batch.max_bias * dt * wide(BLOCK_GAP_FRACTION)
    active: Wide4
    index: cython.int
    for index in range(batch.points):
        gap: Wide = batch.point[index].start_separation + speeds.at[index].min(wide(0)) * dt
        active.at[index] = batch.point[index].impulse.greater(wide(0)).mask_or(nearly.greater(gap))
    epsilon: Wide = batch.k_matrix[0] * wide(BLOCK_REGULARIZATION)
    _invert(batch, cython.address(active), epsilon, batch.rigid_block)
    _invert(batch, cython.address(active), batch.softness, batch.soft_block)


def _invert(
    batch: ContactBatchRef, active: Wide4Ref, softness: Wide, block: WideRef
) -> cython.void:
    """Set `block` to -(K + softness)^-1 over the active points, by the sweep operator
    (Gauss-Jordan).
    """
    i: cython.int
    j: cython.int
    k: cython.int
    for i in range(batch.points):
        for j in range(i):
            block[packed_index(i, j)] = (
                batch.k_matrix[packed_index(i, j)].where(active.at[i]).where(active.at[j])
            )
        block[packed_index(i, i)] = batch.k_matrix[packed_index(i, i)] + softness
    for k in range(batch.points):
        pivot: Wide = reciprocal(block[packed_index(k, k)]).where(active.at[k])
        for i in range(batch.points):
            for j in range(i + 1):
                if i != k and j != k:
                    block[packed_index(i, j)] -= (
                        block[packed_index(i, k)] * pivot * block[packed_index(j, k)]
                    )
        for i in range(batch.points):
            block[packed_index(i, k)] = -pivot if i == k else block[packed_index(i, k)] * pivot


def _prepare_friction(batch: ContactBatchRef) -> cython.void:
    both: WideSym = batch.a.inverse_inertia + batch.b.inverse_inertia
    twist: WideVec = batch.normal * batch.twist_radius
    swept: WideVec = batch.a.inverse_inertia.apply(twist).cross(batch.a.arm)
    swept += batch.b.inverse_inertia.apply(twist).cross(batch.b.arm)
    # u, v and w are the columns of friction's 3 x 3 K, for the tangent, the bitangent and the
    # twist.
    u: WideVec
    u.x = _response(batch, batch.tangent, batch.tangent)
    u.y = _response(batch, batch.tangent, batch.bitangent)
    u.z = swept.dot(batch.tangent)
    along: Wide = _response(batch, batch.bitangent, batch.bitangent)
    v: WideVec = wide_vec(u.y, along, swept.dot(batch.bitangent))
    w: WideVec = wide_vec(u.z, v.z, twist.dot(both.apply(twist)))
    batch.sliding_mass = reciprocal(_largest_response(u, v, w))
    # Scaled to about 1 first, or the determinant would leave single precision for extreme masses.
    u, v, w = u * batch.sliding_mass, v * batch.sliding_mass, w * batch.sliding_mass
    u.x += wide(1e-5)
    v.y += wide(1e-5)
    w.z += wide(1e-3)
    batch.sticking_mass = scaled_inverse(u, v, w, batch.sliding_mass)
    if batch.rolls:
        u = wide_vec(both.xx, both.xy, both.xz)
        v = wide_vec(both.xy, both.yy, both.yz)
        w = wide_vec(both.xz, both.yz, both.zz)
        batch.rolling_mass = reciprocal(_largest_response(u, v, w))


def _slip_from(batch: ContactBatchRef, normal_impulse: WideVec) -> WideVec:
    """The slip velocity that a normal impulse would cause between bodies at rest."""
    still: WideVec = wide_zeros()
    a: Rows
    a.linear = a.angular = still
    b: Rows = a
    apply_contact_impulse(batch, cython.address(a), cython.address(b), normal_impulse, still, 4)
    return slip_velocity(batch, cython.address(a), cython.address(b), 4)


def _largest_response(u: WideVec, v: WideVec, w: WideVec) -> Wide:
    """Gershgorin's bound on the eigenvalues of the symmetric matrix with these columns."""
    uv: Wide = u.y.abs()
    uw: Wide = u.z.abs()
    vw: Wide = v.z.abs()
    return (u.x + uv + uw).max(v.y + uv + vw).max(w.z + uw + vw)
