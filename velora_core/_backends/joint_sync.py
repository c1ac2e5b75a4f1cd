"""Keeps a backend's joints and collision exclusions the same as the world's."""

from collections.abc import Iterable

import numpy as np

from .._joints.frame_joints import ConeTwistJoint, HingeJoint, SixDofJoint, multi_turn_angle
from .._world.body import RigidBody
from .._world.context import WorldContext
from .._world.handle import handle_of
from .._world.joint import Joint
from .._world.joint_registry import bodies_overlap
from ..kernel.bindings import joints as kernel
from .checked_backend import CheckedBackend
from .features import load_needs

Pair = tuple[int, int]


def pair_of(a: int, b: int) -> Pair:
    return min(a, b), max(a, b)


def _key(member: RigidBody | Joint) -> int:
    """The backend's key for it, which is its slot in the kernel."""
    return handle_of(member).slot


class JointSync:
    def __init__(self, backend: CheckedBackend, context: WorldContext) -> None:
        self._backend, self._context = backend, context
        self.dirty: dict[Joint, None] = {}
        self.excluded: set[Pair] = set()
        self._sent: dict[int, Joint] = {}
        self._body_slots: dict[int, set[int]] = {}
        self.unread: set[Joint] = set()  # those whose load in the last step has not been fetched
        self._sent_pairs: set[Pair] = set()
        # Jointed bodies that start out overlapping do not collide until they have separated.
        self._overlapping: dict[Joint, Pair] = {}

    def _is_active(self, joint: Joint) -> bool:
        return handle_of(joint).context is self._context and joint.enabled

    def send_removals(self, removed: set[int]) -> None:
        """Removes the joints that are gone, and the joints and exclusions of `removed` bodies."""
        for key, joint in list(self._sent.items()):
            if _key(joint) != key or not self._is_active(joint) or removed & self._body_slots[key]:
                self._backend.call("remove_joint", key)
                del self._sent[key], self._body_slots[key]
                self._overlapping.pop(joint, None)
        if removed:
            self._send_pairs({pair for pair in self._sent_pairs if removed.isdisjoint(pair)})

    def send(self) -> None:
        for joint in filter(self._is_active, self.dirty):
            a, b = joint.body_a, joint.body_b
            self._backend.call("set_joint", _key(joint), joint, _key(a), b and _key(b))
            if _key(joint) not in self._sent and b and joint.collide_connected:
                self._overlapping[joint] = pair_of(_key(a), _key(b))
            self._sent[_key(joint)] = joint
            self._body_slots[_key(joint)] = {_key(body) for body in (a, b) if body}
        self.dirty.clear()
        for joint in list(self._overlapping):
            if not (joint.body_b and bodies_overlap(joint.body_a, joint.body_b)):
                del self._overlapping[joint]
        jointed = (
            pair_of(_key(joint.body_a), _key(joint.body_b))
            for joint in self._sent.values()
            if joint.body_b and not joint.collide_connected
        )
        self._send_pairs(self.excluded.union(self._overlapping.values(), jointed))

    def _send_pairs(self, wanted: set[Pair]) -> None:
        for pair in sorted(wanted ^ self._sent_pairs):
            self._backend.call("set_collisions", *pair, pair not in wanted)
            self._sent_pairs ^= {pair}

    def read_breakable(self) -> dict[Joint, list[float]]:
        """The loads of the joints that can break. Those of the others are read only on request."""
        joints = self._sent.values()
        return self._read([j for j in joints if min(j.break_force, j.break_torque) < np.inf])

    def _read(self, joints: list[Joint]) -> dict[Joint, list[float]]:
        if not joints:
            return {}
        keys = np.array([_key(joint) for joint in joints], np.int32)
        rows = self._backend.read_joint_loads(keys, self._sent.get)
        return dict(zip(joints, rows.tolist(), strict=True))

    def _store_loads(self, loads: dict[Joint, list[float]]) -> None:
        simulation = self._context.simulation
        for joint, load in loads.items():
            saved = kernel.save_joint(simulation, _key(joint))
            kernel.restore_joint(simulation, _key(joint), load + saved[len(load) :])
            self.unread.discard(joint)

    def fetch_load(self, joint: Joint) -> None:
        acted = joint in self.unread and self._sent.get(_key(joint)) is joint and joint.enabled
        if acted and self._backend.features.issuperset(load_needs(joint)):
            self._store_loads(self._read([joint]))

    def finish(self, loads: dict[Joint, list[float]]) -> None:
        """Call once the bodies have moved, with what `read_breakable` gave."""
        for key, joint in self._sent.items():
            if isinstance(joint, HingeJoint | ConeTwistJoint | SixDofJoint):
                kernel.set_twist(self._context.simulation, key, multi_turn_angle(joint))
        self.unread = set(self._sent.values())
        self._store_loads(loads)

    def break_overloaded(self, joints: Iterable[Joint]) -> None:
        for joint in joints:
            force, torque = joint.force.length(), joint.torque.length()
            if force > joint.break_force or torque > joint.break_torque:
                self._context.joints.break_joint(joint)
