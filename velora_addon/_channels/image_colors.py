"""The mean colour that an Image Texture node gives a mesh."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Euler, Matrix

from .. import _runtime
from .._bpy_helpers.meshes import attribute_rows, rows_of
from .._fracture.sampling import on_triangles
from .._model.spatial import Array

_SAMPLES, _THUMBNAIL = 4096, 128
_MISSING = (0.5, 0.5, 0.5)
# By all that a colour depends on. A large image takes a while to read.
_colors = _runtime.per_file(dict[tuple[object, ...], tuple[float, ...]])


def image_state(image: Any) -> tuple[object, ...]:
    """Return a value that changes when an image is replaced or saved, without loading it."""
    size = image.packed_file and image.packed_file.size
    with suppress(OSError):
        size = size or Path(bpy.path.abspath(image.filepath, library=image.library)).stat().st_size
    is_file = image.source != "GENERATED"
    return (
        image.name,
        bpy.path.basename(image.filepath),
        size if is_file else image.generated_color[:],
    )


def mean_color(node: Any, mesh: Any, mesh_key: str) -> tuple[float, ...]:
    """Return it in linear light. `mesh` has only triangles, and `mesh_key` identifies it."""
    mapping = _mapping_of(node)
    key = mesh_key, image_state(node.image), mapping.tobytes()
    if key not in _colors:
        _colors[key] = _sampled(node.image, _surface_uvs(mesh) @ mapping[:2, :2].T + mapping[:2, 3])
    return _colors[key]


def _mapping_of(node: Any) -> Array:
    """Return the matrix of a Mapping node that comes before it, or else the identity."""
    links = node.inputs["Vector"].links
    if not links or (mapping := links[0].from_node).type != "MAPPING":
        return np.eye(4)
    location, rotation, scale = (each.default_value for each in mapping.inputs[1:])
    matrix = Matrix.LocRotScale(location, Euler(rotation), scale)
    return np.array(matrix.inverted_safe() if mapping.vector_type == "TEXTURE" else matrix)


def _surface_uvs(mesh: Any) -> Array:
    """Return the UVs of points that are spread evenly over the faces of the first material."""
    layer = next(each for each in mesh.uv_layers if each.active_render)
    corners = attribute_rows(mesh.attributes[layer.name]).reshape(-1, 3, 2)
    slots = attribute_rows(mesh.attributes["material_index"]).ravel()
    areas = rows_of(mesh.polygons, "area", 1, np.float32).ravel().astype(np.float64)
    random = np.random.Generator(np.random.PCG64(0))
    faces, shares = on_triangles(random, areas * (slots == slots.min()), _SAMPLES)
    return np.asarray((shares[..., None] * corners[faces]).sum(axis=1))


def _sampled(image: Any, uvs: Array) -> tuple[float, ...]:
    """Transparent texels do not count."""
    if not all(image.size):
        return _MISSING
    # A copy is loaded from the file, and so lacks what has been painted since.
    small = image if image.is_dirty else image.copy()
    if small != image:
        small.scale(_THUMBNAIL, _THUMBNAIL)
    size, pixels = np.array(small.size), np.empty(len(small.pixels), dtype=np.float32)
    small.pixels.foreach_get(pixels)
    if small != image:
        bpy.data.images.remove(small)
    x, y = (np.floor(np.nan_to_num(uvs) % 1 * size).astype(int) % size).T
    texels = pixels.reshape(size[1], size[0], -1)[y, x].astype(np.float64)
    colors = np.broadcast_to(texels[:, :3], (len(texels), 3))
    if not image.is_float and image.colorspace_settings.name == "sRGB":
        colors = np.where(colors > 0.04045, ((colors + 0.055) / 1.055) ** 2.4, colors / 12.92)
    weights = texels[:, 3] + 1e-6 if texels.shape[1] == 4 else None
    return tuple(np.average(colors, axis=0, weights=weights).tolist())
