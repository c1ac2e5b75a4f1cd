"""Checks of arguments. Each takes a value and its name, and returns a plain value or raises."""

import math
from collections.abc import Collection, Iterable, Mapping, Set
from numbers import Integral, Real
from reprlib import repr as brief
from typing import Any, TypeVar

import numpy as np

from .._errors import InvalidMassError, InvalidValueError, VeloraError
from .vectors import Quat, Vec3

# The largest magnitudes accepted: of a coordinate or a speed, and of a force or an impulse. The
# solver squares them in single precision, which overflows at 3e38.
LARGEST = 1e9
LARGEST_LOAD = 1e18
FAR = 1e15  # the length of a ray that is given no limit
SIZES = (1e-6, 1e7)
MASSES = (1e-12, 1e15)

_NOT_VECTORS = (Mapping, Set, bytes, str)
_PLAIN_VECTORS = frozenset((list, tuple, Vec3, Quat))
_UNIT_TOLERANCE = 1e-14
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
    if type(value) is float and SIZES[0] <= value <= SIZES[1]:
        return value
    return number(value, what, *SIZES)


def not_negative(value: object, what: str) -> float:
    return number(value, what, 0)


def fraction(value: object, what: str) -> float:
    return number(value, what, 0, 1)


def mass(value: object, what: str) -> float:
    return number(value, what, *MASSES, InvalidMassError)


def load(value: object, what: str) -> float:
    """A force, a torque or a gain, which may be infinite."""
    if isinstance(value, float) and value == math.inf:
        return math.inf
    return number(value, what, 0, LARGEST_LOAD)


def integer(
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
    options: Collection[_Choice],
    error: type[VeloraError] = InvalidValueError,
) -> _Choice:
    for option in options:
        if isinstance(value, type(option)) and value == option:
            return option
    raise error(f"{what} must be {' or '.join(map(repr, options))}, not {brief(value)}")


def _components(value: Any, what: str, names: str, largest: float) -> list[float]:
    if type(value) in _PLAIN_VECTORS and len(value) == len(names):
        parts = list(value)
    # Attributes come before iteration: a mathutils quaternion iterates as w, x, y, z.
    elif hasattr(value, names[-1]) and hasattr(value, "x") and hasattr(value, "y"):
        parts = [getattr(value, name, None) for name in names]
    else:
        try:
            is_vector = len(value) == len(names) and not isinstance(value, _NOT_VECTORS)
            parts = list(value) if is_vector else []
        except TypeError:
            parts = []
    if not parts:
        raise InvalidValueError(f"{what} must be ({', '.join(names)}), not {brief(value)}")
    return [
        float(part)
        if type(part) in (float, int) and -largest <= part <= largest
        else number(part, f"{what}.{name}", -largest, largest)
        for name, part in zip(names, parts, strict=True)
    ]


def vector(value: Any, what: str, largest: float = LARGEST) -> Vec3:
    # Every force and pose passes through here, so three plain floats skip the general routine.
    if (kind := type(value)) in _PLAIN_VECTORS and len(value) == 3:
        x, y, z = value
        if type(x) is type(y) is type(z) is float and abs(x) + abs(y) + abs(z) <= largest:
            checked: Vec3 = value if kind is Vec3 else tuple.__new__(Vec3, value)
            return checked
    return Vec3(*_components(value, what, "xyz", largest))


def rotation(value: Any, what: str) -> Quat:
    """A unit quaternion. One that is a unit already keeps its bits, so loading changes nothing."""
    if type(value) in _PLAIN_VECTORS and len(value) == 4:
        x, y, z, w = value
        if type(x) is type(y) is type(z) is type(w) is float and (
            abs(math.sqrt(x * x + y * y + z * z + w * w) - 1) < _UNIT_TOLERANCE
        ):
            return tuple.__new__(Quat, value)
    x, y, z, w = _components(value, what, "xyzw", LARGEST)
    length = math.sqrt(x * x + y * y + z * z + w * w)
    if length < 1e-9:
        raise InvalidValueError(f"{what} is a zero quaternion; no rotation is (0, 0, 0, 1)")
    if abs(length - 1) < _UNIT_TOLERANCE:
        return Quat(x, y, z, w)
    return Quat(x / length, y / length, z / length, w / length)


def one_or_more(value: Any) -> tuple[Any, ...]:
    """A tuple, from one item, an iterable of them, or None. The items are not checked."""
    if type(value) is list or (isinstance(value, Iterable) and not isinstance(value, str)):
        return tuple(value)
    return () if value is None else (value,)


def layers(value: Any, what: str) -> tuple[int, ...]:
    if type(value) in (tuple, list) and len(value) < 2:  # the usual case, which needs no sorting
        return (integer(value[0], f"each of {what}", 0, 31),) if value else ()
    values = [value] if isinstance(value, dict) else one_or_more(value)
    return tuple(sorted({integer(layer, f"each of {what}", 0, 31) for layer in values}))


def direction(value: object, what: str) -> Vec3:
    """The vector, normalised."""
    given = vector(value, what, 1e150)
    if not (longest := max(abs(given.x), abs(given.y), abs(given.z))):
        raise InvalidValueError(f"{what} is a zero vector, which has no direction")
    return (given / longest).normalized()


def distance(value: object, what: str) -> float:
    """A number from 0 up. Infinity becomes `FAR`."""
    return min(number(value, what, 0, math.inf), FAR)


def axes(value: Any, what: str) -> str:
    """The chosen axes as a sorted string such as "xz".

    The value may be such a string, three flags, or one flag for all three axes.
    """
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
    """An integer with a bit set for each of the numbers."""
    bits = 0
    for layer in layer_numbers:
        bits |= 1 << layer
    return bits
