"""Reads the empties that mark places in a level, such as spawn points."""

import bpy

from .._channels import rest
from .._model.spatial import Array
from .._settings.body import body_type, role_of
from .._settings.members import is_field, joint_type
from .._settings.scene import first_frame
from .animation.motion import sample
from .animation.temporary_scene import temporary_scene
from .directing.trigger_actions import triggered_objects


def level_markers(scene: bpy.types.Scene) -> list[bpy.types.Object]:
    """Return the empties that have no other use, except those whose names start with a dot."""
    bodies = triggered_objects(scene)
    return [
        obj
        for obj in scene.objects
        if obj.type == "EMPTY"
        and obj.instance_type == "NONE"
        and obj.name[0] != "."
        and obj not in bodies
        if body_type(obj) == role_of(obj) == joint_type(obj) == "NONE" and not is_field(obj)
    ]


def read_markers(scene: bpy.types.Scene) -> dict[bpy.types.Object, Array]:
    """Return the pose of each at the first frame."""
    if not (objects := level_markers(scene)):
        return {}
    with rest.at_rest(scene.objects), temporary_scene(scene, objects) as temporary:
        motions = sample(temporary, objects, [first_frame(scene)])
    return {obj: motion.path[0] for obj in objects if (motion := motions.get(obj.session_uid))}
