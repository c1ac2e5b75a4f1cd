"""Rigid bodies."""

from __future__ import annotations

from collections.abc import Iterable
from reprlib import repr as brief
from typing import TYPE_CHECKING, NoReturn

from . import _checks as check
from ._collider import Collider
from ._errors import InvalidMassError, InvalidValueError, RemovedError
from ._mass import MassProperties, inverted
from ._setting import Setting, optional
from ._vectors import Quat, QuatLike, Vec3, VecLike
from ._weighing import solvable_inertia, weigh
from .kernel.boundary import snapshot
from .kernel.boundary.simulation import Simulation

if TYPE_CHECKING:
    from ._world import World

_TYPES = ("dynamic", "kinematic", "static")  # in the kernel's order
_ZERO = Vec3()


def _check_type(value: object, what: str) -> str:
    return check.choice(value, what, _TYPES)


def _check_mass_source(value: object, what: str) -> float | MassProperties:
    return value if isinstance(value, MassProperties) else check.mass(value, "mass")


def _as_colliders(given: Collider | Iterable[Collider] | None) -> tuple[Collider, ...]:
    colliders = tuple(given) if isinstance(given, Iterable) else () if given is None else (given,)
    for collider in colliders:
        if not isinstance(collider, Collider):
            raise InvalidValueError(
                f"collider must be one or more colliders, not {brief(collider)}"
            )
        collider._require_free()
    if len(set(colliders)) < len(colliders):
        raise InvalidValueError("The same collider is listed twice; use its copy()")
    return colliders


