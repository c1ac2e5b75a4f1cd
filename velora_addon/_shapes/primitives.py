"""Recognises meshes that are a box, a sphere, a cylinder, a cone or a capsule.

Each candidate is fitted to the vertices and then tested against the whole surface, so an open bin
is not taken for a box, nor a tube for a cylinder.
"""

from collections.abc import Iterator

import numpy as np

from .._model import spatial
from .._model.description import Shape
from .._model.spatial import Array

# How far a vertex may be from a box's face, as a fraction of the box's half size on that axis. It
# only allows for float32 rounding.
_FLAT_TOLERANCE = 1e-3
# How far a vertex may be from a round surface, as a fraction of the radius.
_ROUND_TOLERANCE = 0.005
# How far a face may lie inside a round surface, as a fraction of the radius. A 12-sided cylinder
# passes, and a 10-sided one is a prism.
_FACET_DEPTH = 0.04
# The fraction of the volume that such faceting can lose. A mesh that lacks more has a part missing.
_VOLUME_LOSS = 0.12
# A cylinder is a gear if it has teeth this deep, as a fraction of the radius. A gear of 300 teeth
# has. The reeding of a coin is shallower.
_TOOTH_DEPTH = 0.015
# A mesh is not convex if it extends by this fraction of its width on both sides of a face's plane.
_MAX_DENT = 0.2


def recognize(points: Array, triangles: Array) -> Shape | None:
    """Return the primitive that a closed mesh approximates, in any pose, or None."""
    if len(triangles) < 12 or not may_be_convex(points, triangles):
        return None
    corners = points.take(triangles, axis=0)
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    # The area-weighted normals of a closed mesh sum to zero.
    if not np.abs(normals.sum(axis=0)).sum() < 0.01 * np.abs(normals).sum():
        return None
    volume = abs(signed_volume(points, triangles))
    for shape in _candidates(points, corners, normals, volume):
        if _volume_matches(shape.kind, shape.size, volume) and _lies_on(shape, points, corners):
            return shape if _is_closed(points, triangles) else None
    return None


