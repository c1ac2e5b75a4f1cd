"""A ray-cast vehicle: suspension, tyres, steering, drive and brakes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import Any

import numpy as np

from .._base import checks as check
from .._base.array_math import Array, cross, dot, sine_and_cosine, solve, times, unit
from .._base.setting import Setting
from .._base.vectors import Quat
from .._errors import InvalidValueError
from .._geometry.results import ColliderPose
from .._world.body import RigidBody
from .._world.handle import handle_of
from .._world.world import World
from .batch import Batch, StatefulBehavior, history_of, jacobian_rows
from .checks import direction, one_of, require_not_parallel
from .tyre_solver import WheelSettings, impulses
from .wheel import (
    COMPRESSION,
    FORCES,
    GROUND_VELOCITY,
    NORMAL,
    ON_BODY,
    POINT,
    SLIDING,
    SPIN,
    SPIN_SPEED,
    Wheel,
)
from .wheel_rays import Ground

_SETTINGS_OF = itemgetter(*WheelSettings._fields)
# In 1/s: the rates at which a wheel in the air loses its spin, and extends its suspension.
_SPIN_DRAG, _EXTENSION_RATE = 0.5, 30.0
# In rad/s: the extra spin that is shown for a wheel that is driven beyond its grip.
_WHEELSPIN = 15.0


class Vehicle(StatefulBehavior):
    """Carries its body on wheels. `up` and `forward` are in the body's frame.

    `lean` is the fraction of the true roll moment in a corner that is applied. Less keeps a tall
    car upright.
    """

    up = Setting(direction)
    forward = Setting(direction)
    lean = Setting(lambda value, what: check.number(value, what, 0, 1))

    def __init__(
        self,
        wheels: Iterable[Wheel],
        *,
        up: Any = (0.0, 1.0, 0.0),
        forward: Any = (0.0, 0.0, 1.0),
        lean: float = 1.0,
    ) -> None:
        given = wheels if isinstance(wheels, Iterable) else [wheels]
        self._wheels = tuple[Wheel, ...](one_of(Wheel)(each, "Each of wheels") for each in given)
        if not self._wheels:
            raise InvalidValueError("A vehicle needs at least one wheel")
        if len(set(self._wheels)) < len(self._wheels) or any(
            handle_of(w).has_vehicle for w in self._wheels
        ):
            raise InvalidValueError("A wheel is listed twice, or is already on another vehicle")
        self.up, self.forward, self.lean = up, forward, lean
        require_not_parallel(self.up, self.forward, "up and forward")
        super().__init__()
        for wheel in self._wheels:
            handle_of(wheel).has_vehicle = True

    @property
    def wheels(self) -> tuple[Wheel, ...]:
        return self._wheels

    @property
    def speed(self) -> float:
        """Its speed along `forward`, which is negative in reverse."""
        return self._chassis.velocity.dot(self._chassis.vector_to_world(self.forward))

    def wheel_pose(self, wheel: Wheel) -> ColliderPose:
        """Where to draw a wheel: its centre, and the chassis's rotation with its steer and spin."""
        body, hanging = self._chassis, wheel.suspension_length - wheel.compression
        spin = Quat.from_axis_angle(self.up.cross(self.forward), wheel.spin_angle)
        turn = body.rotation * Quat.from_axis_angle(self.up, wheel.steer_angle) * spin
        return ColliderPose(body.point_to_world(wheel.mount - self.up * hanging), turn)

    @property
    def _chassis(self) -> RigidBody:
        if self._body is None:
            raise InvalidValueError("The vehicle is on no body; give it to add_behavior first")
        return self._body

    def fixed_update(self, body: RigidBody, dt: float, world: World) -> None:
        self.fixed_update_many([(body, self)], dt, world)

    @staticmethod
    def fixed_update_many(
        pairs: Sequence[tuple[RigidBody, Vehicle]], dt: float, world: World
    ) -> None:
        alike: dict[int, list[Vehicle]] = {}
        for _, vehicle in pairs:
            alike.setdefault(len(vehicle.wheels), []).append(vehicle)
        for vehicles in alike.values():
            _drive(vehicles, dt, world)


