"""Converts Blender's rigid body constraints to Velora joints on the same objects.

Blender measures linear travel as that of Object 2 relative to Object 1. Its angles and motors have
the opposite sign, except for a piston's angle. A Velora joint's Body is Object 2, so those values
are negated.

- Angle limits beyond 180° wrap as in Blender. A hinge's range moves by whole turns. On other types
  each end does, so 0° to 360° is locked.
- A range of a whole turn, or a lower limit above the upper, is no limit.
- Disable Collisions also holds while the joint is off or broken.
- Max Impulse becomes a force or a torque of the same value, which is how Blender 4.5 applies it.
- A spring of the 2.7 type keeps its stiffness, and gets no damping, since below 1 that has no
  effect.
- A breaking threshold is an impulse within one substep. At another step rate a joint bears the same
  blow and more steady load, or the reverse.
- Keys are copied into the same action, and those of a checkbox move one frame earlier. Drivers and
  curve modifiers become constant keys.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._bpy_helpers.curves import (
    animated_channels,
    copy_keys,
    curves_of,
    drivers_of,
    holders_of,
    user_curves,
)
from .._model.problems import Problem
from .._reading.animation.keyed_settings import sample_settings
from .._reading.environment import read_environment
from .._settings.assemblies import compound_of
from .._settings.body import body_settings, body_type
from .._settings.members import joint_type
from .._settings.scene import scene_settings
from .keys import assign_by_frame
from .notices import Membership, linked_problems, outsider_notice
from .springs import spring_limits

_OLD, _NEW = "rigid_body_constraint.", "velora.joint."
_LIMITS = (f"{_OLD}limit_", f"{_OLD}use_limit_")
_KINDS = {"FIXED": "FIXED", "POINT": "BALL", "HINGE": "HINGE", "SLIDER": "SLIDER"}
_EVERY_AXIS = [(way, axis) for way in ("lin", "ang") for axis in "xyz"]
_LIMITED = {
    "HINGE": [("ang", "z")],
    "SLIDER": [("lin", "x")],
    "PISTON": [("lin", "x"), ("ang", "x")],
    "GENERIC": _EVERY_AXIS,
    "GENERIC_SPRING": _EVERY_AXIS,
}
_GROUPS = {"lin": "linear", "ang": "angular"}
# F-curve modifiers that do not depend on the scale of the values, and so can be copied unchanged.
_SCALE_FREE = {"CYCLES", "STEPPED"}
# In steps per second. A higher rate would cost more time than matching Blender's breaking is worth.
_MAX_STEP_RATE = 480
_ANGLE_ROUNDING = 1e-5  # float32 rounding error, in radians


@dataclass(frozen=True)
class _PropertyMap:
    """Maps a constraint's property to a joint's: new = min(old, maximum) * factor."""

    old: str
    new: str
    factor: float | None = None  # None for a boolean
    maximum: float = math.inf  # Blender clamps the value to this

    def converted(self, values: Any) -> Any:
        if self.factor is None:
            return values
        return np.minimum(values, self.maximum) * self.factor + 0.0


def convert_constraints(scene: Any, members: Membership) -> tuple[int, list[Problem]]:
    """Convert the constraints that are not Velora joints yet.

    Return their count and the problems.
    """
    waiting = [o for o in scene.objects if o.rigid_body_constraint and joint_type(o) == "NONE"]
    rate, problems = _match_step_rate(scene, waiting)
    count, is_strict = 0, members.is_in_use
    for obj in waiting:
        old, names = obj.rigid_body_constraint, (obj.name_full,)
        if not all(map(_is_whole_body, (old.object1, old.object2))) or old.object1 == old.object2:
            cause = (
                "The constraint lacks a rigid body, so Blender ignored it. It was not converted."
            )
            problems.append(Problem("WARNING", names, cause, "Give it both, and convert again."))
            continue
        is_ignored = is_strict and obj not in members.constraints
        if obj not in members.constraints:
            fix = f"Turn the joint's Enabled {'on to use it' if is_ignored else 'off if need be'}."
            problems.append(outsider_notice(obj, is_ignored, fix))
        problems += linked_problems(obj)
        findings = _convert(scene, obj, rate, is_ignored)
        problems += [Problem("WARNING", names, *finding) for finding in findings]
        count += 1
    return count, problems


def _is_whole_body(obj: Any) -> bool:
    return bool(obj and obj.rigid_body and body_type(obj) != "NONE" and not compound_of(obj))


def _substep_rate(scene: Any) -> float:
    """Return the number of Blender's substeps per simulated second."""
    world, fps = scene.rigidbody_world, scene.render.fps / scene.render.fps_base
    return float(fps * (world.substeps_per_frame / max(world.time_scale, 1e-3) if world else 10))


