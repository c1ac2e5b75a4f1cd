"""Tells the kernel what is listened to, and delivers what it reports."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Any

import numpy as np

from .._base import checks as check
from .._base.vectors import Vec3
from ..kernel.bindings import events
from ..kernel.bindings.contacts import points_between
from .event_signals import Signal
from .events import CollisionEvent, ContactEvent, TriggerEvent
from .results import to_contacts

if TYPE_CHECKING:
    from ..kernel.bindings.simulation import Simulation
    from .body import RigidBody
    from .collider import Collider

# The kernel's number for each: enter, stay and exit for collisions, and then for triggers.
WORLD_EVENTS = {"contact_begin": 0, "contact_end": 2, "trigger_enter": 3, "trigger_exit": 5}
_FIRST_TRIGGER_KIND = 3


class Delivery:
    """Whether a world's listeners are running. What it removed keeps this, and not the world."""

    active = False


class Dispatcher:
    def __init__(self, simulation: Simulation) -> None:
        self.signals = {kind: Signal[Any](self._outdate) for kind in WORLD_EVENTS.values()}
        self.joint_break = Signal[Any](self._outdate)
        self.delivery = Delivery()
        self.has_work = False
        self._simulation = simulation
        self._masks: dict[Collider, int] = {}
        self._movers: dict[RigidBody, None] = {}
        self._outdated = False
        self._unsent: dict[Collider, None] = {}
        self._queue: deque[tuple[Any, ...]] = deque()
        self._moving: list[RigidBody] = []
        self._slots = np.empty(0, np.int32)
        self._before = np.empty((0, 13))

    def signal_named(self, event: object) -> Signal[Any]:
        name = check.choice(event, "event", [*WORLD_EVENTS, "joint_break"])
        return self.signals[WORLD_EVENTS[name]] if name in WORLD_EVENTS else self.joint_break

    def _outdate(self) -> None:
        self._outdated = self.has_work = True

    def notice(self, body: RigidBody) -> None:
        """Call when a body or a collider of it has arrived, or its listeners have changed."""
        shared = body._signals._mask() if body._signals else 0
        for collider in body.colliders:
            mask = shared | (collider._signals._mask() if collider._signals else 0)
            if mask != self._masks.get(collider, 0):
                self._masks[collider], self._unsent[collider] = mask, None
                self._outdate()
        if body._signals and body._signals.on_move:
            self._movers[body] = None
            self._outdate()
        else:
            self.forget_mover(body)

    def post(self, signal: Signal[*tuple[Any, ...]], *values: object) -> None:
        """Send it with the present step's events."""
        if signal:
            self._queue.append((signal, *values))
            self._outdate()

    def forget_mover(self, body: RigidBody) -> None:
        if body in self._movers:
            del self._movers[body]
            self._outdate()

    def forget(self, collider: Collider) -> None:
        """Call just before it leaves the kernel. Its exits are sent after the next step."""
        if self.has_work:
            self._send_masks()
            self._enqueue(events.take_exit_events(self._simulation, collider._slot))
        if self._masks.pop(collider, 0):
            self._outdate()

    def _send_masks(self) -> None:
        for collider in self._unsent:
            events.listen(self._simulation, collider._slot, self._masks[collider])
        self._unsent.clear()

    def before_step(self) -> None:
        if self._outdated:
            self._send_masks()
            own = check.mask(kind for kind, signal in self.signals.items() if signal)
            anyone = reduce(or_, self._masks.values(), own)
            events.set_world_mask(self._simulation, own, anyone)
            self._moving = sorted(self._movers, key=lambda body: body._arrival)
            self._slots = np.array([body._slot for body in self._moving], np.int32)
            self._outdated, self.has_work = False, bool(anyone or self._moving or self._queue)
        if self._moving:
            self._before = self._poses()

    def _poses(self) -> Any:
        motion = np.empty((len(self._slots), 13))
        self._simulation.read_motion(self._slots, motion)
        return motion[:, :7]

    def after_step(self, call: Callable[..., None]) -> None:
        """All events are made before any is sent, so that listeners may change the world."""
        self._enqueue(events.take_events(self._simulation))
        if self._moving:
            change = self._poses() - self._before
            for row in np.flatnonzero(change.any(axis=1)):
                delta = Vec3(*change[row, :3].tolist())
                self._queue.append((self._moving[row].signals.on_move, delta))
        self.delivery.active = True
        try:
            while self._queue:
                signal, *values = self._queue.popleft()
                signal._send(call, *values)
        finally:
            self.delivery.active = False

    def _enqueue(self, rows: list[Any]) -> None:
        for kind, a, b, at, towards_a, speed, impulse in rows:
            point, normal = Vec3(*at), Vec3(*towards_a)
            for own, other, facing in ((a, b, normal), (b, a, -normal)):
                for signals in (own._signals, own._holder._signals):
                    if signals and (signal := signals._by_kind[kind]):
                        sides = own, other, own.body, other.body
                        event = CollisionEvent(*sides, point, facing, speed, impulse)
                        self._queue.append((signal, event))
            if not (signal := self.signals.get(kind)):
                continue
            if kind >= _FIRST_TRIGGER_KIND:
                self._queue.append((signal, TriggerEvent(a, b, b.body, point, -normal, speed)))
            else:
                found = [] if kind else points_between(self._simulation, a._slot, b._slot)
                facts = point, normal, speed, impulse, tuple(to_contacts(found))
                self._queue.append((signal, ContactEvent(a, b, a.body, b.body, *facts)))

    def clear(self) -> None:
        self._queue.clear()
        for signal in (*self.signals.values(), self.joint_break):
            signal.clear()
