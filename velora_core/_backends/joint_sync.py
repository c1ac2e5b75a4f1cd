"""Keeps a backend's joints and excluded pairs in step with a world's."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from .._joints.frame_joints import ConeTwistJoint, HingeJoint, SixDofJoint
from .._world.joint_registry import bodies_overlap
from ..kernel.bindings import joints as kernel
from .features import load_needs

if TYPE_CHECKING:
    from .._world.joint import Joint
    from .._world.world import World
    from .checked_backend import Link

Pair = tuple[int, int]


def pair_of(a: int, b: int) -> Pair:
    return min(a, b), max(a, b)


class Ties:
    def __init__(self, link: Link, world: World) -> None:
        self._link, self._world = link, world
        self.revised: dict[Joint, None] = {}
        self.excluded: set[Pair] = set()
        self._sent: dict[int, Joint] = {}
        self._ends: dict[int, set[int]] = {}
        self.unread: set[Joint] = set()
        self._sent_pairs: set[Pair] = set()
        # Jointed bodies that start in each other do not collide until they have come apart.
        self._tangled: dict[Joint, Pair] = {}

    def _acts(self, joint: Joint) -> bool:
        return joint._world is self._world and joint.enabled

    def withdraw(self, leaving: set[int]) -> None:
        """Take out the joints that are gone, and all that refers to bodies that are `leaving`."""
        for key, joint in list(self._sent.items()):
            if joint._slot != key or not self._acts(joint) or leaving & self._ends[key]:
                self._link.call("remove_joint", key)
                del self._sent[key], self._ends[key]
                self._tangled.pop(joint, None)
        if leaving:
            self._send_pairs({pair for pair in self._sent_pairs if leaving.isdisjoint(pair)})

    def send(self) -> None:
        for joint in filter(self._acts, self.revised):
            a, b = joint.body_a, joint.body_b
            self._link.call("set_joint", joint._slot, joint, a._slot, b and b._slot)
            if joint._slot not in self._sent and b and joint.collide_connected:
                self._tangled[joint] = pair_of(a._slot, b._slot)
            self._sent[joint._slot] = joint
            self._ends[joint._slot] = {body._slot for body in (a, b) if body}
        self.revised.clear()
        for joint in list(self._tangled):
            if not (joint.body_b and bodies_overlap(joint.body_a, joint.body_b)):
                del self._tangled[joint]
        self._send_pairs(self.excluded.union(self._tangled.values()))

    def _send_pairs(self, wanted: set[Pair]) -> None:
        for pair in sorted(wanted ^ self._sent_pairs):
            self._link.call("set_collisions", *pair, pair not in wanted)
            self._sent_pairs ^= {pair}

    def read_breakable(self) -> dict[Joint, list[float]]:
        """The loads of the others are read only if they are asked for."""
        ties = self._sent.values()
        return self._read([tie for tie in ties if min(tie.break_force, tie.break_torque) < np.inf])

    def _read(self, joints: list[Joint]) -> dict[Joint, list[float]]:
        if not joints:
            return {}
        keys = np.array([joint._slot for joint in joints], np.int32)
        rows = self._link.read_joint_loads(keys, self._sent.get)
        return dict(zip(joints, rows.tolist(), strict=True))

    def _keep(self, loads: dict[Joint, list[float]]) -> None:
        simulation = self._world._simulation
        for joint, load in loads.items():
            saved = kernel.save_joint(simulation, joint._slot)
            kernel.restore_joint(simulation, joint._slot, load + saved[len(load) :])
            self.unread.discard(joint)

    def fetch_load(self, joint: Joint) -> None:
        acted = joint in self.unread and self._sent.get(joint._slot) is joint and joint.enabled
        if acted and self._link.features.issuperset(load_needs(joint)):
            self._keep(self._read([joint]))

    def finish(self, loads: dict[Joint, list[float]]) -> None:
        """Call once the bodies have moved, with what `read_breakable` gave."""
        for key, joint in self._sent.items():
            if isinstance(joint, HingeJoint | ConeTwistJoint | SixDofJoint):
                _, twist, swing = joint.measure()
                kernel.set_twist(self._world._simulation, key, (twist, *swing)[joint._twist_axis()])
        self.unread = set(self._sent.values())
        self._keep(loads)

    def break_overloaded(self, joints: Iterable[Joint]) -> None:
        for joint in joints:
            force, torque = joint.force.length(), joint.torque.length()
            if force > joint.break_force or torque > joint.break_torque:
                self._world._joints.snap(joint, self._world)
