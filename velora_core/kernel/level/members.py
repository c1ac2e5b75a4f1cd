"""The handles and ids of a level's members, and the events that name them."""

import cython
from cython.cimports.libc.string import memcpy, strlen
from cython.cimports.velora_core.kernel.base.algebra import Text
from cython.cimports.velora_core.kernel.behaviors.registry import first_behavior, remove_behavior
from cython.cimports.velora_core.kernel.records.document import (
    fail_with_numbers,
    fail_with_text,
    member,
)
from cython.cimports.velora_core.kernel.records.values import as_text, unless_null
from cython.cimports.velora_core.kernel.state.behaviors import TRACK
from cython.cimports.velora_core.kernel.state.events import TouchRef
from cython.cimports.velora_core.kernel.state.level import (
    BODY_MEMBER,
    LevelEventRef,
    LevelRef,
    MemberRef,
)
from cython.cimports.velora_core.kernel.state.records import ValueRef
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.inputs import MAX_MEMBERS


def member_of(level: LevelRef, handle: cython.int) -> MemberRef:
    """NULL if there is none."""
    return level.members.find(handle) if handle > 0 else cython.NULL


def find_member(level: LevelRef, id: Text) -> MemberRef:
    return member_of(level, level.handles.find(id, strlen(id)))


def named_member(level: LevelRef, value: ValueRef, kind: cython.int) -> MemberRef:
    """The member whose id a value holds. A `kind` of -1 takes any. NULL if the value is."""
    id: Text = as_text(value)
    found: MemberRef = find_member(level, id) if id else cython.NULL
    if id and not (found and kind in (found.kind, -1)):
        pattern: Text = (
            ": no body has the id '%.60s'"
            if kind == BODY_MEMBER
            else ": nothing has the id '%.60s'"
        )
        fail_with_text(value, pattern, id)
        return cython.NULL
    return found


def add_member(level: LevelRef, kind: cython.int, slot: cython.int, record: ValueRef) -> cython.int:
    """Returns its handle. If the record's id is in use, that is an error, and it gets none."""
    level.last_handle += 1
    added: MemberRef = level.members.add()
    added.key, added.kind, added.slot = level.last_handle, kind, slot
    if level.members.size() > MAX_MEMBERS or level.last_handle == 0x7FFF0000:
        fail_with_numbers(record, ": a world holds at most %.0f members", MAX_MEMBERS, 0, 0)
    as_text(unless_null(member(record, "name")))
    id: Text = as_text(unless_null(member(record, "id")))
    if id and find_member(level, id):
        fail_with_text(record, ": the id '%.60s' is already in use", id)
    elif id:
        added.id.resize(strlen(id) + 1)
        memcpy(added.id.ref(0), id, strlen(id))
        level.handles.set(id, strlen(id), level.last_handle)
    return level.last_handle


def drop_member(level: LevelRef, handle: cython.int) -> cython.void:
    """Forget it, and remove the tracks that set it. The caller frees its slot in the world."""
    found: MemberRef = member_of(level, handle)
    if not found:
        return
    if found.id.size() > 0:
        level.handles.erase(found.id.ref(0), found.id.size() - 1)
    level.members.remove(found)
    slot: cython.int = first_behavior(cython.address(level.world), -1)
    while slot >= 0:
        following: cython.int = level.world.behaviors[slot].next
        if level.world.behaviors[slot].kind == TRACK and level.behaviors[slot].target == handle:
            _free_behavior(level, slot)
        slot = following


def _free_behavior(level: LevelRef, slot: cython.int) -> cython.void:
    found: MemberRef = member_of(level, level.behaviors[slot].handle)
    if found:
        level.members.remove(found)
    level.behaviors.reset(slot)
    remove_behavior(cython.address(level.world), slot)


def drop_behavior(level: LevelRef, slot: cython.int) -> cython.void:
    drop_member(level, level.behaviors[slot].handle)
    _free_behavior(level, slot)


def post_event(level: LevelRef, kind: cython.int, a: cython.int, body: cython.int) -> LevelEventRef:
    """`a` is a handle, and `body` a slot. Returns NULL if that kind is not wanted."""
    if not level.event_mask >> kind & 1:
        return cython.NULL
    event: LevelEventRef = level.events.add()
    event.kind, event.a, event.body_a = kind, a, level.bodies[body].handle
    return event


def collect_events(level: LevelRef) -> cython.void:
    """Move the world's events to the level's."""
    world: WorldRef = cython.address(level.world)
    index: cython.int
    for index in range(world.events.size()):
        touch: TouchRef = cython.address(world.events[index].touch)
        event: LevelEventRef = post_event(
            level,
            world.events[index].kind,
            level.colliders[touch.a].handle,
            world.colliders[touch.a].body,
        )
        if event:
            event.b = level.colliders[touch.b].handle
            event.body_b = level.bodies[world.colliders[touch.b].body].handle
            event.point, event.normal = touch.point, touch.normal
            event.speed, event.impulse = touch.speed, touch.impulse
    world.events.clear()
