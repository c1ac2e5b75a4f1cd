"""`CharacterController`: a capsule that walks, with acceleration, jumping and crouching."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

from .._base import checks as check
from .._base.keywords import advises_on_keywords
from .._base.setting import Delegated, Setting
from .._base.vectors import Vec3, VecLike
from ..kernel.bindings import characters
from .body import RigidBody
from .character_handle import GROUND, STEEP, CharacterHandle
from .collider import Collider
from .collider_shapes import CapsuleCollider
from .event_signals import CharacterSignals, emit
from .handle import handle_of
from .hooks import DeferredErrors
from .kernel_behavior import Synced

if TYPE_CHECKING:
    from .world import World

GroundState = Literal["air", "unsupported", "steep", "ground"]

_STATES: tuple[GroundState, ...] = ("air", "unsupported", "steep", "ground")  # the kernel's order


def _check_rate(value: object, what: str) -> float:
    return check.number(value, what, 0, 1e6)


def _check_axis(value: object, what: str) -> float:
    """A number, or a bool such as the state of a key."""
    return float(value) if isinstance(value, bool) else check.number(value, what)


@advises_on_keywords()
class CharacterController:
    """A player or anyone else who walks. Tell it where to go, and it moves on every fixed step.

    It behaves the same at any step rate, with either axis up.

    >>> from velora_core import BoxCollider, CharacterController, PlaneCollider, World
    >>> world = World()
    >>> _ = world.add(PlaneCollider())
    >>> _ = world.add(BoxCollider(4, 0.3, 20, position=(0, 0.15, -11)))  # a kerb
    >>> player = world.add(CharacterController(position=(0, 0.9, 0)))
    >>> landings = []
    >>> _ = player.signals.on_land.connect(landings.append)
    >>> for frame in range(180):
    ...     player.set_intent_from_yaw(forward=1, strafe=0, yaw=0, sprint=False)
    ...     if frame == 60:
    ...         player.jump()
    ...     _ = world.step(1 / 60)
    ...     draw_at = player.interpolated(world.alpha)
    >>> player.is_grounded and abs(player.feet.y - 0.3) < 0.001
    True
    >>> round(landings[0], 3) == player.jump_speed
    True

    To control it:

    - `set_intent(a, b, sprint)`: Where to go: along x and z, or x and y if z is up. A length of 1
      is full speed.
    - `set_intent_from_yaw(forward, strafe, yaw, sprint)`: A yaw of 0 faces -z, or +y if z is up,
      and grows to the left.
    - `jump()`: Once for each press.
    - `crouch(down=True)`: Its feet stay put. It stands up again only when there is room.
    - `teleport(position)`: Puts its centre there, at rest.
    - `respawn()`: Puts its feet on its `checkpoint`, which is at first where they started, and
      counts that in `respawn_count`.
    - `look(yaw, pitch=0)`: Where it picks up, carries and throws. `set_intent_from_yaw` also sets
      the yaw.
    - `pick_up()`, `drop()`, `throw()`: See Carrying. `held` is the body, or None.
    - `update(dt)`: Optional. Eases and jumps now, in place of the next `dt` seconds of steps.

    Its keywords, with their defaults. Each is also a property, which can be set at any time:

    - `radius`, `height`, `crouch_height` (0.3, 1.8, 1.2): Heights are from tip to tip.
    - `speed`, `sprint_speed`, `crouch_speed` (4, 7, 2): Measured level, so slopes and stairs do not
      change them.
    - `acceleration`, `deceleration` (40, 50): In m/s², towards the intent and when slowing.
    - `air_control` (0.3): The share of those that it has in the air.
    - `jump_speed` (5): It rises by `jump_speed`² / 2g.
    - `jump_buffer`, `coyote_time` (0.12, 0.1): Seconds for which a press counts before landing, and
      after leaving an edge.
    - `step_height` (0.35): The tallest ledge that it walks up.
    - `slope_limit` (50): In degrees. It slides down anything steeper.
    - `snap_distance` (0.3): How far it follows the ground down, rather than falling.
    - `push_strength` (None): The most force, in newtons, that it puts on each loose thing. None is
      no limit.
    - `reach`, `throw_speed` (2.5, 8): How far from its eye it picks things up, and how fast it
      throws them.
    - `yaw` (0): Where it faces at the start, for a game's camera.
    - `mass` (70): What it weighs on loose ground, and how hard it is to knock back.
    - `position`, `velocity`, `gravity`, `floor`, `layers`, `collides_with`, `owner`, `name`: As for
      a body. The position is its centre.

    To read:

    - `position`, `feet`, `current_height`, `is_crouching`.
    - `velocity`: On the ground it is level, and relative to `ground_velocity`. It can be set.
    - `ground_state`: `"ground"`, `"steep"`, `"unsupported"` (touching, as on a wall or past an
      edge) or `"air"`.
    - `is_grounded`, `ground_normal`, `ground_collider`, `standing_on`: `standing_on` is a body, and
      None on loose scenery.
    - `carried_yaw`: How far turning ground has turned it in all. Add the change to the camera's
      yaw.
    - `signals`: `on_jump`, `on_land` with the speed of landing, and those of its body.
    - `body`, `collider`: Queries and triggers see them like any other.

    **What it does by itself**

    - **Edges.** With its centre past an edge, and no ground within reach below, it slides off,
      unless it is heading onto the ledge. It can stand over a crack, or in a trough of steep faces.
    - **Platforms.** Whatever it stands on carries it, round corners too. In the air it keeps that
      speed, and put down on a moving one it has it at once. A moving wall pushes it; a crusher
      passes through it, and never puts it through scenery.
    - **Dynamic bodies** are pushed if they yield, and otherwise climbed like scenery: a jointed
      deck, a seesaw, a slab that is too heavy for its strength, or a low crate against a wall. Its
      weight bears on loose ground, up to 20 times that ground's mass, and keeps it awake.
    - **Knockback.** A dynamic body that hits its side shares its momentum with it, and one that
      keeps pressing pushes it along. Friction with the ground stops that motion, which is not part
      of `velocity`.
    - **Ice.** On ground with a friction below 0.3, its acceleration and braking are multiplied by
      (friction / 0.3)², but by at least 0.025. It slides down a slope on which that cannot hold it.
    - **Other characters** block it, and are not pushed.
    - **Overlaps.** Put down inside something, it takes the shortest way out, or rises to where
      there is room.

    It keeps a gap of a thousandth of its radius from everything, so a doorway must be a little
    wider than it is. It rises over a step as its round bottom does, which is abrupt for a tall one:
    smooth the camera's height. A custom shape blocks it only if it has triangles.

    **Carrying**

    `pick_up()` takes the dynamic body that it looks at, or else the one in sight ahead that is
    nearest to that direction. It lifts what weighs no more than its `push_strength`, and not what
    it stands on. The body stays dynamic and collides on the way. It is dropped once it is out of
    reach. A throw is slower than `throw_speed` if its strength cannot give that over half its
    height.

    A body with a joint, such as a door or a lever, is pulled by the point at which it was taken,
    whatever it weighs.

    **Without the controller**

    `RigidBody(stands=True)` moves in the same way, with any convex colliders, at whatever
    `velocity` it is given. It takes `step_height` (0 by default), `slope_limit`, `snap_distance`
    and `push_strength`. Forces, impulses, gravity, drag and `floor` act on it, but no torque. It
    never sleeps. An upward velocity or force lifts it off the ground. On the ground, walls stop it
    and leave its velocity as it is; in the air they take that away.
    """

    radius = Synced(check.size)
    height = Synced(check.size)
    crouch_height = Synced(check.size)
    speed = Synced(_check_rate)
    sprint_speed = Synced(_check_rate)
    crouch_speed = Synced(_check_rate)
    acceleration = Synced(_check_rate)
    deceleration = Synced(_check_rate)
    air_control = Synced(_check_rate)
    jump_speed = Synced(_check_rate)
    jump_buffer = Synced(_check_rate)
    coyote_time = Synced(_check_rate)
    reach = Synced(_check_rate)
    throw_speed = Synced(_check_rate)
    yaw = Setting(check.number)
    step_height = Delegated[float]("body")
    slope_limit = Delegated[float]("body")
    snap_distance = Delegated[float]("body")
    push_strength = Delegated[float | None]("body")
    mass = Delegated[float]("body")
    gravity = Delegated[float | Vec3 | None]("body")
    floor = Delegated[float | None]("body")
    velocity = Delegated[Vec3]("body")
    position = Delegated[Vec3]("body")
    name = Delegated[str | None]("body")
    layers = Delegated[tuple[int, ...]]("collider")
    collides_with = Delegated[tuple[int, ...]]("collider")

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
        reach: float = 2.5,
        throw_speed: float = 8.0,
        gravity: float | VecLike | None = None,
        floor: float | None = None,
        layers: int | Iterable[int] = 0,
        collides_with: int | Iterable[int] | None = (),
        yaw: float = 0.0,
        owner: Any = None,
        id: str | None = None,
        name: str | None = None,
    ) -> None:
        self.radius, self.height, self.crouch_height = radius, height, crouch_height
        self.speed, self.sprint_speed, self.crouch_speed = speed, sprint_speed, crouch_speed
        self.acceleration, self.deceleration = acceleration, deceleration
        self.air_control, self.jump_speed = air_control, jump_speed
        self.jump_buffer, self.coyote_time = jump_buffer, coyote_time
        self.reach, self.throw_speed, self.yaw = reach, throw_speed, yaw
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
        self._handle = CharacterHandle(self, body, capsule)
        self.look(yaw)

    def __repr__(self) -> str:
        label = self.name or self.id
        return f"<CharacterController {label!r}>" if label else "<CharacterController>"

    @property
    def body(self) -> RigidBody:
        return self._handle.body

    @property
    def collider(self) -> CapsuleCollider:
        return self._handle.capsule

    @property
    def signals(self) -> CharacterSignals:
        return self._handle.signals

    @property
    def id(self) -> str | None:
        """The id of its body."""
        return self._handle.body.id

    @property
    def world(self) -> World | None:
        return self._handle.body.world

    @property
    def owner(self) -> Any:
        """The `owner` of its body and its collider, so that every hit on it reports this."""
        return self._handle.body.owner

    @owner.setter
    def owner(self, value: Any) -> None:
        self._handle.body.owner = self._handle.capsule.owner = value

    @property
    def feet(self) -> Vec3:
        """The lowest point of its capsule."""
        return self.position - self._handle.up * (self.current_height / 2)

    @property
    def current_height(self) -> float:
        return self._handle.capsule.height

    @property
    def is_crouching(self) -> bool:
        """True while it crouches, and while it waits for room to stand up."""
        return characters.crouches(*self._handle.binding)

    @property
    def is_grounded(self) -> bool:
        return self._handle.body.is_grounded

    @property
    def ground_state(self) -> GroundState:
        """On "ground", on a "steep" slope, "unsupported" by what it touches, or in the "air"."""
        return _STATES[int(self._handle.ground()[0])]

    @property
    def ground_normal(self) -> Vec3 | None:
        """The normal of the ground or the steep slope that it is on."""
        state, _, normal = self._handle.ground()
        return Vec3(*normal) if state >= STEEP else None

    @property
    def ground_velocity(self) -> Vec3:
        """The velocity of the ground under it. While grounded, `velocity` is relative to this."""
        state, velocity, _ = self._handle.ground()
        return Vec3(*velocity) if state == GROUND else Vec3()

    @property
    def ground_collider(self) -> Collider | None:
        return self._handle.body.ground_collider

    @property
    def standing_on(self) -> RigidBody | None:
        return self._handle.body.standing_on

    @property
    def carried_yaw(self) -> float:
        """The total angle by which rotating ground has turned it. Add changes to a camera's yaw."""
        body = handle_of(self.body)
        return characters.ground_yaw(body.live_simulation(), body.slot) if body.stands else 0.0

    @property
    def held(self) -> RigidBody | None:
        """The body that it carries."""
        body = handle_of(self.body)
        collider = body.stands and characters.held_collider(body.live_simulation(), body.slot)
        return collider.body if collider else None

    @property
    def checkpoint(self) -> Vec3:
        """Where `respawn` puts its feet. At first, where they were before its first step."""
        return Vec3(*characters.checkpoint(*self._handle.binding))

    @checkpoint.setter
    def checkpoint(self, feet: VecLike) -> None:
        self._handle.edit("checkpoint", check.vector(feet, "checkpoint"))

    @property
    def respawn_count(self) -> int:
        """How many times `respawn` or a trigger has sent it to its checkpoint."""
        return int(self._handle.state()["respawn_count"])

    def interpolated(self, alpha: float) -> Vec3:
        """The position to draw. Pass `world.alpha`."""
        return self._handle.body.interpolated(alpha)

    def set_intent(self, a: float, b: float, sprint: bool = False) -> None:
        """Where to go, along x and z, or x and y if z is up. A length of 1 is full speed."""
        axes = _check_axis(a, "a"), _check_axis(b, "b")
        characters.steer(*self._handle.binding, *axes, check.flag(sprint, "sprint"))

    def set_intent_from_yaw(
        self, forward: float, strafe: float, yaw: float, sprint: bool = False
    ) -> None:
        """A yaw of 0 faces -z, or +y if z is up, and grows to the left. Strafe is to the right."""
        forward, strafe = _check_axis(forward, "forward"), _check_axis(strafe, "strafe")
        yaw, sprint = check.number(yaw, "yaw"), check.flag(sprint, "sprint")
        characters.steer_by_yaw(*self._handle.binding, forward, strafe, yaw, sprint)

    def jump(self) -> None:
        """Call when the key goes down. It happens as soon as it can, within `jump_buffer`."""
        characters.jump(*self._handle.binding)

    def crouch(self, down: bool = True) -> None:
        """Crouch at once, or stand up as soon as there is room. Its feet stay where they are."""
        self._handle.edit("crouch", check.flag(down, "down"))

    def teleport(self, position: VecLike) -> None:
        """Put its centre there, at rest. Nothing on the way is hit."""
        handle_of(self.body).live_simulation()
        characters.teleport(*self._handle.binding, check.vector(position, "position"))

    def respawn(self) -> None:
        """Put it on its checkpoint, at rest. It drops what it carries."""
        handle_of(self.body).live_simulation()
        characters.respawn(*self._handle.binding)

    def look(self, yaw: float, pitch: float = 0.0) -> None:
        """Where it picks up, carries and throws. `set_intent_from_yaw` also sets the yaw."""
        angles = check.number(yaw, "yaw"), check.number(pitch, "pitch")
        characters.look(*self._handle.binding, *angles)

    def pick_up(self) -> RigidBody | None:
        """Take the dynamic body that it looks at, if that is within its reach and its strength."""
        handle_of(self.body).live_simulation()
        characters.take(*self._handle.binding)
        return self.held

    def drop(self) -> None:
        characters.release(*self._handle.binding, False)

    def throw(self) -> None:
        """Throw what it carries where it looks, at `throw_speed` if it is strong enough."""
        characters.release(*self._handle.binding, True)

    def update(self, dt: float) -> None:
        """Apply its input now, for the next `dt` seconds of steps: accelerate, and start a jump.

        Calling this is optional. The world does it for any time that no call has covered.
        """
        if dt := check.not_negative(dt, "dt"):
            handle_of(self.body).live_simulation()
            fixed_step = self.world.fixed_step if self.world else 0.0
            if characters.update(*self._handle.binding, dt, fixed_step):
                errors = DeferredErrors()
                emit(self.signals.on_jump, errors.call)
                errors.raise_first()

    def _send(self, name: str, value: float) -> None:
        self._handle.edit(name, value)
