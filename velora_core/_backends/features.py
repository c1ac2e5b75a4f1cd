"""The features that a backend may support, and which of them each member of a world needs.

Backends list what they can do, not what they cannot, so one that was written before a feature
existed refuses it.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from types import MappingProxyType

from .._joints.frame_joints import ConeTwistJoint, HingeJoint, SixDofJoint
from .._joints.point_joints import DistanceJoint, TargetJoint
from .._world.backend_protocol import BodySpec
from .._world.body import RigidBody
from .._world.collider import Collider
from .._world.collider_shapes import BuiltInCollider
from .._world.custom_shapes import BUILT_IN_SHAPES
from .._world.event_signals import event_mask
from .._world.handle import handle_of
from .._world.joint import Joint
from .._world.world import World
from .joint_definition import FREE, LOCKED, definition_of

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
        "bounce_threshold": "a bounce_threshold other than None or 1",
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
# Features that the `Backend` protocol cannot express, so that no backend has them.
BUILT_IN_ONLY = {
    "custom": "custom shapes",
    "stands": "characters or bodies that stand",
    "rolls": "rolls=True",
    "surface_velocity": "a surface_velocity",
    "floor": "a floor; add a PlaneCollider",
    "events": "collision or trigger events",
    "contacts": "contacts, is_grounded, ground_collider or standing_on",
    "profile": "a profile of the step",
    "solver": "a choice of solver",
}


def _names_if(**wanted: object) -> Iterator[str]:
    """The names of the keywords whose values are true."""
    return (name for name, needed in wanted.items() if needed)


def world_needs(world: World) -> Iterator[str]:
    return _names_if(
        floor=world.floor is not None,
        drag=world.drag,
        bounce_threshold=world.bounce_threshold not in (None, 1),
    )


def listener_needs(body: RigidBody, colliders: Iterable[Collider]) -> Iterator[str]:
    signals = (handle_of(body).signals, *(handle_of(part).signals for part in colliders))
    return _names_if(events=any(map(event_mask, signals)))


def body_needs(body: RigidBody, spec: BodySpec) -> Iterator[str]:
    if spec.type == "dynamic":
        yield from _names_if(
            stands=body.stands,
            rolls=body.rolls,
            floor=body.floor is not None,
            drag=spec.drag or spec.angular_drag,
            locks=spec.lock_position or spec.lock_rotation,
            own_gravity=spec.gravity_scale != 1 or any(spec.own_gravity),
        )
    yield from _names_if(stands=handle_of(body).character, kinematic=spec.type == "kinematic")
    for part in spec.colliders:
        yield part.collider.shape if isinstance(part.collider, BuiltInCollider) else "custom"
        yield from _names_if(
            restitution=part.restitution,
            rolling_resistance=part.rolling_resistance,
            surface_velocity=any(part.collider.surface_velocity),
            layers=part.collider.collides_with or not part.layers,
        )


def load_needs(joint: Joint) -> Iterator[str]:
    yield "joint_loads"
    if not isinstance(joint, DistanceJoint):
        definition = definition_of(joint)
        yield from _names_if(
            limit_loads=any(definition.cone) or set(definition.ranges) - {FREE, LOCKED}
        )


def joint_needs(joint: Joint) -> Iterator[str]:
    if min(joint.break_force, joint.break_torque) < math.inf:
        yield from load_needs(joint)
    if isinstance(joint, DistanceJoint):
        kinds = ("spring", "bungee") if joint.compliance else ("rod", "rope")
        yield kinds[joint.slack]
        return
    yield joint.type
    definition = definition_of(joint)
    yield from _names_if(
        orientation_drive=definition.slerp_gains.max_force,
        joint_friction=any(definition.friction),
    )
    if isinstance(joint, TargetJoint):
        return
    limited = [span not in (FREE, LOCKED) for span in definition.ranges]
    driven = [drive.gains.max_force > 0 for drive in definition.drives]
    yield from _names_if(limits=any(limited), drives=any(driven))
    angles = [end for span in definition.ranges[3:] if span != FREE for end in span]
    if isinstance(joint, ConeTwistJoint):
        cone = joint.swing_limit
        oval = isinstance(cone, tuple) and cone[0] != cone[1]
        yield from _names_if(swing_limit=cone is not None, oval_swing_limit=oval)
    if isinstance(joint, HingeJoint | SixDofJoint):
        springs = [
            drive
            for drive in definition.drives[3:]
            if drive.gains.stiffness or drive.gains.omega_squared
        ]
        angles += [drive.target for drive in springs]
        turning = sum(span != LOCKED for span in definition.ranges[3:])
        ball = turning == 3 and not any(limited[3:] + driven[3:])
        yield from _names_if(mixed_angles=turning > 1 and not ball)
    yield from _names_if(whole_turns=any(abs(angle) >= math.pi for angle in angles))
