"""Reads the joints between bodies that have been read."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import fields, replace
from typing import Any

import bpy
import numpy as np

from ..._bpy_helpers.curves import changing_paths
from ..._model import spatial
from ..._model.description import Body, Clock
from ..._model.joints import AXES_OF, DISTANCE_KINDS, Axis, Joint, JointSettings
from ..._model.problems import Problem, UnusableError
from ..._model.spatial import Array
from ..._settings.body import body_settings, body_type
from ..._settings.common import SETTINGS_VERSION
from ..._settings.members import cable_of, fracture_of
from ..animation.keyed_settings import Columns, sample_settings
from ..animation.motion import TRANSFORM_PATHS, Motion
from ..checks import newer_settings

_AXIS_FIELDS = [each.name for each in fields(Axis)]
_JOINT_FIELDS = [each.name for each in fields(JointSettings) if each.name not in AXES_OF["SIX_DOF"]]
_ORIGIN = np.array([0.0, 0.0, 0.0, *spatial.IDENTITY])


def read_settings(group: Any) -> JointSettings:
    """Return a joint's settings as they are at the current frame."""
    values = {name: getattr(group, name) for name in _JOINT_FIELDS}
    for name in AXES_OF.get(group.type, ()):
        stored = getattr(group, name)
        values[name] = Axis(**{field: getattr(stored, field) for field in _AXIS_FIELDS})
        if group.type != "SIX_DOF":
            values[name] = replace(values[name], lock=False)
    return JointSettings(**values)


def markers_of(joints: list[bpy.types.Object]) -> set[bpy.types.Object]:
    """Return the objects whose transforms the joints need: their own objects and end markers."""
    ends = (body_settings(obj).joint.end for obj in joints)
    return {*joints, *(end for end in ends if end)}


class JointReader:
    def __init__(
        self,
        scene: bpy.types.Scene,
        objects: list[bpy.types.Object],
        motions: Mapping[int, Motion | None],
        clock: Clock,
        with_animation: bool,
    ) -> None:
        """`motions` must include the objects that `markers_of` returns."""
        self._motions, self._clock = motions, clock
        self._present = {obj.session_uid for obj in scene.objects}
        frames = clock.step_frames(with_animation)
        self._keyed = sample_settings(scene, objects, "velora.joint.", frames)

    def read(self, obj: bpy.types.Object, bodies: Mapping[int, Body]) -> Joint:
        """Read one joint. Its anchors are computed from the poses at the first frame."""
        group = body_settings(obj).joint
        if group.body is None:
            raise UnusableError("The joint has no Body, or it was deleted.", "Choose its Body.")
        if group.base is None and group.base_name:
            raise _missing_body_error(group.base_name)
        if group.body == group.base:
            fix = "Choose another under Attached To, or empty that for the world."
            raise UnusableError("The joint has the same body twice.", fix)
        place = self._place(obj)
        is_distance = group.type in DISTANCE_KINDS
        end = place if not is_distance else self._place(group.end) if group.end else None
        if end is None and _has_parts(group.body):
            end = self._place(group.body)
        body = self._body(group.body, bodies, end)
        base = self._body(group.base, bodies, place) if group.base else None
        on_body = _ORIGIN if end is None else spatial.relative(body.path[0], end)
        on_base = spatial.relative(base.path[0], place) if base else place
        settings = self._settings(group, self._keyed.get(obj.session_uid, {}))
        keys = body.key, base.key if base else None
        return Joint(obj.name_full, group.type, *keys, on_body, on_base, settings)

    def _body(self, obj: bpy.types.Object, bodies: Mapping[int, Body], near: Array | None) -> Body:
        """Return an object's body. Of pieces or segments, that is the one nearest to a pose."""
        if obj.session_uid not in self._present:
            raise _missing_body_error(obj.name_full)
        if body_type(obj) == "NONE":
            cause = f'The joint holds "{obj.name_full}", which is not a body.'
            raise UnusableError(cause, "Give that object a Velora Type.")
        if near is not None and obj.session_uid not in bodies and _has_parts(obj):
            pieces = [body for body in bodies.values() if body.owner == obj.session_uid]
            if pieces:
                return min(pieces, key=lambda body: math.dist(body.path[0, :3], near[:3]))
        if obj.session_uid not in bodies and obj.session_uid in (b.owner for b in bodies.values()):
            cause = f'The joint holds "{obj.name_full}", whose instances are separate bodies.'
            raise UnusableError(cause, "Set its Instances to One Body.")
        if obj.session_uid not in bodies:
            cause = f'The joint holds "{obj.name_full}", which cannot be simulated.'
            raise UnusableError(cause, "See to that body's problem first.")
        return bodies[obj.session_uid]

    def _place(self, obj: bpy.types.Object) -> Array:
        motion = self._motions.get(obj.session_uid)
        if motion is None:
            cause = "The joint's place is not a finite number."
            raise UnusableError(cause, "Reset its location, rotation and scale.")
        return np.asarray(motion.path[0])

    def _settings(self, group: Any, keyed: Columns) -> tuple[JointSettings, ...]:
        first, axes = read_settings(group), AXES_OF.get(group.type, ())
        columns = {
            path: column
            for path, column in keyed.items()
            if path.rpartition(".")[0] in ("", *axes)
            and (group.type == "SIX_DOF" or not path.endswith(".lock"))
        }
        for name in axes:
            if first.axis(name).drive != "MOTOR":
                first = _changed(first, {f"{name}.target_velocity": 0.0})
                columns.pop(f"{name}.target_velocity", None)
            if first.axis(name).drive == "SERVO" and f"{name}.target_position" in columns:
                speeds = _slopes(columns[f"{name}.target_position"]) / self._clock.step_seconds
                columns[f"{name}.target_velocity"] = speeds

        steps = [0]
        if columns:
            table = np.array(list(columns.values()), dtype=np.float64)
            steps += (np.flatnonzero((table[:, 1:] != table[:, :-1]).any(axis=0)) + 1).tolist()
        found: list[JointSettings] = []
        for step in steps:
            found += found[-1:] * (step - len(found))
            found.append(_changed(first, {path: v[step].item() for path, v in columns.items()}))
            when = f" at frame {self._clock.frame_at(step):.0f}" if step else ""
            _require_valid(found[-1], axes, when)
        return tuple(found)


