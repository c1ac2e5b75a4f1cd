"""Backends by name. A file holds only the name, and never chooses what is imported."""

from collections.abc import Callable, Set
from contextlib import suppress
from reprlib import repr as brief
from typing import Any
from weakref import WeakValueDictionary

from .._base import checks as check
from .._errors import BackendError, InvalidValueError, InvalidWorldError, VeloraError
from .._world.backend_protocol import Backend
from .features import FEATURES

BUILT_IN = "velora"
_METHODS = (
    "set_body",
    "remove_body",
    "set_joint",
    "remove_joint",
    "set_collisions",
    "write_motion",
    "step",
    "read_motion",
)


def _rapier() -> Backend:
    try:
        from .rapier.backend import RapierBackend
    except ImportError as error:
        raise InvalidWorldError(
            f"The backend 'rapier' needs the package rapier3d ({error}). "
            f'Install Velora with its "rapier" extra, or pass backend={BUILT_IN!r}'
        ) from error
    return RapierBackend()


_makers: dict[str, Callable[[], Backend]] = {"rapier": _rapier}
_in_use: WeakValueDictionary[int, Backend] = WeakValueDictionary()


def register_backend(name: str, make: Callable[[], Backend]) -> None:
    """Let `World(backend=name)` and world JSON find a backend. `make` gives a new one each time."""
    if check.instance(name, "name", str) in ("", BUILT_IN, "rapier"):
        raise InvalidValueError(f"A backend needs a name of its own, not {name!r}")
    _makers[name] = check.function(make, "make")


def find_backend(given: Backend | str | None) -> Backend | None:
    """The backend that a name or an object stands for; None for the built-in engine."""
    if not isinstance(given, str):
        return None if given is None else _checked(given)
    if given == BUILT_IN:
        return None
    if given not in _makers:
        known = ", ".join(map(repr, [BUILT_IN, *_makers]))
        raise InvalidWorldError(
            f"No backend is registered as {brief(given)}. Call register_backend first, or pass "
            f"one of these as backend: {known}"
        )
    try:
        backend = _checked(_makers[given]())
    except VeloraError:
        raise
    except Exception as error:
        raise BackendError(f"The backend {given!r} could not be made: {error!r}") from error
    if backend.name != given:
        raise InvalidWorldError(f"The backend registered as {given!r} is named {backend.name!r}")
    return backend


def claim(backend: Backend) -> None:
    """Records that a world uses this backend, so that a second world is refused it."""
    with suppress(TypeError):  # a class with __slots__ may have no weak references
        _in_use[id(backend)] = backend


def _checked(given: Any) -> Backend:
    if isinstance(given, type):
        raise InvalidWorldError(f"backend must be an instance of {given.__name__}, not the class")
    name, features = getattr(given, "name", None), getattr(given, "features", None)
    if not isinstance(name, str) or name in ("", BUILT_IN):
        raise InvalidWorldError(
            f"backend must be a name, or a Backend with a name of its own, not {brief(given)}"
        )
    if not isinstance(features, Set):
        raise InvalidWorldError(f"The features of the backend {name!r} must be a set of names")
    if unknown := sorted(map(repr, set(features) - FEATURES.keys())):
        raise InvalidWorldError(f"The backend {name!r} has unknown features: {', '.join(unknown)}")
    methods = (*_METHODS, "read_joint_loads") if "joint_loads" in features else _METHODS
    if missing := [each for each in methods if not callable(getattr(given, each, None))]:
        raise InvalidWorldError(f"The backend {name!r} lacks the methods {', '.join(missing)}")
    if id(given) in _in_use:
        raise InvalidWorldError(f"This {name!r} backend already has a world; make another")
    backend: Backend = given
    return backend
