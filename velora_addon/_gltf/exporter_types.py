"""Constructs the objects of Blender's glTF exporter, in any of its versions."""

from importlib import import_module
from typing import Any

import numpy as np

from velora_core import TriangleMesh

_FLOAT, _UNSIGNED_INT = 5126, 5125
_VERTEX_BUFFER, _INDEX_BUFFER = 34962, 34963


def _exporter_module(*names: str) -> Any:
    """Import a module of the exporter by its new or its old name. Blender 4.3 renamed some."""
    try:
        return import_module(f"io_scene_gltf2.io.{names[0]}")
    except ImportError:
        return import_module(f"io_scene_gltf2.io.{names[-1]}")


def make(kind: str, **fields: Any) -> Any:
    """Construct one of the exporter's glTF classes, with None for the fields not given.

    Their constructors require every field, and the fields differ between versions.
    """
    cls = getattr(_exporter_module("com.gltf2_io"), kind)
    code = cls.__init__.__code__
    return cls(**dict.fromkeys(code.co_varnames[1 : code.co_argcount]) | fields)


def _accessor(values: Any, component: int, kind: str, target: int | None, **fields: Any) -> Any:
    binary = _exporter_module("exp.binary_data", "exp.gltf2_io_binary_data").BinaryData
    view = binary(values.tobytes(), target)
    return make(
        "Accessor",
        buffer_view=view,
        component_type=component,
        count=len(values),
        type=kind,
        **fields,
    )


def float_accessor(values: Any, target: int | None = None) -> Any:
    """An accessor for a list of numbers or of vectors."""
    rows = np.ascontiguousarray(values, dtype="<f4").reshape(len(values), -1)
    kind = "SCALAR" if rows.shape[1] == 1 else f"VEC{rows.shape[1]}"
    bounds = {"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()}
    return _accessor(rows, _FLOAT, kind, target, **bounds)


def mesh_of(surface: TriangleMesh, name: str) -> Any:
    indices = surface.indices.astype("<u4").ravel()
    primitive = make(
        "MeshPrimitive",
        attributes={"POSITION": float_accessor(surface.positions, _VERTEX_BUFFER)},
        indices=_accessor(indices, _UNSIGNED_INT, "SCALAR", _INDEX_BUFFER),
    )
    return make("Mesh", name=name, primitives=[primitive])
