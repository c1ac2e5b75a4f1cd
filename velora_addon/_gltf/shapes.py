"""Converts colliders to the shape types that the OMI and Khronos extensions support."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from velora_core import Quat, TriangleMesh, collider_from_json

from .._model import spatial
from .._model.spatial import Array
from .nodes import matrix_of

Record = dict[str, Any]
_PLANE_SIZE = 1000.0
_FLATNESS = 1e-6  # a share of a floor's width
_AXES = {"x": (1, 0, 0), "y": (0, 1, 0), "z": (0, 0, 1)}


@dataclass(frozen=True)
class NodeShape:
    """The shape of one node, in both extensions.

    A "mesh" value is an index into `Shapes.meshes`.
    """

    pose: Array  # in the body's frame
    omi: Record | None
    khr: Record | None


def _shape(kind: str, **sizes: Any) -> Record:
    return {"type": kind, kind: sizes}


def _tube(kind: str, height: float, bottom: float, top: float) -> Record:
    return _shape(kind, height=height, radiusBottom=bottom, radiusTop=top)


class Shapes:
    def __init__(self, level: Record, bottom: float) -> None:
        """`bottom` is the height of the lowest point of the level's static bodies."""
        self._level, self._bottom = level, bottom
        self.meshes: list[TriangleMesh] = []
        self._numbers: dict[str, int] = {}
        self._geometries: dict[str, TriangleMesh] = {}

    def _geometry(self, shape: Record) -> TriangleMesh:
        if (key := repr(shape)) not in self._geometries:
            collider = collider_from_json({"shape": shape}, world=self._level)
            self._geometries[key] = collider.to_geometry()
        return self._geometries[key]

    def _mesh(self, kind: str, shape: Record) -> Record:
        if (key := repr(shape)) not in self._numbers:
            self._numbers[key] = len(self.meshes)
            self.meshes.append(self._geometry(shape))
        return _shape(kind, mesh=self._numbers[key])

    def _as_slab(self, body: Record, shape: Record, pose: Array) -> NodeShape | None:
        """A box under a flat, rectangular floor that has nothing below it.

        Game engines let a pile press small bodies through triangles that have no thickness.
        """
        if body["type"] != "static" or shape["type"] not in ("mesh", "heightfield"):
            return None
        placed = matrix_of(body) @ spatial.matrix_of(pose)
        if abs(placed[1, 1]) < 1 - _FLATNESS:
            return None
        mesh = self._geometry(shape)
        low, high = mesh.positions.min(axis=0), mesh.positions.max(axis=0)
        (width, height, depth), center = high - low, (low + high) / 2
        tolerance = _FLATNESS * max(width, depth)
        if height > tolerance or (placed @ (*center, 1))[1] > self._bottom + tolerance:
            return None
        a, b, c = mesh.positions[mesh.indices.reshape(-1, 3)].swapaxes(0, 1)
        if not np.isclose(np.abs(np.cross(b - a, c - a)[:, 1]).sum() / 2, width * depth, 1e-4, 0):
            return None
        thickness = min(width, depth, 1 / self._level["meters_per_unit"])
        center[1] -= np.sign(placed[1, 1]) * thickness / 2
        box = _shape("box", size=[float(width), float(thickness), float(depth)])
        return NodeShape(spatial.compose(pose, np.array([*center, *spatial.IDENTITY])), box, box)

    def pieces(self, body: Record, collider: Record) -> list[NodeShape]:
        shape = collider["shape"]
        kind, pose = shape["type"], np.array([*collider["position"], *collider["rotation"]])
        if slab := self._as_slab(body, shape, pose):
            return [slab]
        if kind in ("convex", "mesh", "heightfield"):
            made = self._mesh("convex" if kind == "convex" else "trimesh", shape)
            return [NodeShape(pose, made, made)]
        rotation = Quat.from_to(_AXES["y"], _AXES[shape.get("axis", "y")])

        def along(height: float) -> Array:
            return spatial.compose(pose, np.array([*rotation.rotate((0, height, 0)), *rotation]))

        if kind in ("box", "plane"):
            size = [shape.get(name, _PLANE_SIZE) for name in ("width", "height", "depth")]
            made = _shape("box", size=size if kind == "box" else [size[0], 1.0, size[2]])
            return [NodeShape(along(0 if kind == "box" else -0.5), made, made)]
        radius, height = shape["radius"], shape.get("height", 0)
        ball, middle = _shape("sphere", radius=radius), height - 2 * radius
        if kind == "sphere" or (kind == "capsule" and middle <= 0):
            return [NodeShape(pose, ball, ball)]
        if kind == "cone":
            hull = self._mesh("convex", shape | {"axis": "y"})
            return [NodeShape(along(0), hull, _tube("cylinder", height, radius, 0))]
        khr = _tube(kind, middle if kind == "capsule" else height, radius, radius)
        # Godot reads `radius`, which the OMI specification has since split into top and bottom
        # radii.
        omi = _shape("cylinder", radius=radius, **khr[kind])
        # Godot and the specification also disagree on a capsule's height, so for OMI a capsule is
        # written as a cylinder and two spheres.
        ends = (-middle / 2, middle / 2) if kind == "capsule" else ()
        return [NodeShape(along(0), omi, khr), *(NodeShape(along(end), ball, None) for end in ends)]
