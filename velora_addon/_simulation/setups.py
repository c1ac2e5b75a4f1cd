"""Runs the callbacks with which scripts set up each world, and locates their errors."""

import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from velora_core import RigidBody, VeloraError, World

from .. import _runtime
from .._model.description import Body
from .._model.problems import RefusedError, listed

Setup = Callable[[World], object]
SETUPS = _runtime.per_registration(list[Setup])

_ADDON = __name__.rsplit(".", 2)[0]
_LIBRARIES = {"velora_core", "numpy", *sys.stdlib_module_names}


class ScriptError(RefusedError):
    """A script's set-up, behaviour or listener has failed."""

    def __init__(self, reason: str, place: str) -> None:
        super().__init__(f"A script failed: {reason}. See {place}.")
        self.reason, self.place = reason, place


class Scripts:
    """The set-ups of one world. Their faults are raised as `ScriptError`."""

    def __init__(self, world: World, pairs: list[tuple[Body, RigidBody]]) -> None:
        self._world, self._pairs = world, pairs
        self._setups: tuple[Setup, ...] = ()
        self._rigids: tuple[RigidBody, ...] = ()

    def set_up(self, others: Iterable[Setup] = ()) -> None:
        """Call scripts' set-ups, and then `others`."""
        self._setups, self._rigids = tuple(SETUPS), tuple(rigid for _, rigid in self._pairs)
        for setup in (*self._setups, *others):
            try:
                setup(self._world)
            except Exception as error:
                raise ScriptError(
                    repr(error), _script_line(error) or _definitions([setup])
                ) from error
            self._require_bodies([setup])

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Wraps a step of the world."""
        try:
            yield
        except Exception as error:
            line = _script_line(error)
            is_ours = isinstance(error, MemoryError) or (
                isinstance(error, VeloraError) and not line
            )
            if is_ours or not self._setups:
                raise
            raise ScriptError(repr(error), line or _definitions(self._setups)) from error
        if self._setups:
            self._require_bodies(self._setups)

    def _require_bodies(self, suspects: Sequence[Setup]) -> None:
        """Poses are looked up by index, so every body must keep its index in the world."""
        now = self._world.bodies[: len(self._rigids)]
        if now != self._rigids:
            kept = set(now)
            names = listed(sorted({body.name for body, rigid in self._pairs if rigid not in kept}))
            reason = (
                f"{names or 'a body'} was removed from the world; disable its colliders instead"
            )
            raise ScriptError(reason, _definitions(suspects))


def _script_line(error: Exception) -> str | None:
    """Return the innermost file and line of a user's script in a traceback, or None."""
    found = None
    for frame, line in traceback.walk_tb(error.__traceback__):
        module = f"{frame.f_globals.get('__name__')}."
        if not module.startswith(f"{_ADDON}.") and module.partition(".")[0] not in _LIBRARIES:
            found = f"{frame.f_code.co_filename}, line {line}"
    return found


def _definitions(setups: Iterable[Setup]) -> str:
    """Return the source locations of the callbacks, as text for an error message."""

    def place(setup: Setup) -> str:
        if (code := getattr(setup, "__code__", None)) is None:
            return f"the set-up {setup!r}"
        return f"the set-up at {code.co_filename}, line {code.co_firstlineno}"

    return ", or ".join(map(place, setups))
