"""Draws play mode's overlay: triggers, the player's capsule and the statistics."""

from typing import Any

import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader
from mathutils import Matrix, Quaternion

from velora_core import CapsuleCollider, Collider

from .._model import spatial
from .._overlays.line_shapes import creases
from .._settings.scene import scene_settings
from .play_session import PlaySession
from .readout import Row, draw_table
from .walking import WalkingGame

_gpu: Any = gpu  # its stubs have no return types

_IDLE, _LIT = np.array([0.2, 0.6, 1.0]), np.array([0.3, 1.0, 0.3])
_CAPSULE = (1.0, 0.6, 0.15)
_TEXT, _RED, _AMBER = (1.0, 1.0, 1.0, 1.0), (1.0, 0.35, 0.3, 1.0), (1.0, 0.8, 0.3, 1.0)
# For this many seconds from the start, up to this many problems are shown. All are reported when
# play ends.
_PROBLEM_SECONDS, _PROBLEMS_SHOWN = 10.0, 3
# Cosine of about 10 degrees. No edge is drawn between faces that meet at a smaller angle.
_FLAT = 0.985


class Overlay:
    def __init__(self, run: PlaySession) -> None:
        self._run = run
        self._solids: dict[object, list[_Solid]] = {}
        self._capsule: tuple[tuple[float, float], _Solid] | None = None

    def draw_world(self, is_players_view: bool) -> None:
        run, game = self._run, self._run.game
        gpu.state.blend_set("ALPHA")
        gpu.state.depth_test_set("LESS_EQUAL")
        gpu.state.depth_mask_set(False)
        try:
            for trigger in game.triggers.all:
                rigid, glow = trigger.rigid, game.triggers.glow(trigger)
                if trigger not in self._solids:
                    self._solids[trigger] = [_Solid(each) for each in rigid.colliders]
                x, y, z, w = rigid.interpolated_rotation(game.alpha)
                place = Matrix.LocRotScale(
                    rigid.interpolated(game.alpha), Quaternion((w, x, y, z)), None
                )
                color = _IDLE + (_LIT - _IDLE) * glow
                for solid in self._solids[trigger]:
                    solid.draw(place, color.tolist(), 0.01 + 0.012 * glow)
            # Other viewports always show the player: as a capsule, if its model is hidden.
            is_seen = run.shows_player or not is_players_view
            if (
                isinstance(game, WalkingGame)
                and is_seen
                and not (run.has_model and run.shows_player)
            ):
                self._draw_capsule(game)
        finally:
            gpu.state.blend_set("NONE")
            gpu.state.depth_test_set("NONE")

    def draw_readouts(self, notes: list[str]) -> None:
        run, game = self._run, self._run.game
        rows: list[Row] = []
        if scene_settings(run.scene).play.show_stats:
            rows += [Row(label, text, _TEXT) for label, text in game.readouts()]
            if game.triggers.all:
                rows.append(Row("Trigger", ", ".join(game.triggers.around_player()) or "-", _TEXT))
        rows += [Row(label, text, _TEXT) for label, text in game.score()]
        if run.recording:
            rows.append(Row("Recording", f"{run.recording.frame_count} frames", _RED))
        if game.world.time < _PROBLEM_SECONDS:
            for problem in game.problems[:_PROBLEMS_SHOWN]:
                rows.append(Row(problem.severity.title(), str(problem), _AMBER))
        rows += [Row("", note, _AMBER) for note in notes]
        if rows:
            draw_table(rows)

    def _draw_capsule(self, game: WalkingGame) -> None:
        size = game.player.radius, game.player.current_height
        if self._capsule is None or self._capsule[0] != size:
            shape = CapsuleCollider(*size, axis="z")
            self._capsule = size, _Solid(shape)
        self._capsule[1].draw(
            Matrix.Translation(game.player.interpolated(game.alpha)), _CAPSULE, 0.12
        )


class _Solid:
    """Draws a collider with translucent faces and solid edges."""

    def __init__(self, collider: Collider) -> None:
        center, rotation = np.array(collider.position), np.array(collider.rotation)
        mesh = collider.to_geometry(16)
        points = (center + spatial.rotate(rotation, mesh.positions)).astype(np.float32)
        self._fill = gpu.shader.from_builtin("UNIFORM_COLOR")
        self._line = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
        corners: Any = points[mesh.indices].reshape(-1, 3)
        ends: Any = creases(points, mesh.indices, _FLAT).reshape(-1, 3)
        self._faces = batch_for_shader(self._fill, "TRIS", {"pos": corners})
        self._edges = batch_for_shader(self._line, "LINES", {"pos": ends})

    def draw(self, place: Matrix, color: Any, opacity: float) -> None:
        with _gpu.matrix.push_pop():
            gpu.matrix.multiply_matrix(place)
            self._fill.bind()
            self._fill.uniform_float("color", (*color, opacity))
            self._faces.draw(self._fill)
            self._line.bind()
            self._line.uniform_float("viewportSize", _gpu.state.viewport_get()[2:])
            self._line.uniform_float("lineWidth", 1.5)
            self._line.uniform_float("color", (*color, 0.9))
            self._edges.draw(self._line)
