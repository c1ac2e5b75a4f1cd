"""Writes a scene's first frame as a world JSON file."""

import string
from collections.abc import Callable
from pathlib import Path

import bpy

from .._model.problems import Problem, RefusedError
from .atomic_write import write_file
from .checksum import with_checksum
from .ids import stamp_ids
from .record import level_of, with_omissions

# A callback that gets an export's problems before anything is written. It may raise RefusedError.
Review = Callable[[list[Problem]], None]


def export_level(scene: bpy.types.Scene, path: Path, review: Review | None = None) -> list[Problem]:
    """Write the whole level, and return problems for whatever it could not represent."""
    if path.suffix.lower().rstrip(string.digits) == ".blend":
        raise RefusedError(f'A level is JSON, and is not written over "{path}".')
    level = with_omissions(scene, level_of(scene))
    if review:
        review(level.problems)
    stamp_ids(scene)
    write_file(path, with_checksum(level.record))
    return level.problems
