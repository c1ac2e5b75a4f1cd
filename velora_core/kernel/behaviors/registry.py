"""Adds, finds, lists and removes a world's behaviours."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import IntsRef
from cython.cimports.velora_core.kernel.state.behaviors import (
    ACTIVATION,
    BUOYANCY,
    CONTROLLER,
    FOIL,
    FOLLOW,
    HISTORY_SIZE,
    KEYFRAMES,
    TRACK,
    TRIGGER_ACTION,
    VEHICLE,
    ActivationState,
    BehaviorRef,
    ControllerState,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef


def add_behavior(world: WorldRef, kind: cython.int, body: cython.int) -> cython.int:
    """Add a blank one after the others of its body, or of the world for -1. Returns its slot."""
    if world.free_behaviors.size() == 0:
        world.free_behaviors.append(world.behaviors.size())
        world.behaviors.add()
    slot: cython.int = world.free_behaviors.pop()
    behavior: BehaviorRef = world.behaviors.ref(slot)
    behavior.kind, behavior.body, behavior.next, behavior.link = kind, body, -1, -1
    behavior.required = -1
    while world.first_behaviors.size() < body + 2:
        world.first_behaviors.append(-1)
    _link_to(world, body, -1)[0] = slot
    world.behaviors_listed = False
    return slot


def _link_to(world: WorldRef, body: cython.int, slot: cython.int) -> cython.p_int:
    """The link of a body's list that points to a slot, or for -1 the one at its end."""
    link: cython.p_int = world.first_behaviors.ref(body + 1)
    while link[0] != slot:
        link = cython.address(world.behaviors.ref(link[0]).next)
    return link


def remove_behavior(world: WorldRef, slot: cython.int) -> cython.void:
    _link_to(world, world.behaviors[slot].body, slot)[0] = world.behaviors[slot].next
    world.behaviors.reset(slot)
    world.free_behaviors.append(slot)
    world.behaviors_listed = False


def first_behavior(world: WorldRef, body: cython.int) -> cython.int:
    return world.first_behaviors[body + 1] if body + 1 < world.first_behaviors.size() else -1


def behavior_of(world: WorldRef, body: cython.int, kind: cython.int) -> BehaviorRef:
    """A body's first behaviour of a kind, or NULL."""
    slot: cython.int = first_behavior(world, body)
    while slot >= 0:
        if world.behaviors[slot].kind == kind:
            return world.behaviors.ref(slot)
        slot = world.behaviors[slot].next
    return cython.NULL


def behaviors_of_kind(world: WorldRef, kind: cython.int) -> IntsRef:
    """The slots of those that the step runs, in the order of their bodies."""
    each: cython.int
    if not world.behaviors_listed:
        world.behaviors_listed = True
        for each in range(TRACK + 1):
            world.behaviors_by_kind[each].clear()
        _list_behaviors(world, -1)
        for each in world.body_order:
            _list_behaviors(world, each)
    return cython.address(world.behaviors_by_kind[kind])


def _list_behaviors(world: WorldRef, body: cython.int) -> cython.void:
    slot: cython.int = first_behavior(world, body)
    while slot >= 0:
        if not world.behaviors[slot].is_manual:
            world.behaviors_by_kind[world.behaviors[slot].kind].append(slot)
        slot = world.behaviors[slot].next


def state_size(kind: cython.int) -> cython.int:
    """How many numbers of `Behavior.state` a kind uses."""
    if kind == ACTIVATION:
        return cython.sizeof(ActivationState) // 8
    if kind in (KEYFRAMES, TRIGGER_ACTION):
        return 2
    if kind == CONTROLLER:
        return cython.sizeof(ControllerState) // 8
    if kind in (BUOYANCY, FOIL, VEHICLE):
        return HISTORY_SIZE + (kind == VEHICLE)
    return kind == FOLLOW
