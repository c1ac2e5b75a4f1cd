"""An object's part in Blender's own rigid body world."""

from typing import Any


def is_moved_by_blender(scene: Any, obj: Any) -> bool:
    own, world = obj.rigid_body, scene.rigidbody_world
    return bool(own and own.type == "ACTIVE" and world and world.enabled)


def leave_world(scene: Any, obj: Any) -> bool:
    """Take an object out of it, and return whether it was in. Its rigid body settings are kept."""
    root = obj.rigid_body and scene.rigidbody_world and scene.rigidbody_world.collection
    groups = [root, *root.children_recursive] if root else []
    local = (group for group in groups if not (group.library or group.override_library))
    homes = [group for group in local if obj in group.objects.values()]
    for group in homes:
        group.objects.unlink(obj)
    if homes and obj not in scene.objects.values():
        scene.collection.objects.link(obj)
    return bool(homes)
