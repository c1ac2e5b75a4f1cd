"""Changes the settings of a level or of any member, and removes members."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Vec3, splat3
from cython.cimports.velora_core.kernel.behaviors.fields import forget_field_response
from cython.cimports.velora_core.kernel.editing import destroy_body, destroy_collider
from cython.cimports.velora_core.kernel.events.tracker import end_touches
from cython.cimports.velora_core.kernel.level.bodies import (
    edit_body,
    edit_collider,
    write_body_settings,
)
from cython.cimports.velora_core.kernel.level.joints import (
    carrier_slot,
    edit_joint,
    request_exclusion,
)
from cython.cimports.velora_core.kernel.level.members import (
    collect_events,
    drop_behavior,
    drop_member,
    member_of,
)
from cython.cimports.velora_core.kernel.properties import remove_joint, set_world_gravity
from cython.cimports.velora_core.kernel.records.behaviors import edit_behavior
from cython.cimports.velora_core.kernel.records.document import accepts, member
from cython.cimports.velora_core.kernel.records.values import (
    as_number,
    as_vector,
    integer_at,
    number_at,
    optional_at,
)
from cython.cimports.velora_core.kernel.state.behaviors import (
    CONTROLLER,
    FORCE_FIELD,
    BehaviorRef,
)
from cython.cimports.velora_core.kernel.state.bonds import BondEntry
from cython.cimports.velora_core.kernel.state.events import PHASES
from cython.cimports.velora_core.kernel.state.joints import JointRef
from cython.cimports.velora_core.kernel.state.level import (
    BEHAVIOR_MEMBER,
    BODY_MEMBER,
    COLLIDER_MEMBER,
    JOINT_MEMBER,
    LevelRef,
    MemberRef,
)
from cython.cimports.velora_core.kernel.state.records import NUMBER_VALUE, ValueRef
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.bodies import NO_FLOOR
from cython.cimports.velora_core.kernel.tolerances.inputs import (
    LARGEST,
    LARGEST_GRAVITY,
    MAX_STEP,
    MIN_STEP,
)


def edit_member(level: LevelRef, record: ValueRef, handle: cython.int) -> cython.void:
    """The handle 0 is the world. An edit that fails changes nothing."""
    found: MemberRef = member_of(level, handle)
    if not found:
        edit_world(level, record)
    elif found.kind == BODY_MEMBER:
        edit_body(level, record, found.slot)
    elif found.kind == COLLIDER_MEMBER:
        edit_collider(level, record, found.slot)
    elif found.kind == JOINT_MEMBER:
        edit_joint(level, record, found.slot)
    else:
        edit_behavior(
            cython.address(level.world), record, level.world.behaviors.ref(found.slot), False
        )


def edit_world(level: LevelRef, record: ValueRef) -> cython.void:
    world: WorldRef = cython.address(level.world)
    given: ValueRef = member(record, "gravity")
    gravity: Vec3
    if given and given.kind == NUMBER_VALUE:
        gravity = world.up * -as_number(given, 0, -LARGEST_GRAVITY, LARGEST_GRAVITY) + splat3(0)
    else:
        gravity = as_vector(given, world.gravity, LARGEST_GRAVITY)
    drag: float = number_at(record, "drag", level.drag, 0, LARGEST)
    height: float = optional_at(record, "floor", level.floor, NO_FLOOR, -LARGEST, LARGEST)
    fixed_step: float = number_at(record, "fixed_step", level.fixed_step, 0, MAX_STEP)
    if fixed_step > 0:
        number_at(record, "fixed_step", fixed_step, MIN_STEP, MAX_STEP)
    most: cython.int = integer_at(record, "max_sub_steps", level.max_sub_steps, 1, 1_000_000)
    substeps: cython.int = integer_at(record, "solver_substeps", world.substeps, 1, 256)
    threshold: float = optional_at(
        record, "bounce_threshold", world.bounce_threshold, -1, 0, LARGEST
    )
    if not accepts(record):
        return
    set_world_gravity(world, gravity)
    if fixed_step != level.fixed_step:
        world.clock.remainder = world.clock.unstepped = 0
    level.fixed_step, level.max_sub_steps = fixed_step, most
    world.substeps, world.bounce_threshold = substeps, threshold
    slot: cython.int
    if drag != level.drag or height != level.floor:
        level.drag, level.floor = drag, height
        for slot in world.body_order:
            write_body_settings(level, slot)


def remove_member(level: LevelRef, handle: cython.int) -> cython.bint:
    """Returns False for a collider of a body, which goes only with that body."""
    found: MemberRef = member_of(level, handle)
    slot: cython.int = found.slot
    if found.kind == JOINT_MEMBER:
        remove_joint(cython.address(level.world), slot)
        drop_member(level, handle)
    elif found.kind >= BEHAVIOR_MEMBER:
        drop_behavior(level, slot)
    elif carrier_slot(level, found) < 0:
        return False
    else:
        _remove_body(level, carrier_slot(level, found))
    return True


def _remove_body(level: LevelRef, body: cython.int) -> cython.void:
    """Its joints, its behaviours and the fields that it carries go with it."""
    world: WorldRef = cython.address(level.world)
    index: cython.int
    for index in range(world.bonds.entries.size() if world.bodies[body].bonds > 0 else 0):
        entry: BondEntry = world.bonds.entries[index]
        joint: JointRef = world.joints.ref(entry.joint)
        if joint.bond_serial == entry.serial and body in (joint.a, joint.b):
            remove_member(level, level.joints[entry.joint].handle)
    index = 0
    while world.bodies[body].joints > 0:
        if body in (world.joint_edges[index].a, world.joint_edges[index].b):
            remove_member(level, level.joints[world.joint_edges[index].joint].handle)
        else:
            index += 1
    for index in range(level.exclusions.size() - 1, -1, -1):
        if body in (level.exclusions[index].a, level.exclusions[index].b):
            request_exclusion(level, level.exclusions[index].a, level.exclusions[index].b, False)
    for index in range(world.behaviors.size()):
        each: BehaviorRef = world.behaviors.ref(index)
        is_linked: cython.bint = each.link == body and each.kind != CONTROLLER
        if each.required == body:
            each.required = -1
        if level.behaviors[index].handle and (
            each.body == body or (is_linked and each.kind == FORCE_FIELD)
        ):
            drop_behavior(level, index)
        elif is_linked:
            each.link = -1
    while world.bodies[body].first_collider >= 0:
        _remove_collider(level, world.bodies[body].first_collider)
    forget_field_response(world, body)
    destroy_body(world, body)
    drop_member(level, level.bodies[body].handle)


def _remove_collider(level: LevelRef, slot: cython.int) -> cython.void:
    world: WorldRef = cython.address(level.world)
    end_touches(world, cython.address(world.collisions), 0, slot)
    end_touches(world, cython.address(world.overlaps), PHASES, slot)
    collect_events(level)
    destroy_collider(world, slot)
    drop_member(level, level.colliders[slot].handle)
    geometry: cython.int = level.colliders[slot].settings.geometry
    if geometry >= 0:
        level.geometries.users[geometry] -= 1
        if level.geometries.users[geometry] == 0:
            level.geometries.owned.reset(geometry)
