"""Lets a build of a world reuse what the one before it worked out for the unchanged bodies."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

_Part = TypeVar("_Part")


class BuildCache:
    """The parts of one build, by keys that hold all their inputs. A part is never changed.

    So a world is the same, bit for bit, whether its parts were made or reused.
    """

    def __init__(self, earlier: "BuildCache | None" = None) -> None:
        self._parts: dict[Hashable, Any] = {}
        self._earlier = earlier._parts if earlier else {}

    def get(self, key: Hashable, make: Callable[..., _Part], *arguments: Any) -> _Part:
        """Return the part with a key. Only if neither build has it, call `make`."""
        part: _Part | None = self._parts.get(key)
        if part is None:
            part = self._earlier.get(key)
            part = self._parts[key] = make(*arguments) if part is None else part
        return part

    def drop_unused(self) -> None:
        """Call when the build has ended."""
        self._earlier = {}
