"""Tells the kernel which events have listeners, and calls those listeners after each step."""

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
from .event_signals import Signal, emit, event_mask, signal_for
from .events import CollisionEvent, ContactEvent, TriggerEvent
from .handle import DispatchState, handle_of, slots_of
from .results import to_contacts

if TYPE_CHECKING:
    from ..kernel.bindings.simulation import Simulation
    from .body import RigidBody
    from .collider import Collider

# The kernel's numbers for the events. It counts enter, stay and exit for collisions from 0, and for
# triggers from 3.
WORLD_EVENTS = {"contact_begin": 0, "contact_end": 2, "trigger_enter": 3, "trigger_exit": 5}
_FIRST_TRIGGER_KIND = 3


class EventDispatcher:
    def __init__(self, simulation: Simulation) -> None:
        self.signals = {kind: Signal[Any](self._mark_dirty) for kind in WORLD_EVENTS.values()}
        self.joint_break = Signal[Any](self._mark_dirty)
        self.state = DispatchState()
        self.has_work = False  # while False, the step skips the dispatcher
        self._simulation = simulation
        self._masks: dict[Collider, int] = {}  # see `event_mask`
        self._move_subscribers: dict[RigidBody, None] = {}  # the bodies with an `on_move` listener
        self._is_dirty = False
        self._unsent: dict[Collider, None] = {}  # those whose masks the kernel lacks
        self._queue: deque[tuple[Any, ...]] = deque()
        # The `on_move` bodies in the order of adding, their slots, and their poses before the step.
        self._tracked: list[RigidBody] = []
        self._slots = np.empty(0, np.int32)
        self._before = np.empty((0, 13))

    def signal_named(self, event: object) -> Signal[Any]:
        name = check.choice(event, "event", [*WORLD_EVENTS, "joint_break"])
        return self.signals[WORLD_EVENTS[name]] if name in WORLD_EVENTS else self.joint_break

    def _mark_dirty(self) -> None:
        self._is_dirty = self.has_work = True

    def subscribe(self, body: RigidBody) -> None:
        """Call when a body or one of its colliders is added, or their listeners have changed."""
        handle = handle_of(body)
        signals = handle.signals
        shared = event_mask(signals) if signals else 0
        for collider in handle.colliders:
            own = handle_of(collider).signals
            mask = shared | event_mask(own) if own else shared
            if mask != self._masks.get(collider, 0):
                self._masks[collider], self._unsent[collider] = mask, None
                self._mark_dirty()
        if signals and signals.on_move:
            self._move_subscribers[body] = None
            self._mark_dirty()
        elif self._move_subscribers:
            self.unsubscribe_moves(body)

    def post(self, signal: Signal[*tuple[Any, ...]], *values: object) -> None:
        """Queues a signal, to be emitted with the current step's events."""
        if signal:
            self._queue.append((signal, *values))
            self._mark_dirty()

    def unsubscribe_moves(self, body: RigidBody) -> None:
        if body in self._move_subscribers:
            del self._move_subscribers[body]
            self._mark_dirty()

    def unsubscribe(self, collider: Collider) -> None:
        """Call before a collider leaves the kernel. Its exit events follow the next step."""
        if self.has_work:
            self._send_masks()
            self._enqueue(events.take_exit_events(self._simulation, handle_of(collider).slot))
        if self._masks.pop(collider, 0):
            self._mark_dirty()

    def _send_masks(self) -> None:
        for collider in self._unsent:
            events.listen(self._simulation, handle_of(collider).slot, self._masks[collider])
        self._unsent.clear()

    def before_step(self) -> None:
        if self._is_dirty:
            self._send_masks()
            own = check.mask(kind for kind, signal in self.signals.items() if signal)
            anyone = reduce(or_, self._masks.values(), own)
            events.set_world_mask(self._simulation, own, anyone)
            self._tracked = sorted(self._move_subscribers, key=lambda body: handle_of(body).order)
            self._slots = np.array(slots_of(self._tracked), np.int32)
            self._is_dirty, self.has_work = False, bool(anyone or self._tracked or self._queue)
        if self._tracked:
            self._before = self._poses()

    def _poses(self) -> Any:
        motion = np.empty((len(self._slots), 13))
        self._simulation.read_motion(self._slots, motion)
        return motion[:, :7]

    def after_step(self, call: Callable[..., None]) -> None:
        """Calls the listeners. Every event is built first, so listeners may change the world."""
        self._enqueue(events.take_events(self._simulation))
        if self._tracked:
            change = self._poses() - self._before
            for row in np.flatnonzero(change.any(axis=1)):
                delta = Vec3(*change[row, :3].tolist())
                self._queue.append((self._tracked[row].signals.on_move, delta))
        self.state.active = True
        try:
            while self._queue:
                signal, *values = self._queue.popleft()
                emit(signal, call, *values)
        finally:
            self.state.active = False

    def _enqueue(self, rows: list[Any]) -> None:
        for kind, a, b, at, towards_a, speed, impulse in rows:
            point, normal = Vec3(*at), Vec3(*towards_a)
            for own, other, facing in ((a, b, normal), (b, a, -normal)):
                for signals in (handle_of(own).signals, handle_of(own).parent.signals):
                    if signals and (own_signal := signal_for(signals, kind)):
                        sides = own, other, own.body, other.body
                        event = CollisionEvent(*sides, point, facing, speed, impulse)
                        self._queue.append((own_signal, event))
            if not (signal := self.signals.get(kind)):
                continue
            if kind >= _FIRST_TRIGGER_KIND:
                self._queue.append((signal, TriggerEvent(a, b, b.body, point, -normal, speed)))
            else:
                slots = handle_of(a).slot, handle_of(b).slot
                found = [] if kind else points_between(self._simulation, *slots)
                facts = point, normal, speed, impulse, tuple(to_contacts(found))
                self._queue.append((signal, ContactEvent(a, b, a.body, b.body, *facts)))

    def clear(self) -> None:
        self._queue.clear()
        for signal in (*self.signals.values(), self.joint_break):
            signal.clear()
