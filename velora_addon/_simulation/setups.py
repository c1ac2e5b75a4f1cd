"""Scripts' functions that prepare each world of the timeline, and where to look when one fails."""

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
    """The last line of a script that led to an error, if a script had a part in it."""
    found = None
    for frame, line in traceback.walk_tb(error.__traceback__):
        module = f"{frame.f_globals.get('__name__')}."
        if not module.startswith(f"{_ADDON}.") and module.partition(".")[0] not in _LIBRARIES:
            found = f"{frame.f_code.co_filename}, line {line}"
    return found


def definitions(setups: Iterable[Setup]) -> str:
    """Where they were written."""

    def place(setup: Setup) -> str:
        if (code := getattr(setup, "__code__", None)) is None:
            return f"the set-up {setup!r}"
        return f"the set-up at {code.co_filename}, line {code.co_firstlineno}"

    return ", or ".join(map(place, setups))
