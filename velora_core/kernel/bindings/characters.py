"""Gives characters their input, and reads back their state. A `slot` is a controller's."""

from typing import Any

import cython
from cython.cimports.velora_core.kernel.behaviors.carrying import pick_up, set_look, throw_held
from cython.cimports.velora_core.kernel.behaviors.controller import (
    checkpoint_of,
    controller_state,
    drop_held,
    is_crouching,
    respawn_character,
    set_intent,
    set_intent_from_yaw,
    teleport_character,
    update_controller,
)
from cython.cimports.velora_core.kernel.behaviors.registry import add_behavior
from cython.cimports.velora_core.kernel.bindings.records import Record
from cython.cimports.velora_core.kernel.bindings.simulation import Simulation
from cython.cimports.velora_core.kernel.bindings.values import from_vector, to_vector
from cython.cimports.velora_core.kernel.records.behaviors import edit_behavior
from cython.cimports.velora_core.kernel.records.motion import start_controller
from cython.cimports.velora_core.kernel.state.behaviors import CONTROLLER, ControllerStateRef
from cython.cimports.velora_core.kernel.state.characters import CharacterRef
from cython.cimports.velora_core.kernel.state.world import WorldRef


def state_at(simulation: Simulation, slot: cython.int) -> ControllerStateRef:
    return controller_state(simulation.world().behaviors.ref(slot))


def add(
    simulation: Simulation,
    body: cython.int,
    radius: float,
    height: float,
    is_z_up: bool,
    tuning: Any,
) -> int:
    """`radius` and `height` are those that its capsule has now."""
    record: Record = Record(tuning)
    world: WorldRef = simulation.world()
    slot: cython.int = add_behavior(world, CONTROLLER, body)
    start_controller(world.behaviors.ref(slot), radius, height, is_z_up)
    edit_behavior(world, record.root(), world.behaviors.ref(slot), True)
    record.require_valid()
    return int(slot)


def state(simulation: Simulation, slot: cython.int) -> Any:
    """The fields of its `ControllerState`, by name."""
    return state_at(simulation, slot)[0]


def set_state(simulation: Simulation, slot: cython.int, fields: Any) -> None:
    state_at(simulation, slot)[0] = fields


def steer(simulation: Simulation, slot: cython.int, a: float, b: float, sprint: bool) -> None:
    set_intent(simulation.world().behaviors.ref(slot), a, b, sprint)


def steer_by_yaw(
    simulation: Simulation,
    slot: cython.int,
    forward: float,
    strafe: float,
    yaw: float,
    sprint: bool,
) -> None:
    set_intent_from_yaw(simulation.world().behaviors.ref(slot), forward, strafe, yaw, sprint)


def jump(simulation: Simulation, slot: cython.int) -> None:
    state_at(simulation, slot).since_jump_pressed = 0


def crouches(simulation: Simulation, slot: cython.int) -> bool:
    return bool(is_crouching(simulation.world().behaviors.ref(slot)))


def teleport(simulation: Simulation, slot: cython.int, position: Any) -> None:
    teleport_character(
        simulation.world(), simulation.state.behaviors.ref(slot), to_vector(position)
    )


def look(simulation: Simulation, slot: cython.int, yaw: float, pitch: float) -> None:
    set_look(simulation.world().behaviors.ref(slot), yaw, pitch)


def take(simulation: Simulation, slot: cython.int) -> None:
    world: WorldRef = simulation.world()
    simulation.busy = True  # a ray may call back into a custom shape
    pick_up(world, world.behaviors.ref(slot))
    simulation.finish_work()


def release(simulation: Simulation, slot: cython.int, throws: bool) -> None:
    world: WorldRef = simulation.world()
    if throws:
        throw_held(world, world.behaviors.ref(slot))
    drop_held(world, world.behaviors.ref(slot))


def held_collider(simulation: Simulation, body: cython.int) -> Any:
    """A collider of the body that it carries, or None."""
    world: WorldRef = simulation.world()
    held: cython.int = world.characters[body].held
    slot: cython.int = world.bodies[held - 1].first_collider if held else -1
    return simulation.handles[slot] if slot >= 0 else None


def checkpoint(simulation: Simulation, slot: cython.int) -> Any:
    return from_vector(checkpoint_of(simulation.world(), simulation.state.behaviors.ref(slot)))


def respawn(simulation: Simulation, slot: cython.int) -> None:
    respawn_character(simulation.world(), simulation.state.behaviors.ref(slot))


def update(simulation: Simulation, slot: cython.int, dt: float, fixed_step: float) -> bool:
    return bool(
        update_controller(simulation.world(), simulation.state.behaviors.ref(slot), dt, fixed_step)
    )


def outcome(simulation: Simulation, slot: cython.int) -> Any:
    """Its capsule's radius and height, whether it has just jumped, and its landing speed or 0."""
    own: ControllerStateRef = state_at(simulation, slot)
    body: cython.int = simulation.state.behaviors[slot].body
    landing: float = 0
    if simulation.state.bodies[body].is_character:
        landing = simulation.state.characters[body].landing_speed
    return own.radius, own.height, own.jumped != 0, landing


def ground_state(simulation: Simulation, body: cython.int) -> Any:
    """Its ground state, its ground's velocity, and the ground's normal."""
    character: CharacterRef = simulation.world().characters.ref(body)
    return (
        character.ground_state,
        from_vector(character.ground_velocity),
        from_vector(character.normal),
    )


def ground_yaw(simulation: Simulation, body: cython.int) -> float:
    return simulation.world().characters[body].ground_yaw
