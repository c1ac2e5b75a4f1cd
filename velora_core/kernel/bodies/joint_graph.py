"""Joints as edges between bodies: which are active, and which bodies they wake."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Vec3
from cython.cimports.velora_core.kernel.bodies.activation import (
    union_bodies,
    update_body_flags,
    wake,
)
from cython.cimports.velora_core.kernel.bodies.integration import update_kinematic_velocity
from cython.cimports.velora_core.kernel.bodies.pair_keys import body_pair_key
from cython.cimports.velora_core.kernel.state.bodies import (
    AWAKE,
    AWAKE_DYNAMIC,
    DYNAMIC,
    KINEMATIC,
    BodyRef,
)
from cython.cimports.velora_core.kernel.state.characters import GROUNDED, CharacterRef
from cython.cimports.velora_core.kernel.state.joints import JointEdgeRef, JointRef
from cython.cimports.velora_core.kernel.state.world import WorldRef


def body_at(world: WorldRef, slot: cython.int) -> BodyRef:
    """The body in a joint's slot, where -1 is the world."""
    return world.bodies.ref(slot) if slot >= 0 else cython.address(world.fixed_body)


def are_jointed(world: WorldRef, a: cython.int, b: cython.int) -> cython.bint:
    return world.jointed_pairs.find(body_pair_key(a, b)) != cython.NULL


def towing_velocity(world: WorldRef, slot: cython.int) -> Vec3:
    """The velocity that joints see. For a character it includes its own walking.

    Contacts see a character move only with its ground: see character/character_step.py.
    """
    if not world.bodies[slot].is_character:
        return world.bodies[slot].velocity
    character: CharacterRef = world.characters.ref(slot)
    return character.velocity + character.ground_velocity * (character.ground_state == GROUNDED)


def is_towing(world: WorldRef, slot: cython.int) -> cython.bint:
    """Whether it is a moving kinematic body, which pulls on its joints."""
    body: BodyRef = body_at(world, slot)
    if body.kind != KINEMATIC or not body.awake:
        return False
    return (
        towing_velocity(world, slot).length_squared() + body.angular_velocity.length_squared() > 0
    )


def wake_joint(world: WorldRef, joint: JointRef) -> cython.void:
    wake(world, body_at(world, joint.a))
    wake(world, body_at(world, joint.b))


def wake_jointed_bodies(world: WorldRef, body: BodyRef) -> cython.void:
    index: cython.int
    for index in range(world.joint_edges.size()):
        edge: JointEdgeRef = world.joint_edges.ref(index)
        if edge.enabled and (world.bodies.ref(edge.a) == body or world.bodies.ref(edge.b) == body):
            wake_joint(world, world.joints.ref(edge.joint))


def wake_connected(world: WorldRef) -> cython.void:
    """Wake the sleeping bodies that are jointed to a moving one."""
    if world.joint_edges.size() == 0 or world.awake.size() == 0:
        return
    update_body_flags(world)
    index: cython.int
    for index in range(world.joint_edges.size()):
        edge: JointEdgeRef = world.joint_edges.ref(index)
        if edge.enabled and (world.body_flags[edge.a] ^ world.body_flags[edge.b]) & AWAKE:
            slot: cython.int = edge.a if world.body_flags[edge.a] else edge.b
            body: BodyRef = world.bodies.ref(slot)
            if body.kind == KINEMATIC and not body.is_character:
                update_kinematic_velocity(world, body)
            other: BodyRef = world.bodies.ref(edge.a + edge.b - slot)
            if body.kind == DYNAMIC or is_towing(world, slot):
                wake(world, other)


def list_active_joints(world: WorldRef) -> cython.void:
    """Fill `world.active_joints`, and union the dynamic bodies of each for the island search."""
    world.active_joints.clear()
    index: cython.int
    for index in range(world.joint_edges.size()):
        edge: JointEdgeRef = world.joint_edges.ref(index)
        if edge.enabled and (world.body_flags[edge.a] | world.body_flags[edge.b]) & AWAKE_DYNAMIC:
            world.active_joints.append(edge.joint)
            if world.body_flags[edge.a] & world.body_flags[edge.b] & AWAKE_DYNAMIC:
                union_bodies(world, edge.a, edge.b)
