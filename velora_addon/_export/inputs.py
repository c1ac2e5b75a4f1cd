"""A snapshot of the inputs of a scene's level that is cheap to take and to compare."""

from dataclasses import dataclass
from typing import Any

import bpy

from .._bpy_helpers.curves import changing_paths, drivers_of
from .._reading.animation.motion import effective_ancestors
from .._reading.change_detection.fingerprint import Fingerprint
from .._reading.directing.trigger_actions import triggered_objects
from .._reading.joints.joint import markers_of
from .._reading.markers import level_markers
from .._reading.scenery import scenery_of
from .._settings.body import body_settings, body_type, has_settings, role_of
from .._settings.members import (
    absorbers_of,
    action_of,
    cable_of,
    direction_of,
    fields_of,
    fracture_of,
    is_ragdoll,
    is_vehicle,
    joint_type,
)
from .extras import extras_of


@dataclass(frozen=True)
class Inputs:
    """The inputs of a level. Objects, collections and the scene are keyed by session_uid."""

    # For each data-block that is read, the values that the depsgraph does not report.
    labels: dict[int, object]
    helpers: set[int]  # data-blocks that shape or place another object's body, or that are hidden
    shared: tuple[object, ...]  # what all bodies depend on


def inputs_of(scene: Any, is_whole: bool) -> Inputs:
    """Take a snapshot of the inputs of a scene's level.

    Parents, constraint targets and the like are left out, because the depsgraph reports an edit of
    one for its dependents too.
    """
    every = list(scene.objects)
    used = list(filter(has_settings, every))
    scenery = dict.fromkeys(scenery_of(scene) if is_whole else ())
    helpers, collections = _helpers(every, used, scenery)
    helpers += [
        *fields_of(scene),
        *absorbers_of(scene),
        *(obj for group in triggered_objects(scene).values() for obj in group),
        *(level_markers(scene) if is_whole else ()),
    ]
    objects: list[Any] = list(dict.fromkeys([*used, *scenery, *helpers]))
    hidden = objects  # Blender reports edits only for visible objects of the active scene
    if scene == bpy.context.scene:
        layer = bpy.context.view_layer
        hidden = [obj for obj in objects if not obj.visible_get(view_layer=layer)]

    def extras(block: Any) -> str:
        # As text, since 1, 1.0 and True are equal but are written differently.
        return repr(extras_of(block)) if is_whole else ""

    labels: dict[int, object] = {
        obj.session_uid: (obj.name_full, obj.velora_id, obj in scenery, extras(obj))
        for obj in objects
    }
    labels |= {each.session_uid: () for each in collections} | {scene.session_uid: extras(scene)}
    # This covers the scene's time, gravity and units as well.
    fingerprint = Fingerprint().take(scene, [*hidden, *filter(_is_driven, objects)])
    shared = is_whole, [obj.session_uid for obj in hidden], fingerprint
    return Inputs(labels, {each.session_uid for each in (*helpers, *collections, *hidden)}, shared)


def _is_driven(obj: Any) -> bool:
    """Whether the object or an ancestor has a driver.

    A script can change the custom property that a driver reads without a depsgraph update.
    """
    while obj and not drivers_of(obj):
        obj = obj.parent
    return obj is not None


def _helpers(
    every: list[Any], used: list[Any], scenery: dict[Any, None]
) -> tuple[list[Any], set[Any]]:
    """Return the objects that other bodies are built from, and the instanced collections.

    The objects are compound parts, proxies, joint end markers and instance sources.
    """
    holding = set(used)
    found = [obj for obj in every if not holding.isdisjoint(effective_ancestors(obj))]
    found += [each for obj in found for each in effective_ancestors(obj) if each in holding]
    found += filter(None, (body_settings(obj).proxy for obj in used))
    fractures = filter(None, map(fracture_of, used))
    found += filter(
        None, (o for each in fractures for o in (each.focus_object, each.points_object))
    )
    cables = filter(None, map(cable_of, used))
    found += filter(
        None, (o for c in cables for o in (c.link_object, c.start_object, c.end_object))
    )
    found += markers_of([obj for obj in used if joint_type(obj) != "NONE"])
    collections = set()
    for obj in (instancers := [*used, *scenery, *found]):
        if (shown := obj.instance_collection) and shown not in collections:
            collections.update([shown, *shown.children_recursive])
            instancers += shown.all_objects
            found += shown.all_objects
    return found, collections


def coupled_objects(scene: Any, inputs: Inputs) -> set[int]:
    """Return the session_uids of the objects that are coupled to other bodies.

    These cannot be read on their own.
    """
    used = list(filter(has_settings, scene.objects))
    has_glue = any(map(_is_glued, used))
    # A cable holds whatever it touches.
    has_cable = any(map(cable_of, used))
    coupled = [obj for obj in used if has_cable or _acts_on_others(obj, has_glue)]
    joints = [body_settings(obj).joint for obj in coupled if joint_type(obj) != "NONE"]
    coupled += filter(None, (end for joint in joints for end in (joint.body, joint.base)))
    directions = filter(None, map(direction_of, used))
    coupled += filter(None, (each.wake_trigger for each in directions))
    coupled += filter(None, (each.requires for each in filter(None, map(action_of, used))))
    coupled += [each for obj in fields_of(scene) for each in effective_ancestors(obj)]
    return inputs.helpers | {obj.session_uid for obj in coupled}


def _is_glued(obj: Any) -> bool:
    return bool(body_settings(obj).use_glue or fracture_of(obj))


def _acts_on_others(obj: Any, has_glue: bool) -> bool:
    kind = body_type(obj)
    return (
        kind == "CHARACTER"
        or (has_glue and (kind != "DYNAMIC" or _is_glued(obj)))
        or joint_type(obj) != "NONE"
        or role_of(obj) != "NONE"
        or is_vehicle(obj)
        or is_ragdoll(obj)
        or bool(direction_of(obj) or action_of(obj))
        or any(path.startswith("velora.") for path in changing_paths(obj))
    )