class RigidBody:
    """A body that forces move (dynamic), that code moves (kinematic), or that stays (static).

    `position` is the origin of its frame, in which its colliders are placed. It turns about its
    centre of mass, and `velocity` is that of the centre of mass. Everything can be changed later.
    """

    type = Setting(_check_type, "_rebuild")
    density = Setting(optional(check.mass), "_rebuild")
    friction = Setting(optional(check.not_negative), "_rebuild")
    restitution = Setting(optional(check.share), "_rebuild")
    rolling_resistance = Setting(optional(check.not_negative), "_rebuild")
    drag = Setting(optional(check.not_negative), "_write_response")
    angular_drag = Setting(check.not_negative, "_write_response")
    gravity_scale = Setting(check.number, "_write_response")
    can_sleep = Setting(check.flag, "_write_response")
    name = Setting(check.text)
    _given_mass = Setting(optional(_check_mass_source), "_rebuild")
    _hidden = False

    def __init__(
        self,
        *,
        position: VecLike = _ZERO,
        rotation: QuatLike = (0.0, 0.0, 0.0, 1.0),
        velocity: VecLike = _ZERO,
        angular_velocity: VecLike = _ZERO,
        collider: Collider | Iterable[Collider] | None = None,
        mass: float | None = None,
        density: float | None = None,
        mass_properties: MassProperties | None = None,
        drag: float | None = None,
        angular_drag: float = 0.0,
        kinematic: bool = False,
        static: bool = False,
        can_sleep: bool = True,
        gravity_scale: float = 1.0,
        friction: float | None = None,
        restitution: float | None = None,
        rolling_resistance: float | None = None,
        id: str | None = None,
        name: str | None = None,
    ) -> None:
        if check.flag(kinematic, "kinematic") & check.flag(static, "static"):
            raise InvalidValueError("A body cannot be both kinematic and static")
        if mass is not None and mass_properties is not None:
            raise InvalidMassError("Give a mass or mass_properties, not both")
        self.type = "static" if static else "kinematic" if kinematic else "dynamic"
        self._given_mass = mass_properties if mass is None else mass
        self.density = density
        self.drag, self.angular_drag = drag, angular_drag
        self.gravity_scale, self.can_sleep = gravity_scale, can_sleep
        self.friction, self.restitution = friction, restitution
        self.rolling_resistance = rolling_resistance
        self.name = name
        self._id, self._id_is_given = check.text(id, "id"), id is not None
        self._colliders = _as_colliders(collider)
        self._world: World | None = None
        self._removed = False
        # Outside a world it has a kernel to itself, so that it behaves the same in and out.
        self._simulation = Simulation()
        self._slot = self._simulation.add_body()
        self._rebuild()
        self._write_response()
        self.set_pose(position, rotation)
        self._simulation.set_velocities(
            self._slot,
            check.vector(velocity, "velocity"),
            check.vector(angular_velocity, "angular_velocity"),
        )
        for part in self._colliders:
            part._holder = self

    def __copy__(self) -> NoReturn:
        raise InvalidValueError("A body cannot be copied; make another with its collider's copy()")

    def __repr__(self) -> str:
        label = self.name or self._id
        return f"<RigidBody {label!r}>" if label else "<RigidBody>"

    @property
    def id(self) -> str | None:
        """Unique in a world, which makes one up if none was given."""
        return self._id

    @property
    def world(self) -> World | None:
        return self._world

    @property
    def colliders(self) -> tuple[Collider, ...]:
        return self._colliders

    @property
    def collider(self) -> Collider | None:
        """Its first collider."""
        return self._colliders[0] if self._colliders else None

    @property
    def kinematic(self) -> bool:
        return self.type == "kinematic"

    @kinematic.setter
    def kinematic(self, value: bool) -> None:
        self._switch_type("kinematic", value)

    @property
    def static(self) -> bool:
        return self.type == "static"

    @static.setter
    def static(self, value: bool) -> None:
        self._switch_type("static", value)

    def _switch_type(self, name: str, on: bool) -> None:
        if check.flag(on, name):
            self.type = name
        elif self.type == name:
            self.type = "dynamic"

    @property
    def mass(self) -> float:
        """In kilograms. Once set it wins over `density`; set None to go back to that."""
        return self._mass_properties.mass

    @mass.setter
    def mass(self, value: float | None) -> None:
        if value is not None and isinstance(self._given_mass, MassProperties):
            self._given_mass = self._given_mass.with_mass(value)
        else:
            self._given_mass = value

    @property
    def mass_properties(self) -> MassProperties:
        """In the body's frame. They come from its colliders unless they are set."""
        return self._mass_properties

    @mass_properties.setter
    def mass_properties(self, value: MassProperties | None) -> None:
        self._given_mass = value

    @property
    def position(self) -> Vec3:
        return Vec3(*self._kernel.pose(self._slot)[0])

    @position.setter
    def position(self, value: VecLike) -> None:
        self.set_pose(value)

    @property
    def rotation(self) -> Quat:
        return Quat(*self._kernel.pose(self._slot)[1])

    @rotation.setter
    def rotation(self, value: QuatLike) -> None:
        self.set_pose(self.position, check.rotation(value, "rotation"))

    @property
    def center_of_mass(self) -> Vec3:
        """In the world."""
        return Vec3(*self._kernel.center(self._slot))

    @property
    def velocity(self) -> Vec3:
        return Vec3(*self._kernel.velocities(self._slot)[0])

    @velocity.setter
    def velocity(self, value: VecLike) -> None:
        self._kernel.set_velocities(
            self._slot, check.vector(value, "velocity"), self.angular_velocity
        )

    @property
    def angular_velocity(self) -> Vec3:
        """In radians a second, about the world's axes."""
        return Vec3(*self._kernel.velocities(self._slot)[1])

    @angular_velocity.setter
    def angular_velocity(self, value: VecLike) -> None:
        self._kernel.set_velocities(
            self._slot, self.velocity, check.vector(value, "angular_velocity")
        )

    @property
    def angular_momentum(self) -> Vec3:
        """About the centre of mass, in the world's axes."""
        spin = self.rotation.inverse().rotate(self.angular_velocity)
        return self.rotation.rotate([row.dot(spin) for row in self._mass_properties.inertia])

    @property
    def kinetic_energy(self) -> float:
        moving = self.mass * self.velocity.dot(self.velocity)
        return (moving + self.angular_momentum.dot(self.angular_velocity)) / 2

    @property
    def is_sleeping(self) -> bool:
        return self._kernel.is_sleeping(self._slot)

    def sleep(self) -> None:
        """Stop a dynamic body where it is, until something disturbs it."""
        self._kernel.set_sleeping(self._slot, self.can_sleep)

    def wake_up(self) -> None:
        self._kernel.set_sleeping(self._slot, False)

    def set_pose(self, position: VecLike, rotation: QuatLike | None = None) -> None:
        """Teleport it. Nothing on the way is hit, and its velocity is kept."""
        self._kernel.set_pose(self._slot, *self._pose_from(position, rotation))

    def move_to(self, position: VecLike, rotation: QuatLike | None = None) -> None:
        """Move a kinematic body there over the next `step` or `step_once`, pushing others."""
        if not self.kinematic:
            raise InvalidValueError(f"move_to needs a kinematic body, and {self!r} is {self.type}")
        self._kernel.aim(self._slot, *self._pose_from(position, rotation))

    def _pose_from(self, position: VecLike, rotation: QuatLike | None) -> tuple[Vec3, Quat]:
        turn = self.rotation if rotation is None else check.rotation(rotation, "rotation")
        return check.vector(position, "position"), turn

    def interpolated(self, alpha: float) -> Vec3:
        """The position to draw: `alpha` of the way through the last step. Pass `world.alpha`."""
        return Vec3(*self._kernel.pose_between(self._slot, check.share(alpha, "alpha"))[0])

    def interpolated_rotation(self, alpha: float) -> Quat:
        """The rotation that goes with `interpolated`."""
        return Quat(*self._kernel.pose_between(self._slot, check.share(alpha, "alpha"))[1])

    def apply_force(self, force: VecLike, point: VecLike | None = None) -> None:
        """Push during the next step, at a point in the world or else at the centre of mass."""
        self._kernel.push(self._slot, *self._load(force, "force", point), False)

    def apply_impulse(self, impulse: VecLike, point: VecLike | None = None) -> None:
        """Change the momentum at once, at a point in the world or else at the centre of mass."""
        self._kernel.push(self._slot, *self._load(impulse, "impulse", point), True)

    def apply_torque(self, torque: VecLike) -> None:
        """Turn it during the next step, about the world's axes."""
        self._kernel.push(self._slot, _ZERO, self._load(torque, "torque", None)[0], False)

    def apply_angular_impulse(self, impulse: VecLike) -> None:
        self._kernel.push(self._slot, _ZERO, self._load(impulse, "impulse", None)[0], True)

    def _load(self, value: VecLike, what: str, point: VecLike | None) -> tuple[Vec3, Vec3]:
        load = check.vector(value, what, check.LARGEST_LOAD)
        if point is None:
            return load, _ZERO
        return load, (check.vector(point, "point") - self.center_of_mass).cross(load)

    @property
    def _kernel(self) -> Simulation:
        if self._removed:
            raise RemovedError(
                f"{self!r} was removed from its world; add it to one to use it again"
            )
        return self._simulation

    def _rebuild(self) -> None:
        """Give the kernel the type, mass and colliders, or raise and do nothing."""
        self._simulation.require_idle()
        given = self._given_mass
        properties = (
            given
            if isinstance(given, MassProperties)
            else weigh(self._colliders, given, self.density)
        )
        inertia = inverse = properties.inertia
        if self.type == "dynamic":
            for collider in self._colliders:
                if collider._solid is None and not collider.trigger:
                    raise InvalidValueError(
                        f"A {type(collider).__name__} has no inside, so it cannot be on a dynamic "
                        "body. Make the body static or kinematic, or use a ConvexCollider"
                    )
            inertia = solvable_inertia(properties)
            inverse = inverted(inertia)
        self._mass_properties, self._inertia = properties, (inertia, inverse)
        self._write_shape(self._colliders)

    def _write_shape(self, colliders: Iterable[Collider]) -> None:
        properties = self._mass_properties
        self._simulation.set_mass(self._slot, properties.mass, properties.center, *self._inertia)
        if self._world:
            for collider in colliders:
                collider._write(self._simulation, self)
        self._simulation.set_kind(self._slot, _TYPES.index(self.type))

    def _write_response(self) -> None:
        drag = self.drag if self.drag is not None else self._world.drag if self._world else 0.0
        self._simulation.set_response(
            self._slot, drag, self.angular_drag, self.gravity_scale, self.can_sleep
        )

    def _move_house(self, world: World | None) -> None:
        """Carry the body, as it is, into a world's kernel, or out of one into its own."""
        old, old_slot = self._simulation, self._slot
        new = world._simulation if world else Simulation()
        slot = new.add_body()
        self._world, self._simulation, self._slot, self._removed = world, new, slot, world is None
        new.set_pose(slot, *old.pose(old_slot))
        for collider in self._colliders:
            collider._slot = new.add_collider(slot, collider._geometry) if world else -1
        self._write_shape(self._colliders)
        self._write_response()
        new.set_velocities(slot, *old.velocities(old_slot))
        new.set_sleeping(slot, old.is_sleeping(old_slot))
        snapshot.restore_body(new, slot, snapshot.save_body(old, old_slot))
        old.remove_body(old_slot)
