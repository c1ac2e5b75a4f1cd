"""Fits a collider to a mesh or a cloud of points."""

import math
from typing import Unpack

from .._base import checks as check
from .._errors import InvalidMeshError, InvalidValueError
from .._geometry.mesh_data import Points, as_points, as_triangles, used_points
from .collider import Collider, ColliderOptions
from .collider_meshes import MeshCollider
from .collider_shapes import (
    BoxCollider,
    CapsuleCollider,
    ConeCollider,
    ConvexCollider,
    CylinderCollider,
    SphereCollider,
)

SHORTHANDS = ("box", "sphere", "convex", "cylinder", "cone", "capsule", "mesh")


def fit_collider(
    shape: str,
    positions: object,
    *,
    indices: object = None,
    axis: str = "y",
    **options: Unpack[ColliderOptions],
) -> Collider:
    """A collider of one of the `SHORTHANDS`, fitted to the points and placed in their frame.

    It takes every collider option but `position` and `rotation`.

    The fit of each `shape`:

    - `"box"`: The bounds.
    - `"sphere"`: From the middle of the bounds to the furthest point.
    - `"convex"`: The convex hull.
    - `"cylinder"`, `"cone"`, `"capsule"`: Along `axis`, as tall as the bounds and as wide as the
      wider of their other sides. A capsule is at least as tall as it is wide.
    - `"mesh"`: The triangles themselves. It needs `indices=`.

    >>> from velora_core import fit_collider
    >>> points = [(x, y, z) for x in (-0.5, 0.5) for y in (0, 3) for z in (-0.4, 0.4)]
    >>> post = fit_collider("cylinder", points, friction=0.8)
    >>> (post.radius, post.height, post.position) == (0.5, 3, (0, 1.5, 0))
    True

    Given `indices=`, every shape ignores unused points. Flat bounds get a thickness of 1/2000 of
    their longest side. Points that all lie in one spot raise `InvalidMeshError`.
    """
    shape = check.choice(shape, "shape", SHORTHANDS)
    upright = "xyz".index(check.choice(axis, "axis", "xyz"))
    for key in ("position", "rotation"):
        if key in options:
            raise InvalidValueError(
                f"fit_collider takes no {key}, because the fit decides it; move the points instead"
            )
    if shape == "mesh":
        if indices is None:
            raise InvalidMeshError("A 'mesh' collider needs indices as well as positions")
        return MeshCollider(positions, indices, **options)
    points = as_points(positions, "positions")
    if indices is not None:
        points, _ = used_points(points, as_triangles(indices, len(points)))
    if shape == "convex":
        return ConvexCollider(points, **options)

    middle, sides = _bounds(points)
    options["position"] = middle
    if shape == "box":
        return BoxCollider(*sides, **options)
    if shape == "sphere":
        x, y, z = (points - middle).T
        radius = math.sqrt((x * x + y * y + z * z).max())
        return SphereCollider(max(radius, check.SIZES[0]), **options)
    height = sides.pop(upright)
    radius = max(max(sides) / 2, check.SIZES[0])
    if shape == "capsule":
        return CapsuleCollider(radius, max(height, 2 * radius), axis=axis, **options)
    kind = CylinderCollider if shape == "cylinder" else ConeCollider
    return kind(radius, height, axis=axis, **options)


def _bounds(points: Points) -> tuple[list[float], list[float]]:
    """The centre and size of the points' AABB. A flat side gets the thickness of a flat hull."""
    low, high = points.min(axis=0), points.max(axis=0)
    sides = (high - low).tolist()
    longest, least = max(sides), check.SIZES[0]
    if longest < least:
        raise InvalidMeshError("The points all lie in one spot, so there is nothing to fit")
    sheet = max(longest / 2000, least)
    sides = [side if side >= max(1e-6 * longest, least) else sheet for side in sides]
    return ((low + high) / 2).tolist(), sides