def _match_step_rate(scene: Any, objects: list[Any]) -> tuple[float, list[Problem]]:
    """Raise Step Rate to Blender's if joints can break, and return a rate in 1/s and the problems.

    Blender's breaking threshold is an impulse per step, so force = impulse * rate. A steady load is
    spread over the steps while an impact falls into one, so both break a joint as they did in
    Blender only if the step lengths match. Otherwise the higher rate is returned, so that no joint
    becomes weaker.
    """
    settings, theirs = scene_settings(scene), _substep_rate(scene)
    names = tuple(
        obj.name_full
        for obj in objects
        if obj.rigid_body_constraint.use_breaking
        or (f"{_OLD}use_breaking", 0) in animated_channels(obj)
    )
    problems = []
    if names and settings.step_rate < min(round(theirs), _MAX_STEP_RATE):
        settings.step_rate = min(round(theirs), _MAX_STEP_RATE)
        cause = f"Step Rate was raised to {settings.step_rate}, for joints to break as in Blender."
        problems.append(Problem("NOTICE", (), cause, "At a lower rate they bear harder blows."))
    ours = 1 / read_environment(scene).clock.step_seconds
    if names and not math.isclose(ours, theirs, rel_tol=0.05):
        load = "steady load" if ours > theirs else "blow"
        times = max(ours / theirs, theirs / ours)
        cause = f"It bears {times:.2g} times the {load} that it did, as Velora's steps differ."
        problems.append(Problem("NOTICE", names, cause, "Lower its Force and Torque if need be."))
    return max(ours, theirs), problems


def _convert(scene: Any, obj: Any, rate: float, is_ignored: bool) -> Iterator[tuple[str, str]]:
    old = obj.rigid_body_constraint
    joint: Any = body_settings(obj).joint
    joint.type, joint.body, joint.base = _KINDS.get(old.type, "SIX_DOF"), old.object2, old.object1
    joint.collide = "NEVER" if old.disable_collisions else "ALWAYS"
    joint.enabled = False
    mappings = [
        mapping
        for mapping in _property_maps(scene, obj, rate)
        if not (is_ignored and mapping.new == "enabled")
    ]
    for mapping in mappings:
        owner, _, name = mapping.new.rpartition(".")
        value = mapping.converted(getattr(old, mapping.old))
        setattr(getattr(joint, owner) if owner else joint, name, value)

    keyed = {path.removeprefix(_OLD) for path, _ in animated_channels(obj) if path.startswith(_OLD)}
    may_be_off = old.use_breaking or not old.enabled or keyed & {"enabled", "use_breaking"}
    if old.disable_collisions and may_be_off and not is_ignored:
        joint.collide_when_off = False
    for way, letter in _EVERY_AXIS if old.type == "MOTOR" else _LIMITED.get(old.type, ()):
        axis, limit = getattr(joint, f"{_GROUPS[way]}_{letter}"), f"limit_{way}_{letter}"
        axis.lock = False
        if old.type == "MOTOR":
            axis.use_max_force = letter == "x"
        elif not keyed & {f"use_{limit}", f"{limit}_lower", f"{limit}_upper"} and axis.use_limit:
            if way == "ang":
                axis.lower, axis.upper = _wrapped(old.type, axis.lower, axis.upper)
            axis.lock = joint.type == "SIX_DOF" and axis.lower == axis.upper == 0
            # In Blender, lower > upper means no limit. Its angles wrap around, so a range of a full
            # turn is no limit either.
            is_whole_turn = way == "ang" and axis.upper - axis.lower >= math.tau - _ANGLE_ROUNDING
            axis.use_limit = axis.lower <= axis.upper and not is_whole_turn
        if old.type == "GENERIC_SPRING":
            axis.drive = "SPRING"
            if old.spring_type == "SPRING1":
                # This spring type ignores damping below 1. At 1 it stops pushing back.
                is_dead = getattr(old, f"spring_damping_{_spring_axis(way, letter)}") >= 1
                axis.damping = axis.stiffness if is_dead else 0.0
                if is_dead and axis.use_drive:
                    cause = "Blender's spring stayed where it was pushed. Velora's creeps back."
                    yield cause, "Check the Damping of its drive."

    if not _sample_animation(scene, obj, _copy_animation(obj, mappings)):
        cause = "Its action is linked, so its animated settings could not be given keys."
        yield cause, "Make the action local, and key them by hand."
    if any(curve.data_path.startswith(_LIMITS) for curve in user_curves(obj) if not curve.mute):
        yield "Blender ignored the keys on its limits. Velora follows them.", "Check those keys."
    if "disable_collisions" in keyed:
        cause = "Its Disable Collisions is animated, and the first frame's value was taken."
        yield cause, "Use two joints, and key Enabled on each."


def _wrapped(kind: str, lower: float, upper: float) -> tuple[float, float]:
    """Return the angle limits that Blender really applies, as it wraps angles to [-pi, pi].

    A hinge keeps the width of its range and wraps the midpoint. Other types wrap each end.
    """
    if kind == "HINGE":
        middle = (lower + upper) / 2
        return lower - middle + _wrap(middle), upper - middle + _wrap(middle)
    return _wrap(lower), _wrap(upper)


