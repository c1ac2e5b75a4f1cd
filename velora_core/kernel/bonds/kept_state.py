"""What glue keeps between steps: each joint's load, and how far broken pieces may overlap."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Quat, Vec6, vec3, vec6
from cython.cimports.velora_core.kernel.state.bodies import BodyRef
from cython.cimports.velora_core.kernel.state.joints import JointRef
from cython.cimports.velora_core.kernel.state.world import WorldRef


def bond_load(joint: JointRef) -> Vec6:
    """The force and the torque on a glue joint's second body, in the joint's frame."""
    return vec6(
        vec3(joint.cache[0], joint.cache[1], joint.cache[2]),
        vec3(joint.cache[3], joint.cache[4], joint.cache[5]),
    )


def set_bond_load(joint: JointRef, load: Vec6) -> cython.void:
    axis: cython.int
    for axis in range(3):
        joint.cache[axis], joint.cache[3 + axis] = load.linear.at(axis), load.angular.at(axis)


def update_bond_force(world: WorldRef, joint: JointRef) -> cython.void:
    """Set an intact glue joint's `force` and `torque`, which a step does not."""
    if joint.bond_serial and not joint.broken and not world.has_backend:
        rotation: Quat = world.bodies[joint.b].pose.rotation * joint.frame_b.rotation
        joint.force = rotation.apply(bond_load(joint).linear)
        joint.torque = rotation.apply(bond_load(joint).angular)


def crumble(world: WorldRef, body: BodyRef, depth: float) -> cython.void:
    """Raise the `crumbling` of its colliders to `depth`."""
    body.is_debris |= depth > 0
    slot: cython.int = body.first_collider
    while slot >= 0:
        world.colliders[slot].crumbling = max(world.colliders[slot].crumbling, depth)
        slot = world.colliders[slot].next
