"""Lets an empty show instances. It can have no modifier, so it instances an object that can."""

from typing import Any

import bpy

from .._settings.body import HOST_MARK, has_host

_NAME = ".Velora Host"


def host_of(obj: Any) -> Any:
    """Return the object that holds Velora's modifier for `obj`, which is usually itself."""
    if obj.type != "EMPTY" or not has_host(obj):
        return obj
    return next(iter(obj.instance_collection.objects), obj)


def is_shared(obj: Any) -> bool:
    """Whether it has the host of another empty, as a duplicate does."""
    return has_host(obj) and obj.instance_collection.users > 1


def add_host(obj: Any) -> Any:
    """Give an empty a new host, and return that. Any other object is returned as it is."""
    if obj.type != "EMPTY":
        return obj
    name = f"{_NAME}: {obj.name}"
    collection, host = (
        bpy.data.collections.new(name),
        bpy.data.objects.new(name, bpy.data.meshes.new(name)),
    )
    collection[HOST_MARK] = host[HOST_MARK] = 1
    collection.objects.link(host)
    obj.instance_type, obj.instance_collection = "COLLECTION", collection
    return host


def add_follower(obj: Any) -> Any:
    """Return a new empty with the transform of `obj`, for its host's nodes to read.

    Reading `obj` itself would make them depend on their own result.
    """
    follower: Any = bpy.data.objects.new(f"{_NAME} Place: {obj.name}", None)
    follower.constraints.new("COPY_TRANSFORMS").target = obj
    return follower


def followed_by(follower: Any) -> Any:
    return follower.constraints[0].target if follower and follower.constraints else None


def remove_host(obj: Any) -> list[Any]:
    """Take an empty's host away. Returns the node groups that may have lost their last user."""
    collection = obj.instance_collection
    obj.instance_type, obj.instance_collection = "NONE", None
    return [] if collection.users else _discard(collection)


def discard_unused() -> None:
    """Delete the hosts of deleted empties. Their followers refer to those, and keep them alive."""
    collections: Any = bpy.data.collections
    hosts = [each for each in collections if HOST_MARK in each and not each.library]
    empties = [obj for obj in bpy.data.objects if has_host(obj)] if hosts else []
    used = {obj.instance_collection for obj in empties if obj.users_collection}
    for collection in hosts:
        if collection not in used:
            _discard(collection)


def _discard(collection: Any) -> list[Any]:
    hosts = [each for each in collection.objects if HOST_MARK in each]
    groups = [each.node_group for host in hosts for each in host.modifiers if each.type == "NODES"]
    bpy.data.batch_remove([collection, *hosts, *(host.data for host in hosts)])
    return list(filter(None, groups))
