"""The pairs of bodies that do not collide with each other, whatever their layers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .handle import handle_of

if TYPE_CHECKING:
    from ..kernel.bindings.simulation import Simulation
    from .body import RigidBody


class CollisionExclusions:
    """Those that `set_collisions_between` asks for. The kernel adds those of joints."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        # Each pair is stored in both directions.
        self.requested: dict[RigidBody, dict[RigidBody, None]] = {}

    def is_requested(self, a: RigidBody, b: RigidBody) -> bool:
        return b in self.requested.get(a, ())

    def request(self, a: RigidBody, b: RigidBody, excluded: bool) -> None:
        if excluded == self.is_requested(a, b):
            return
        self._simulation.set_excluded(handle_of(a).slot, handle_of(b).slot, excluded)
        for body, other in ((a, b), (b, a)):
            others = self.requested.setdefault(body, {})
            if excluded:
                others[other] = None
            else:
                del others[other]
            if not others:
                del self.requested[body]

    def withdraw_requests(self, body: RigidBody) -> None:
        for other in tuple(self.requested.get(body, ())):
            self.request(body, other, False)
