"""Which other objects give a body its shape: the parts of a compound, and proxies."""

from collections.abc import Iterable
from typing import Any

import bpy

from .body import body_settings, body_type, is_passable, is_solid, role_of

_SHAPELESS = ("NONE", "CHARACTER", "EMITTER")


def is_compound(obj: bpy.types.Object) -> bool:
    return body_type(obj) not in _SHAPELESS and body_settings(obj).shape == "COMPOUND"


def proxy_of(obj: bpy.types.Object) -> Any:
    if body_type(obj) in _SHAPELESS:
        return None
    settings = body_settings(obj)
    return settings.proxy if settings.shape != "COMPOUND" and settings.proxy != obj else None


def compound_of(obj: Any) -> Any:
    """Return the compound body that an object is a part of, or None.

    The search goes up the parents, and stops at the first compound or moving body.
    """
    kind = body_type(obj) if obj.parent else None
    if kind not in ("NONE", "STATIC") or not is_solid(obj) or role_of(obj) != "NONE":
        return None
    if is_passable(obj):
        return None
    above = obj.parent
    while above.parent and body_type(above) in ("NONE", "STATIC") and not is_compound(above):
        if role_of(above) != "NONE":  # for example, a wheel's hub cap or a sail's boom
            return None
        above = above.parent
    # A static compound under another compound adds its parts to that one.
    owner = (body_type(above) == "STATIC" and compound_of(above)) or above
    if not is_compound(owner) or (kind == "NONE" and body_settings(owner).parts == "STATIC"):
        return None
    cuts = (each.object for each in obj.parent.modifiers if each.type == "BOOLEAN")
    return None if obj in cuts else owner


def parts_by_compound(scene: bpy.types.Scene, bodies: Iterable[Any]) -> dict[Any, list[Any]]:
    found: dict[Any, list[Any]] = {obj: [] for obj in bodies if is_compound(obj)}
    for obj in scene.objects if found else ():
        if (owner := compound_of(obj)) in found:
            found[owner].append(obj)
    return found
