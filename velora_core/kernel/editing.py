"""Changes to a world between steps. Pairs that they invalidate are dropped at the next step."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Pose, quat, splat3
from cython.cimports.velora_core.kernel.bodies.activation import (
    propagate_waking,
    reset_sleep_timers,
    wake,
)
from cython.cimports.velora_core.kernel.bodies.integration import apply_axis_locks, set_pose
from cython.cimports.velora_core.kernel.bodies.joint_graph import wake_jointed_bodies
from cython.cimports.velora_core.kernel.collision.aabbs import (
    renew_colliders,
)
from cython.cimports.velora_core.kernel.collision.broad_phase import drop_changed_pairs
from cython.cimports.velora_core.kernel.collision.broad_phase_trees import (
    insert_proxy,
    remove_proxy,
)
from cython.cimports.velora_core.kernel.geometry.types import CUSTOM, PLANE, ShapeRef
from cython.cimports.velora_core.kernel.islands.sleep import put_to_sleep
from cython.cimports.velora_core.kernel.state.bodies import (
    AT_TARGET,
    DYNAMIC,
    HAS_TARGET,
    KINEMATIC,
    NO_TARGET,
    STATIC,
    Body,
    BodyRef,
    ColliderRef,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.bodies import NO_FLOOR


def create_body(world: WorldRef) -> cython.int:
    """Add a static body at the origin, with no colliders. Returns its slot."""
    slot: cython.int = world.bodies.size()
    blank: Body = world.bodies.add()[0]
    if world.free_bodies.size() > 0:
        world.bodies.pop()
        slot = world.free_bodies.pop()
    blank.kind = STATIC
    blank.first_collider = -1
    blank.pose.rotation = quat(splat3(0), 1)
    blank.linear_factor = blank.angular_factor = splat3(1)
    blank.floor, blank.glue_scale = NO_FLOOR, 1
    blank.previous = blank.target = blank.pose
    reset_sleep_timers(cython.address(blank))
    world.bodies[slot] = blank
    world.body_order.append(slot)
    return slot


def destroy_body(world: WorldRef, slot: cython.int) -> cython.void:
    """Free the slot of a body that has no colliders left."""
    place: cython.int = world.body_order.size() - 1
    while world.body_order[place] != slot:
        place -= 1
    world.body_order.remove(world.body_order.ref(place))
    world.bodies[slot].kind = STATIC
    world.bodies[slot].awake = False
    world.free_bodies.append(slot)
    world.bonds.outdated |= world.bodies[slot].was_bonded
    world.awake_outdated = True
    world.character_slots_outdated |= world.bodies[slot].is_character
    for place in world.character_slots:
        if world.characters[place].held == slot + 1:
            world.characters[place].held = 0


def create_collider(world: WorldRef, body: cython.int, shape: ShapeRef) -> cython.int:
    """Returns its slot. The caller sets its pose, material and filter, and calls `refresh_body`."""
    if world.free_colliders.size() == 0:
        world.free_colliders.append(world.colliders.size())
        world.colliders.add()
        world.solver_colliders.add()
    slot: cython.int = world.free_colliders.pop()
    collider: ColliderRef = world.colliders.ref(slot)
    collider.shape = shape[0]
    collider.local.rotation = quat(splat3(0), 1)
    collider.body = collider.owner = body
    collider.next = world.bodies[body].first_collider
    collider.serial = world.next_serial
    world.next_serial += 1
    world.bodies[body].first_collider = slot
    collider.event_mask, collider.crumbling = 0, 0
    insert_proxy(world, slot)
    return slot


def destroy_collider(world: WorldRef, slot: cython.int) -> cython.void:
    collider: ColliderRef = world.colliders.ref(slot)
    body: BodyRef = world.bodies.ref(collider.body)
    holder: cython.p_int = cython.address(body.first_collider)
    while holder[0] != slot:
        holder = cython.address(world.colliders[holder[0]].next)
    holder[0] = collider.next
    remove_proxy(world, slot)
    world.triggers_listed &= not collider.trigger
    # A sleeping body that has never been stepped has no contacts to be woken through, so wake it by
    # its AABB.
    other: cython.int
    for other in world.new_colliders:
        new_collider: ColliderRef = world.colliders.ref(other)
        if (
            new_collider.body >= 0
            and new_collider.body != collider.body
            and new_collider.swept_aabb.overlaps(collider.swept_aabb)
        ):
            wake(world, world.bodies.ref(new_collider.body))
    _drop_character_contacts(world, slot)
    collider.body = -1
    collider.changed = world.edited = True
    world.free_colliders.append(slot)


def _drop_character_contacts(world: WorldRef, slot: cython.int) -> cython.void:
    """Remove the characters' references to a collider that is being destroyed."""
    index: cython.int
    for index in world.character_slots:
        if world.characters[index].ground == slot:
            world.characters[index].ground = -1
    for index in range(world.character_contacts.size() - 1, -1, -1):
        if slot in (world.character_contacts[index].a, world.character_contacts[index].b):
            world.character_contacts.remove(world.character_contacts.ref(index))


