"""Adds and edits a level's bodies and colliders."""

import cython
from cython.cimports.libc.stdint import uint32_t
from cython.cimports.libc.string import memcmp
from cython.cimports.velora_core.kernel.base.algebra import Ints, IntsRef, Pose, Vec3, splat3, vec3
from cython.cimports.velora_core.kernel.behaviors.fields import set_field_weight
from cython.cimports.velora_core.kernel.editing import create_body, create_collider
from cython.cimports.velora_core.kernel.geometry.types import MassProperties
from cython.cimports.velora_core.kernel.level.body_settings import body_in, body_mass, default_body
from cython.cimports.velora_core.kernel.level.members import add_member
from cython.cimports.velora_core.kernel.properties import (
    place_body,
    place_collider,
    set_body_gravity,
    set_filter,
    set_glue_scale,
    set_ground,
    set_kind,
    set_locks,
    set_mass,
    set_material,
    set_response,
    set_sleeping,
    set_standing,
    set_velocities,
    shape_pose,
)
from cython.cimports.velora_core.kernel.records.colliders import read_collider, read_new_collider
from cython.cimports.velora_core.kernel.records.document import (
    accepts,
    first_item,
    has_failed,
    member,
    next_item,
)
from cython.cimports.velora_core.kernel.records.values import (
    first_record,
    flag_at,
    identity_pose,
    next_record,
    pose_in,
    vector_at,
)
from cython.cimports.velora_core.kernel.state.bodies import STATIC, BodyRef, ColliderRef
from cython.cimports.velora_core.kernel.state.level import (
    BODY_MEMBER,
    COLLIDER_MEMBER,
    BodySettings,
    BodySettingsRef,
    ColliderList,
    LevelRef,
)
from cython.cimports.velora_core.kernel.state.records import (
    ColliderSettings,
    ColliderSettingsRef,
    GeometryIndexRef,
    ValueRef,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.bodies import NO_FLOOR
from cython.cimports.velora_core.kernel.tolerances.inputs import LARGEST_LOAD


def add_body(
    level: LevelRef, record: ValueRef, index: GeometryIndexRef, is_loose: cython.bint
) -> cython.int:
    """Returns its slot, or -1. With `is_loose` the record is a collider's, on a static body."""
    world: WorldRef = cython.address(level.world)
    own: ValueRef = record if not is_loose else cython.NULL
    settings: BodySettings = body_in(own, default_body())
    settings.kind = STATIC if is_loose else settings.kind
    parts: ColliderList
    part: ValueRef = record if is_loose else first_record(record, "colliders")
    while part:
        parts.append(read_new_collider(part, index))
        part = next_record(part) if not is_loose else cython.NULL
    pose: Pose = pose_in(own, identity_pose())
    velocity: Vec3 = vector_at(own, "velocity", splat3(0))
    spin: Vec3 = vector_at(own, "angular_velocity", splat3(0))
    is_sleeping: cython.bint = flag_at(own, "sleeping", False)
    if has_failed(record):
        return -1
    mass: MassProperties = body_mass(record, cython.address(settings), cython.address(parts))
    if has_failed(record):
        return -1

    slot: cython.int = create_body(world)
    level.bodies.resize(world.bodies.size())
    level.bodies[slot].settings = settings
    level.bodies[slot].handle = 0 if is_loose else add_member(level, BODY_MEMBER, slot, record)
    place_body(world, slot, pose)
    part = record if is_loose else first_item(member(record, "colliders"))
    number: cython.int
    for number in range(parts.size()):
        _add_collider(level, slot, parts.ref(number), part)
        part = next_item(part)
    _write_shape(level, slot, mass, -1)
    write_body_settings(level, slot)
    set_velocities(world, world.bodies.ref(slot), velocity, spin)
    if is_sleeping:
        set_sleeping(world, world.bodies.ref(slot), True)
    return slot


def _add_collider(
    level: LevelRef, body: cython.int, settings: ColliderSettingsRef, record: ValueRef
) -> cython.void:
    slot: cython.int = create_collider(
        cython.address(level.world), body, cython.address(settings.shape)
    )
    level.colliders.resize(level.world.colliders.size())
    level.colliders[slot].settings = settings[0]
    level.colliders[slot].handle = add_member(level, COLLIDER_MEMBER, slot, record)
    if settings.geometry >= 0:
        level.geometries.users[settings.geometry] += 1


def list_colliders(level: LevelRef, body: cython.int, slots: IntsRef) -> cython.void:
    """In the order of adding."""
    slot: cython.int = level.world.bodies[body].first_collider
    while slot >= 0:
        slots.append(slot)
        slot = level.world.colliders[slot].next
    last: cython.int = slots.size() - 1
    for slot in range(slots.size() // 2):
        slots[0][slot], slots[0][last - slot] = slots[0][last - slot], slots[0][slot]


def _mass_with(
    level: LevelRef,
    record: ValueRef,
    body: cython.int,
    settings: BodySettingsRef,
    replaced: cython.int,
    replacement: ColliderSettingsRef,
) -> MassProperties:
    """What its mass would be with other settings, and perhaps another collider in one slot."""
    slots: Ints
    list_colliders(level, body, cython.address(slots))
    parts: ColliderList
    slot: cython.int
    for slot in slots:
        parts.append(replacement[0] if slot == replaced else level.colliders[slot].settings)
        parts[parts.size() - 1].shape = level.world.colliders[slot].shape  # a character's changes
    return body_mass(record, settings, cython.address(parts))


def _write_shape(
    level: LevelRef, body: cython.int, mass: MassProperties, only: cython.int
) -> cython.void:
    """Write its mass, its kind and its colliders, or the one in the slot `only`."""
    world: WorldRef = cython.address(level.world)
    set_mass(world.bodies.ref(body), mass.volume, mass.center, mass.inertia)
    slots: Ints
    list_colliders(level, body, cython.address(slots))
    slot: cython.int
    for slot in slots:
        if only in (slot, -1):
            it: ColliderSettingsRef = cython.address(level.colliders[slot].settings)
            collider: ColliderRef = world.colliders.ref(slot)
            place_collider(
                collider, cython.address(collider.shape), it.center, shape_pose(it.pose, it.axis)
            )
            every: uint32_t = 0
            wanted: uint32_t = it.collides_with if it.collides_with else ~every
            set_filter(world, slot, it.layers if it.enabled else 0, wanted, it.trigger)
            _write_material(level, slot)
    set_kind(world, body, level.bodies[body].settings.kind, level.bodies[body].settings.stands)
    _write_standing(level, body)


def disable_colliders(level: LevelRef, body: cython.int) -> cython.void:
    """Its mass stays as it is."""
    world: WorldRef = cython.address(level.world)
    slot: cython.int = world.bodies[body].first_collider
    while slot >= 0:
        level.colliders[slot].settings.enabled = False
        collider: ColliderRef = world.colliders.ref(slot)
        set_filter(world, slot, 0, collider.collides_with, collider.trigger)
        slot = collider.next
    set_kind(world, body, level.bodies[body].settings.kind, level.bodies[body].settings.stands)


def _write_material(level: LevelRef, slot: cython.int) -> cython.void:
    """A value that is set on the body overrides its collider's."""
    it: ColliderSettingsRef = cython.address(level.colliders[slot].settings)
    given: Vec3 = level.bodies[level.world.colliders[slot].body].settings.material
    material: Vec3 = vec3(
        it.friction if given.x < 0 else given.x,
        it.restitution if given.y < 0 else given.y,
        it.rolling_resistance if given.z < 0 else given.z,
    )
    set_material(cython.address(level.world), slot, material, it.surface_velocity, it.axis)


def _write_standing(level: LevelRef, slot: cython.int) -> cython.void:
    it: BodySettingsRef = cython.address(level.bodies[slot].settings)
    strength: float = LARGEST_LOAD if it.push_strength < 0 else it.push_strength
    set_standing(cython.address(level.world), slot, it.step_height, it.snap_distance, strength)


def write_body_settings(level: LevelRef, slot: cython.int) -> cython.void:
    """Write its drag, gravity, floor, sleep and locks."""
    world: WorldRef = cython.address(level.world)
    body: BodyRef = world.bodies.ref(slot)
    it: BodySettingsRef = cython.address(level.bodies[slot].settings)
    set_response(world, body, level.drag if it.drag < 0 else it.drag, it.angular_drag, it.can_sleep)
    scale: float = it.gravity_scale * it.use_gravity
    if it.gravity_kind == 0:
        set_body_gravity(world, body, scale, splat3(0))
    else:
        own: Vec3 = world.up * -it.gravity.x if it.gravity_kind == 1 else it.gravity
        set_body_gravity(world, body, 0, own * scale)
    set_ground(
        world, body, level.floor if it.floor == NO_FLOOR else it.floor, it.rolls, it.slope_limit
    )
    set_locks(world, body, it.free_position, it.free_rotation)
    set_field_weight(world, slot, it.field_weight)
    set_glue_scale(world, body, it.glue_scale)


def edit_body(level: LevelRef, record: ValueRef, slot: cython.int) -> cython.void:
    world: WorldRef = cython.address(level.world)
    body: BodyRef = world.bodies.ref(slot)
    old: BodySettings = level.bodies[slot].settings
    it: BodySettings = body_in(record, old)
    is_rebuilt: cython.bint = (
        it.kind != old.kind or it.stands != old.stands or it.density != old.density
    )
    is_rebuilt |= it.has_mass_properties != old.has_mass_properties
    is_rebuilt |= (
        memcmp(cython.address(it.given), cython.address(old.given), cython.sizeof(MassProperties))
        != 0
    )
    mass: MassProperties = it.given
    if is_rebuilt and not has_failed(record):
        mass = _mass_with(level, record, slot, cython.address(it), -1, cython.NULL)
    pose: Pose = pose_in(record, body.pose)
    velocity: Vec3 = vector_at(record, "velocity", body.velocity)
    spin: Vec3 = vector_at(record, "angular_velocity", body.angular_velocity)
    is_sleeping: cython.bint = flag_at(record, "sleeping", False)
    if not accepts(record):
        return
    level.bodies[slot].settings = it
    if is_rebuilt:
        _write_shape(level, slot, mass, -1)
    slots: Ints
    collider: cython.int
    if (it.material - old.material).length_squared() > 0:
        list_colliders(level, slot, cython.address(slots))
        for collider in slots:
            _write_material(level, collider)
    _write_standing(level, slot)
    write_body_settings(level, slot)
    if member(record, "position") or member(record, "rotation"):
        place_body(world, slot, pose)
    if member(record, "velocity") or member(record, "angular_velocity"):
        set_velocities(world, body, velocity, spin)
    if member(record, "sleeping"):
        set_sleeping(world, body, is_sleeping)


def edit_collider(level: LevelRef, record: ValueRef, slot: cython.int) -> cython.void:
    body: cython.int = level.world.colliders[slot].body
    old: ColliderSettings = level.colliders[slot].settings
    it: ColliderSettings = old
    read_collider(record, cython.address(it))
    is_moved: cython.bint = it.trigger != old.trigger
    is_moved |= memcmp(cython.address(it.pose), cython.address(old.pose), cython.sizeof(Pose)) != 0
    is_filtered: cython.bint = it.enabled != old.enabled or it.layers != old.layers
    is_filtered |= it.collides_with != old.collides_with
    mass: MassProperties = level.bodies[body].settings.given
    if is_moved or is_filtered:
        settings: BodySettingsRef = cython.address(level.bodies[body].settings)
        mass = _mass_with(level, record, body, settings, slot, cython.address(it))
    if not accepts(record):
        return
    level.colliders[slot].settings = it
    if is_moved or is_filtered:
        _write_shape(level, body, mass, -1 if is_moved else slot)
    elif (
        it.friction != old.friction
        or it.restitution != old.restitution
        or it.rolling_resistance != old.rolling_resistance
        or (it.surface_velocity - old.surface_velocity).length_squared() > 0
    ):
        _write_material(level, slot)
