"""Support functions: the point of a convex shape that lies farthest in a direction."""

import cython
from cython.cimports.libc.math import copysign
from cython.cimports.velora_core.kernel.base.algebra import Vec3, farthest_point, splat3, vec3
from cython.cimports.velora_core.kernel.geometry.types import (
    CONE,
    CYLINDER,
    HULL,
    HULL_SEEDS,
    TRIANGLE,
    HullRef,
    ShapePairRef,
    ShapeRef,
)


def support(shape: ShapeRef, direction: Vec3, vertex: cython.p_int) -> Vec3:
    """The point of the shape's core that lies farthest along `direction`, in its own frame."""
    half: Vec3 = shape.half
    if shape.kind == HULL:
        hull: HullRef = shape.hull
        if hull.blocks.size() == 0:
            vertex[0] = _climb(hull, direction, vertex[0])
            return hull.vertices[vertex[0]]
        vertex[0] = farthest_point(hull.blocks.ref(0), hull.blocks.size(), direction)
        return hull.blocks[vertex[0] >> 2].get(vertex[0] & 3)
    if shape.kind == TRIANGLE:
        best: cython.int = shape.corners[1].dot(direction) > shape.corners[0].dot(direction)
        if shape.corners[2].dot(direction) > shape.corners[best].dot(direction):
            best = 2
        return shape.corners[best]
    if shape.kind == CYLINDER or shape.kind == CONE:
        rim: Vec3 = vec3(direction.x, 0, direction.z).normalized_or(splat3(0)) * half.x
        if shape.kind == CYLINDER:
            return vec3(rim.x, half.y if direction.y >= 0 else -half.y, rim.z)
        if rim.dot(direction) > 2 * half.y * direction.y:
            return vec3(rim.x, -half.y, rim.z)
        return vec3(0, half.y, 0)
    direction += splat3(0)  # turns -0.0 into 0.0, for `copysign`
    return vec3(
        copysign(half.x, direction.x), copysign(half.y, direction.y), copysign(half.z, direction.z)
    )


def _climb(hull: HullRef, direction: Vec3, start: cython.int) -> cython.int:
    """Hill climbing along the edges of a large hull, from `start` or a better seed."""
    best: cython.int = start
    most: float = hull.vertices[best].dot(direction)
    index: cython.int
    reach: float
    for index in range(HULL_SEEDS):
        reach = hull.vertices[hull.seeds[index]].dot(direction)
        if reach > most:
            best, most = hull.seeds[index], reach
    start = -1
    while best != start:
        start = best
        for index in range(hull.neighbours.start[start], hull.neighbours.start[start + 1]):
            reach = hull.vertices[hull.neighbours.items[index]].dot(direction)
            if reach > most:
                best, most = hull.neighbours.items[index], reach
    return best


def support_of_a(shapes: ShapePairRef, direction: Vec3) -> Vec3:
    local: Vec3 = support(
        shapes.a, shapes.axes.apply_inverse(direction), cython.address(shapes.vertex_a)
    )
    return shapes.origin + shapes.axes.apply(local)


def incenter(shape: ShapeRef) -> Vec3:
    """The centre of a sphere within the shape that is as wide as its thickness."""
    if shape.kind == CONE:
        return vec3(0, 0.5 * shape.thickness - shape.half.y, 0)
    return shape.inside


def center_of_a(shapes: ShapePairRef) -> Vec3:
    """A point well inside a, in b's frame."""
    return shapes.origin + shapes.axes.apply(incenter(shapes.a))


def separation_along(shapes: ShapePairRef, normal: Vec3) -> float:
    """The gap between the shapes' projections on `normal`: a lower bound on their distance."""
    on_b: Vec3 = support(shapes.b, -normal, cython.address(shapes.vertex_b))
    return (on_b - support_of_a(shapes, normal)).dot(normal) - shapes.a.rounding - shapes.b.rounding
