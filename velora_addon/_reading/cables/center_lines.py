"""The splines of a curve as polylines, without its bevel."""

from typing import Any

import bpy
import numpy as np

from ..._bpy_helpers.meshes import edges_of
from ..._model.spatial import Array
from ..animation.temporary_scene import temporary_scene
from ..geometry.meshes import read_mesh

_RESOLUTION = 32


def center_lines(scene: Any, obj: Any, frame: float) -> list[Array]:
    """In the object's space, with its hooks. A closed spline ends with its first point."""
    probe, curve = obj.copy(), obj.data.copy()
    try:
        probe.data = curve
        for modifier in [each for each in probe.modifiers if each.type != "HOOK"]:
            probe.modifiers.remove(modifier)
        curve.bevel_mode, curve.dimensions, curve.taper_object = "ROUND", "3D", None
        curve.bevel_depth = curve.extrude = curve.offset = 0
        for spline in curve.splines:
            spline.resolution_u = _RESOLUTION
        with temporary_scene(scene, [probe]) as temporary:
            temporary.go_to(frame)
            mesh = probe.evaluated_get(temporary.depsgraph).to_mesh()
            return _polylines(mesh) if mesh and mesh.edges else []
    finally:
        bpy.data.batch_remove([probe, curve])


def _polylines(mesh: Any) -> list[Array]:
    """Blender numbers the vertices of each spline in a row, and lists its edges in order."""
    points, edges = read_mesh(mesh).points, edges_of(mesh)
    edges.sort(axis=1)
    is_step = edges[:, 1] == edges[:, 0] + 1
    starts, closed = np.setdiff1d(np.arange(len(points)), edges[is_step, 1]), edges[~is_step, 0]
    return [
        np.vstack([line, line[:1]]) if start in closed else line
        for start, line in zip(starts, np.split(points, starts[1:]), strict=True)
        if len(line) > 1
    ]
