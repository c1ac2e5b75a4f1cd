"""Rays against each shape, in closed form and in the shape's frame. Directions have length 1."""

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.velora_core.kernel.base.algebra import Vec3, unit_axis, vec3
from cython.cimports.velora_core.kernel.geometry.types import (
    BOX,
    CAPSULE,
    CONE,
    CYLINDER,
    HULL,
    PLANE,
    SPHERE,
    FaceRef,
    HitRef,
    RayInterval,
    RayIntervalRef,
    ShapeRef,
)


def ray_solid(shape: ShapeRef, origin: Vec3, direction: Vec3, hit: HitRef) -> cython.bint:
    """Cast at any shape but a triangle or a mesh. A ray that starts inside hits at distance 0."""
    # Start near the shape: from far away, a small one would be lost in the rounding of a quadratic.
    skipped: float = 0
    if shape.kind != PLANE:
        skipped = max(0.0, -origin.dot(direction) - 2 * (shape.radius + shape.rounding))
    start: Vec3 = origin + direction * skipped
    storage: RayInterval
    interval: RayIntervalRef = cython.address(storage)
    interval.entry, interval.exit, interval.normal = -1e300, 1e300, -direction
    index: cython.int
    if shape.kind == BOX:
        for index in range(3):
            axis: Vec3 = unit_axis(index)
            _clip_slab(interval, axis, shape.half.at(index), start, direction)
    elif shape.kind == SPHERE:
        _clip_sphere(interval, shape.rounding, start, direction)
    elif shape.kind == CAPSULE:
        _clip_capsule(interval, shape, start, direction)
    elif shape.kind == CYLINDER:
        _clip_sphere(interval, shape.half.x, _radial(start), _radial(direction))
        _clip_slab(interval, vec3(0, 1, 0), shape.half.y, start, direction)
    elif shape.kind == CONE:
        _clip_cone(interval, shape, start, direction)
    elif shape.kind == HULL:
        for index in range(shape.hull.faces.size()):
            face: FaceRef = shape.hull.faces.ref(index)
            _clip_plane(interval, face.normal, face.offset, start, direction)
            if interval.entry > interval.exit:
                return False
    else:
        _clip_plane(interval, vec3(0, 1, 0), 0, start, direction)
    distance: float = max(0.0, skipped + interval.entry)
    # A ray that starts on the surface and heads out hits nothing.
    if interval.entry > interval.exit or skipped + interval.exit <= 0 or distance > hit.distance:
        return False
    hit.distance = distance
    hit.point = origin + direction * distance
    hit.normal = interval.normal if skipped + interval.entry >= 0 else -direction
    return True


def _radial(vector: Vec3) -> Vec3:
    return vec3(vector.x, 0, vector.z)


def _narrow(interval: RayIntervalRef, entry: float, exit: float, normal: Vec3) -> cython.void:
    """Intersect the interval with another, keeping the normal of the later entry."""
    if entry > interval.entry:
        interval.entry, interval.normal = entry, normal
    interval.exit = min(interval.exit, exit)


def _clip_plane(
    interval: RayIntervalRef, normal: Vec3, offset: float, origin: Vec3, direction: Vec3
) -> cython.void:
    height: float = origin.dot(normal) - offset
    rise: float = direction.dot(normal)
    if rise < -1e-150:
        _narrow(interval, -height / rise, 1e300, normal)
    elif rise > 1e-150:
        interval.exit = min(interval.exit, -height / rise)
    elif height > 0:
        interval.exit = -1e301


def _clip_slab(
    interval: RayIntervalRef, axis: Vec3, half: float, origin: Vec3, direction: Vec3
) -> cython.void:
    _clip_plane(interval, axis, half, origin, direction)
    _clip_plane(interval, -axis, half, origin, direction)


def _clip_sphere(
    interval: RayIntervalRef, radius: float, origin: Vec3, direction: Vec3
) -> cython.void:
    """Clip to a sphere at the origin. With y = 0 in both vectors, to an infinite cylinder."""
    speed: float = direction.length_squared()
    middle: float = -origin.dot(direction) / speed if speed > 1e-100 else 0
    discriminant: float = radius * radius - (origin + direction * middle).length_squared()
    if discriminant < 0:
        interval.exit = -1e301
    elif speed > 1e-100:
        half: float = sqrt(discriminant / speed)
        normal: Vec3 = (origin + direction * (middle - half)).normalized_or(-direction)
        _narrow(interval, middle - half, middle + half, normal)


