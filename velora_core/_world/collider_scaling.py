"""Scales colliders, for `World.add_instances`."""

from typing import Any

import numpy as np

from .._base.vectors import AXES, Quat, Vec3
from .._errors import InvalidValueError
from .collider import Collider, ColliderOptions, axis_of, is_convex
from .collider_meshes import HeightfieldCollider, MeshCollider, unscaled_heights
from .collider_shapes import (
    BoxCollider,
    BuiltInCollider,
    CapsuleCollider,
    ConeCollider,
    ConvexCollider,
    CylinderCollider,
    PlaneCollider,
    SphereCollider,
)


def scaled(collider: Collider, scale: Vec3) -> Collider:
    """A copy, scaled along its body's axes.

    If its own type cannot represent the result, such as a stretched sphere, it becomes a hull or a
    mesh.
    """
    if scale == (1, 1, 1):
        return collider.copy()
    if not isinstance(collider, BuiltInCollider):
        raise InvalidValueError(f"{collider!r} is a custom shape, which cannot be scaled")
    options: Any = {key: getattr(collider, key) for key in ColliderOptions.__annotations__}
    options |= {"id": None, "position": np.multiply(collider.position, scale)}
    if isinstance(collider, PlaneCollider):
        up = AXES["xyz".index(collider.axis)]
        normal = np.divide(collider.rotation.rotate(up), scale)
        return collider.copy(position=options["position"], rotation=Quat.from_to(up, normal))
    axes = [Vec3(*np.multiply(collider.rotation.rotate(axis), scale).tolist()) for axis in AXES]
    own = scale if len(set(scale)) == 1 else Vec3(*(axis.length() for axis in axes))
    square = all(
        collider.rotation.rotate(AXES[i]).cross(axes[i]).length() < 1e-6 * own[i] for i in range(3)
    )
    if square and (same := _same_kind(collider, own, options)) is not None:
        return same
    options["rotation"] = Quat()
    options["surface_velocity"] = collider.rotation.rotate(collider.surface_velocity)
    if not is_convex(collider):
        options["name"] = None  # a named mesh is saved by name, which would load it unscaled
    return _hull_or_mesh(collider).transformed(np.transpose(axes), **options)


def _hull_or_mesh(collider: Collider) -> ConvexCollider | MeshCollider:
    if isinstance(collider, ConvexCollider | MeshCollider):
        return collider
    positions, indices = collider.to_geometry()
    return ConvexCollider(positions) if is_convex(collider) else MeshCollider(positions, indices)


def _same_kind(collider: Collider, scale: Vec3, options: Any) -> Collider | None:
    """A scaled collider of the same type, or None if the type cannot represent that scale."""
    if isinstance(collider, BoxCollider):
        return BoxCollider(*np.multiply(collider.size, scale).tolist(), **options)
    along = scale["xyz".index(axis_of(collider))]
    first, second = {"x": scale[1:], "y": scale[::2], "z": scale[:2]}[axis_of(collider)]
    if isinstance(collider, HeightfieldCollider):
        return HeightfieldCollider(
            unscaled_heights(collider),
            collider.cell_size * first,
            cell_depth=collider.cell_depth * second,
            height_scale=collider.height_scale * along,
            thickness=collider.thickness * along,
            axis=collider.axis,
            **options,
        )
    is_round = abs(first - second) < 1e-6 * first
    is_even = is_round and abs(first - along) < 1e-6 * first
    if isinstance(collider, SphereCollider) and is_even:
        return SphereCollider(collider.radius * first, **options)
    if isinstance(collider, CapsuleCollider) and is_even:
        along = first
    elif not (isinstance(collider, CylinderCollider | ConeCollider) and is_round):
        return None
    kind = {"capsule": CapsuleCollider, "cylinder": CylinderCollider, "cone": ConeCollider}
    sizes = collider.radius * first, collider.height * along
    made: Collider = kind[collider.shape](*sizes, axis=collider.axis, **options)
    return made
