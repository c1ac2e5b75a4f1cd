"""The place nearest a wish that a few planes allow. It is exact, so creases need no care."""

import cython
from cython.cimports.velora_core.kernel.algebra import Vec3, Vec3Ref
from cython.cimports.velora_core.kernel.state import MAX_LIMITS, LimitsRef


def add_limit(limits: LimitsRef, normal: Vec3, offset: float) -> cython.void:
    if limits.count < MAX_LIMITS:
        limits.normals[limits.count], limits.offsets[limits.count] = normal, offset
        limits.count += 1


def confine(limits: LimitsRef, wish: Vec3, place: Vec3Ref) -> cython.bint:
    """Returns whether any place is allowed. The nearest lies on no more than three planes."""
    place[0] = wish
    slack: float = 1e-10 * wish.length()
    i: cython.int
    j: cython.int
    k: cython.int
    for i in range(limits.count):
        slack += 1e-10 * abs(limits.offsets[i])
    if _allows(limits, wish, slack):
        return True
    for i in range(limits.count):
        place[0] = wish + limits.normals[i] * _shortfall(limits, i, wish)
        if _shortfall(limits, i, wish) > 0 and _allows(limits, place[0], slack):
            return True
    for i in range(limits.count):
        for j in range(i):
            if _onto_crease(limits, i, j, wish, place) and _allows(limits, place[0], slack):
                return True
    least: float = 1e300
    corner: Vec3
    for i in range(limits.count):
        for j in range(i):
            for k in range(j):
                if (
                    _find_corner(limits, i, j, k, cython.address(corner))
                    and (corner - wish).squared() < least
                    and _allows(limits, corner, slack)
                ):
                    place[0], least = corner, (corner - wish).squared()
    return least < 1e300


def _shortfall(limits: LimitsRef, index: cython.int, place: Vec3) -> float:
    return limits.offsets[index] - limits.normals[index].dot(place)


def _allows(limits: LimitsRef, place: Vec3, slack: float) -> cython.bint:
    index: cython.int
    for index in range(limits.count):  # noqa: SIM110
        if _shortfall(limits, index, place) > slack:
            return False
    return True


def _onto_crease(
    limits: LimitsRef, i: cython.int, j: cython.int, wish: Vec3, place: Vec3Ref
) -> cython.bint:
    """Returns whether both planes push."""
    cosine: float = limits.normals[i].dot(limits.normals[j])
    sine_squared: float = limits.normals[i].cross(limits.normals[j]).squared()
    if sine_squared < 1e-10:
        return False
    first: float = _shortfall(limits, i, wish) - cosine * _shortfall(limits, j, wish)
    second: float = _shortfall(limits, j, wish) - cosine * _shortfall(limits, i, wish)
    place[0] = wish + (limits.normals[i] * first + limits.normals[j] * second) * (1 / sine_squared)
    return first >= 0 and second >= 0


def _find_corner(
    limits: LimitsRef, i: cython.int, j: cython.int, k: cython.int, corner: Vec3Ref
) -> cython.bint:
    a: Vec3 = limits.normals[i]
    b: Vec3 = limits.normals[j]
    c: Vec3 = limits.normals[k]
    volume: float = a.dot(b.cross(c))
    if abs(volume) < 1e-6:
        return False
    corner[0] = (
        b.cross(c) * limits.offsets[i]
        + c.cross(a) * limits.offsets[j]
        + a.cross(b) * limits.offsets[k]
    ) * (1 / volume)
    return True
