"""A character's input and timers, and what it does before and after each step."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._base.vectors import AXES, ZERO, Vec3
from .._geometry.solids import require_capsule_height
from ..kernel.bindings import characters, shapes
from .character_easing import ease, length_of
from .collider_shapes import CapsuleCollider, reshape_capsule
from .event_signals import CharacterSignals
from .handle import handle_of

if TYPE_CHECKING:
    from .body import RigidBody
    from .character import CharacterController
    from .context import WorldContext

AIR, STEEP, GROUND = 0, 2, 3  # the kernel's numbers for these ground states
NEVER = 1e9  # seconds since something that has not happened

_HORIZONTAL_AND_UP = {"y": (0, 2, 1), "z": (0, 1, 2)}
_TIME_EPSILON = 1e-9  # seconds
# Input counts as pointing uphill if the cosine of its angle to that direction is above this.
_UPHILL_COSINE = 0.3


class CharacterHandle:
    def __init__(
        self, character: CharacterController, body: RigidBody, capsule: CapsuleCollider
    ) -> None:
        self._character = character
        self.intent = (0.0, 0.0)
        self.intent_is_from_yaw = self.is_sprinting = self.wants_to_crouch = False
        self.since_jump_pressed = self.since_grounded = NEVER  # seconds
        self.updated_ahead = 0.0  # seconds that `update` has already covered, ahead of the steps
        self.bind(body, capsule)

    def bind(self, body: RigidBody, capsule: CapsuleCollider) -> None:
        """Makes this the character's body. `capsule` is one of its colliders."""
        self.body, self.capsule = body, capsule
        self._body_handle = handle = handle_of(body)
        handle.simulation()
        handle.signals = self.signals = CharacterSignals(handle.listeners_changed)
        handle.character = self._character
        handle.write_standing()

    @property
    def up(self) -> Vec3:
        return AXES["xyz".index(self.capsule.axis)]

    def ground(self) -> Any:
        """The ground state, the character's velocity, the ground's velocity and its normal."""
        body = self._body_handle
        if not body.stands:
            return AIR, self.body.velocity, ZERO, ZERO
        return characters.ground_state(body.live_simulation(), body.slot)

    def set_up_axis(self, axis: str) -> None:
        if axis != self.capsule.axis:
            reshape_capsule(self.capsule, self._character.radius, self.capsule.height, axis)
            if self.intent_is_from_yaw:  # forwards is -z when y is up, and +y when z is up
                self.intent = self.intent[0], -self.intent[1]

    def _target_height(self) -> float:
        character = self._character
        crouched = max(2 * character.radius, min(character.crouch_height, character.height))
        return crouched if self.wants_to_crouch else character.height

    def resize(self) -> None:
        """Gives the capsule its target size if there is room, and keeps the feet where they are."""
        body, capsule, radius = self._body_handle, self.capsule, self._character.radius
        require_capsule_height(radius, self._character.height)
        before, height = capsule.height, self._target_height()
        if height > before and handle_of(capsule).parent is body and body.context and body.stands:
            taller = shapes.capsule(min(radius, capsule.radius), height)
            slot = handle_of(capsule).slot
            if not characters.fits(body.simulation(), slot, taller, (height - before) / 2):
                height = max(before, 2 * radius)
        if (radius, height) != (capsule.radius, before):
            reshape_capsule(capsule, radius, height, capsule.axis)
            characters.lift(body.simulation(), body.slot, self.up * ((height - before) / 2))

    def before_step(self, context: WorldContext, dt: float) -> None:
        if self.capsule.height != self._target_height():
            self.resize()
        if self.updated_ahead >= dt - _TIME_EPSILON:
            self.updated_ahead = max(0.0, self.updated_ahead - dt)
            return
        uncovered, self.updated_ahead = dt - self.updated_ahead, 0.0
        if self.drive(uncovered, True):
            context.events.post(self.signals.on_jump)

    def after_step(self, context: WorldContext) -> None:
        if self.signals.on_land and self._body_handle.stands:
            speed = characters.landing_speed(context.simulation, self._body_handle.slot)
            if speed > 0:
                context.events.post(self.signals.on_land, speed)

    def drive(self, dt: float, for_one_step: bool) -> bool:
        """Applies `dt` seconds of input to the velocity. Returns whether the character jumped."""
        body, character = self._body_handle, self._character
        if not body.stands:
            return False
        state, velocity, ground, normal = self.ground()
        i, j, up = _HORIZONTAL_AND_UP[self.capsule.axis]
        grounded = state == GROUND
        self.since_grounded = 0.0 if grounded and velocity[up] <= 0 else self.since_grounded + dt
        jumps = (
            self.since_jump_pressed <= character.jump_buffer + _TIME_EPSILON
            and self.since_grounded <= character.coyote_time + _TIME_EPSILON
            and character.jump_speed > 0
        )
        self.since_jump_pressed += dt
        # `lag` is how far the mean velocity over the step falls short of the final one.
        new, lag = list(velocity), [0.0, 0.0, 0.0]
        if jumps:
            self.since_jump_pressed = self.since_grounded = NEVER
            new[up] = max(velocity[up], character.jump_speed + (0.0 if grounded else ground[up]))
        speed = character.sprint_speed if self.is_sprinting else character.speed
        if character.is_crouching:
            speed = character.crouch_speed
        control = 1.0 if grounded and new[up] <= 0 else character.air_control
        # In the air it keeps the speed of the platform that it left, and steers relative to that.
        own = velocity[i] - ground[i] * (not grounded), velocity[j] - ground[j] * (not grounded)
        desired = self.intent[0] * speed, self.intent[1] * speed
        downhill = (0.0, 0.0) if grounded else (normal[i], normal[j])
        uphill = -(desired[0] * downhill[0] + desired[1] * downhill[1])
        if state != STEEP and uphill > _UPHILL_COSINE * length_of(desired) * length_of(downhill):
            downhill = 0.0, 0.0  # so that it can steer back onto an edge that it is slipping off
        rates = character.acceleration * control, character.deceleration * control
        a, b, lag_fraction = ease(own, desired, *rates, downhill, dt)
        new[i] += a
        new[j] += b
        if for_one_step:
            lag[i], lag[j] = a * lag_fraction, b * lag_fraction
        characters.steer(body.live_simulation(), body.slot, new, lag)
        return jumps
