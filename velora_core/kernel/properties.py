"""Sets and reads the properties of a world, a body and a collider, and wakes what that disturbs."""

import cython
from cython.cimports.libc.stdint import uint32_t
from cython.cimports.velora_core.kernel.base.algebra import Pose, Sym3, Vec3, splat3, vec3
from cython.cimports.velora_core.kernel.bodies.activation import wake
from cython.cimports.velora_core.kernel.bodies.integration import (
    apply_axis_locks,
    clamp_speeds,
    world_inverse_inertia,
)
from cython.cimports.velora_core.kernel.collision.aabbs import update_solver_collider
from cython.cimports.velora_core.kernel.collision.filters import is_excluded, set_excluded
from cython.cimports.velora_core.kernel.editing import (
    change_kind,
    force_sleep,
    refresh_body,
    set_moving,
    teleport,
)
from cython.cimports.velora_core.kernel.geometry.series import PI, quat_exp, quat_log
from cython.cimports.velora_core.kernel.geometry.shapes import rotation_from_y
from cython.cimports.velora_core.kernel.geometry.solids import conditioned_inertia, inverted_inertia
from cython.cimports.velora_core.kernel.geometry.types import ShapeRef
from cython.cimports.velora_core.kernel.joints.editing import destroy_joint, enable_joint
from cython.cimports.velora_core.kernel.state.bodies import (
    DYNAMIC,
    HAS_TARGET,
    KINEMATIC,
    NO_TARGET,
    STATIC,
    BodyRef,
    ColliderRef,
)
from cython.cimports.velora_core.kernel.state.characters import AIRBORNE, CharacterRef
from cython.cimports.velora_core.kernel.state.events import PHASES
from cython.cimports.velora_core.kernel.state.joints import JointRef
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.bodies import NO_FLOOR
from cython.cimports.velora_core.kernel.tolerances.inputs import LARGEST_STATE, MIN_INERTIA


def set_world_gravity(world: WorldRef, gravity: Vec3) -> cython.void:
    slot: cython.int
    if (gravity - world.gravity).length_squared() > 0:
        for slot in world.body_order:
            wake(world, world.bodies.ref(slot))
    world.gravity = gravity


def exclude_pair(
    world: WorldRef, a: cython.int, b: cython.int, excluded: cython.bint
) -> cython.void:
    """Add or remove one reason for two bodies not to collide."""
    before: cython.bint = is_excluded(world, a, b)
    set_excluded(world, a, b, excluded)
    if is_excluded(world, a, b) != before:
        # Dropping one body's contacts is enough. Prefer the dynamic one: a floor's would wake all
        # that is on it.
        body: BodyRef = world.bodies.ref(b if world.bodies[b].kind < world.bodies[a].kind else a)
        wake(world, body)
        refresh_body(world, body)


def set_joint_flags(
    world: WorldRef, slot: cython.int, enabled: cython.bint, collides: cython.bint
) -> cython.void:
    joint: JointRef = world.joints.ref(slot)
    enable_joint(world, slot, enabled)
    excludes: cython.bint = enabled and not collides and joint.a >= 0 and not joint.bond_serial
    if excludes != joint.excludes:
        joint.excludes = excludes
        exclude_pair(world, joint.a, joint.b, excludes)


def remove_joint(world: WorldRef, slot: cython.int) -> cython.void:
    """Its slot keeps its last force and torque until it is used again."""
    joint: JointRef = world.joints.ref(slot)
    force: Vec3 = joint.force
    torque: Vec3 = joint.torque
    if joint.excludes:
        exclude_pair(world, joint.a, joint.b, False)
    destroy_joint(world, slot)
    joint.force, joint.torque = force, torque


def shape_pose(pose: Pose, axis: cython.int) -> Pose:
    """The pose of a shape that stands along y, for a collider that stands along `axis`."""
    if axis != 1:
        pose.rotation = pose.rotation * rotation_from_y(axis)
    return pose


def place_collider(collider: ColliderRef, shape: ShapeRef, center: Vec3, pose: Pose) -> cython.void:
    collider.shape, collider.local = shape[0], pose
    collider.local.position = pose.apply(center)


