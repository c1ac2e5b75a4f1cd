"""The pairs of bodies that do not collide with each other, whatever their layers."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from .handle import handle_of

if TYPE_CHECKING:
    from ..kernel.bindings.simulation import Simulation
    from .body import RigidBody


class CollisionExclusions:
    """A pair is excluded while `set_collisions_between` or any joint between them asks for it."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        # The pairs from `set_collisions_between`, each stored in both directions.
        self.requested: dict[RigidBody, dict[RigidBody, None]] = {}
        self._references: Counter[frozenset[RigidBody]] = Counter()

    def is_requested(self, a: RigidBody, b: RigidBody) -> bool:
        return b in self.requested.get(a, ())

    def add_reference(self, a: RigidBody, b: RigidBody, change: int) -> None:
        """Changes a pair's reference count by 1 or -1, and tells the kernel if that switches it."""
        pair = frozenset((a, b))
        before = self._references[pair]
        if not (before and before + change):
            self._simulation.set_excluded(handle_of(a).slot, handle_of(b).slot, not before)
        self._references[pair] += change
        if not self._references[pair]:
            del self._references[pair]

    def request(self, a: RigidBody, b: RigidBody, excluded: bool) -> None:
        if excluded == self.is_requested(a, b):
            return
        self.add_reference(a, b, 1 if excluded else -1)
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
