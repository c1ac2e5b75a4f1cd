"""Finds islands: sets of awake dynamic bodies connected by contacts or joints, by union-find.

An island is solved, and falls asleep, as a whole.
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import IndexListsRef, IntsRef
from cython.cimports.velora_core.kernel.base.counting_sort import group_by_key
from cython.cimports.velora_core.kernel.bodies.activation import (
    dynamic_body_of,
    find_root,
    union_bodies,
    update_body_flags,
)
from cython.cimports.velora_core.kernel.bodies.joint_graph import is_towing, list_active_joints
from cython.cimports.velora_core.kernel.collision.manifolds import is_compound
from cython.cimports.velora_core.kernel.collision.turning import is_conveyor
from cython.cimports.velora_core.kernel.state.bodies import (
    AWAKE,
    AWAKE_DEBRIS,
    AWAKE_DYNAMIC,
    HAS_AABB_OVERLAP,
    BodyRef,
)
from cython.cimports.velora_core.kernel.state.contacts import PairRef
from cython.cimports.velora_core.kernel.state.joints import BREAKABLE, JointRef
from cython.cimports.velora_core.kernel.state.solver import ROUND_KINDS, IslandRef
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.solver import (
    DEBRIS_BUDGET,
    JOINT_COST,
    MANIFOLD_BUDGET,
    MAX_SAG_SCALE,
    MAX_SUBSTEP_LEVEL,
    SAG_SCALE_MANIFOLDS,
)
from cython.cimports.velora_core.kernel.tolerances.turning import (
    BUDGET_PER_TURNING_PAIR,
    COLLISION_STEP_BUDGET,
    MANIFOLDS_PER_BODY,
)


def find_islands(world: WorldRef) -> cython.void:
    """Fill `world.islands`. They are sorted by collision level, and else keep the world's order."""
    slot: cython.int
    index: cython.int
    pair: PairRef
    island: IslandRef
    update_body_flags(world)
    world.union_find.resize(world.bodies.size())
    world.island_of.resize(world.bodies.size())
    for slot in world.awake:
        world.union_find[slot], world.island_of[slot] = slot, -1
        world.body_flags[slot] |= AWAKE_DEBRIS * world.bodies[slot].is_debris
    world.touching.clear()
    for index in range(world.pairs.size()):
        pair = world.pairs.ref(index)
        if not pair.aabbs_overlap:
            continue
        if not world.body_flags[pair.body_a] & world.body_flags[pair.body_b] & AWAKE_DEBRIS:
            world.body_flags[pair.body_a] |= HAS_AABB_OVERLAP
            world.body_flags[pair.body_b] |= HAS_AABB_OVERLAP
        if pair.manifold_count > 0 and world.body_flags[dynamic_body_of(pair)] & AWAKE_DYNAMIC:
            world.touching.append(index)
            if pair.a_dynamic and pair.b_dynamic:
                union_bodies(world, pair.body_a, pair.body_b)
    list_active_joints(world)

    world.islands.clear()
    some_turn: cython.bint = False
    for slot in world.awake:
        if world.body_flags[slot] & AWAKE_DYNAMIC:
            root: cython.int = find_root(world, slot)
            if world.island_of[root] < 0:
                world.island_of[root] = world.islands.size()
                world.islands.add()
            world.island_of[slot] = world.island_of[root]
            island = world.islands.ref(world.island_of[slot])
            island.body_count += 1
            island.debris_count += (world.body_flags[slot] & AWAKE_DEBRIS) != 0
            island.is_debris = 2 * island.debris_count > island.body_count
    for index in world.touching:
        pair = world.pairs.ref(index)
        island = world.islands.ref(world.island_of[dynamic_body_of(pair)])
        island.pair_count += 1
        island.manifold_count += pair.manifold_count
        island.meets_facet |= pair.meets_facet
        island.is_driven |= is_awake_kinematic(world, pair.body_a) | is_awake_kinematic(
            world, pair.body_b
        )
        if pair.has_motion:
            island.is_driven |= is_conveyor(world.colliders.ref(pair.a))
            island.is_driven |= is_conveyor(world.colliders.ref(pair.b))
        if pair.collision_level > 0:
            island.collision_level = max(island.collision_level, pair.collision_level)
            island.wanted_steps += 1 << pair.collision_level
            island.has_compound |= is_compound(world, world.bodies.ref(dynamic_body_of(pair)))
            some_turn = True
    for index in world.active_joints:
        joint: JointRef = world.joints.ref(index)
        island = _island_of_joint(world, joint)
        island.joint_count += 1
        island.is_driven |= joint.motorised
        if joint.features & BREAKABLE:
            island.collision_level = 0  # a strength is a mean force over a whole step
        if world.kinematic.size() > 0:
            island.is_driven |= is_towing(world, joint.a) or is_towing(world, joint.b)
    if some_turn:
        _sort_by_collision_level(world)
        _list_near_pairs(world)
    _list_members(world)


def solver_cost_of(island: IslandRef) -> cython.int:
    """The work of one pass over its constraints, in manifolds."""
    return island.manifold_count + JOINT_COST * island.joint_count