def _wrap(angle: float) -> float:
    if abs(angle) <= math.pi + _ANGLE_ROUNDING:
        return angle
    rest = math.remainder(angle, math.tau)
    return rest if abs(rest) > _ANGLE_ROUNDING else 0.0


def _property_maps(scene: Any, obj: Any, rate: float) -> Iterator[_PropertyMap]:
    old, substep = obj.rigid_body_constraint, 1 / _substep_rate(scene)
    meters = read_environment(scene).meters_per_unit
    # Factors from Blender's units to newtons (force) and newton metres (torque).
    units = {"lin": meters, "ang": meters**2}
    yield _PropertyMap("enabled", "enabled")
    # The threshold is an impulse per step, and applies to both force and torque.
    yield _PropertyMap("breaking_threshold", "break_force", rate * units["lin"])
    yield _PropertyMap("breaking_threshold", "break_torque", rate * units["ang"])
    yield _PropertyMap("use_breaking", "use_break")

    for way, letter in _LIMITED.get(old.type, ()):
        axis, limit = f"{_GROUPS[way]}_{letter}", f"limit_{way}_{letter}"
        is_reversed = way == "ang" and old.type != "PISTON"
        lower, upper, sign = ("upper", "lower", -1.0) if is_reversed else ("lower", "upper", 1.0)
        yield _PropertyMap(f"use_{limit}", f"{axis}.use_limit")
        yield _PropertyMap(f"{limit}_{lower}", f"{axis}.lower", sign)
        yield _PropertyMap(f"{limit}_{upper}", f"{axis}.upper", sign)
        if old.type == "GENERIC_SPRING":
            spring, unit = _spring_axis(way, letter), units[way] if way == "ang" else 1.0
            yield _PropertyMap(f"use_spring_{spring}", f"{axis}.use_drive")
            maximum = math.inf, math.inf
            if old.spring_type == "SPRING2":
                maximum = spring_limits(obj, "xyz".index(letter) if way == "ang" else None, substep)
            yield _PropertyMap(f"spring_stiffness_{spring}", f"{axis}.stiffness", unit, maximum[0])
            if old.spring_type == "SPRING2":
                yield _PropertyMap(f"spring_damping_{spring}", f"{axis}.damping", unit, maximum[1])
    for way, group in _GROUPS.items() if old.type == "MOTOR" else ():
        yield _PropertyMap(f"use_motor_{way}", f"{group}_x.use_drive")
        yield _PropertyMap(f"motor_{way}_target_velocity", f"{group}_x.target_velocity", -1.0)
        # Despite its name, Blender uses this as a force.
        yield _PropertyMap(f"motor_{way}_max_impulse", f"{group}_x.max_force", units[way])


def _spring_axis(way: str, letter: str) -> str:
    return f"ang_{letter}" if way == "ang" else letter


def _copy_animation(obj: Any, mappings: list[_PropertyMap]) -> list[_PropertyMap]:
    """Copy F-curves to the joint's properties, in the same actions.

    Return the mappings whose animation cannot be copied and must be sampled.
    """
    driven = {curve.data_path for curve in drivers_of(obj) if not curve.mute}
    modified = {
        c.data_path for c in user_curves(obj) if {m.type for m in c.modifiers} - _SCALE_FREE
    }
    keyed = {curve.data_path for curve in user_curves(obj)}
    sampled = [
        mapping
        for mapping in mappings
        if _OLD + mapping.old
        in (driven | modified if mapping.maximum == math.inf else driven | keyed)
    ]
    for curves in filter(None, map(curves_of, holders_of(obj))):
        for mapping in mappings:
            source = curves.find(_OLD + mapping.old)
            if (
                source is None
                or source.mute
                or mapping in sampled
                or curves.find(_NEW + mapping.new)
            ):
                continue
            curve = curves.new(_NEW + mapping.new)
            copy_keys(source, curve)
            for key in curve.keyframe_points:
                for point in (key.co, key.handle_left, key.handle_right):
                    # Blender applies a boolean to the step that ends at its frame, so its keys move
                    # one frame earlier.
                    point.x -= mapping.factor is None
                    point.y *= 1.0 if mapping.factor is None else mapping.factor
            curve.update()
    return sampled


def _sample_animation(scene: Any, obj: Any, mappings: list[_PropertyMap]) -> bool:
    """Sample drivers, F-curve modifiers and clamped values into keys.

    Return False if the keys cannot be added.
    """
    if not mappings:
        return True
    clock = read_environment(scene).clock
    frames = [clock.first_frame + frame for frame in range(clock.frame_count + 1)]
    columns = sample_settings(scene, [obj], _OLD, frames).get(obj.session_uid, {})
    were_keyed = [
        assign_by_frame(
            obj,
            _NEW + mapping.new,
            round(clock.first_frame),
            mapping.converted(columns[mapping.old]),
        )
        for mapping in mappings
        if mapping.old in columns
    ]
    return all(were_keyed)
