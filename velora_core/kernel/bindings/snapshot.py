"""The hidden state that a world needs to resume bit for bit, as lists of numbers."""

from itertools import chain, repeat
from typing import Any

import cython
from cython.cimports.velora_core.kernel.base.algebra import Pose, Vec3, pack, quat, splat3, vec3
from cython.cimports.velora_core.kernel.bindings.simulation import Simulation
from cython.cimports.velora_core.kernel.bindings.values import from_vector
from cython.cimports.velora_core.kernel.bonds.kept_state import crumble
from cython.cimports.velora_core.kernel.collision.broad_phase import make_pair
from cython.cimports.velora_core.kernel.collision.manifolds import sync_pair_manifolds
from cython.cimports.velora_core.kernel.state.bodies import (
    AT_TARGET,
    DYNAMIC,
    KINEMATIC,
    NO_TARGET,
    BodyRef,
    ColliderRef,
)
from cython.cimports.velora_core.kernel.state.characters import AIRBORNE, GROUNDED, CharacterRef
from cython.cimports.velora_core.kernel.state.contacts import (
    MANIFOLD_POINTS,
    MAX_MANIFOLDS,
    BroadPhasePair,
    ContactRef,
    ManifoldRef,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.bonds import MAX_CRUMBLING
from cython.cimports.velora_core.kernel.tolerances.solver import MAX_SUBSTEP_LEVEL


def save_body(simulation: Simulation, slot: cython.int) -> list[float]:
    body: BodyRef = simulation.body(slot)
    return [
        *flat_pose(body.previous),
        *flat_pose(body.target),
        *flat_pose(body.rest_timer.pose),
        *flat_pose(body.jitter_timer.pose),
        *from_vector(body.force),
        *from_vector(body.torque),
        *from_vector(body.last_force),
        *from_vector(body.last_torque),
        *from_vector(body.gyroscopic),
        body.rest_timer.time,
        body.jitter_timer.time,
        body.contact_damping,
        body.target_mode,
        body.substep_level,
        body.low_error_steps,
        int(body.on_floor),
        int(body.in_one_step),
        body.delay,
        *from_vector(body.travel_made if body.delay > 0 else splat3(0)),
        body.demand,
        simulation.state.colliders[body.first_collider].crumbling
        if body.first_collider >= 0
        else 0,
    ]


def restore_body(simulation: Simulation, slot: cython.int, saved: list[float]) -> None:
    body: BodyRef = simulation.body(slot)
    numbers: Any = iter(saved)
    body.previous = take_pose(numbers)
    body.target = take_pose(numbers)
    body.rest_timer.pose = take_pose(numbers)
    body.jitter_timer.pose = take_pose(numbers)
    body.force = take_vector(numbers)
    body.torque = take_vector(numbers)
    body.last_force = take_vector(numbers)
    body.last_torque = take_vector(numbers)
    body.gyroscopic = take_vector(numbers)
    body.rest_timer.time = next(numbers)
    body.jitter_timer.time = next(numbers)
    body.contact_damping = next(numbers)
    body.target_mode = _take_integer(
        numbers, NO_TARGET, AT_TARGET if body.kind == KINEMATIC else NO_TARGET
    )
    body.substep_level = _take_integer(numbers, 0, MAX_SUBSTEP_LEVEL)
    body.low_error_steps = _take_integer(numbers, 0, 1000)
    body.on_floor = _take_integer(numbers, 0, 1)
    body.in_one_step = _take_integer(numbers, 0, 1)
    numbers = chain(numbers, repeat(0.0))  # the rest is absent from the files of version 0.2
    body.delay = next(numbers)
    body.travel_made = take_vector(numbers)
    body.demand = _take_integer(numbers, 0, 1000)
    crumble(simulation.world(), body, min(next(numbers), MAX_CRUMBLING))


def save_characters(simulation: Simulation, bodies: list[int], colliders: list[int]) -> list[float]:
    """`bodies` are the characters' slots, and `colliders` is as for `save_contacts`."""
    numbers: list[float] = []
    for slot in bodies:
        character: CharacterRef = simulation.world().characters.ref(slot)
        numbers += [
            character.ground_state,
            colliders.index(character.ground) if character.ground >= 0 else -1,
        ]
        numbers += from_vector(character.point) + from_vector(character.normal)
        numbers += from_vector(character.move_normal) + from_vector(character.ground_velocity)
        numbers += [
            *from_vector(character.velocity_lag),
            character.sink_speed,
            character.ground_yaw,
            int(character.just_placed),
        ]
        held: cython.int = -1
        if character.held:
            held = simulation.state.bodies[character.held - 1].first_collider
        numbers += [
            *from_vector(character.knockback),
            colliders.index(held) + 1 if held >= 0 else 0,
        ]
        numbers += [*flat_pose(character.grip), *from_vector(character.hold_offset)]
    return numbers


def restore_characters(
    simulation: Simulation, bodies: list[int], colliders: list[int], saved: list[float]
) -> None:
    size = len(saved) // max(len(bodies), 1)
    for row, slot in enumerate(bodies):
        numbers: Any = iter(saved[row * size : (row + 1) * size])
        character: CharacterRef = simulation.world().characters.ref(slot)
        character.ground_state = _take_integer(numbers, AIRBORNE, GROUNDED)
        place = _take_integer(numbers, -1, len(colliders) - 1)
        character.ground = colliders[place] if place >= 0 else -1
        character.point = take_vector(numbers)
        character.normal = take_vector(numbers)
        character.move_normal = take_vector(numbers)
        character.ground_velocity = take_vector(numbers)
        character.velocity_lag = take_vector(numbers)
        character.sink_speed = next(numbers)
        character.ground_yaw = next(numbers)
        character.just_placed = _take_integer(numbers, 0, 1)
        numbers = chain(numbers, repeat(0.0))  # the rest is absent from the files of version 0.2
        character.knockback = take_vector(numbers)
        place = _take_integer(numbers, 0, len(colliders))
        character.held = simulation.state.colliders[colliders[place - 1]].body + 1 if place else 0
        character.grip = take_pose(numbers)
        character.hold_offset = take_vector(numbers)
        if (
            character.ground_state == GROUNDED
            and not character.move_normal.dot(simulation.state.up) >= 0.005
        ):
            raise ValueError("a body stands on a wall")


def save_contacts(simulation: Simulation, colliders: list[int]) -> list[float]:
    """`colliders` lists every slot; the result names them by their place in it."""
    world: WorldRef = simulation.world()
    numbers: list[float] = []
    for slot in colliders:
        numbers += [world.colliders[slot].serial, int(world.colliders[slot].is_new)]
    places = {slot: place for place, slot in enumerate(colliders)}
    withdrawn: list[float] = []
    index: cython.int
    for index in range(world.pairs.size()):
        pair: BroadPhasePair = world.pairs[index]
        if pair.aabbs_overlap:
            numbers += [places[pair.a], places[pair.b]]
            numbers += from_contact(world.contacts.ref(pair.contact))
            withdrawn.append(world.contacts[pair.contact].withdrawn)
    return [*numbers, -1, *(withdrawn if any(withdrawn) else [])]


def from_contact(contact: ContactRef) -> list[float]:
    numbers = [*flat_pose(contact.cached_pose), *from_vector(contact.axis), contact.valid_distance]
    numbers += [int(contact.initial_overlap), contact.manifolds.size()]
    index: cython.int
    point: cython.int
    for index in range(contact.manifolds.size()):
        manifold: ManifoldRef = contact.manifolds.ref(index)
        numbers += from_vector(manifold.normal.unpack()) + from_vector(manifold.slide.unpack())
        numbers += from_vector(manifold.friction.unpack()) + from_vector(manifold.rolling.unpack())
        numbers += [manifold.twist, manifold.count]
        for point in range(manifold.count):
            numbers += from_vector(manifold.points[point].offset.unpack())
            numbers.append(manifold.points[point].separation)
            numbers += [manifold.forces[point], manifold.impulses[point]]
    return numbers


def restore_contacts(simulation: Simulation, colliders: list[int], saved: list[float]) -> None:
    """For a world that has never been stepped. Raises ValueError or StopIteration on bad data."""
    world: WorldRef = simulation.world()
    simulation.flush_edits()
    numbers = iter(saved)
    serials = set()
    collider: ColliderRef
    for slot in colliders:
        collider = world.colliders.ref(slot)
        collider.serial = _take_integer(numbers, 0, 2**32 - 2)
        collider.is_new = _take_integer(numbers, 0, 1)
        world.next_serial = max(world.next_serial, collider.serial + 1)
        serials.add(collider.serial)
    if len(serials) != len(colliders):
        raise ValueError("two colliders share a number")
    while (first := _take_integer(numbers, -1, len(colliders) - 1)) >= 0:
        slot = colliders[first]
        pair: BroadPhasePair = make_pair(
            world, slot, colliders[_take_integer(numbers, 0, len(colliders) - 1)]
        )
        if (
            pair.a != slot
            or pair.body_a == pair.body_b
            or (
                world.bodies[pair.body_a].kind != DYNAMIC
                and world.bodies[pair.body_b].kind != DYNAMIC
            )
            or (world.pairs.size() > 0 and world.pairs[world.pairs.size() - 1].key >= pair.key)
        ):
            raise ValueError("a contact joins colliders that cannot touch")
        pair.contact, pair.aabbs_overlap = world.contacts.size(), True
        world.pairs.append(pair)
        contact: ContactRef = world.contacts.add()
        contact.cached_pose = take_pose(numbers)
        contact.axis = take_vector(numbers)
        contact.valid_distance = next(numbers)
        contact.initial_overlap = _take_integer(numbers, 0, 1)
        for _ in range(_take_integer(numbers, 0, MAX_MANIFOLDS)):
            to_manifold(numbers, contact.manifolds.add())
        sync_pair_manifolds(world, world.pairs.ref(world.pairs.size() - 1))
    index: cython.int
    for index in range(world.pairs.size()):
        world.contacts[world.pairs[index].contact].withdrawn = max(0.0, next(numbers, 0.0))


def to_manifold(numbers: Any, manifold: ManifoldRef) -> cython.int:
    manifold.normal = pack(take_vector(numbers))
    manifold.slide = pack(take_vector(numbers))
    manifold.friction = pack(take_vector(numbers))
    manifold.rolling = pack(take_vector(numbers))
    manifold.twist = next(numbers)
    manifold.count = _take_integer(numbers, 1, MANIFOLD_POINTS)
    point: cython.int
    for point in range(manifold.count):
        manifold.points[point].offset = pack(take_vector(numbers))
        manifold.points[point].separation = next(numbers)
        manifold.forces[point] = next(numbers)
        manifold.impulses[point] = next(numbers)
    return 0


def _take_integer(numbers: Any, low: Any, high: Any) -> int:
    value = next(numbers)
    if not low <= value <= high:
        raise ValueError(f"{value} is not between {low} and {high}")
    return int(value)


def take_vector(numbers: Any) -> Vec3:
    return vec3(next(numbers), next(numbers), next(numbers))


def take_pose(numbers: Any) -> Pose:
    pose: Pose
    pose.position = take_vector(numbers)
    axis: Vec3 = take_vector(numbers)
    pose.rotation = quat(axis, next(numbers))
    return pose


def flat_pose(pose: Pose) -> list[float]:
    return [*from_vector(pose.position), *from_vector(pose.rotation.v), pose.rotation.w]
