"""World JSON on disk."""

import json
import os
import uuid
from pathlib import Path
from reprlib import repr as brief

from .._errors import InvalidWorldError
from .._world import World
from .reader import MeshSource, world_from_json


def _layout(value: object, indent: str = "") -> str:
    """One field a line, and each list of numbers on one line: readable, and small in a diff."""
    inner = indent + "  "
    if isinstance(value, dict) and value:
        lines = [f"{inner}{json.dumps(key)}: {_layout(item, inner)}" for key, item in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return "[\n" + ",\n".join(inner + _layout(item, inner) for item in value) + f"\n{indent}]"
    return json.dumps(value)


def _as_path(path: str | os.PathLike[str]) -> Path:
    try:
        return Path(path)
    except TypeError:
        raise InvalidWorldError(f"path must be a file's path, not {brief(path)}") from None


def save_world(world: World, path: str | os.PathLike[str], *, solver_state: bool = True) -> None:
    """Write the world to a file. If that fails, a file already there is left as it was."""
    text = _layout(world.to_json(solver_state=solver_state)) + "\n"
    target = _as_path(path)
    try:
        target = target.resolve()
        draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
        try:
            with draft.open("x", encoding="utf-8", newline="\n") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except (OSError, ValueError) as error:
        raise InvalidWorldError(f"Cannot write {path}: {_reason(error)}") from error


def load_world(path: str | os.PathLike[str], meshes: MeshSource | None = None) -> World:
    """Read a world from a file. `meshes` is as for `world_from_json`."""
    source = _as_path(path)
    try:
        content = source.read_bytes()
    except (OSError, ValueError) as error:
        raise InvalidWorldError(f"Cannot read {path}: {_reason(error)}") from error
    try:
        record = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InvalidWorldError(f"{path} is not valid JSON: {error}") from None
    try:
        return world_from_json(record, meshes)
    except InvalidWorldError as error:
        raise InvalidWorldError(f"{path}: {error}") from None


def _reason(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)
