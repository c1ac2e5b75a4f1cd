"""Creating, enabling and destroying joints, and deriving their features from their settings."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import quat, splat3
from cython.cimports.velora_core.kernel.bodies.joint_graph import body_at, wake_joint
from cython.cimports.velora_core.kernel.bodies.pair_keys import body_pair_key
from cython.cimports.velora_core.kernel.collision.aabbs import renew_colliders
from cython.cimports.velora_core.kernel.state.bodies import DYNAMIC, STATIC, BodyRef
from cython.cimports.velora_core.kernel.state.bonds import BondEntryRef
from cython.cimports.velora_core.kernel.state.joints import (
    ANGULAR,
    ANGULAR_AXES,
    ANGULAR_FRICTION,
    AXES,
    BREAKABLE,
    CACHE_SIZE,
    CONE_LIMIT,
    DISTANCE,
    DRIVEN,
    FRAME_AXES,
    LIMITED,
    LINEAR_AXES,
    LINEAR_FRICTION,
    LOCKED,
    RADIAL,
    SLERP_DRIVE,
    SWING_TWIST,
    TWIST,
    AxisRef,
    Joint,
    JointEdgeRef,
    JointRef,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.joints import UNBOUNDED, UNLIMITED


def create_joint(world: WorldRef, a: cython.int, b: cython.int, is_bond: cython.bint) -> cython.int:
    """Add a disabled joint.

    Returns its slot. The caller writes its settings, then calls `refresh_joint`.
    """
    world.fixed_body.kind, world.fixed_body.pose.rotation = STATIC, quat(splat3(0), 1)
    slot: cython.int = world.joints.size()
    blank: Joint = world.joints.add()[0]
    if world.free_joints.size() > 0:
        world.joints.pop()
        slot = world.free_joints.pop()
    blank.a, blank.b = a, b
    world.joints[slot] = blank
    if is_bond:
        world.bonds.last_serial += 1
        entry: BondEntryRef = world.bonds.entries.add()
        entry.joint = slot
        entry.serial = world.joints[slot].bond_serial = world.bonds.last_serial
        _count_bond(body_at(world, a), 1)
        _count_bond(body_at(world, b), 1)
        return slot
    edge: JointEdgeRef = world.joint_edges.add()
    edge.a, edge.b, edge.joint = b if a < 0 else a, b, slot
    body_at(world, a).joints += 1
    body_at(world, b).joints += 1
    return slot


def _count_bond(body: BodyRef, change: cython.int) -> cython.void:
    body.bonds += change
    body.was_bonded = True


def destroy_joint(world: WorldRef, slot: cython.int) -> cython.void:
    joint: JointRef = world.joints.ref(slot)
    world.free_joints.append(slot)
    if joint.bond_serial:
        if not joint.broken:  # otherwise its cluster has been split already
            enable_joint(world, slot, False)
        joint.bond_serial = 0
        _count_bond(body_at(world, joint.a), -1)
        _count_bond(body_at(world, joint.b), -1)
        return
    enable_joint(world, slot, False)
    world.joint_edges.remove(_edge_of(world, slot))
    body_at(world, joint.a).joints -= 1
    body_at(world, joint.b).joints -= 1


def _edge_of(world: WorldRef, slot: cython.int) -> JointEdgeRef:
    place: cython.int = world.joint_edges.size() - 1
    while world.joint_edges[place].joint != slot:
        place -= 1
    return world.joint_edges.ref(place)


def enable_joint(world: WorldRef, slot: cython.int, enabled: cython.bint) -> cython.void:
    joint: JointRef = world.joints.ref(slot)
    if joint.bond_serial:
        if joint.is_bond_enabled == enabled:
            return
        joint.is_bond_enabled, world.bonds.outdated = enabled, True
        if not enabled:
            _release(world, body_at(world, joint.a))
            _release(world, body_at(world, joint.b))
    else:
        edge: JointEdgeRef = _edge_of(world, slot)
        if edge.enabled == enabled:
            return
        edge.enabled = enabled
        if enabled:
            world.jointed_pairs.add_by_key(body_pair_key(edge.a, edge.b))
        else:
            world.jointed_pairs.remove(world.jointed_pairs.find(body_pair_key(edge.a, edge.b)))
    joint.force = joint.torque = splat3(0)
    reset_joint_cache(joint)
    wake_joint(world, joint)


def _release(world: WorldRef, body: BodyRef) -> cython.void:
    if body.kind == DYNAMIC:
        renew_colliders(world, body)


def reset_joint_cache(joint: JointRef) -> cython.void:
    """Discard its warm start and its slack, as if it were new."""
    index: cython.int
    for index in range(CACHE_SIZE):
        joint.cache[index] = 0
    for index in range(8):
        joint.slack[index] = 0
    joint.substep = 0


def refresh_joint(joint: JointRef) -> cython.void:
    """Derive `features` and `motorised`. Call after a change to its settings."""
    features: cython.int = 0
    is_locked_at_angle: cython.bint = False
    joint.motorised = (
        joint.slerp_drive.max_force > 0 and joint.target_angular_velocity.length_squared() > 0
    )
    index: cython.int
    for index in range(AXES):
        axis: AxisRef = cython.address(joint.axes[index])
        if axis.low == axis.high:
            features |= LOCKED << index
            is_locked_at_angle |= index >= TWIST and axis.low != 0
            continue
        if axis.low > -UNLIMITED or axis.high < UNLIMITED:
            features |= LIMITED << index
        if axis.gains.min_force < axis.gains.max_force:
            features |= DRIVEN << index
            joint.motorised |= axis.target_rate != 0
    linear_locked: cython.bint = features & LINEAR_AXES * LOCKED == LINEAR_AXES * LOCKED
    angular_locked: cython.bint = features & ANGULAR_AXES * LOCKED == ANGULAR_AXES * LOCKED
    features |= CONE_LIMIT * (joint.cone[0] > 0)
    if is_locked_at_angle or (
        features & (ANGULAR_AXES * (LOCKED | LIMITED | DRIVEN) | CONE_LIMIT) and not angular_locked
    ):
        features |= SWING_TWIST
    features |= SLERP_DRIVE * (joint.slerp_drive.max_force > 0 and not angular_locked)
    features |= LINEAR_FRICTION * (joint.friction[0] > 0 and not linear_locked)
    features |= ANGULAR_FRICTION * (joint.friction[1] > 0 and not angular_locked)
    features |= ANGULAR * (
        angular_locked or features & (SWING_TWIST | SLERP_DRIVE | ANGULAR_FRICTION) != 0
    )
    features |= BREAKABLE * (min(joint.strength[0], joint.strength[1]) < UNBOUNDED)
    if joint.form == DISTANCE:
        features |= RADIAL
    elif not linear_locked:
        features |= FRAME_AXES
    if (features ^ joint.features) & ~BREAKABLE:
        reset_joint_cache(joint)
    joint.features = features
