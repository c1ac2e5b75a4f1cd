"""Reads the mesh or the curve of a field whose Shape is Surface, Curve or Every Point."""

from typing import Any

import numpy as np

from ..._bpy_helpers.meshes import edges_of, rows_of
from ..._model import spatial
from ..._model.direction import Sites
from ..._model.problems import UnusableError
from ..._model.spatial import Array
from ..geometry.meshes import read_mesh

SITE_SHAPES = ("SURFACE", "POINTS")
# Every point acts on every body in every step. Of more, an even sample stands for them all.
_MAX_POINTS = 500


def read_sites(evaluated: Any, to_field: Array) -> Sites | None:
    """Return None if it has no vertices. `to_field` maps its mesh to the field's frame."""
    if evaluated.type not in ("MESH", "CURVE", "SURFACE", "FONT"):
        return None
    try:
        mesh = evaluated.to_mesh()
        return _sites_of(mesh, to_field, evaluated.field) if mesh and mesh.vertices else None
    finally:
        evaluated.to_mesh_clear()


def _sites_of(mesh: Any, to_field: Array, field: Any) -> Sites:
    found = read_mesh(mesh)
    points = found.points @ to_field.T
    if not np.isfinite(points).all():
        raise UnusableError("The field's mesh has a vertex that is not finite.", "Delete it.")
    if field.shape == "SURFACE":
        # A mirrored object's faces still point outwards.
        triangles = found.triangles[:, :: -1 if np.linalg.det(to_field) < 0 else 1]
        indices = triangles if len(triangles) else edges_of(mesh)[:, [0, 1, 1]]
        return Sites(points, indices if len(indices) else None)
    normals = rows_of(mesh.vertex_normals, "vector", 3, np.float32)
    axes = spatial.normalized(normals @ np.linalg.pinv(to_field))
    rows = np.arange(len(points))
    if field.type != "HARMONIC" and len(rows) > _MAX_POINTS:
        # Steps of the golden ratio do not line up with the rows of a grid.
        rows = np.unique((np.arange(_MAX_POINTS) * 0.618033989 % 1 * len(rows)).astype(int))
    return Sites(points[rows], None, np.nan_to_num(axes[rows]), len(points) / len(rows))
