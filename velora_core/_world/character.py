"""The character controller: a capsule that stands, and the feel of moving it."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

from .._base import checks as check
from .._base.setting import Setting, Shared
from .._base.vectors import AXES, Vec3, VecLike
from .._geometry.solids import require_capsule_height
from ..kernel.bindings import characters, shapes
from .body import RigidBody
from .character_easing import ease, length_of
from .collider import Collider
from .collider_shapes import CapsuleCollider
from .event_signals import CharacterSignals
from .hooks import Failures

if TYPE_CHECKING:
    from .world import World

GroundState = Literal["air", "unsupported", "steep", "ground"]
_STATES: tuple[GroundState, ...] = ("air", "unsupported", "steep", "ground")  # the kernel's order
_STEEP, _GROUND = 2, 3
_LEVEL_AND_UP = {"y": (0, 2, 1), "z": (0, 1, 2)}
_NEVER = 1e9  # seconds ago
_ROUNDING = 1e-9  # seconds


def _check_rate(value: object, what: str) -> float:
    return check.number(value, what, 0, 1e6)


def _check_axis(value: object, what: str) -> float:
    """The state of a key will do."""
    return float(value) if isinstance(value, bool) else check.number(value, what)


class CharacterController:
    """A player or anyone else who walks. Tell it where to go, and it moves on every fixed step.

    `position` is the centre of its capsule, and heights are from tip to tip. Everything but `id`
    can be changed at any time.
    """

    radius = Setting(check.size, "_resize")
    height = Setting(check.size, "_resize")
    crouch_height = Setting(check.size, "_resize")
    speed = Setting(_check_rate)
    sprint_speed = Setting(_check_rate)
    crouch_speed = Setting(_check_rate)
    acceleration = Setting(_check_rate)
    deceleration = Setting(_check_rate)
    air_control = Setting(_check_rate)
    jump_speed = Setting(_check_rate)
    jump_buffer = Setting(_check_rate)
    coyote_time = Setting(_check_rate)
    step_height = Shared[float]("_body")
    slope_limit = Shared[float]("_body")
    snap_distance = Shared[float]("_body")
    push_strength = Shared[float | None]("_body")
    mass = Shared[float]("_body")
    gravity = Shared[float | Vec3 | None]("_body")
    floor = Shared[float | None]("_body")
    velocity = Shared[Vec3]("_body")
    position = Shared[Vec3]("_body")
    name = Shared[str | None]("_body")
    layers = Shared[tuple[int, ...]]("_collider")
    collides_with = Shared[tuple[int, ...]]("_collider")

    def __init__(
        self,
        *,
        position: VecLike = (0.0, 0.0, 0.0),
        velocity: VecLike = (0.0, 0.0, 0.0),
        radius: float = 0.3,
        height: float = 1.8,
        crouch_height: float = 1.2,
        speed: float = 4.0,
        sprint_speed: float = 7.0,
        crouch_speed: float = 2.0,
        acceleration: float = 40.0,
        deceleration: float = 50.0,
        air_control: float = 0.3,
        jump_speed: float = 5.0,
        jump_buffer: float = 0.12,
        coyote_time: float = 0.1,
        step_height: float = 0.35,
        slope_limit: float = 50.0,
        snap_distance: float = 0.3,
        mass: float = 70.0,
        push_strength: float | None = None,
        gravity: float | VecLike | None = None,
        floor: float | None = None,
        layers: int | Iterable[int] = 0,
        collides_with: int | Iterable[int] | None = (),
        owner: Any = None,
        id: str | None = None,
        name: str | None = None,
    ) -> None:
        self.radius, self.height, self.crouch_height = radius, height, crouch_height
        self.speed, self.sprint_speed, self.crouch_speed = speed, sprint_speed, crouch_speed
        self.acceleration, self.deceleration = acceleration, deceleration
        self.air_control, self.jump_speed = air_control, jump_speed
        self.jump_buffer, self.coyote_time = jump_buffer, coyote_time
        self._intent = (0.0, 0.0)
        self._intent_is_by_yaw = self._sprinting = self._wants_to_crouch = False
        self._since_jump_pressed = self._since_grounded = _NEVER
        self._updated_ahead = 0.0  # seconds that `update` has covered, and no step yet
        capsule: CapsuleCollider = CapsuleCollider(
            radius,
            height,
            layers=layers,
            collides_with=collides_with,
            owner=owner,
            rolling_resistance=0.0,
        )
        body = RigidBody(
            position=position,
            collider=capsule,
            mass=mass,
            drag=0.0,
            velocity=velocity,
            gravity=gravity,
            floor=floor,
            stands=True,
            step_height=step_height,
            slope_limit=slope_limit,
            snap_distance=snap_distance,
            push_strength=push_strength,
            owner=owner,
            id=id,
            name=name,
        )
        self._take(body, capsule)

    def _take(self, body: RigidBody, capsule: CapsuleCollider) -> None:
        self._body, self._collider = body, capsule
        body._signals = self._signals = CharacterSignals(body._listeners_changed)
        body._character = self
        body._write_stride()

    def __repr__(self) -> str:
        label = self.name or self.id
        return f"<CharacterController {label!r}>" if label else "<CharacterController>"

    @property
    def body(self) -> RigidBody:
        return self._body

    @property
    def collider(self) -> CapsuleCollider:
        return self._collider

    @property
    def signals(self) -> CharacterSignals:
        return self._signals

    @property
    def id(self) -> str | None:
        """That of its body."""
        return self._body.id

    @property
    def world(self) -> World | None:
        return self._body.world

    @property
    def owner(self) -> Any:
        """That of its body and its collider, so that it comes back on every hit."""
        return self._body.owner

    @owner.setter
    def owner(self, value: Any) -> None:
        self._body.owner = self._collider.owner = value

    @property
    def feet(self) -> Vec3:
        """The lowest point of its capsule."""
        return self.position - self._up * (self.current_height / 2)

    @property
    def current_height(self) -> float:
        return self._collider.height

    @property
    def is_crouching(self) -> bool:
        """Also while it waits for room to stand up."""
        return self._wants_to_crouch or self.current_height < self.height

    @property
    def is_grounded(self) -> bool:
        return self._body.is_grounded

    @property
    def ground_state(self) -> GroundState:
        """On "ground", on a "steep" slope, "unsupported" by what it touches, or in the "air"."""
        return _STATES[int(self._stance()[0])]

    @property
    def ground_normal(self) -> Vec3 | None:
        """That of the ground or the steep slope that it is on."""
        footing, _, _, normal = self._stance()
        return Vec3(*normal) if footing >= _STEEP else None

    @property
    def ground_velocity(self) -> Vec3:
        """That of the ground under it. While it is grounded, `velocity` is relative to this."""
        footing, _, velocity, _ = self._stance()
        return Vec3(*velocity) if footing == _GROUND else Vec3()

    @property
    def ground_collider(self) -> Collider | None:
        return self._body.ground_collider

    @property
    def standing_on(self) -> RigidBody | None:
        return self._body.standing_on

    @property
    def carried_yaw(self) -> float:
        """How far turning ground has turned it in all. Add the change to a camera's yaw."""
        body = self._body
        return characters.ground_yaw(body._kernel, body._slot) if body._walks else 0.0

    def interpolated(self, alpha: float) -> Vec3:
        """The position to draw. Pass `world.alpha`."""
        return self._body.interpolated(alpha)

    def set_intent(self, a: float, b: float, sprint: bool = False) -> None:
        """Where to go, along x and z, or x and y if z is up. A length of 1 is full speed."""
        a, b, self._sprinting = (
            _check_axis(a, "a"),
            _check_axis(b, "b"),
            check.flag(sprint, "sprint"),
        )
        # One that was shortened before, as in a saved world, must stay exactly as it is.
        length = length_of((a, b)) if a * a + b * b > 1 + 1e-12 else 1.0
        self._intent, self._intent_is_by_yaw = (a / length, b / length), False

    def set_intent_from_yaw(
        self, forward: float, strafe: float, yaw: float, sprint: bool = False
    ) -> None:
        """A yaw of 0 faces -z, or +y if z is up, and grows to the left. Strafe is to the right."""
        forward, strafe = _check_axis(forward, "forward"), _check_axis(strafe, "strafe")
        sine, cosine = math.sin(check.number(yaw, "yaw")), math.cos(yaw)
        ahead = forward * cosine + strafe * sine
        self.set_intent(strafe * cosine - forward * sine, ahead if self._up.z else -ahead, sprint)
        self._intent_is_by_yaw = True

    def jump(self) -> None:
        """Call when the key goes down. It happens as soon as it can, within `jump_buffer`."""
        self._since_jump_pressed = 0.0

    def crouch(self, down: bool = True) -> None:
        """Crouch at once, or stand up as soon as there is room. Its feet stay where they are."""
        self._wants_to_crouch = check.flag(down, "down")
        self._resize()

    def teleport(self, position: VecLike) -> None:
        """Put its centre there, at rest. Nothing on the way is hit."""
        self._body.position = position
        self._body.velocity = Vec3()
        self._since_jump_pressed = self._since_grounded = _NEVER

    def update(self, dt: float) -> None:
        """Ease its velocity and start a jump now, for the next `dt` seconds of steps.

        There is no need to: a world does this for any time that is not covered.
        """
        if dt := check.not_negative(dt, "dt"):
            world = self.world
            self._updated_ahead = dt + min(self._updated_ahead, world.fixed_step if world else 0.0)
            if self._drive(dt, False):
                failures = Failures()
                self._signals.on_jump._send(failures.call)
                failures.raise_first()

    @property
    def _up(self) -> Vec3:
        return AXES["xyz".index(self._collider.axis)]

    def _stance(self) -> Any:
        body = self._body
        if not body._walks:
            return 0, body.velocity, Vec3(), Vec3()
        return characters.ground_state(body._kernel, body._slot)

    def _stand_along(self, axis: str) -> None:
        if axis != self._collider.axis:
            self._collider._reshape(self.radius, self.current_height, axis)
            if self._intent_is_by_yaw:
                self._intent = self._intent[0], -self._intent[1]

    def _wanted_height(self) -> float:
        low = max(2 * self.radius, min(self.crouch_height, self.height))
        return low if self._wants_to_crouch else self.height

    def _resize(self) -> None:
        require_capsule_height(self.radius, self.height)
        body, capsule, radius = self._body, self._collider, self.radius
        before, height = capsule.height, self._wanted_height()
        if height > before and capsule._holder is body and body.world and body._walks:
            taller = shapes.capsule(min(radius, capsule.radius), height)
            if not characters.fits(body._kernel, capsule._slot, taller, (height - before) / 2):
                height = max(before, 2 * radius)
        if (radius, height) != (capsule.radius, before):
            capsule._reshape(radius, height, capsule.axis)
            characters.lift(body._simulation, body._slot, self._up * ((height - before) / 2))

    def _before_step(self, world: World, dt: float) -> None:
        if self._collider.height != self._wanted_height():
            self._resize()
        if self._updated_ahead >= dt - _ROUNDING:
            self._updated_ahead = max(0.0, self._updated_ahead - dt)
            return
        uncovered, self._updated_ahead = dt - self._updated_ahead, 0.0
        if self._drive(uncovered, True):
            world._events.post(self._signals.on_jump)

    def _after_step(self, world: World) -> None:
        body = self._body
        if self._signals.on_land and body._walks:
            speed = characters.landing_speed(body._simulation, body._slot)
            if speed > 0:
                world._events.post(self._signals.on_land, speed)

    def _drive(self, dt: float, for_one_step: bool) -> bool:
        """Returns whether it jumped."""
        body = self._body
        if not body._walks:
            return False
        footing, velocity, ground, normal = self._stance()
        i, j, up = _LEVEL_AND_UP[self._collider.axis]
        standing = footing == _GROUND
        self._since_grounded = 0.0 if standing and velocity[up] <= 0 else self._since_grounded + dt
        jumps = (
            self._since_jump_pressed <= self.jump_buffer + _ROUNDING
            and self._since_grounded <= self.coyote_time + _ROUNDING
            and self.jump_speed > 0
        )
        self._since_jump_pressed += dt
        new, lag = list(velocity), [0.0, 0.0, 0.0]
        if jumps:
            self._since_jump_pressed = self._since_grounded = _NEVER
            new[up] = max(velocity[up], self.jump_speed + (0.0 if standing else ground[up]))

        speed = self.sprint_speed if self._sprinting else self.speed
        if self.is_crouching:
            speed = self.crouch_speed
        control = 1.0 if standing and new[up] <= 0 else self.air_control
        # In the air it keeps the speed of the platform that it left, and steers relative to that.
        own = velocity[i] - ground[i] * (not standing), velocity[j] - ground[j] * (not standing)
        wish = self._intent[0] * speed, self._intent[1] * speed
        downhill = (0.0, 0.0) if standing else (normal[i], normal[j])
        uphill = -(wish[0] * downhill[0] + wish[1] * downhill[1])
        if footing != _STEEP and uphill > 0.3 * length_of(wish) * length_of(downhill):
            downhill = 0.0, 0.0  # it may pull itself back onto an edge
        rates = self.acceleration * control, self.deceleration * control
        a, b, lateness = ease(own, wish, *rates, downhill, dt)
        new[i] += a
        new[j] += b
        if for_one_step:
            lag[i], lag[j] = a * lateness, b * lateness
        characters.steer(body._kernel, body._slot, new, lag)
        return jumps