def set_material(
    world: WorldRef, slot: cython.int, material: Vec3, velocity: Vec3, axis: cython.int
) -> cython.void:
    """`material` is the friction, the restitution and the rolling resistance."""
    collider: ColliderRef = world.colliders.ref(slot)
    collider.friction, collider.restitution = material.x, material.y
    collider.rolling_resistance = material.z
    collider.surface_velocity = rotation_from_y(axis).apply_inverse(velocity) + splat3(0)
    collider.material_changed = world.edited = True
    update_solver_collider(world, slot)


def set_filter(
    world: WorldRef,
    slot: cython.int,
    layers: uint32_t,
    collides_with: uint32_t,
    trigger: cython.bint,
) -> cython.void:
    collider: ColliderRef = world.colliders.ref(slot)
    world.triggers_listed &= not (trigger or collider.trigger)
    collider.layers, collider.collides_with, collider.trigger = layers, collides_with, trigger


def is_usable_inertia(inertia: Sym3) -> cython.bint:
    return MIN_INERTIA <= inertia.xx + inertia.yy + inertia.zz <= LARGEST_STATE


def set_mass(body: BodyRef, mass: float, center: Vec3, inertia: Sym3) -> cython.void:
    body.mass, body.local_center = mass, center
    body.inertia = body.inverse_inertia = inertia
    if is_usable_inertia(inertia):
        body.inertia = conditioned_inertia(inertia)
        body.inverse_inertia = inverted_inertia(body.inertia)
    body.shape_changes += 1


def set_kind(
    world: WorldRef, slot: cython.int, kind: cython.int, stands: cython.bint
) -> cython.void:
    """Also call this after a change to its mass or its colliders."""
    body: BodyRef = world.bodies.ref(slot)
    if (stands and kind == DYNAMIC) != body.is_character:
        _switch_character(world, slot)
    # To the solver, a body that stands is kinematic.
    kind = KINEMATIC if body.is_character else kind
    if kind != body.kind:
        change_kind(world, body, kind)
    else:
        wake(world, body)
        refresh_body(world, body)


def _switch_character(world: WorldRef, slot: cython.int) -> cython.void:
    body: BodyRef = world.bodies.ref(slot)
    body.is_character, body.ground_body = not body.is_character, 0
    world.character_slots_outdated = True
    world.characters.resize(max(world.characters.size(), slot + 1))
    world.characters.reset(slot)
    world.characters[slot].ground, world.characters[slot].just_placed = -1, True
    # List it at once, so that removing its ground before the next step clears its reference.
    world.character_slots.append(slot)


def set_standing(
    world: WorldRef, slot: cython.int, step_height: float, snap_distance: float, strength: float
) -> cython.void:
    if world.bodies[slot].is_character:
        character: CharacterRef = world.characters.ref(slot)
        character.step_height, character.snap_distance = step_height, snap_distance
        character.strength = strength


def set_response(
    world: WorldRef, body: BodyRef, drag: float, angular_drag: float, can_sleep: cython.bint
) -> cython.void:
    if not can_sleep:
        wake(world, body)
    body.drag, body.angular_drag, body.can_sleep = drag, angular_drag, can_sleep


def set_body_gravity(world: WorldRef, body: BodyRef, scale: float, own: Vec3) -> cython.void:
    if scale != body.gravity_scale or (own - body.own_gravity).length_squared() > 0:
        wake(world, body)
    body.gravity_scale, body.own_gravity = scale, own


def set_glue_scale(world: WorldRef, body: BodyRef, scale: float) -> cython.void:
    if scale < body.glue_scale and body.bonds > 0:
        wake(world, body)
    body.glue_scale = scale


def set_ground(
    world: WorldRef, body: BodyRef, height: float, rolls: cython.bint, slope_limit: float
) -> cython.void:
    """`height` is that of its floor, or NO_FLOOR. `slope_limit` is in degrees."""
    if height != body.floor:
        wake(world, body)
        body.on_floor = False
    body.floor, body.rolls = height, rolls
    # The w of a rotation by twice the limit is the limit's cosine. The margin lets a ramp built at
    # exactly the limit count, however its normal was rounded.
    body.min_ground_cosine = quat_exp(vec3(slope_limit * (PI / 90), 0, 0)).w - 1e-5
    world.needs_ground |= rolls or height > NO_FLOOR