def may_be_convex(points: Array, triangles: Array) -> bool:
    """Test a few large faces for convexity, to reject most meshes before primitives are fitted."""
    a, b, c = np.moveaxis(points[triangles[:: len(triangles) // 61 + 1]], 1, 0)
    normals = np.cross(b - a, c - a)
    areas = (normals**2).sum(axis=1)
    rows = np.flatnonzero(areas >= areas.max() / 4)
    rows = rows[:: len(rows) // 12 + 1]
    heights, levels = normals[rows] @ points.T, (normals[rows] * a[rows]).sum(axis=1)
    above, below = heights.max(axis=1) - levels, levels - heights.min(axis=1)
    # The strict comparison makes a flat mesh fail, since it has no extent on either side.
    return bool(not areas.any() or (np.minimum(above, below) < _MAX_DENT * (above + below)).all())


def signed_volume(points: Array, triangles: Array) -> float:
    """Return the volume of a closed mesh, which is negative if its normals point inwards."""
    a, b, c = np.moveaxis((points - points.mean(axis=0))[triangles], 1, 0)
    return float((a * np.cross(b, c)).sum() / 6)


def around(kind: str, points: Array, axes: Array) -> Shape:
    """Return a primitive sized by the bounds of the points along the columns of `axes`."""
    local = points @ axes
    low, high = local.min(axis=0), local.max(axis=0)
    size = high - low
    if kind == "SPHERE":
        size[:] = size.max()
    elif kind != "BOX":
        size[:2] = size[:2].max()
    if kind == "CAPSULE":
        size[2] = size.max()
    return Shape(kind, size, axes @ (low + high) / 2, spatial.from_matrix(axes))


def axes_about(direction: Array) -> Array:
    """Return a right-handed basis whose z column is `direction`. For +z it is the identity."""
    across = np.eye(3)[0 if abs(direction[0]) < 0.9 else 1]
    y = spatial.normalized(np.cross(direction, across))
    return np.stack([np.cross(y, direction), y, direction], axis=1)


def _candidates(points: Array, corners: Array, normals: Array, volume: float) -> Iterator[Shape]:
    yield around("BOX", points, np.eye(3))
    areas = np.linalg.norm(normals, axis=1)
    # A box with an applied rotation is not axis-aligned, so take its axes from its face normals.
    z = normals[areas.argmax()] / areas.max()
    sideways = np.cross(z, normals)
    y = sideways[np.linalg.norm(sideways, axis=1).argmax()]
    if not y.any():
        return
    y = spatial.normalized(y)
    yield around("BOX", points, np.stack([np.cross(y, z), y, z], axis=1))

    # The surface's centroid is on the axis however unevenly the vertices are spread.
    center = np.average(corners.mean(axis=1), axis=0, weights=areas)
    offsets = points - center
    yield Shape("SPHERE", np.full(3, 2 * np.linalg.norm(offsets, axis=1).max()), center)

    principal = np.linalg.eigh(offsets.T @ offsets)[1].T
    for axis in (*np.eye(3)[::-1], principal[0], principal[2], z):
        heights = offsets @ axis
        radii = np.linalg.norm(offsets - heights[:, None] * axis, axis=1)
        size = np.array([2 * radii.max(), 2 * radii.max(), np.ptp(heights)])
        if not any(_volume_matches(kind, size, volume) for kind in ("CYLINDER", "CAPSULE", "CONE")):
            continue
        middle = center + axis * (heights.min() + heights.max()) / 2
        rotation = spatial.from_matrix(axes_about(axis))
        yield Shape("CYLINDER", size, middle, rotation)
        if size[2] > size[0]:
            yield Shape("CAPSULE", size, middle, rotation)
        tip = axis if heights[radii.argmax()] < 0 else -axis
        yield Shape("CONE", size, middle, spatial.from_matrix(axes_about(tip)))


def _volume_matches(kind: str, size: Array, volume: float) -> bool:
    return bool(size.min() > 0 and 1 - _VOLUME_LOSS < volume / _volume(kind, size) < 1.02)


def _volume(kind: str, size: Array) -> float:
    width, depth, height = size
    if kind == "BOX":
        return float(width * depth * height)
    # The height of the cylinder with the same diameter and volume.
    level = {"CYLINDER": height, "CONE": height / 3}.get(kind, height - width / 3)
    return float(np.pi * width**2 / 4 * level)


def _lies_on(shape: Shape, points: Array, corners: Array) -> bool:
    tolerance = _ROUND_TOLERANCE if shape.is_round else _FLAT_TOLERANCE
    if np.abs(_signed_distance(shape, points)).max() > tolerance:
        return False
    if shape.kind == "CYLINDER" and _has_teeth(shape, corners):
        return False
    depth = _FACET_DEPTH if shape.is_round else _FLAT_TOLERANCE
    middles = (corners.mean(axis=1), (corners + np.roll(corners, 1, axis=1)).reshape(-1, 3) / 2)
    return all(_signed_distance(shape, middle).min() > -depth for middle in middles)


def _has_teeth(cylinder: Shape, corners: Array) -> bool:
    """Return whether a face near the rim looks around the axis, as the flank of a tooth does."""
    local = (corners - cylinder.center) @ spatial.to_matrix(cylinder.rotation) / (cylinder.size / 2)
    radii = np.hypot(local[..., 0], local[..., 1])
    is_deep = radii.min(axis=1) < 1 - _TOOTH_DEPTH
    a, b, c = np.moveaxis(local[is_deep & (np.ptp(local[..., 2], axis=1) > _ROUND_TOLERANCE)], 1, 0)
    normals = np.cross(b - a, c - a)
    # A normal's moment about the axis is the cosine of its angle to the tangent.
    return bool((np.abs(np.cross(a, normals)[:, 2]) > 0.5 * np.linalg.norm(normals, axis=1)).any())


def _signed_distance(shape: Shape, points: Array) -> Array:
    """Return each point's signed distance from the surface, relative to the shape's half size."""
    half = shape.size / 2
    local = (points - shape.center) @ spatial.to_matrix(shape.rotation)
    if shape.kind == "BOX":
        return np.asarray((np.abs(local) / half).max(axis=1) - 1)
    out, up = np.hypot(local[:, 0], local[:, 1]) / half[0], local[:, 2] / half[2]
    if shape.kind == "CYLINDER":
        return np.asarray(np.maximum(out, np.abs(up)) - 1)
    if shape.kind == "CONE":
        return np.asarray(np.maximum(out - (1 - up) / 2, -up - 1))
    beyond = np.maximum(np.abs(local[:, 2]) - (half[2] - half[0]), 0) / half[0]
    return np.asarray(np.hypot(out, beyond) - 1)


def _is_closed(points: Array, triangles: Array) -> bool:
    """Return whether every edge has a face on both sides, after welding coincident vertices."""
    cells = np.round((points - points.min(axis=0)) / np.ptp(points, axis=0) * 1e5)
    joined = np.unique(cells, axis=0, return_inverse=True)[1].reshape(-1).astype(np.int64)
    starts = joined[triangles]
    ends = np.roll(starts, 1, axis=1)
    forward, backward = starts * len(points) + ends, ends * len(points) + starts
    return bool(np.array_equal(np.sort(forward, axis=None), np.sort(backward, axis=None)))
