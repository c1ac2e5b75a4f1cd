"""Checks for the behaviours' settings."""

from collections.abc import Callable
from reprlib import repr as brief
from typing import Any

from .._base import checks as check
from .._base.vectors import Vec3
from .._errors import InvalidValueError


def at_least_zero(value: object, what: str) -> float:
    return check.number(value, what, 0, 1e15)


def positive(value: object, what: str) -> float:
    return check.number(value, what, 1e-12, 1e15)


def one_of(*kinds: type) -> Callable[[Any, str], Any]:
    def check_kind(value: object, what: str) -> Any:
        if not isinstance(value, kinds):
            names = " or ".join(kind.__name__ for kind in kinds).replace("NoneType", "None")
            raise InvalidValueError(f"{what} must be a {names}, not {brief(value)}")
        return value

    return check_kind


def require_not_parallel(a: Vec3, b: Vec3, names: str) -> None:
    if a.cross(b).length() < 1e-3:
        raise InvalidValueError(f"{names} must not be parallel")


def direction(value: object, what: str) -> Vec3:
    """The vector, normalised. A unit vector keeps its bits, so that loading changes nothing."""
    given = check.vector(value, what)
    if not (length := given.length()):
        raise InvalidValueError(f"{what} is a zero vector, which has no direction")
    return given if abs(length - 1) < 1e-14 else given / length
