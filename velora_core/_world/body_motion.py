"""Where a body is, how it moves, what it touches and what pushes it. The kernel holds all this."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._base import checks as check
from .._base.vectors import AXES, Quat, QuatLike, Vec3, VecLike
from .._errors import InvalidValueError, RemovedError
from ..kernel.bindings import contacts
from .results import ContactNormal, to_contacts

if TYPE_CHECKING:
    from .._geometry.mass_properties import MassProperties
    from ..kernel.bindings.simulation import Simulation
    from .body import RigidBody
    from .collider import Collider
    from .event_dispatcher import Delivery
    from .world import World

_ZERO = Vec3()


class BodyMotion:
    """The part of `RigidBody` that changes from step to step."""

    _simulation: Simulation
    _slot: int
    _mass_properties: MassProperties
    _world: World | None = None
    _left: Delivery | None = None  # that of the world that removed it

    @property
    def _kernel(self) -> Simulation:
        # A listener may still be told of a body that an earlier one removed.
        if self._left is not None and not self._left.active:
            raise RemovedError(
                f"{self!r} was removed from its world; add it to one to use it again"
            )
        return self._simulation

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
        moving = self._mass_properties.mass * self.velocity.dot(self.velocity)
        return (moving + self.angular_momentum.dot(self.angular_velocity)) / 2

    @property
    def is_sleeping(self) -> bool:
        return self._kernel.is_sleeping(self._slot)

    def sleep(self) -> None:
        """Stop a dynamic body where it is, until something disturbs it."""
        self._kernel.set_sleeping(self._slot, True)

    def wake_up(self) -> None:
        self._kernel.set_sleeping(self._slot, False)

    @property
    def is_grounded(self) -> bool:
        """Whether it stands on its floor, or on a surface within `slope_limit` of level."""
        return bool(contacts.is_grounded(self._contact_kernel, self._slot))

    @property
    def ground_collider(self) -> Collider | None:
        """What it is grounded on. Its floor is no collider."""
        found: Collider | None = contacts.ground_under(self._contact_kernel, self._slot)
        return found

    @property
    def standing_on(self) -> RigidBody | None:
        """The body that it is grounded on; None on loose scenery."""
        ground = self.ground_collider
        return None if ground is None else ground.body

    @property
    def contacts(self) -> dict[Collider, ContactNormal]:
        """The colliders that it touched in the last step, each with the normal towards the body."""
        found: dict[Collider, ContactNormal] = {}
        for a, b, towards_a, rows in contacts.touches_of(self._contact_kernel, self._slot):
            own, other, sign = (a, b, 1) if a._holder is self else (b, a, -1)
            normal = ContactNormal(*Vec3(*towards_a) * sign)
            normal.points = tuple(to_contacts(rows, own))
            if (known := found.get(other)) is not None:
                points = known.points + normal.points
                normal = normal if normal.impulse > known.impulse else known
                normal.points = points
            found[other] = normal
        return found

    @property
    def _contact_kernel(self) -> Simulation:
        if self._world:
            self._world._require("contacts", self)
        return self._kernel

    def set_pose(self, position: VecLike, rotation: QuatLike | None = None) -> None:
        """Teleport it. Nothing on the way is hit, and its velocity is kept."""
        self._kernel.set_pose(self._slot, *self._pose_from(position, rotation))

    def move_to(self, position: VecLike, rotation: QuatLike | None = None) -> None:
        """Move a kinematic body there over the next `step` or `step_once`, pushing others.

        Called by a hook or a listener, it takes one fixed step.
        """
        hurried = self._world is not None and self._world._stepping
        if not self._kernel.aim(self._slot, *self._pose_from(position, rotation), hurried):
            raise InvalidValueError(f"move_to needs a kinematic body, and {self!r} is not one")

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

    def clamp_speed(self, max_speed: float) -> None:
        """Slow it to `max_speed` now, if it is faster, keeping its direction."""
        self._clamp(self.velocity, max_speed)

    def clamp_horizontal_speed(self, max_speed: float) -> None:
        """The same for the part across the world's `up`. Its rise or fall is kept."""
        up = AXES["xyz".index(self._world.up if self._world else "y")]
        self._clamp(self.velocity.reject(up), max_speed)

    def _clamp(self, part: Vec3, max_speed: float) -> None:
        most = check.distance(max_speed, "max_speed")
        if (speed := part.length()) > most:
            self.velocity = (self.velocity - part) + part * (most / speed)

    def point_velocity(self, point: VecLike) -> Vec3:
        """The velocity of the part of it that is at a point in the world."""
        return Vec3(*self._kernel.velocity_at(self._slot, check.vector(point, "point")))

    def point_to_world(self, point: VecLike) -> Vec3:
        return self._convert(point, "point", False)

    def point_to_local(self, point: VecLike) -> Vec3:
        return self._convert(point, "point", True)

    def vector_to_world(self, vector: VecLike) -> Vec3:
        """Turn a direction, force or velocity from the body's axes to the world's."""
        return self._convert(vector, "vector", False)

    def vector_to_local(self, vector: VecLike) -> Vec3:
        return self._convert(vector, "vector", True)

    def _convert(self, value: VecLike, what: str, inwards: bool) -> Vec3:
        given = check.vector(value, what, check.LARGEST_LOAD)
        return Vec3(*self._kernel.convert(self._slot, given, what == "point", inwards))
