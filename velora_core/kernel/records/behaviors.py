"""Makes and edits a behaviour of any kind from its record."""

import cython
from cython.cimports.velora_core.kernel.behaviors.registry import state_size
from cython.cimports.velora_core.kernel.records.document import accepts
from cython.cimports.velora_core.kernel.records.fields import edit_field
from cython.cimports.velora_core.kernel.records.fluids import edit_buoyancy, edit_foil
from cython.cimports.velora_core.kernel.records.motion import (
    edit_activation,
    edit_controller,
    edit_keyframes,
    edit_track,
    edit_trigger_action,
    read_path_keys,
)
from cython.cimports.velora_core.kernel.records.values import number_at
from cython.cimports.velora_core.kernel.records.vehicles import edit_vehicle, read_state
from cython.cimports.velora_core.kernel.state.behaviors import (
    ACTIVATION,
    BUOYANCY,
    CONTROLLER,
    FOIL,
    FOLLOW,
    FORCE_FIELD,
    HISTORY_SIZE,
    KEYFRAMES,
    TRIGGER_ACTION,
    VEHICLE,
    BehaviorRef,
)
from cython.cimports.velora_core.kernel.state.records import ValueRef
from cython.cimports.velora_core.kernel.state.world import WorldRef


def edit_behavior(
    world: WorldRef, record: ValueRef, behavior: BehaviorRef, is_new: cython.bint
) -> cython.void:
    """An edit that fails changes nothing. A new behaviour that fails must be removed."""
    kind: cython.int = behavior.kind
    if is_new and kind != CONTROLLER:
        read_state(record, cython.address(behavior.state[0]), min(state_size(kind), HISTORY_SIZE))
    if kind == KEYFRAMES and is_new:
        read_path_keys(record, cython.address(behavior.path))
    elif kind == KEYFRAMES:
        edit_keyframes(record, cython.address(behavior.path))
    elif kind == ACTIVATION:
        edit_activation(record, behavior, is_new)
    elif kind == FOLLOW:
        strength: float = number_at(record, "strength", 1 if is_new else behavior.strength, 0, 1000)
        behavior.strength = strength if accepts(record) else behavior.strength
    elif kind == BUOYANCY:
        edit_buoyancy(record, behavior, is_new)
    elif kind == FOIL:
        edit_foil(record, behavior, is_new)
    elif kind == VEHICLE:
        edit_vehicle(record, behavior, is_new)
    elif kind == TRIGGER_ACTION:
        edit_trigger_action(record, behavior)
    elif kind == CONTROLLER:
        edit_controller(world, record, behavior, is_new)
    elif kind == FORCE_FIELD:
        edit_field(record, behavior, is_new)
    else:
        edit_track(record, cython.address(behavior.track), is_new)
