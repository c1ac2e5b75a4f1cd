"""An object's membership in Blender's own rigid body world, which counts even while that is off."""

from typing import Any


def world_collections_of(scene: Any, obj: Any) -> list[Any]:
    """Return the collections through which an object takes part in it."""
    root = obj.rigid_body and scene.rigidbody_world and scene.rigidbody_world.collection
    groups = [root, *root.children_recursive] if root else []
    return [group for group in groups if obj in group.objects.values()]


def leave_world(scene: Any, obj: Any) -> bool:
    """Take an object out of it, and return whether it was in. Its rigid body settings are kept."""
    every = world_collections_of(scene, obj)
    homes = [group for group in every if not (group.library or group.override_library)]
    for group in homes:
        group.objects.unlink(obj)
    if homes and obj not in scene.objects.values():
        scene.collection.objects.link(obj)
    return bool(homes)
