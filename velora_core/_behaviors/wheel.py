"""One wheel of a vehicle."""

from collections.abc import Callable
from typing import Any

from .._base import checks as check
from .._base.keywords import advises_on_keywords
from .._base.setting import Setting
from .._base.vectors import Vec3
from .._world.collider import Collider
from .._world.kernel_behavior import Binding, Synced
from ..kernel.bindings import behaviors as kernel
from .checks import at_least_zero, positive

# Indices into the kernel's `WheelState`.
_COMPRESSION, _SPIN, _SPIN_SPEED, _SLIDING, _LOAD = 0, 1, 2, 3, 5
_POINT, _NORMAL, _STATE_SIZE = slice(11, 14), slice(14, 17), 17


def _check_force(value: object, what: str) -> float:
    return check.number(value, what, -1e15, 1e15)


class WheelHandle:
    """Where its vehicle has it."""

    def __init__(self, binding: Callable[[], Binding], index: int) -> None:
        self.binding, self.index = binding, index

    def state(self) -> list[float]:
        return kernel.wheel_state(*self.binding(), self.index)


class _Control(Synced[float]):
    """A setting that a `Driver` sets too, so the kernel has its present value."""

    def __get__(self, instance: Any, owner: type | None = None) -> float:
        if instance is None:
            return self  # type: ignore[return-value]
        handle: WheelHandle | None = vars(instance).get("_handle")
        if handle:
            vars(instance).update(kernel.wheel_controls(*handle.binding(), handle.index))
        return float(vars(instance)[self._name])

    def __set__(self, instance: Any, value: object) -> None:
        vars(instance)[self._name] = checked = self._check(value, self._name)
        instance._send(self._name, checked)


@advises_on_keywords()
class Wheel:
    """A wheel that hangs from `mount`, in the chassis's frame, by up to `suspension_length`.

    `Wheel` takes these, with their defaults:

    - `mount`, `radius`, `suspension_length`: Its centre hangs up to that far below the mount. A
      bump stop ends the travel.
    - `spring_stiffness`, `spring_damping`: N/m and N s/m.
    - `grip` (1): The tyre's force is at most this times its load, whatever the ground's friction.
    - `rolling_resistance` (0.015): A share of the load.
    - `cornering_stiffness` (20): Sideways force, in loads for each radian of slip. A tyre at rest
      does not creep.
    - `steer_angle`, `drive_force`, `brake_force` (0): Radians to the left, and newtons. A brake
      never reverses its wheel.
    - `is_steered`, `is_driven`, `id` (False, True, None): For a driver; and a name by which a game
      finds the wheel's model.

    A wheel reports `on_ground`, `ground`, `contact_point`, `contact_normal`, `compression`, `load`,
    `sliding`, `spin_angle` and `spin_speed`. To vary grip by surface, set it from `ground`. The
    vehicle's `lean`, 1 by default, is the share of a corner's tipping moment that acts.

    A wheel is one ray, so nothing hits it from the side, and it meets a kerb only under its centre.
    The ground takes the reaction. The ray skips triggers, what the chassis does not collide with,
    what it starts inside, faces over 70° from `up`, and dynamic bodies under a thousandth of the
    chassis's mass.
    """

    mount = Synced(check.vector)
    radius = Synced(positive)
    suspension_length = Synced(positive)
    spring_stiffness = Synced(positive)
    spring_damping = Synced(at_least_zero)
    grip = Synced(at_least_zero)
    rolling_resistance = Synced(at_least_zero)
    cornering_stiffness = Synced(positive)
    steer_angle = _Control(check.number)
    drive_force = _Control(_check_force)
    brake_force = _Control(at_least_zero)
    is_steered = Synced(check.flag)
    is_driven = Synced(check.flag)
    id = Setting(check.text)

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
        is_steered: bool = False,
        is_driven: bool = True,
        id: str | None = None,
    ) -> None:
        self._handle: WheelHandle | None = None
        self.mount, self.radius, self.suspension_length = mount, radius, suspension_length
        self.spring_stiffness, self.spring_damping = spring_stiffness, spring_damping
        self.grip, self.rolling_resistance = grip, rolling_resistance
        self.cornering_stiffness = cornering_stiffness
        self.steer_angle, self.drive_force, self.brake_force = steer_angle, drive_force, brake_force
        self.is_steered, self.is_driven, self.id = is_steered, is_driven, id

    @property
    def ground(self) -> Collider | None:
        """The collider that it stood on in the last step."""
        if (handle := self._handle) is None:
            return None
        found: Collider | None = kernel.wheel_ground(*handle.binding(), handle.index)
        return found

    @property
    def on_ground(self) -> bool:
        return any(self._state()[_NORMAL])

    @property
    def contact_point(self) -> Vec3 | None:
        return Vec3(*self._state()[_POINT]) if self.on_ground else None

    @property
    def contact_normal(self) -> Vec3 | None:
        return Vec3(*self._state()[_NORMAL]) if self.on_ground else None

    @property
    def compression(self) -> float:
        """How far its suspension is compressed from full extension."""
        return self._state()[_COMPRESSION]

    @property
    def load(self) -> float:
        """The force with which it presses on the ground."""
        return self._state()[_LOAD]

    @property
    def sliding(self) -> bool:
        return bool(self._state()[_SLIDING])

    @property
    def spin_angle(self) -> float:
        """How far it has rolled forwards, in radians."""
        return self._state()[_SPIN]

    @property
    def spin_speed(self) -> float:
        return self._state()[_SPIN_SPEED]

    def _state(self) -> list[float]:
        return self._handle.state() if self._handle else [0.0] * _STATE_SIZE

    def _send(self, name: str, value: object) -> None:
        if handle := self._handle:
            kernel.edit_vehicle_wheel(*handle.binding(), handle.index, {name: value})


def mount_wheel(wheel: Wheel, handle: WheelHandle) -> None:
    wheel._handle = handle
