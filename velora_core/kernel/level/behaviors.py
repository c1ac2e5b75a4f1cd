"""Adds a level's behaviours, characters and fields."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Ints, Text
from cython.cimports.velora_core.kernel.behaviors.carrying import set_look
from cython.cimports.velora_core.kernel.behaviors.hull_cells import update_cells
from cython.cimports.velora_core.kernel.behaviors.media import vertical_axis
from cython.cimports.velora_core.kernel.behaviors.registry import (
    add_behavior,
    behavior_of,
    first_behavior,
)
from cython.cimports.velora_core.kernel.level.bodies import list_colliders
from cython.cimports.velora_core.kernel.level.members import add_member, named_member
from cython.cimports.velora_core.kernel.records.behaviors import edit_behavior
from cython.cimports.velora_core.kernel.records.document import fail, has_failed, member
from cython.cimports.velora_core.kernel.records.motion import start_controller
from cython.cimports.velora_core.kernel.records.values import (
    as_choice,
    as_object,
    first_record,
    next_record,
    number_at,
    require,
    unless_null,
)
from cython.cimports.velora_core.kernel.state.behaviors import (
    ACTIVATION,
    BUOYANCY,
    CONTROLLER,
    FORCE_FIELD,
    TRIGGER_ACTION,
    BehaviorRef,
)
from cython.cimports.velora_core.kernel.state.level import (
    BEHAVIOR_MEMBER,
    BODY_MEMBER,
    LevelRef,
    MemberRef,
)
from cython.cimports.velora_core.kernel.state.records import ColliderSettingsRef, ValueRef
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.inputs import LARGEST


def add_level_behavior(
    level: LevelRef, kind: cython.int, body: cython.int, named_by: ValueRef
) -> cython.int:
    """Add a blank one, with the id that `named_by` has. Returns its slot."""
    slot: cython.int = add_behavior(cython.address(level.world), kind, body)
    level.behaviors.resize(level.world.behaviors.size())
    member_kind: cython.int = BEHAVIOR_MEMBER + max(kind - TRIGGER_ACTION, 0)
    level.behaviors[slot].handle = add_member(level, member_kind, slot, named_by)
    return slot


def add_body_behaviors(level: LevelRef, body_record: ValueRef, body: cython.int) -> cython.void:
    """Call once all the bodies are there, since one may wait for another."""
    world: WorldRef = cython.address(level.world)
    record: ValueRef = first_record(body_record, "behaviors")
    while record:
        kinds: Text = "keyframes activation follow buoyancy foil vehicle trigger_action"
        kind: cython.int = as_choice(require(record, "type"), 0, kinds)
        settings: ValueRef = as_object(require(record, "settings"))
        if has_failed(record):
            return
        slot: cython.int = add_level_behavior(level, kind, body, record)
        behavior: BehaviorRef = world.behaviors.ref(slot)
        edit_behavior(world, settings, behavior, True)
        if kind == ACTIVATION:
            behavior.link = _body_named(level, settings, "wait_for")
        if kind == TRIGGER_ACTION:
            behavior.link = _body_named(level, settings, "target")
            behavior.required = _body_named(level, settings, "requires")
        if kind == BUOYANCY:
            update_cells(world, behavior)
            if behavior.cells.blocks.size() == 0:
                fail(record, ": the hull has no volume, so it cannot float")
        record = next_record(record)


def _body_named(level: LevelRef, record: ValueRef, key: Text) -> cython.int:
    found: MemberRef = named_member(level, unless_null(member(record, key)), BODY_MEMBER)
    return found.slot if found else -1


def add_field(level: LevelRef, record: ValueRef) -> cython.void:
    slot: cython.int = add_level_behavior(level, FORCE_FIELD, -1, record)
    edit_behavior(cython.address(level.world), record, level.world.behaviors.ref(slot), True)
    level.world.behaviors[slot].link = _body_named(level, record, "body")


def add_character(level: LevelRef, record: ValueRef) -> cython.void:
    world: WorldRef = cython.address(level.world)
    owner: MemberRef = named_member(level, require(record, "body"), BODY_MEMBER)
    if not owner:
        return
    body: cython.int = owner.slot
    slots: Ints
    list_colliders(level, body, cython.address(slots))
    capsule: ColliderSettingsRef = (
        cython.address(level.colliders[slots[0]].settings) if slots.size() else cython.NULL
    )
    if not capsule or capsule.capsule_height == 0 or capsule.axis != vertical_axis(world):
        fail(record, ": the first collider of its body must be a capsule along `up`")
    if behavior_of(world, body, CONTROLLER):
        fail(record, ": another character has its body")
    yaw: float = number_at(record, "yaw", 0, -LARGEST, LARGEST)
    if not has_failed(record):
        slot: cython.int = add_level_behavior(level, CONTROLLER, body, record)
        behavior: BehaviorRef = world.behaviors.ref(slot)
        behavior.link = slots[0]
        start_controller(
            behavior, capsule.shape.rounding, capsule.capsule_height, capsule.axis == 2
        )
        set_look(behavior, yaw, 0)
        edit_behavior(world, record, behavior, True)


def nth_behavior(level: LevelRef, body: cython.int, number: cython.int) -> cython.int:
    """The slot of one of a body's behaviours, which do not include its character. Or -1."""
    slot: cython.int = first_behavior(cython.address(level.world), body)
    while slot >= 0:
        if level.world.behaviors[slot].kind != CONTROLLER:
            if number == 0:
                break
            number -= 1
        slot = level.world.behaviors[slot].next
    return slot
