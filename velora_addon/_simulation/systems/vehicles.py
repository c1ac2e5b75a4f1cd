"""Gives chassis their wheels, and a driver with their keyed throttle, steering and brake."""

import math

import numpy as np

import velora_core as core

from ..._model.behaviors import Vehicle
from ..._model.gravity import EARTH_GRAVITY
from ..._model.problems import Problem
from .base import Context, LevelSystem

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
            for name, values in zip(
                ("throttle", "steering", "brake"), data.controls.T, strict=True
            ):
                if data.body != context.description.played_vehicle:
                    context.keys.add_track(controller.vehicle, f"driver.{name}", values)
            if not controller.is_balanced:
                cause = "Its wheels do not surround its centre of mass, so it will tip over."
                fix = "Give it three or more wheels, further apart."
                context.problems.append(Problem("WARNING", (body.name,), cause, fix))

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
        gravity = (gravity * abs(chassis.gravity_scale)) or EARTH_GRAVITY
        centers = np.array([spec.center for spec in data.wheels]) - chassis.mass_properties.center
        ahead, left = centers @ data.forward, centers @ np.cross(data.up, data.forward)
        size = max(np.ptp(ahead), np.ptp(left), *(spec.radius for spec in data.wheels))
        balance = np.array([np.ones(len(ahead)), ahead / size, left / size])
        shares = np.linalg.lstsq(balance, np.array([1.0, 0, 0]), rcond=1e-3)[0]
        self.is_balanced = bool(np.linalg.matrix_rank(balance, 1e-2) == 3 and shares.min() > -0.1)
        shares = np.maximum(shares, _MIN_LOAD / len(shares))
        is_front = ahead > (ahead.max() + ahead.min()) / 2 + 0.1 * size

        wheels = []
        for spec, share, at_front in zip(data.wheels, shares / shares.sum(), is_front, strict=True):
            travel, mass = tuning["travel"] * spec.radius, share * chassis.mass
            sag = tuning["sag"] * travel
            stiffness = mass * gravity / sag
            damping = 2 * tuning["damping"] * math.sqrt(stiffness * mass)
            mount = spec.center + data.up * (travel - sag)
            wheel = core.Wheel(mount, spec.radius, travel, stiffness, damping, grip=tuning["grip"])
            wheel.is_steered = spec.steering == "STEERED" or (spec.steering == "AUTO" and at_front)
            wheel.is_driven, wheel.id = spec.is_driven, spec.name
            wheels.append(wheel)
        throttle, steering, brake = data.controls[0].tolist()
        self.driver = core.Driver(
            top_speed=tuning["top_speed"],
            acceleration=tuning["acceleration"],
            braking=tuning["braking"],
            steering_lock=tuning["steering_lock"],
            throttle=throttle,
            steering=steering,
            brake=brake,
            enabled=bool(data.controls.any()),  # or else a game may set the wheels' forces
        )
        self.vehicle = chassis.add_behavior(
            core.Vehicle(
                wheels, up=data.up, forward=data.forward, lean=tuning["lean"], driver=self.driver
            )
        )
        self._shown: list[tuple[core.RigidBody, core.Wheel, core.Vec3, core.Quat]] = []

    def set_placeholders(self, placeholders: dict[int, core.RigidBody]) -> None:
        """Register the wheels' placeholder bodies, indexed by key, for `pose_wheels` to move."""
        unturn = self.chassis.rotation.inverse()
        for spec, wheel in zip(self.data.wheels, self.vehicle.wheels, strict=True):
            if (rigid := placeholders.get(spec.key)) is not None:
                offset = self.chassis.point_to_local(rigid.position) - spec.center
                self._shown.append((rigid, wheel, offset, unturn * rigid.rotation))

    def pose_wheels(self) -> None:
        for rigid, wheel, offset, rotation in self._shown:
            pose = self.vehicle.wheel_pose(wheel)
            rigid.set_pose(pose.to_world(offset), pose.rotation * rotation)
