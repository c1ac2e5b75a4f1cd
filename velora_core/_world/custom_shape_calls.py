"""Runs a custom shape's code for the kernel, and checks all that it gives back."""

from __future__ import annotations

from reprlib import repr as brief
from typing import Any

from .._base import checks as check
from .._base.vectors import AXES, Vec3
from .._errors import InvalidValueError
from .._geometry.aabb import Box3
from .._geometry.results import ColliderPose, ContactPoint, SweepHit
from ..kernel.bindings import callbacks
from . import custom_shapes as registry
from .collider import Collider, axis_of, local_bounds, pose_from_kernel
from .custom_shapes import GatheredTriangles, gather_triangles


def triangles(collider: Collider, kernel_pose: Any, region: Any) -> GatheredTriangles:
    """The triangles that may overlap `region`, which is an AABB in the collider's frame."""
    if collider.shape not in registry.triangle_shapes:
        return [], [], False
    pose = pose_from_kernel(collider, *kernel_pose)
    own = local_bounds(collider)
    near = Box3(*region).intersection(own.expanded(1e-6 * max(own.size)))
    return (
        ([], [], False)
        if near.is_empty
        else gather_triangles(collider, pose, near.transformed(*pose))
    )


def has_ray_test(collider: Collider) -> bool:
    return collider.shape in registry.ray_tests


def ray(
    collider: Collider, kernel_pose: Any, origin: Any, direction: Any, limit: float
) -> SweepHit | None:
    pose = pose_from_kernel(collider, *kernel_pose)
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
    """The contacts from the pair's registered test, or None if it has none.

    A collider is None for the shape of a query.
    """
    if a is None or b is None:
        return None
    if (a.shape, b.shape) not in registry.collision_tests:
        if (b.shape, a.shape) in registry.collision_tests:
            points = contacts(b, kernel_pose_b, a, kernel_pose_a, margin) or []
            return [point.flipped() for point in points]
        if b.shape == "plane" and a.shape in registry.triangle_shapes:
            return _corners_on_plane(
                a, kernel_pose_a, pose_from_kernel(b, *kernel_pose_b), b, margin
            )
        return None
    given: list[ContactPoint] = []
    pose_a, pose_b = pose_from_kernel(a, *kernel_pose_a), pose_from_kernel(b, *kernel_pose_b)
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
    pose = pose_from_kernel(collider, *kernel_pose)
    normal = ground.rotation.rotate(AXES["xyz".index(axis_of(plane))])
    corners, _, _ = gather_triangles(collider, pose, local_bounds(collider).transformed(*pose))
    depths = [(ground.position - corner).dot(normal) for corner in corners]
    return [
        ContactPoint(corner, corner + normal * depth, normal, depth)
        for corner, depth in zip(corners, depths, strict=True)
        if depth >= -margin
    ]


def register() -> None:
    callbacks.register_calls(contacts, triangles, has_ray_test, ray)
