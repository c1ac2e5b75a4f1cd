"""Vector maths and trigonometry on NumPy arrays, with the same bits on every platform.

It uses only arithmetic and square roots, which IEEE 754 rounds exactly. BLAS, LAPACK and NumPy's
trigonometry differ between processors. Vectors lie along the last axis.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])
_SINE = [(-1) ** n / math.factorial(2 * n + 1) for n in reversed(range(8))]
_ARCTANGENT = [(-1) ** n / (2 * n + 1) for n in reversed(range(7))]


def dot(a: Array, b: Array) -> Array:
    product = a * b
    total: Array = product[..., 0] + product[..., 1] + product[..., 2]
    return total


def cross(a: Array, b: Array) -> Array:
    product: Array = a.take(_NEXT, -1) * b.take(_LAST, -1) - a.take(_LAST, -1) * b.take(_NEXT, -1)
    return product


def unit(vectors: Array) -> Array:
    """The vectors, normalised. A zero vector stays zero."""
    return np.asarray(vectors / np.maximum(np.sqrt(dot(vectors, vectors)), 1e-150)[..., None])


def times(matrices: Array, vectors: Array) -> Array:
    """Each matrix times its vector."""
    return np.asarray((matrices * vectors[..., None, :]).sum(axis=-1))


def matrices_of(rotations: Array) -> Array:
    """Rotation matrices, from quaternions in rows of x, y, z, w."""
    axis, scalar, basis = rotations[:, None, :3], rotations[:, None, 3:], np.eye(3)
    twice = 2 * cross(axis, basis)
    return np.asarray(basis + scalar * twice + cross(axis, twice)).swapaxes(1, 2)


def solve(matrices: Array, right: Array) -> Array:
    """Gauss-Jordan elimination of positive definite matrices, which need no pivoting."""
    size = matrices.shape[1]
    table = np.concatenate([matrices, right], axis=2)
    for index in range(size):
        row = table[:, index] / table[:, index, index, None]
        table -= table[:, :, index, None] * row[:, None]
        table[:, index] = row
    return table[:, :, size:]


def sine(angles: Array) -> Array:
    """The sine to within 1e-11, by a Taylor series about the nearest multiple of pi."""
    halves = np.rint(angles / math.pi)
    rest = angles - halves * math.pi
    return np.asarray(_odd_series(_SINE, rest) * (1 - 2 * (halves - 2 * np.floor(halves / 2))))


def sine_and_cosine(angles: Array) -> tuple[Array, Array]:
    both = sine(np.array([angles, angles + math.pi / 2]))
    return both[0], both[1]


def arctan2(y: Array, x: Array) -> Array:
    """As `np.arctan2`. The angle is halved three times, so that a short series is enough."""
    run = np.abs(x)
    for _ in range(3):
        run = run + np.sqrt(run * run + y * y)
    angle = 8 * _odd_series(_ARCTANGENT, y / np.maximum(run, 1e-300))
    return np.where(x < 0, np.copysign(math.pi, y) - angle, angle)


def _odd_series(factors: list[float], x: Array) -> Array:
    """Evaluates a polynomial of odd powers by Horner's rule. The highest coefficient is first."""
    square, total = x * x, np.full(x.shape, factors[0])
    for factor in factors[1:]:
        total *= square
        total += factor
    return np.asarray(total * x)
