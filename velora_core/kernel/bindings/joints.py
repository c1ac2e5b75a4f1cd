"""Makes joints, writes their settings, and reads back their state. They are addressed by slot."""

from typing import Any

import cython
from cython.cimports.velora_core.kernel.base.algebra import quat
from cython.cimports.velora_core.kernel.bindings.records import Record
from cython.cimports.velora_core.kernel.bindings.simulation import Simulation
from cython.cimports.velora_core.kernel.bindings.values import (
    from_pose,
    from_vector,
    to_vector,
)
from cython.cimports.velora_core.kernel.bonds.kept_state import update_bond_force
from cython.cimports.velora_core.kernel.joints.editing import (
    create_joint,
)
from cython.cimports.velora_core.kernel.joints.swing_twist import expected_twist, swing_twist_angles
from cython.cimports.velora_core.kernel.properties import remove_joint, set_joint_flags
from cython.cimports.velora_core.kernel.records.joint_definitions import (
    define_joint,
    twist_axis_of,
    write_joint,
)
from cython.cimports.velora_core.kernel.records.joints import read_new_joint
from cython.cimports.velora_core.kernel.state.joints import (
    AXES,
    CACHE_SIZE,
    Joint,
    JointRef,
    JointSettings,
)


def add(simulation: Simulation, base: cython.int, moving: cython.int, is_bond: bool) -> int:
    return int(create_joint(simulation.world(), base, moving, is_bond))


def remove(simulation: Simulation, slot: cython.int) -> None:
    remove_joint(simulation.world(), slot)


def set_flags(simulation: Simulation, slot: cython.int, enabled: bool, collides: bool) -> None:
    set_joint_flags(simulation.world(), slot, enabled, collides)


def settings_of(given: Any, has_second_body: cython.bint) -> JointSettings:
    record: Record = Record(given)
    settings: JointSettings = read_new_joint(record.root(), has_second_body)
    record.require_valid()
    return settings


def write(simulation: Simulation, slot: cython.int, given: Any, wakes: bool) -> None:
    """`given` is its whole record."""
    settings: JointSettings = settings_of(given, simulation.world().joints[slot].a >= 0)
    write_joint(simulation.world(), slot, cython.address(settings), wakes)


def twist_axis(given: Any) -> int:
    settings: JointSettings = settings_of(given, False)
    return int(twist_axis_of(cython.address(settings)))


def definition(given: Any, has_second_body: bool) -> dict[str, Any]:
    """A joint in the solver's terms. Axes and gains are dictionaries of their structs' fields."""
    settings: JointSettings = settings_of(given, has_second_body)
    joint: Joint
    define_joint(cython.address(settings), cython.address(joint))
    index: cython.int
    return {
        "form": joint.form,
        "frames": (from_pose(joint.frame_a), from_pose(joint.frame_b)),
        "axes": [joint.axes[index] for index in range(AXES)],
        "slerp_drive": joint.slerp_drive,
        "cone": (joint.cone[0], joint.cone[1]),
        "friction": (joint.friction[0], joint.friction[1]),
    }


def loads(simulation: Simulation, slot: cython.int) -> Any:
    joint: JointRef = simulation.world().joints.ref(slot)
    update_bond_force(simulation.world(), joint)
    return from_vector(joint.force), from_vector(joint.torque)


def break_energy(simulation: Simulation, slot: cython.int) -> float:
    return simulation.world().joints[slot].energy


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
    update_bond_force(simulation.world(), joint)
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
