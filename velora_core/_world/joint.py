"""`Joint`, the base of all joints: two bodies, the load between them, and when it breaks."""

from __future__ import annotations

import math
from functools import cache
from reprlib import repr as brief
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NoReturn, TypedDict

from .._base import checks as check
from .._base.extras import Extras
from .._base.setting import Setting, inherited_checks
from .._base.vectors import ZERO, Vec3
from .._errors import InvalidValueError
from ..kernel.bindings import joints as kernel
from .body import RigidBody
from .handle import Handle

if TYPE_CHECKING:
    from .context import WorldContext
    from .world import World

Colliding = bool | Literal["unless_overlapping"]


class JointOptions(TypedDict, total=False):
    """The keywords that every joint takes."""

    collide_connected: Colliding
    break_force: float
    break_torque: float
    enabled: bool
    owner: Any
    id: str | None
    name: str | None
    extras: dict[str, Any] | None


def _check_colliding(value: object, what: str) -> Colliding:
    if not isinstance(value, str):
        return check.flag(value, what)
    if value != "unless_overlapping":
        raise InvalidValueError(
            f"{what} must be True, False or 'unless_overlapping', not {brief(value)}"
        )
    return "unless_overlapping"


class JointHandle(Handle):
    __slots__ = ("context", "is_broken", "last_load", "last_twist")

    id_prefix = "joint"

    def __init__(self, id: str | None) -> None:
        self.id, self.id_is_given, self.slot, self.removed_from = id, id is not None, -1, None
        self.context: WorldContext | None = None
        self.is_broken = False
        # What the kernel held when the joint left its world.
        self.last_load, self.last_twist = (ZERO, ZERO), 0.0

    def approximate_twist(self) -> float:
        """In radians, within half a turn of the true angle. It tells the number of whole turns."""
        if self.context is None:
            return self.last_twist
        return kernel.approximate_twist(self.context.simulation, self.slot)


