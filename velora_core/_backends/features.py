"""What each thing in a world asks of a backend.

Backends list what they can do, not what they cannot, so one that was written before a feature
existed refuses it.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from types import MappingProxyType
from typing import TYPE_CHECKING

from .._custom.registry import BUILT_IN_SHAPES
from .._joints.frame_joints import ConeTwistJoint, HingeJoint, SixDofJoint
from .._joints.point_joints import DistanceJoint, TargetJoint
from .._world.collider_shapes import BuiltInCollider
from .._world.joint_definition import FREE, LOCKED

if TYPE_CHECKING:
    from .._world.backend_protocol import BodySpec
    from .._world.body import RigidBody
    from .._world.collider import Collider
    from .._world.joint import Joint
    from .._world.world import World

_JOINTS = ("fixed", "hinge", "slider", "cone_twist", "six_dof", "glue", "target")
FEATURES = MappingProxyType(
    {shape: f"{shape} colliders" for shape in BUILT_IN_SHAPES}
    | {joint: f"{joint} joints" for joint in _JOINTS}
    | {
        "kinematic": "kinematic bodies",
        "drag": "drag or angular_drag",
        "locks": "lock_position or lock_rotation",
        "own_gravity": "a body's own gravity or gravity_scale",
        "restitution": "restitution",
        "bounce_threshold": "a bounce_threshold other than 1",
        "rolling_resistance": "rolling_resistance, which round colliders have unless it is 0",
        "layers": "collides_with",
        "rod": "a DistanceJoint that is a rod",
        "rope": "a DistanceJoint with slack",
        "spring": "a DistanceJoint with compliance",
        "bungee": "a DistanceJoint with both slack and compliance",
        "limits": "joint limits",
        "drives": "joint motors and drives",
        "swing_limit": "a swing_limit",
        "oval_swing_limit": "a swing_limit of two angles",
        "whole_turns": "an angular limit or target of half a turn or more",
        "mixed_angles": "a SixDofJoint that turns about two axes, or three with limits or drives",
        "orientation_drive": "an orientation_drive, or a TargetJoint that turns",
        "joint_friction": "friction in a joint",
        "joint_loads": "a joint's force, torque, break_force or break_torque",
        "limit_loads": "the force, torque or breaking of a joint that has limits",
    }
)
# The protocol has no place for these.
BUILT_IN_ONLY = {
    "custom": "custom shapes",
    "stands": "characters or bodies that stand",
    "rolls": "rolls=True",
    "floor": "a floor; add a PlaneCollider",
    "events": "collision or trigger events",
    "contacts": "contacts, is_grounded, ground_collider or standing_on",
    "profile": "a profile of the step",
    "solver": "a choice of solver",
}


def _those(**wanted: object) -> Iterator[str]:
    return (name for name, needed in wanted.items() if needed)


def world_needs(world: World) -> Iterator[str]:
    return _those(
        floor=world.floor is not None, drag=world.drag, bounce_threshold=world.bounce_threshold != 1
    )


def listener_needs(body: RigidBody, colliders: Iterable[Collider]) -> Iterator[str]:
    heard = (body._signals, *(collider._signals for collider in colliders))
    return _those(events=any(signals and signals._mask() for signals in heard))


def body_needs(body: RigidBody, spec: BodySpec) -> Iterator[str]:
    if spec.type == "dynamic":
        yield from _those(
            stands=body.stands,
            rolls=body.rolls,
            floor=body.floor is not None,
            drag=spec.drag or spec.angular_drag,
            locks=spec.lock_position or spec.lock_rotation,
            own_gravity=spec.gravity_scale != 1 or any(spec.own_gravity),
        )
    yield from _those(stands=body._character, kinematic=spec.type == "kinematic")
    for part in spec.colliders:
        yield part.collider.shape if isinstance(part.collider, BuiltInCollider) else "custom"
        yield from _those(
            restitution=part.restitution,
            rolling_resistance=part.rolling_resistance,
            layers=part.collider.collides_with or not part.layers,
        )


def load_needs(joint: Joint) -> Iterator[str]:
    yield "joint_loads"
    if not isinstance(joint, DistanceJoint):
        plan = joint._plan()
        yield from _those(limit_loads=any(plan.cone) or set(plan.ranges) - {FREE, LOCKED})


def joint_needs(joint: Joint) -> Iterator[str]:
    if min(joint.break_force, joint.break_torque) < math.inf:
        yield from load_needs(joint)
    if isinstance(joint, DistanceJoint):
        kinds = ("spring", "bungee") if joint.compliance else ("rod", "rope")
        yield kinds[joint.slack]
        return
    yield joint.type
    plan = joint._plan()
    yield from _those(orientation_drive=plan.turning.gains.most, joint_friction=any(plan.friction))
    if isinstance(joint, TargetJoint):
        return
    limited = [span not in (FREE, LOCKED) for span in plan.ranges]
    driven = [pull.gains.most > 0 for pull in plan.drives]
    yield from _those(limits=any(limited), drives=any(driven))
    angles = [end for span in plan.ranges[3:] if span != FREE for end in span]
    if isinstance(joint, ConeTwistJoint):
        cone = joint.swing_limit
        oval = isinstance(cone, tuple) and cone[0] != cone[1]
        yield from _those(swing_limit=cone is not None, oval_swing_limit=oval)
    if isinstance(joint, HingeJoint | SixDofJoint):
        springs = [pull for pull in plan.drives[3:] if pull.gains.stiffness or pull.gains.pitch]
        angles += [pull.target for pull in springs]
        turning = sum(span != LOCKED for span in plan.ranges[3:])
        ball = turning == 3 and not any(limited[3:] + driven[3:])
        yield from _those(mixed_angles=turning > 1 and not ball)
    yield from _those(whole_turns=any(abs(angle) >= math.pi for angle in angles))
