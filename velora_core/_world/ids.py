"""A world's bodies, colliders, joints and fields, by id."""

from collections.abc import Sequence
from typing import Any

from .._errors import InvalidWorldError
from .handle import handle_of

# The kernel counts in 32 bits, and a world this large already takes tens of gigabytes.
MAX_MEMBERS = 4_000_000


class IdRegistry:
    def __init__(self) -> None:
        self._used: dict[str | None, Any] = {}  # the members, by id
        self._counter = 0  # the number in the last generated id

    def find(self, id: str) -> Any:
        return self._used.get(id)

    def require_room(self, count: int) -> None:
        if len(self._used) + count > MAX_MEMBERS:
            raise InvalidWorldError(
                f"A world holds at most {MAX_MEMBERS:,} bodies, colliders and joints in all"
            )

    def require_unused(self, members: Sequence[Any]) -> None:
        self.require_room(len(members))
        given: set[str | None] = set()
        for member in members:
            if (handle := handle_of(member)).id_is_given:
                if handle.id in self._used or handle.id in given:
                    raise InvalidWorldError(f"The id {handle.id!r} is already in use")
                given.add(handle.id)

    def register(self, members: Sequence[Any]) -> None:
        """Reserves the ids that were given, then generates one for each remaining member."""
        used, unnamed = self._used, []
        for member in members:
            if (handle := handle_of(member)).id_is_given:
                used[handle.id] = member
            else:
                unnamed.append((member, handle, handle.id_prefix or member.shape))
        for member, handle, prefix in unnamed:
            self._counter += 1
            while (id := f"{prefix}-{self._counter}") in used:
                self._counter += 1
            handle.id, used[id] = id, member

    def release(self, members: Sequence[Any]) -> None:
        for member in members:
            self._used.pop(handle_of(member).id, None)
