"""Keeps a character's controller in its body's simulation, and its capsule as the kernel has it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._base.vectors import AXES, ZERO, Vec3
from ..kernel.bindings import behaviors, characters
from .collider_shapes import CapsuleCollider, reshape_capsule
from .event_signals import CharacterSignals
from .handle import handle_of
from .kernel_behavior import Binding, settings_of

if TYPE_CHECKING:
    from ..kernel.bindings.simulation import Simulation
    from .body import RigidBody
    from .character import CharacterController
    from .context import WorldContext

AIR, STEEP, GROUND = 0, 2, 3  # the kernel's numbers for these ground states


class CharacterHandle:
    def __init__(
        self, character: CharacterController, body: RigidBody, capsule: CapsuleCollider
    ) -> None:
        self._character = character
        self._binding: Binding | None = None
        self._saved: dict[str, float] = {}  # its state, between two simulations
        self.bind(body, capsule)

    def bind(self, body: RigidBody, capsule: CapsuleCollider) -> None:
        """Makes this the character's body. `capsule` is one of its colliders."""
        self.leave()
        self.body, self.capsule = body, capsule
        self._body_handle = handle = handle_of(body)
        simulation = handle.simulation()
        handle.signals = self.signals = CharacterSignals(handle.listeners_changed)
        handle.character = self._character
        self.enter(simulation)

    def enter(self, simulation: Simulation) -> None:
        """Call when its body has got a slot."""
        capsule = self.capsule
        shape: dict[str, Any] = {"radius": capsule.radius, "height": capsule.height}
        shape["is_z_up"] = capsule.axis == "z"
        tuning = settings_of(self._character)
        slot = characters.add(simulation, self._body_handle.slot, **shape, tuning=tuning)
        self._binding = Binding(simulation, slot)
        behaviors.link(simulation, slot, handle_of(capsule).slot)
        self.set_state(**self._saved | shape)

    def leave(self) -> None:
        if self._binding:
            self._saved = characters.state(*self._binding)
            behaviors.remove(*self._binding)
            self._binding = None

    @property
    def binding(self) -> Binding:
        if self._binding is None:
            self._body_handle.simulation()
        assert self._binding
        return self._binding

    def state(self) -> dict[str, float]:
        """The fields of the kernel's `ControllerState`."""
        return dict(characters.state(*self.binding))

    def set_state(self, **fields: float) -> None:
        characters.set_state(*self.binding, self.state() | fields)

    @property
    def up(self) -> Vec3:
        return AXES["xyz".index(self.capsule.axis)]

    def ground(self) -> Any:
        """The ground state, the ground's velocity and its normal."""
        body = self._body_handle
        if not body.stands:
            return AIR, ZERO, ZERO
        return characters.ground_state(body.live_simulation(), body.slot)

    def set_up_axis(self, axis: str) -> None:
        if axis != self.capsule.axis:
            state = self.state()
            self._reshape(self.capsule.radius, self.capsule.height, axis)
            if state["intent_is_from_yaw"]:  # forwards is -z when y is up, and +y when z is up
                self.set_state(intent_b=-state["intent_b"])

    def edit(self, name: str, value: object) -> None:
        behaviors.edit(*self.binding, {name: value})
        self._follow_capsule()

    def _reshape(self, radius: float, height: float, axis: str) -> None:
        reshape_capsule(self.capsule, radius, height, axis)
        self._body_handle.capsule_changed()

    def _follow_capsule(self) -> tuple[bool, float]:
        """Returns whether it jumped in the last step, and the speed at which it landed."""
        radius, height, jumped, landing_speed = characters.outcome(*self.binding)
        if (radius, height) != (self.capsule.radius, self.capsule.height):
            self._reshape(radius, height, self.capsule.axis)
        return jumped, landing_speed

    def after_step(self, context: WorldContext) -> None:
        jumped, landing_speed = self._follow_capsule()
        if jumped:
            context.events.post(self.signals.on_jump)
        if landing_speed > 0:
            context.events.post(self.signals.on_land, landing_speed)
