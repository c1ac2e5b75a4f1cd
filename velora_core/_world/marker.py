"""`Marker`: a named place in a level, such as a spawn point."""

from typing import Any

from .._base import checks as check
from .._base.extras import Extras
from .._base.setting import Setting
from .._base.vectors import IDENTITY, ZERO, QuatLike, VecLike


class Marker:
    """A pose with `extras`, for a game to read. It has no effect on the simulation.

    >>> from velora_core import Marker, World, world_from_json
    >>> world = World()
    >>> world.markers.append(Marker((4, 0, -8), id="Spawn", extras={"enemy": "goblin"}))
    >>> (spawn,) = world_from_json(world.to_json()).markers
    >>> spawn.extras["enemy"] == "goblin"
    True

    An exported level has one for each empty.
    """

    position = Setting(check.vector)
    rotation = Setting(check.rotation)
    id = Setting(check.text)
    name = Setting(check.text)
    extras = Extras()

    def __init__(
        self,
        position: VecLike = ZERO,
        rotation: QuatLike = IDENTITY,
        *,
        id: str | None = None,
        name: str | None = None,
        extras: dict[str, Any] | None = None,
    ) -> None:
        self.position, self.rotation = position, rotation
        self.id, self.name, self.extras = id, name, extras
