"""The pose, velocity and forces of `RigidBody`, which the kernel holds."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._base import checks as check
from .._base.vectors import AXES, ZERO, Quat, QuatLike, Vec3, VecLike
from .._errors import InvalidValueError
from .body_handle import BodyHandle

if TYPE_CHECKING:
    from ..kernel.bindings.simulation import Simulation
    from .world import World


class BodyMotion:
    _handle: BodyHandle

    @property
    def world(self) -> World | None:
        context = self._handle.context
        return context.world if context else None

    @property
    def position(self) -> Vec3:
        return Vec3(*self._kernel.pose(self._handle.slot)[0])

    @position.setter
    def position(self, value: VecLike) -> None:
        self.set_pose(value)

    @property
    def rotation(self) -> Quat:
        return Quat(*self._kernel.pose(self._handle.slot)[1])

    @rotation.setter
    def rotation(self, value: QuatLike) -> None:
        self.set_pose(self.position, check.rotation(value, "rotation"))

    @property
    def center_of_mass(self) -> Vec3:
        """Its centre of mass, in the world."""
        return Vec3(*self._kernel.center(self._handle.slot))

    @property
    def velocity(self) -> Vec3:
        return Vec3(*self._kernel.velocities(self._handle.slot)[0])

    @velocity.setter
    def velocity(self, value: VecLike) -> None:
        self._kernel.set_velocities(
            self._handle.slot, check.vector(value, "velocity"), self.angular_velocity
        )

    @property
    def angular_velocity(self) -> Vec3:
        """In radians a second, about the world's axes."""
        return Vec3(*self._kernel.velocities(self._handle.slot)[1])

    @angular_velocity.setter
    def angular_velocity(self, value: VecLike) -> None:
        self._kernel.set_velocities(
            self._handle.slot, self.velocity, check.vector(value, "angular_velocity")
        )

    @property
    def angular_momentum(self) -> Vec3:
        """About the centre of mass, in the world's axes."""
        spin = self.rotation.inverse().rotate(self.angular_velocity)
        return self.rotation.rotate([row.dot(spin) for row in self._handle.mass.inertia])

    @property
    def kinetic_energy(self) -> float:
        moving = self._handle.mass.mass * self.velocity.dot(self.velocity)
        return (moving + self.angular_momentum.dot(self.angular_velocity)) / 2

    @property
    def is_sleeping(self) -> bool:
        return self._kernel.is_sleeping(self._handle.slot)

    def sleep(self) -> None:
        """Stop a dynamic body where it is, until something disturbs it."""
        self._handle.sleep()

    def wake_up(self) -> None:
        self._kernel.set_sleeping(self._handle.slot, False)

    def set_pose(self, position: VecLike, rotation: QuatLike | None = None) -> None:
        """Teleport it. Nothing on the way is hit, and its velocity is kept."""
        self._kernel.set_pose(self._handle.slot, *self._pose_from(position, rotation))

    def move_to(self, position: VecLike, rotation: QuatLike | None = None) -> None:
        """Move a kinematic body there over the next `step` or `step_once`, pushing others.

        Called by a hook or a listener, it takes one fixed step.
        """
        context = self._handle.context
        in_one_step = context is not None and context.is_stepping
        if not self._kernel.aim(
            self._handle.slot, *self._pose_from(position, rotation), in_one_step
        ):
            raise InvalidValueError(f"move_to needs a kinematic body, and {self!r} is not one")

    def _pose_from(self, position: VecLike, rotation: QuatLike | None) -> tuple[Vec3, Quat]:
        turn = self.rotation if rotation is None else check.rotation(rotation, "rotation")
        return check.vector(position, "position"), turn

    def interpolated(self, alpha: float) -> Vec3:
        """The position to draw: `alpha` of the way through the last step. Pass `world.alpha`."""
        return Vec3(
            *self._kernel.pose_between(self._handle.slot, check.fraction(alpha, "alpha"))[0]
        )

    def interpolated_rotation(self, alpha: float) -> Quat:
        """The rotation to draw, which goes with `interpolated`."""
        return Quat(
            *self._kernel.pose_between(self._handle.slot, check.fraction(alpha, "alpha"))[1]
        )

    def apply_force(self, force: VecLike, point: VecLike | None = None) -> None:
        """Push during the next step, at a point in the world or else at the centre of mass."""
        self._kernel.push(self._handle.slot, *self._load(force, "force", point), False)

    def apply_impulse(self, impulse: VecLike, point: VecLike | None = None) -> None:
        """Change the momentum at once, at a point in the world or else at the centre of mass."""
        self._kernel.push(self._handle.slot, *self._load(impulse, "impulse", point), True)

    def apply_torque(self, torque: VecLike) -> None:
        """Apply a torque during the next step, about the world's axes."""
        self._kernel.push(self._handle.slot, ZERO, self._load(torque, "torque", None)[0], False)

    def apply_angular_impulse(self, impulse: VecLike) -> None:
        self._kernel.push(self._handle.slot, ZERO, self._load(impulse, "impulse", None)[0], True)

    def _load(self, value: VecLike, what: str, point: VecLike | None) -> tuple[Vec3, Vec3]:
        """The checked force or impulse, and its moment about the centre of mass."""
        load = check.vector(value, what, check.LARGEST_LOAD)
        if point is None:
            return load, ZERO
        return load, (check.vector(point, "point") - self.center_of_mass).cross(load)

    def clamp_speed(self, max_speed: float) -> None:
        """Slow it to `max_speed` now, if it is faster, keeping its direction."""
        self._clamp(self.velocity, max_speed)

    def clamp_horizontal_speed(self, max_speed: float) -> None:
        """As `clamp_speed`, for the velocity perpendicular to the world's `up` only."""
        up = AXES["xyz".index(self.world.up if self.world else "y")]
        self._clamp(self.velocity.reject(up), max_speed)

    def _clamp(self, part: Vec3, max_speed: float) -> None:
        most = check.distance(max_speed, "max_speed")
        if (speed := part.length()) > most:
            self.velocity = (self.velocity - part) + part * (most / speed)

    def point_velocity(self, point: VecLike) -> Vec3:
        """The velocity of the body's material at a point in the world."""
        return Vec3(*self._kernel.velocity_at(self._handle.slot, check.vector(point, "point")))

    def point_to_world(self, point: VecLike) -> Vec3:
        return self._convert(point, "point", False)

    def point_to_local(self, point: VecLike) -> Vec3:
        return self._convert(point, "point", True)

    def vector_to_world(self, vector: VecLike) -> Vec3:
        """Turn a direction, force or velocity from the body's axes to the world's."""
        return self._convert(vector, "vector", False)

    def vector_to_local(self, vector: VecLike) -> Vec3:
        return self._convert(vector, "vector", True)

    def _convert(self, value: VecLike, what: str, to_local: bool) -> Vec3:
        given = check.vector(value, what, check.LARGEST_LOAD)
        return Vec3(*self._kernel.convert(self._handle.slot, given, what == "point", to_local))

    @property
    def _kernel(self) -> Simulation:
        context = self._handle.context
        return context.simulation if context else self._handle.live_simulation()
