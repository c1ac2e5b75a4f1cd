"""The volume, centre and inertia of what a closed surface encloses, at a density of 1."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import (
    AABB,
    IntsRef,
    Sym3,
    Vec3,
    VectorsRef,
    empty_aabb,
    splat3,
    sym3,
    vec3,
)
from cython.cimports.velora_core.kernel.geometry.types import MassProperties


def mass_properties(vertices: VectorsRef, triangles: IntsRef) -> MassProperties:
    """Sum over signed tetrahedra from the centre of the AABB, which keeps the terms small."""
    aabb: AABB = empty_aabb()
    index: cython.int
    for index in triangles[0]:
        aabb = aabb.including(vertices[0][index])
    origin: Vec3 = aabb.center()
    volume: float = 0
    moment: Vec3 = splat3(0)
    squares: Vec3 = splat3(0)
    products: Vec3 = splat3(0)
    for index in range(0, triangles.size(), 3):
        a: Vec3 = vertices[0][triangles[0][index]] - origin
        b: Vec3 = vertices[0][triangles[0][index + 1]] - origin
        c: Vec3 = vertices[0][triangles[0][index + 2]] - origin
        total: Vec3 = a + b + c
        part: float = a.dot(b.cross(c)) / 6
        volume += part
        moment += total * (part / 4)
        squares += (_squares(a) + _squares(b) + _squares(c) + _squares(total)) * (part / 20)
        products += (_products(a) + _products(b) + _products(c) + _products(total)) * (part / 20)
    center: Vec3 = moment * (1 / volume) if volume != 0 else splat3(0)
    squares -= _squares(center) * volume
    products -= _products(center) * volume
    solid: MassProperties
    solid.volume = volume
    solid.center = origin + center
    solid.inertia = _inertia(squares, products)
    return solid


def _squares(p: Vec3) -> Vec3:
    return vec3(p.x * p.x, p.y * p.y, p.z * p.z)


def _products(p: Vec3) -> Vec3:
    return vec3(p.x * p.y, p.x * p.z, p.y * p.z)


def _inertia(s: Vec3, p: Vec3) -> Sym3:
    return sym3(s.y + s.z, s.x + s.z, s.x + s.y, -p.x, -p.y, -p.z)
