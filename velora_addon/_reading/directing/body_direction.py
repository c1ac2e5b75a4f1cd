"""Reads each body's keyed settings, and the directions under `obj.velora.direction`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ..._model.description import Body, Clock, Description, Shape
from ..._model.direction import ANIMATED, FREE, FROZEN, BodyDirection
from ..._model.physics import Physics
from ..._model.problems import Problem
from ..._model.spatial import Array
from ..._settings.body import (
    GLUE_STRENGTH,
    KEYED_NAMES,
    LAYER_NAMES,
    SURFACE_NAMES,
    body_settings,
    body_type,
)
from ..._settings.members import direction_of
from ..animation.keyed_settings import Columns, sample_settings
from ..bodies.physics import layer_numbers

# The engine refuses a mass of zero, which an F-curve can reach.
_MIN_MASS = 1e-6


def with_first_values(scene: bpy.types.Scene, description: Description) -> Description:
    """Return the description with keyed settings at their values of the first frame.

    The properties themselves hold the values of the current frame.
    """
    owners = {body.owner for body in description.bodies}
    objects = [obj for obj in scene.objects if obj.animation_data and obj.session_uid in owners]
    objects = [obj for obj in objects if body_type(obj) != "NONE"]
    keyed = _keyed_numbers(scene, objects, [description.environment.clock.first_frame])
    if not keyed:
        return description

    return replace(description, bodies=[_at_start(body, keyed) for body in description.bodies])


def at_first_frame(scene: bpy.types.Scene, obj: Any, physics: Physics, frame: float) -> Physics:
    """The same for the settings of one object, as those of a dynamic body."""
    body = Body(obj.session_uid, "", "dynamic", Shape("NONE"), physics, np.empty((0, 7)))
    return _at_start(body, _keyed_numbers(scene, [obj], [frame])).physics


def _at_start(body: Body, keyed: dict[int, Columns]) -> Body:
    found = _in_use(keyed.get(body.owner, {}), body)
    values = {name: _as_setting(name, column[0].tolist()) for name, column in found.items()}
    return replace(body, physics=replace(body.physics, **values)) if values else body


def _as_setting(name: str, sample: Any) -> Any:
    if name in LAYER_NAMES:
        return layer_numbers(sample)
    return tuple(sample) if isinstance(sample, list) else float(sample)


def read_body_directions(
    scene: bpy.types.Scene,
    bodies: list[Body],
    clock: Clock,
    frames: list[float],
    problems: list[Problem],
) -> Iterator[tuple[int, BodyDirection]]:
    """Yield the key and the direction of each body that may have one.

    `frames` holds the frame at which to sample each step.
    """
    objects = {
        obj.session_uid: obj
        for obj in scene.objects
        if (obj.animation_data or direction_of(obj)) and body_type(obj) != "NONE"
    }
    keyed = _keyed_numbers(scene, list(objects.values()), frames)
    keyed_directions = sample_settings(scene, list(objects.values()), "velora.direction.", frames)
    triggers = {body.key for body in bodies if body.physics.is_trigger}
    for body in bodies:
        if (obj := objects.get(body.owner)) is None:
            continue
        numbers = _in_use(keyed.get(body.owner, {}), body)
        layers = {name: numbers.pop(name) for name in LAYER_NAMES if name in numbers}
        belt = numbers.pop("surface_velocity", None)
        directions = BodyDirection(keyed=numbers, keyed_layers=layers, surface_velocity=belt)
        if body.type == "dynamic" and (direction_of(obj) or body.owner in keyed_directions):
            settings, found = body_settings(obj).direction, keyed_directions.get(body.owner, {})
            directions = replace(
                directions,
                states=_states(settings, found),
                follow=None
                if "follow" in body.overrides
                else _unless_default(settings, "follow_strength", found),
                field_weight=_unless_default(settings, "field_weight", found),
            )
            directions = _with_return(directions, settings, body, clock, problems)
            directions = _with_trigger(directions, settings, body, triggers, problems)
        yield body.key, directions


def _keyed_numbers(
    scene: bpy.types.Scene, objects: list[Any], frames: list[float]
) -> dict[int, Columns]:
    paths = [f"velora.{name}" for name in KEYED_NAMES]
    return sample_settings(scene, objects, "velora.", frames, only=paths)


def _in_use(columns: Columns, body: Body) -> Columns:
    """Return only the keyed settings that apply to a body, given its type and its mass mode."""
    names = KEYED_NAMES if body.type == "dynamic" else SURFACE_NAMES
    found = {name: columns[name] for name in names if name in columns.keys() - body.overrides}
    if (mass := found.pop("mass", None)) is not None and body.physics.mass is not None:
        share = body.piece.mass_share if body.piece else 0.0 if body.segment else 1.0
        found |= {"mass": np.maximum(mass, _MIN_MASS) * share} if share else {}
    if (strength := found.pop("glue_strength", None)) is not None and body.physics.glue:
        found["glue_scale"] = strength / GLUE_STRENGTH
    if body.is_mirrored and "surface_velocity" in found:
        found["surface_velocity"] = 0.0 - found["surface_velocity"]
    return found


def _states(settings: Any, keyed: Columns) -> Array | None:
    is_animated, is_frozen = (
        keyed.get(name, np.array([getattr(settings, name)]))
        for name in ("is_animated", "is_frozen")
    )
    states = np.where(is_animated, ANIMATED, np.where(is_frozen, FROZEN, FREE))
    return None if (states == FREE).all() else states


def _unless_default(settings: Any, name: str, keyed: Columns) -> Array | None:
    default = settings.bl_rna.properties[name].default
    values = keyed.get(name, np.array([getattr(settings, name)]))
    values = np.where(np.isfinite(values), values, default)
    return None if (values == default).all() else values


def _with_return(
    directions: BodyDirection, settings: Any, body: Body, clock: Clock, problems: list[Problem]
) -> BodyDirection:
    if not settings.use_return:
        return directions
    step = round(clock.step_at(settings.return_frame))
    if step <= body.release_step:
        cause = "Its return frame is not after it is let go, so it does not return."
        problems.append(
            Problem("WARNING", (body.subject,), cause, "Set Return At to a later frame.")
        )
        return directions
    steps = settings.return_duration * clock.steps_per_frame
    return replace(directions, return_step=step, return_steps=steps)


def _with_trigger(
    directions: BodyDirection,
    settings: Any,
    body: Body,
    triggers: set[int],
    problems: list[Problem],
) -> BodyDirection:
    trigger = settings.wake_trigger
    if trigger is None:
        return directions
    if trigger.session_uid not in triggers:
        cause = f'It does not wait for "{trigger.name_full}", which is no Trigger of this scene.'
        fix = "Set that object's Type to Trigger, or clear Wait For."
        problems.append(Problem("WARNING", (body.subject,), cause, fix))
        return directions
    return replace(
        directions,
        trigger=trigger.session_uid,
        waits_for_other_body=settings.wake_when == "ENTERED",
    )