def _clip_capsule(
    interval: RayIntervalRef, shape: ShapeRef, origin: Vec3, direction: Vec3
) -> cython.void:
    """Clip to the union of a cylinder and two spheres."""
    whole: RayInterval = interval[0]
    interval.entry, interval.exit = 1e300, -1e300
    index: cython.int
    for index in range(3):
        part: RayInterval = whole
        if index == 1:
            _clip_sphere(cython.address(part), shape.rounding, _radial(origin), _radial(direction))
            _clip_slab(cython.address(part), vec3(0, 1, 0), shape.half.y, origin, direction)
            # The cylinder's caps are inside the spheres. Only a grazing ray can enter by one, and
            # it gets the side's normal.
            if part.normal.y != 0 and part.entry > -1e100:
                part.normal = _radial(origin + direction * part.entry).normalized_or(-direction)
        else:
            end: Vec3 = shape.half * (index - 1.0)
            _clip_sphere(cython.address(part), shape.rounding, origin - end, direction)
        if part.entry <= part.exit:
            interval.exit = max(interval.exit, part.exit)
            if part.entry < interval.entry:
                interval.entry, interval.normal = part.entry, part.normal


def _clip_cone(
    interval: RayIntervalRef, shape: ShapeRef, origin: Vec3, direction: Vec3
) -> cython.void:
    """The ray is inside the double cone where a t^2 + 2 b t + c <= 0."""
    slope: float = shape.half.x / (2 * shape.half.y)
    start: Vec3 = origin - vec3(0, shape.half.y, 0)
    form: Vec3 = vec3(1, -slope * slope, 1)
    a: float = direction.mul_elements(form).dot(direction)
    b: float = direction.mul_elements(form).dot(start)
    c: float = start.mul_elements(form).dot(start)
    # This is b^2 - a c, without the terms that cancel.
    moment: Vec3 = start.cross(direction)
    discriminant: float = slope * slope * _radial(moment).length_squared() - moment.y * moment.y
    if discriminant < 0 < a:
        interval.exit = -1e301
        return
    root: float = sqrt(max(0.0, discriminant))
    q: float = -b - root if b > 0 else -b + root
    first: float = c / q if abs(q) > 1e-150 else 0
    second: float = q / a if abs(a) > 1e-150 else 1e200 if q > 0 else -1e200
    entry: float = min(first, second)
    exit: float = max(first, second)
    if a < -1e-150:
        # A ray steeper than the side is inside before one root and after the other. Keep the part
        # below the apex.
        entry, exit = (exit, 1e300) if direction.y < 0 else (-1e300, entry)
    side: Vec3 = _radial(start + direction * max(entry, -1e100))
    side = side.normalized_or(side) if side.length() > 1e-12 * shape.radius else vec3(0, 0, 0)
    _narrow(interval, entry, exit, (side + vec3(0, slope, 0)).normalized_or(-direction))
    normal: Vec3 = interval.normal
    _clip_slab(interval, vec3(0, 1, 0), shape.half.y, origin, direction)
    if interval.normal.y > 0:
        interval.normal = normal


def ray_triangle(
    triangle: ShapeRef, one_sided: cython.bint, origin: Vec3, direction: Vec3, hit: HitRef
) -> cython.bint:
    """A watertight test: two triangles compute the same value for the edge that they share."""
    a: Vec3 = triangle.corners[0] - origin
    b: Vec3 = triangle.corners[1] - origin
    c: Vec3 = triangle.corners[2] - origin
    normal: Vec3 = (triangle.corners[1] - triangle.corners[0]).cross(
        triangle.corners[2] - triangle.corners[0]
    )
    facing: float = normal.dot(direction)
    if facing * facing <= 1e-24 * normal.length_squared() or (one_sided and facing > 0):
        return False
    distance: float = normal.dot(a) / facing
    if not 0 <= distance <= hit.distance:
        return False
    a, b, c = a.reject(direction), b.reject(direction), c.reject(direction)
    sign: float = 1 if facing > 0 else -1
    least: float = min(
        sign * a.cross(b).dot(direction),
        sign * b.cross(c).dot(direction),
        sign * c.cross(a).dot(direction),
    )
    # The tolerance closes the holes that rounding leaves at vertices.
    if least < -1e-9 * abs(facing):
        return False
    hit.distance = distance
    hit.point = origin + direction * distance
    hit.normal = normal.normalized_or(direction) * -sign
    return True
