"""World JSON on disk."""

import json
import os
import uuid
from collections import defaultdict
from collections.abc import Iterator
from json.encoder import encode_basestring_ascii as quoted
from pathlib import Path
from reprlib import repr as brief
from typing import Any

from .._errors import InvalidWorldError
from .._world.backend_protocol import Backend
from .._world.world import World
from .part_reader import MeshSource
from .reader import read_world
from .records import typed, without_collection

LARGEST_FILE = 2**31  # bytes, which is about 700,000 bodies
_NUMBERS = frozenset((float, int))
_WORDS = {None: "null", True: "true", False: "false"}
_UNWRITTEN = (object(), "")
_Written = defaultdict[str, dict[str, tuple[Any, str]]]
_encode = json.JSONEncoder(check_circular=False, allow_nan=False).encode


def _layout(value: Any, indent: str, written: _Written) -> str:
    """One field a line, and each list of numbers on one line: readable, and small in a diff.

    Most bodies repeat the one before, so `written` has each field's last value and line, by indent.
    """
    inner = indent + "  "
    if type(value) is dict and value:
        lines, known = [], written[inner]
        for key, item in value.items():
            last, line = known.get(key, _UNWRITTEN)
            # Equality would lose the sign of a zero. A body's "computed" can spare that, as it is
            # never loaded, and it has more numbers than any other field.
            if not (item is last or (key == "computed" and "colliders" in value and item == last)):
                # The encoder is slow to start, and Python writes numbers as JSON does.
                kind = type(item)
                if kind is float or (kind is list and _NUMBERS.issuperset(map(type, item))):
                    if "n" in (text := repr(item)):  # nan or inf
                        raise ValueError(f"{key} is {brief(item)}, which JSON cannot hold")
                else:
                    text = quoted(item) if kind is str else _layout(item, inner, written)
                line = f"{inner}{quoted(key)}: {text}"
                known[key] = item, line
            lines.append(line)
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if _is_table(value):
        return "".join(_rows(value, indent, written))
    return _WORDS[value] if value is None or type(value) is bool else _encode(value)


def _is_table(value: Any) -> bool:
    return type(value) is list and bool(value) and type(value[0]) is dict


def _rows(table: list[Any], indent: str, written: _Written) -> Iterator[str]:
    inner, opening = indent + "  ", "["
    for item in table:
        yield f"{opening}\n{inner}{_layout(item, inner, written)}"
        opening = ","
    yield f"\n{indent}]"


def _pieces(record: dict[str, Any]) -> Iterator[str]:
    """The layout of a world, a body at a time. As one text it would be copied at every depth."""
    written: _Written = defaultdict(dict)
    yield "{"
    for place, (key, item) in enumerate(record.items()):
        yield f"{',' if place else ''}\n  {quoted(key)}: "
        if _is_table(item):
            yield from _rows(item, "  ", written)
        else:
            yield _layout(item, "  ", written)
    yield "\n}\n"


@without_collection()
def dump_record(record: dict[str, Any]) -> str:
    """The text that `save_world` writes for a record."""
    try:
        return "".join(_pieces(typed(record, "record", dict)))
    except (ValueError, TypeError, RecursionError) as error:
        raise InvalidWorldError(str(error)) from error


def _as_path(path: str | os.PathLike[str]) -> Path:
    try:
        return Path(path)
    except TypeError:
        raise InvalidWorldError(f"path must be a file's path, not {brief(path)}") from None


@without_collection()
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
        draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
        try:
            with draft.open("x", encoding="utf-8", newline="\n") as file:
                file.writelines(_pieces(record))
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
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


@without_collection()
def load_record(path: str | os.PathLike[str]) -> Any:
    """The plain data in a file, unchecked."""
    source = _as_path(path)
    try:
        size = source.stat().st_size
        content = source.read_bytes() if size <= LARGEST_FILE else None
    except (OSError, ValueError) as error:
        raise InvalidWorldError(f"Cannot read {path}: {_reason(error)}") from error
    if content is None:
        raise InvalidWorldError(f"{path} is {size} bytes long, and the most is {LARGEST_FILE}")
    try:
        return json.loads(content)
    except RecursionError:
        raise InvalidWorldError(f"{path} is not valid JSON: it is nested too deeply") from None
    except ValueError as error:
        raise InvalidWorldError(f"{path} is not valid JSON: {error}") from None


def _reason(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)
