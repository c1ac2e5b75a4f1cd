"""Owns the add-on's run-time state, which is everything that is not stored in the .blend.

A module declares its state as a list, a dict, or a class whose constructor takes no arguments, and
gets the one instance from here. Loading a file or disabling the add-on resets them in place.
Outside it are only caches of pure functions, and the reference that a running operator holds to
its own work.
"""

from collections.abc import Callable
from typing import Any, TypeVar

_State = TypeVar("_State")

_per_file: list[Any] = []
_per_registration: list[Any] = []


def per_file(kind: Callable[[], _State]) -> _State:
    """Create state that is reset when another file is loaded or the add-on is disabled."""
    _per_file.append(state := kind())
    return state


def per_registration(kind: Callable[[], _State]) -> _State:
    """Create state that is reset when the add-on is disabled."""
    _per_registration.append(state := kind())
    return state


def reset_file() -> None:
    for state in _per_file:
        _reset(state)


def reset_all() -> None:
    for state in (*_per_file, *_per_registration):
        _reset(state)


def _reset(state: Any) -> None:
    if isinstance(state, dict):  # its constructor only adds items
        state.clear()
    state.__init__()
