"""`Signal`, a list of listeners, and the signals that colliders, bodies and characters have."""

from __future__ import annotations

from collections.abc import Callable
from typing import Generic, TypeVarTuple

from .._base import checks as check
from .._base.vectors import Vec3
from .events import CollisionEvent

_Values = TypeVarTuple("_Values")


class Signal(Generic[*_Values]):
    """Calls each listener, in the order that they were connected."""

    def __init__(self, changed: Callable[[], None] | None = None) -> None:
        self._listeners: tuple[Callable[[*_Values], object], ...] = ()
        self._changed = changed

    def __len__(self) -> int:
        return len(self._listeners)

    def connect(self, listener: Callable[[*_Values], object]) -> Callable[[], None]:
        """Returns a function that disconnects it. Connecting it again changes nothing."""
        if check.function(listener, "listener") not in self._listeners:
            self._replace((*self._listeners, listener))
        return lambda: self.disconnect(listener)

    def disconnect(self, listener: Callable[[*_Values], object]) -> None:
        """Does nothing if the listener is not connected."""
        self._replace(tuple(other for other in self._listeners if other != listener))

    def clear(self) -> None:
        self._replace(())

    def _replace(self, listeners: tuple[Callable[[*_Values], object], ...]) -> None:
        switched = bool(listeners) != bool(self._listeners)
        before, self._listeners = self._listeners, listeners
        if switched and self._changed:
            try:
                self._changed()
            except Exception:  # a backend may refuse the listener
                self._listeners = before
                raise


class ColliderSignals:
    def __init__(self, changed: Callable[[], None]) -> None:
        self._by_kind = [Signal[CollisionEvent](changed) for _ in range(6)]  # the kernel's order
        self.on_collision_enter, self.on_collision_stay, self.on_collision_exit = self._by_kind[:3]
        self.on_trigger_enter, self.on_trigger_stay, self.on_trigger_exit = self._by_kind[3:]


class BodySignals(ColliderSignals):
    """The events of all the body's colliders, and `on_move` with each step's displacement."""

    def __init__(self, changed: Callable[[], None]) -> None:
        super().__init__(changed)
        self.on_move = Signal[Vec3](changed)


class CharacterSignals(BodySignals):
    """The signals of its body, with `on_jump`, and `on_land`, which gives the speed of landing."""

    def __init__(self, changed: Callable[[], None]) -> None:
        super().__init__(changed)
        self.on_jump, self.on_land = Signal[()](), Signal[float]()


def emit(signal: Signal[*_Values], call: Callable[..., None], *values: *_Values) -> None:
    """Runs `call(listener, *values)` for each listener."""
    for listener in signal._listeners:
        if listener in signal._listeners:  # an earlier one may have disconnected it
            call(listener, *values)


def signal_for(signals: ColliderSignals, kind: int) -> Signal[CollisionEvent]:
    """`kind` is the kernel's number for the event."""
    return signals._by_kind[kind]


def event_mask(signals: ColliderSignals | None) -> int:
    """A bit for each kind of collision or trigger event that has a listener."""
    if signals is None:
        return 0
    return check.mask(kind for kind, signal in enumerate(signals._by_kind) if signal)
