"""A user's own properties, which are saved with what they are on."""

import math
from numbers import Integral, Real
from reprlib import repr as brief
from typing import Any

import numpy as np

from .._errors import InvalidValueError

MAX_DEPTH = 32


def plain_copy(value: object, what: str, depth: int = 0) -> Any:
    """A deep copy made only of the types that JSON can hold. Raises for anything else."""
    if value is None or isinstance(value, bool | str):
        return value
    if depth > MAX_DEPTH:
        raise InvalidValueError(f"{what[:60]} is nested more than {MAX_DEPTH} deep")
    if isinstance(value, np.ndarray | np.generic):
        return plain_copy(value.tolist(), what, depth + 1)
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real) and math.isfinite(value):
        return float(value)
    if isinstance(value, list | tuple):
        return [plain_copy(part, f"{what}[{at}]", depth + 1) for at, part in enumerate(value)]
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {key: plain_copy(part, f"{what}.{key}", depth + 1) for key, part in value.items()}
    raise InvalidValueError(
        f"{what} must be text, finite numbers, lists or dictionaries by name, not {brief(value)}"
    )


def plain_record(value: object, what: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InvalidValueError(f"{what} must be a dictionary, not {brief(value)}")
    return dict(plain_copy(value, what))


class Extras:
    """The `extras` attribute. Its dictionary is created on first use, to save memory."""

    def __get__(self, instance: object, owner: type | None = None) -> dict[str, Any]:
        return self if instance is None else vars(instance).setdefault("extras", {})  # type: ignore[return-value]

    def __set__(self, instance: object, value: dict[str, Any] | None) -> None:
        if value is None:
            vars(instance).pop("extras", None)
        else:
            vars(instance)["extras"] = plain_record(value, "extras")
