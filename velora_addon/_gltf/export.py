"""Runs Blender's glTF exporter with Velora's hooks.

The file follows these conventions:

- `VELORA_world` is the level's world JSON without its `geometries`, and the player's camera and
  clips. The other extensions hold bodies, shapes, triggers, joints, materials, layers and gravity.
  Khronos's use `geometry.mesh`.
- A body is a root node if it moves, or if a parent moves or has a scale or a mesh. Each simulated
  instance has a node. A character's is at its feet, and faces -z.
- The models of excluded collections are left out. An object that is hidden in renders has a node
  with no mesh, if it has rendered children.
- A fractured object has its own Shape, and is glued to what it touches. Its children are its
  pieces' meshes, which have the ids of their bodies in the world JSON.
- A joint is on the end that has a dynamic body, with its limits and drives negated if that swaps
  its ends. The world is a static body named "World".
- A friction is written as its square root, to be multiplied, which gives the geometric mean.
- Inertia is left out where a loader does better from the shapes. Principal axes are the nearest to
  the node's, as Godot ignores their orientation.
- A scale is applied to a collider's vertices, as engines do not agree on scaled shapes.
- For OMI, a capsule is a cylinder and two spheres, as Godot and OMI's text disagree on its height.
- A cone is a hull for OMI, and for Khronos a cylinder with no top radius.
- A plane is a box 1,000 wide, and a heightfield is triangles.
- A flat rectangle that is the lowest floor is a box up to 1 m thick, so that a pile cannot press
  bodies through it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy

from .._bpy_helpers.curves import is_bake
from .._channels.placing import at_first_frame
from .._export.atomic_write import replacing
from .._export.ids import stamp_ids
from .._export.level import Review
from .._export.record import Level, level_of, with_omissions
from .._model.description import Body
from .._model.problems import Problem, RefusedError, merged
from .._playback.exporters import without_scene_clip
from .._reading.reader import read_level
from .._settings.members import cable_of, fracture_of
from . import hooks
from .godot_plugin import has_plugin, install_plugin_for
from .level_extension import embed, play_settings
from .losses import fracture_losses, losses_of


def export_gltf(
    scene: Any, path: Path, review: Review | None = None, installs_plugin: bool = False
) -> list[Problem]:
    """Export the scene as a .glb and return the problems.

    A failure leaves an existing file intact. With `installs_plugin`, the Godot project that the
    file is in gets Velora's plugin.
    """
    if path.suffix.lower() != ".glb":
        raise RefusedError(f'The file must be a .glb, not "{path}".')
    # Game engines do not break glue, so a fractured object is one body.
    parts = _parts_in(scene)
    pieces = [body for body in parts if body.piece]
    # They treat scaled collision shapes differently, so apply the scale to each shape's vertices.
    level = with_omissions(scene, level_of(scene, shares_meshes=False, unbroken=pieces))
    if review:
        review(level.problems)
    stamp_ids(scene)
    view_layer = bpy.context.view_layer if bpy.context.scene == scene else scene.view_layers[0]
    with replacing(path) as temporary:
        write_glb(
            scene,
            temporary,
            hooks.ExportHooks(scene, level, parts),
            export_animations=_has_other_animation(scene, level),
            export_frame_range=True,
            export_gn_mesh=any(body.instance for body in level.description.bodies),
            export_rest_position_armature=not level.description.ragdolls,
        )
        embed(temporary, level.record, play_settings(scene, view_layer, level))
    installed = install_plugin_for(path) if installs_plugin else []
    losses = [*fracture_losses(pieces), *losses_of(level.record, has_plugin(path))]
    return merged([*level.problems, *installed, *losses])


def _parts_in(scene: Any) -> list[Body]:
    divided = {obj.session_uid for obj in scene.objects if fracture_of(obj) or cable_of(obj)}
    bodies = read_level(scene, with_scenery=False, only=divided).bodies if divided else []
    return [body for body in bodies if body.piece or body.segment]


def _has_other_animation(scene: Any, level: Level) -> bool:
    """Whether the exporter must sample actions. The level's own keys move its bodies."""
    bodies = {level.objects.get(id) for id in level.ids.values()}
    return any(
        obj.animation_data and obj.animation_data.action and not is_bake(obj.animation_data.action)
        for obj in scene.objects
        if obj not in bodies or obj.type == "ARMATURE"
    ) or any(
        body["type"] == "kinematic" and body.get("behaviors") for body in level.record["bodies"]
    )


def write_glb(scene: Any, path: Path, export_hooks: Any, **options: Any) -> None:
    """Run Blender's exporter on the first frame. `export_hooks` has the exporter's hook methods."""
    if "gltf" not in dir(bpy.ops.export_scene):
        raise RefusedError("Turn on the glTF 2.0 add-on in the preferences.")
    reset_context_owner()
    with _hooked(scene, export_hooks), without_scene_clip(), bpy.context.temp_override(scene=scene):
        bpy.ops.export_scene.gltf(
            filepath=str(path),
            export_format="GLB",
            export_apply=True,
            export_current_frame=True,
            use_active_scene=True,
            use_renderable=True,
            **options,
        )
        if not export_hooks.is_done:
            raise RefusedError("The glTF exporter failed; see the console.")


def reset_context_owner() -> None:
    """Make it safe to assign `context.window.scene`, as the glTF add-on does.

    In Blender 4.2, reading `tool_settings` or `layer_collection` makes the scene the owner of the
    context, and so of its window. An assignment then writes to that scene even if it is long freed.
    """
    if bpy.app.version < (4, 5, 0):
        context: Any = bpy.context
        with context.temp_override(scene=None):
            _ = context.tool_settings


@contextmanager
def _hooked(scene: Any, export_hooks: Any) -> Iterator[None]:
    """Install the hooks for one export.

    The exporter finds hooks only in modules that the preferences list as add-ons, so `hooks` is
    listed there temporarily.
    """
    preferences: Any = bpy.context.preferences
    was_dirty = preferences.is_dirty
    hooks.ExportHooks.current = export_hooks
    entry = preferences.addons.new()
    try:
        entry.module = hooks.__name__
        with at_first_frame(scene), export_hooks.showing_pieces():
            yield
    finally:
        preferences.addons.remove(entry)
        preferences.is_dirty, hooks.ExportHooks.current = was_dirty, None
