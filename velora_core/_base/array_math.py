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
