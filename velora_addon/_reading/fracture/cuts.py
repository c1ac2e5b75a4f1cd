"""Finds the stored pieces of a source, and cuts it if there are none. Main thread only."""

import hashlib
from typing import Any, NamedTuple

import bpy
import numpy as np

from ... import _runtime
from ..._bpy_helpers.meshes import new_mesh
from ..._channels import stored_pieces
from ..._fracture.cutting import cut_solid
from ..._fracture.solids import Solid, area_vectors, closed_solid
from ..._model.fracture import Pieces
from .overlaps import merged_shells
from .piece_meshes import piece_mesh
from .sources import Source

# Another Blender's version of a mesh is the same mesh if its measures are within this fraction.
_SAME_MESH = 2e-3
# The last solid that was made, and its key. Trying seeds and counts then repeats only the cut.
_last_solid = _runtime.per_file(list[tuple[bytes, Solid]])


class StoredCut(NamedTuple):
    holder: Any
    pieces: Pieces


def stored_cut(scene: Any, obj: Any, source: Source) -> StoredCut:
    """Return the pieces of a source. The object is not changed. Raises `UnusableError`."""
    own = stored_pieces.holder_of(obj)
    if own and own[stored_pieces.KEY] != source.key and _is_from_other_blender(own, source):
        own[stored_pieces.KEY] = source.key
        stored_pieces.write_notes(own, stored_pieces.notes_of(own) | _origin(source))
    for holder in (
        [own] if own and own[stored_pieces.KEY] == source.key else stored_pieces.holders()
    ):
        if holder[stored_pieces.KEY] == source.key and (pieces := stored_pieces.pieces_in(holder)):
            return StoredCut(holder, pieces)
    solid = solid_of(scene, source)
    pieces, surface = cut_solid(solid, source.options)
    mesh = new_mesh("Pieces", piece_mesh(source, pieces, surface))
    notes = _origin(source) | {
        "count": len(pieces.volumes),
        "bonds": len(pieces.bonds.areas),
        "has_filled_holes": solid.has_filled_holes,
        "sheet_thickness": solid.sheet_thickness,
    }
    holder = stored_pieces.new_holder(mesh, source.key, pieces, notes, source.materials)
    return StoredCut(holder, pieces)


def solid_of(scene: Any, source: Source) -> Solid:
    points, triangles = source.mesh.points @ source.stretch.T, source.mesh.triangles
    if np.linalg.det(source.stretch) < 0:
        triangles = triangles[:, ::-1]
    thickness = source.options.thickness
    key = hashlib.blake2b(
        points.tobytes() + triangles.tobytes() + repr(thickness).encode()
    ).digest()
    if not _last_solid or _last_solid[0][0] != key:
        _last_solid[:] = [(key, merged_shells(scene, closed_solid(points, triangles, thickness)))]
    return _last_solid[0][1]


def _origin(source: Source) -> dict[str, Any]:
    """Return what tells, in any Blender, whether a source is the one that was cut."""
    points, triangles = source.mesh.points, source.mesh.triangles
    areas = np.linalg.norm(area_vectors(points, triangles), axis=1)
    middle = areas @ points[triangles].mean(axis=1) / max(areas.sum(), 1e-300)
    measures = [areas.sum() ** 0.5, *middle, *points.min(axis=0), *points.max(axis=0)]
    return {"blender": list(bpy.app.version), "settings": source.settings_key, "measures": measures}


def _is_from_other_blender(holder: Any, source: Source) -> bool:
    """Whether the pieces were cut from this mesh, as another version of Blender evaluated it.

    Versions round and triangulate differently, which would give other pieces.
    """
    then = stored_pieces.notes_of(holder)
    if then.get("blender") == list(bpy.app.version) or then.get("settings") != source.settings_key:
        return False
    if not len(source.mesh.triangles):
        return False
    now = _origin(source)["measures"]
    return bool(np.abs(np.subtract(now, then["measures"])).max() <= _SAME_MESH * now[0])