class Joint:
    """Connects body `a` to body `b`, or to the world. Its settings may be changed between steps.

    >>> from velora_core import BoxCollider, HingeJoint, JointDrive, RigidBody, World
    >>> world = World()
    >>> door = world.add(RigidBody(position=(0.5, 1, 0), collider=BoxCollider(1, 2, 0.05), mass=20))
    >>> hinge = world.add(HingeJoint(door, anchor=(0, 1, 0), axis=(0, 1, 0), limits=(0, 1.5)))
    >>> hinge.motor = JointDrive(target_velocity=1, max_force=50)
    >>> for _ in range(240):
    ...     world.step_once()
    >>> abs(hinge.angle - 1.5) < 0.001
    True
    >>> broken = []
    >>> _ = world.on("joint_break", lambda event: broken.append(event.joint))
    >>> hinge.break_force = 100  # less than the door weighs
    >>> world.step_once()
    >>> broken == [hinge] and world.joints == ()
    True

    Add the bodies first. Removing a body removes its joints, which `body.joints` lists. Every
    setting is an attribute that can be changed between steps. Jointed bodies sleep and wake
    together, and adding or changing a joint wakes them.

    The kinds of joint and their settings:

    - `FixedJoint`: None.
    - `HingeJoint`: `limits`, `motor`, `friction` (a torque). It reports `angle`, with its
      whole turns.
    - `SliderJoint`: `limits`, `motor`, `linear_friction` (a force). It reports `position`.
    - `ConeTwistJoint`: `swing_limit` (a half angle, or those about y and z),
      `twist_limits`, `friction`, `orientation_drive`, `max_gap` (how far it may open before the
      engine adds substeps; long chains need a small one). With no limits it is a ball joint.
    - `SixDofJoint`: `linear` and `angular`: three each of `"locked"` (the default),
      `"free"` or limits. `linear_drives`, `angular_drives`, `orientation_drive` and both frictions.
    - `GlueJoint`: `area`, and the strengths. Its axis is the shared face's normal, from a
      to b.
    - `DistanceJoint`: `anchor_a` and `anchor_b` in the bodies' frames, or `anchor_b` in
      the world if there is no b. `length` is their distance unless given. It is a rod; with `slack`
      a rope; with `compliance` (m/N) and `damping` (1/s) a spring. It reports `distance` and
      `tension`.
    - `TargetJoint`: A spring from a body's `anchor` to a `position` and `rotation`:
      `frequency`, `turn_frequency`, `damping_ratio`, `max_force`, `max_torque`, `turns`. Move it
      with `set_target`.

    Limits are `(low, high)`, and either may be infinite.

    The attributes of every joint, with their defaults:

    - `collide_connected` (True; False for glue): Or `"unless_overlapping"`, which is settled when
      the joint is added. Even with True, colliders that start overlapping pass through each other
      until they have come apart.
    - `break_force`, `break_torque` (infinite): Compared with the mean load over a step. The joint
      lets go within that step, is removed and marked `broken`, and then reported.
    - `enabled` (True): Otherwise it does nothing, and its bodies collide.
    - `force`, `torque`: The last step's mean load on b, or on a if there is no b, about the anchor.
    - `id`, `name`, `owner`, `extras`: As for bodies.

    **When joints cannot all hold**

    Kinematic bodies and motors of infinite force can ask for the impossible, such as a chain drawn
    past its length. The joints then open evenly, store no energy, and close again when they can.
    They yield at about 200 times the weight of everything connected to them, or more if it moves
    fast, has strong drives or is breakable. A motor of infinite force stalls before that.

    **Limits**

    - A joint is a very stiff spring. Under load it opens by up to 1% of the distance from its
      anchor to the centre of mass, and bends by up to 1.4 degrees; usually by less than half of
      that. docs/architecture.md says why.
    - That holds up to about 20,000 times a link's mass. An island of thousands of joints and
      contacts holds less. For a rigid structure, use glue.
    - A drive's `frequency` goes by the two bodies that it connects, and not by what hangs from
      them.
    - An `OrientationDrive` stiffer than 500 Hz wins over a swing or twist limit that it aims past.
    - Near a swing of half a turn the twist has no meaning, so keep cones under 2.6 radians.
    - Glued pieces keep their shape. In place of crumbling, those that break off near a hit may
      overlap each other by up to a tenth of their thickness, as may those that a joint still holds.
      Thin shards may overlap by a fifth.
    - Among broken pieces, a breakable joint also breaks if one of its bodies turns by more than
      3 radians in a step, or if its load is too great for the most substeps.
    - A linkage that is forced through a dead point flings its parts at many times the driving
      speed. XPBD also shakes one whose loops cannot close, at up to about 100 m/s. Use the soft
      step for those.
    - A character tows what is jointed to it, and is not held back.
    """

    type: ClassVar[str]
    collide_connected = Setting(_check_colliding, "_write_flags")
    enabled = Setting(check.flag, "_write_flags")
    break_force = Setting(check.load, "_write")
    break_torque = Setting(check.load, "_write")
    name = Setting(check.text)
    extras = Extras()

    def __init__(
        self,
        a: RigidBody,
        b: RigidBody | None,
        *,
        collide_connected: Colliding = True,
        break_force: float = math.inf,
        break_torque: float = math.inf,
        enabled: bool = True,
        owner: Any = None,
        id: str | None = None,
        name: str | None = None,
        extras: dict[str, Any] | None = None,
    ) -> None:
        if not hasattr(self, "type"):
            raise TypeError(f"{type(self).__name__} is abstract; make a HingeJoint, for example")
        self._a = check.instance(a, "a", RigidBody)
        self._b = None if b is None else check.instance(b, "b", RigidBody)
        if a is b:
            raise InvalidValueError(f"A joint needs two different bodies, but has {a!r} twice")
        self.collide_connected, self.enabled = collide_connected, enabled
        self.break_force, self.break_torque = break_force, break_torque
        self.name, self.owner, self.extras = name, owner, extras
        self._handle = JointHandle(check.text(id, "id"))

    def __copy__(self) -> NoReturn:
        raise InvalidValueError("A joint cannot be copied; make another")

    def __repr__(self) -> str:
        label = self.name or self._handle.id
        return f"<{type(self).__name__}{f' {label!r}' if label else ''}>"

    @property
    def id(self) -> str | None:
        """Unique in a world, which makes one up if none was given."""
        return self._handle.id

    @property
    def world(self) -> World | None:
        context = self._handle.context
        return context.world if context else None

    @property
    def body_a(self) -> RigidBody:
        return self._a

    @property
    def body_b(self) -> RigidBody | None:
        return self._b

    @property
    def broken(self) -> bool:
        """Whether it broke, and so was removed from its world. Adding it again repairs it."""
        return self._handle.is_broken

    @property
    def force(self) -> Vec3:
        """The mean force on b in the last step, in the world's axes; on a if there is no b."""
        return self._load()[0]

    @property
    def torque(self) -> Vec3:
        """The torque that goes with `force`, about the anchor."""
        return self._load()[1]

    def _load(self) -> tuple[Vec3, Vec3]:
        context = self._handle.context
        if context is None:
            return self._handle.last_load
        context.validate_load_reading(self)
        return context.joints.read_load(self)

    def _record(self) -> dict[str, Any]:
        kind: type = type(self)
        return {"type": self.type} | {name: vars(self)[name] for name in _setting_names(kind)}

    def _write(self) -> None:
        if context := self._handle.context:
            context.joints.write(self)

    def _write_flags(self) -> None:
        if context := self._handle.context:
            context.joint_changed(self)
            context.joints.write_flags(self)


@cache
def _setting_names(kind: type) -> frozenset[str]:
    return frozenset(inherited_checks(kind)) - {"name"}


def set_unchecked(joint: Joint, values: dict[str, Any]) -> None:
    """Set several frames, limits or strengths with one write. They must be valid and normalized."""
    vars(joint).update(values)
    joint._write()


def kernel_record(joint: Joint) -> dict[str, Any]:
    """Its settings, as the kernel reads them."""
    return joint._record()


def base_and_moving(joint: Joint) -> tuple[RigidBody | None, RigidBody]:
    """The kernel's order of the two bodies. The base is None for a joint to the world."""
    return (None, joint.body_a) if joint.body_b is None else (joint.body_a, joint.body_b)
