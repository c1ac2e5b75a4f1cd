"""Adaptive substeps: gives each island as many substeps as its load needs, and tunes its damping.

Under a load F, a contact or joint on a mass m gives way by about F h^2 / m, and no setting of its
spring can change that: see docs/architecture.md. So an island whose error is too large is solved
again from the same start at a higher *substep level*, with 2^level times the substeps. Each level
divides the error by four.
"""

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.velora_core.kernel.base.threads import prefetch_range
from cython.cimports.velora_core.kernel.bodies.integration import gravity_of
from cython.cimports.velora_core.kernel.islands.islands import (
    island_body,
    sag_allowance,
    solver_cost_of,
)
from cython.cimports.velora_core.kernel.joints.batches import WELD
from cython.cimports.velora_core.kernel.joints.results import discard_solution, has_diverged
from cython.cimports.velora_core.kernel.joints.yielding import find_yield_load
from cython.cimports.velora_core.kernel.solver.results import accept_island
from cython.cimports.velora_core.kernel.state.bodies import BodyRef, BodySummaryRef
from cython.cimports.velora_core.kernel.state.solver import FIRST_ROW, IslandRef, SolverRef
from cython.cimports.velora_core.kernel.state.world import WorldRef, parallel_for_world, world_of
from cython.cimports.velora_core.kernel.tolerances.joints import (
    BURST_FRACTION,
    NEW_JOINT_LEVEL,
    UNLIMITED,
)
from cython.cimports.velora_core.kernel.tolerances.solver import (
    DAMPING_PER_PHASE,
    DEBRIS_BUDGET,
    LEVEL_DOWN_ERROR,
    LEVEL_DOWN_STEPS,
    MANIFOLD_BUDGET,
    MAX_CONTACT_DAMPING,
    MAX_SUBSTEP_LEVEL,
    MIN_CONTACT_DAMPING,
    MIN_MASS_CONTRAST,
    NEGLIGIBLE_ERROR,
    XPBD_COMPLIANCE,
)
from cython.cimports.velora_core.kernel.tolerances.turning import (
    COLLISION_STEP_BUDGET,
    FINE_FACET_LEVEL,
)
from cython.cimports.velora_core.kernel.tuning import BODY_GRAIN

# A special value of `low_error_steps`: the last step raised its level only for an impact.
AFTER_IMPACT: cython.int = 100


def _max_level(island: IslandRef) -> cython.int:
    level: cython.int = MAX_SUBSTEP_LEVEL
    budget: cython.int = DEBRIS_BUDGET if island.is_debris else MANIFOLD_BUDGET
    least: cython.int = 0 if island.is_debris else 1
    while level > least and solver_cost_of(island) > budget >> level:
        level -= 1
    return level


def summarize_bodies(world: WorldRef, first: cython.int, end: cython.int) -> cython.void:
    """Summarize a range of `world.island_bodies`."""
    world.summaries.resize(world.bodies.size())
    if end - first == world.island_bodies.size():
        world.summarized, end = cython.address(world.work_order), world.work_order.size()
    else:
        world.summarized = cython.address(world.island_bodies)
    parallel_for_world(cython.address(world.pool), _summarize_task, world, first, end, BODY_GRAIN)


