"""Keeps a world's built-in behaviours, fields and tracks in its kernel, and has it run them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from reprlib import repr as brief
from typing import TYPE_CHECKING

import numpy as np

from .._errors import InvalidWorldError
from ..kernel.bindings import behaviors as kernel
from .handle import handle_of
from .kernel_behavior import (
    BodyBehavior,
    KernelBehavior,
    WorldMember,
    bind,
    binding_of,
    follow_shape,
    hosted_medium_of,
    links_of,
    report_firing,
    runs_in_kernel,
    unbind,
    validate_member,
)
from .track import Track, apply_key, keeps_dormant

if TYPE_CHECKING:
    from .body import RigidBody
    from .context import WorldContext

_Call = Callable[..., None]  # calls a function, and keeps what it raises for after the step
_SAMPLE_SIZE = 16  # the numbers in one of the kernel's samples of a medium


class BehaviorRegistry:
    def __init__(self, context: WorldContext) -> None:
        self._context, self._simulation = context, context.simulation
        self.members: dict[WorldMember, None] = {}  # the fields and tracks
        self._of_bodies: dict[RigidBody, dict[BodyBehavior, int]] = {}  # each with its slot
        self._bodies: dict[int, RigidBody] = {}  # the same bodies, by slot
        self._tracks: dict[int, Track] = {}  # by slot
        self._tracks_by_target: dict[object, list[Track]] = {}
        self._hosted: dict[int, tuple[_Call, object]] = {}  # see `hosted_medium_of`; by slot
        self._links: dict[RigidBody, dict[KernelBehavior, None]] = {}  # by the body referred to
        self._unlinked: dict[KernelBehavior, None] = {}

    def update_body(self, body: RigidBody, behaviors: Iterable[object]) -> None:
        """Call with the behaviours that a body is about to have."""
        wanted = [each for each in behaviors if isinstance(each, BodyBehavior)]
        for behavior in body.behaviors:
            if isinstance(behavior, BodyBehavior) and behavior not in wanted:
                self._unbind(body, behavior)
        for behavior in wanted:
            self._slot_of(body, behavior, not runs_in_kernel(behavior))

    def _slot_of(self, body: RigidBody, behavior: BodyBehavior, is_manual: bool) -> int:
        if behavior not in self._of_bodies.get(body, ()):
            slot = bind(behavior, body, self._simulation, handle_of(body).slot, is_manual)
            self._of_bodies.setdefault(body, {})[behavior] = slot
            self._bodies[handle_of(body).slot] = body
            self.refresh(behavior, slot)
            follow_shape(behavior, body)
        return self._of_bodies[body][behavior]

    def refresh(self, behavior: KernelBehavior, slot: int) -> None:
        """Call when its medium, or the body that it refers to, may have changed."""
        self._hosted.pop(slot, None)
        if hosted := hosted_medium_of(behavior):
            self._hosted[slot] = hosted
        kernel.host_medium(self._simulation, slot, hosted is not None)
        kernel.link(self._simulation, slot, -1)
        if any(links_of(behavior).values()):
            self._unlinked[behavior] = None

    def _unbind(self, body: RigidBody, behavior: BodyBehavior) -> None:
        self._forget(behavior, self._of_bodies[body].pop(behavior))
        unbind(behavior, body)

    def _forget(self, behavior: KernelBehavior, slot: int) -> None:
        self.remove_tracks_of(behavior)
        self._hosted.pop(slot, None)
        self._unlinked.pop(behavior, None)
        for other in links_of(behavior).values():
            self._links.get(other, {}).pop(behavior, None)  # type: ignore[arg-type]

    def shape_changed(self, body: RigidBody) -> None:
        for behavior in self._of_bodies.get(body, ()):
            follow_shape(behavior, body)

    def remove_body(self, body: RigidBody) -> None:
        """Call before it leaves the kernel. The fields that it carries go with it."""
        if not self._of_bodies and not self.members:
            return
        self.link_bodies(must_exist=False)
        for behavior in self._links.pop(body, ()):
            for name in [name for name, other in links_of(behavior).items() if other is body]:
                if isinstance(behavior, WorldMember):
                    self.remove_member(behavior)
                else:
                    setattr(behavior, name, None)
        for behavior in tuple(self._of_bodies.get(body, ())):
            self._unbind(body, behavior)
        self._of_bodies.pop(body, None)
        self._bodies.pop(handle_of(body).slot, None)
        for target in (body, *body.colliders):
            self.remove_tracks_of(target)

    def add_member(self, member: WorldMember) -> None:
        context = self._context
        if handle_of(member).context:
            raise InvalidWorldError(f"{member!r} is already in a world")
        validate_member(member, context)
        context.ids.require_unused([member])
        slot = bind(member, member, self._simulation, -1, False)
        handle_of(member).context, self.members[member] = context, None
        if isinstance(member, Track):
            self._tracks[slot] = member
            self._tracks_by_target.setdefault(member.target, []).append(member)
        else:
            context.ids.register([member])
        self.refresh(member, slot)

    def remove_member(self, member: WorldMember) -> None:
        if member not in self.members:
            raise InvalidWorldError(f"{member!r} is not in this world")
        self._simulation.require_idle()
        slot = binding_of(member).slot
        self._forget(member, slot)
        if track := self._tracks.pop(slot, None):
            self._tracks_by_target[track.target].remove(track)
            if not self._tracks_by_target[track.target]:
                del self._tracks_by_target[track.target]
        unbind(member, member)
        self._context.ids.release([member])
        handle_of(member).context = None
        del self.members[member]

    def remove_tracks_of(self, target: object) -> None:
        for track in tuple(self._tracks_by_target.get(target, ())):
            self.remove_member(track)

    def link_bodies(self, must_exist: bool = True) -> None:
        """Tell the kernel which bodies are referred to. They may be added after what names them."""
        bodies = self._context.bodies
        for behavior in tuple(self._unlinked):
            slots, is_complete = [], True
            for name, given in links_of(behavior).items():
                other = self._context.ids.find(given) if isinstance(given, str) else given
                if other in bodies:
                    if other is not given:
                        setattr(behavior, name, other)
                    self._links.setdefault(other, {})[behavior] = None
                elif given is not None:
                    is_complete = False
                    if must_exist:
                        kind = type(behavior).__name__
                        raise InvalidWorldError(
                            f"The {kind}'s body {brief(given)} is not in this world"
                        )
                slots.append(handle_of(other).slot if other in bodies else -1)
            kernel.link(*binding_of(behavior), *slots)
            if is_complete:
                del self._unlinked[behavior]

    def report_firings(self) -> None:
        """Call after a step, before its events are sent."""
        for slot, body_slot, collider in (
            kernel.fired_actions(self._simulation) if self._bodies else ()
        ):
            body = self._bodies[body_slot]
            (action,) = (each for each, own in self._of_bodies[body].items() if own == slot)
            report_firing(action, body, collider.body)

    def begin_step(self, dt: float, steps_left: int, call: _Call) -> None:
        if self._unlinked:
            self.link_bodies()
        if due := kernel.begin(self._simulation, dt, steps_left):
            self._set_tracks([(self._tracks[slot], key, share) for slot, key, share in due], call)
        if self._of_bodies:
            kernel.move(self._simulation)
            self._follow_switches()

    def _set_tracks(self, due: list[tuple[Track, int, float]], call: _Call) -> None:
        """Those of the world and of bodies come first, and do not wake the dormant bodies."""
        if first := [each for each in due if keeps_dormant(each[0])]:
            kernel.list_dormant(self._simulation)
            for track, key, share in first:
                call(apply_key, track, key, share)
            kernel.keep_dormant(self._simulation)
        for track, key, share in due:
            if not keeps_dormant(track):
                call(apply_key, track, key, share)

    def _follow_switches(self) -> None:
        for slot, kind in kernel.take_switched(self._simulation):
            body = self._bodies[slot]
            vars(body)["type"] = "kinematic" if kind else "dynamic"  # the kernel knows already
            self._context.body_changed(body, body.colliders)

    def apply_forces(self, dt: float, call: _Call) -> None:
        if not self._of_bodies and not self.members:
            return
        kernel.place_all_samples(self._simulation)
        groups: dict[int, list[int]] = {}
        for slot, (_, medium) in self._hosted.items():
            groups.setdefault(id(medium), []).append(slot)
        for slots in groups.values():
            call(self._sample, slots, dt)
        call(kernel.apply_all, self._simulation)

    def _sample(self, slots: list[int], dt: float) -> None:
        """Fill in the samples of behaviours that share a medium, with one call of its functions."""
        sample, medium = self._hosted[slots[0]]
        rows = np.empty((kernel.sample_count(self._simulation, slots), _SAMPLE_SIZE))
        kernel.copy_samples(self._simulation, slots, rows, False)
        if len(rows):
            sample(medium, rows, self._context.world, dt)
            kernel.copy_samples(self._simulation, slots, rows, True)

    def run_now(self, body: RigidBody, behavior: BodyBehavior, dt: float) -> None:
        slot = self._slot_of(body, behavior, True)
        self.link_bodies()
        kernel.place_own_samples(self._simulation, slot, dt)
        if slot in self._hosted:
            self._sample([slot], dt)
        kernel.run(self._simulation, slot)
        self._follow_switches()
