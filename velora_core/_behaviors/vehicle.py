"""A ray-cast vehicle: suspension, tyres, steering, drive and brakes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from .._base import checks as check
from .._base.vectors import Quat, Vec3
from .._errors import InvalidValueError
from .._geometry.results import ColliderPose
from .._world.body import RigidBody
from .._world.handle import handle_of
from .._world.kernel_behavior import (
    VEHICLE,
    Binding,
    Record,
    StatefulBehavior,
    Synced,
    settings_of,
    state_record,
)
from ..kernel.bindings import behaviors as kernel
from .checks import direction, one_of, require_not_parallel
from .driver import Driver, connect_driver
from .wheel import Wheel, WheelHandle, mount_wheel


class Vehicle(StatefulBehavior):
    """Carries its body on wheels. `up` and `forward` are in the body's frame.

    `lean` is the fraction of the true roll moment in a corner that is applied. Less keeps a tall
    car upright.

    >>> from velora_core import BoxCollider, PlaneCollider, RigidBody, Vehicle, Wheel, World
    >>> world = World()
    >>> _ = world.add(PlaneCollider())
    >>> chassis = world.add(
    ...     RigidBody(collider=BoxCollider(1.75, 0.7, 4.1), mass=1200, position=(0, 0.8, 0))
    ... )
    >>> mounts = [(x, -0.2, z) for z in (1.3, -1.3) for x in (0.8, -0.8)]
    >>> wheels = [Wheel(mount, 0.32, 0.35, 30_000, 2400) for mount in mounts]
    >>> car = chassis.add_behavior(Vehicle(wheels, up=(0, 1, 0), forward=(0, 0, 1)))
    >>> for wheel in wheels[2:]:
    ...     wheel.drive_force = 1500
    >>> for _ in range(120):
    ...     world.step_once()
    >>> 2.3 < car.speed < 2.4
    True
    >>> position, rotation = car.wheel_pose(wheels[0])  # where to draw it
    """

    _kind = VEHICLE
    up = Synced(direction)
    forward = Synced(direction)
    lean = Synced(check.fraction)

    def __init__(
        self,
        wheels: Iterable[Wheel],
        *,
        up: Any = (0.0, 1.0, 0.0),
        forward: Any = (0.0, 0.0, 1.0),
        lean: float = 1.0,
        driver: Driver | None = None,
    ) -> None:
        super().__init__()
        given = wheels if isinstance(wheels, Iterable) else [wheels]
        self._wheels = tuple[Wheel, ...](one_of(Wheel)(each, "Each of wheels") for each in given)
        if len(set(self._wheels)) < len(self._wheels) or any(map(handle_of, self._wheels)):
            raise InvalidValueError("A wheel is listed twice, or is already on another vehicle")
        self._driver: Driver | None = one_of(Driver, type(None))(driver, "driver")
        if driver and handle_of(driver):
            raise InvalidValueError("The driver is already on another vehicle")
        self.up, self.forward, self.lean = up, forward, lean
        require_not_parallel(self.up, self.forward, "up and forward")
        self._binding()
        for index, wheel in enumerate(self._wheels):
            mount_wheel(wheel, WheelHandle(self._binding, index))
        if driver:
            connect_driver(driver, self._send)

    @property
    def wheels(self) -> tuple[Wheel, ...]:
        return self._wheels

    @property
    def driver(self) -> Driver | None:
        return self._driver

    @property
    def speed(self) -> float:
        """Its speed along `forward`, which is negative in reverse."""
        return self._chassis.velocity.dot(self._chassis.vector_to_world(self.forward))

    def wheel_pose(self, wheel: Wheel) -> ColliderPose:
        """Where to draw a wheel: its centre, and the chassis's rotation with its steer and spin."""
        if wheel not in self._wheels:
            raise InvalidValueError("That wheel is not one of this vehicle's")
        body, index = self._chassis, self._wheels.index(wheel)
        position, rotation = kernel.place_wheel(
            *self._binding(), index, body.position, body.rotation
        )
        return ColliderPose(Vec3(*position), Quat(*rotation))

    @property
    def _chassis(self) -> RigidBody:
        if self._body is None:
            raise InvalidValueError("The vehicle is on no body; give it to add_behavior first")
        return self._body

    def _read_state(self, binding: Binding) -> Record:
        *history, steering = kernel.state(*binding)
        wheels = []
        for index, wheel in enumerate(self._wheels):
            vars(wheel).update(kernel.wheel_controls(*binding, index))
            wheels.append(state_record(kernel.wheel_state(*binding, index)))
        return state_record(history) | {"wheels": wheels, "driver": state_record([steering])}

    def _record(self) -> Record:
        state = self._state()
        states = state.get("wheels") or [{}] * len(self._wheels)
        wheels = [settings_of(wheel) | own for wheel, own in zip(self._wheels, states, strict=True)]
        driver = self._driver and settings_of(self._driver) | state.get("driver", {})
        return state | self._settings() | {"wheels": wheels, "driver": driver}


def vehicle_record(vehicle: Vehicle) -> Record:
    """Its settings and its state, with those of its wheels and its driver."""
    return vehicle._record()