def _sort_by_collision_level(world: WorldRef) -> cython.void:
    """Fit each island's collision level to its budget, and put those of one level together."""
    index: cython.int
    world.island_levels.clear()
    for index in range(world.islands.size()):
        island: IslandRef = world.islands.ref(index)
        budget: cython.int = COLLISION_STEP_BUDGET + BUDGET_PER_TURNING_PAIR * island.wanted_steps
        budget = min(budget, DEBRIS_BUDGET if island.is_debris else MANIFOLD_BUDGET)
        cost: cython.int = solver_cost_of(island)
        if island.has_compound and not island.is_debris:
            # Most of a fast compound body's manifolds are speculative, and go with shorter steps.
            cost -= max(0, island.manifold_count - MANIFOLDS_PER_BODY * island.body_count)
        while island.collision_level > 0 and cost > budget >> island.collision_level:
            island.collision_level -= 1
        world.island_levels.append(island.collision_level)
    levels: IndexListsRef = cython.address(world.islands_by_level)
    group_by_key(cython.address(world.island_levels), 1, MAX_SUBSTEP_LEVEL + 1, levels)
    world.unsorted_islands = world.islands
    new_index: IntsRef = cython.address(world.island_levels)
    for index in range(world.islands.size()):
        world.islands[index] = world.unsorted_islands[levels.items[index]]
        new_index[0][levels.items[index]] = index
    for index in world.awake:
        if world.body_flags[index] & AWAKE_DYNAMIC:
            world.island_of[index] = new_index[0][world.island_of[index]]


def _list_near_pairs(world: WorldRef) -> cython.void:
    """Add the pairs that have no manifold yet, but may get one in a later collision step."""
    index: cython.int
    for index in range(world.pairs.size()):
        pair: PairRef = world.pairs.ref(index)
        if pair.aabbs_overlap and pair.manifold_count == 0:
            slot: cython.int = dynamic_body_of(pair)
            other: cython.int = pair.body_b if pair.b_dynamic else slot
            if (
                world.body_flags[slot] & world.body_flags[other] & AWAKE_DYNAMIC
                and world.island_of[slot] == world.island_of[other]
                and world.islands[world.island_of[slot]].collision_level > 0
            ):
                world.touching.append(index)
                world.islands[world.island_of[slot]].pair_count += 1


def is_awake_kinematic(world: WorldRef, slot: cython.int) -> cython.bint:
    return world.body_flags[slot] & (AWAKE | AWAKE_DYNAMIC) == AWAKE


def _island_of_joint(world: WorldRef, joint: JointRef) -> IslandRef:
    return world.islands.ref(world.island_of[dynamic_body_of_joint(world, joint)])


def dynamic_body_of_joint(world: WorldRef, joint: JointRef) -> cython.int:
    """The slot of an awake dynamic body of an active joint."""
    return joint.b if world.body_flags[joint.b] & AWAKE_DYNAMIC else joint.a


def _list_members(world: WorldRef) -> cython.void:
    """List the bodies, pairs and joints island by island, with a counting sort."""
    bodies: cython.int = 0
    pairs: cython.int = 0
    joints: cython.int = 0
    index: cython.int
    island: IslandRef
    for index in range(world.islands.size()):
        island = world.islands.ref(index)
        island.first_body, island.first_pair, island.first_joint = bodies, pairs, joints
        bodies += island.body_count
        pairs += island.pair_count
        joints += island.joint_count
        island.body_count = island.pair_count = island.joint_count = 0
    world.island_bodies.resize(bodies)
    world.island_pairs.resize(pairs)
    world.island_joints.resize(joints)
    for index in world.awake:
        if world.body_flags[index] & AWAKE_DYNAMIC:
            island = world.islands.ref(world.island_of[index])
            world.island_bodies[island.first_body + island.body_count] = index
            island.body_count += 1
    for index in world.touching:
        island = world.islands.ref(world.island_of[dynamic_body_of(world.pairs.ref(index))])
        world.island_pairs[island.first_pair + island.pair_count] = index
        island.pair_count += 1
    for index in world.active_joints:
        island = _island_of_joint(world, world.joints.ref(index))
        world.island_joints[island.first_joint + island.joint_count] = index
        island.joint_count += 1


def island_body(world: WorldRef, island: IslandRef, index: cython.int) -> BodyRef:
    return world.bodies.ref(world.island_bodies[island.first_body + index])


def sag_allowance(island: IslandRef) -> float:
    """How many times MAX_SAG it may sink. Substeps cost more in a large island."""
    return max(1.0, min(solver_cost_of(island) / SAG_SCALE_MANIFOLDS, MAX_SAG_SCALE))


def round_of(island: IslandRef) -> cython.int:
    """Each substep level has ROUND_KINDS rounds: one for each coarsening, and one with joints.

    No island has a coarsening of 1, so that kind stands for joints. It is negative for no round.
    """
    return ROUND_KINDS * island.substep_level + (1 if island.joint_count > 0 else island.coarsening)
