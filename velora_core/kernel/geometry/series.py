"""Trigonometry, powers, and the quaternion exponential and logarithm, from power series.

The C library's functions differ between platforms in their last bits, which would break
determinism.
"""

import cython
from cython.cimports.libc.math import copysign, floor, sqrt
from cython.cimports.velora_core.kernel.base.algebra import Quat, Vec3, quat

PI: float = 3.141592653589793


def quat_exp(delta_rotation: Vec3) -> Quat:
    """The quaternion of a rotation vector. The angle is halved until the series is accurate."""
    half: Vec3 = delta_rotation * 0.5
    halvings: cython.int = 0
    while half.length_squared() > 0.01 and halvings < 64:
        half *= 0.5
        halvings += 1
    x: float = half.length_squared()
    sine_ratio: float = 1 + x * (-1 / 6.0 + x * (1 / 120.0 + x * (-1 / 5040.0 + x / 362880.0)))
    cosine: float = 1 + x * (-0.5 + x * (1 / 24.0 + x * (-1 / 720.0 + x / 40320.0)))
    result: Quat = quat(half * sine_ratio, cosine)
    while halvings > 0:
        result = (result * result).normalized()
        halvings -= 1
    return result


def quat_log(rotation: Quat) -> Vec3:
    """The shortest rotation vector that gives `rotation`."""
    # Each pass halves the angle. `tangent` is the axis times the tangent of a quarter of it.
    tangent: Vec3 = rotation.v * ((1.0 if rotation.w >= 0 else -1.0) / (1 + abs(rotation.w)))
    scale: float = 4
    while tangent.length_squared() > 0.001:
        tangent *= 1 / (1 + sqrt(1 + tangent.length_squared()))
        scale *= 2
    x: float = tangent.length_squared()
    return tangent * (scale * (1 + x * (-1 / 3.0 + x * (1 / 5.0 + x * (-1 / 7.0 + x / 9.0)))))


def drag_factors(x: float) -> Vec3:
    """For x >= 0, the vector (e, m, n) = (exp(-x), (1 - e) / x, (1 - m) / x).

    With drag c and acceleration a over a time t, and x = c t:

        velocity = v e + a t m
        distance = v t m + a t^2 n
    """
    halvings: cython.int = 0
    while x > 0.03 and halvings < 1100:
        x *= 0.5
        halvings += 1
    out: Vec3
    out.z = 0.5 - x * (
        1 / 6.0 - x * (1 / 24.0 - x * (1 / 120.0 - x * (1 / 720.0 - x * (1 / 5040.0))))
    )
    out.y = 1 - x * out.z
    out.x = 1 - x * out.y
    while halvings > 0:
        out.z = 0.5 * out.z + 0.25 * out.y * out.y
        out.y = 0.5 * out.y * (1 + out.x)
        out.x = out.x * out.x
        halvings -= 1
    return out


def sine_of(angle: float) -> float:
    """By a Taylor series about the nearest multiple of pi."""
    halves: float = floor(angle * (1 / PI) + 0.5)
    x: float = angle - halves * PI
    return x * _alternating_series(x * x, 1) * (1 - 2 * (halves - 2 * floor(0.5 * halves)))


def cosine_of(angle: float) -> float:
    halves: float = floor(angle * (1 / PI) + 0.5)
    x: float = angle - halves * PI
    return _alternating_series(x * x, 0) * (1 - 2 * (halves - 2 * floor(0.5 * halves)))


def _alternating_series(square: float, offset: cython.int) -> float:
    """cos(x) for an offset of 0, or sin(x) / x for 1, by Horner's rule in x^2."""
    total: float = 1
    n: cython.int
    for n in range(20, 0, -2):
        total = 1 - square * (1.0 / ((n + offset) * (n + offset - 1))) * total
    return total


def angle_of(y: float, x: float) -> float:
    """As atan2. The angle is halved three times, so that a short series is enough."""
    run: float = abs(x)
    n: cython.int
    _halving: cython.int
    for _halving in range(3):
        run += sqrt(run * run + y * y)
    tangent: float = y / max(run, 1e-300)
    total: float = 0
    for n in range(21, 0, -2):
        total = 1.0 / n - tangent * tangent * total
    return copysign(PI, y) - 8 * tangent * total if x < 0 else 8 * tangent * total


def inverse_power(base: float, exponent: float) -> float:
    """base^-exponent, for a base from 1 up and an exponent from 0 up."""
    if exponent == 0:
        return 1
    while base > 1.1 and exponent < 1e300:
        base, exponent = sqrt(base), 2 * exponent
    # log(base) = 2 atanh(z)
    z: float = (base - 1) / (base + 1)
    total: float = 0
    n: cython.int
    for n in range(11, 0, -2):
        total = 1.0 / n + z * z * total
    return drag_factors(2 * z * total * exponent).x


def cube_root(value: float) -> float:
    """Within a few percent, by square roots alone."""
    root: float = sqrt(sqrt(value))
    _iteration: cython.int
    for _iteration in range(4):
        root = sqrt(sqrt(value * root))
    return root
