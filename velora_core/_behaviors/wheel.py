"""One wheel of a vehicle."""

from typing import Any

from .._base import checks as check
from .._base.setting import Setting
from .._base.vectors import Vec3
from .._world.collider import Collider
from .checks import at_least_zero, positive

# Indices into a wheel's state, which is kept between steps. Its forces are along the ground's
# normal, forwards and sideways.
COMPRESSION, SPIN, SPIN_SPEED, SLIDING, ON_BODY = range(5)
FORCES, GROUND_VELOCITY, POINT, NORMAL = (slice(first, first + 3) for first in (5, 8, 11, 14))
STATE_SIZE = 17


def _check_force(value: object, what: str) -> float:
    return check.number(value, what, -1e15, 1e15)


class WheelHandle:
    """What a vehicle keeps in each of its wheels."""

    def __init__(self) -> None:
        self.state = [0.0] * STATE_SIZE
        self.ground: Collider | None = None
        self.has_vehicle = False


class Wheel:
    """A wheel that hangs from `mount`, in the chassis's frame, by up to `suspension_length`.

    `steer_angle` is positive to the left. `brake_force` is the most that the brake can hold.
    """

    mount = Setting(check.vector)
    radius = Setting(positive)
    suspension_length = Setting(positive)
    spring_stiffness = Setting(positive)
    spring_damping = Setting(at_least_zero)
    grip = Setting(at_least_zero)
    rolling_resistance = Setting(at_least_zero)
    cornering_stiffness = Setting(positive)
    steer_angle = Setting(check.number)
    drive_force = Setting(_check_force)
    brake_force = Setting(at_least_zero)

    def __init__(
        self,
        mount: Any,
        radius: float,
        suspension_length: float,
        spring_stiffness: float,
        spring_damping: float,
        *,
        grip: float = 1.0,
        rolling_resistance: float = 0.015,
        cornering_stiffness: float = 20.0,
        steer_angle: float = 0.0,
        drive_force: float = 0.0,
        brake_force: float = 0.0,
    ) -> None:
        self.mount, self.radius, self.suspension_length = mount, radius, suspension_length
        self.spring_stiffness, self.spring_damping = spring_stiffness, spring_damping
        self.grip, self.rolling_resistance = grip, rolling_resistance
        self.cornering_stiffness = cornering_stiffness
        self.steer_angle, self.drive_force, self.brake_force = steer_angle, drive_force, brake_force
        self._handle = WheelHandle()

    @property
    def ground(self) -> Collider | None:
        """The collider that it stood on in the last step."""
        return self._handle.ground

    @property
    def on_ground(self) -> bool:
        return any(self._handle.state[NORMAL])

    @property
    def contact_point(self) -> Vec3 | None:
        return Vec3(*self._handle.state[POINT]) if self.on_ground else None

    @property
    def contact_normal(self) -> Vec3 | None:
        return Vec3(*self._handle.state[NORMAL]) if self.on_ground else None

    @property
    def compression(self) -> float:
        """How far its suspension is compressed from full extension."""
        return self._handle.state[COMPRESSION]

    @property
    def load(self) -> float:
        """The force with which it presses on the ground."""
        return self._handle.state[FORCES.start]

    @property
    def sliding(self) -> bool:
        return bool(self._handle.state[SLIDING])

    @property
    def spin_angle(self) -> float:
        """How far it has rolled forwards, in radians."""
        return self._handle.state[SPIN]

    @property
    def spin_speed(self) -> float:
        return self._handle.state[SPIN_SPEED]
