"""Reads force fields, animated settings and each body's cues."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate
from typing import Any

import bpy
import numpy as np

from .._channels import deltas
from .._channels.curves import animated_channels, drivers_of
from .._model.description import Body, Clock, Description
from .._model.direction import Cues, Direction, Field
from .._model.problems import Problem, RefusedError, UnusableError
from .._model.spatial import Array
from .._settings.body import body_settings, body_type
from .._settings.members import direction_of, fields_of
from . import timelines
from .keyed import Columns, sample_settings
from .motion import Motion, holders, may_move, sample
from .stage import staged

_KINDS = ("FORCE", "WIND", "VORTEX", "TURBULENCE", "DRAG")
FIELD_FORMS = ("type", "shape", "falloff_type", "z_direction", "seed", "use_absorption")
FIELD_VALUES = (
    *("strength", "flow", "noise", "size", "linear_drag", "quadratic_drag", "apply_to_location"),
    *("falloff_power", "use_min_distance", "distance_min", "use_max_distance", "distance_max"),
    *("radial_falloff", "use_radial_min", "radial_min", "use_radial_max", "radial_max"),
    *("use_gravity_falloff", "use_global_coords"),
)
# Blender shows one stored number under several names, and keys it under the one that was clicked.
FIELD_ALIASES = (
    ("strength", "linear_drag"),
    ("flow", "inflow"),
    ("quadratic_drag", "harmonic_damping"),
    ("size", "rest_length"),
)
_SHORTEST_STEP = 1e-6  # the engine's
# A step is at most this much longer than its neighbour. A jump of 1000 makes a stack hop by 3 cm.
_STEEPEST = 1.25


def directed(scene: bpy.types.Scene, description: Description) -> Description:
    """The description with its direction."""
    clock = description.environment.clock
    frames = clock.step_frames()
    middles = [frame + 0.5 / clock.steps_per_frame for frame in frames]
    problems = [*description.problems, *_unfollowed(scene)]

    gravity = seconds = None
    if timelines.is_keyed(scene, "gravity", "use_gravity"):
        gravity = timelines.gravity_over(scene, middles)
        if not (np.abs(gravity) <= 1e6).all():
            raise RefusedError("The keys of the scene's gravity go beyond a million.")
    if timelines.is_keyed(scene, timelines.SPEED):
        speeds = timelines.setting_over(scene, timelines.SPEED, [clock.first_frame, *middles])
        seconds = _eased(np.maximum(clock.step_seconds * speeds[1:] / speeds[0], _SHORTEST_STEP))
    scale = timelines.setting_over(scene, timelines.FIELD_SCALE, middles)
    fields = tuple(_fields(scene, frames, middles, problems))
    cues = dict(_all_cues(scene, description.bodies, clock, middles, problems))
    direction = Direction(fields, scale, cues, gravity, seconds)
    return replace(description, direction=direction, problems=problems)


def with_first_friction(scene: bpy.types.Scene, level: Description) -> Description:
    """A level has no keys, and must not depend on the frame that is on view."""
    owners = {body.owner for body in level.bodies}
    objects = [obj for obj in scene.objects if obj.animation_data and obj.session_uid in owners]
    objects = [obj for obj in objects if body_type(obj) != "NONE"]
    keyed = sample_settings(
        scene, objects, "velora.friction", [level.environment.clock.first_frame]
    )
    bodies = [
        replace(body, physics=replace(body.physics, friction=float(values[0])))
        if (values := keyed.get(body.owner, {}).get("")) is not None
        else body
        for body in level.bodies
    ]
    return replace(level, bodies=bodies)


def _eased(seconds: Array) -> Array:
    """The same lengths of steps, but that short ones next to long ones are longer."""
    lengths = seconds.tolist()
    for _ in ("forwards", "backwards"):
        lengths = [*accumulate(lengths, lambda last, now: max(now, last / _STEEPEST))][::-1]
    return np.array(lengths)


def _unfollowed(scene: Any) -> Iterator[Problem]:
    driven = {curve.data_path for curve in drivers_of(scene) if not curve.mute}
    for path, _ in animated_channels(scene):
        if path in timelines.PATHS and (path in driven or not timelines.is_keyed(scene, path)):
            label = {timelines.SPEED: "Speed", timelines.FIELD_SCALE: "Fields"}.get(path)
            cause = f"{label or 'Gravity'} has a driver or an NLA strip, which is not followed."
            yield Problem("WARNING", (), cause, "Give it ordinary keyframes instead.")


def _fields(
    scene: bpy.types.Scene, frames: list[float], middles: list[float], problems: list[Problem]
) -> list[Field]:
    objects = fields_of(scene)
    if not objects:
        return []
    motions: dict[int, Motion] = {}
    with deltas.at_rest(scene.objects):
        for moves, times in ((True, frames), (False, frames[:1])):
            if chosen := [obj for obj in objects if may_move(obj) == moves]:
                with staged(scene, chosen) as stage:
                    motions |= sample(stage, chosen, times)
    keyed = sample_settings(scene, objects, "field.", middles)
    fields = []
    for obj in objects:
        try:
            key = obj.session_uid
            fields.append(_field(obj, motions.get(key), keyed.get(key, {})))
            problems += _field_warnings(obj)
        except UnusableError as error:
            problems.append(replace(error.problem(obj.name_full), severity="WARNING"))
    # Sums depend on their order, and a shot must not depend on names.
    return sorted(fields, key=lambda each: (each.kind, each.path[0].tolist(), each.seed))


def _field(obj: Any, motion: Motion | None, keyed: Columns) -> Field:
    settings = obj.field
    if settings.type not in _KINDS:
        label = settings.bl_rna.properties["type"].enum_items[settings.type].name
        raise UnusableError(
            f"Velora has no {label} field.", "Use Force, Wind, Vortex, Turbulence or Drag."
        )
    for names in FIELD_ALIASES:
        keyed = {name: keyed[other] for other in names if other in keyed for name in names} | keyed
    values = {name: keyed.get(name, np.array([getattr(settings, name)])) for name in FIELD_VALUES}
    if motion is None or not all(np.isfinite(each).all() for each in values.values()):
        raise UnusableError(
            "The field's transform or one of its settings is not a finite number.",
            "Type in a new value.",
        )
    forms = settings.type, settings.shape, settings.falloff_type, settings.z_direction
    return Field(*forms, settings.seed, motion.path, values)


def _field_warnings(obj: Any) -> Iterator[Problem]:
    names = (obj.name_full,)
    if obj.field.shape in ("SURFACE", "POINTS"):
        cause = "Its field acts from its origin, and not from its surface or its points."
        yield Problem("WARNING", names, cause, "Set the field's Shape to Point, Line or Plane.")
    if obj.field.use_absorption:
        cause = "Its field goes through obstacles, although Absorption is on."
        yield Problem("WARNING", names, cause, "Limit it with a Max Distance.")
    if any(body_type(each) == "DYNAMIC" for each in (obj, *holders(obj))):
        cause = "Its field stays where you put it, and does not move with the dynamic body."
        yield Problem("WARNING", names, cause, "Put the field on an animated empty.")


def _all_cues(
    scene: bpy.types.Scene,
    bodies: list[Body],
    clock: Clock,
    frames: list[float],
    problems: list[Problem],
) -> Iterator[tuple[int, Cues]]:
    objects = {
        obj.session_uid: obj
        for obj in scene.objects
        if (obj.animation_data or direction_of(obj)) and body_type(obj) != "NONE"
    }
    keyed = sample_settings(scene, list(objects.values()), "velora.friction", frames)
    led = sample_settings(scene, list(objects.values()), "velora.direction.", frames)
    triggers = {body.key for body in bodies if body.physics.is_trigger}
    for body in bodies:
        if (obj := objects.get(body.owner)) is None:
            continue
        cues = Cues(friction=keyed.get(body.owner, {}).get(""))
        if body.type == "dynamic" and (direction_of(obj) or body.owner in led):
            settings, found = body_settings(obj).direction, led.get(body.owner, {})
            cues = replace(
                cues,
                follow=_unless_default(settings, "follow_strength", found),
                field_weight=_unless_default(settings, "field_weight", found),
            )
            cues = _with_return(cues, settings, body, clock, problems)
            cues = _with_trigger(cues, settings, body, triggers, problems)
        yield body.key, cues


def _unless_default(settings: Any, name: str, keyed: Columns) -> Array | None:
    default = settings.bl_rna.properties[name].default
    values = keyed.get(name, np.array([getattr(settings, name)]))
    values = np.where(np.isfinite(values), values, default)
    return None if (values == default).all() else values


def _with_return(
    cues: Cues, settings: Any, body: Body, clock: Clock, problems: list[Problem]
) -> Cues:
    if not settings.use_return:
        return cues
    step = round(clock.step_at(settings.return_frame))
    if step <= body.release_step:
        cause = "Its return frame is not after it is let go, so it does not return."
        problems.append(
            Problem("WARNING", (body.subject,), cause, "Set Return At to a later frame.")
        )
        return cues
    steps = settings.return_duration * clock.steps_per_frame
    return replace(cues, return_step=step, return_steps=steps)


def _with_trigger(
    cues: Cues, settings: Any, body: Body, triggers: set[int], problems: list[Problem]
) -> Cues:
    trigger = settings.wake_trigger
    if trigger is None:
        return cues
    if trigger.session_uid not in triggers:
        cause = f'It does not wait for "{trigger.name_full}", which is no Trigger of this scene.'
        fix = "Set that object's Type to Trigger, or clear Wait For."
        problems.append(Problem("WARNING", (body.subject,), cause, fix))
        return cues
    return replace(cues, trigger=trigger.session_uid, is_tripwire=settings.wake_when == "ENTERED")
