"""A world's joints: their comings and goings, and the collisions that they turn off."""

from __future__ import annotations

from itertools import product
from typing import TYPE_CHECKING

from .._errors import InvalidWorldError
from ..kernel.bindings import joints as kernel
from .collider_pairs import contact
from .events import JointBreakEvent

if TYPE_CHECKING:
    from .body import RigidBody
    from .joint import Joint
    from .world import World

# Faces that were put together overlap by this much through rounding alone.
_TOUCHING = 1e-5


def bodies_overlap(a: RigidBody, b: RigidBody) -> bool:
    solids = ([part for part in body.colliders if not part.trigger] for body in (a, b))
    found = (contact(one, other) for one, other in product(*solids))
    return any(point is not None and point.depth > _TOUCHING for point in found)


class Roster:
    def __init__(self) -> None:
        self.by_slot: dict[int, Joint] = {}  # in the order of adding
        self._at: dict[RigidBody, dict[Joint, None]] = {}
        self._parting: set[Joint] = set()  # those that keep their bodies from colliding

    def of(self, body: RigidBody) -> tuple[Joint, ...]:
        return tuple(self._at.get(body, ()))

    def add(self, joint: Joint, world: World) -> None:
        if joint._world:
            raise InvalidWorldError(f"{joint!r} is already in a world")
        base, moving = joint._roles
        bodies = [moving] if base is None else [base, moving]
        for body in bodies:
            if body.world is not world:
                raise InvalidWorldError(f"{joint!r} ties {body!r}, which must be added first")
        world._ids.require_unused([joint])
        if world._bridge:
            world._bridge.vet_joint(joint)
        self._settle(joint)
        world._ids.admit([joint])
        slot = kernel.add_joint(world._simulation, -1 if base is None else base._slot, moving._slot)
        joint._world, joint._slot, joint._broken, joint._left = world, slot, False, None
        self.by_slot[slot] = joint
        for body in bodies:
            self._at.setdefault(body, {})[joint] = None
        kernel.set_twist(world._simulation, slot, joint._first_twist)
        joint._write()
        self.write_presence(joint)

    def remove(self, joint: Joint, world: World) -> None:
        if joint._world is not world:
            why = "broke, and so has left" if joint.broken else "is not in"
            raise InvalidWorldError(f"{joint!r} {why} this world")
        world._simulation.require_idle()
        joint._last_loads = joint._loads()
        joint._first_twist = kernel.approximate_twist(world._simulation, joint._slot)
        self._set_parting(joint, world, False)
        kernel.remove_joint(world._simulation, joint._slot)
        del self.by_slot[joint._slot]
        for body in filter(None, joint._roles):
            del self._at[body][joint]
            if not self._at[body]:
                del self._at[body]
        world._ids.release([joint])
        joint._world, joint._slot, joint._left = None, -1, world._events.delivery

    def write_presence(self, joint: Joint) -> None:
        if world := joint._world:
            kernel.set_enabled(world._simulation, joint._slot, joint.enabled)
            self._settle(joint)
            self._set_parting(joint, world, joint.enabled and not joint.collide_connected)

    def _settle(self, joint: Joint) -> None:
        if joint.collide_connected == "unless_overlapping":
            apart = joint.body_b is None or not bodies_overlap(joint.body_a, joint.body_b)
            vars(joint)["collide_connected"] = apart

    def _set_parting(self, joint: Joint, world: World, parting: bool) -> None:
        a, b = joint.body_a, joint.body_b
        if b is not None and parting != (joint in self._parting):
            world._partings.count_reason(a, b, 1 if parting else -1)
            self._parting ^= {joint}

    def remove_broken(self, world: World) -> None:
        """Call after a step. Their events are sent with the others."""
        for slot in kernel.broken_joints(world._simulation):
            self.snap(self.by_slot[slot], world)

    def snap(self, joint: Joint, world: World) -> None:
        self.remove(joint, world)
        joint._broken = True
        event = JointBreakEvent(joint, joint.force, joint.torque)
        world._events.post(world._events.joint_break, event)
