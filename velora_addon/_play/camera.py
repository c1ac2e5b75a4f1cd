"""The first- and third-person camera."""

import math

import numpy as np

from velora_core import CharacterController, Vec3, World

from .._model import spatial
from .._model.spatial import Array

_UP = Vec3(0.0, 0.0, 1.0)
_MAX_PITCH = math.radians(89)
# The character climbs a step or crouches instantly, so the eye height is smoothed exponentially
# with this time constant.
_EYE_SECONDS = 0.07
# The third-person camera moves in instantly, so that a wall never hides the character. It moves
# back out with this time constant.
_BOOM_SECONDS = 0.25
# Fractions of the capsule's radius: the eye's depth below the top of the capsule, the radius of the
# camera's collision sphere, and the near plane's distance. The sphere fits inside the capsule, and
# the near plane inside the sphere.
_EYE_DEPTH, _SPHERE_RADIUS, _NEAR = 0.5, 0.45, 0.16


class Camera:
    def __init__(self, world: World, player: CharacterController, yaw: float) -> None:
        self._world, self._player = world, player
        self.yaw, self.pitch = yaw, 0.0
        self.boom = 0.0  # the desired distance behind the eye; 0 is first person
        self.distance = 0.0  # the actual distance, shortened by obstacles
        self.reset()

    @property
    def near_plane(self) -> float:
        return _NEAR * self._player.radius

    def reset(self) -> None:
        """Discard the smoothing state.

        Call this after a teleport, or the camera would sweep there.
        """
        self._eye = self._last_eye = self._unsmoothed_eye()
        self._lag = self._last_lag = 0.0
        self._carried_yaw = self._player.carried_yaw
        self._platform_turn = 0.0
        self._was_grounded = False
        self._height = self._player.current_height
        self.distance = self.boom

    def look(self, turn: float, tilt: float) -> None:
        self.yaw += turn
        self.pitch = min(max(self.pitch + tilt, -_MAX_PITCH), _MAX_PITCH)

    def follow(self, seconds: float) -> None:
        """Update the smoothing. Call this after each step."""
        player = self._player
        self._last_eye, self._eye, self._last_lag = self._eye, self._unsmoothed_eye(), self._lag
        # Smooth only steps and crouching. Jumps and moving platforms are followed exactly, or the
        # view would feel laggy.
        height_change = player.current_height - self._height
        if player.is_grounded and self._was_grounded:
            height_change = self._eye.z - self._last_eye.z - player.ground_velocity.z * seconds
        lag = (self._lag - height_change) * math.exp(-seconds / _EYE_SECONDS)
        self._lag = min(max(lag, -player.current_height / 2), player.height / 2)
        self._was_grounded, self._height = player.is_grounded, player.current_height

        self._platform_turn = player.carried_yaw - self._carried_yaw
        self._carried_yaw = player.carried_yaw
        self.yaw += self._platform_turn
        self.distance += (self.boom - self.distance) * -math.expm1(-seconds / _BOOM_SECONDS)

    def pose(self, alpha: float) -> Array:
        """Return the pose for a Blender camera, interpolated by `alpha` through the last step."""
        eye = self._last_eye + (self._eye - self._last_eye) * alpha
        lag = self._last_lag + (self._lag - self._last_lag) * alpha
        # Just after a crouch, the smoothed eye may be inside a ceiling, so limit it with a cast.
        eye += _UP * (self._free_distance(eye, _UP, lag) if lag > 0 else lag)
        yaw = self.yaw - self._platform_turn * (1 - alpha)
        level = math.cos(self.pitch)
        back = Vec3(math.sin(yaw) * level, -math.cos(yaw) * level, -math.sin(self.pitch))
        self.distance = self._free_distance(eye, back, min(self.distance, self.boom))
        rotation = spatial.from_euler(np.array([math.pi / 2 + self.pitch, 0.0, yaw]), "XYZ")
        return np.array([*(eye + back * self.distance), *rotation])

    def _unsmoothed_eye(self) -> Vec3:
        player = self._player
        return player.feet + _UP * (player.current_height - _EYE_DEPTH * player.radius)

    def _free_distance(self, start: Vec3, direction: Vec3, distance: float) -> float:
        if distance <= 0:
            return 0.0
        player = self._player
        hit = self._world.sphere_cast(
            start,
            _SPHERE_RADIUS * player.radius,
            direction,
            distance,
            ignore=player.body,
            predicate=player.collider.can_collide_with,
        )
        return distance if hit is None else hit.distance
