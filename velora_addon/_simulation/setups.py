"""Script callbacks that set up each timeline world, and the source locations of their errors."""

import sys
import traceback
from collections.abc import Callable, Iterable

from velora_core import World

from .. import _runtime

Setup = Callable[[World], object]
SETUPS = _runtime.per_registration(list[Setup])

_ADDON = __name__.rsplit(".", 2)[0]
_LIBRARIES = {"velora_core", "numpy", *sys.stdlib_module_names}


def script_line(error: Exception) -> str | None:
    """Return the innermost file and line of a user's script in a traceback, or None."""
    found = None
    for frame, line in traceback.walk_tb(error.__traceback__):
        module = f"{frame.f_globals.get('__name__')}."
        if not module.startswith(f"{_ADDON}.") and module.partition(".")[0] not in _LIBRARIES:
            found = f"{frame.f_code.co_filename}, line {line}"
    return found


def definitions(setups: Iterable[Setup]) -> str:
    """Return the source locations of the callbacks, as text for an error message."""

    def place(setup: Setup) -> str:
        if (code := getattr(setup, "__code__", None)) is None:
            return f"the set-up {setup!r}"
        return f"the set-up at {code.co_filename}, line {code.co_firstlineno}"

    return ", or ".join(map(place, setups))
