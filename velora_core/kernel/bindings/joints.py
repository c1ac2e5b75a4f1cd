"""Makes joints, writes their settings, and reads back their state. They are addressed by slot."""

from typing import Any

import cython
from cython.cimports.velora_core.kernel.base.algebra import quat
from cython.cimports.velora_core.kernel.bindings.simulation import Simulation
from cython.cimports.velora_core.kernel.bindings.values import from_vector, to_pose, to_vector
from cython.cimports.velora_core.kernel.bodies.joint_graph import wake_joint
from cython.cimports.velora_core.kernel.joints.editing import (
    create_joint,
    destroy_joint,
    enable_joint,
    refresh_joint,
)
from cython.cimports.velora_core.kernel.joints.swing_twist import expected_twist, swing_twist_angles
from cython.cimports.velora_core.kernel.state.joints import (
    AXES,
    CACHE_SIZE,
    AxisRef,
    GainsRef,
    JointRef,
)
from cython.cimports.velora_core.kernel.tolerances.joints import UNBOUNDED, UNLIMITED


def add_joint(simulation: Simulation, base: cython.int, moving: cython.int) -> int:
    return int(create_joint(simulation.world(), base, moving))


def remove_joint(simulation: Simulation, slot: cython.int) -> None:
    destroy_joint(simulation.world(), slot)


def set_enabled(simulation: Simulation, slot: cython.int, enabled: bool) -> None:
    enable_joint(simulation.world(), slot, enabled)


def write_gains(gains: GainsRef, values: Any) -> cython.int:
    gains.stiffness, gains.damping = min(values[0], UNBOUNDED), min(values[1], UNBOUNDED)
    gains.omega_squared, gains.damping_rate = values[2], values[3]
    gains.min_force, gains.max_force = max(values[4], -UNBOUNDED), min(values[5], UNBOUNDED)
    return 0


def write(simulation: Simulation, slot: cython.int, definition: Any, wakes: bool) -> None:
    """Copy a joint's settings, as the core has translated them into coordinates, to the kernel."""
    joint: JointRef = simulation.world().joints.ref(slot)
    joint.form = definition.form
    joint.frame_a = to_pose(definition.base[0], definition.base[1])
    joint.frame_b = to_pose(definition.moving[0], definition.moving[1])
    index: cython.int
    for index in range(AXES):
        axis: AxisRef = cython.address(joint.axes[index])
        low, high = definition.ranges[index]
        axis.low, axis.high = max(low, -UNLIMITED), min(high, UNLIMITED)
        axis.target, axis.target_rate, gains = definition.drives[index]
        write_gains(cython.address(axis.gains), gains)
    orientation, angular_velocity, gains = definition.slerp_drive
    joint.orientation = quat(to_vector(orientation), orientation[3])
    joint.target_angular_velocity = to_vector(angular_velocity)
    write_gains(cython.address(joint.slerp_drive), gains)
    for index in range(2):
        joint.cone[index] = definition.cone[index]
        joint.friction[index] = definition.friction[index]
        joint.strength[index] = min(definition.strength[index], UNBOUNDED)
        joint.pressure_gain[index] = definition.pressure_gain[index]
    refresh_joint(joint)
    if wakes:
        wake_joint(simulation.world(), joint)


def loads(simulation: Simulation, slot: cython.int) -> Any:
    joint: JointRef = simulation.world().joints.ref(slot)
    return from_vector(joint.force), from_vector(joint.torque)


def angles(rotation: Any, near: float) -> Any:
    return from_vector(swing_twist_angles(quat(to_vector(rotation), rotation[3]), near))


def approximate_twist(simulation: Simulation, slot: cython.int) -> float:
    return expected_twist(simulation.world().joints.ref(slot))


def set_twist(simulation: Simulation, slot: cython.int, twist: float) -> None:
    """Set the twist from which whole turns are counted."""
    simulation.world().joints[slot].twist = twist


def broken_joints(simulation: Simulation) -> list[int]:
    """The joints that broke in the last step."""
    return [
        simulation.state.broken_joints[index]
        for index in range(simulation.world().broken_joints.size())
    ]


def save_joint(simulation: Simulation, slot: cython.int) -> list[float]:
    joint: JointRef = simulation.world().joints.ref(slot)
    numbers = [*from_vector(joint.force), *from_vector(joint.torque), joint.twist, joint.substep]
    index: cython.int
    for index in range(CACHE_SIZE):
        numbers.append(joint.cache[index])
    for index in range(AXES):
        numbers.append(joint.slack[index])
    return numbers


def restore_joint(simulation: Simulation, slot: cython.int, saved: list[float]) -> None:
    if len(saved) != 8 + CACHE_SIZE + AXES:
        raise ValueError("a joint's state is of the wrong length")
    joint: JointRef = simulation.world().joints.ref(slot)
    joint.force, joint.torque = to_vector(saved), to_vector(saved[3:])
    joint.twist, joint.substep = saved[6], saved[7]
    index: cython.int
    for index in range(CACHE_SIZE):
        joint.cache[index] = saved[8 + index]
    for index in range(AXES):
        joint.slack[index] = saved[8 + CACHE_SIZE + index]