def _drive(vehicles: list[Vehicle], dt: float, world: World) -> None:
    """Steps vehicles that have the same number of wheels.

    Arrays are indexed by vehicle, by wheel, and then by direction: normal, forwards and sideways.
    """
    bodies, count = [each._chassis for each in vehicles], len(vehicles)
    wheels = [wheel for each in vehicles for wheel in each.wheels]
    batch = Batch(world, bodies, [history_of(each) for each in vehicles], dt)
    table = np.array([(*w.mount, *_SETTINGS_OF(vars(w)), *handle_of(w).state) for w in wheels])
    mounts, settings, state = np.split(
        table.reshape(count, -1, table.shape[1]), [3, 3 + len(WheelSettings._fields)], axis=2
    )
    tuning = WheelSettings(*settings.transpose(2, 0, 1))
    frames = np.array([(*each.up, *each.forward, each.lean) for each in vehicles])
    up, forward = (dot(batch.matrices, frames[:, None, first : first + 3]) for first in (0, 3))
    starts = batch.origins[:, None] + dot(batch.matrices[:, None], mounts[:, :, None])
    reaches = tuning.suspension_length + tuning.radius
    ground = Ground(world, bodies, starts, up, reaches)

    left = unit(cross(up, forward))
    sines, cosines = sine_and_cosine(tuning.steer_angle[..., None])
    axles = left[:, None] * cosines - cross(left, up)[:, None] * sines
    ahead = unit(cross(axles, ground.normals))
    directions = np.stack([ground.normals, ahead, cross(ground.normals, ahead)], axis=2)
    arms = np.repeat((ground.points - batch.centers[:, None])[:, :, None], 3, axis=2)
    below = dot(arms[:, :, 2], up[:, None]) * (1 - frames[:, 6:])
    arms[:, :, 2] -= up[:, None] * below[..., None]
    rows = jacobian_rows(arms, directions).reshape(count, -1, 6)

    shape = directions.shape[:-1]
    right = np.concatenate([rows, dt * batch.expected[:, None]], axis=1).swapaxes(1, 2)
    responses = solve(batch.inertias, right).swapaxes(1, 2)
    coupling = (rows[:, :, None] * responses[:, None, :-1]).sum(axis=3)
    now = times(rows, batch.motions).reshape(shape) - dot(directions, ground.velocities[:, :, None])
    # Moving ground is assumed to keep the last step's acceleration. The solver adds its response to
    # any change of the tyre forces.
    was_there = (state[..., ON_BODY] * ground.on_body)[..., None]
    gain = (ground.velocities - state[..., GROUND_VELOCITY]) * was_there
    free = now + times(rows, responses[:, -1]).reshape(shape) - dot(directions, gain[:, :, None])
    compression = reaches - ground.distances
    before = state[..., FORCES] * (dt * ground.is_hit[..., None])
    found, speeds, is_sliding = impulses(
        tuning, compression, now, free, coupling, ground.inverse_masses(directions), before, dt
    )

    forces = found / dt
    is_driven = (tuning.drive_force != 0).any(axis=1)
    loads = times(rows.swapaxes(1, 2), forces.reshape(count, -1))
    is_parked = ~is_driven & ground.is_at_rest.all(axis=1) & ground.is_hit.any(axis=1)
    must_wake = (is_driven | ~ground.is_at_rest.all(axis=1)) & ground.is_hit.any(axis=1)
    reactions = -(directions * forces[..., None]).sum(axis=2) * batch.is_dynamic[:, None, None]
    ground.push(reactions, ~batch.is_still)
    batch.apply(loads, may_rest=is_parked, must_wake=must_wake)

    is_free = (batch.is_dynamic & ~batch.asleep)[:, None, None]
    state[..., FORCES], state[..., SLIDING] = forces, is_sliding
    _update_wheel_states(state, tuning, ground, compression, np.where(is_free, speeds, now), dt)
    colliders = (collider for row in ground.colliders for collider in row)
    kept = state.reshape(len(wheels), -1).tolist()
    for wheel, values, collider in zip(wheels, kept, colliders, strict=True):
        handle_of(wheel).state, handle_of(wheel).ground = values, collider


def _update_wheel_states(
    state: Array,
    tuning: WheelSettings,
    ground: Ground,
    compression: Array,
    speeds: Array,
    dt: float,
) -> None:
    """Stores each wheel's compression, spin and contact as they will be after the step."""
    pressed = np.clip(compression - speeds[..., 0] * dt, 0, tuning.suspension_length)
    hanging = state[..., COMPRESSION] / (1 + _EXTENSION_RATE * dt)
    state[..., COMPRESSION] = np.where(ground.is_hit, pressed, hanging)
    rolling = speeds[..., 1] / tuning.radius
    spin = np.where(ground.is_hit, rolling, state[..., SPIN_SPEED] / (1 + _SPIN_DRAG * dt))
    grip, drive = tuning.grip * state[..., FORCES.start], tuning.drive_force
    is_spun = ground.is_hit & (np.abs(drive) - tuning.brake_force > grip)
    is_locked = tuning.brake_force - np.abs(drive) > grip
    state[..., SPIN_SPEED] = (spin + is_spun * np.sign(drive) * _WHEELSPIN) * ~is_locked
    state[..., SPIN] += state[..., SPIN_SPEED] * dt
    state[..., ON_BODY], state[..., GROUND_VELOCITY] = ground.on_body, ground.velocities
    state[..., POINT], state[..., NORMAL] = ground.points, ground.normals
