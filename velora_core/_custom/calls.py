"""Runs a custom shape's code for the kernel, and checks all that it gives back."""

from __future__ import annotations

from reprlib import repr as brief
from typing import TYPE_CHECKING, Any

import numpy as np

from .._base import checks as check
from .._base.vectors import AXES, Vec3, VecLike
from .._errors import InvalidValueError
from .._geometry.aabb import Box3
from .._geometry.tessellation import TriangleMesh
from .._world.results import ColliderPose, ContactPoint, SweepHit
from ..kernel.bindings import callbacks
from . import registry

if TYPE_CHECKING:
    from .._world.collider import Collider

_Triangles = tuple[list[Vec3], list[tuple[list[int], int]], bool]


def triangles(collider: Collider, kernel_pose: Any, region: Any) -> _Triangles:
    """`region` is in the collider's frame."""
    if collider.shape not in registry.triangle_shapes:
        return [], [], False
    pose = collider._pose_from_kernel(*kernel_pose)
    own = collider._own_bounds()
    near = Box3(*region).intersection(own.expanded(1e-6 * max(own.size)))
    return ([], [], False) if near.is_empty else _gather(collider, pose, near.transformed(*pose))


def _gather(collider: Collider, pose: ColliderPose, region: Box3) -> _Triangles:
    """Welded vertices in the world, each triangle's corners and active edges, and `one_sided`."""
    lister, one_sided = registry.triangle_shapes[collider.shape]
    numbers: dict[Vec3, int] = {}
    found: list[tuple[list[int], int]] = []
    what = f"A corner of a {collider.shape!r} triangle"

    def visit(
        first: VecLike, second: VecLike, third: VecLike, active_edges: int = registry.ALL_EDGES
    ) -> None:
        a, b, c = corners = [check.vector(corner, what) for corner in (first, second, third)]
        edges = check.whole(active_edges, "active_edges", 0, registry.ALL_EDGES)
        ab, ac = b - a, c - a
        if ab.cross(ac).length() > 1e-9 * max(ab.dot(ab), ac.dot(ac)):
            found.append(([numbers.setdefault(at, len(numbers)) for at in corners], edges))

    lister(collider, pose, region, visit)
    return list(numbers), list(found), one_sided


def surface(collider: Collider) -> TriangleMesh:
    if collider.shape not in registry.triangle_shapes:
        raise InvalidValueError(
            f"{collider!r} is no triangle shape, so it needs its own to_geometry"
        )
    vertices, found, _ = _gather(collider, ColliderPose(), collider._own_bounds())
    indices = np.array([corners for corners, _ in found], np.int32).reshape(-1, 3)
    return TriangleMesh(np.array(vertices, np.float64).reshape(-1, 3), indices)


def has_ray_test(collider: Collider) -> bool:
    return collider.shape in registry.ray_tests


def ray(
    collider: Collider, kernel_pose: Any, origin: Any, direction: Any, limit: float
) -> SweepHit | None:
    pose = collider._pose_from_kernel(*kernel_pose)
    found = registry.ray_tests[collider.shape](
        collider, pose, Vec3(*origin), Vec3(*direction), limit
    )
    if found is None:
        return None
    what = f"The {collider.shape!r} ray test's"
    distance, point, normal = _parts(found, 3, f"{what} result must be a SweepHit or None")
    distance = check.distance(distance, f"{what} distance")
    if distance > limit:
        return None
    point = check.vector(point, f"{what} point", check.FAR)
    return SweepHit(distance, point, check.direction(normal, f"{what} normal"))


def _parts(value: object, count: int, demand: str) -> Any:
    if not isinstance(value, tuple) or len(value) != count:
        raise InvalidValueError(f"{demand}, not {brief(value)}")
    return value


def contacts(
    a: Collider | None, kernel_pose_a: Any, b: Collider | None, kernel_pose_b: Any, margin: float
) -> list[ContactPoint] | None:
    """None if the pair has no test of its own. A query's shape has no collider."""
    if a is None or b is None:
        return None
    if (a.shape, b.shape) not in registry.collision_tests:
        if (b.shape, a.shape) in registry.collision_tests:
            points = contacts(b, kernel_pose_b, a, kernel_pose_a, margin) or []
            return [point.flipped() for point in points]
        if b.shape == "plane" and a.shape in registry.triangle_shapes:
            return _corners_on_plane(
                a, kernel_pose_a, b._pose_from_kernel(*kernel_pose_b), b, margin
            )
        return None
    given: list[ContactPoint] = []
    pose_a, pose_b = a._pose_from_kernel(*kernel_pose_a), b._pose_from_kernel(*kernel_pose_b)
    registry.collision_tests[a.shape, b.shape](a, pose_a, b, pose_b, given, margin)
    return [_checked(point, f"The {a.shape!r} and {b.shape!r} test's") for point in given]


def _checked(given: object, what: str) -> ContactPoint:
    on_a, on_b, normal, depth = _parts(given, 4, f"{what} contacts must be ContactPoints")
    return ContactPoint(
        check.vector(on_a, f"{what} point_a"),
        check.vector(on_b, f"{what} point_b"),
        check.direction(normal, f"{what} normal"),
        check.number(depth, f"{what} depth"),
    )


def _corners_on_plane(
    collider: Collider, kernel_pose: Any, ground: ColliderPose, plane: Collider, margin: float
) -> list[ContactPoint]:
    pose = collider._pose_from_kernel(*kernel_pose)
    normal = ground.rotation.rotate(AXES["xyz".index(plane._axis)])
    corners, _, _ = _gather(collider, pose, collider._own_bounds().transformed(*pose))
    depths = [(ground.position - corner).dot(normal) for corner in corners]
    return [
        ContactPoint(corner, corner + normal * depth, normal, depth)
        for corner, depth in zip(corners, depths, strict=True)
        if depth >= -margin
    ]


callbacks.register_calls(contacts, triangles, has_ray_test, ray)
