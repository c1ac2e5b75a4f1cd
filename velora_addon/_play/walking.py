"""The game of walking: a character controller and a camera that follows it."""

import math
from dataclasses import replace

import numpy as np

from velora_core import CharacterController, Collider, Vec3

from .._model import spatial
from .._model.character import Placement, yaw_towards
from .._model.clips import Animator, Clips
from .._model.description import Body, Description
from .._model.gravity import player_gravity
from .._model.physics import Physics
from .._model.problems import RefusedError, merged
from .._model.spatial import Array
from .._simulation.building.colliders import layer_options
from .camera import Camera
from .controls import PlayerInput
from .loop import GameLoop, GameSettings
from .spawn import Spawner
from .stats import Stats
from .triggers import Triggers

# Time constant with which the model turns towards its direction of travel in third person.
_TURN_SECONDS = 0.08
_THIRD_PERSON_PITCH = math.radians(-15)


class NoGroundError(RefusedError):
    """There is nothing to stand on at the start."""


class WalkingGame(GameLoop):
    _heading: float  # the yaw of the model

    def __init__(
        self,
        description: Description,
        avatar: Body | None,
        placement: Placement,
        game_settings: GameSettings,
        clips: Clips | None = None,
    ) -> None:
        """`avatar` is the description's body for the player, if the player is an object."""
        others = [body for body in description.bodies if body is not avatar]
        super().__init__(replace(description, bodies=others), game_settings)
        solids = [body for body, _ in self.pairs if not body.physics.is_trigger]
        self._gravity, notices = player_gravity(description.environment)
        self.problems = merged([*self.problems, *notices])
        self.placement, self._avatar = placement, avatar
        self.has_model = placement.size is not None
        self.player = CharacterController(
            **game_settings.tuning.for_engine(self.meters_per_unit, self._gravity),
            **layer_options(avatar.physics if avatar else Physics()),
            yaw=placement.yaw,
            id=avatar.name if avatar else None,
            name=avatar.name if avatar else None,
        )
        self.start = self._find_start(any(body.surface or len(body.path) > 1 for body in solids))
        self.player.teleport(self.start + Vec3(0, 0, self.player.current_height / 2))
        self.world.add(self.player)
        self._bottom = self._lowest(self.start.z)

        self.camera: Camera = Camera(self.world, self.player, placement.yaw)
        self.stats = Stats(self.player, self.meters_per_unit)
        self.triggers = Triggers(self.world, self.pairs, self.player.body)
        self.movers += [avatar] if avatar else []
        self.animator = Animator(clips) if clips else None
        self._reset_view()

    @property
    def player_size(self) -> float:
        return self.player.height

    def readouts(self) -> list[tuple[str, str]]:
        held = self.player.held
        return self.stats.rows() + ([("Carrying", held.name or "-")] if held else [])

    def poses(self) -> Array:
        poses = super().poses()
        if self._avatar is None:
            return poses
        rest, placement = self._avatar.path[0], self.placement
        feet_pose = self.feet_pose(self._heading - placement.yaw)
        feet_pose[:3] += spatial.rotate(feet_pose[3:], rest[:3] - placement.feet)
        feet_pose[3:] = spatial.multiply(feet_pose[3:], rest[3:])
        return np.concatenate([poses, feet_pose[None]])

    def feet_pose(self, yaw: float | None = None) -> Array:
        """Return the pose of the player's feet, rotated by `yaw` or else by the body's heading."""
        half = (self._heading if yaw is None else yaw) / 2
        return np.array([*self.player.feet, 0.0, 0.0, math.sin(half), math.cos(half)])

    def apply_settings(self, game_settings: GameSettings) -> None:
        if game_settings.tuning != self.settings.tuning:
            options = game_settings.tuning.for_engine(self.meters_per_unit, self._gravity)
            # Shrink the radius first, so that the capsule is never wider than it is tall in
            # between.
            self.player.radius = min(self.player.radius, options["radius"])
            self.player.height = options.pop("height")
            for name, value in options.items():
                setattr(self.player, name, value)
        super().apply_settings(game_settings)

    def _apply_input(self, intent: PlayerInput) -> None:
        self._apply_view_input(intent)
        self._set_boom()
        if intent.respawn:
            self.player.respawn()
            self._reset_view()
        self.player.look(self.camera.yaw, self.camera.pitch)
        if intent.take:
            self.player.drop() if self.player.held else self.player.pick_up()
        if intent.throw:
            self.player.throw()
        if intent.jump:
            self.player.jump()
        self.player.crouch(intent.crouch)

    def _set_boom(self) -> None:
        length = self.settings.boom_length * self._zoomed / self.meters_per_unit
        self.camera.boom = length if self.is_third_person else 0.0

    def _step(self, intent: PlayerInput) -> None:
        player, seconds = self.player, self.clock.step_seconds
        yaw = self.camera.yaw
        player.look(yaw, self.camera.pitch)
        self._step_world(
            lambda: player.set_intent_from_yaw(intent.forward, intent.right, yaw, intent.sprint)
        )
        self.camera.follow(seconds)
        self.stats.follow()

        self._heading += self.camera.yaw - yaw  # rotate with the platform
        if not self.is_third_person:
            self._heading = self.camera.yaw
        elif intent.forward or intent.right or player.held:
            goal = self.camera.yaw + (
                0 if player.held else yaw_towards(intent.right, intent.forward)
            )
            turn = math.remainder(goal - self._heading, math.tau)
            self._heading += turn * -math.expm1(-seconds / _TURN_SECONDS)
        if self._has_fallen(player.feet, player.collider):
            player.respawn()
        if player.respawn_count != self.respawns:
            self._reset_view()
        if self.animator:
            x, y, z = player.velocity
            speed = math.hypot(x, y) if intent.forward or intent.right else 0.0
            rise = None if player.is_grounded else z
            self.animator.update(seconds, speed, rise, (player.speed, player.sprint_speed))
        if self.after_step:
            self.after_step()

    def _reset_view(self) -> None:
        """Call after a respawn. At a checkpoint the view keeps its direction."""
        camera, self.respawns = self.camera, self.player.respawn_count
        if self.player.checkpoint.distance_to(self.start) < self.player.radius:
            camera.yaw = self.placement.yaw
        self._heading = camera.yaw
        camera.pitch = _THIRD_PERSON_PITCH if self.is_third_person else 0.0
        self._set_boom()
        camera.reset()
        self.stats.reset()
        self._last_poses = self._poses = self.poses()
        self._last_row = self.row

    def _is_solid(self, collider: Collider) -> bool:
        own = self.player.collider
        return collider is not own and own.can_collide_with(collider)

    def _find_start(self, has_platforms: bool) -> Vec3:
        asked = Vec3(*self.placement.feet.tolist())
        spawner = Spawner(self.world, self.player.radius, self.player.height, self._is_solid)
        start = spawner.place(asked, self.placement.yaw)
        if start is not None:
            return start
        if has_platforms:  # a moving platform may arrive in time
            return asked
        place = f'"{self._avatar.name}"' if self._avatar else "the 3D cursor"
        errors = "".join(f" {each}" for each in self.problems if each.severity == "ERROR")
        raise NoGroundError(
            f"There is nothing to stand on below {place}. Move it over a floor: "
            f"a Static object, or with Add Scenery any mesh that renders.{errors}"
        )
