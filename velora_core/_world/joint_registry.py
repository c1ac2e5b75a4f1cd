"""Adds, updates and removes a world's joints."""

from __future__ import annotations

from itertools import product
from typing import TYPE_CHECKING

from .._base.vectors import Vec3
from .._errors import InvalidWorldError
from ..kernel.bindings import joints as kernel
from .collider_pairs import contact
from .events import JointBreakEvent
from .handle import handle_of
from .joint import Joint, base_and_moving, kernel_record

if TYPE_CHECKING:
    from .body import RigidBody
    from .context import WorldContext

# In metres. Faces that were placed flush can penetrate by this much through rounding alone.
_OVERLAP_TOLERANCE = 1e-5


def bodies_overlap(a: RigidBody, b: RigidBody) -> bool:
    solids = ([part for part in body.colliders if not part.trigger] for body in (a, b))
    found = (contact(one, other) for one, other in product(*solids))
    return any(point is not None and point.depth > _OVERLAP_TOLERANCE for point in found)


def _resolve_collide_connected(joint: Joint) -> None:
    if joint.collide_connected == "unless_overlapping":
        apart = joint.body_b is None or not bodies_overlap(joint.body_a, joint.body_b)
        vars(joint)["collide_connected"] = apart  # bypasses the `Setting`, which would write again


class JointRegistry:
    def __init__(self, context: WorldContext) -> None:
        self._context = context
        self.by_slot: dict[int, Joint] = {}  # in the order of adding
        self._by_body: dict[RigidBody, dict[Joint, None]] = {}

    def of(self, body: RigidBody) -> tuple[Joint, ...]:
        return tuple(self._by_body.get(body, ()))

    def add(self, joint: Joint) -> None:
        context, handle = self._context, handle_of(joint)
        if handle.context:
            raise InvalidWorldError(f"{joint!r} is already in a world")
        base, moving = base_and_moving(joint)
        bodies = [moving] if base is None else [base, moving]
        for body in bodies:
            if handle_of(body).context is not context:
                raise InvalidWorldError(f"{joint!r} ties {body!r}, which must be added first")
        context.ids.require_unused([joint])
        context.validate_joint(joint)
        _resolve_collide_connected(joint)
        context.ids.register([joint])
        base_slot = -1 if base is None else handle_of(base).slot
        handle.slot = kernel.add(
            context.simulation, base_slot, handle_of(moving).slot, joint.type == "glue"
        )
        handle.context, handle.is_broken, handle.removed_from = context, False, None
        self.by_slot[handle.slot] = joint
        for body in bodies:
            self._by_body.setdefault(body, {})[joint] = None
        kernel.set_twist(context.simulation, handle.slot, handle.last_twist)
        self.write(joint)
        self.write_flags(joint)

    def remove(self, joint: Joint) -> None:
        context, handle = self._context, handle_of(joint)
        if handle.context is not context:
            why = "broke, and so has left" if joint.broken else "is not in"
            raise InvalidWorldError(f"{joint!r} {why} this world")
        context.simulation.require_idle()
        slot = handle.slot
        self._forget(joint)
        kernel.remove(context.simulation, slot)

    def _forget(self, joint: Joint) -> None:
        context, handle = self._context, handle_of(joint)
        handle.last_load, handle.last_twist = self.read_load(joint), handle.approximate_twist()
        context.behaviors.remove_tracks_of(joint)
        del self.by_slot[handle.slot]
        for body in filter(None, base_and_moving(joint)):
            del self._by_body[body][joint]
            if not self._by_body[body]:
                del self._by_body[body]
        context.ids.release([joint])
        handle.context, handle.slot, handle.removed_from = None, -1, context.events.state

    def write(self, joint: Joint) -> None:
        """Copies a joint's frames, limits, drives and strength into the kernel."""
        self._context.joint_changed(joint)
        kernel.write(
            self._context.simulation, handle_of(joint).slot, kernel_record(joint), joint.enabled
        )

    def write_flags(self, joint: Joint) -> None:
        """Applies `enabled` and `collide_connected`."""
        _resolve_collide_connected(joint)
        flags = joint.enabled, bool(joint.collide_connected)
        kernel.set_flags(self._context.simulation, handle_of(joint).slot, *flags)

    def read_load(self, joint: Joint) -> tuple[Vec3, Vec3]:
        """The force and the torque in the last step."""
        self._context.fetch_joint_load(joint)
        force, torque = kernel.loads(self._context.simulation, handle_of(joint).slot)
        return Vec3(*force), Vec3(*torque)

    def forget_broken(self) -> None:
        """Call after a step, before its events are sent. The kernel has removed them already."""
        for slot in kernel.broken_joints(self._context.simulation):
            self._forget(joint := self.by_slot[slot])
            self._report_break(joint, kernel.break_energy(self._context.simulation, slot))

    def break_joint(self, joint: Joint) -> None:
        self.remove(joint)
        self._report_break(joint)

    def _report_break(self, joint: Joint, energy: float = 0.0) -> None:
        handle_of(joint).is_broken = True
        events = self._context.events
        events.post(events.joint_break, JointBreakEvent(joint, joint.force, joint.torque, energy))
