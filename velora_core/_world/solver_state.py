"""What the solver carries from step to step: impulses, manifolds and timers, as arrays."""

from collections.abc import Mapping
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from ..kernel.bindings import behaviors, joints, snapshot
from .context import WorldContext
from .handle import handle_of, slots_of

SolverState = Mapping[str, NDArray[np.float64]]

_TIMERS = ("since_jump_pressed", "since_grounded", "updated_ahead")  # of a controller's state


def save_solver_state(context: WorldContext) -> SolverState:
    world, simulation = context.world, context.simulation
    bodies, colliders = slots_of(world.bodies), slots_of(world.colliders)
    parts = {
        "bodies": [snapshot.save_body(simulation, slot) for slot in bodies],
        "contacts": snapshot.save_contacts(simulation, colliders),
        "walkers": snapshot.save_characters(simulation, _standing(context), colliders),
        "characters": [itemgetter(*_TIMERS)(handle_of(each).state()) for each in world.characters],
        "joints": [joints.save_joint(simulation, slot) for slot in slots_of(world.joints)],
    }
    if world.fields:
        parts["pushes"] = [behaviors.save_field_response(simulation, slot) for slot in bodies]
    return {name: np.array(numbers, dtype=np.float64).ravel() for name, numbers in parts.items()}


def restore_solver_state(context: WorldContext, state: SolverState) -> None:
    """The world must have the members and the poses that it had when the state was saved."""
    world, simulation = context.world, context.simulation
    bodies, colliders = slots_of(world.bodies), slots_of(world.colliders)

    def rows(name: str, count: int) -> list[list[float]]:
        found: list[list[float]] = state[name].reshape(count, -1).tolist() if count else []
        return found

    if world.fields:
        for slot, row in zip(bodies, rows("pushes", len(bodies)), strict=True):
            behaviors.restore_field_response(simulation, slot, row)
    snapshot.restore_contacts(simulation, colliders, state["contacts"].tolist())
    snapshot.restore_characters(
        simulation, _standing(context), colliders, state["walkers"].tolist()
    )
    characters, joint_slots = world.characters, slots_of(world.joints)
    for character, row in zip(characters, rows("characters", len(characters)), strict=True):
        handle_of(character).set_state(**dict(zip(_TIMERS, row, strict=True)))
    for slot, row in zip(joint_slots, rows("joints", len(joint_slots)), strict=True):
        joints.restore_joint(simulation, slot, row)
    for slot, row in zip(bodies, rows("bodies", len(bodies)), strict=True):
        snapshot.restore_body(simulation, slot, row)


def _standing(context: WorldContext) -> list[int]:
    return slots_of(body for body in context.bodies if handle_of(body).stands)
