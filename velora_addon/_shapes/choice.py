"""The shape that an object collides with, given its mesh and its Shape setting.

A flat box or hull that is not dynamic becomes two-sided triangles. A primitive is the one that the
mesh is, in any orientation, or else one along Z that is sized by the bounds. A heightfield has the
holes of its mesh at its lowest point.
"""

import hashlib
from dataclasses import dataclass

import numpy as np

from velora_core import ConvexCollider

from .._model import spatial
from .._model.description import Shape
from .._model.problems import NoGeometryError, Problem, UnusableError
from .._model.spatial import Array
from . import primitives
from .heightfields import heightfield
from .parts import Source, decomposed

# A mesh thinner than this fraction of its length is flat; its thickness is float32 rounding.
_FLAT_TOLERANCE = 2e-6
_PRIMITIVES = ("BOX", "SPHERE", "CAPSULE", "CYLINDER", "CONE")


@dataclass(frozen=True)
class Choice:
    shape: Shape
    problem: Problem | None = None  # its `objects` is empty, because duplicates share one choice


def choose_shape(
    points: Array, triangles: Array, wanted: str, is_dynamic: bool, source: Source | None = None
) -> Choice:
    """Choose the collision shape for a mesh and the Shape setting `wanted`.

    `points` are in the body's frame, with the object's scale applied. If the unscaled `source` is
    given, all scales of the mesh share one convex decomposition.
    """
    if not len(points):
        raise NoGeometryError("Its mesh has no vertices.", "Give it geometry, or set Type to None.")
    if not np.isfinite(points).all():
        raise UnusableError("A vertex of its mesh is not a finite number.", "Delete that vertex.")
    if not np.ptp(points, axis=0).any():
        raise NoGeometryError("It has no size.", "Check its scale and its mesh.")

    if is_dynamic and wanted in ("MESH", "PLANE", "HEIGHTFIELD"):
        cause = f"A dynamic body cannot have the {wanted.title()} shape. It collides as with Auto."
        fix = "Set Shape to Auto, or Type to Static or Animated."
        problem = Problem("WARNING", (), cause, fix, "AUTO_SHAPE")
        return Choice(_automatic(points, triangles, is_dynamic, source), problem)

    if wanted == "MESH":
        return Choice(_mesh(points, triangles))
    if wanted == "PLANE":
        return Choice(_plane(points, triangles))
    if wanted == "HEIGHTFIELD":
        return Choice(heightfield(points, triangles, bool(source and source.stretch[2, 2] < 0)))
    if wanted == "CONVEX":
        return Choice(_hull(points, is_dynamic))
    # Static and kinematic bodies need no decomposition: they can use the exact triangle mesh.
    if wanted == "DECOMPOSED" and is_dynamic:
        return Choice(_convex_parts(points, triangles, source, is_forced=True))
    if wanted in _PRIMITIVES:
        return Choice(_primitive(wanted, points, triangles, is_dynamic))
    return Choice(_automatic(points, triangles, is_dynamic, source))


def _automatic(points: Array, triangles: Array, is_dynamic: bool, source: Source | None) -> Shape:
    found = primitives.recognize(points, triangles)
    if is_dynamic:
        return found or _convex_parts(points, triangles, source, is_forced=False)
    # A primitive with inward normals is a room that holds bodies, so it must stay a hollow mesh.
    if found and primitives.signed_volume(points, triangles) > 0:
        return found
    return _mesh(points, triangles)


def _convex_parts(points: Array, triangles: Array, source: Source | None, is_forced: bool) -> Shape:
    if source is None:
        digest = hashlib.blake2b(points.tobytes() + triangles.tobytes()).digest()
        source = Source(points, triangles, digest, np.eye(3))
    return decomposed(source, is_forced) or _hull(points, is_dynamic=True)


def _mesh(points: Array, triangles: Array) -> Shape:
    if not len(triangles):
        raise UnusableError("Its mesh has no faces.", "Fill it, or set Shape to Convex Hull.")
    return Shape("MESH", points=points, triangles=triangles)


def _primitive(kind: str, points: Array, triangles: Array, is_dynamic: bool) -> Shape:
    found = primitives.recognize(points, triangles)
    if found and found.kind == kind:
        return found
    shape = primitives.around(kind, points, np.eye(3))
    if shape.size.min() > _FLAT_TOLERANCE * shape.size.max():
        return shape
    if kind != "BOX":
        return _hull(points, is_dynamic)
    signs = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])
    size = np.where(shape.size > _FLAT_TOLERANCE * shape.size.max(), shape.size, 0.0)
    return _hull(shape.center + signs * size / 2, is_dynamic)


def _hull(points: Array, is_dynamic: bool) -> Shape:
    """Return a convex hull, or for a flat non-dynamic mesh a two-sided fan over its outline."""
    if is_dynamic or flat_axes(points) is None:
        return Shape("CONVEX", points=points)
    outline = np.array(ConvexCollider(points).vertices, dtype=np.float64)
    axes = flat_axes(outline)
    if len(outline) < 3 or axes is None:
        return Shape("CONVEX", points=points)
    _, u, v = ((outline - outline.mean(axis=0)) @ axes).T
    fan = np.array([(0, i, i + 1) for i in range(1, len(outline) - 1)], dtype=np.int32)
    return Shape("MESH", points=outline[np.argsort(np.arctan2(v, u))], triangles=fan)


def flat_axes(points: Array) -> Array | None:
    """Return the axes of coplanar points, or None if the points are not coplanar.

    The columns are the plane's normal and two directions in the plane.
    """
    offsets = points - points.mean(axis=0)
    axes: Array = np.linalg.eigh(offsets.T @ offsets)[1]
    extent = np.ptp(offsets @ axes, axis=0)
    return axes if extent[0] <= _FLAT_TOLERANCE * extent.max() else None


def _plane(points: Array, triangles: Array) -> Shape:
    """Return the infinite plane through a flat mesh, or the one at the top (+z) of any other."""
    normal = np.array([0.0, 0.0, 1.0])
    if flat_axes(points) is not None:
        a, b, c = np.moveaxis(points[triangles], 1, 0)
        facing = np.cross(b - a, c - a).sum(axis=0)
        if facing.any():
            normal = spatial.normalized(facing)
    rotation = spatial.from_matrix(primitives.axes_about(normal))
    return Shape("PLANE", center=normal * (points @ normal).max(), rotation=rotation)
