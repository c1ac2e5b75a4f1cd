"""The pairs of bodies that pass through each other, whatever their layers."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..kernel.bindings.simulation import Simulation
    from .body import RigidBody


class Partings:
    """A pair is apart for as long as the program, or any joint between them, asks for that."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        self.requested: dict[RigidBody, dict[RigidBody, None]] = {}  # each pair both ways round
        self._reasons: Counter[frozenset[RigidBody]] = Counter()

    def are_apart(self, a: RigidBody, b: RigidBody) -> bool:
        return frozenset((a, b)) in self._reasons

    def is_requested(self, a: RigidBody, b: RigidBody) -> bool:
        return b in self.requested.get(a, ())

    def count_reason(self, a: RigidBody, b: RigidBody, change: int) -> None:
        """Add one reason for them to be apart, or with -1 take one away."""
        pair = frozenset((a, b))
        before = self._reasons[pair]
        if not (before and before + change):
            self._simulation.set_excluded(a._slot, b._slot, not before)
        self._reasons[pair] += change
        if not self._reasons[pair]:
            del self._reasons[pair]

    def request(self, a: RigidBody, b: RigidBody, apart: bool) -> None:
        if apart == self.is_requested(a, b):
            return
        self.count_reason(a, b, 1 if apart else -1)
        for body, other in ((a, b), (b, a)):
            others = self.requested.setdefault(body, {})
            if apart:
                others[other] = None
            else:
                del others[other]
            if not others:
                del self.requested[body]

    def withdraw_requests(self, body: RigidBody) -> None:
        for other in list(self.requested.get(body, ())):
            self.request(body, other, False)
