"""The ids of a world's bodies, colliders and joints."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from .._errors import InvalidWorldError

if TYPE_CHECKING:
    from .body import RigidBody
    from .collider import Collider
    from .joint import Joint

# The kernel counts in 32 bits, and a world this large already takes tens of gigabytes.
MOST_MEMBERS = 4_000_000


class Ids:
    def __init__(self) -> None:
        self._used: set[str | None] = set()
        self._made_up = 0

    def require_room(self, count: int) -> None:
        if len(self._used) + count > MOST_MEMBERS:
            raise InvalidWorldError(
                f"A world holds at most {MOST_MEMBERS:,} bodies, colliders and joints in all"
            )

    def require_unused(self, members: list[RigidBody | Collider | Joint]) -> None:
        self.require_room(len(members))
        given: set[str | None] = set()
        for member in members:
            if member._id_is_given:
                if member.id in self._used or member.id in given:
                    raise InvalidWorldError(f"The id {member.id!r} is already in use")
                given.add(member.id)

    def admit(self, members: list[RigidBody | Collider | Joint]) -> None:
        """Those that were given no id get a new one."""
        self._used.update(member.id for member in members if member._id_is_given)
        for member in members:
            if not member._id_is_given:
                member._id = None
            while member._id is None:
                self._made_up += 1
                if (id := f"{member._id_stem}-{self._made_up}") not in self._used:
                    member._id = id
                    self._used.add(id)

    def release(self, members: Iterable[RigidBody | Collider | Joint]) -> None:
        self._used.difference_update(member.id for member in members)
