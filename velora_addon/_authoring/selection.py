"""Gives settings to many objects at once.

Copying takes the active object's settings and Role, but not its keys, proxy, joint or ragdoll.
Removing forgets settings and their keys, and leaves joints and ragdolls.
"""

from collections.abc import Iterable
from typing import Any

from .._bpy_helpers.curves import curves_of
from .._channels import deltas, rest
from .._model.problems import RefusedError, listed
from .._settings.assemblies import compound_of
from .._settings.behaviors import GROUPS
from .._settings.body import HAVE_GEOMETRY, KEYED_NAMES, body_settings, body_type, is_solid, role_of
from .._settings.members import direction_of, fracture_of, is_ragdoll, joint_type, ragdoll_of
from .._settings.presets import MATERIALS, read_preset, read_strengths

# These properties identify one object or refer to others, so they are not copied.
_IDENTITY_FIELDS = frozenset(
    {"rna_type", "name", "bone", "joint", "ragdoll", "stored", "proxy", "field"}
)
_KEYED = tuple(f"velora.{name}" for name in (*KEYED_NAMES, "direction", *GROUPS))


def can_be_body(obj: Any) -> bool:
    """Whether the object can be a body.

    An empty can once it has a Type, as a compound's root does.
    """
    return is_solid(obj) or (obj.type == "EMPTY" and body_type(obj) != "NONE")


def whole_body(obj: Any) -> Any:
    """Return the compound that an object is part of, or else the object.

    Clicking on a compound selects one of its parts.
    """
    return obj and (compound_of(obj) or obj)


def whole_bodies(objects: Iterable[Any]) -> list[Any]:
    wholes = dict.fromkeys(whole_body(obj) for obj in objects if can_be_body(obj))
    return [obj for obj in wholes if obj.is_editable]


def set_type(kind: str, objects: Iterable[Any]) -> int:
    """Set the Type of the objects that can be bodies, and return how many there are."""
    bodies = [
        obj for obj in objects if can_be_body(obj) or (kind, obj.type) == ("EMITTER", "EMPTY")
    ]
    for obj in bodies:
        body_settings(obj).type = kind
    return len(bodies)


def glue(strength: float, objects: Iterable[Any]) -> int:
    """Make the objects dynamic and glued, and return how many there are."""
    pieces = [obj for obj in whole_bodies(objects) if body_type(obj) in ("NONE", "DYNAMIC")]
    if not pieces:
        raise RefusedError("Select the pieces to glue. They must be Dynamic, or have no Type.")
    for settings in map(body_settings, pieces):
        settings.type, settings.use_glue, settings.glue_strength = "DYNAMIC", True, strength
    return len(pieces)


def copy_settings(source: Any, objects: Iterable[Any]) -> int:
    """Copy the settings of `source` to the other objects, and return how many were changed."""
    if source is None or body_type(source) == role_of(source) == "NONE":
        raise RefusedError("The active object has no Type or Role, so there is nothing to copy.")
    fits = (obj for obj in objects if obj.type in HAVE_GEOMETRY or obj.type == source.type)
    targets = [obj for obj in fits if obj != source]
    if not targets:
        raise RefusedError("Select the objects to copy to as well.")
    for obj in targets:
        copy_group(body_settings(source), body_settings(obj))
    return len(targets)


def copy_group(source: Any, target: Any, without: tuple[str, ...] = ()) -> None:
    """Copy a group of settings, except for those that identify an object."""
    for field in source.bl_rna.properties:
        name = field.identifier
        is_used = any(each.is_property_set(name, ghost=False) for each in (source, target))
        if name in _IDENTITY_FIELDS or name in without or not is_used:
            continue
        if field.type == "POINTER" and field.is_readonly:
            copy_group(getattr(source, name), getattr(target, name))
        else:
            setattr(target, name, getattr(source, name))


def remove_settings(objects: Iterable[Any]) -> int:
    """Take objects out of the simulation and forget their settings. Returns how many had any."""
    found = [
        obj
        for obj in objects
        if body_type(obj) != "NONE" or role_of(obj) != "NONE" or direction_of(obj)
    ]
    if baked := [obj.name_full for obj in found if deltas.is_baked(obj)]:
        raise RefusedError(f"The bake moves {listed(sorted(baked))}. Use Clear Bake first.")
    if parts := [obj.name_full for obj in found if ragdoll_of(obj)]:
        raise RefusedError(f"A ragdoll needs {listed(sorted(parts))}. Use its Remove button.")
    rest.release(found)
    for obj in found:
        settings: Any = body_settings(obj)
        settings.type = "NONE"  # the assignment triggers the update callback for the preview
        settings.use_appear = settings.use_vanish = False  # and these remove their drivers
        curves = curves_of(obj.animation_data) if obj.animation_data else ()
        for curve in [c for c in curves if c.data_path.startswith(_KEYED)]:
            curves.remove(curve)  # type: ignore[union-attr]
        is_more = joint_type(obj) != "NONE" or is_ragdoll(obj)
        for field in settings.bl_rna.properties:
            if field.identifier not in (_IDENTITY_FIELDS - {"proxy"} if is_more else ("rna_type",)):
                settings.property_unset(field.identifier)
    return len(found)


def apply_material(name: str, objects: Iterable[Any]) -> int:
    """Apply a material preset to the objects that have a Type, and return how many there are."""
    bodies = [obj for obj in objects if body_type(obj) != "NONE"]
    if not bodies:
        raise RefusedError("Nothing that is selected has a Velora type.")
    values = read_preset(name, body_settings(bodies[0]), MATERIALS) | {"use_mass": False}
    for obj in bodies:
        settings = body_settings(obj)
        strengths = read_strengths(name, settings) if fracture_of(obj) else {}
        for setting, value in (values | strengths).items():
            setattr(settings, setting, value)
    return len(bodies)
