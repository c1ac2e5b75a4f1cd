"""A kernel whose steps a backend takes.

It still holds every body's pose and shape, so handles, arrays and queries need not know who moves
them, and a world with no backend pays nothing. Edits reach the backend at the next step.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .._errors import InvalidWorldError
from .._world.backend_protocol import Backend, BodySpec, Keys, Rows, StepSettings
from .._world.body import RigidBody
from .._world.event_dispatcher import WORLD_EVENTS, Dispatcher
from .._world.event_signals import Signal
from ..kernel.bindings import bulk
from ..kernel.bindings.simulation import Simulation
from .checked_backend import Link
from .features import body_needs, joint_needs, listener_needs, load_needs, world_needs
from .joint_sync import Ties, pair_of
from .pending_motion import Pending
from .specs import body_spec

if TYPE_CHECKING:
    from .._world.collider import Collider
    from .._world.joint import Joint
    from .._world.world import World

_ASLEEP = 13  # the column after a body's motion


class Bridge(Simulation):
    def __init__(self, backend: Backend, world: World) -> None:
        super().__init__()
        self.link, self._world = Link(backend), world
        self.ties = Ties(self.link, world)
        self._bodies: dict[int, RigidBody] = {}
        self._revised: dict[int, None] = {}
        self._leaving: set[int] = set()
        self._sent: dict[int, BodySpec] = {}
        self._agreed = np.empty((0, 14))  # by slot, what the backend has; NaN if that is unknown
        self._lent = False

    def make_dispatcher(self) -> Dispatcher:
        """One that sends `on_move` and "joint_break", and refuses the world's other listeners."""
        events = Dispatcher(self)
        for kind in WORLD_EVENTS.values():
            events.signals[kind] = Signal(lambda: self.link.require(["events"], "world.on"))
        return events

    def vet_world(self) -> None:
        self.link.require(world_needs(self._world), "The world")

    def vet_listeners(self, body: RigidBody, colliders: Sequence[Collider]) -> None:
        self.link.require(listener_needs(body, colliders), _shown(body))

    def vet_body(self, body: RigidBody, colliders: Sequence[Collider]) -> None:
        self.vet_listeners(body, colliders)
        self.link.require(body_needs(body, body_spec(body, colliders, self._world)), _shown(body))

    def vet_loose(self, collider: Collider) -> None:
        holder = RigidBody(static=True)
        spec = body_spec(holder, [collider], self._world)
        needs = (*listener_needs(holder, [collider]), *body_needs(holder, spec))
        self.link.require(needs, collider)

    def vet_joint(self, joint: Joint) -> None:
        self.link.require(joint_needs(joint), joint)

    def vet_reading(self, joint: Joint) -> None:
        self.link.require(load_needs(joint), joint)

    def revise_body(self, body: RigidBody, colliders: Sequence[Collider]) -> None:
        """Call before the kernel hears of a change to a body of this world. It may refuse."""
        self.require_idle()
        self.vet_body(body, colliders)
        self._bodies[body._slot], self._revised[body._slot] = body, None

    def revise_joint(self, joint: Joint) -> None:
        self.require_idle()
        self.vet_joint(joint)
        self.ties.revised[joint] = None

    def require_idle(self) -> None:
        if self._lent:
            raise InvalidWorldError(
                "The world is in the middle of a step, and cannot be changed by another thread or "
                "by its backend"
            )
        super().require_idle()

    def remove_body(self, slot: int) -> None:
        super().remove_body(slot)
        del self._bodies[slot]
        self._revised.pop(slot, None)
        if slot in self._sent:
            self._leaving.add(slot)

    def set_excluded(self, a: int, b: int, excluded: bool) -> None:
        super().set_excluded(a, b, excluded)
        (self.ties.excluded.add if excluded else self.ties.excluded.discard)(pair_of(a, b))

    def step(self, dt: float, steps_to_target: int, pace: float, threads: int) -> Any:
        """If the backend fails, the world stays as it was, and its motion is sent again."""
        self.flush_edits()
        world, keys = self._world, np.array([*self._bodies], np.int32)
        before = self._state(keys)
        mobile = np.array([body.type != "static" for body in self._bodies.values()], np.bool_)
        awake = np.flatnonzero(mobile & (before[:, _ASLEEP] == 0)).tolist()
        slots = keys.tolist()
        pending = {row: Pending(self, slots[row]) for row in awake}
        wanted, loads = before.copy(), np.zeros((len(keys), 6))
        for row, asked in pending.items():
            body = self._bodies[slots[row]]
            if body.type == "kinematic":
                motion, center = before[row, :13].tolist(), body.mass_properties.center
                wanted[row, 7:13] = asked.steer(motion, center, dt, steps_to_target)
            elif any(load := asked.load):
                loads[row] = load
        settings = StepSettings(
            dt, world.gravity, world.solver_substeps, world.bounce_threshold, threads
        )
        self._lent = True
        try:
            self._send_edits()
            self._send_motion(keys, wanted)
            self.ties.send()
            loaded = loads.any(axis=1)
            self.link.call("step", settings, keys[loaded], loads[loaded])
            after = wanted.copy()
            if mobile.any():
                moved, asleep = self.link.read_motion(keys[mobile], self._bodies.get)
                after[mobile] = np.column_stack([moved, asleep])
            joint_loads = self.ties.read_breakable()
        except BaseException:
            self._agreed[:] = np.nan
            self.ties.unread.clear()  # or the joint that is at fault could not be removed
            raise
        else:
            self._take_motion(keys, before, after, pending)
            self.ties.finish(joint_loads)
        finally:
            self._lent = False
        self.ties.break_overloaded(joint_loads)

    def _state(self, keys: Keys) -> Rows:
        motion, weights = np.empty((len(keys), 13)), np.empty((len(keys), 5))
        self.read_motion(keys, motion)
        bulk.read_masses(self, keys, weights)
        return np.column_stack([motion, weights[:, 4]])

    def _send_edits(self) -> None:
        self.ties.withdraw(self._leaving)
        for slot in sorted(self._leaving):
            self.link.call("remove_body", slot)
            self._leaving.remove(slot)
            del self._sent[slot]
        if (short := max(self._revised, default=-1) + 1 - len(self._agreed)) > 0:
            self._agreed = np.vstack([self._agreed, np.full((short, 14), np.nan)])
        for slot in self._revised:
            body = self._bodies[slot]
            if (spec := body_spec(body, body.colliders, self._world)) != self._sent.get(slot):
                self.link.call("set_body", slot, spec)
                self._sent[slot], self._agreed[slot] = spec, np.nan
                self.ties.revised.update(dict.fromkeys(body.joints))  # gains may follow mass
        self._revised.clear()

    def _send_motion(self, keys: Keys, wanted: Rows) -> None:
        stale = (wanted != self._agreed[keys]).any(axis=1)
        if stale.any():
            rows = wanted[stale]
            self.link.call("write_motion", keys[stale], rows[:, :13], rows[:, _ASLEEP] != 0)

    def _take_motion(
        self, keys: Keys, before: Rows, after: Rows, pending: dict[int, Pending]
    ) -> None:
        slots, starts, ends = keys.tolist(), before[:, :13].tolist(), after[:, :13].tolist()
        for row in np.flatnonzero(before[:, _ASLEEP] > after[:, _ASLEEP]).tolist():
            pending[row] = Pending(self, slots[row])
        for row, asked in pending.items():
            asked.finish(starts[row], ends[row])
        # Moving a body wakes those that are jointed to it, which must come before any is stopped.
        self.flush_edits()
        for row in np.flatnonzero(after[:, _ASLEEP] > self._state(keys)[:, _ASLEEP]).tolist():
            self.set_sleeping(slots[row], True)
        self._agreed[keys] = self._state(keys)


def _shown(body: RigidBody) -> object:
    return body.colliders[0] if body._hidden else body
