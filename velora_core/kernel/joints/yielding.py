"""The load at which an island's joints yield, because animation asks for what they cannot give.

Between two kinematic bodies that move apart, every pass adds to a chain's tension and nothing takes
it away. The chain would soon vibrate sideways faster than any substep can follow, and explode. So
a joint has a *yield load*, far above any that its island's weight, momentum and drives explain.
Past that it opens like a damper (viscoplasticity, after Duvaut and Lions). The gaps even out along
the chain, store no energy, and close when they can.

Once a joint has opened, the island is *torn*. Its own speed then no longer counts towards the yield
load, or the thrashing of its parts would raise the load that drives it.
"""

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.velora_core.kernel.base.algebra import AABB, Vec3, empty_aabb
from cython.cimports.velora_core.kernel.bodies.integration import acceleration_of
from cython.cimports.velora_core.kernel.bodies.joint_graph import body_at, towing_velocity
from cython.cimports.velora_core.kernel.islands.islands import is_awake_kinematic, island_body
from cython.cimports.velora_core.kernel.joints.batches import BALL_JOINT
from cython.cimports.velora_core.kernel.state.bodies import KINEMATIC, BodyRef
from cython.cimports.velora_core.kernel.state.contacts import PairRef
from cython.cimports.velora_core.kernel.state.joints import (
    AXES,
    CACHED_DRIVES,
    CACHED_FRICTION,
    CACHED_SLERP_DRIVE,
    TWIST,
    GainsRef,
    JointRef,
)
from cython.cimports.velora_core.kernel.state.solver import IslandRef
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.joints import (
    MAX_JOINT_SIZE,
    TORN_GAP,
    TORN_YIELD_SCALE,
    UNBOUNDED,
    YIELD_ARM,
    YIELD_PER_APPLIED_FORCE,
    YIELD_PER_JOINT_LOAD,
    YIELD_PER_MOMENTUM,
)
from cython.cimports.velora_core.kernel.tolerances.solver import PUSH_OUT_SPEED


def find_yield_load(world: WorldRef, island: IslandRef) -> cython.void:
    """Set the island's `yield_force` and `yield_torque`."""
    mass: float = 0
    squared_accelerations: float = 0  # this and the next are weighted by mass
    squared_speeds: float = 0
    radius: float = 0
    centers: AABB = empty_aabb()
    index: cython.int
    for index in range(island.body_count):
        body: BodyRef = island_body(world, island, index)
        mass += body.mass
        arm: float = body.radius if body.radius > 0 else MAX_JOINT_SIZE
        squared_accelerations += body.mass * acceleration_of(world, body).length_squared()
        if body.torque.length_squared() > 0:
            squared_accelerations += body.torque.length_squared() / (body.mass * arm * arm)
        squared_speeds += body.mass * (
            body.velocity.length_squared() + body.angular_velocity.length_squared() * arm * arm
        )
        radius, centers = max(radius, arm), centers.including(body.center)
    extent: float = centers.size().length() + 2 * radius
    speed: float = PUSH_OUT_SPEED * sqrt(radius)
    island.is_torn = island.substep_level > 0 and _is_torn(world, island)
    if not island.is_torn:
        speed += sqrt(squared_speeds / mass)
    if island.is_driven:
        speed += _driving_speed(world, island, extent)
    island.yield_force = YIELD_PER_APPLIED_FORCE * sqrt(mass * squared_accelerations)
    island.yield_force += YIELD_PER_MOMENTUM * mass * speed / world.dt
    if island.is_torn:
        island.yield_force *= TORN_YIELD_SCALE
    own: float = 0
    for index in range(island.first_joint, island.first_joint + island.joint_count):
        joint: JointRef = world.joints.ref(world.island_joints[index])
        if joint.features != BALL_JOINT:
            own = max(own, _own_load(world, joint))
    island.yield_force += YIELD_PER_JOINT_LOAD * own
    island.yield_torque = island.yield_force * extent * YIELD_ARM


def _is_torn(world: WorldRef, island: IslandRef) -> cython.bint:
    """Whether something may overrule its joints, and one that holds a point has opened."""
    may_be_overruled: cython.bint = island.is_driven
    index: cython.int
    for index in range(island.first_joint, island.first_joint + island.joint_count):
        joint: JointRef = world.joints.ref(world.island_joints[index])
        may_be_overruled |= KINEMATIC in (body_at(world, joint.a).kind, world.bodies[joint.b].kind)
    for index in range(island.joint_count if may_be_overruled else 0):
        joint = world.joints.ref(world.island_joints[island.first_joint + index])
        if joint.features & BALL_JOINT == BALL_JOINT:
            gap: Vec3 = world.bodies[joint.b].pose.apply(joint.frame_b.position)
            gap -= body_at(world, joint.a).pose.apply(joint.frame_a.position)
            if gap.length() > TORN_GAP * _arm_of(world, joint):
                return True
    return False


def _arm_of(world: WorldRef, joint: JointRef) -> float:
    arm: float = MAX_JOINT_SIZE
    if world.bodies[joint.b].radius > 0:
        arm = min(arm, world.bodies[joint.b].radius)
    if body_at(world, joint.a).radius > 0:
        arm = min(arm, body_at(world, joint.a).radius)
    return arm


def is_unlimited_motor(gains: GainsRef) -> cython.bint:
    return min(gains.damping, gains.max_force) >= UNBOUNDED


def _driving_speed(world: WorldRef, island: IslandRef, extent: float) -> float:
    """The greatest speed to which a kinematic body or a motor may bring the island at once."""
    speed: float = 0
    index: cython.int
    axis: cython.int
    for index in range(island.first_pair, island.first_pair + island.pair_count):
        pair: PairRef = world.pairs.ref(world.island_pairs[index])
        speed = max(speed, _kinematic_speed(world, pair.body_a, pair.body_b))
    for index in range(island.first_joint, island.first_joint + island.joint_count):
        joint: JointRef = world.joints.ref(world.island_joints[index])
        if joint.a >= 0:
            speed = max(speed, _kinematic_speed(world, joint.a, joint.b))
        for axis in range(AXES if joint.motorised else 0):
            speed = max(speed, abs(joint.axes[axis].target_rate) * (1 if axis < TWIST else extent))
    return speed


def _kinematic_speed(world: WorldRef, a: cython.int, b: cython.int) -> float:
    """The speed of whichever of the two is kinematic, at the other's centre."""
    if is_awake_kinematic(world, b):
        a, b = b, a
    elif not is_awake_kinematic(world, a):
        return 0
    arm: Vec3 = world.bodies[b].center - world.bodies[a].center
    return (towing_velocity(world, a) + world.bodies[a].angular_velocity.cross(arm)).length()


def _own_load(world: WorldRef, joint: JointRef) -> float:
    """The force of its limited drives and its friction, and the force that must break it."""
    force: float = 0
    torque: float = 0
    axis: cython.int
    for axis in range(AXES):
        load: float = abs(joint.cache[CACHED_FRICTION + axis])
        if not is_unlimited_motor(cython.address(joint.axes[axis].gains)):
            load += abs(joint.cache[CACHED_DRIVES + axis])
        if axis < TWIST:
            force += load
        else:
            torque += load + abs(joint.cache[CACHED_SLERP_DRIVE + axis - TWIST])
    force += joint.strength[0] if joint.strength[0] < UNBOUNDED else 0
    torque += joint.strength[1] if joint.strength[1] < UNBOUNDED else 0
    return force + torque / _arm_of(world, joint)
