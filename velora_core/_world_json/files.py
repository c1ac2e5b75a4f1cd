"""Reads world JSON files, and writes them atomically."""

import json
import os
import uuid
from pathlib import Path
from reprlib import repr as brief
from typing import Any

from .._base.garbage import gc_paused
from .._errors import InvalidWorldError
from .._world.backend_protocol import Backend
from .._world.world import World
from .formatting import text_chunks
from .part_reader import MeshSource
from .reader import read_world

MAX_FILE_BYTES = 2**31  # about 700,000 bodies


def _as_path(path: str | os.PathLike[str]) -> Path:
    try:
        return Path(path)
    except TypeError:
        raise InvalidWorldError(f"path must be a file's path, not {brief(path)}") from None


@gc_paused()
def save_world(
    world: World | dict[str, Any], path: str | os.PathLike[str], *, solver_state: bool = True
) -> None:
    """Write a world, or a record of one as it is. If that fails, a file there is left as it was."""
    if not isinstance(world, World | dict):
        raise InvalidWorldError(f"world must be a World or its record, not {brief(world)}")
    record = world if isinstance(world, dict) else world.to_json(solver_state=solver_state)
    target = _as_path(path)
    try:
        target = target.resolve()
        temporary = target.with_name(f".{uuid.uuid4().hex}.tmp")
        try:
            with temporary.open("x", encoding="utf-8", newline="\n") as file:
                file.writelines(text_chunks(record))
                file.flush()
                os.fsync(file.fileno())
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except (OSError, ValueError, TypeError, RecursionError) as error:
        raise InvalidWorldError(f"Cannot write {path}: {_reason(error)}") from error


def load_world(
    path: str | os.PathLike[str],
    meshes: MeshSource | None = None,
    *,
    backend: Backend | str | None = None,
) -> World:
    """Read a world from a file. `meshes` and `backend` are as for `world_from_json`."""
    return read_world(load_record(path), meshes, backend, f"{path}: ")


@gc_paused()
def load_record(path: str | os.PathLike[str]) -> Any:
    """The plain data in a file, unchecked."""
    source = _as_path(path)
    try:
        size = source.stat().st_size
        content = source.read_bytes() if size <= MAX_FILE_BYTES else None
    except (OSError, ValueError) as error:
        raise InvalidWorldError(f"Cannot read {path}: {_reason(error)}") from error
    if content is None:
        raise InvalidWorldError(f"{path} is {size} bytes long, and the most is {MAX_FILE_BYTES}")
    try:
        return json.loads(content)
    except RecursionError:
        raise InvalidWorldError(f"{path} is not valid JSON: it is nested too deeply") from None
    except ValueError as error:
        raise InvalidWorldError(f"{path} is not valid JSON: {error}") from None


def _reason(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)
