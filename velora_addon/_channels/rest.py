"""Returns objects to the state that the user gave them, whichever channel shows a pose on them."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any, Protocol

from . import bones, clip_track, constraints, points, transforms


class Channel(Protocol):
    """A module that shows poses in one kind of Blender data. Each function accepts any object."""

    UPDATE_TAGS: set[str]  # the `update_tag` flags for the data that a pose changes

    def is_posed(self, obj: Any) -> bool:
        """Return whether the preview shows a pose on the object."""

    def hide(self, obj: Any) -> None:
        """Take the preview's pose off. Safe on a render's thread."""

    def at_rest(self, objects: list[Any]) -> AbstractContextManager[None]:
        """Disable preview poses and bakes for the block, and restore them afterwards."""

    def end_bake(self, obj: Any) -> None:
        """Give a baked object the user's own values back."""


CHANNELS: tuple[Channel, ...] = (transforms, bones, points)


def posed_parts(obj: Any) -> set[str]:
    """Return the `update_tag` flags for the data of an object that the preview has changed."""
    return {tag for channel in CHANNELS if channel.is_posed(obj) for tag in channel.UPDATE_TAGS}


def hide_poses(objects: Iterable[Any]) -> None:
    """Take the preview's poses off. Safe on a render's thread."""
    for obj in objects:
        for channel in CHANNELS:
            channel.hide(obj)


def release(objects: Iterable[Any]) -> None:
    """Take the preview's poses off, and its constraints and NLA tracks too. Main thread only."""
    objects = list(objects)
    for obj in objects:
        if obj.constraints:
            constraints.remove(obj, constraints.PREVIEW)
    clip_track.remove(objects)
    hide_poses(objects)


def end_bake(obj: Any) -> None:
    for channel in reversed(CHANNELS):  # `transforms` must be last: it clears `is_baked`
        channel.end_bake(obj)


@contextmanager
def at_rest(objects: Iterable[Any]) -> Iterator[None]:
    """Disable preview poses and bakes for the block, so that no earlier result is read as input."""
    objects = list(objects)
    with ExitStack() as stack:
        for channel in CHANNELS:
            stack.enter_context(channel.at_rest(objects))
        yield
