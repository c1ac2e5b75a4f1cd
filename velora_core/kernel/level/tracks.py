"""Keyed settings. Each key is an edit of the track's target, and is checked as it is added."""

import cython
from cython.cimports.libc.string import strchr, strlen
from cython.cimports.velora_core.kernel.base.algebra import Text
from cython.cimports.velora_core.kernel.behaviors.keyframes import (
    keep_dormant_bodies,
    list_dormant_bodies,
)
from cython.cimports.velora_core.kernel.level.behaviors import add_level_behavior, nth_behavior
from cython.cimports.velora_core.kernel.level.edits import edit_member
from cython.cimports.velora_core.kernel.level.members import member_of, named_member
from cython.cimports.velora_core.kernel.records.behaviors import edit_behavior
from cython.cimports.velora_core.kernel.records.document import (
    add_number,
    add_text,
    add_value,
    copy_value,
    fail,
    fail_with_text,
    first_item,
    has_failed,
    member,
    next_item,
    numbers_of,
)
from cython.cimports.velora_core.kernel.records.values import (
    as_text,
    integer_at,
    require,
    unless_null,
)
from cython.cimports.velora_core.kernel.state.behaviors import TRACK, BehaviorRef
from cython.cimports.velora_core.kernel.state.level import (
    BODY_MEMBER,
    LevelBehaviorRef,
    LevelRef,
    MemberRef,
)
from cython.cimports.velora_core.kernel.state.records import (
    LIST_VALUE,
    NUMBER_VALUE,
    NUMBERS_VALUE,
    OBJECT_VALUE,
    DocumentRef,
    ValueRef,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.inputs import MAX_MEMBERS


def add_track(level: LevelRef, record: ValueRef) -> cython.void:
    target: cython.int = _target_of(level, record)
    setting: Text = as_text(require(record, "setting"))
    values: ValueRef = require(record, "values")
    if has_failed(record):
        return
    slot: cython.int = add_level_behavior(level, TRACK, -1, record)
    behavior: BehaviorRef = level.world.behaviors.ref(slot)
    edit_behavior(cython.address(level.world), record, behavior, True)
    if (
        values.kind not in (LIST_VALUE, NUMBERS_VALUE)
        or values.count != behavior.track.times.size()
    ):
        fail(values, " must be a list with a value for each of the times")
    if strlen(setting) > 64:
        fail(member(record, "setting"), " is not a setting that can be changed")
    if has_failed(record):
        return
    track: LevelBehaviorRef = level.behaviors.ref(slot)
    track.target = target
    edits: DocumentRef = track.edits.make()
    add_value(edits, -1, add_text(edits, "values", 6), LIST_VALUE)
    item: ValueRef = first_item(values)
    index: cython.int
    for index in range(values.count + 1):
        key: cython.int = _start_edit(track, setting)
        if item:
            copy_value(edits, edits.values.size() - 1, key, item)
            item = next_item(item) if next_item(item) else item
        else:
            add_number(
                edits,
                edits.values.size() - 1,
                key,
                numbers_of(values)[min(index, values.count - 1)],
            )
    _check_keys(level, record, track, behavior.track.is_linear)


def _target_of(level: LevelRef, record: ValueRef) -> cython.int:
    found: MemberRef = named_member(level, unless_null(member(record, "target")), -1)
    if not unless_null(member(record, "behavior")):
        return found.key if found else 0
    number: cython.int = integer_at(record, "behavior", 0, 0, MAX_MEMBERS)
    slot: cython.int = (
        nth_behavior(level, found.slot, number) if found and found.kind == BODY_MEMBER else -1
    )
    if slot < 0:
        fail(member(record, "behavior"), " must be the index of a behaviour of the target")
    return level.behaviors[slot].handle if slot >= 0 else 0


def _start_edit(track: LevelBehaviorRef, setting: Text) -> cython.int:
    """Add an object, and one within it for each dot in `setting`. Returns the last key."""
    edits: DocumentRef = track.edits.get()
    track.keys.append(add_value(edits, 0, -1, OBJECT_VALUE))
    track.depth = 1
    dot: Text = strchr(setting, ord("."))
    while dot:
        add_value(
            edits, edits.values.size() - 1, add_text(edits, setting, dot - setting), OBJECT_VALUE
        )
        setting, track.depth = dot + 1, track.depth + 1
        dot = strchr(setting, ord("."))
    return add_text(edits, setting, strlen(setting))


def _value_at(track: LevelBehaviorRef, key: cython.int) -> ValueRef:
    return track.edits.get().values.ref(track.keys[key] + track.depth)


def _check_keys(
    level: LevelRef, record: ValueRef, track: LevelBehaviorRef, is_linear: cython.bint
) -> cython.void:
    edits: DocumentRef = track.edits.get()
    edits.is_strict = edits.is_trial = True
    first: ValueRef = _value_at(track, 0)
    index: cython.int
    for index in range(track.keys.size() - 1):
        edit_member(level, edits.values.ref(track.keys[index]), track.target)
        value: ValueRef = _value_at(track, index)
        is_blended: cython.bint = value.kind == NUMBER_VALUE or (
            value.kind == NUMBERS_VALUE and value.count == 3
        )
        if is_linear and not (is_blended and value.kind == first.kind):
            fail(value, ' needs the interpolation "constant", as it is not a number or a vector')
    if edits.failed:
        fail_with_text(record, ": %s", edits.error)
    edits.is_strict = edits.is_trial = False


def set_due_tracks(level: LevelRef) -> cython.void:
    """Those of the world and of bodies come first, and do not wake the dormant bodies."""
    world: WorldRef = cython.address(level.world)
    slot: cython.int
    is_listed: cython.bint = False
    for slot in world.due_tracks:
        if _keeps_dormant(level, slot):
            if not is_listed:
                list_dormant_bodies(world)
            is_listed = True
            _set_track(level, slot)
    if is_listed:
        keep_dormant_bodies(world)
    for slot in world.due_tracks:
        if not _keeps_dormant(level, slot):
            _set_track(level, slot)


def _keeps_dormant(level: LevelRef, slot: cython.int) -> cython.bint:
    target: MemberRef = member_of(level, level.behaviors[slot].target)
    return not target or target.kind == BODY_MEMBER


def _set_track(level: LevelRef, slot: cython.int) -> cython.void:
    track: LevelBehaviorRef = level.behaviors.ref(slot)
    key: cython.int = level.world.behaviors[slot].track.key
    share: float = level.world.behaviors[slot].track.share
    index: cython.int
    if share > 0:
        start: ValueRef = _value_at(track, key)
        end: ValueRef = _value_at(track, key + 1)
        key = track.keys.size() - 1
        blend: ValueRef = _value_at(track, key)
        blend.number = start.number + (end.number - start.number) * share
        for index in range(blend.count):
            low: float = numbers_of(start)[index]
            numbers_of(blend)[index] = low + (numbers_of(end)[index] - low) * share
    track.edits.get().failed = False  # a value that does not suit the target now is skipped
    edit_member(level, track.edits.get().values.ref(track.keys[key]), track.target)
