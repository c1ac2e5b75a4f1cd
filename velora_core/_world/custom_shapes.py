"""The triangle, ray and collision functions that are registered for custom shapes, by name."""

from __future__ import annotations

from collections.abc import Callable
from reprlib import repr as brief
from typing import Any, Protocol, TypeAlias

import numpy as np

from .._base import checks as check
from .._base.vectors import Vec3, VecLike
from .._errors import InvalidValueError
from .._geometry.aabb import Box3
from .._geometry.results import ColliderPose, ContactPoint, SweepHit
from .._geometry.tessellation import TriangleMesh

ALL_EDGES = 0b111
BUILT_IN_SHAPES = (
    "box",
    "sphere",
    "capsule",
    "cylinder",
    "cone",
    "convex",
    "plane",
    "mesh",
    "heightfield",
)


class TriangleVisitor(Protocol):
    def __call__(
        self, first: VecLike, second: VecLike, third: VecLike, active_edges: int = ALL_EDGES, /
    ) -> None:
        """Bit k of `active_edges` is set if the edge from corner k can give a contact normal."""


TriangleLister: TypeAlias = Callable[[Any, ColliderPose, Box3, TriangleVisitor], object]
RayTest: TypeAlias = Callable[[Any, ColliderPose, Vec3, Vec3, float], SweepHit | None]
CollisionTest: TypeAlias = Callable[
    [Any, ColliderPose, Any, ColliderPose, list[ContactPoint], float], object
]

GatheredTriangles = tuple[list[Vec3], list[tuple[list[int], int]], bool]

triangle_shapes: dict[str, tuple[TriangleLister, bool]] = {}
ray_tests: dict[str, RayTest] = {}
collision_tests: dict[tuple[str, str], CollisionTest] = {}


def name_of(shape: object) -> str:
    name = shape if isinstance(shape, str) else getattr(shape, "shape", None)
    if not isinstance(name, str) or not name:
        raise InvalidValueError(f"{brief(shape)} is not a shape's name, and has no `shape` name")
    return name


def custom_name_of(shape: object) -> str:
    if (name := name_of(shape)) in BUILT_IN_SHAPES:
        raise InvalidValueError(f"{name!r} is a built-in shape; a custom one needs its own name")
    return name


def register_triangle_shape(
    shape: str | type, for_each_triangle: TriangleLister, *, one_sided: bool = False
) -> None:
    """Describe a shape by its triangles, from which its collisions and all queries follow.

    `for_each_triangle(collider, pose, region, visit)` calls `visit` for at least the triangles
    that reach into `region`. Both are in the world, and corners go anticlockwise as seen from the
    front. A `one_sided` shape is solid behind them, like terrain.
    """
    lister = check.function(for_each_triangle, "for_each_triangle")
    triangle_shapes[custom_name_of(shape)] = lister, check.flag(one_sided, "one_sided")


def register_ray_test(shape: str | type, test: RayTest) -> None:
    """`test(collider, pose, origin, direction, max_distance)` gives a `SweepHit` or None."""
    ray_tests[custom_name_of(shape)] = check.function(test, "test")


def register_collision_test(shape_a: str | type, shape_b: str | type, test: CollisionTest) -> None:
    """Say how two shapes collide, of which at least one is custom. It serves both orders.

    `test(a, pose_a, b, pose_b, contacts, margin)` appends a `ContactPoint` to `contacts` wherever
    they overlap or are within `margin`.
    """
    a, b = name_of(shape_a), name_of(shape_b)
    custom_name_of(b if a in BUILT_IN_SHAPES else a)
    check.function(test, "test")
    collision_tests.pop((b, a), None)
    collision_tests[a, b] = test


def gather_triangles(collider: Any, pose: ColliderPose, region: Box3) -> GatheredTriangles:
    """A triangle shape's triangles in a region.

    Returns the welded vertices in the world, each triangle's indices and active edges, and whether
    the shape is one-sided.
    """
    lister, one_sided = triangle_shapes[collider.shape]
    numbers: dict[Vec3, int] = {}
    found: list[tuple[list[int], int]] = []
    what = f"A corner of a {collider.shape!r} triangle"

    def visit(
        first: VecLike, second: VecLike, third: VecLike, active_edges: int = ALL_EDGES
    ) -> None:
        a, b, c = corners = [check.vector(corner, what) for corner in (first, second, third)]
        edges = check.integer(active_edges, "active_edges", 0, ALL_EDGES)
        ab, ac = b - a, c - a
        if ab.cross(ac).length() > 1e-9 * max(ab.dot(ab), ac.dot(ac)):
            found.append(([numbers.setdefault(at, len(numbers)) for at in corners], edges))

    lister(collider, pose, region, visit)
    return list(numbers), list(found), one_sided


def tessellate(collider: Any, local_bounds: Callable[[], Box3]) -> TriangleMesh:
    if collider.shape not in triangle_shapes:
        raise InvalidValueError(
            f"{collider!r} is no triangle shape, so it needs its own to_geometry"
        )
    vertices, found, _ = gather_triangles(collider, ColliderPose(), local_bounds())
    indices = np.array([corners for corners, _ in found], np.int32).reshape(-1, 3)
    return TriangleMesh(np.array(vertices, np.float64).reshape(-1, 3), indices)
