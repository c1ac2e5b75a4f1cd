"""Inertia tensors, in plain floats, so that every platform rounds alike."""

import math
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from .._base import checks as check
from .._base.vectors import AXES, Vec3
from .._errors import InvalidMassError, InvalidValueError

Tensor: TypeAlias = tuple[Vec3, Vec3, Vec3]


def as_tensor(rows: Iterable[Sequence[float]]) -> Tensor:
    a, b, c = rows
    return Vec3(*a), Vec3(*b), Vec3(*c)


def diagonal(x: float, y: float, z: float) -> Tensor:
    return Vec3(x, 0.0, 0.0), Vec3(0.0, y, 0.0), Vec3(0.0, 0.0, z)


def scaled_tensor(tensor: Tensor, factor: float) -> Tensor:
    a, b, c = tensor
    return a * factor, b * factor, c * factor


def principal(tensor: Tensor) -> tuple[Vec3, Tensor]:
    """The principal moments, least first, and their axes, by the Jacobi eigenvalue method."""
    m, axes = [list(row) for row in tensor], list(AXES)
    # Each sweep squares the error, so eight are more than double precision can use.
    for p, q, r in ((0, 1, 2), (0, 2, 1), (1, 2, 0)) * 8:
        product = m[p][q]
        if abs(product) <= 1e-18 * (abs(m[p][p]) + abs(m[q][q])):
            continue
        ratio = (m[q][q] - m[p][p]) / (2 * product)
        tangent = math.copysign(1, ratio) / (abs(ratio) + math.sqrt(ratio * ratio + 1))
        cosine = 1 / math.sqrt(tangent * tangent + 1)
        sine = tangent * cosine
        m[p][p] -= tangent * product
        m[q][q] += tangent * product
        m[p][q] = m[q][p] = 0.0
        rp, rq = m[r][p], m[r][q]
        m[r][p] = m[p][r] = cosine * rp - sine * rq
        m[r][q] = m[q][r] = sine * rp + cosine * rq
        axes[p], axes[q] = axes[p] * cosine - axes[q] * sine, axes[p] * sine + axes[q] * cosine
    i, j, k = sorted(range(3), key=lambda axis: m[axis][axis])
    return Vec3(m[i][i], m[j][j], m[k][k]), (axes[i], axes[j], axes[i].cross(axes[j]))


def why_impossible(tensor: Tensor) -> str | None:
    """Why no body could have this symmetric tensor, or None if one could.

    A moment of zero is possible: a point has three, and points in a line have one.
    """
    if _has_volume(tensor):
        return None
    least, middle, most = principal(tensor)[0]
    if least < -1e-6 * most:
        return f"inertia must be positive or zero about every axis, not {least:g}"
    # The triangle inequality, with 1% to spare: a flat plate lies exactly on its limit, and its
    # figures may have been rounded to three digits.
    if most > (least + middle) * 1.01:
        return (
            f"inertia is impossible: the principal moment {most:g} is more than the sum of "
            f"the other two, {least:g} and {middle:g}"
        )
    return None


def _has_volume(tensor: Tensor) -> bool:
    """Whether the mass extends in all three dimensions. This is far quicker than `principal`.

    The second moment of the mass is trace(I) / 2 - I. It is positive definite if all the pivots of
    its Cholesky factorisation are positive.
    """
    a, b, c = tensor
    half = (a.x + b.y + c.z) / 2
    if (first := half - a.x) <= 0 or (second := half - b.y - a.y / first * a.y) <= 0:
        return False
    across = b.z + a.y / first * a.z
    return half - c.z - a.z / first * a.z - across / second * across > 0


def checked_inertia(value: object) -> Tensor:
    try:
        a, b, c = (check.vector(row, "inertia", 1e30) for row in value)  # type: ignore[attr-defined]
    except (TypeError, ValueError) as error:
        detail = f": {error}" if isinstance(error, InvalidValueError) else ""
        raise InvalidMassError(f"inertia must be three rows of three numbers{detail}") from None
    trace = a.x + b.y + c.z
    if max(abs(a.y - b.x), abs(a.z - c.x), abs(b.z - c.y)) > 1e-6 * abs(trace):
        raise InvalidMassError("inertia must be symmetric")
    if fault := why_impossible((a, b, c)):
        raise InvalidMassError(fault)
    return a, b, c
