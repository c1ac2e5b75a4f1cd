"""Distances in closed form: among spheres and capsules, and between a sphere and a box."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Vec3, vec3
from cython.cimports.velora_core.kernel.geometry.types import (
    BOX,
    CAPSULE,
    SPHERE,
    GapRef,
    ShapePairRef,
)
from cython.cimports.velora_core.kernel.tolerances.geometry import CLEARANCE


def closed_form_distance(shapes: ShapePairRef, gap: GapRef) -> cython.bint:
    """Fill in the gap between the cores. Returns False for other shapes, or if the cores touch."""
    if shapes.a.kind == SPHERE and shapes.b.kind == SPHERE:
        # If their centres coincide every normal is as good, so the last one is kept.
        gap.normal = (-shapes.origin).normalized_or(gap.normal)
        gap.point, gap.separation = shapes.origin, shapes.origin.length()
        return True
    on_a: Vec3 = shapes.origin
    on_b: Vec3 = vec3(0, 0, 0)
    if shapes.a.kind == SPHERE and shapes.b.kind <= BOX:
        on_b = _clamp_to_box(on_a, shapes.b.half)
    elif shapes.b.kind == SPHERE and shapes.a.kind <= BOX:
        on_a += shapes.axes.apply(
            _clamp_to_box(shapes.axes.apply_inverse(-shapes.origin), shapes.a.half)
        )
    elif shapes.a.kind == CAPSULE and shapes.b.kind == CAPSULE:
        on_a += shapes.axes.y * _nearest_along_a(shapes)
        on_b = _clamp_to_box(on_a, shapes.b.half)
    else:
        return False
    distance: float = (on_b - on_a).length()
    if distance <= CLEARANCE * shapes.size:
        return False
    gap.normal, gap.point, gap.separation = (on_b - on_a) * (1 / distance), on_a, distance
    return True


def _clamp_to_box(point: Vec3, half: Vec3) -> Vec3:
    """The closest point of a box. The core of a sphere or a capsule is a box with no width."""
    return point.max(-half).min(half)


def _nearest_along_a(shapes: ShapePairRef) -> float:
    """For two capsules: how far along a's axis its point closest to b's axis lies.

    The closest point of the two lines is clamped to a, projected onto b, and projected back onto a.
    """
    axis: Vec3 = shapes.axes.y
    reach: float = shapes.a.half.y
    slant: float = axis.x * axis.x + axis.z * axis.z
    along: float = -(shapes.origin.x * axis.x + shapes.origin.z * axis.z) / max(slant, 1e-24)
    on_b: Vec3 = _clamp_to_box(shapes.origin + axis * max(-reach, min(along, reach)), shapes.b.half)
    return max(-reach, min((on_b - shapes.origin).dot(axis), reach))
