"""Time the Fracture button on a statue of 50,000 triangles, against one Boolean for each cell.

    python -m benchmarks.fracture [booleans] [growth]

Each figure is process CPU time. Velora's includes the repair, the cells, the bonds, the collision
shapes and the stored mesh. The target is a tenth of the Booleans' time, which includes only them.
"""

from __future__ import annotations

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import bpy
import numpy as np

import velora_addon
from velora_addon._bpy_helpers.meshes import MeshData, new_mesh
from velora_addon._channels import stored_pieces
from velora_addon._fracture.patterns import concrete
from velora_addon._fracture.solids import closed_solid
from velora_addon._model.fracture import CutOptions
from velora_core import BoxCollider
from velora_core._mesh_tools.voronoi import cut_into_cells

from .artist import add, new_scene, run_named

_PIECES = 1000
_COUNTS = (1000, 2500, 5000, 10_000, 20_000)
_AROUND, _RINGS = 125, 200


def statue() -> MeshData:
    """A robed figure 2 m tall, with a plinth, folds, shoulders and a head."""
    height, angle = np.meshgrid(
        np.linspace(0, 2, _RINGS), np.arange(_AROUND) * 2 * np.pi / _AROUND, indexing="ij"
    )
    levels = (0, 0.15, 0.17, 0.9, 1.1, 1.5, 1.62, 1.7, 1.85, 1.96, 2)
    radius = np.interp(
        height, levels, (0.45, 0.45, 0.34, 0.24, 0.19, 0.27, 0.08, 0.08, 0.13, 0.08, 0.02)
    )
    folds = 0.14 * np.sin(11 * angle + 5 * np.sin(3 * height)) * ((height > 0.17) & (height < 1.5))
    radius *= 1 + folds + 0.25 * np.cos(2 * angle) * np.exp(-(((height - 1.4) / 0.25) ** 2))
    sides = np.stack(
        [radius * np.cos(angle) + 0.05 * np.sin(3 * height), radius * np.sin(angle), height], 2
    )
    grid = np.arange(_RINGS * _AROUND).reshape(_RINGS, _AROUND)
    here, beside = grid, np.roll(grid, -1, axis=1)
    ends = np.full((2, _AROUND), grid.size) + np.array([[0], [1]])
    faces = [
        (here[:-1], beside[:-1], beside[1:]),
        (here[:-1], beside[1:], here[1:]),
        (ends[0], beside[0], here[0]),
        (ends[1], here[-1], beside[-1]),
    ]
    return MeshData(
        np.concatenate([sides.reshape(-1, 3), sides[[0, -1]].mean(axis=1)]),
        np.concatenate([np.stack(each, axis=-1).reshape(-1, 3) for each in faces]),
    )


def _placed_statue() -> Any:
    new_scene()
    obj = add(new_mesh("Statue", statue()), "NONE")
    obj.data.shade_smooth()
    bpy.context.view_layer.update()  # type: ignore[union-attr]
    obj.select_set(True)
    return obj


def fracture_seconds(pieces: int, roughness: float) -> tuple[float, dict[str, Any]]:
    """Return the time of the button, and what it cut."""
    obj = _placed_statue()
    obj.velora.fracture.roughness = roughness
    start = time.process_time()
    bpy.ops.velora.fracture(pieces=pieces, seed=0)  # type: ignore[attr-defined]
    return time.process_time() - start, stored_pieces.notes_of(stored_pieces.holder_of(obj))


def boolean_seconds() -> float:
    """Intersect the statue with each of the cells that the button uses, by the fastest solver."""
    obj, mesh, box = _placed_statue(), statue(), BoxCollider(1.2, 1.2, 2.2).to_geometry()
    options = CutOptions(pieces=_PIECES, chips=0.2)
    layout = concrete(
        np.random.default_rng(0), closed_solid(mesh.points, mesh.triangles, 0), options
    )
    assert layout.weights is not None
    corners = box.positions + np.array([0, 0, 1])
    cut, _ = cut_into_cells(corners, box.indices, layout.sites, layout.weights, epsilon=1e-7)
    cells, labels = MeshData(cut.points, cut.triangles), np.arange(len(cut.points))
    boolean = obj.modifiers.new("Boolean", "BOOLEAN")
    boolean.operation = "INTERSECT"
    boolean.solver = "MANIFOLD" if bpy.app.version >= (4, 5, 0) else "EXACT"
    boolean.object = cutter = add(bpy.data.meshes.new("Cell"), "NONE")
    seconds = 0.0
    for cell in np.unique(cut.cells):
        cutter.data = new_mesh(
            "Cell", cells.subset(np.flatnonzero(cut.cells[cut.owners] == cell), labels)
        )
        start = time.process_time()
        piece = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
        seconds += time.process_time() - start
        if len(piece.polygons) >= len(mesh.triangles):
            raise RuntimeError("The Boolean failed, and returned the whole statue")
    return seconds


def booleans() -> None:
    theirs = boolean_seconds()
    print(f"One Boolean for each of {_PIECES:,} cells: {theirs:.1f} s")
    for roughness in (0.0, 0.5):
        seconds, _ = fracture_seconds(_PIECES, roughness)
        print(f"Fracture at roughness {roughness}: {seconds:.2f} s, {seconds / theirs:.3f} of that")


def growth() -> None:
    """Each count runs in a process of its own, as the peak of memory never falls."""
    for roughness in (0.0, 0.5):
        for count in _COUNTS:
            program = f"from {__spec__.name} import cut_alone; cut_alone({count}, {roughness})"
            output = subprocess.check_output([sys.executable, "-c", program], text=True)
            print(next(line for line in output.splitlines() if line.startswith("Roughness")))


def megabytes(name: str) -> float:
    """Return this process's present or peak memory, as Linux reports it."""
    lines = Path("/proc/self/status").read_text(encoding="utf-8").splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(name)) / 1024


def cut_alone(pieces: int, roughness: float) -> None:
    """Time one cut, and end the process."""
    velora_addon.register()
    _placed_statue()
    before = megabytes("VmRSS")
    seconds, notes = fracture_seconds(pieces, roughness)
    peak = megabytes("VmHWM") - before
    counts = f"{notes['count']:,} pieces, {notes['bonds']:,} bonds"
    print(f"Roughness {roughness}: {counts}, {seconds:.1f} s, {peak:.0f} MB", flush=True)
    os._exit(0)  # as a module, Blender can hang at a normal exit


if __name__ == "__main__":
    run_named(__doc__, booleans, growth)
