"""Immutable vectors and quaternions. Both are tuples."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from numbers import Real
from reprlib import repr as brief
from typing import Any, NamedTuple, Protocol, TypeAlias

from numpy.typing import NDArray

from .._errors import InvalidValueError


class _HasXYZ(Protocol):
    @property
    def x(self) -> float: ...
    @property
    def y(self) -> float: ...
    @property
    def z(self) -> float: ...


VecLike: TypeAlias = Sequence[float] | NDArray[Any] | _HasXYZ
QuatLike: TypeAlias = VecLike

_new = tuple.__new__  # makes a Vec3 in half the time that its constructor takes


class Vec3(NamedTuple):
    """An immutable vector. Vectors add, subtract and scale."""

    x: float = 0.0
    y: float = 0.0
    z: float = 0.0

    def __add__(self, other: VecLike) -> Vec3:  # type: ignore[override]
        x, y, z = other if type(other) is Vec3 else _xyz(other)
        return _new(Vec3, (self.x + x, self.y + y, self.z + z))

    def __radd__(self, other: VecLike) -> Vec3:
        return self + other

    def __sub__(self, other: VecLike) -> Vec3:
        x, y, z = other if type(other) is Vec3 else _xyz(other)
        return _new(Vec3, (self.x - x, self.y - y, self.z - z))

    def __rsub__(self, other: VecLike) -> Vec3:
        return -self + other

    def __mul__(self, factor: float) -> Vec3:  # type: ignore[override]
        if isinstance(factor, tuple):  # a Vec3 would otherwise give a vector of vectors
            raise TypeError("A Vec3 is multiplied by a number. For two, use dot or cross")
        return _new(Vec3, (self.x * factor, self.y * factor, self.z * factor))

    def __rmul__(self, factor: float) -> Vec3:  # type: ignore[override]
        return self * factor

    def __truediv__(self, divisor: float) -> Vec3:
        return _new(Vec3, (self.x / divisor, self.y / divisor, self.z / divisor))

    def __neg__(self) -> Vec3:
        return Vec3(-self.x, -self.y, -self.z)

    def dot(self, other: VecLike) -> float:
        x, y, z = other if type(other) is Vec3 else _xyz(other)
        return self.x * x + self.y * y + self.z * z

    def cross(self, other: VecLike) -> Vec3:
        x, y, z = other if type(other) is Vec3 else _xyz(other)
        a, b, c = self
        return _new(Vec3, (b * z - c * y, c * x - a * z, a * y - b * x))

    def length(self) -> float:
        return math.sqrt(self.dot(self))

    def normalized(self) -> Vec3:
        """The same direction at length 1. A zero vector stays zero."""
        return self / (self.length() or 1.0)

    def length_squared(self) -> float:
        return self.dot(self)

    def distance_to(self, other: VecLike) -> float:
        return (self - _vector(other, "other")).length()

    def lerp(self, other: VecLike, share: float) -> Vec3:
        """The point a fraction `share` of the way to `other`. Outside 0 to 1 it extrapolates."""
        share = _number(share, "share")
        return self * (1 - share) + _vector(other, "other") * share

    def project_on(self, direction: VecLike) -> Vec3:
        """The component along a direction of any length. Along a zero vector it is zero."""
        along = _vector(direction, "direction")
        return along * (self.dot(along) / (along.dot(along) or 1.0))

    def reject(self, direction: VecLike) -> Vec3:
        """The component perpendicular to a direction, such as a velocity along a wall."""
        return self - self.project_on(direction)

    def reflect(self, normal: VecLike) -> Vec3:
        """Bounced off a surface with this normal, which may be of any length."""
        return self - self.project_on(_vector(normal, "normal")) * 2

    def angle_to(self, other: VecLike) -> float:
        """From 0 to pi, and 0 if either is a zero vector."""
        to = _vector(other, "other")
        # Adding zero turns -0.0, which atan2 takes for a half turn, into 0.0.
        return math.atan2(self.cross(to).length(), self.dot(to) + 0.0)


class Quat(NamedTuple):
    """A rotation. `a * b` turns by `b` and then by `a`."""

    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    w: float = 1.0

    @classmethod
    def from_axis_angle(cls, axis: VecLike, angle: float) -> Quat:
        return cls(*(Vec3(*_xyz(axis)).normalized() * math.sin(angle / 2)), math.cos(angle / 2))

    @classmethod
    def from_euler(cls, x: float, y: float, z: float, order: str = "XYZ") -> Quat:
        """From angles about x, y and z, applied in `order` about the turning object's own axes.

        These are intrinsic angles, as in three.js: "XYZ" is the matrix Rx Ry Rz. Blender names
        its orders the other way round, so its "XYZ" is "ZYX" here.
        """
        angles = _number(x, "x"), _number(y, "y"), _number(z, "z")
        a, b, c = (cls.from_axis_angle(AXES[i], angles[i]) for i in _euler_axes(order))
        return a * b * c

    @classmethod
    def from_to(cls, start: VecLike, end: VecLike) -> Quat:
        """The shortest turn that takes one direction to another."""
        a, b = _direction(start, "start"), _direction(end, "end")
        # Unlike 1 + a.b, the halfway vector keeps its precision when they are nearly opposite.
        halfway = a + b
        axis = a.cross(halfway)
        if axis.length() < 1e-15 and a.dot(b) < 0:
            least = min(AXES, key=lambda other: abs(a.dot(other)))
            return cls(*a.cross(least).normalized(), 0.0)
        return cls(*axis, halfway.length_squared() / 2).normalized()

    @classmethod
    def from_matrix(cls, rows: Iterable[VecLike]) -> Quat:
        """From the three rows of a rotation matrix, which may also scale along its own axes."""
        given = list(rows) if isinstance(rows, Iterable) else []
        if len(given) != 3:
            raise InvalidValueError(f"A rotation matrix has three rows of three, not {brief(rows)}")
        columns = zip(*(_vector(row, "Each row") for row in given), strict=True)
        a, b, c = (Vec3(*column).normalized() for column in columns)
        if a.dot(b.cross(c)) < 0.5 or max(abs(a.dot(b)), abs(b.dot(c)), abs(c.dot(a))) > 0.01:
            raise InvalidValueError("The matrix is not a rotation: it mirrors, shears or flattens")
        # Each candidate is the quaternion times one of its own components. The one with the largest
        # such component has the least rounding error.
        multiples = (
            cls(1 + a.x - b.y - c.z, a.y + b.x, c.x + a.z, b.z - c.y),
            cls(a.y + b.x, 1 - a.x + b.y - c.z, b.z + c.y, c.x - a.z),
            cls(c.x + a.z, b.z + c.y, 1 - a.x - b.y + c.z, a.y - b.x),
            cls(b.z - c.y, c.x - a.z, a.y - b.x, 1 + a.x + b.y + c.z),
        )
        return multiples[max(range(4), key=lambda i: multiples[i][i])].normalized()

    def __mul__(self, other: QuatLike) -> Quat:  # type: ignore[override]
        x, y, z, w = _xyzw(other)
        a, b = Vec3(self.x, self.y, self.z), Vec3(x, y, z)
        return Quat(*(b * self.w + a * w + a.cross(b)), self.w * w - a.dot(b))

    def inverse(self) -> Quat:
        return Quat(-self.x, -self.y, -self.z, self.w)

    def rotate(self, vector: VecLike) -> Vec3:
        # With t = 2 q x v, it is w t + q x t + v. Written out, it makes no vectors on the way.
        (x, y, z, w), (a, b, c) = self, vector if type(vector) is Vec3 else _xyz(vector)
        tx, ty, tz = (y * c - z * b) * 2, (z * a - x * c) * 2, (x * b - y * a) * 2
        return Vec3(
            tx * w + (y * tz - z * ty) + a,
            ty * w + (z * tx - x * tz) + b,
            tz * w + (x * ty - y * tx) + c,
        )

    def dot(self, other: QuatLike) -> float:
        x, y, z, w = _numbers(_xyzw(other), "other", "xyzw")
        return self.x * x + self.y * y + self.z * z + self.w * w

    def normalized(self) -> Quat:
        """The same rotation at length 1. A zero quaternion becomes no rotation."""
        x, y, z, w = self
        length = math.sqrt(x * x + y * y + z * z + w * w)
        return Quat(x / length, y / length, z / length, w / length) if length else Quat()

    def angle_to(self, other: QuatLike) -> float:
        """The angle of the shortest turn from this rotation to another, from 0 to pi."""
        return (self.inverse() * _rotation(other, "other")).to_axis_angle()[1]

    def slerp(self, other: QuatLike, share: float) -> Quat:
        """A fraction `share` of the way to `other`, along the shortest arc at a steady rate."""
        axis, angle = (self.inverse() * _rotation(other, "other")).to_axis_angle()
        return (self * Quat.from_axis_angle(axis, angle * _number(share, "share"))).normalized()

    def axis_rotation(self, axis: VecLike | str) -> Quat:
        """Only the twist about an axis, which is a vector, "x", "y" or "z": a camera's yaw, say.

        A half turn about an axis at right angles to it has no one twist, and gives no rotation.
        """
        if isinstance(axis, str):
            if axis not in ("x", "y", "z"):
                raise InvalidValueError(
                    f"axis must be a vector, 'x', 'y' or 'z', not {brief(axis)}"
                )
            axis = AXES["xyz".index(axis)]
        x, y, z, w = self.normalized()
        along = Vec3(x, y, z).project_on(_direction(axis, "axis"))
        return Quat(*along, w).normalized() if along.length() + abs(w) > 1e-12 else Quat()

    def to_axis_angle(self) -> tuple[Vec3, float]:
        """A unit axis and an angle from 0 to pi. With no rotation the axis is x."""
        axis = Vec3(self.x, self.y, self.z)
        sine = axis.length()
        if not sine:
            return AXES[0], 0.0
        return axis / math.copysign(sine, self.w), 2 * math.atan2(sine, abs(self.w))

    def to_euler(self, order: str = "XYZ") -> Vec3:
        """The angles about x, y and z that `from_euler` takes.

        The middle one of `order` is within a quarter turn. At that limit the last one is 0.
        """
        i, j, k = _euler_axes(order)
        sign = 1 if (j - i) % 3 == 1 else -1
        row = self.to_matrix()[i]
        cosine = math.hypot(row[i], row[j])
        angles = [0.0] * 3
        angles[j] = math.atan2(sign * row[k], cosine)
        angles[k] = math.atan2(-sign * row[j], row[i]) if cosine > 1e-12 else 0.0
        # The first angle is taken from the rotation that remains once the last is undone. Near
        # gimbal lock, that cancels the last angle's error.
        rest = (self * Quat.from_axis_angle(AXES[k], -angles[k])).to_matrix()
        angles[i] = math.atan2(sign * rest[k][j], rest[j][j])
        return Vec3(*angles)

    def to_matrix(self) -> tuple[Vec3, Vec3, Vec3]:
        """The rows of the matrix that turns a column vector as `rotate` does."""
        x, y, z, w = self.normalized()
        return (
            Vec3(1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)),
            Vec3(2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)),
            Vec3(2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)),
        )


ZERO, IDENTITY = Vec3(), Quat()
AXES = (Vec3(1.0, 0.0, 0.0), Vec3(0.0, 1.0, 0.0), Vec3(0.0, 0.0, 1.0))
_PLAIN = frozenset({Vec3, Quat, tuple, list})
_EULER_ORDERS = ("XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX")


def _xyz(value: Any) -> Sequence[float]:
    if type(value) in _PLAIN or not hasattr(value, "z"):
        return value  # type: ignore[no-any-return]
    return value.x, value.y, value.z


def _xyzw(value: Any) -> Sequence[float]:
    # Attributes come first: a mathutils quaternion iterates as w, x, y, z.
    if type(value) in _PLAIN or not hasattr(value, "w"):
        return value  # type: ignore[no-any-return]
    return value.x, value.y, value.z, value.w


def _number(value: object, what: str) -> float:
    if not isinstance(value, float | int | Real) or not math.isfinite(value):
        raise InvalidValueError(f"{what} must be a finite number, not {brief(value)}")
    return float(value)


def _numbers(parts: Any, what: str, names: str) -> list[float]:
    try:
        if len(parts) == len(names) and all(map(math.isfinite, parts)):
            return list(map(float, parts))
    except TypeError:
        pass
    raise InvalidValueError(f"{what} must be finite ({', '.join(names)}), not {brief(parts)}")


def _vector(value: object, what: str) -> Vec3:
    return Vec3(*_numbers(_xyz(value), what, "xyz"))


def _direction(value: object, what: str) -> Vec3:
    vector = _vector(value, what)
    if not any(vector):
        raise InvalidValueError(f"{what} is a zero vector, which has no direction")
    # Scaled first, so that squaring neither overflows nor underflows.
    return (vector / max(map(abs, vector))).normalized()


def _rotation(value: object, what: str) -> Quat:
    rotation = Quat(*_numbers(_xyzw(value), what, "xyzw"))
    if not any(rotation):
        raise InvalidValueError(f"{what} is a zero quaternion; no rotation is (0, 0, 0, 1)")
    return rotation


def _euler_axes(order: str) -> list[int]:
    if not isinstance(order, str) or order not in _EULER_ORDERS:
        raise InvalidValueError(
            f"order must be one of {', '.join(_EULER_ORDERS)}, not {brief(order)}"
        )
    return ["XYZ".index(letter) for letter in order]
