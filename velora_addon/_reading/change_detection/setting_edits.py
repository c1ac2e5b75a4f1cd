"""Applies edits of plain settings to a description, so that the scene need not be read again."""

from dataclasses import replace
from typing import Any

import bpy

from ..._model.description import Body, Description
from ..._model.problems import UnusableError
from ..._settings.assemblies import compound_of
from ..._settings.body import body_settings, body_type, role_of
from ..._settings.members import fracture_of, is_vehicle, joint_type, ragdoll_of
from ..bodies.physics import read_physics
from .digests import PLAIN_SETTINGS
from .fingerprint import Fingerprint

# By an object's session_uid, new values for fields of its bodies' `Physics`.
Edits = dict[int, dict[str, Any]]


def read_edits(
    scene: bpy.types.Scene, fingerprint: Fingerprint, description: Description
) -> Edits | None:
    """Return the edits since `Fingerprint.mark`, or None if the scene must be read again."""
    if (changed := fingerprint.changed_settings) is None:
        return None
    users = fingerprint.users_of(changed)
    wanted = users | changed.keys()
    objects = {obj.session_uid: obj for obj in scene.objects if obj.session_uid in wanted}
    if not all(key in objects and _ignores_settings(objects[key]) for key in users):
        return None
    owned: dict[int, list[Body]] = {key: [] for key in changed}
    for body in description.bodies:
        if body.owner in owned:
            owned[body.owner].append(body)
    edits: Edits = {}
    for key, names in changed.items():
        fields = {PLAIN_SETTINGS[name] for name in names}
        if key not in objects or not _can_edit(objects[key], owned[key], fields):
            return None
        try:
            physics = read_physics(objects[key], description.environment.meters_per_unit)
        except UnusableError:
            return None
        edits[key] = {name: getattr(physics, name) for name in fields}
    return edits


def with_edits(description: Description, edits: Edits) -> Description:
    """It touches no Blender data."""
    made: dict[int, Any] = {}  # instances share their settings

    def edited(body: Body) -> Body:
        if body.owner not in edits:
            return body
        if id(body.physics) not in made:
            made[id(body.physics)] = replace(body.physics, **edits[body.owner])
        return body.with_physics(made[id(body.physics)])

    return replace(description, bodies=list(map(edited, description.bodies)))


def _ignores_settings(obj: Any) -> bool:
    """A joint only names its bodies, and a part its parent. An emitter may read their settings."""
    if compound_of(obj):
        return not obj.animation_data
    return joint_type(obj) != "NONE" and body_type(obj) == "NONE"


def _can_edit(obj: Any, bodies: list[Body], fields: set[str]) -> bool:
    """Whether its bodies have its settings just as they are."""
    if not bodies or body_type(obj) not in ("DYNAMIC", "STATIC", "KINEMATIC"):
        return False
    if fracture_of(obj) or ragdoll_of(obj) or is_vehicle(obj) or role_of(obj) != "NONE":
        return False
    first, settings = bodies[0], body_settings(obj)
    if obj.animation_data:
        return False
    # The notices about a launch depend on these.
    if fields & {"velocity", "spin"} and (first.physics.start_asleep or len(first.path) > 1):
        return False
    if len(bodies) == 1:
        return not first.instance
    # An attribute gives an instance settings of its own.
    is_shared = all(body.physics is first.physics for body in bodies)
    return is_shared and settings.instances != "SOURCES" and all(b.instance for b in bodies)
