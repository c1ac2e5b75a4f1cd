"""The user-extension hooks that Blender's glTF exporter calls during a Velora export."""

from importlib import import_module
from typing import Any

import numpy as np

from velora_core import TriangleMesh

from .._export.record import Level
from .nodes import GltfNodeTree
from .physics import PhysicsWriter
from .shapes import Shapes

_TEMPORARY_EXTENSION = "velora_meshes"
_FLOAT, _UNSIGNED_INT = 5126, 5125


def _exporter_module(*names: str) -> Any:
    """Import a module of the exporter by its new or its old name. Blender 4.3 renamed some."""
    try:
        return import_module(f"io_scene_gltf2.io.{names[0]}")
    except ImportError:
        return import_module(f"io_scene_gltf2.io.{names[-1]}")


def _make(kind: str, **fields: Any) -> Any:
    """Construct one of the exporter's glTF classes, with None for the fields not given.

    Their constructors require every field, and the fields differ between versions.
    """
    cls = getattr(_exporter_module("com.gltf2_io"), kind)
    code = cls.__init__.__code__
    return cls(**dict.fromkeys(code.co_varnames[1 : code.co_argcount]) | fields)


def _accessor(values: Any, component: int, kind: str, **fields: Any) -> Any:
    binary = _exporter_module("exp.binary_data", "exp.gltf2_io_binary_data").BinaryData
    view = binary(values.tobytes(), 34962 if kind == "VEC3" else 34963)
    return _make(
        "Accessor",
        buffer_view=view,
        component_type=component,
        count=len(values),
        type=kind,
        **fields,
    )


def _mesh(surface: TriangleMesh, name: str) -> Any:
    points = np.ascontiguousarray(surface.positions, dtype="<f4")
    bounds = {"min": points.min(axis=0).tolist(), "max": points.max(axis=0).tolist()}
    primitive = _make(
        "MeshPrimitive",
        attributes={"POSITION": _accessor(points, _FLOAT, "VEC3", **bounds)},
        indices=_accessor(surface.indices.astype("<u4").ravel(), _UNSIGNED_INT, "SCALAR"),
    )
    return _make("Mesh", name=name, primitives=[primitive])


class ExportHooks:
    """The hooks of one export.

    The exporter only logs a hook's errors, so `is_done` records success.
    """

    current: "ExportHooks | None" = None

    def __init__(self, level: Level) -> None:
        self._level, self._shapes = level, Shapes(level.record)
        self._pieces = [
            [self._shapes.pieces(collider) for collider in body["colliders"]]
            for body in level.record["bodies"]
        ]
        self._wheel_ids = {
            wheel["id"]
            for body in level.record["bodies"]
            for behavior in body.get("behaviors", ())
            for wheel in behavior["settings"].get("wheels", ())
        }
        self._nodes: dict[str, list[Any]] = {}
        self.is_done = False

    def gather_node_hook(self, node: Any, obj: Any, _settings: Any) -> None:
        if obj is not None:
            self._nodes.setdefault(obj.name_full, []).append(node)
            if getattr(obj, "velora_id", None) in self._wheel_ids:
                node.extras = {"velora_id": obj.velora_id}

    def gather_gltf_hook(self, _active: int, scenes: list[Any], *_: Any) -> None:
        """Attach the collider meshes to a temporary scene extension.

        The exporter writes a mesh to the buffer only if something refers to it at this point.
        """
        meshes = [_mesh(mesh, f"Collider {n}") for n, mesh in enumerate(self._shapes.meshes)]
        scenes[0].extensions = (scenes[0].extensions or {}) | {_TEMPORARY_EXTENSION: meshes}

    def gather_gltf_extensions_hook(self, gltf: Any, _settings: Any) -> None:
        tree = GltfNodeTree(gltf, lambda name: _make("Node", name=name))
        physics = PhysicsWriter(tree, gltf.scenes[0].extensions.pop(_TEMPORARY_EXTENSION))
        indices = {id(node): index for index, node in enumerate(gltf.nodes)}
        for body, pieces in zip(self._level.record["bodies"], self._pieces, strict=True):
            obj = self._level.objects.get(body["id"])
            # An object that is also instanced has several nodes. Use the one nearest to the body.
            found = [
                indices.get(id(node)) for node in self._nodes.get(obj.name_full if obj else "", ())
            ]
            index = min(
                (index for index in found if index is not None),
                key=lambda index: float(
                    np.linalg.norm(tree.world(index)[:3, 3] - body["position"])
                ),
                default=None,
            )
            physics.add_body(body, pieces, index)
        for joint in self._level.record["joints"]:
            physics.add_joint(joint)
        gltf.extensions = (gltf.extensions or {}) | physics.root
        gltf.extensions_used += sorted(physics.used)
        self.is_done = True


def glTF2ExportUserExtension() -> ExportHooks | None:
    """Return the running export's hooks. The exporter looks this function up by name."""
    return ExportHooks.current
