"""Notes where, when and how hard bodies hit each other."""

from dataclasses import dataclass

from velora_core import ContactEvent, World

from ..._model.description import Clock
from ..._model.spatial import Triple


@dataclass(frozen=True)
class Impact:
    """The start of a contact.

    `speed` is the closing speed, and `normal` points at the first body.
    """

    frame: float
    position: Triple
    normal: Triple
    speed: float
    impulse: float
    objects: tuple[str, str]


class ImpactLog:
    """A set-up callback for a simulation cache that records impacts.

    Contact events cost time, so only a cache that is created for this purpose has one.
    """

    def __init__(self, clock: Clock, min_speed: float) -> None:
        self._clock, self._min_speed = clock, min_speed
        self.impacts: list[Impact] = []

    def __call__(self, world: World) -> None:
        world.on("contact_begin", lambda event: self._note(event, world.step_count))

    def _note(self, event: ContactEvent, step: int) -> None:
        if not event.speed > 0 or event.speed < self._min_speed:
            return
        first, second = event.body_a or event.collider_a, event.body_b or event.collider_b
        normal = event.normal
        # Make the normal point at a dynamic body, so that effects such as dust rise from the floor.
        if event.body_a is None or event.body_a.type != "dynamic":
            first, second, normal = second, first, -normal
        # A body or a collider that a script added may have no name.
        names = str(first.name or first.id), str(second.name or second.id)
        frame, point = self._clock.frame_at(step), event.point
        place, facing = (point.x, point.y, point.z), (normal.x, normal.y, normal.z)
        self.impacts.append(Impact(frame, place, facing, event.speed, event.impulse, names))
