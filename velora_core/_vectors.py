"""Immutable vectors and quaternions. Both are tuples."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias

from numpy.typing import NDArray


class _HasXYZ(Protocol):
    @property
    def x(self) -> float: ...
    @property
    def y(self) -> float: ...
    @property
    def z(self) -> float: ...


VecLike: TypeAlias = "Sequence[float] | NDArray[Any] | _HasXYZ"
QuatLike: TypeAlias = VecLike


class Vec3(NamedTuple):
    x: float = 0.0
    y: float = 0.0
    z: float = 0.0

    def __add__(self, other: Sequence[float]) -> Vec3:  # type: ignore[override]
        x, y, z = other
        return Vec3(self.x + x, self.y + y, self.z + z)

    def __radd__(self, other: Sequence[float]) -> Vec3:
        return self + other

    def __sub__(self, other: Sequence[float]) -> Vec3:
        x, y, z = other
        return Vec3(self.x - x, self.y - y, self.z - z)

    def __rsub__(self, other: Sequence[float]) -> Vec3:
        return -self + other

    def __mul__(self, factor: float) -> Vec3:  # type: ignore[override]
        return Vec3(self.x * factor, self.y * factor, self.z * factor)

    def __rmul__(self, factor: float) -> Vec3:  # type: ignore[override]
        return self * factor

    def __truediv__(self, divisor: float) -> Vec3:
        return Vec3(self.x / divisor, self.y / divisor, self.z / divisor)

    def __neg__(self) -> Vec3:
        return Vec3(-self.x, -self.y, -self.z)

    def dot(self, other: Sequence[float]) -> float:
        x, y, z = other
        return self.x * x + self.y * y + self.z * z

    def cross(self, other: Sequence[float]) -> Vec3:
        x, y, z = other
        return Vec3(self.y * z - self.z * y, self.z * x - self.x * z, self.x * y - self.y * x)

    def length(self) -> float:
        return math.sqrt(self.dot(self))

    def normalized(self) -> Vec3:
        """The same direction at length 1. A zero vector stays zero."""
        return self / (self.length() or 1.0)


class Quat(NamedTuple):
    """A rotation. `a * b` turns by `b` and then by `a`."""

    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    w: float = 1.0

    @classmethod
    def from_axis_angle(cls, axis: Sequence[float], angle: float) -> Quat:
        return cls(*(Vec3(*axis).normalized() * math.sin(angle / 2)), math.cos(angle / 2))

    def __mul__(self, other: Sequence[float]) -> Quat:  # type: ignore[override]
        x, y, z, w = other
        a, b = Vec3(self.x, self.y, self.z), Vec3(x, y, z)
        return Quat(*(b * self.w + a * w + a.cross(b)), self.w * w - a.dot(b))

    def inverse(self) -> Quat:
        return Quat(-self.x, -self.y, -self.z, self.w)

    def rotate(self, vector: Sequence[float]) -> Vec3:
        axis = Vec3(self.x, self.y, self.z)
        twice = axis.cross(vector) * 2
        return twice * self.w + axis.cross(twice) + vector
