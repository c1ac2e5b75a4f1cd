"""The event objects that listeners receive."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .._base.vectors import Vec3
    from .body import RigidBody
    from .collider import Collider
    from .joint import Joint
    from .results import Contact


@dataclass(frozen=True, slots=True)
class CollisionEvent:
    """A collision or a trigger's overlap, as one side sees it. An exit has the last values.

    Listen on a collider, on a body, or on the whole world. Pairs that nobody listens to cost
    nothing.

    >>> from velora_core import BoxCollider, PlaneCollider, RigidBody, SphereCollider, World
    >>> world = World(gravity=9.8)
    >>> _ = world.add(PlaneCollider(owner="ground"))
    >>> hoop = world.add(BoxCollider(2, 0.1, 2, position=(0, 2, 0), trigger=True))
    >>> ball = world.add(RigidBody(position=(0, 5.4, 0), collider=SphereCollider(0.5)))
    >>> heard = []
    >>> on_hit = ball.signals.on_collision_enter
    >>> _ = on_hit.connect(lambda e: heard.append((e.owner, round(e.speed, 1))))
    >>> stop = world.on("trigger_enter", lambda e: heard.append("goal"))
    >>> for _ in range(240):
    ...     world.step_once()
    >>> stop()
    >>> heard == ["goal", ("ground", 9.8)]
    True

    The signals on `collider.signals` and `body.signals`, and what a listener gets:

    - `on_collision_enter`, `on_collision_stay`, `on_collision_exit`: A `CollisionEvent`.
    - `on_trigger_enter`, `on_trigger_stay`, `on_trigger_exit`: The same, on the trigger and on its
      visitor.
    - `on_move`, on bodies: The step's displacement.

    A `CollisionEvent` has `collider` and `body` for the listening side; `other`, `other_body` and
    `owner` for the other; `point`; a `normal` towards `collider`; the closing `speed`, on entering;
    and the `impulse` along the normal. `connect` returns a function that disconnects.

    The names for `world.on(name, listener)` and `off`, and what a listener gets:

    - `"contact_begin"`, `"contact_end"`: A `ContactEvent`: both colliders and bodies, `point`,
      `normal` from b to a, `speed`, `impulse`, `points`.
    - `"trigger_enter"`, `"trigger_exit"`: A `TriggerEvent`: `trigger`, `collider`, `body`, `point`,
      `normal`, `speed`.
    - `"joint_break"`: A `JointBreakEvent`: the `joint`, and the `force` and `torque` that broke it.

    Without listening, `body.contacts` maps each collider that it touched in the last step to the
    normal towards the body. That normal also has the `impulse` and the `points`.

    **Order and safety**

    - Events are sent after each fixed step, to both sides in the same step: broken joints,
      collisions, triggers, and then moves. Exits come before entries.
    - Every enter gets its exit, also when a collider is removed or disabled. Falling asleep is no
      exit.
    - What already touches when a listener is connected gives no enter.
    - A body that crosses a trigger within one step still enters and exits.
    - Kinematic bodies set off triggers. Two static colliders never report each other.
    - A listener may add, remove and change anything, but may not step the world.
    - If a listener raises, the other listeners still run and the step is completed. The first
      exception then reaches the caller of `step`, which takes no further steps in that call.
    """

    collider: Collider
    other: Collider
    body: RigidBody | None
    other_body: RigidBody | None
    point: Vec3
    normal: Vec3  # towards `collider`
    speed: float  # of approach; 0 except on entering
    impulse: float  # along the normal, over the step

    @property
    def owner(self) -> Any:
        """The `owner` of the other collider."""
        return self.other.owner


@dataclass(frozen=True, slots=True)
class ContactEvent:
    """Two solid colliders began or ceased to touch."""

    collider_a: Collider
    collider_b: Collider
    body_a: RigidBody | None
    body_b: RigidBody | None
    point: Vec3
    normal: Vec3  # from b towards a
    speed: float
    impulse: float
    points: tuple[Contact, ...]  # empty for "contact_end"


@dataclass(frozen=True, slots=True)
class TriggerEvent:
    """A collider came into a trigger, or left it."""

    trigger: Collider
    collider: Collider
    body: RigidBody | None  # the body of `collider`
    point: Vec3
    normal: Vec3  # out of the trigger
    speed: float


@dataclass(frozen=True, slots=True)
class JointBreakEvent:
    """A joint broke under this load, and has been removed from the world."""

    joint: Joint
    force: Vec3
    torque: Vec3
    energy: float = 0.0  # for glue, in joules: an estimate of the work of opening the crack
