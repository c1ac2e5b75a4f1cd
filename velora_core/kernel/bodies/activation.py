"""Which bodies are awake. Bodies connected by contacts or joints wake together."""

import cython
from cython.cimports.velora_core.kernel.state.bodies import AWAKE, AWAKE_DYNAMIC, DYNAMIC, BodyRef
from cython.cimports.velora_core.kernel.state.contacts import PairRef
from cython.cimports.velora_core.kernel.state.world import WorldRef


def reset_sleep_timers(body: BodyRef) -> cython.void:
    body.rest_timer.pose, body.rest_timer.time = body.pose, 0
    body.jitter_timer = body.rest_timer


def wake(world: WorldRef, body: BodyRef) -> cython.void:
    """Wake a dynamic body. Those connected to it follow at the next `propagate_waking`."""
    if body.kind == DYNAMIC:
        reset_sleep_timers(body)
        if not body.awake:
            body.awake = True
            world.woke = True
            world.awake_outdated = True


def dynamic_body_of(pair: PairRef) -> cython.int:
    """The slot of a dynamic body of the pair. There is always one."""
    return pair.body_a if pair.a_dynamic else pair.body_b


def update_body_flags(world: WorldRef) -> cython.void:
    """Reset `world.body_flags` to just the AWAKE and AWAKE_DYNAMIC bits."""
    world.body_flags.fill(world.bodies.size(), 0)
    slot: cython.int
    for slot in world.awake:
        world.body_flags[slot] = AWAKE | AWAKE_DYNAMIC
    for slot in world.kinematic:
        world.body_flags[slot] = AWAKE


def find_root(world: WorldRef, slot: cython.int) -> cython.int:
    """The root of a body's set in `world.union_find`, with path halving."""
    parents: cython.p_int = world.union_find.ref(0)
    while parents[slot] != slot:
        parents[slot] = parents[parents[slot]]
        slot = parents[slot]
    return slot


def union_bodies(world: WorldRef, a: cython.int, b: cython.int) -> cython.void:
    a, b = find_root(world, a), find_root(world, b)
    world.union_find[max(a, b)] = min(a, b)


def propagate_waking(world: WorldRef) -> cython.void:
    """Wake all that is connected to an awake body, and bring `world.awake` up to date."""
    if world.woke:
        _wake_islands(world)
    if world.awake_outdated:
        world.awake.clear()
        world.kinematic.clear()
        slot: cython.int
        for slot in world.body_order:
            if world.bodies[slot].awake:
                world.awake.append(slot)
                if world.bodies[slot].kind != DYNAMIC:
                    world.kinematic.append(slot)
        world.work_order = world.awake
        world.awake_outdated = False


def union_connected(world: WorldRef) -> cython.void:
    """Union the dynamic bodies over contacts and joints, in `world.union_find`."""
    slot: cython.int
    index: cython.int
    world.union_find.resize(world.bodies.size())
    for slot in world.body_order:
        world.union_find[slot] = slot
    for index in range(world.pairs.size()):
        pair: PairRef = world.pairs.ref(index)
        if pair.manifold_count > 0 and pair.a_dynamic and pair.b_dynamic:
            union_bodies(world, pair.body_a, pair.body_b)
    for index in range(world.joint_edges.size()):
        a: cython.int = world.joint_edges[index].a
        b: cython.int = world.joint_edges[index].b
        if (
            world.joint_edges[index].enabled
            and world.bodies[a].kind == world.bodies[b].kind == DYNAMIC
        ):
            union_bodies(world, a, b)


def _wake_islands(world: WorldRef) -> cython.void:
    """Wake each connected set that has an awake member."""
    union_connected(world)
    slot: cython.int
    world.flagged.fill(world.bodies.size(), 0)
    for slot in world.body_order:
        if world.bodies[slot].awake:
            world.flagged[find_root(world, slot)] = 1
    for slot in world.body_order:
        if world.flagged[find_root(world, slot)] and not world.bodies[slot].awake:
            wake(world, world.bodies.ref(slot))
    world.woke = False
