"""The game of driving a vehicle, and its chase camera."""

import math
from dataclasses import replace

import numpy as np

from velora_core import RigidBody, Vec3

from .._model import spatial
from .._model.character import yaw_towards
from .._model.description import Description
from .._model.problems import RefusedError, merged
from .._model.spatial import Array
from .._simulation.systems.vehicles import VehicleController, VehicleSystem
from .controls import PlayerInput
from .loop import GameLoop, GameSettings
from .triggers import Triggers

_UP = Vec3(0.0, 0.0, 1.0)
# Time constant with which the camera's yaw follows the vehicle's heading.
_SWING_SECONDS = 0.35
# Multiples of the chassis's bounding radius: the camera's distance, the height of its target, and
# the radius of its collision sphere.
_BEHIND, _ABOVE, _SPHERE_RADIUS = 3.0, 0.5, 0.05
_PITCH, _MAX_PITCH = math.radians(-14), math.radians(80)


class DrivingGame(GameLoop):
    def __init__(
        self, description: Description, key: int, name: str, game_settings: GameSettings
    ) -> None:
        super().__init__(replace(description, played_vehicle=key), game_settings)
        self.problems = merged(self.problems)
        if (controller := self._simulation.system(VehicleSystem).controllers.get(key)) is None:
            found = (each for each in self.problems if name in each.objects)
            raise RefusedError(f"The vehicle cannot be driven. {next(found, '')}")
        self.controller, self.respawns = controller, 0
        controller.driver.enabled = controller.driver.is_assisted = True
        chassis = controller.chassis
        self.player_size = next(body.shape.reach for body in self.movers if body.key == key)
        self._start = chassis.position, chassis.rotation
        self._bottom = self._lowest(chassis.position.z)
        self.camera: ChaseCamera = ChaseCamera(controller, self.player_size)
        self.triggers = Triggers(self.world, self.pairs, chassis)
        self.is_third_person = True
        self._poses = self._last_poses = self.poses()

    def readouts(self) -> list[tuple[str, str]]:
        vehicle = self.controller.vehicle
        speed, wheels = vehicle.speed * self.meters_per_unit, vehicle.wheels
        down = f"{sum(wheel.on_ground for wheel in wheels)} of {len(wheels)} on the ground"
        return [
            ("Speed", f"{abs(speed) * 3.6:.0f} km/h" + ", in reverse" * (speed < -0.1)),
            ("Wheels", down + ", sliding" * any(wheel.sliding for wheel in wheels)),
        ]

    def _apply_input(self, intent: PlayerInput) -> None:
        self._apply_view_input(intent)
        self.camera.boom = _BEHIND * self.player_size * self._zoomed * self.is_third_person
        if intent.respawn:
            self._respawn()

    def _control(self, intent: PlayerInput) -> None:
        driver = self.controller.driver
        driver.throttle, driver.steering = intent.forward, -intent.right
        driver.brake = float(intent.brake)

    def _step(self, intent: PlayerInput) -> None:
        controller = self.controller
        self._step_world(lambda: self._control(intent))
        self.camera.follow(self.clock.step_seconds)
        if self._has_fallen(controller.chassis.position, controller.chassis.colliders[0]):
            self._respawn()
        if self.after_step:
            self.after_step()

    def _respawn(self) -> None:
        self.respawns += 1
        chassis = self.controller.chassis
        chassis.set_pose(*self._start)
        chassis.velocity = chassis.angular_velocity = Vec3()
        self.controller.pose_wheels()
        self.camera.reset()
        self._last_poses = self._poses = self.poses()
        self._last_row = self.row


class ChaseCamera:
    """Follows behind the vehicle.

    The mouse orbits it, and that offset decays as the vehicle moves.
    """

    def __init__(self, controller: VehicleController, size: float) -> None:
        self._chassis: RigidBody = controller.chassis
        self._vehicle, self._size = controller.vehicle, size
        self.boom = _BEHIND * size  # 0 is a view from the roof
        self.near_plane = _SPHERE_RADIUS * size / 3
        self.reset()

    def reset(self) -> None:
        self._yaw = self._last_yaw = self._heading()
        self._orbit_yaw, self._pitch = 0.0, _PITCH

    def look(self, turn: float, tilt: float) -> None:
        self._orbit_yaw = math.remainder(self._orbit_yaw + turn, math.tau)
        self._pitch = min(max(self._pitch + tilt, -_MAX_PITCH), _MAX_PITCH)

    def follow(self, seconds: float) -> None:
        """Update the smoothing. Call this after each step."""
        self._last_yaw = self._yaw
        share = -math.expm1(-seconds / _SWING_SECONDS) if self.boom else 1.0
        self._yaw += math.remainder(self._heading() - self._yaw, math.tau) * share
        self._orbit_yaw *= math.exp(-abs(self._vehicle.speed) * seconds / (5 * self._size))

    def pose(self, alpha: float) -> Array:
        """Return the pose for a Blender camera, interpolated by `alpha` through the last step."""
        chassis, distance = self._chassis, self.boom
        center = chassis.interpolated_rotation(alpha).rotate(chassis.mass_properties.center)
        aim = chassis.interpolated(alpha) + center + _UP * (_ABOVE * self._size)
        yaw = self._last_yaw + (self._yaw - self._last_yaw) * alpha + self._orbit_yaw
        rotation = spatial.from_euler(np.array([math.pi / 2 + self._pitch, 0.0, yaw]), "XYZ")
        back = spatial.rotate(rotation, np.array(_UP))
        if distance and chassis.world:
            is_solid = chassis.colliders[0].can_collide_with
            hit = chassis.world.sphere_cast(
                aim, _SPHERE_RADIUS * self._size, back, distance, ignore=chassis, predicate=is_solid
            )
            distance = hit.distance if hit else distance
        return np.array([*(aim + back * distance), *rotation])

    def _heading(self) -> float:
        ahead = self._chassis.vector_to_world(self._vehicle.forward)
        return yaw_towards(ahead.x, ahead.y)