def check_joint(
    obj: bpy.types.Object, joint: Joint, bodies: Mapping[int, Body]
) -> Iterator[Problem]:
    if body_settings(obj).stored.version > SETTINGS_VERSION:
        yield newer_settings(obj.name_full)
    if all(bodies[key].type != "dynamic" for key in (joint.body, joint.base) if key is not None):
        cause = "The joint holds no dynamic body, so it does nothing."
        yield Problem("NOTICE", (joint.name,), cause, "Make one of its bodies Dynamic.")
    is_keyed = any(path.startswith(TRANSFORM_PATHS) for path in changing_paths(obj))
    if is_keyed and body_type(obj) == "NONE":
        cause = "The joint's empty is animated, but only its place at the first frame counts."
        fix = "Attach the joint to an Animated body, and animate that."
        yield Problem("WARNING", (joint.name,), cause, fix)


def _has_parts(obj: bpy.types.Object) -> bool:
    return bool(fracture_of(obj) or cable_of(obj))


def _missing_body_error(name: str) -> UnusableError:
    cause = f'The joint\'s body "{name}" is missing from the scene.'
    return UnusableError(cause, "Choose another, or delete the joint.")


def _changed(settings: JointSettings, values: dict[str, Any]) -> JointSettings:
    for path, value in values.items():
        name, _, field = path.partition(".")
        part: Any = replace(settings.axis(name), **{field: value}) if field else value
        settings = replace(settings, **{name: part})
    return settings


def _slopes(values: Array) -> Array:
    """Return the change per step, as a feed-forward velocity that keeps a servo from lagging.

    It is the median of three neighbouring differences, so a discontinuity gives no velocity.
    """
    ahead = np.diff(values, append=values[-1])
    before = np.diff(values, prepend=2 * values[0] - values[min(1, len(values) - 1)])
    after = np.append(ahead[1:], 0.0)
    return np.asarray(np.median([before, ahead, after], axis=0))


def _require_valid(settings: JointSettings, axes: tuple[str, ...], when: str) -> None:
    parts = [settings, *map(settings.axis, axes)]
    numbers = (value for part in parts for value in vars(part).values() if type(value) is float)
    if not all(map(math.isfinite, numbers)):
        cause = f"A setting of the joint is not a finite number{when}."
        raise UnusableError(cause, "Type in a new value.")
    for name in axes:
        limits = settings.axis(name).limits
        if limits and limits[0] > limits[1]:
            way = "about" if name.startswith("angular") else "along"
            cause = f"The joint's limits {way} {name[-1].upper()} are inverted{when}."
            raise UnusableError(cause, "Make Lower no greater than Upper.")
