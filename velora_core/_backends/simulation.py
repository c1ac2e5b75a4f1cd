"""A simulation whose steps a backend takes.

The kernel still holds every body's pose and shape, so bodies, bulk reads and queries work as they
do without a backend. Edits reach the backend at the start of the next step.
"""

from typing import Any

import numpy as np

from .._errors import InvalidWorldError
from .._world.backend_protocol import BodySpec, Keys, Rows, StepSettings
from .._world.body import RigidBody
from .._world.context import WorldContext
from .._world.handle import handle_of
from ..kernel.bindings import bulk
from ..kernel.bindings.simulation import Simulation
from .checked_backend import CheckedBackend
from .joint_sync import JointSync, pair_of
from .pending_motion import PendingMotion
from .specs import body_spec

_ASLEEP = 13  # a row of state is the 13 numbers of a body's motion, then 1 if it sleeps


class BackendSimulation(Simulation):
    def __init__(self, backend: CheckedBackend, context: WorldContext) -> None:
        super().__init__()
        self.use_backend()
        self._backend, self._context = backend, context
        self.joints = JointSync(backend, context)
        # All of these go by slot, which is also a body's key in the backend.
        self._bodies: dict[int, RigidBody] = {}
        self._dirty: dict[int, None] = {}  # to be described to the backend again
        self._removed: set[int] = set()  # to be removed from the backend
        self._sent: dict[int, BodySpec] = {}
        self._backend_state = np.empty((0, 14))  # as the backend has it, or NaN if unknown
        self._is_in_backend = False

    def mark_dirty(self, body: RigidBody) -> None:
        slot = handle_of(body).slot
        self._bodies[slot], self._dirty[slot] = body, None

    def require_idle(self) -> None:
        if self._is_in_backend:
            raise InvalidWorldError(
                "The world is in the middle of a step, and cannot be changed by another thread or "
                "by its backend"
            )
        super().require_idle()

    def remove_body(self, slot: int) -> None:
        super().remove_body(slot)
        del self._bodies[slot]
        self._dirty.pop(slot, None)
        if slot in self._sent:
            self._removed.add(slot)

    def set_excluded(self, a: int, b: int, excluded: bool) -> None:
        super().set_excluded(a, b, excluded)
        (self.joints.excluded.add if excluded else self.joints.excluded.discard)(pair_of(a, b))

    def step(self, dt: float, steps_left: int, threads: int) -> Any:
        """Sends edits to the backend, steps it, and copies the resulting motion into the kernel.

        If the backend fails, the world stays as it was, and all motion is sent again next time.
        """
        self.flush_edits()
        world, keys = self._context.world, np.array([*self._bodies], np.int32)
        before = self._state(keys)
        mobile = np.array([body.type != "static" for body in self._bodies.values()], np.bool_)
        awake = np.flatnonzero(mobile & (before[:, _ASLEEP] == 0)).tolist()
        slots = keys.tolist()
        pending = {row: PendingMotion(self, slots[row]) for row in awake}
        wanted, loads = before.copy(), np.zeros((len(keys), 6))
        for row, request in pending.items():
            body = self._bodies[slots[row]]
            if body.type == "kinematic":
                motion, center = before[row, :13].tolist(), body.mass_properties.center
                wanted[row, 7:13] = request.kinematic_velocity(motion, center, dt, steps_left or 1)
            elif any(load := request.load):
                loads[row] = load
        threshold = 1.0 if world.bounce_threshold is None else world.bounce_threshold
        settings = StepSettings(dt, world.gravity, world.solver_substeps, threshold, threads)
        self._is_in_backend = True
        try:
            self._send_edits()
            self._send_motion(keys, wanted)
            self.joints.send()
            loaded = loads.any(axis=1)
            self._backend.call("step", settings, keys[loaded], loads[loaded])
            after = wanted.copy()
            if mobile.any():
                moved, asleep = self._backend.read_motion(keys[mobile], self._bodies.get)
                after[mobile] = np.column_stack([moved, asleep])
            joint_loads = self.joints.read_breakable()
        except BaseException:
            self._backend_state[:] = np.nan
            self.joints.unread.clear()  # removing a joint reads its load, which would fail again
            raise
        else:
            self._take_motion(keys, before, after, pending)
            self.joints.finish(joint_loads)
        finally:
            self._is_in_backend = False
        self.joints.break_overloaded(joint_loads)
        self.end_step()

    def _state(self, keys: Keys) -> Rows:
        motion, masses = np.empty((len(keys), 13)), np.empty((len(keys), 5))
        self.read_motion(keys, motion)
        bulk.read_masses(self, keys, masses)
        return np.column_stack([motion, masses[:, 4]])

    def _send_edits(self) -> None:
        self.joints.send_removals(self._removed)
        for slot in sorted(self._removed):
            self._backend.call("remove_body", slot)
            self._removed.remove(slot)
            del self._sent[slot]
        if (short := max(self._dirty, default=-1) + 1 - len(self._backend_state)) > 0:
            self._backend_state = np.vstack([self._backend_state, np.full((short, 14), np.nan)])
        for slot in self._dirty:
            body = self._bodies[slot]
            spec = body_spec(body, body.colliders, self._context.world)
            if spec != self._sent.get(slot):
                self._backend.call("set_body", slot, spec)
                self._sent[slot], self._backend_state[slot] = spec, np.nan
                # Their gains may depend on its mass.
                self.joints.dirty.update(dict.fromkeys(body.joints))
        self._dirty.clear()

    def _send_motion(self, keys: Keys, wanted: Rows) -> None:
        stale = (wanted != self._backend_state[keys]).any(axis=1)
        if stale.any():
            rows = wanted[stale]
            self._backend.call("write_motion", keys[stale], rows[:, :13], rows[:, _ASLEEP] != 0)

    def _take_motion(
        self, keys: Keys, before: Rows, after: Rows, pending: dict[int, PendingMotion]
    ) -> None:
        slots, starts, ends = keys.tolist(), before[:, :13].tolist(), after[:, :13].tolist()
        for row in np.flatnonzero(before[:, _ASLEEP] > after[:, _ASLEEP]).tolist():
            pending[row] = PendingMotion(self, slots[row])
        for row, request in pending.items():
            request.finish(starts[row], ends[row])
        # Moving a body wakes the bodies that are jointed to it. That must happen before any body is
        # put to sleep.
        self.flush_edits()
        for row in np.flatnonzero(after[:, _ASLEEP] > self._state(keys)[:, _ASLEEP]).tolist():
            self.set_sleeping(slots[row], True)
        self._backend_state[keys] = self._state(keys)
