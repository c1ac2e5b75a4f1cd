"""The breaks of bonds as a cloud of points, and as text that a bake stores."""

import base64
import json
import zlib
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import bpy
import numpy as np

from velora_core._base.garbage import gc_paused

from .._bpy_helpers.meshes import write_attribute
from .._model.joints import Break
from .._model.problems import RefusedError
from .._settings.members import BREAKS_MARK

_VERSION = 1
_ATTRIBUTES = {"frame": "FLOAT", "area": "FLOAT", "energy": "FLOAT"}
_ATTRIBUTES |= {"normal": "FLOAT_VECTOR", "velocity": "FLOAT_VECTOR"}


@gc_paused()
def packed(breaks: Sequence[Break]) -> str:
    """Return the breaks of bonds as short text. A collapse has tens of thousands."""
    rows = [(*vars(each).values(),) for each in breaks if each.is_bond]
    text = json.dumps(rows).encode()
    return base64.b64encode(zlib.compress(text, level=1)).decode() if rows else ""


@lru_cache(maxsize=1)
def unpacked(text: str) -> tuple[Break, ...]:
    rows = json.loads(zlib.decompress(base64.b64decode(text))) if text else []
    fields: Any = (
        [tuple(each) if isinstance(each, list) else each for each in row] for row in rows
    )
    return tuple(Break(*each) for each in fields)


def break_clouds(scene: Any) -> list[Any]:
    """Return the objects that show the scene's breaks. They share one mesh."""
    meshes = (obj for obj in scene.objects if obj.type == "MESH" and not obj.data.library)
    return [obj for obj in meshes if BREAKS_MARK in obj.data]


def write_break_cloud(scene: Any, breaks: Sequence[Break]) -> Any:
    """Write one vertex for each broken bond, and return the mesh. One that exists is reused."""
    if not (clouds := break_clouds(scene)):
        clouds = [bpy.data.objects.new("Breaks", bpy.data.meshes.new("Breaks"))]
        scene.collection.objects.link(clouds[0])
    for obj in clouds:
        if obj.data.is_editmode:
            raise RefusedError(f'"{obj.name}" is in Edit Mode. Leave it and try again.')
        if obj.data.get(BREAKS_MARK, _VERSION) > _VERSION:
            raise RefusedError(f'"{obj.name}" was made by a newer Velora. Delete it, or update.')
    bonds = [each for each in breaks if each.is_bond]
    for mesh in {obj.data for obj in clouds}:
        mesh[BREAKS_MARK] = _VERSION
        mesh.clear_geometry()
        mesh.vertices.add(len(bonds))
        write_attribute(mesh, "position", "FLOAT_VECTOR", np.array([b.position for b in bonds]))
        for name, kind in _ATTRIBUTES.items():
            write_attribute(
                mesh, f"break_{name}", kind, np.array([getattr(b, name) for b in bonds])
            )
        mesh.update()
    return clouds[0].data
