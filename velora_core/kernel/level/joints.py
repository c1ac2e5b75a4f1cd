"""Adds and edits a level's joints, and the pairs of bodies that do not collide."""

import cython
from cython.cimports.libc.string import memcmp
from cython.cimports.velora_core.kernel.base.algebra import IntsRef, Vec3
from cython.cimports.velora_core.kernel.collision.filters import is_excluded
from cython.cimports.velora_core.kernel.geometry.series import PI
from cython.cimports.velora_core.kernel.geometry.types import Gap
from cython.cimports.velora_core.kernel.joints.editing import create_joint
from cython.cimports.velora_core.kernel.level.members import add_member, named_member
from cython.cimports.velora_core.kernel.properties import exclude_pair, set_joint_flags
from cython.cimports.velora_core.kernel.queries.overlaps import collider_distance
from cython.cimports.velora_core.kernel.records.document import (
    accepts,
    fail,
    first_item,
    has_failed,
    member,
    next_item,
)
from cython.cimports.velora_core.kernel.records.joint_definitions import write_joint
from cython.cimports.velora_core.kernel.records.joints import read_joint, read_new_joint
from cython.cimports.velora_core.kernel.records.values import (
    as_choice,
    as_flag,
    as_integer,
    flag_at,
    number_at,
    require,
    unless_null,
)
from cython.cimports.velora_core.kernel.state.bodies import ColliderRef
from cython.cimports.velora_core.kernel.state.joints import (
    DISTANCE_JOINT,
    GLUE_JOINT,
    TARGET_JOINT,
    JointSettings,
    JointSettingsRef,
)
from cython.cimports.velora_core.kernel.state.level import (
    BODY_MEMBER,
    COLLIDER_MEMBER,
    JOINT_MEMBER,
    LevelJoint,
    LevelJointRef,
    LevelRef,
    MemberRef,
)
from cython.cimports.velora_core.kernel.state.records import (
    LIST_VALUE,
    NUMBERS_VALUE,
    TEXT_VALUE,
    ValueRef,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.joints import OVERLAP_TOLERANCE


def add_joint(level: LevelRef, record: ValueRef) -> cython.void:
    world: WorldRef = cython.address(level.world)
    a: MemberRef = named_member(level, require(record, "body_a"), BODY_MEMBER)
    b: MemberRef = named_member(level, unless_null(member(record, "body_b")), BODY_MEMBER)
    if a and a == b:
        fail(record, ": a joint needs two different bodies")
    it: LevelJoint
    it.settings = read_new_joint(record, b != cython.NULL)
    turns: float = number_at(record, "whole_turns", 0, -1.1e12, 1.1e12)
    as_integer(record if turns == 0 else member(record, "whole_turns"), turns, -1.1e12, 1.1e12)
    if has_failed(record):
        return
    base: cython.int = a.slot if b else -1
    moving: cython.int = b.slot if b else a.slot
    _place_by_default(world, record, cython.address(it.settings), a.slot, b.slot if b else -1)
    it.enabled, it.collides = True, it.settings.type != GLUE_JOINT
    _read_flags(level, record, cython.address(it), base, moving)
    slot: cython.int = create_joint(world, base, moving, it.settings.type == GLUE_JOINT)
    it.handle = add_member(level, JOINT_MEMBER, slot, record)
    level.joints.resize(world.joints.size())
    level.joints[slot] = it
    world.joints[slot].twist = turns * (2 * PI)
    write_joint(world, slot, cython.address(it.settings), it.enabled)
    set_joint_flags(world, slot, it.enabled, it.collides)


def _place_by_default(
    world: WorldRef, record: ValueRef, it: JointSettingsRef, a: cython.int, b: cython.int
) -> cython.void:
    """A length or a target that is not given is the one that the bodies have now."""
    anchor: Vec3 = world.bodies[a].pose.apply(it.frame_a.position)
    if it.type == DISTANCE_JOINT and not unless_null(member(record, "length")):
        other: Vec3 = (
            world.bodies[b].pose.apply(it.frame_b.position) if b >= 0 else it.frame_b.position
        )
        it.length = (other - anchor).length()
    if it.type == TARGET_JOINT and not unless_null(member(record, "position")):
        it.frame_b.position = anchor
    if it.type == TARGET_JOINT and not unless_null(member(record, "rotation")):
        it.frame_b.rotation = world.bodies[a].pose.rotation


def _read_flags(
    level: LevelRef, record: ValueRef, it: LevelJointRef, base: cython.int, moving: cython.int
) -> cython.void:
    it.enabled = flag_at(record, "enabled", it.enabled)
    collides: ValueRef = member(record, "collide_connected")
    if collides and collides.kind == TEXT_VALUE:
        as_choice(collides, 0, "unless_overlapping")
        it.collides = base < 0 or not _bodies_overlap(cython.address(level.world), base, moving)
    else:
        it.collides = as_flag(collides, it.collides)


def _bodies_overlap(world: WorldRef, a: cython.int, b: cython.int) -> cython.bint:
    gap: Gap
    one: cython.int = world.bodies[a].first_collider
    while one >= 0:
        other: cython.int = world.bodies[b].first_collider
        while other >= 0:
            first: ColliderRef = world.colliders.ref(one)
            second: ColliderRef = world.colliders.ref(other)
            touches: cython.bint = not (first.trigger or second.trigger) and collider_distance(
                first, second, 0, True, cython.address(gap), cython.address(world.workspace)
            )
            if touches and gap.separation < -OVERLAP_TOLERANCE:
                return True
            other = second.next
        one = world.colliders[one].next
    return False


def edit_joint(level: LevelRef, record: ValueRef, slot: cython.int) -> cython.void:
    world: WorldRef = cython.address(level.world)
    old: LevelJointRef = level.joints.ref(slot)
    it: LevelJoint = old[0]
    read_joint(record, cython.address(it.settings))
    _read_flags(level, record, cython.address(it), world.joints[slot].a, world.joints[slot].b)
    if accepts(record):
        if memcmp(
            cython.address(it.settings), cython.address(old.settings), cython.sizeof(JointSettings)
        ):
            write_joint(world, slot, cython.address(it.settings), it.enabled)
        set_joint_flags(world, slot, it.enabled, it.collides)
        old[0] = it


def carrier_slot(level: LevelRef, found: MemberRef) -> cython.int:
    """The slot of a body, or of the one that carries a loose collider. Otherwise -1."""
    if found and found.kind == COLLIDER_MEMBER:
        body: cython.int = level.world.colliders[found.slot].body
        return body if level.bodies[body].handle == 0 else -1
    return found.slot if found and found.kind == BODY_MEMBER else -1


def request_exclusion(
    level: LevelRef, a: cython.int, b: cython.int, excluded: cython.bint
) -> cython.void:
    """Keep two bodies from colliding, or let them again. A joint may exclude the pair too."""
    index: cython.int = (
        level.exclusions.size() - 1 if is_excluded(cython.address(level.world), a, b) else -1
    )
    while index >= 0 and (
        level.exclusions[index].a != min(a, b) or level.exclusions[index].b != max(a, b)
    ):
        index -= 1
    if excluded == (index >= 0):
        return
    if excluded:
        level.exclusions.add().a = min(a, b)
        level.exclusions[level.exclusions.size() - 1].b = max(a, b)
    else:
        level.exclusions.remove(level.exclusions.ref(index))
    exclude_pair(cython.address(level.world), a, b, excluded)


def read_exclusions(level: LevelRef, pairs: ValueRef, slots: IntsRef) -> cython.void:
    """Append the two body slots of each pair."""
    if pairs and pairs.kind != LIST_VALUE and (pairs.kind != NUMBERS_VALUE or pairs.count > 0):
        fail(pairs, " must be a list of pairs of ids")
    pair: ValueRef = first_item(pairs)
    while pair and not has_failed(pair):
        if pair.kind != LIST_VALUE or pair.count != 2:
            fail(pair, " must be two ids")
            return
        a: cython.int = carrier_slot(level, named_member(level, first_item(pair), -1))
        b: cython.int = carrier_slot(level, named_member(level, next_item(first_item(pair)), -1))
        if min(a, b) < 0 or a == b:
            fail(pair, " must be two different bodies or loose colliders")
        slots.append(a)
        slots.append(b)
        pair = next_item(pair)
