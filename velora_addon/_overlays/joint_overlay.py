"""Draws the scene's joints in the viewport, as one GPU batch that is cached until a change."""

from dataclasses import dataclass, field
from typing import Any

import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from .. import _runtime
from .._baking.baker import known_breaks
from .._model import spatial
from .._model.joints import DISTANCE_KINDS
from .._model.spatial import Array
from .._playback.handlers import change_count
from .._playback.session import is_playing
from .._reading.joints.joint import read_settings
from .._settings.body import body_settings
from .._settings.members import joints_of
from .._settings.scene import scene_settings
from .joint_glyphs import PLAIN_COLOR, glyph

_gpu: Any = gpu  # its stubs have no return types

# With more joints than this, limits are drawn only for selected joints and those of selected
# bodies.
_MAX_DETAILED = 50
_BROKEN, _OFF = (1.0, 0.1, 0.1), (0.5, 0.5, 0.5)
_FAINT = 0.45


@dataclass
class _State:
    # One batch per viewport, since each can hide different objects.
    batches: dict[int, Any] = field(default_factory=dict)
    # The `change_count` at which the batches were made.
    drawn_at: int = -1


_state = _runtime.per_file(_State)


def lines_of(scene: bpy.types.Scene, joints: list[Any]) -> tuple[Array, Array]:
    """Return the world-space end points of the joints' lines, and their RGBA colours."""
    frame = scene.frame_current_final
    broken = {each.joint for each in known_breaks(scene) if each.frame <= frame}
    matrices = np.nan_to_num([obj.matrix_world for obj in joints], posinf=0.0, neginf=0.0)
    rotations, stretches = spatial.split_linear(matrices[:, :3, :3])
    # Limits are in world units regardless of the empty's scale, which only sets the glyph's size.
    sizes = np.linalg.norm(stretches, axis=1).mean(axis=1).tolist()
    ends, colors = [], []
    rows = zip(joints, matrices[:, :3, 3], spatial.to_matrix(rotations), sizes, strict=True)
    for obj, position, rotation, size in rows:
        joint: Any = body_settings(obj).joint
        is_chosen = any(each and each.select_get() for each in (obj, joint.body))
        settings = read_settings(joint) if is_chosen or len(joints) <= _MAX_DETAILED else None
        points, tints = glyph(joint.type, settings, float(f"{size * obj.empty_display_size:.3g}"))
        points, is_broken = points @ rotation.T + position, obj.name_full in broken
        if joint.type in DISTANCE_KINDS and joint.body and not is_broken:
            end = (joint.end or joint.body).matrix_world.translation
            points = np.vstack([points, position, end])
            tints = np.vstack([tints, *[PLAIN_COLOR] * 2])
        color = np.empty((len(points), 4))
        color[:, :3] = _BROKEN if is_broken else tints if joint.enabled else _OFF
        color[:, 3] = 1.0 if is_chosen or is_broken else _FAINT
        ends.append(points)
        colors.append(color)
    return np.concatenate(ends).astype(np.float32), np.concatenate(colors).astype(np.float32)


def draw() -> None:
    context: Any = bpy.context
    scene, space = context.scene, context.space_data
    if is_playing() or not space.overlay.show_overlays or not scene_settings(scene).show_joints:
        return
    if _state.drawn_at != change_count():
        _state.drawn_at = change_count()
        _state.batches.clear()
    shader = _gpu.shader.from_builtin("POLYLINE_FLAT_COLOR")
    key = hash((space.as_pointer(), context.view_layer.as_pointer(), bool(space.local_view)))
    if key not in _state.batches:
        _state.batches[key] = None
        if joints := [obj for obj in joints_of(scene) if obj.visible_get(viewport=space)]:
            content: Any = dict(zip(("pos", "color"), lines_of(scene, joints), strict=True))
            _state.batches[key] = batch_for_shader(shader, "LINES", content)
    if _state.batches[key] is not None:
        gpu.state.blend_set("ALPHA")
        shader.bind()
        shader.uniform_float("viewportSize", _gpu.state.viewport_get()[2:])
        shader.uniform_float("lineWidth", 2.0 * context.preferences.system.ui_scale)
        _state.batches[key].draw(shader)
        gpu.state.blend_set("NONE")
