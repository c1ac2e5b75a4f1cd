"""Decides which of a cluster's bonds break in a step. Each cluster is a task of its own.

Bonds break in rounds: the most overloaded go first, and the stress is found again without them. So
cracks run on from where they start. A hard hit is first solved for over a short range, where the
pieces' inertia takes the load, and so it makes a hole before it could push a wall over.
"""

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.velora_core.kernel.bonds.conjugate_gradients import refine
from cython.cimports.velora_core.kernel.bonds.equilibrium import (
    begin_solving,
    build_network,
    natural_frequency,
)
from cython.cimports.velora_core.kernel.bonds.fragments import (
    find_loose_pieces,
    pass_on_loose_loads,
    relieve_inertia,
    total_force,
)
from cython.cimports.velora_core.kernel.bonds.loads import sum_blows
from cython.cimports.velora_core.kernel.bonds.peak_loads import (
    applied_share,
    fast_blow_boost,
    impact_gain,
    overload_limit,
    peak_force_ratio,
)
from cython.cimports.velora_core.kernel.bonds.springs import load_size
from cython.cimports.velora_core.kernel.bonds.stress import (
    break_bond,
    is_struck,
    present_load,
    set_load,
    store_bond_loads,
    sum_carried_loads,
    take_up_loads,
    trial_load,
    update_overloads,
    work_to_break,
)
from cython.cimports.velora_core.kernel.state.bonds import BondRef, ClusterPieceRef, ClusterRef
from cython.cimports.velora_core.kernel.state.world import WorldRef, parallel_for_world
from cython.cimports.velora_core.kernel.tolerances.bonds import (
    CRACKED_ITERATIONS,
    CRACKED_LOCAL_ITERATIONS,
    EASED_OVERLOAD,
    FINE_ERROR,
    FIRST_LOCAL_SHIFT,
    GRADUAL_STEPS,
    HARMLESS_OVERLOAD,
    LOAD_NOISE,
    LOCAL_OVERLOAD,
    LOCAL_PIECE_LOAD,
    LOCAL_STAGES,
    MAX_BREAK_THRESHOLD,
    MAX_ITERATIONS,
    MAX_ROUNDS,
    MIN_RESPONSE,
    MIN_ROUNDS,
    NEAR_OVERLOAD,
    RANGE_STEP,
    RELIEVING_SHARE,
    ROUGH_ERROR,
    ROUND_BUDGET,
    SETTLED_CHANGE,
    SLOW_OVERLOAD,
    SUDDEN_CHANGE,
    SUDDEN_PIECE_LOAD,
    SURE_OVERLOAD,
    THRESHOLD_ATTEMPTS,
    YIELDING_SHARE,
)
from cython.cimports.velora_core.kernel.tuning import SHARED_CLUSTER


def crack_active_clusters(world: WorldRef) -> cython.void:
    """The largest goes first: on all the workers if it is most of the work, or else on one."""
    count: cython.int = world.bonds.active.size()
    if count == 0:
        return
    active: cython.p_int = world.bonds.active.ref(0)
    clusters: ClusterRef = world.bonds.clusters.ref(0)
    total: cython.int = 0
    index: cython.int
    for index in range(count):
        total += clusters[active[index]].bonds.size()
        if clusters[active[index]].bonds.size() > clusters[active[0]].bonds.size():
            active[0], active[index] = active[index], active[0]
    largest: ClusterRef = clusters + active[0]
    is_shared: cython.bint = largest.bonds.size() > SHARED_CLUSTER * total
    if is_shared:
        largest.network.pool = cython.address(world.pool)
        _crack_cluster(world, largest)
        largest.network.pool = cython.NULL
    parallel_for_world(cython.address(world.pool), _crack_task, world, is_shared, count, 1)


