"""The internal side of a body, a collider, a joint or a character.

Each public object owns one handle, which holds its id and its place in the kernel. Other modules
reach that state through `handle_of`, and a handle reaches its world through a `WorldContext`.
"""

from collections.abc import Iterable
from operator import attrgetter
from typing import TYPE_CHECKING, Protocol, TypeVar

_Handle = TypeVar("_Handle", covariant=True)


class DispatchState:
    """Whether a world is calling its listeners.

    A removed member keeps this object and not the world, so that the world can be freed.
    """

    active = False


class Handle:
    __slots__ = ("id", "id_is_given", "removed_from", "slot")

    id_prefix = ""  # of generated ids; a collider uses the name of its shape
    id: str | None
    id_is_given: bool  # False if a world generated the id, and the next world may replace it
    slot: int  # its index in the kernel's array of bodies, colliders or joints
    removed_from: DispatchState | None  # set from its removal until it is added again


class _HasHandle(Protocol[_Handle]):
    @property
    def _handle(self) -> _Handle: ...


if TYPE_CHECKING:

    def handle_of(member: _HasHandle[_Handle]) -> _Handle: ...

else:
    handle_of = attrgetter("_handle")  # adding a body calls it often, and this is twice as fast


def slots_of(members: Iterable[_HasHandle[Handle]]) -> list[int]:
    return [handle_of(member).slot for member in members]
