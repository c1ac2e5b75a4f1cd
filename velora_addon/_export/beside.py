"""The level that is written beside the .blend at each save."""

import sys
from pathlib import Path

import bpy

from .._model.problems import Problem, RefusedError
from .._settings.body import bodies_of
from .._settings.scene import scene_settings
from .level import export_level

_failures: dict[int, Problem] = {}


def save_levels(blend_path: str) -> None:
    """A failure is reported and no more: the .blend is saved already, and stays saved."""
    _failures.clear()
    if not blend_path:  # the startup file
        return
    for scene, path in level_paths(Path(blend_path)):
        try:
            export_level(scene, path)
        except RefusedError as error:
            fix = "The .blend itself was saved."
            _failures[scene.session_uid] = problem = Problem("WARNING", (), str(error), fix)
            print(f"Velora: {problem}", file=sys.stderr)


def level_paths(blend: Path) -> list[tuple[bpy.types.Scene, Path]]:
    """`<name>.velora.json` for the first scene that uses Velora; the others add their own names."""
    paths: dict[Path, bpy.types.Scene] = {}
    for scene in bpy.data.scenes:
        if not scene.library and bodies_of(scene) and scene_settings(scene).use_save_world:
            stem = f"{blend.stem}.{bpy.path.clean_name(scene.name)}" if paths else blend.stem
            while (path := blend.with_name(f"{stem}.velora.json")) in paths:
                stem += "_"
            paths[path] = scene
    return [(scene, path) for path, scene in paths.items()]


def save_problems(scene: bpy.types.Scene) -> list[Problem]:
    return [_failures[scene.session_uid]] if scene.session_uid in _failures else []