def _crack_task(
    world: WorldRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    index: cython.int
    for index in range(first, end):
        _crack_cluster(world, world.bonds.clusters.ref(world.bonds.active[index]))


def _crack_cluster(world: WorldRef, cluster: ClusterRef) -> cython.void:
    """Solve for the stress and break bonds, if the loads have changed enough to need it.

    `change` is the sum of the loads that the bonds do not yet carry. `peak` is the largest of them
    over its piece's capacity, and `hit` the same among the pieces whose load has grown.
    """
    sum_blows(cluster)
    relieve_inertia(cluster)
    total: float = cluster.mass.stiffness * max(world.gravity.length(), 1e-3)
    index: cython.int
    piece: ClusterPieceRef
    for index in range(cluster.pieces.size()):
        piece = cluster.pieces.ref(index)
        total += load_size(piece, piece.load)
        piece.steady = piece.carried
    change: float = 0
    peak: float = 0
    hit: float = 0
    for index in range(cluster.pieces.size()):
        piece = cluster.pieces.ref(index)
        own: float = load_size(piece, piece.load - piece.carried)
        change += own
        own = (own - LOAD_NOISE * total) / max(piece.capacity * piece.glue_scale, 1e-30)
        peak = max(peak, own)
        if own > hit and load_size(piece, piece.load) > load_size(piece, piece.carried):
            hit = own
    amplification: float = peak_force_ratio(world, cluster, change)
    is_sudden: cython.bint = (
        peak * amplification > SUDDEN_PIECE_LOAD or change > SUDDEN_CHANGE * total
    )
    cluster.is_settled = not is_sudden and change <= SETTLED_CHANGE * total
    is_due: cython.bint = not cluster.is_settled and world.clock.step_count % GRADUAL_STEPS == 0
    if not (is_sudden or is_due or (cluster.is_disturbed and update_overloads(cluster, 0) > 1)):
        return
    cluster.is_settled, cluster.overload_limit = False, overload_limit(world, cluster)
    if not (hit * amplification > LOCAL_PIECE_LOAD and _crack_locally(world, cluster)):
        _crack_whole(world, cluster, is_sudden)
    store_bond_loads(world, cluster)


def _crack_locally(world: WorldRef, cluster: ClusterRef) -> cython.bint:
    """Break the bonds around a hit. Returns whether the cluster gave way.

    It solves (K + shift * M) x = load. The mass term confines the stress to the pieces near the
    load, and each stage has a smaller shift and so a longer range.
    """
    if cluster.overload_limit <= LOCAL_OVERLOAD:
        return False
    build_network(cluster)
    stiffness: float = 0
    mass: float = 0
    index: cython.int
    for index in range(cluster.pieces.size()):
        piece: ClusterPieceRef = cluster.pieces.ref(index)
        node: cython.int = cluster.network.grids[0].node_of[index]
        weight: float = (piece.load - piece.carried).linear.length_squared()
        stiffness += weight * cluster.network.grids[0].springs[node].diagonal.stiffness
        mass += weight * piece.mass.stiffness
    shift: float = FIRST_LOCAL_SHIFT * min(cluster.toughness, 1.0) * stiffness / max(mass, 1e-300)
    stage: cython.int
    for stage in range(LOCAL_STAGES):
        _solve_roughly(cluster, shift)
        boost: float = fast_blow_boost(world, cluster) if stage == 0 else 1
        gain: float = boost * impact_gain(world, cluster)
        overload: float = update_overloads(cluster, gain)
        if overload < HARMLESS_OVERLOAD:
            return False
        if stage == 0 and overload > SURE_OVERLOAD and cluster.blows.path_weight > 0:
            _load_path(world, cluster)
            _solve_roughly(cluster, shift)
            gain = max(gain, boost * impact_gain(world, cluster))
            overload = update_overloads(cluster, gain)
        if _run_rounds(world, cluster, gain, overload) or (cluster.has_yielded and boost > 1):
            return True
        shift /= RANGE_STEP
    return False


def _load_path(world: WorldRef, cluster: ClusterRef) -> cython.void:
    """Share the step's contact impulse among the pieces that the striker would go on to hit."""
    scale: float = cluster.blows.total_impulse / (world.dt * cluster.blows.path_weight)
    index: cython.int
    for index in range(cluster.pieces.size()):
        cluster.pieces[index].load += cluster.pieces[index].path * scale
    relieve_inertia(cluster)


def _crack_whole(world: WorldRef, cluster: ClusterRef, is_sudden: cython.bint) -> cython.void:
    overload: float = _solve_whole(cluster)
    gain: float = 1
    if is_sudden and _adds_strain(cluster):
        # A structure that swings more slowly than a step takes up only a part of its load in one.
        response: float = max(natural_frequency(world, cluster) * world.dt, MIN_RESPONSE)
        gain = min(impact_gain(world, cluster), response)
        if gain < 1 and overload < HARMLESS_OVERLOAD:
            gain = 1
    if gain != 1:
        overload = update_overloads(cluster, gain)
        _scale_new_loads(cluster, gain)
    take_up_loads(cluster, gain)
    if overload > 1:
        _run_rounds(world, cluster, 0, overload)


def _adds_strain(cluster: ClusterRef) -> cython.bint:
    """Whether the motion that was solved for raises the strain energy of the bonds."""
    gained: float = cluster.network.energy
    index: cython.int
    for index in range(cluster.pieces.size()):
        gained += 2 * cluster.network.motions[index].dot(cluster.pieces[index].carried)
    return gained > 0


def _solve_roughly(cluster: ClusterRef, shift: float) -> cython.void:
    """The residual becomes part of the next solve's load."""
    limit: cython.int = MAX_ITERATIONS
    if cluster.is_cracked:
        limit = CRACKED_LOCAL_ITERATIONS if shift > 0 else CRACKED_ITERATIONS
    begin_solving(cluster, shift)
    refine(cython.address(cluster.network), ROUGH_ERROR, limit)


def _solve_whole(cluster: ClusterRef) -> float:
    """Solve for the whole cluster. Returns the greatest overload."""
    _solve_roughly(cluster, 0)
    overload: float = update_overloads(cluster, 1)
    if cluster.is_cracked or overload < NEAR_OVERLOAD or overload > 1 / NEAR_OVERLOAD:
        return overload
    refine(cython.address(cluster.network), FINE_ERROR, MAX_ITERATIONS)
    return update_overloads(cluster, 1)


def _run_rounds(world: WorldRef, cluster: ClusterRef, gain: float, overload: float) -> cython.bint:
    """Break bonds until the rest hold, or it gives way. Returns whether it gave way.

    The bonds' overloads are those for `gain`, which is 0 if they have taken up their loads.
    """
    shift: float = cluster.network.shift
    rounds: cython.int = max(MIN_ROUNDS, min(ROUND_BUDGET // cluster.bonds.size(), MAX_ROUNDS))
    total: float = total_force(cluster, False)
    if cluster.anchor_bond < 0:
        total *= 0.5  # the other half is the inertia that balances the loads
    shed: float = 0
    full_gain: float = gain
    limit: float = cluster.overload_limit
    if gain == 0:
        limit += SLOW_OVERLOAD / min(cluster.toughness, 1.0)
    limit = limit * MAX_ROUNDS / rounds  # with fewer rounds, each must break more
    while overload > (1 if gain == 0 else LOCAL_OVERLOAD):
        if overload > limit:
            scale: float = limit / overload
            if gain == 0:
                _scale_all_loads(cluster, scale)
                total, shed = total * scale, shed * scale
            gain *= scale
            overload = update_overloads(cluster, gain)
        energy: float = cluster.blows.energy * cluster.remaining * cluster.remaining
        threshold: float = _choose_threshold(world, cluster, overload, energy)
        if threshold > overload:
            if gain == 0:
                # A load that lasts is met again in the next step.
                _scale_bond_loads(cluster, EASED_OVERLOAD / overload)
            return False
        work: float = _break_above(world, cluster, threshold, gain)
        cluster.network.grid_count = 0
        rounds -= 1
        find_loose_pieces(cluster)
        loose: float = total_force(cluster, True)
        cluster.has_yielded |= loose >= YIELDING_SHARE * total or rounds == 0
        if loose > 0:
            shed += loose - pass_on_loose_loads(cluster)
        kept: float = sqrt(1 - work / energy) if energy > work else 0
        cluster.remaining *= kept
        if shed >= RELIEVING_SHARE * total or rounds == 0:
            return True
        _scale_new_loads(cluster, max(kept, applied_share(world, cluster)))
        sum_carried_loads(cluster)
        relieve_inertia(cluster)
        if gain == 0:
            overload = _solve_whole(cluster)
            take_up_loads(cluster, 1)
        else:
            _solve_roughly(cluster, shift)
            gain = full_gain
            overload = update_overloads(cluster, gain)
    return False


def _choose_threshold(
    world: WorldRef, cluster: ClusterRef, overload: float, energy: float
) -> float:
    """The least overload that breaks in this round. An impact breaks what it has energy for."""
    threshold: float = min(sqrt(overload), MAX_BREAK_THRESHOLD)
    if not is_struck(world, cluster) or applied_share(world, cluster) > 0.5:
        return threshold
    index: cython.int
    _attempt: cython.int
    for _attempt in range(THRESHOLD_ATTEMPTS):
        work: float = 0
        for index in range(cluster.bonds.size()):
            if cluster.bonds[index].overload >= threshold:
                work += work_to_break(cluster, cluster.bonds.ref(index))
        if work <= energy:
            return threshold
        threshold = sqrt(threshold * overload)
    return 2 * overload


def _scale_bond_loads(cluster: ClusterRef, scale: float) -> cython.void:
    index: cython.int
    for index in range(cluster.bonds.size()):
        bond: BondRef = cluster.bonds.ref(index)
        set_load(bond, present_load(bond) * scale)
    sum_carried_loads(cluster)


def _scale_all_loads(cluster: ClusterRef, scale: float) -> cython.void:
    _scale_bond_loads(cluster, scale)
    index: cython.int
    for index in range(cluster.pieces.size()):
        piece: ClusterPieceRef = cluster.pieces.ref(index)
        piece.load, piece.steady = piece.load * scale, piece.steady * scale


def _scale_new_loads(cluster: ClusterRef, scale: float) -> cython.void:
    index: cython.int
    for index in range(cluster.pieces.size()):
        piece: ClusterPieceRef = cluster.pieces.ref(index)
        if not piece.is_loose:
            piece.load = piece.steady + (piece.load - piece.steady) * scale


def _break_above(world: WorldRef, cluster: ClusterRef, threshold: float, gain: float) -> float:
    """Returns the work that it took."""
    work: float = 0
    index: cython.int
    for index in range(cluster.bonds.size()):
        bond: BondRef = cluster.bonds.ref(index)
        if bond.overload >= threshold:
            break_bond(world, cluster, bond, trial_load(cluster, bond, gain))
            work += world.joints[bond.joint].energy
    return work
