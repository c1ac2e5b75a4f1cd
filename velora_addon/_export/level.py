"""A scene's first frame as a world JSON file."""

import string
from pathlib import Path

import bpy

from velora_core import VeloraError, save_world

from .._model.problems import Problem, RefusedError, merged
from .._reading.reader import read_level
from .._simulation.builder import build_world
from .axes import to_y_up


def export_level(scene: bpy.types.Scene, path: Path) -> list[Problem]:
    """Write the level, and return what could not go into it as it stands."""
    if path.suffix.lower().rstrip(string.digits) == ".blend":
        raise RefusedError(f'A level is JSON, and is not written over "{path}".')
    description = read_level(scene)
    built = build_world(to_y_up(description), up="y")
    problems = merged([*description.problems, *built.problems])
    if not built.bodies:
        reasons = "".join(f" {problem}" for problem in problems if problem.severity == "ERROR")
        raise RefusedError(f"The scene has no bodies and no scenery to export.{reasons}")
    try:
        save_world(built.world, path, solver_state=False)
    except (OSError, VeloraError) as error:
        reason = getattr(error, "strerror", None) or str(error).rstrip(".")
        raise RefusedError(f'"{path}" could not be written: {reason}.') from error
    return problems
