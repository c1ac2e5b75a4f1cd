"""Joints to plain data and back. JSON has no infinity, so null stands for it."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import fields as fields_of
from reprlib import repr as brief
from typing import Any

from .._base import checks as check
from .._errors import InvalidWorldError
from .._joints.frame_joints import (
    ConeTwistJoint,
    FixedJoint,
    FrameJoint,
    GlueJoint,
    HingeJoint,
    SixDofJoint,
    SliderJoint,
)
from .._joints.point_joints import DistanceJoint, TargetJoint
from .._joints.values import JointDrive, JointFrame, OrientationDrive
from .._world.body import RigidBody
from .._world.handle import handle_of
from .._world.joint import Joint
from .records import Record, extras_of, present, required, typed

_SHARED = ("id", "name", "enabled", "collide_connected", "break_force", "break_torque")
_FRAMES = ("frame_a", "frame_b")
_FRICTIONS = ("friction", "linear_friction")
_SETTINGS: dict[type[Joint], tuple[str, ...]] = {
    FixedJoint: _FRAMES,
    GlueJoint: (
        *_FRAMES,
        "area",
        "strength",
        "shear_strength",
        "compression_strength",
        "toughness",
    ),
    HingeJoint: (*_FRAMES, "limits", "motor", "friction"),
    SliderJoint: (*_FRAMES, "limits", "motor", "linear_friction"),
    ConeTwistJoint: (
        *_FRAMES,
        "swing_limit",
        "twist_limits",
        "friction",
        "orientation_drive",
        "max_gap",
    ),
    SixDofJoint: (
        *(*_FRAMES, *_FRICTIONS, "linear", "angular"),
        *("linear_drives", "angular_drives", "orientation_drive"),
    ),
    DistanceJoint: ("anchor_a", "anchor_b", "length", "compliance", "slack", "damping"),
    TargetJoint: (
        *("anchor", "position", "rotation", "velocity", "angular_velocity", "turns"),
        *("frequency", "turn_frequency", "damping_ratio", "max_force", "max_torque"),
    ),
}
_KINDS = {kind.type: kind for kind in _SETTINGS}
_NEEDED = (*_FRAMES, "area", "strength")


def keys_of_joints() -> dict[str, tuple[str, ...]]:
    """For each type of joint, the keys that its record may have besides "type"."""
    common = ("body_a", "body_b", "extras", *_SHARED)
    return {
        kind.type: (*common, *names, *["whole_turns"] * issubclass(kind, FrameJoint))
        for kind, names in _SETTINGS.items()
    }


def plain_value(value: Any) -> Any:
    if isinstance(value, JointFrame):
        return {"position": list(value.position), "rotation": list(value.rotation)}
    if isinstance(value, JointDrive | OrientationDrive):
        record = {field.name: plain_value(getattr(value, field.name)) for field in fields_of(value)}
        # Infinite damping cannot be written as null, which there means that none was given.
        return record | ({"damping": check.LARGEST_LOAD} if value.damping == math.inf else {})
    if isinstance(value, tuple):
        return [plain_value(part) for part in value]
    return None if isinstance(value, float) and math.isinf(value) else value


def joint_record(joint: Joint) -> Record:
    names = next((own for kind, own in _SETTINGS.items() if isinstance(joint, kind)), None)
    if names is None:
        raise InvalidWorldError(f"{joint!r} is of an unknown kind, which cannot be saved")
    record: Record = {
        "type": joint.type,
        "body_a": joint.body_a.id,
        "body_b": None if joint.body_b is None else joint.body_b.id,
    }
    record |= {name: plain_value(getattr(joint, name)) for name in (*_SHARED, *names)}
    record |= extras_of(joint)
    if isinstance(joint, GlueJoint) and joint.shear_strength == math.inf:
        record["shear_strength"] = check.LARGEST_LOAD  # null means the same as `strength`
    if isinstance(joint, ConeTwistJoint) and joint.max_gap == math.inf:
        del record["max_gap"]
    if isinstance(joint, FrameJoint):
        return record | {"whole_turns": round(handle_of(joint).approximate_twist() / math.tau)}
    return record


def _null_as_infinity(value: Any, _: str) -> Any:
    return math.inf if value is None else value


def _limits(value: Any, _: str) -> Any:
    if not isinstance(value, list) or len(value) != 2:
        return value
    return -math.inf if value[0] is None else value[0], _null_as_infinity(value[1], "")


def _frame(value: Any, what: str) -> Any:
    return JointFrame(**present(typed(value, what, dict), JointFrame._fields))


def _drive(value: Any, what: str) -> Any:
    if value is None:
        return None
    kind = OrientationDrive if what == "orientation_drive" else JointDrive
    return kind(**_arguments(typed(value, what, dict), [field.name for field in fields_of(kind)]))


def _each(read: Callable[[Any, str], Any]) -> Callable[[Any, str], Any]:
    return lambda value, what: [read(part, what) for part in typed(value, what, list)]


_READERS: dict[str, Callable[[Any, str], Any]] = {
    **dict.fromkeys(("break_force", "break_torque", "max_force", "max_torque"), _null_as_infinity),
    **dict.fromkeys(("strength", "compression_strength", "max_gap"), _null_as_infinity),
    **dict.fromkeys(_FRAMES, _frame),
    **dict.fromkeys(("limits", "twist_limits"), _limits),
    **dict.fromkeys(("linear", "angular"), _each(_limits)),
    **dict.fromkeys(("motor", "orientation_drive"), _drive),
    **dict.fromkeys(("linear_drives", "angular_drives"), _each(_drive)),
}


def _arguments(record: Record, names: list[str]) -> Record:
    return {name: read_value(value, name) for name, value in present(record, names).items()}


def _body(id: object, what: str, bodies: Mapping[str | None, RigidBody]) -> RigidBody:
    if (body := bodies.get(typed(id, what, str))) is None:
        raise InvalidWorldError(f"{what}: no body has the id {brief(id)}")
    return body


def read_joint(record: Record, bodies: Mapping[Any, RigidBody]) -> Joint:
    kind: Any = _KINDS[check.choice(required(record, "type"), "type", _KINDS)]
    ends = [_body(required(record, "body_a"), "body_a", bodies)]
    if record.get("body_b") is not None:
        if kind is TargetJoint:
            raise InvalidWorldError("a target joint has no body_b")
        ends.append(_body(record["body_b"], "body_b", bodies))
    for name in _SETTINGS[kind]:
        if name in _NEEDED:
            required(record, name)
    turns = check.integer(record.get("whole_turns", 0), "whole_turns", -(2**40), 2**40)
    joint: Joint = kind(*ends, **_arguments(record, [*_SHARED, *_SETTINGS[kind], "extras"]))
    handle_of(joint).last_twist = turns * math.tau
    return joint


def read_value(value: Any, name: str) -> Any:
    """One setting of a joint, as its attribute takes it."""
    return _READERS[name](value, name) if name in _READERS else value
