"""Collision filtering: by layer masks, and by the pairs of bodies that are excluded."""

import cython
from cython.cimports.velora_core.kernel.bodies.pair_keys import body_pair_key
from cython.cimports.velora_core.kernel.state.bodies import BodyRef, ColliderRef
from cython.cimports.velora_core.kernel.state.world import WorldRef


def can_collide(world: WorldRef, a: ColliderRef, b: ColliderRef) -> cython.bint:
    return not a.trigger and not b.trigger and passes_filters(world, a, b)


def passes_filters(world: WorldRef, a: ColliderRef, b: ColliderRef) -> cython.bint:
    return (
        a.body != b.body
        and (a.layers & b.collides_with) != 0
        and (b.layers & a.collides_with) != 0
        and not is_excluded(world, a.owner, b.owner)
    )


def is_excluded(world: WorldRef, a: cython.int, b: cython.int) -> cython.bint:
    if world.exclusions.size() == 0 or world.bodies[a].exclusions == 0:
        return False
    return world.exclusions.find(body_pair_key(a, b)) != cython.NULL


def set_excluded(
    world: WorldRef, a: cython.int, b: cython.int, excluded: cython.bint
) -> cython.void:
    """Add or remove one reason for a pair not to collide."""
    if excluded:
        world.exclusions.add_by_key(body_pair_key(a, b))
    else:
        world.exclusions.remove(world.exclusions.find(body_pair_key(a, b)))
    world.bodies[a].exclusions += 1 if excluded else -1
    world.bodies[b].exclusions += 1 if excluded else -1


def stands_on_body(world: WorldRef, character: BodyRef, slot: cython.int) -> cython.bint:
    """During a step: whether that body, or the cluster that it leads, carries the character."""
    ground: cython.int = character.ground_body - 1
    if ground >= 0 and world.bonds.cluster_count > 0:
        ground = world.bonds.leader_of[ground]
    return ground == slot
