"""Notes where, when and how hard bodies hit each other."""

from dataclasses import dataclass

from velora_core import ContactEvent, World

from ..._model.description import Clock
from ..._model.spatial import Triple


@dataclass(frozen=True)
class Impact:
    """The start of a touch. `speed` is the closing speed, and `normal` points at the first body."""

    frame: float
    position: Triple
    normal: Triple
    speed: float
    impulse: float
    objects: tuple[str, str]


class ImpactLog:
    """A set-up for a track. Listening takes time, so only a track made for it has one."""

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
        # Dust rises from the floor, so the normal points at a body that moves.
        if event.body_a is None or event.body_a.type != "dynamic":
            first, second, normal = second, first, -normal
        # What a script has added may have no name.
        names = str(first.name or first.id), str(second.name or second.id)
        frame, point = self._clock.frame_at(step), event.point
        place, facing = (point.x, point.y, point.z), (normal.x, normal.y, normal.z)
        self.impacts.append(Impact(frame, place, facing, event.speed, event.impulse, names))
