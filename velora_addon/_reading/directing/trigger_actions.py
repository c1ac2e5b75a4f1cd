"""Reads what triggers do when they are entered, and which animations wait for them."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ..._model.description import Body, Description
from ..._model.direction import BodyDirection, TriggerAction
from ..._model.problems import Problem
from ..._settings.body import body_type, role_of
from ..._settings.members import action_of
from ..animation.motion import effective_ancestors

# A pose that differs from the first by less than this has not begun to move.
_STILL = 1e-6


def triggered_objects(scene: bpy.types.Scene) -> dict[Any, list[Any]]:
    """Map each object that a trigger animates to a list of itself and its descendants."""
    targets = {settings.target for obj in scene.objects if (settings := action_of(obj))} - {None}
    groups: dict[Any, list[Any]] = {}
    for obj in scene.objects if targets else ():
        for target in targets.intersection((obj, *effective_ancestors(obj))):
            groups.setdefault(target, []).append(obj)
    return groups


def untyped_targets(scene: bpy.types.Scene) -> list[Any]:
    """The animated objects that need a body even if they are not solid, as a door's pivot does."""
    return [obj for obj in triggered_objects(scene) if body_type(obj) == role_of(obj) == "NONE"]


def collectible_of(obj: Any) -> Any:
    """Return the collectible trigger that an object is, or is a descendant of."""
    chain = (obj, *effective_ancestors(obj))
    return next((each for each in chain if (own := action_of(each)) and own.is_collectible), None)


def with_trigger_actions(scene: bpy.types.Scene, description: Description) -> Description:
    settings = {obj: own for obj in scene.objects if (own := action_of(obj))}
    if not settings:
        return description
    bodies = {body.key: body for body in description.bodies}
    directions, problems = dict(description.direction.bodies), list(description.problems)

    def direct(key: int, **values: Any) -> None:
        directions[key] = replace(directions.get(key, BodyDirection()), **values)

    moved: dict[Any, tuple[int, ...]] = {}
    for target, group in triggered_objects(scene).items():
        found = (bodies.get(obj.session_uid) for obj in group)
        movers = [body for body in found if body and body.type == "kinematic" and _span([body])]
        moved[target] = tuple(sorted((b.key for b in movers), key=lambda key: bodies[key].name))
        own = [body for body in movers if body.key == target.session_uid]
        for body in movers:
            # A body that has its own trigger keeps its own span, whatever plays its parent.
            if body in own or not directions.get(body.key, BodyDirection()).played_steps:
                direct(body.key, played_steps=_span(own or movers))
    meters = description.environment.meters_per_unit
    for obj, own in settings.items():
        if obj.session_uid in bodies:
            body = bodies[obj.session_uid]
            required = own.requires and bodies.get(own.requires.session_uid)
            required = required if required and required.physics.is_trigger else None
            speed = own.launch_speed / meters if math.isfinite(own.launch_speed) else 0.0
            action = TriggerAction(
                targets=moved.get(own.target, ()),
                playback=own.playback.lower(),
                is_checkpoint=own.is_checkpoint,
                respawns=own.respawns,
                launch_velocity=(0.0, 0.0, -speed if body.is_mirrored else speed),
                is_collectible=own.is_collectible,
                requires=required.key if required and required is not body else None,
                reacts_to_bodies=own.reacts_to_bodies,
                weakening=own.weakening if math.isfinite(own.weakening) else 0.0,
            )
            direct(body.key, action=action)
            problems += _problems(obj.name_full, own, action, description)
    for key in {own.action.requires for own in directions.values() if own.action} - {None}:
        # A trigger that is required must count its visits, even if it does nothing else.
        if key and not directions.get(key, BodyDirection()).action:
            direct(key, action=TriggerAction())
    direction = replace(description.direction, bodies=directions)
    return replace(description, direction=direction, problems=problems)


def _span(bodies: list[Body]) -> tuple[int, int] | None:
    """The first and the last step of their motion, or None if they do not move."""
    moving = [np.flatnonzero(np.abs(np.diff(b.path, axis=0)).max(axis=1) > _STILL) for b in bodies]
    steps = np.concatenate(moving)
    return (int(steps.min()), int(steps.max()) + 1) if len(steps) else None


def _problems(
    name: str, own: Any, action: TriggerAction, description: Description
) -> Iterator[Problem]:
    if own.target and not action.targets and description.is_game:
        cause = f'It has nothing to play, as "{own.target.name_full}" is dynamic or does not move.'
        fix = "Key that object's location or rotation within the scene's frame range."
        yield Problem("WARNING", (name,), cause, fix)
    if own.requires and action.requires is None:
        cause = f'It does not wait for "{own.requires.name_full}", which is no other Trigger here.'
        yield Problem("WARNING", (name,), cause, "Set that object's Type to Trigger.")
    is_for_games = own.target or own.is_collectible or own.requires
    if own.reacts_to_bodies and is_for_games and not description.is_game:
        cause = "Its Animate, Collect and Requires act only while walking and in a level."
        yield Problem("NOTICE", (name,), cause, "To have them in a shot, use Record.")