def set_locks(world: WorldRef, body: BodyRef, linear: Vec3, angular: Vec3) -> cython.void:
    """Each vector has 0 for a locked axis, and 1 for a free one."""
    if ((linear - body.linear_factor).abs() + (angular - body.angular_factor).abs()).length() > 0:
        wake(world, body)
    body.linear_factor, body.angular_factor = linear, angular
    body.rotation_locked = angular.length_squared() < 3
    body.locked = body.rotation_locked or linear.length_squared() < 3
    apply_axis_locks(body)


def interpolated_pose(body: BodyRef, fraction: float) -> Pose:
    """Within the last step. It turns about the centre of mass, so its origin follows an arc."""
    start: Vec3 = body.previous.apply(body.local_center)
    delta_rotation: Vec3 = quat_log(body.pose.rotation * body.previous.rotation.inverse())
    pose: Pose
    pose.rotation = quat_exp(delta_rotation * fraction) * body.previous.rotation
    pose.position = start + (body.center - start) * fraction
    pose.position -= pose.rotation.apply(body.local_center)
    return pose


def place_body(world: WorldRef, slot: cython.int, pose: Pose) -> cython.void:
    """Teleport it. A character that is only rotated keeps its ground and its previous position."""
    body: BodyRef = world.bodies.ref(slot)
    if body.is_character:
        if (pose.position - body.pose.position).length_squared() == 0:
            body.pose, body.previous.rotation = pose, pose.rotation
            refresh_body(world, body)
            return
        character: CharacterRef = world.characters.ref(slot)
        character.ground_state, character.ground = AIRBORNE, -1
        character.ground_velocity, character.just_placed = splat3(0), True
        character.knockback = splat3(0)
    teleport(world, body, pose)


def aim_body(world: WorldRef, body: BodyRef, pose: Pose, in_one_step: cython.bint) -> cython.bint:
    """Give a kinematic body a target pose. Returns False for any other body, or a character."""
    if body.kind != KINEMATIC or body.is_character:
        return False
    body.target, body.target_mode, body.in_one_step = pose, HAS_TARGET, in_one_step
    set_moving(world, body)
    return True


def set_velocities(world: WorldRef, body: BodyRef, linear: Vec3, angular: Vec3) -> cython.void:
    if body.kind != STATIC:
        body.velocity, body.angular_velocity = linear, angular
        apply_axis_locks(body)
        body.target_mode = NO_TARGET
        set_moving(world, body)


def add_load(
    world: WorldRef, body: BodyRef, force: Vec3, torque: Vec3, wakes: cython.bint
) -> cython.void:
    """Push it during the next step. Without `wakes`, a sleeping body is left alone."""
    takes: cython.bint = body.is_character or (body.kind == DYNAMIC and (wakes or body.awake))
    if takes and force.length_squared() + torque.length_squared() > 0:
        wake(world, body)
        body.force += force
        body.torque += torque


def add_impulse(world: WorldRef, body: BodyRef, linear: Vec3, angular: Vec3) -> cython.void:
    takes: cython.bint = body.is_character or body.kind == DYNAMIC
    if takes and linear.length_squared() + angular.length_squared() > 0:
        wake(world, body)
        body.velocity += linear * (1 / body.mass)
        if not body.is_character:
            body.angular_velocity += world_inverse_inertia(body).apply(angular)
        apply_axis_locks(body)
        clamp_speeds(body)


def is_asleep(body: BodyRef) -> cython.bint:
    return body.kind == DYNAMIC and not body.awake


def set_sleeping(world: WorldRef, body: BodyRef, sleeping: cython.bint) -> cython.void:
    if not (sleeping and body.can_sleep):
        wake(world, body)
    elif body.kind == DYNAMIC:
        force_sleep(world, body)


def listen_to_world(world: WorldRef, own: cython.int, anyone: cython.int) -> cython.void:
    """`own` is the world's event mask, and `anyone` is the union of that and every collider's."""
    collisions: cython.bint = (anyone & 7) != 0
    triggers: cython.bint = (anyone >> PHASES) != 0
    world.collisions.outdated |= own != world.event_mask or collisions != world.collisions.active
    world.overlaps.outdated |= own != world.event_mask or triggers != world.overlaps.active
    world.event_mask, world.collisions.active, world.overlaps.active = own, collisions, triggers