def _summarize_task(
    world: WorldRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    slots: cython.p_int = world.summarized.ref(0)
    index: cython.int
    for index in range(first, end):
        if index + 8 < end:
            upcoming: BodyRef = world.bodies.ref(slots[index + 8])
            prefetch_range(upcoming, cython.address(upcoming.inertia))
        body: BodyRef = world.bodies.ref(slots[index])
        summary: BodySummaryRef = world.summaries.ref(slots[index])
        summary.center, summary.radius = body.center, body.radius
        summary.contact_damping = (
            body.contact_damping if body.contact_damping > 0 else MAX_CONTACT_DAMPING
        )
        summary.just_placed = body.contact_damping == 0 and body.velocity.length_squared() == 0
        summary.gravity = gravity_of(world, body).length()
        summary.mass = body.mass
        summary.substep_level, summary.low_error_steps, summary.locked = (
            body.substep_level,
            body.low_error_steps,
            body.locked,
        )


def choose_start_level(world: WorldRef, island: IslandRef) -> cython.void:
    """Start at the mean of its bodies' levels, so that one new body does not raise a pile's."""
    levels: cython.int = 0
    placed: cython.int = 0
    lightest: float = UNLIMITED
    heaviest: float = 0
    clear_residuals(island)
    island.radii = island.weight = island.contact_damping = island.low_error_steps = 0
    island.supported = island.is_rejected = False
    island.retries = 0
    island.gravity = world.gravity.length()
    index: cython.int
    for index in range(island.body_count):
        summary: BodySummaryRef = world.summaries.ref(
            world.island_bodies[island.first_body + index]
        )
        levels += summary.substep_level
        placed += summary.just_placed
        island.locked |= summary.locked
        island.radii += summary.radius
        island.contact_damping += summary.contact_damping
        island.low_error_steps = max(island.low_error_steps, summary.low_error_steps)
        island.weight += summary.mass * summary.gravity
        lightest, heaviest = min(lightest, summary.mass), max(heaviest, summary.mass)
        island.gravity = max(island.gravity, summary.gravity)
    island.has_mass_contrast = heaviest >= MIN_MASS_CONTRAST * lightest
    island.contact_damping = (
        XPBD_COMPLIANCE if world.xpbd else island.contact_damping / island.body_count
    )
    island.substep_level = (levels + island.body_count // 2) // island.body_count
    if island.joint_count > 0:
        find_yield_load(world, island)
    fresh: cython.int = 0
    welds: cython.int = 0
    for index in range(island.first_joint, island.first_joint + island.joint_count):
        fresh += world.joints[world.island_joints[index]].substep == 0
        welds += world.joints[world.island_joints[index]].features & WELD == WELD
    if 2 * fresh > island.joint_count:
        island.substep_level = max(island.substep_level, NEW_JOINT_LEVEL)
    # A load crosses about one contact in a pass. Until it has reached the ground the error is not
    # known, and an arch or a tower would drop meanwhile.
    is_new: cython.bint = 2 * placed > island.body_count and not world.xpbd
    island.just_placed = is_new and island.joint_count == 0
    if is_new and welds == island.joint_count:
        while 2 << island.substep_level <= island.body_count:
            island.substep_level += 1
    if island.meets_facet and solver_cost_of(island) << FINE_FACET_LEVEL <= COLLISION_STEP_BUDGET:
        island.substep_level = max(island.substep_level, FINE_FACET_LEVEL)
    island.substep_level = min(island.substep_level, _max_level(island))
    island.start_level = island.substep_level = max(island.substep_level, island.collision_level)


def clear_residuals(island: IslandRef) -> cython.void:
    island.sag[0] = island.sag[1] = island.max_error[0] = island.max_error[1] = 0
    island.max_load = island.total_load = island.impulse_energy = island.coarse_error = 0
    island.time_left = UNLIMITED


def _delta_energy(solver: SolverRef, island: IslandRef) -> float:
    energy: float = 0
    index: cython.int
    first: cython.int = island.first_row - FIRST_ROW
    for index in range(first, first + island.body_count):
        energy += solver.delta_energy[index]
    return energy


def _has_burst(solver: SolverRef, island: IslandRef) -> cython.bint:
    """Whether its joints changed its motion by more than its loads explain.

    XPBD's headroom can feed a vibration of a loop of joints. A torn island has none.
    """
    mass: float = 0
    index: cython.int
    for index in range(island.body_count):
        mass += island_body(world_of(solver), island, index).mass
    momentum: float = sqrt(mass * _delta_energy(solver, island))
    return momentum > BURST_FRACTION * island.yield_force * world_of(solver).dt


def _tune_damping(solver: SolverRef, island: IslandRef) -> cython.void:
    """Match the contact damping to the island's natural frequency omega on its contacts.

    omega * h is estimated by a Rayleigh quotient: sqrt(2 * delta_energy / impulse_energy), which
    compares how much the impulses moved the bodies with how large they were. It is high for a lone
    box, and low under a tower or a heavy load.
    """
    if island.impulse_energy <= 0 or world_of(solver).xpbd:
        return
    phase: float = sqrt(2 * _delta_energy(solver, island) / island.impulse_energy)
    island.contact_damping = max(
        MIN_CONTACT_DAMPING, min(MAX_CONTACT_DAMPING, DAMPING_PER_PHASE * phase)
    )


def _error_ratio(island: IslandRef, below: cython.int) -> float:
    """The island's error over the most allowed: at its level, or if `below` at the one below."""
    # Load times compression, summed and divided by the weight, is the sag of the centre of mass.
    sag: float = island.sag[below] / max(island.weight, island.max_load, 1e-300)
    return max(sag / sag_allowance(island), island.max_error[below])


def check_convergence(solver: SolverRef, island: IslandRef) -> cython.void:
    """Accept the island's solution, raise its substep level, or reject its coarse contacts."""
    if island.joint_count > 0 and has_diverged(solver, island):
        discard_solution(world_of(solver), island)
        return
    error: float = _error_ratio(island, 0)
    solved_at: cython.int = island.substep_level
    _tune_damping(solver, island)
    while error > 1 and island.substep_level < _max_level(island):
        island.substep_level += 1
        error *= 0.25
    if island.substep_level > solved_at:
        if island.joint_count > 0 and world_of(solver).xpbd and _has_burst(solver, island):
            island.is_torn = True
        return
    if island.coarse_error > max(1.0, island.max_error[0]):
        island.is_rejected = True
        island.retries += 1
        return
    _choose_next_level(solver, island)
    if island.next_level <= island.collision_level and island.joint_count == 0:
        island.next_level = 0  # turning needed the level, and no load did
    accept_island(solver, island)


def _had_impact(solver: SolverRef, island: IslandRef) -> cython.bint:
    first: cython.int = island.first_row - FIRST_ROW
    index: cython.int
    for index in range(first, first + island.body_count):
        if solver.had_impact[index]:
            return island.joint_count == 0
    return False


def _choose_next_level(solver: SolverRef, island: IslandRef) -> cython.void:
    island.next_level = island.substep_level
    after_impact: cython.bint = island.low_error_steps == AFTER_IMPACT
    if after_impact or island.substep_level > island.start_level:
        island.low_error_steps = 0
    # A light impact is over in one step, so the raised level is kept only if the next step needs it
    # too. The higher an island started, the more of a rise counts as light.
    is_light: cython.bint = (
        0 < island.substep_level - island.start_level <= 2 + island.start_level // 2
    )
    if is_light and not after_impact and _had_impact(solver, island):
        island.next_level, island.low_error_steps = island.start_level, AFTER_IMPACT
        return
    error: float = _error_ratio(island, 1)
    while island.just_placed and island.next_level > 0 and error <= LEVEL_DOWN_ERROR:
        island.next_level -= 1
        error *= 4
    if island.substep_level == 0 or error > LEVEL_DOWN_ERROR:
        island.low_error_steps = 0
    else:
        island.low_error_steps += 1 if error > NEGLIGIBLE_ERROR else LEVEL_DOWN_STEPS // 2
    if island.low_error_steps >= LEVEL_DOWN_STEPS and island.next_level > 0:
        island.next_level -= 1
        island.low_error_steps = 0
