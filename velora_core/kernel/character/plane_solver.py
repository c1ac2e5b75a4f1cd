"""Projects a desired displacement or velocity onto the intersection of a few half-spaces.

The projection is exact, so creases and corners need no special cases.
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Vec3, Vec3Ref
from cython.cimports.velora_core.kernel.state.characters import MAX_PLANES, PlaneSetRef


def add_plane(planes: PlaneSetRef, normal: Vec3, offset: float) -> cython.void:
    if planes.count < MAX_PLANES:
        planes.normals[planes.count], planes.offsets[planes.count] = normal, offset
        planes.count += 1


def solve_planes(planes: PlaneSetRef, desired: Vec3, place: Vec3Ref) -> cython.bint:
    """Set `place` to the allowed point nearest `desired`. Returns False if there is none.

    That point lies on at most three planes, so single planes, pairs and triples are tried in turn.
    """
    place[0] = desired
    slack: float = 1e-10 * desired.length()
    i: cython.int
    j: cython.int
    k: cython.int
    for i in range(planes.count):
        slack += 1e-10 * abs(planes.offsets[i])
    if _satisfies_all(planes, desired, slack):
        return True
    for i in range(planes.count):
        place[0] = desired + planes.normals[i] * _violation(planes, i, desired)
        if _violation(planes, i, desired) > 0 and _satisfies_all(planes, place[0], slack):
            return True
    for i in range(planes.count):
        for j in range(i):
            if _onto_crease(planes, i, j, desired, place) and _satisfies_all(
                planes, place[0], slack
            ):
                return True
    least: float = 1e300
    corner: Vec3
    for i in range(planes.count):
        for j in range(i):
            for k in range(j):
                if (
                    _find_corner(planes, i, j, k, cython.address(corner))
                    and (corner - desired).length_squared() < least
                    and _satisfies_all(planes, corner, slack)
                ):
                    place[0], least = corner, (corner - desired).length_squared()
    return least < 1e300


def _violation(planes: PlaneSetRef, index: cython.int, place: Vec3) -> float:
    return planes.offsets[index] - planes.normals[index].dot(place)


def _satisfies_all(planes: PlaneSetRef, place: Vec3, slack: float) -> cython.bint:
    index: cython.int
    for index in range(planes.count):  # noqa: SIM110
        if _violation(planes, index, place) > slack:
            return False
    return True


def _onto_crease(
    planes: PlaneSetRef, i: cython.int, j: cython.int, desired: Vec3, place: Vec3Ref
) -> cython.bint:
    """Project onto the line where two planes meet.

    Returns whether both multipliers are non-negative.
    """
    cosine: float = planes.normals[i].dot(planes.normals[j])
    sine_squared: float = planes.normals[i].cross(planes.normals[j]).length_squared()
    if sine_squared < 1e-10:
        return False
    first: float = _violation(planes, i, desired) - cosine * _violation(planes, j, desired)
    second: float = _violation(planes, j, desired) - cosine * _violation(planes, i, desired)
    place[0] = desired + (planes.normals[i] * first + planes.normals[j] * second) * (
        1 / sine_squared
    )
    return first >= 0 and second >= 0


def _find_corner(
    planes: PlaneSetRef, i: cython.int, j: cython.int, k: cython.int, corner: Vec3Ref
) -> cython.bint:
    a: Vec3 = planes.normals[i]
    b: Vec3 = planes.normals[j]
    c: Vec3 = planes.normals[k]
    volume: float = a.dot(b.cross(c))
    if abs(volume) < 1e-6:
        return False
    corner[0] = (
        b.cross(c) * planes.offsets[i]
        + c.cross(a) * planes.offsets[j]
        + a.cross(b) * planes.offsets[k]
    ) * (1 / volume)
    return True
