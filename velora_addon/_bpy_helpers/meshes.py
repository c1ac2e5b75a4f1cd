"""Triangle meshes with their attributes and normals, as arrays to and from Blender."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree

from velora_core._base.garbage import gc_paused

from .._model.spatial import Array

# For each type of attribute: the name of its value, how many numbers that has, and their type.
ATTRIBUTE_VALUES: dict[str, tuple[str, int, Any]] = {
    "FLOAT": ("value", 1, np.float32),
    "INT": ("value", 1, np.int32),
    "INT8": ("value", 1, np.int32),
    "BOOLEAN": ("value", 1, bool),
    "FLOAT2": ("vector", 2, np.float32),
    "FLOAT_VECTOR": ("vector", 3, np.float32),
    "FLOAT_COLOR": ("color", 4, np.float32),
    "BYTE_COLOR": ("color", 4, np.float32),
    "INT32_2D": ("value", 2, np.int32),
    "INT16_2D": ("value", 2, np.int32),
    "QUATERNION": ("value", 4, np.float32),
    "FLOAT4X4": ("value", 16, np.float32),
}
_NOT_ATTRIBUTES = ("position", "custom_normal")


class Attribute(NamedTuple):
    domain: str  # POINT, FACE or CORNER
    kind: str
    values: Array  # a row for each point, triangle or corner of a triangle


@dataclass(frozen=True, eq=False)
class MeshData:
    points: Array
    triangles: Array
    attributes: dict[str, Attribute] = field(default_factory=dict)
    normals: Array | None = None  # by corner, unless every face is flat
    uv_map: str = ""  # the names of those that a render uses by default
    color: str = ""

    @gc_paused()
    def listed_normals(self) -> list[Any]:
        """Blender takes only lists, which are slow to make. A zero keeps a corner's own normal."""
        if self.normals is None:
            return []
        rows, is_flat = np.arange(len(self.normals)), self.attributes.get("sharp_face")
        rows = rows if is_flat is None else rows[np.repeat(~is_flat.values.ravel(), 3)]
        listed = [(0.0, 0.0, 0.0)] * len(self.normals)
        for row, normal in zip(
            rows.tolist(), zip(*self.normals[rows].T.tolist(), strict=True), strict=True
        ):
            listed[row] = normal
        return listed

    def transformed(self, linear: Array) -> "MeshData":
        """Apply a 3 x 3 matrix. If it mirrors, the winding is reversed so faces keep their side."""
        normals = None if self.normals is None else unit(self.normals @ np.linalg.inv(linear))
        mesh = replace(self, points=self.points @ linear.T, normals=normals)
        if np.linalg.det(linear) > 0:
            return mesh
        corners = np.arange(self.triangles.size).reshape(-1, 3)[:, ::-1].ravel()
        return mesh._taken(slice(None), slice(None), corners, self.triangles[:, ::-1])

    def moved(self, offset: Array) -> "MeshData":
        return replace(self, points=self.points + offset)

    def subset(self, faces: Array, labels: Array) -> "MeshData":
        """Return some triangles. Points with the same label are merged."""
        corners = (3 * faces[:, None] + np.arange(3)).ravel()
        used = self.triangles[faces].ravel()
        _, firsts, numbers = np.unique(labels[used], return_index=True, return_inverse=True)
        return self._taken(used[firsts], faces, corners, numbers.reshape(-1, 3))

    def _taken(self, points: Any, faces: Any, corners: Array, triangles: Array) -> "MeshData":
        rows = {"POINT": points, "FACE": faces, "CORNER": corners}
        attributes = {
            name: each._replace(values=each.values[rows[each.domain]])
            for name, each in self.attributes.items()
        }
        normals = None if self.normals is None else self.normals[corners]
        return MeshData(
            self.points[points], triangles, attributes, normals, self.uv_map, self.color
        )


def unit(vectors: Array) -> Array:
    """Normalize rows. A zero row stays zero."""
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-300))


def rows_of(items: Any, name: str, width: int, dtype: Any) -> Array:
    values = np.empty((len(items), width), dtype=dtype)
    items.foreach_get(name, values.ravel())
    return values


def attribute_rows(attribute: Any) -> Array:
    return rows_of(attribute.data, *ATTRIBUTE_VALUES[attribute.data_type])


def edges_of(mesh: Any) -> Array:
    return rows_of(mesh.edges, "vertices", 2, np.int32)


def read_mesh_data(mesh: Any) -> MeshData:
    """Return a mesh as triangles. Edge attributes and internal ones are left out."""
    if mesh is None or not len(mesh.loop_triangles):
        return MeshData(np.empty((0, 3)), np.empty((0, 3), dtype=np.int32))
    corners = rows_of(mesh.loop_triangles, "loops", 3, np.int32).ravel()
    faces = rows_of(mesh.loop_triangle_polygons, "value", 1, np.int32).ravel()
    rows: dict[str, Any] = {"POINT": slice(None), "FACE": faces, "CORNER": corners}
    attributes = {
        each.name: Attribute(each.domain, each.data_type, attribute_rows(each)[rows[each.domain]])
        for each in mesh.attributes
        if each.name[0] != "." and each.name not in _NOT_ATTRIBUTES
        if each.domain in rows and each.data_type in ATTRIBUTE_VALUES
    }
    is_flat = mesh.normals_domain == "FACE"
    return MeshData(
        attribute_rows(mesh.attributes["position"]).astype(np.float64),
        rows_of(mesh.loop_triangles, "vertices", 3, np.int32),
        attributes,
        None if is_flat else rows_of(mesh.corner_normals, "vector", 3, np.float32)[corners],
        next((each.name for each in mesh.uv_layers if each.active_render), ""),
        mesh.attributes.default_color_name,
    )


def write_attribute(mesh: Any, name: str, kind: str, values: Array, domain: str = "POINT") -> None:
    attribute = mesh.attributes.get(name) or mesh.attributes.new(name, kind, domain)
    label, _, dtype = ATTRIBUTE_VALUES[kind]
    attribute.data.foreach_set(label, np.ascontiguousarray(values, dtype=dtype).ravel())


def new_mesh(name: str, data: MeshData) -> Any:
    mesh: Any = bpy.data.meshes.new(name)
    mesh.vertices.add(len(data.points))
    mesh.loops.add(data.triangles.size)
    mesh.polygons.add(len(data.triangles))
    write_attribute(mesh, "position", "FLOAT_VECTOR", data.points)
    write_attribute(mesh, ".corner_vert", "INT", data.triangles, "CORNER")
    mesh.polygons.foreach_set("loop_start", np.arange(0, data.triangles.size, 3, dtype=np.int32))
    mesh.update(calc_edges=True)
    for label, (domain, kind, values) in data.attributes.items():
        write_attribute(mesh, label, kind, values, domain)
    if data.uv_map in mesh.uv_layers:
        mesh.uv_layers.active = mesh.uv_layers[data.uv_map]
        mesh.uv_layers.active.active_render = True
    if data.color in mesh.color_attributes:
        mesh.attributes.default_color_name = mesh.attributes.active_color_name = data.color
    if data.normals is not None:
        mesh.normals_split_custom_set(data.listed_normals())
    return mesh


def triangle_tree(points: Array, triangles: Array) -> Any:
    """Return Blender's BVH of triangles."""
    trees: Any = BVHTree
    return trees.FromPolygons(points.tolist(), triangles.tolist(), all_triangles=True)
