"""Loads world JSON into a level, whole or as more members for one that runs."""

import cython
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libc.string import strcmp
from cython.cimports.velora_core.kernel.base.algebra import (
    Ints,
    IntsRef,
    Text,
    splat3,
    unit_axis,
    vec3,
)
from cython.cimports.velora_core.kernel.level.behaviors import (
    add_body_behaviors,
    add_character,
    add_field,
)
from cython.cimports.velora_core.kernel.level.bodies import add_body
from cython.cimports.velora_core.kernel.level.edits import edit_world, remove_member
from cython.cimports.velora_core.kernel.level.joints import (
    add_joint,
    read_exclusions,
    request_exclusion,
)
from cython.cimports.velora_core.kernel.level.members import member_of
from cython.cimports.velora_core.kernel.level.tracks import add_track
from cython.cimports.velora_core.kernel.properties import is_asleep, set_sleeping
from cython.cimports.velora_core.kernel.records.colliders import index_geometries
from cython.cimports.velora_core.kernel.records.document import (
    fail,
    fail_with_numbers,
    first_item,
    has_failed,
    member,
    next_item,
    text_of,
)
from cython.cimports.velora_core.kernel.records.values import (
    as_choice,
    as_object,
    choice_at,
    first_record,
    integer_at,
    next_record,
    number_at,
    require_each,
    unless_null,
)
from cython.cimports.velora_core.kernel.solver.substeps_simd import (
    run_substeps,
    store_contact_forces,
)
from cython.cimports.velora_core.kernel.state.level import LevelRef
from cython.cimports.velora_core.kernel.state.records import TEXT_VALUE, GeometryIndex, ValueRef
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.step import take_step
from cython.cimports.velora_core.kernel.tolerances.bodies import NO_FLOOR
from cython.cimports.velora_core.kernel.tolerances.inputs import FAR, FORMAT_VERSION, LARGEST


def start_level(level: LevelRef) -> cython.void:
    """Give a zeroed level the default settings."""
    world: WorldRef = cython.address(level.world)
    world.take_step, world.run_substeps = take_step, run_substeps
    world.store_contact_forces = store_contact_forces
    world.up, world.gravity = unit_axis(1), vec3(0, -9.8, 0)
    world.substeps, world.bounce_threshold = 4, -1
    level.fixed_step, level.max_sub_steps, level.floor = 1 / 120.0, 8, NO_FLOOR


def load_level(level: LevelRef, record: ValueRef) -> cython.void:
    """The level is one that has just been started."""
    world: WorldRef = cython.address(level.world)
    format_name: ValueRef = member(record, "format")
    if (
        not format_name
        or format_name.kind != TEXT_VALUE
        or strcmp(text_of(format_name), "velora-world")
    ):
        fail(record, ' is not a Velora world: "format" must be "velora-world"')
    require_each(record, "version up")
    version: cython.int = integer_at(record, "version", 1, 1, 2_000_000_000)
    if version > FORMAT_VERSION:
        pattern: Text = (
            " is in format version %.0f, and this Velora reads up to %g. Update Velora to open it"
        )
        fail_with_numbers(record, pattern, version, FORMAT_VERSION, 0)
    as_choice(unless_null(member(record, "backend")), 0, "velora")
    level.world.meter = 1 / number_at(record, "meters_per_unit", 1, 1e-9, LARGEST)
    world.up = unit_axis(1 + choice_at(record, "up", 0, "y z"))
    world.gravity = world.up * -9.8 + splat3(0)
    world.clock.time = number_at(record, "time", 0, 0, FAR)
    world.clock.step_count = cython.cast(int64_t, number_at(record, "step_count", 0, 0, 4.7e18))
    settings: ValueRef = as_object(member(record, "settings"))
    if settings:
        world.xpbd = choice_at(settings, "solver", 0, "soft xpbd")
        edit_world(level, settings)
    add_members(level, record)


def add_members(level: LevelRef, record: ValueRef) -> cython.void:
    """Add all that a record lists, in the order that Python does. After an error none is left."""
    world: WorldRef = cython.address(level.world)
    first_handle: cython.int = level.last_handle + 1
    first_geometry: cython.int = level.geometries.owned.size()
    asleep: Ints
    _add_bodies(level, record, cython.address(asleep))
    each: ValueRef = first_record(record, "characters") if not has_failed(record) else cython.NULL
    while each:
        add_character(level, each)
        each = next_record(each)
    pairs: Ints
    read_exclusions(level, member(record, "no_collisions"), cython.address(pairs))
    each = first_record(record, "joints") if not has_failed(record) else cython.NULL
    while each:
        add_joint(level, each)
        each = next_record(each)
    each = first_record(record, "fields") if not has_failed(record) else cython.NULL
    while each:
        add_field(level, each)
        each = next_record(each)
    each = first_record(record, "tracks") if not has_failed(record) else cython.NULL
    while each:
        add_track(level, each)
        each = next_record(each)
    index: cython.int
    if has_failed(record):
        _remove_from(level, first_handle)
    else:
        for index in range(0, pairs.size(), 2):
            request_exclusion(level, pairs[index], pairs[index + 1], True)
        for index in asleep:  # joints and exclusions have woken them
            set_sleeping(world, world.bodies.ref(index), True)
    for index in range(first_geometry, level.geometries.owned.size()):
        if level.geometries.users[index] == 0:
            level.geometries.owned.reset(index)


def _add_bodies(level: LevelRef, record: ValueRef, asleep: IntsRef) -> cython.void:
    index: GeometryIndex
    index_geometries(cython.address(index), cython.address(level.geometries), record)
    each: ValueRef = first_record(record, "colliders")
    while each:
        add_body(level, each, cython.address(index), True)
        each = next_record(each)
    slots: Ints
    each = first_record(record, "bodies") if not has_failed(record) else cython.NULL
    while each:
        slots.append(add_body(level, each, cython.address(index), False))
        each = next_record(each)
    each = first_item(member(record, "bodies"))
    slot: cython.int
    for slot in slots:
        if has_failed(record):
            return
        add_body_behaviors(level, each, slot)
        if is_asleep(level.world.bodies.ref(slot)):
            asleep.append(slot)
        each = next_item(each)


def _remove_from(level: LevelRef, first_handle: cython.int) -> cython.void:
    """Remove the members from a handle on, the last first. A body takes its colliders with it."""
    handle: cython.int
    for handle in range(level.last_handle, first_handle - 1, -1):
        if member_of(level, handle):
            remove_member(level, handle)
