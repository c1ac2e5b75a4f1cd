"""Classifies objects by their role in a simulation: joints, ragdolls, vehicles and fields."""

from typing import Any

import bpy

from .._bpy_helpers.curves import animated_channels
from .body import body_settings, body_type, has_settings, role_of
from .ground import ground_of

# This custom property marks the mesh of an impact point cloud, and holds its format version.
IMPACTS_MARK = "velora_impacts"
BREAKS_MARK = "velora_breaks"  # the same for the points of breaks


def group_of(obj: bpy.types.Object, name: str) -> Any:
    """Return a settings group, or None if it was never used.

    Reading it directly would create it.
    """
    is_set = has_settings(obj) and body_settings(obj).is_property_set(name, ghost=False)
    return getattr(body_settings(obj), name) if is_set else None


def joint_type(obj: bpy.types.Object) -> str:
    joint = group_of(obj, "joint")
    return str(joint.type) if joint else "NONE"


def joints_of(scene: bpy.types.Scene) -> list[bpy.types.Object]:
    return [obj for obj in scene.objects if joint_type(obj) != "NONE"]


def is_ragdoll(obj: bpy.types.Object) -> bool:
    ragdoll = group_of(obj, "ragdoll") if obj.type == "ARMATURE" else None
    return bool(ragdoll and ragdoll.stored.version)


def ragdolls_of(scene: bpy.types.Scene) -> list[bpy.types.Object]:
    return [obj for obj in scene.objects if is_ragdoll(obj)]


def ragdoll_of(obj: bpy.types.Object) -> bpy.types.Object | None:
    """Return the ragdoll armature of which an object is a part, or None."""
    has_bone = obj.parent and has_settings(obj) and body_settings(obj).bone
    return obj.parent if has_bone and obj.parent and is_ragdoll(obj.parent) else None


def direction_of(obj: bpy.types.Object) -> Any:
    """`obj.velora.direction`, or None if it was never used."""
    return group_of(obj, "direction")


def action_of(obj: bpy.types.Object) -> Any:
    """`obj.velora.trigger`, or None unless the object is a Trigger that does something."""
    own = group_of(obj, "trigger") if body_type(obj) == "TRIGGER" else None
    names = ("target", "is_collectible", "is_checkpoint", "respawns", "launch_speed", "requires")
    return own if own and any(getattr(own, name) for name in (*names, "weakening")) else None


def is_directed(obj: bpy.types.Object) -> bool:
    """Whether Animation Control makes a dynamic body use its animation, apart from Release At."""
    directions = direction_of(obj)
    names, animated = ("follow_strength", "is_animated"), animated_channels(obj)
    if any((f"velora.direction.{name}", 0) in animated for name in names):
        return True
    return bool(directions) and any(
        getattr(directions, n) for n in (*names, "use_return", "wake_trigger")
    )


def is_vehicle(obj: bpy.types.Object) -> bool:
    vehicle = group_of(obj, "vehicle")
    return bool(vehicle and vehicle.enabled and body_type(obj) == "DYNAMIC")


def fracture_of(obj: bpy.types.Object) -> Any:
    """`obj.velora.fracture` if that is on and the object is Dynamic, and otherwise None."""
    settings = group_of(obj, "fracture")
    is_on = settings and settings.enabled and body_type(obj) == "DYNAMIC"
    return settings if is_on and not cable_of(obj) else None


def cable_of(obj: bpy.types.Object) -> Any:
    """`obj.velora.cable` if that is on and the object is a Dynamic curve, and otherwise None."""
    settings = group_of(obj, "cable") if obj.type == "CURVE" else None
    return settings if settings and settings.enabled and body_type(obj) == "DYNAMIC" else None


def is_impact_cloud(obj: Any) -> bool:
    """Whether the object holds the points of impacts or of breaks."""
    return obj.type == "MESH" and (IMPACTS_MARK in obj.data or BREAKS_MARK in obj.data)


def is_field(obj: bpy.types.Object) -> bool:
    return obj.field is not None and obj.field.type != "NONE"


def fields_of(scene: bpy.types.Scene) -> list[bpy.types.Object]:
    return [obj for obj in scene.objects if is_field(obj)]


def absorbers_of(scene: bpy.types.Scene) -> list[bpy.types.Object]:
    """The meshes whose Collision settings weaken the force fields that have Absorption on."""
    if not any(obj.field and obj.field.use_absorption for obj in fields_of(scene)):
        return []
    return [
        obj
        for obj in scene.objects
        if obj.collision and obj.collision.use and obj.collision.absorption
        if any(each.type == "COLLISION" for each in obj.modifiers)
    ]


def members_of(scene: bpy.types.Scene) -> list[bpy.types.Object]:
    """Return the objects that a simulation is built from.

    The list is empty if there are only force fields and objects with a Role.
    """
    members = [
        obj
        for obj in scene.objects
        if has_settings(obj)
        and (body_type(obj) != "NONE" or joint_type(obj) != "NONE" or is_ragdoll(obj))
    ]
    others = [o for o in scene.objects if is_field(o) or role_of(o) != "NONE"] if members else []
    if others:
        others += absorbers_of(scene)
    others += ground_of(scene) if members else []
    return list(dict.fromkeys([*members, *others])) if others else members
