"""Tracks which triggers are occupied, so that the overlay can highlight them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

from velora_core import Collider, RigidBody, TriggerEvent, World

from .._model.description import Body

# A trigger's highlight fades over this long, so that a crossing within one frame is still visible.
_GLOW_SECONDS = 0.5


@dataclass(eq=False)
class Trigger:
    body: Body
    rigid: RigidBody
    # The current overlaps, as (other collider, trigger collider).
    visitors: set[tuple[Collider, Collider]] = field(default_factory=set)
    left_at: float = -math.inf


class Triggers:
    def __init__(
        self, world: World, pairs: Iterable[tuple[Body, RigidBody]], player: RigidBody
    ) -> None:
        self._world, self._player = world, player
        # A collectible shows its own model, so the overlay does not draw it.
        self.all = [
            Trigger(body, rigid)
            for body, rigid in pairs
            if body.physics.is_trigger
            and not any(getattr(each, "is_collectible", False) for each in rigid.behaviors)
        ]
        self._by_collider = {part: each for each in self.all for part in each.rigid.colliders}
        if self.all:
            world.on("trigger_enter", self._entered)
            world.on("trigger_exit", self._left)

    def glow(self, trigger: Trigger) -> float:
        """The highlight: 1 while the player or a dynamic body is inside, then a fade to 0."""
        if trigger.visitors:
            return 1.0
        return max(0.0, 1 - (self._world.time - trigger.left_at) / _GLOW_SECONDS)

    def around_player(self) -> list[str]:
        own = self._player.colliders
        return [
            each.body.name for each in self.all if any(part in own for part, _ in each.visitors)
        ]

    def _entered(self, event: TriggerEvent) -> None:
        # Ignore static and kinematic bodies: a moving trigger that overlaps the floor would stay
        # highlighted.
        body = event.body
        counts = body is self._player or (body is not None and body.type == "dynamic")
        if counts and (trigger := self._by_collider.get(event.trigger)):
            trigger.visitors.add((event.collider, event.trigger))

    def _left(self, event: TriggerEvent) -> None:
        trigger = self._by_collider.get(event.trigger)
        if trigger and (visit := (event.collider, event.trigger)) in trigger.visitors:
            trigger.visitors.remove(visit)
            trigger.left_at = self._world.time
