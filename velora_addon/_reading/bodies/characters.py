"""Character objects: which one is played, what belongs to it, and where its capsule stands."""

import math
from typing import Any

import bpy
import numpy as np

from ..._channels import rest
from ..._model import spatial
from ..._model.character import CharacterSettings, Placement
from ..._model.description import Shape
from ..._model.spatial import Array
from ..._settings.body import HAVE_GEOMETRY, body_settings, body_type
from ..._settings.character import FORWARD_YAWS
from ..._settings.members import is_vehicle
from ..animation.motion import effective_ancestors
from ..animation.temporary_scene import temporary_scene
from ..geometry.meshes import corners_of, matrix_of


def character_of(obj: bpy.types.Object) -> bpy.types.Object | None:
    """Return the character that an object is, or is a part of."""
    return next(
        (each for each in (obj, *effective_ancestors(obj)) if body_type(each) == "CHARACTER"), None
    )


def choose_player(view_layer: Any) -> bpy.types.Object | None:
    """Return the active character, or else the visible character that is first by name."""
    active = view_layer.objects.active
    if active and (chosen := character_of(active)) and chosen in view_layer.objects.values():
        return chosen
    found = (obj for obj in view_layer.objects if body_type(obj) == "CHARACTER")
    shown = [obj for obj in found if obj.visible_get(view_layer=view_layer)]
    return min(shown, key=lambda obj: obj.name_full, default=None)


def choose_vehicle(view_layer: Any) -> bpy.types.Object | None:
    """Return the vehicle that is the active object or one of its ancestors, or None."""
    active = view_layer.objects.active
    return (
        next(filter(is_vehicle, (active, *effective_ancestors(active))), None) if active else None
    )


def model_of(scene: bpy.types.Scene, obj: bpy.types.Object) -> list[bpy.types.Object]:
    """Return the objects that make up a character's visible geometry."""
    return [
        each
        for each in scene.objects
        if each.type in HAVE_GEOMETRY
        and (each == obj or (_is_visible_part(each) and character_of(each) == obj))
    ]


def read_placement(scene: bpy.types.Scene, obj: bpy.types.Object, frame: float) -> Placement:
    """Return a character's start: the bottom of its meshes, or its origin if it has none."""
    parts = model_of(scene, obj)
    with rest.at_rest(scene.objects), temporary_scene(scene, list({obj, *parts})) as temporary:
        temporary.go_to(frame)
        matrix = matrix_of(obj.evaluated_get(temporary.depsgraph))
        boxes = [corners_of(part.evaluated_get(temporary.depsgraph)) for part in parts]

    # Take the yaw from the X axis, which also works for a model that an importer rotated upright.
    across = matrix[:3, 0] * (
        -1.0 if np.isfinite(matrix).all() and np.linalg.det(matrix) < 0 else 1.0
    )
    yaw = math.atan2(across[1], across[0]) + FORWARD_YAWS[body_settings(obj).character.forward]
    origin = matrix[:3, 3]
    boxes = [box for box in boxes if np.isfinite(box).all() and np.ptp(box, axis=0).any()]
    if not boxes:
        return Placement(origin, yaw)
    low, high = np.min(boxes, axis=(0, 1)), np.max(boxes, axis=(0, 1))
    # A sword or a tail shifts the centre of the AABB, so prefer the origin if it is well inside.
    middle, size = (low + high) / 2, high - low
    x, y, _ = origin if (np.abs(origin - middle) <= 0.45 * size)[:2].all() else middle
    return Placement(np.array([x, y, low[2]]), yaw, tuple(size.tolist()))


def capsule_shape(
    placement: Placement, tuning: CharacterSettings, meters_per_unit: float, pose: Array
) -> Shape:
    """Return a character's capsule in the frame of a body at `pose`, upright in the world."""
    radius, height = tuning.capsule(meters_per_unit)
    unturn = spatial.inverse(pose[3:])
    center = spatial.rotate(unturn, placement.feet + np.array([0, 0, height / 2]) - pose[:3])
    return Shape("CAPSULE", np.array([2 * radius, 2 * radius, height]), center, unturn)


def _is_visible_part(obj: bpy.types.Object) -> bool:
    return body_type(obj) == "NONE" and not obj.hide_render
