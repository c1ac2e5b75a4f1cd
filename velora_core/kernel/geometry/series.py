"""The quaternion exponential and logarithm, and exp(-x), from power series.

The C library's functions differ between platforms in their last bits, which would break
determinism.
"""

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.velora_core.kernel.base.algebra import Quat, Vec3, quat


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
