"""Makes a large mesh with custom normals without stalling a window.

Blender encodes the normals in one call, which takes about a second for a million corners. So a
second Blender makes the mesh, and this one appends it.
"""

import tempfile
from pathlib import Path
from typing import Any

import bpy

from .._model.tasks import Task
from .meshes import MeshData, new_mesh
from .second_blender import in_second_blender, would_stall

# The data itself, or a .blend that has only the mesh.
PreparedMesh = MeshData | bytes

_LEAST_CORNERS = 150_000


def prepared(data: MeshData) -> Task[PreparedMesh]:
    """The file is not changed."""
    is_slow = data.normals is not None and len(data.normals) > _LEAST_CORNERS
    if is_slow and (yield from would_stall()):
        return (yield from in_second_blender(_as_blend, data))
    return data


def add_mesh(name: str, mesh: PreparedMesh) -> Any:
    if isinstance(mesh, MeshData):
        return new_mesh(name, mesh)
    libraries: Any = bpy.data.libraries
    known = set(libraries)
    with tempfile.TemporaryDirectory(prefix="velora-") as folder:
        (path := Path(folder, "mesh.blend")).write_bytes(mesh)
        with libraries.load(str(path)) as (found, wanted):
            wanted.meshes = found.meshes
    copy = wanted.meshes[0].copy()  # what is appended remembers the path that it came from
    bpy.data.batch_remove({*wanted.meshes, *libraries} - known)
    copy.name = name
    return copy


def _as_blend(data: MeshData) -> bytes:
    with tempfile.TemporaryDirectory(prefix="velora-") as folder:
        path = Path(folder, "mesh.blend")
        bpy.data.libraries.write(str(path), {new_mesh("Mesh", data)}, compress=False)
        return path.read_bytes()
