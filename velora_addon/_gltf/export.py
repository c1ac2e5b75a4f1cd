"""Runs Blender's glTF exporter with Velora's hooks."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy

from .._channels.placing import at_first_frame
from .._export.atomic_write import replacing
from .._export.ids import stamp_ids
from .._export.level import Review
from .._export.record import Level, Record, level_of, with_omissions
from .._model.problems import Problem, RefusedError, merged
from .._playback.exporters import without_scene_clip
from . import hooks

_FIX = "Set it in the game, or load the world JSON there."
_BEHAVIOR_LOSSES = {
    "buoyancy": "buoyancy",
    "foil": "sails and foils",
    "vehicle": "a vehicle's wheels",
    "activation": "Release At, Return At, Wait For, Animated or Frozen",
    "follow": "Follow Animation",
}
_BODY_LOSSES = {
    "drag": ("drag", "angular_drag"),
    "locked axes": ("lock_position", "lock_rotation"),
    "starting asleep": ("sleeping",),
    "a character's tuning": ("stands",),
}
_JOINT_LOSSES = {
    "breaking": ("break_force", "break_torque", "strength"),
    "a joint's friction": ("friction", "linear_friction"),
    "a spring's damping": ("damping",),
}


def export_gltf(scene: Any, path: Path, review: Review | None = None) -> list[Problem]:
    """Export the scene as a .glb and return the problems.

    A failure leaves an existing file intact.
    """
    if path.suffix.lower() != ".glb":
        raise RefusedError(f'The file must be a .glb, not "{path}".')
    # Game engines treat scaled collision shapes differently, so apply the scale to each shape's
    # vertices.
    level = with_omissions(scene, level_of(scene, shares_meshes=False))
    problems = merged([*level.problems, *_losses(level.record), *_instance_notices(level)])
    if review:
        review(problems)
    stamp_ids(scene)
    is_animated = any(
        b["type"] == "kinematic" and "keyframes" in _behaviors(b) for b in level.record["bodies"]
    )
    with replacing(path) as temporary:
        write_glb(scene, temporary, hooks.ExportHooks(level), export_animations=is_animated)
    return problems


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
        with at_first_frame(scene):
            yield
    finally:
        preferences.addons.remove(entry)
        preferences.is_dirty, hooks.ExportHooks.current = was_dirty, None


def _instance_notices(level: Level) -> Iterator[Problem]:
    if level.instancers:
        cause = "Its instances are bodies in the glTF, but no meshes move with them."
        fix = "Attach the meshes in the game, or use Object > Apply > Make Instances Real."
        yield Problem("NOTICE", level.instancers, cause, fix)


def _behaviors(body: Record) -> set[str]:
    return {each["type"] for each in body.get("behaviors", ())}


def _losses(record: Record) -> Iterator[Problem]:
    for kind, what in _BEHAVIOR_LOSSES.items():
        if names := [b["name"] or b["id"] for b in record["bodies"] if kind in _behaviors(b)]:
            yield Problem("NOTICE", tuple(names), f"glTF cannot hold {what}.", _FIX)
    if fields := tuple(field["name"] for field in record.get("fields", ())):
        yield Problem("NOTICE", fields, "glTF cannot hold force fields.", _FIX)
    owners = {part["id"]: part["name"] for key in ("bodies", "joints") for part in record[key]}
    owners |= {part["id"]: body["name"] for body in record["bodies"] for part in body["colliders"]}
    targets = {track["target"] for track in record.get("tracks", ())}
    if keyed := tuple(sorted({owners[id] for id in targets if owners.get(id)})):
        yield Problem("NOTICE", keyed, "glTF cannot hold keys on settings.", _FIX)
    if None in targets:
        yield Problem("NOTICE", (), "glTF cannot hold keys on gravity.", _FIX)
    belts = [
        part["name"] or part["id"]
        for part in (*record["colliders"], *record["bodies"])
        if any("surface_velocity" in collider for collider in part.get("colliders", [part]))
    ]
    if belts:
        yield Problem("NOTICE", tuple(belts), "glTF cannot hold a surface velocity.", _FIX)
    for parts, losses in ((record["bodies"], _BODY_LOSSES), (record["joints"], _JOINT_LOSSES)):
        for what, fields in losses.items():
            names = [part["name"] or part["id"] for part in parts if any(map(part.get, fields))]
            if names:
                yield Problem("NOTICE", tuple(names), f"glTF cannot hold {what}.", _FIX)
