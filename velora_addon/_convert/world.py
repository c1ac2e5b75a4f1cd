"""Takes over the settings of Blender's rigid body world, and switches it off.

- A body outside the world's collection keeps the Type None, and a constraint outside is not
  Enabled. If the world has no active body, as in a file made for a game engine, all are converted.
- Members that are not in the scene are linked into a hidden collection, as Blender simulated them.
- A field that is disabled in viewports, excluded or outside the Effector Collection gets Weight 0.
- A body that has a field feels none in Blender, so its field weight is 0.
- Substeps matter only for breaking and stiff springs. Solver Iterations and Split Impulse are not
  needed.
"""

from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np

from .._bpy_helpers.curves import animated_channels, copy_keys, curves_of, live_curves
from .._model.problems import Problem
from .._model.spatial import Array
from .._reading.animation.scene_keys import SPEED
from .._reading.directing.scene_direction import FIELD_KINDS
from .._settings.body import body_settings
from .._settings.members import fields_of, is_field
from .._settings.scene import first_frame, scene_settings
from .keys import assign_by_frame

_ENABLED, _SPEED = "rigidbody_world.enabled", "rigidbody_world.time_scale"
_WEIGHTS = "rigidbody_world.effector_weights."
# Field types whose effector weight has a name other than the type's.
_WEIGHT_NAMES = {"MAGNET": "magnetic", "LENNARDJ": "lennardjones"}
_HIDDEN_COLLECTION = "Rigid Body World Only"


def take_over_world(scene: Any) -> list[Problem]:
    """Copy the world's timing, link the objects that only it has, and disable it.

    Call this before anything is sampled.
    """
    world, settings = scene.rigidbody_world, scene_settings(scene)
    switches = [curve for curve in live_curves(scene) if curve.data_path == _ENABLED]
    was_running = world.enabled or bool(switches)
    # Mute keys on Enabled: they would restart Blender's simulation, which overrides Velora's poses.
    for curve in switches:
        curve.mute = True
    world.enabled = False
    if not was_running:
        return []

    problems = list(_link_strays(scene))
    if (start := world.point_cache.frame_start) != scene.frame_start:
        settings.use_start_frame, settings.start_frame = True, start
    settings.time_scale = world.time_scale
    _copy_speed_keys(scene)
    if switches:
        cause = "Blender's simulation was switched on and off by animation, which is now muted."
        problems.append(Problem("WARNING", (), cause, "Set Release At to start bodies later."))
    return problems


def _link_strays(scene: Any) -> Iterator[Problem]:
    """Link objects that are in the world's collections but not in the scene to a hidden collection.

    Blender simulates them although they are invisible.
    """
    world = scene.rigidbody_world
    groups = filter(None, (world.collection, world.constraints, world.effector_weights.collection))
    strays = {obj for group in groups for obj in group.all_objects} - set(scene.objects)
    strays = {obj for obj in strays if obj.rigid_body or is_field(obj) or _joins_two_bodies(obj)}
    if not strays:
        return
    hidden = bpy.data.collections.new(_HIDDEN_COLLECTION)
    hidden.hide_viewport = hidden.hide_render = True
    scene.collection.children.link(hidden)
    for obj in strays:
        hidden.objects.link(obj)
    cause = (
        "It took part in Blender's simulation without being in the scene. "
        f'It is now in the hidden collection "{hidden.name}".'
    )
    names = tuple(obj.name_full for obj in strays)
    yield Problem("NOTICE", names, cause, "Delete it if it was left there by mistake.")


def _joins_two_bodies(obj: Any) -> bool:
    constraint = obj.rigid_body_constraint
    return bool(constraint and constraint.object1 and constraint.object2)


def _copy_speed_keys(scene: Any) -> None:
    sources = [curve for curve in live_curves(scene) if curve.data_path == _SPEED]
    if not sources or (SPEED, 0) in animated_channels(scene):
        return
    curves = curves_of(scene.animation_data)
    if curves and sources == [curves.find(_SPEED)]:
        copy_keys(sources[0], curves.new(SPEED))
    else:
        assign_by_frame(scene, SPEED, first_frame(scene), _sample(scene, [_SPEED])[_SPEED])


def _sample(scene: Any, paths: list[str]) -> dict[str, Array]:
    """Sample scene properties at each frame, or only once if none of them is animated."""
    animated = {path for path, _ in animated_channels(scene)}
    if animated.isdisjoint(paths):
        return {path: np.array([scene.path_resolve(path)]) for path in paths}
    rows, start = [], first_frame(scene)
    for frame in range(start, max(start, scene.frame_end) + 1):
        scene.frame_set(frame)
        rows.append([scene.path_resolve(path) for path in paths])
    scene.frame_set(start)
    return dict(zip(paths, np.array(rows).T, strict=True))


class EffectorWeights:
    """The world's Field Weights, frame by frame."""

    def __init__(self, scene: Any) -> None:
        self._scene = scene
        names = ["all", "gravity", *(_WEIGHT_NAMES.get(kind, kind.lower()) for kind in FIELD_KINDS)]
        self._values = _sample(scene, [_WEIGHTS + name for name in names])

    def of(self, name: str) -> Array:
        return np.asarray(self._values[_WEIGHTS + "all"] * self._values[_WEIGHTS + name])

    def give_to_fields(self) -> Iterator[Problem]:
        scene = self._scene
        # Blender divides the strength of a force field by the frame rate.
        scene_settings(scene).field_scale = 1 / scene.render.fps
        collection = scene.rigidbody_world.effector_weights.collection
        felt = _enabled_in(collection) if collection else _enabled_in_view_layer(scene)
        fields: list[Any] = fields_of(scene)
        for obj in (each for each in fields if each.field.type in FIELD_KINDS):
            settings, kind = body_settings(obj).field, obj.field.type
            settings.match_rigid_bodies = True
            weights = self.of(_WEIGHT_NAMES.get(kind, kind.lower())) * (obj in felt)
            assign_by_frame(obj, "velora.field.weight", first_frame(scene), weights)
            if obj not in felt:
                cause = (
                    "It was disabled in viewports or outside the Effector Collection, "
                    "so Blender's bodies did not feel it. Its Velora Weight is now 0."
                )
                yield Problem("NOTICE", (obj.name_full,), cause, "Raise that to switch it on.")


def _enabled_in(collection: Any) -> set[Any]:
    if collection.hide_viewport:
        return set()
    own = {obj for obj in collection.objects if not obj.hide_viewport}
    return own.union(*map(_enabled_in, collection.children))


def _enabled_in_view_layer(scene: Any) -> set[Any]:
    is_active = bpy.context.scene == scene
    layer: Any = bpy.context.view_layer if is_active else scene.view_layers[0]
    found, layers = set(), [layer.layer_collection]
    for each in layers:
        if not each.collection.hide_viewport:
            layers.extend(each.children)
            found |= set() if each.exclude else set(each.collection.objects)
    return {obj for obj in found if not obj.hide_viewport}
