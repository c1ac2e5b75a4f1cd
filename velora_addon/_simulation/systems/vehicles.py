"""Gives chassis their wheels, and turns throttle, steering and brake into wheel forces."""

import math

import numpy as np

import velora_core as core

from ..._model.behaviors import Vehicle
from ..._model.description import at_step
from ..._model.gravity import EARTH_GRAVITY
from ..._model.problems import Problem
from .base import Context, LevelSystem, StepTime

# Each wheel's spring is sized for at least this fraction of an even share of the weight.
_MIN_LOAD = 0.1


class VehicleSystem(LevelSystem):
    def __init__(self, context: Context) -> None:
        behaviors, gravity = context.description.behaviors, context.world.gravity.length()
        self.controllers: dict[int, VehicleController] = {}  # by the chassis's key
        if not behaviors.vehicles:
            return
        bodies, wheel_keys = context.dynamic_bodies(), behaviors.wheel_keys
        placeholders = {body.key: rigid for body, rigid in context.pairs if body.key in wheel_keys}
        for data in (each for each in behaviors.vehicles if each.body in bodies):
            body, rigid = bodies[data.body]
            try:
                controller = self.controllers[data.body] = VehicleController(data, rigid, gravity)
            except core.VeloraError as error:
                context.report_refusal(body.name, error)
                continue
            controller.set_placeholders(placeholders)
            if not controller.is_balanced:
                cause = "Its wheels do not surround its centre of mass, so it will tip over."
                fix = "Give it three or more wheels, further apart."
                context.problems.append(Problem("WARNING", (body.name,), cause, fix))

    def pre_step(self, time: StepTime) -> None:
        for controller in self.controllers.values():
            controller.play_keys(time.row)

    def post_step(self) -> None:
        for controller in self.controllers.values():
            controller.pose_wheels()


class VehicleController:
    def __init__(self, data: Vehicle, chassis: core.RigidBody, gravity: float) -> None:
        """Add a vehicle to the chassis, with springs that hold it at the height it was modelled at.

        The wheel loads are the least-squares solution of static balance. For a wheel that carries
        the mass m, the stiffness is k = m g / sag and the damping is 2 ratio sqrt(k m).
        """
        self.data, self.chassis, tuning = data, chassis, data.tuning
        self.is_played = False  # if the player drives it, its keyed controls are ignored
        self.gravity = (gravity * abs(chassis.gravity_scale)) or EARTH_GRAVITY
        centers = np.array([spec.center for spec in data.wheels]) - chassis.mass_properties.center
        ahead, left = centers @ data.forward, centers @ np.cross(data.up, data.forward)
        size = max(np.ptp(ahead), np.ptp(left), *(spec.radius for spec in data.wheels))
        balance = np.array([np.ones(len(ahead)), ahead / size, left / size])
        shares = np.linalg.lstsq(balance, np.array([1.0, 0, 0]), rcond=1e-3)[0]
        self.is_balanced = bool(np.linalg.matrix_rank(balance, 1e-2) == 3 and shares.min() > -0.1)
        shares = np.maximum(shares, _MIN_LOAD / len(shares))
        self._shares: list[float] = (shares / shares.sum()).tolist()

        wheels = []
        for spec, share in zip(data.wheels, self._shares, strict=True):
            travel, mass = tuning["travel"] * spec.radius, share * chassis.mass
            sag = tuning["sag"] * travel
            stiffness = mass * self.gravity / sag
            damping = 2 * tuning["damping"] * math.sqrt(stiffness * mass)
            mount = spec.center + data.up * (travel - sag)
            wheels.append(
                core.Wheel(mount, spec.radius, travel, stiffness, damping, grip=tuning["grip"])
            )
        self.vehicle = chassis.add_behavior(
            core.Vehicle(wheels, up=data.up, forward=data.forward, lean=tuning["lean"])
        )

        is_front = ahead > (ahead.max() + ahead.min()) / 2 + 0.1 * size
        modes = np.array([spec.steering for spec in data.wheels])
        steers = (modes == "STEERED") | ((modes == "AUTO") & is_front)
        # Ackermann steering: all wheels turn about one point on the axle line of the unsteered
        # wheels.
        offsets = (ahead - (ahead if steers.all() else ahead[~steers]).mean()) * steers
        self.wheelbase = float(np.abs(offsets).max()) or float(size)
        self._places = np.column_stack([offsets, left - left.mean()]).tolist()
        self._shown: list[tuple[core.RigidBody, core.Wheel, core.Vec3, core.Quat]] = []
        self.play_keys(0)

    def set_placeholders(self, placeholders: dict[int, core.RigidBody]) -> None:
        """Register the wheels' placeholder bodies, indexed by key, for `pose_wheels` to move."""
        unturn = self.chassis.rotation.inverse()
        for spec, wheel in zip(self.data.wheels, self.vehicle.wheels, strict=True):
            if (rigid := placeholders.get(spec.key)) is not None:
                offset = self.chassis.point_to_local(rigid.position) - spec.center
                self._shown.append((rigid, wheel, offset, unturn * rigid.rotation))

    def play_keys(self, row: int) -> None:
        if not self.is_played:
            self.control(*at_step(self.data.controls, row).tolist())

    def control(self, throttle: float, steering: float, brake: float) -> None:
        tuning, wheels, mass = self.data.tuning, self.vehicle.wheels, self.chassis.mass
        speed_ratio = max(self.vehicle.speed * math.copysign(1, throttle), 0) / tuning["top_speed"]
        push = throttle * mass * tuning["acceleration"] * max(1 - speed_ratio * speed_ratio, 0)
        curvature = math.tan(steering * tuning["steering_lock"]) / self.wheelbase
        # Distribute drive and brake forces by wheel load, so that a lightly loaded wheel does not
        # spin or lock first.
        loads = [
            wheel.load + 0.01 * share * mass * self.gravity
            for wheel, share in zip(wheels, self._shares, strict=True)
        ]
        driven = [load * spec.is_driven for load, spec in zip(loads, self.data.wheels, strict=True)]
        for wheel, load, part, (ahead, left) in zip(
            wheels, loads, driven, self._places, strict=True
        ):
            wheel.steer_angle = math.atan2(ahead * curvature, max(1 - left * curvature, 0.1))
            wheel.drive_force = part and push * part / sum(driven)
            wheel.brake_force = brake * mass * tuning["braking"] * load / sum(loads)

    def pose_wheels(self) -> None:
        for rigid, wheel, offset, rotation in self._shown:
            pose = self.vehicle.wheel_pose(wheel)
            rigid.set_pose(pose.to_world(offset), pose.rotation * rotation)
