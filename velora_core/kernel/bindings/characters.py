"""Sets up characters, sets their velocities, and reads back their ground state."""

from typing import Any

import cython
from cython.cimports.velora_core.kernel.base.algebra import Vec3
from cython.cimports.velora_core.kernel.bindings.shapes import Geometry
from cython.cimports.velora_core.kernel.bindings.simulation import Simulation
from cython.cimports.velora_core.kernel.bindings.values import from_vector, to_vector
from cython.cimports.velora_core.kernel.character.displacement import has_room
from cython.cimports.velora_core.kernel.character.nearby_shapes import begin_move
from cython.cimports.velora_core.kernel.collision.broad_phase_trees import refit_trees
from cython.cimports.velora_core.kernel.editing import refresh_body
from cython.cimports.velora_core.kernel.geometry.types import Shape
from cython.cimports.velora_core.kernel.state.bodies import BodyRef, ColliderRef
from cython.cimports.velora_core.kernel.state.characters import (
    Character,
    CharacterRef,
    MoveContextRef,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef


def set_character(simulation: Simulation, slot: cython.int, is_character: bool) -> None:
    """A body that becomes a character must also be made kinematic."""
    world: WorldRef = simulation.world()
    body: BodyRef = world.bodies.ref(slot)
    if is_character == body.is_character:
        return
    body.is_character, body.ground_body, world.character_slots_outdated = is_character, 0, True
    blank: Character = world.characters.add()[0]
    world.characters.resize(max(world.characters.size() - 1, slot + 1))
    blank.ground, blank.just_placed = -1, True
    world.characters[slot] = blank
    # List it at once, so that removing its ground before the next step clears its reference.
    world.character_slots.append(slot)


def configure(
    simulation: Simulation,
    slot: cython.int,
    step_height: float,
    snap_distance: float,
    strength: float,
    controlled: bool,
) -> None:
    character: CharacterRef = simulation.world().characters.ref(slot)
    character.step_height, character.snap_distance = step_height, snap_distance
    character.strength, character.controlled = strength, controlled


def steer(simulation: Simulation, slot: cython.int, velocity: Any, lag: Any) -> None:
    """The next step moves at `velocity` minus `lag` on average, and ends at `velocity`."""
    simulation.body(slot).velocity = to_vector(velocity)
    simulation.state.characters[slot].velocity_lag = to_vector(lag)


def ground_state(simulation: Simulation, slot: cython.int) -> Any:
    """Its ground state, its velocity, its ground's velocity, and the ground's normal."""
    character: CharacterRef = simulation.world().characters.ref(slot)
    return (
        character.ground_state,
        from_vector(simulation.state.bodies[slot].velocity),
        from_vector(character.ground_velocity),
        from_vector(character.normal),
    )


def landing_speed(simulation: Simulation, slot: cython.int) -> float:
    return simulation.world().characters[slot].landing_speed


def ground_yaw(simulation: Simulation, slot: cython.int) -> float:
    return simulation.world().characters[slot].ground_yaw


def fits(simulation: Simulation, slot: cython.int, geometry: Geometry, rise: float) -> bool:
    """Whether a character's collider would have room with this shape, moved up by `rise`."""
    world: WorldRef = simulation.world()
    collider: ColliderRef = world.colliders.ref(slot)
    shape: Shape = collider.shape
    simulation.busy = True
    refit_trees(world)
    collider.shape = geometry.shape
    context: MoveContextRef = begin_move(world, collider.body)
    context.displacement = world.up * rise
    room: cython.bint = has_room(world)
    collider.shape = shape
    simulation.finish_work()
    return bool(room)


def lift(simulation: Simulation, slot: cython.int, offset: Any) -> None:
    """Move its pose and its previous pose by `offset`, keeping its ground state."""
    world: WorldRef = simulation.world()
    body: BodyRef = world.bodies.ref(slot)
    shift: Vec3 = to_vector(offset)
    body.previous.position += shift
    body.pose.position += shift
    refresh_body(world, body)
