"""The contacts of the last step, for reading after it."""

from typing import Any

import cython
from cython.cimports.velora_core.kernel.base.algebra import Ints, Vec3
from cython.cimports.velora_core.kernel.base.counting_sort import group_by_key
from cython.cimports.velora_core.kernel.bindings.callbacks import handle_of
from cython.cimports.velora_core.kernel.bindings.simulation import Simulation
from cython.cimports.velora_core.kernel.bindings.values import from_vector
from cython.cimports.velora_core.kernel.bodies.pair_keys import collider_pair_key
from cython.cimports.velora_core.kernel.collision.manifolds import (
    manifold_to_world,
    pair_size,
    world_point,
)
from cython.cimports.velora_core.kernel.events.collisions import measure_touch
from cython.cimports.velora_core.kernel.solver.ground import stands_on
from cython.cimports.velora_core.kernel.state.characters import GROUNDED
from cython.cimports.velora_core.kernel.state.contacts import ManifoldRef, PairRef, WorldManifold
from cython.cimports.velora_core.kernel.state.events import Touch, TouchRef
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.collision import TOUCH_DISTANCE


def is_current(world: WorldRef, pair: PairRef) -> cython.bint:
    """Whether neither collider has been edited since the pair's manifolds were made."""
    return not (world.colliders[pair.a].changed or world.colliders[pair.b].changed)


def add_points(world: WorldRef, pair: PairRef, near_too: cython.bint, found: Any) -> cython.int:
    """Append a row for each point that pushed or penetrates, or with `near_too` almost touches.

    A row is both colliders, the point, the normal from b to a, the penetration and the impulse.
    """
    a, b = handle_of(world.colliders.ref(pair.a)), handle_of(world.colliders.ref(pair.b))
    within: float = near_too * TOUCH_DISTANCE * pair_size(world, pair)
    world_manifold: WorldManifold
    entry: cython.int
    point: cython.int
    for entry in range(world.contacts[pair.contact].manifolds.size()):
        manifold: ManifoldRef = world.contacts[pair.contact].manifolds.ref(entry)
        manifold_to_world(world, pair, manifold, cython.address(world_manifold))
        for point in range(manifold.count):
            if manifold.impulses[point] > 0 or world_manifold.separations[point] < within:
                at: Vec3 = world_point(world, pair, cython.address(world_manifold), point)
                depth, impulse = -world_manifold.separations[point], manifold.impulses[point]
                found.append(
                    (a, b, from_vector(at), from_vector(-world_manifold.normal), depth, impulse)
                )
    return 0


def loaded_points(simulation: Simulation) -> list[Any]:
    world: WorldRef = simulation.world()
    found: list[Any] = []
    index: cython.int
    for index in range(world.pairs.size()):
        if is_current(world, world.pairs.ref(index)):
            add_points(world, world.pairs.ref(index), False, found)
    for index in range(world.character_contacts.size()):
        found.append(character_point(world, world.character_contacts.ref(index)))
    return found


def character_point(world: WorldRef, touch: TouchRef) -> tuple[Any, ...]:
    """A character's contact, as a row of `add_points`."""
    a, b = handle_of(world.colliders.ref(touch.a)), handle_of(world.colliders.ref(touch.b))
    return a, b, from_vector(touch.point), from_vector(touch.normal), 0.0, touch.impulse


def points_between(simulation: Simulation, a: cython.int, b: cython.int) -> list[Any]:
    world: WorldRef = simulation.world()
    found: list[Any] = []
    pair: PairRef = world.pairs.find(
        collider_pair_key(world.colliders.ref(a), world.colliders.ref(b))
    )
    if pair and is_current(world, pair):
        add_points(world, pair, True, found)
    character_contact: TouchRef = world.character_contacts.find(
        collider_pair_key(world.colliders.ref(a), world.colliders.ref(b))
    )
    if character_contact and not found:
        found.append(character_point(world, character_contact))
    return found


def list_pairs(world: WorldRef) -> cython.void:
    """Index the pairs by body. It is done at most once between two steps."""
    bodies: Ints
    index: cython.int
    for index in range(world.pairs.size()):
        bodies.append(world.pairs[index].body_a)
        bodies.append(world.pairs[index].body_b)
    group_by_key(
        cython.address(bodies), 2, world.bodies.size(), cython.address(world.pairs_by_body)
    )
    world.pairs_listed = True


def pairs_of(world: WorldRef, slot: cython.int) -> list[int]:
    if not world.pairs_listed:
        list_pairs(world)
    found = []
    entry: cython.int
    if slot + 1 < world.pairs_by_body.start.size():
        for entry in range(world.pairs_by_body.start[slot], world.pairs_by_body.start[slot + 1]):
            if is_current(world, world.pairs.ref(world.pairs_by_body.items[entry])):
                found.append(world.pairs_by_body.items[entry])
    return found


def touches_of(simulation: Simulation, slot: cython.int) -> list[Any]:
    """For each touching pair of a body: colliders a and b, the normal from b, and its points."""
    world: WorldRef = simulation.world()
    found = []
    touch: Touch
    for index in pairs_of(world, slot):
        pair: PairRef = world.pairs.ref(index)
        if measure_touch(world, pair, TOUCH_DISTANCE, cython.address(touch)):
            points: list[Any] = []
            add_points(world, pair, True, points)
            a, b = simulation.handles[pair.a], simulation.handles[pair.b]
            found.append((a, b, from_vector(touch.normal), points))
    entry: cython.int
    for entry in range(world.character_contacts.size()):
        character_contact: TouchRef = world.character_contacts.ref(entry)
        if slot in (
            world.colliders[character_contact.a].body,
            world.colliders[character_contact.b].body,
        ):
            point = character_point(world, character_contact)
            found.append((point[0], point[1], point[3], [point]))
    return found


def is_grounded(simulation: Simulation, slot: cython.int) -> bool:
    world: WorldRef = simulation.world()
    if world.bodies[slot].is_character:
        return bool(world.characters[slot].ground_state == GROUNDED)
    return ground_under(simulation, slot) is not None or bool(world.bodies[slot].on_floor)


def ground_under(simulation: Simulation, slot: cython.int) -> Any:
    """The collider that a body is grounded on, or None."""
    world: WorldRef = simulation.world()
    if world.bodies[slot].is_character:
        ground: cython.int = world.characters[slot].ground
        grounded: cython.bint = world.characters[slot].ground_state == GROUNDED and ground >= 0
        return simulation.handles[ground] if grounded else None
    normal: Vec3
    for index in pairs_of(world, slot):
        pair: PairRef = world.pairs.ref(index)
        if stands_on(world, pair, slot, cython.address(normal)):
            return simulation.handles[pair.b if pair.body_a == slot else pair.a]
    return None
