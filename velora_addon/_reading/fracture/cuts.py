"""Finds the stored pieces of a source, and cuts it if there are none. Main thread only."""

import hashlib
from typing import Any, NamedTuple

import bpy
import numpy as np

from ... import _runtime
from ..._bpy_helpers.meshes import MeshData
from ..._bpy_helpers.prepared_meshes import PreparedMesh, add_mesh, prepared
from ..._channels import stored_pieces
from ..._fracture.cutting import cut_solid
from ..._fracture.solids import Solid, area_vectors, closed_solid
from ..._model.fracture import Pieces
from ..._model.tasks import Task, in_background
from .overlaps import merged_shells
from .piece_meshes import piece_mesh
from .sources import Source

# Another Blender's version of a mesh is the same mesh if its measures are within this fraction.
_SAME_MESH = 2e-3
# The error of a float32 transform, with some margin, as a fraction of its numbers.
_ROUNDING = 3e-6
_PLACINGS = "velora_placings"
# The last few solids that were made. Trying seeds and counts then repeats only the cut.
_solids, _MAX_SOLIDS = _runtime.per_file(dict[bytes, Solid]), 4


class StoredCut(NamedTuple):
    holder: Any
    pieces: Pieces


class NewCut(NamedTuple):
    """Pieces that are not in the file yet."""

    pieces: Pieces
    mesh: PreparedMesh
    notes: dict[str, Any]


def stored_cut(obj: Any, source: Source) -> Task[StoredCut]:
    """Return the pieces of a source. The object is not changed. Raises `UnusableError`."""
    return find_cut(obj, source) or store_cut(source, (yield from new_cut(source)))


def find_cut(obj: Any, source: Source) -> StoredCut | None:
    own = stored_pieces.holder_of(obj)
    if own and _is_cut_from(own, source) and (pieces := stored_pieces.pieces_in(own)):
        return StoredCut(own, pieces)
    for holder in stored_pieces.holders():
        if holder[stored_pieces.KEY] == source.key and (pieces := stored_pieces.pieces_in(holder)):
            return StoredCut(holder, pieces)
    return None


def new_cut(source: Source) -> Task[NewCut]:
    """Cut a source in the background. Raises `UnusableError`."""
    solid = yield from _solid_of(source)
    pieces, mesh, notes = yield from in_background(_cut, source, solid)
    return NewCut(pieces, (yield from prepared(mesh)), notes)


def store_cut(source: Source, cut: NewCut) -> StoredCut:
    mesh, notes = add_mesh("Pieces", cut.mesh), _origin(source) | cut.notes
    holder = stored_pieces.new_holder(mesh, source.key, cut.pieces, notes, source.materials)
    holder[_PLACINGS] = source.placings.ravel().tolist()
    return StoredCut(holder, cut.pieces)


def _cut(source: Source, solid: Solid) -> tuple[Pieces, MeshData, dict[str, Any]]:
    pieces, surface = cut_solid(solid, source.options)
    notes = {
        "count": len(pieces.volumes),
        "bonds": len(pieces.bonds.areas),
        "has_filled_holes": solid.has_filled_holes,
        "sheet_thickness": solid.sheet_thickness,
    }
    return pieces, piece_mesh(source, pieces, surface), notes


def _solid_of(source: Source) -> Task[Solid]:
    points, triangles = source.mesh.points @ source.stretch.T, source.mesh.triangles
    if np.linalg.det(source.stretch) < 0:
        triangles = triangles[:, ::-1]
    thickness = source.options.thickness
    key = hashlib.blake2b(
        points.tobytes() + triangles.tobytes() + repr(thickness).encode()
    ).digest()
    if key not in _solids:
        closed = yield from in_background(closed_solid, points, triangles, thickness)
        _solids[key] = yield from merged_shells(closed)
    if len(_solids) > _MAX_SOLIDS:
        del _solids[next(iter(_solids))]
    return _solids[key]


def _origin(source: Source) -> dict[str, Any]:
    """Return the notes that identify a source: its hashes, and measures for other Blenders."""
    points, triangles = source.mesh.points, source.mesh.triangles
    areas = np.linalg.norm(area_vectors(points, triangles), axis=1)
    middle = areas @ points[triangles].mean(axis=1) / max(areas.sum(), 1e-300)
    measures = [areas.sum() ** 0.5, *middle, *points.min(axis=0), *points.max(axis=0)]
    return {
        "blender": list(bpy.app.version),
        "settings": source.settings_key,
        "mesh": source.mesh_key,
        "measures": measures,
    }


def _is_cut_from(holder: Any, source: Source) -> bool:
    """Whether a source differs from the one that was cut by no more than rounding."""
    then, placings = stored_pieces.notes_of(holder), np.array(holder.get(_PLACINGS, ()))
    if then.get("settings") != source.settings_key or placings.size != source.placings.size:
        return False
    errors = np.abs(placings.reshape(-1, 3) - source.placings)
    reach = np.abs(source.matrix[:3, 3]).max() + np.abs(source.placings[3:]).max(initial=0)
    if (errors[:3] > _ROUNDING * np.abs(source.stretch).max(axis=0)).any():
        return False
    if not (errors[3:] <= _ROUNDING * reach).all():
        return False
    if then.get("mesh") == source.mesh_key:
        return True
    # Another version of Blender rounds and triangulates differently, which would give other pieces.
    if then.get("blender") == list(bpy.app.version) or not len(source.mesh.triangles):
        return False
    now = _origin(source)
    changes = np.abs(np.subtract(now["measures"], then["measures"]))
    if is_same := bool(changes.max() <= _SAME_MESH * now["measures"][0]):
        stored_pieces.write_notes(holder, then | now)
    return is_same
