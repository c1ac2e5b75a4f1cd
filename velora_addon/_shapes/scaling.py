"""Scales an existing shape without analysing its mesh again."""

from contextlib import suppress
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

import velora_core as core

from .._model import spatial
from .._model.description import Shape
from .._model.spatial import Array
from .parts import stretched

_UNIT = np.eye(3)
_corners: WeakKeyDictionary[Shape, Array] = WeakKeyDictionary()


def scaled(shape: Shape, factor: float) -> Shape:
    """Return a uniformly scaled copy of any shape but a compound.

    A scene may need thousands of copies, so arrays that do not change are shared.
    """
    size, center, points, solid = shape.size, shape.center, shape.points, None
    if len(points):
        points = (_hull_corners(shape) if shape.kind == "CONVEX" else points) * factor
    else:
        size, center = size * factor, center * factor
    if shape.solid:
        # The scale may be so extreme that the engine refuses it. It then refuses the parts too.
        with suppress(core.InvalidValueError):
            solid = stretched(shape.solid, factor * _UNIT)
    return Shape(
        shape.kind,
        size,
        center,
        shape.rotation,
        points,
        shape.triangles,
        parts=tuple([part * factor for part in shape.parts]),
        capsules=shape.capsules * factor if shape.parts else shape.capsules,
        capsule_radii=shape.capsule_radii * factor if shape.parts else shape.capsule_radii,
        solid=solid,
        heights=shape.heights * factor if len(shape.heights) else shape.heights,
        original=shape,
    )


def stretched_box(shape: Shape, scale: Array) -> Shape | None:
    """Return an axis-aligned box under a per-axis scale, or None for any other shape."""
    if shape.kind != "BOX" or not np.array_equal(shape.rotation, spatial.IDENTITY):
        return None
    return replace(shape, size=shape.size * scale, center=shape.center * scale, original=shape)


def _hull_corners(shape: Shape) -> Array:
    """Return the vertices of a shape's convex hull, cached.

    Thousands of scaled copies of all the vertices of a dense mesh would not fit in memory.
    """
    if shape not in _corners:
        _corners[shape] = shape.points
        # An invalid hull is reported later, when the body is built.
        with suppress(core.VeloraError):
            _corners[shape] = np.array(core.ConvexCollider(shape.points).vertices, dtype=np.float64)
    return _corners[shape]
