"""Turns what callers pass into plain values, or refuses it. Nothing goes unchecked."""

import math
from collections.abc import Iterable, Mapping, Set
from numbers import Integral, Real
from reprlib import repr as brief
from typing import Any, TypeVar

import numpy as np

from .._errors import InvalidMassError, InvalidValueError, VeloraError
from .vectors import Quat, Vec3

# The solver works in single precision, and squares what it is given.
LARGEST = 1e9
LARGEST_LOAD = 1e18
FAR = 1e15  # stands for an endless ray
SIZES = (1e-6, 1e7)
MASSES = (1e-12, 1e15)

_NOT_VECTORS = (Mapping, Set, bytes, str)
_PLAIN_VECTORS = (list, tuple, Vec3, Quat)
_Choice = TypeVar("_Choice")


def number(
    value: object,
    what: str,
    low: float = -LARGEST,
    high: float = LARGEST,
    error: type[VeloraError] = InvalidValueError,
) -> float:
    if type(value) is float and low <= value <= high:
        return value
    if not isinstance(value, float | int | Real) or isinstance(value, bool):
        raise error(f"{what} must be a number, not {brief(value)}")
    if not low <= value <= high:  # type: ignore[operator]
        raise error(f"{what} must be between {low:g} and {high:g}, not {brief(value)}")
    return float(value)


def size(value: object, what: str) -> float:
    return number(value, what, *SIZES)


def not_negative(value: object, what: str) -> float:
    return number(value, what, 0)


def share(value: object, what: str) -> float:
    return number(value, what, 0, 1)


def mass(value: object, what: str) -> float:
    return number(value, what, *MASSES, InvalidMassError)


def whole(
    value: object, what: str, low: int, high: int, error: type[VeloraError] = InvalidValueError
) -> int:
    if type(value) is int and low <= value <= high:
        return value
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if not isinstance(value, Integral) or isinstance(value, bool) or not low <= int(value) <= high:
        raise error(f"{what} must be a whole number from {low} to {high}, not {brief(value)}")
    return int(value)


def flag(value: object, what: str) -> bool:
    if type(value) is bool:
        return value
    if not isinstance(value, Integral | np.bool_) or value not in (0, 1):
        raise InvalidValueError(f"{what} must be True or False, not {brief(value)}")
    return bool(value)


def text(value: object, what: str) -> str | None:
    if value is not None and not isinstance(value, str):
        raise InvalidValueError(f"{what} must be a string, not {brief(value)}")
    return value


def choice(
    value: object,
    what: str,
    options: Iterable[_Choice],
    error: type[VeloraError] = InvalidValueError,
) -> _Choice:
    options = list(options)
    for option in options:
        if isinstance(value, type(option)) and value == option:
            return option
    raise error(f"{what} must be {' or '.join(map(repr, options))}, not {brief(value)}")


def _components(value: Any, what: str, names: str, largest: float) -> list[float]:
    if type(value) in _PLAIN_VECTORS and len(value) == len(names):
        parts = list(value)
        for part in parts:
            if type(part) is not float or not -largest <= part <= largest:
                break
        else:
            return parts
    # Attributes come first: a mathutils quaternion iterates as w, x, y, z.
    elif hasattr(value, names[-1]) and hasattr(value, "x") and hasattr(value, "y"):
        parts = [getattr(value, name, None) for name in names]
    else:
        try:
            parts = (
                list(value)
                if len(value) == len(names) and not isinstance(value, _NOT_VECTORS)
                else []
            )
        except TypeError:
            parts = []
    if not parts:
        raise InvalidValueError(f"{what} must be ({', '.join(names)}), not {brief(value)}")
    return [
        part
        if type(part) is float and -largest <= part <= largest
        else number(part, f"{what}.{name}", -largest, largest)
        for name, part in zip(names, parts, strict=True)
    ]


def vector(value: Any, what: str, largest: float = LARGEST) -> Vec3:
    # Every force and pose passes through here, so three plain floats skip the general routine.
    if type(value) in _PLAIN_VECTORS and len(value) == 3:
        x, y, z = value
        if type(x) is type(y) is type(z) is float and abs(x) + abs(y) + abs(z) <= largest:
            return Vec3(x, y, z)
    return Vec3(*_components(value, what, "xyz", largest))


def rotation(value: object, what: str) -> Quat:
    x, y, z, w = _components(value, what, "xyzw", LARGEST)
    length = math.sqrt(x * x + y * y + z * z + w * w)
    if length < 1e-9:
        raise InvalidValueError(f"{what} is a zero quaternion; no rotation is (0, 0, 0, 1)")
    # One that is a unit already keeps its bits, so that saving and loading change nothing.
    if abs(length - 1) < 1e-14:
        return Quat(x, y, z, w)
    return Quat(x / length, y / length, z / length, w / length)


def one_or_more(value: Any) -> tuple[Any, ...]:
    """For an argument that may be one thing, several, or None. The things are not checked."""
    if isinstance(value, Iterable) and not isinstance(value, str):
        return tuple(value)
    return () if value is None else (value,)


def layers(value: object, what: str) -> tuple[int, ...]:
    if type(value) is tuple and len(value) < 2:  # as nearly every collider has them
        return (whole(value[0], f"each of {what}", 0, 31),) if value else ()
    values = [value] if isinstance(value, dict) else one_or_more(value)
    return tuple(sorted({whole(layer, f"each of {what}", 0, 31) for layer in values}))


def direction(value: object, what: str) -> Vec3:
    """At length 1."""
    given = vector(value, what, 1e150)
    if not (longest := max(abs(given.x), abs(given.y), abs(given.z))):
        raise InvalidValueError(f"{what} is a zero vector, which has no direction")
    return (given / longest).normalized()


def distance(value: object, what: str) -> float:
    """Infinity becomes `FAR`."""
    return min(number(value, what, 0, math.inf), FAR)


def axes(value: Any, what: str) -> str:
    """Some of "xyz", from such a string, three flags, or one flag for all."""
    if isinstance(value, str):
        if set(value) <= set("xyz"):
            return "".join(sorted(set(value)))
    elif not isinstance(value, Iterable):
        return "xyz" * flag(value, what)
    elif not isinstance(value, _NOT_VECTORS) and len(flags := list(value)) == 3:
        return "".join(name for name, on in zip("xyz", flags, strict=True) if flag(on, what))
    raise InvalidValueError(
        f"{what} must be some of 'xyz', three flags, or True for all, not {brief(value)}"
    )


def instance(value: object, what: str, kind: type[_Choice]) -> _Choice:
    if not isinstance(value, kind):
        raise InvalidValueError(f"{what} must be a {kind.__name__}, not {brief(value)}")
    return value


def function(value: _Choice, what: str) -> _Choice:
    if not callable(value):
        raise InvalidValueError(f"{what} must be a function, not {brief(value)}")
    return value


def mask(layer_numbers: Iterable[int]) -> int:
    bits = 0
    for layer in layer_numbers:
        bits |= 1 << layer
    return bits