def refresh_body(world: WorldRef, body: BodyRef) -> cython.void:
    """Call after a change to a body's pose, kind, mass or colliders. Its contacts are dropped."""
    set_pose(world, body, body.pose)
    body.radius = 0
    slot: cython.int = body.first_collider
    while slot >= 0:
        collider: ColliderRef = world.colliders.ref(slot)
        world.has_custom_shapes |= collider.shape.kind == CUSTOM
        if collider.shape.kind != PLANE:
            reach: float = (
                collider.local.apply(collider.shape.inside) - body.local_center
            ).length()
            body.radius = max(body.radius, reach + collider.shape.radius + collider.shape.rounding)
        collider.changed = world.edited = True
        slot = collider.next
    renew_colliders(world, body)
    world.bonds.outdated |= body.bonds > 0
    if body.joints > 0 and body.kind != DYNAMIC:
        wake_jointed_bodies(world, body)


def change_kind(world: WorldRef, body: BodyRef, kind: cython.int) -> cython.void:
    before: cython.int = body.kind
    slot: cython.int = body.first_collider if (kind == STATIC) != (before == STATIC) else -1
    while slot >= 0:
        body.kind = before
        remove_proxy(world, slot)
        body.kind = kind
        insert_proxy(world, slot)
        slot = world.colliders[slot].next
    body.kind = kind
    body.on_floor, body.delay = False, 0
    apply_axis_locks(body)
    body.awake = kind != STATIC
    body.target_mode = NO_TARGET
    reset_sleep_timers(body)
    body.force = body.torque = splat3(0)
    if kind == STATIC:
        body.velocity = body.angular_velocity = splat3(0)
        body.previous = body.pose
    world.awake_outdated = True
    refresh_body(world, body)


def teleport(world: WorldRef, body: BodyRef, pose: Pose) -> cython.void:
    body.pose = body.previous = pose
    body.on_floor, body.delay = False, 0
    if body.target_mode == HAS_TARGET:
        body.target_mode = AT_TARGET
    wake(world, body)
    refresh_body(world, body)


def flush_edits(world: WorldRef) -> cython.void:
    """Drop invalid pairs and propagate waking now, as the next step would begin by doing."""
    drop_changed_pairs(world)
    propagate_waking(world)


def force_sleep(world: WorldRef, body: BodyRef) -> cython.void:
    # A pending edit would wake it again at the next step, unless saving flushed that edit first.
    # Flushing here makes the result the same whether or not the world is saved.
    if world.pairs.size() + world.joint_edges.size() > 0:
        flush_edits(world)
    put_to_sleep(world, body)


def set_moving(world: WorldRef, body: BodyRef) -> cython.void:
    """Call when a body has been given a velocity or a target."""
    wake(world, body)
    if body.kind == KINEMATIC and not body.awake:
        body.awake = world.awake_outdated = True
