"""`Driver`: a vehicle's throttle, steering and brake."""

from collections.abc import Callable

from .._base import checks as check
from .._world.kernel_behavior import Synced
from .checks import positive


def _check_signed(value: object, what: str) -> float:
    return check.number(value, what, -1, 1)


class Driver:
    """While `enabled`, it sets the angle and the forces of its vehicle's wheels before each step.

    Give it as `Vehicle(wheels, driver=Driver())`, and set its controls on `vehicle.driver`. Steered
    wheels turn about one point, and forces are shared by load.

    `Driver` takes these, with their defaults:

    - `throttle`, `steering`, `brake` (0): From -1 to 1, with left positive; the brake from 0 to 1.
    - `acceleration`, `top_speed` (4, 40): In m/s² from rest. It falls with the square of the speed,
      to 0 at the top speed.
    - `braking`, `steering_lock` (9, 0.6): In m/s², and in radians.
    - `is_assisted` (False): For a player's keys: reverse brakes first, the steering turns gradually
      and within the tyres' grip, and a standing vehicle holds its brakes.
    - `enabled` (True): When off, it leaves the wheels to you.
    """

    top_speed = Synced(positive)
    acceleration = Synced(check.not_negative)
    braking = Synced(check.not_negative)
    steering_lock = Synced(lambda value, what: check.number(value, what, 0, 1.571))
    throttle = Synced(_check_signed)
    steering = Synced(_check_signed)
    brake = Synced(check.fraction)
    is_assisted = Synced(check.flag)
    enabled = Synced(check.flag)

    def __init__(
        self,
        *,
        top_speed: float = 40.0,
        acceleration: float = 4.0,
        braking: float = 9.0,
        steering_lock: float = 0.6,
        throttle: float = 0.0,
        steering: float = 0.0,
        brake: float = 0.0,
        is_assisted: bool = False,
        enabled: bool = True,
    ) -> None:
        self._handle: Callable[[str, object], None] | None = None  # its vehicle's `_send`
        self.top_speed, self.acceleration, self.braking = top_speed, acceleration, braking
        self.steering_lock, self.is_assisted, self.enabled = steering_lock, is_assisted, enabled
        self.throttle, self.steering, self.brake = throttle, steering, brake

    def _send(self, name: str, value: object) -> None:
        if self._handle:
            self._handle("driver", {name: value})


def connect_driver(driver: Driver, send: Callable[[str, object], None]) -> None:
    driver._handle = send
