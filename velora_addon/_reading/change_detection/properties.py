"""Converts the relevant properties of a Blender struct to plain data, for hashing.

A property is omitted while it has the value that an older file would give it, so a new property of
Blender or of Velora outdates no bake. An animated value is omitted too, since its keyframes are
hashed instead.
"""

import hashlib
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import numpy as np

from ..._bpy_helpers.meshes import rows_of
from .ignored import ADDED_WITH_A_DEFAULT, counts, names_of

# Collections of these types can be long, so they are read with one `foreach_get` per property.
_BULK = {"Keyframe", "FCurveSample", "SplinePoint", "BezierSplinePoint", "LatticePoint"}
_BULK |= {"ShapeKeyPoint", "TextCharacterFormat", "MeshSkinVertex"}
_DTYPES = {"FLOAT": np.float32, "INT": np.int32, "ENUM": np.int32, "BOOLEAN": bool}
_CUSTOM_PATH = re.compile(r'(.*)\["((?:[^"\\]|\\.)*)"\]')


class _Property(NamedTuple):
    name: str
    kind: str  # the RNA property type, or FILE for a file path
    default: object
    width: int  # the array length, or 0 for a scalar
    is_runtime: bool


@cache
def _counted(cls: Any) -> list[_Property]:
    rna, found = cls.bl_rna, []
    for prop in sorted(rna.properties, key=lambda prop: prop.identifier):
        if not counts(rna, prop):
            continue
        kind, width = prop.type, getattr(prop, "array_length", 0)
        if kind == "STRING" and prop.subtype == "FILE_PATH":
            kind = "FILE"
        found.append(
            _Property(prop.identifier, kind, _default(prop, width), width, prop.is_runtime)
        )
    return found


def _default(prop: Any, width: int) -> object:
    """Return the value that a property has in a file that was saved before it existed.

    For Blender's own that is nearly always zero. Their declared defaults change between versions.
    """
    if prop.type in ("POINTER", "COLLECTION"):
        return None
    if prop.type == "ENUM" and prop.is_enum_flag:
        return plain(prop.default_flag) if prop.is_runtime else []
    if prop.is_runtime or prop.identifier in ADDED_WITH_A_DEFAULT:
        return plain(prop.default_array if width else prop.default)
    if prop.type == "ENUM":
        return next((item.identifier for item in prop.enum_items if item.value == 0), "")
    return "" if prop.type == "STRING" else (0,) * width if width else 0


@cache
def counted_names(cls: Any) -> frozenset[str]:
    return frozenset(prop.name for prop in _counted(cls))


def resolve(block: Any, path: str) -> tuple[Any, str] | None:
    """Return the owning struct and the property name for a data path, or None if it is invalid.

    The name of a custom property is prefixed with "[".
    """
    if custom := _CUSTOM_PATH.fullmatch(path):
        start, name = custom[1], f"[{bpy.utils.unescape_identifier(custom[2])}"
    else:
        start, _, name = path.rpartition(".")
    try:
        owner = block.path_resolve(start) if start else block
    except ValueError:
        return None
    return (owner, name) if isinstance(owner, bpy.types.bpy_struct) else None


def plain(value: Any) -> object:
    """Convert a value to plain data whose `repr` is complete and has no memory address.

    A matrix is flattened.
    """
    if isinstance(value, str | int | float):
        return value
    if isinstance(value, set):
        return sorted(value)
    if hasattr(value, "to_dict"):
        return sorted((name, plain(part)) for name, part in value.items())
    try:
        parts = tuple(value[:])
    except (TypeError, KeyError):
        return None
    if not parts or isinstance(parts[0], int | float):
        return parts
    rows = [plain(part) for part in parts]
    return tuple(each for row in rows for each in (row if isinstance(row, tuple) else (row,)))


def array_of(items: Any, name: str, width: int = 1, dtype: Any = np.float32) -> Any:
    return rows_of(items, name, width, dtype).ravel()


def checksum(values: Any) -> bytes:
    return hashlib.blake2b(values, digest_size=12).digest()


class PropertyReader:
    """Reads the structs of one data-block."""

    def __init__(self, block: Any, refer: Callable[[Any], None]) -> None:
        """`refer` is called with every other data-block that a property points to."""
        self._block, self._refer = block, refer
        # Both are indexed by a struct's address, and then by property name.
        self._animated: dict[int, dict[str, set[int]]] = {}
        self._replaced: dict[int, dict[str, object]] = {}
        self._animated_types: set[type] = set()
        self._seen: dict[type, dict[int, int]] = {}

    def leave_out(self, struct: Any, name: str, index: int) -> None:
        """Exclude one animated value, since its keyframes are hashed instead."""
        self._animated_types.add(type(struct))
        indices = self._animated.setdefault(struct.as_pointer(), {})
        for each in names_of(struct.bl_rna, name):
            indices.setdefault(each, set()).add(index)

    def replace(self, struct: Any, name: str, value: object) -> None:
        """Hash the user's own `value` instead of the one that Velora wrote to a property."""
        self._replaced.setdefault(struct.as_pointer(), {})[name] = value

    def read(self, struct: Any) -> object:
        """Return the (name, value) of each relevant property that differs from its default.

        A struct that was already read returns its serial number instead, which ends cycles.
        """
        address, seen = struct.as_pointer(), self._seen.setdefault(type(struct), {})
        if address in seen:
            return seen[address]
        seen[address] = len(seen) + 1
        animated, replaced = self._animated.get(address, {}), self._replaced.get(address, {})
        found = []
        for name, kind, default, width, is_runtime in _counted(struct.__class__):
            # Merely reading an add-on's group of settings would add it to the file.
            if is_runtime and kind == "POINTER" and not struct.is_property_set(name, ghost=False):
                continue
            value = replaced[name] if name in replaced else getattr(struct, name)
            if kind == "POINTER":
                value, default = value is not None and self._pointed(value, struct), False
            elif kind == "COLLECTION":
                value, default = self._items(value, struct), []
            elif kind == "FILE":
                value = value and _file_state(str(value), self._block)
            elif width or not isinstance(value, str | int | float):
                value = plain(value)
            if name in animated:
                value = _without(value, default, animated[name])
            if value != default:
                found.append((name, value))
        return found

    def custom(self, struct: Any) -> list[object]:
        """Return a struct's custom properties as plain data."""
        animated = self._animated.get(struct.as_pointer(), {})
        found: list[object] = []
        for name, value in sorted(struct.items()):
            is_block = isinstance(value, bpy.types.ID)
            value = self._pointed(value, struct) if is_block else plain(value)
            found.append((name, _without(value, None, animated.get(f"[{name}", set()))))
        return found

    def node_inputs(self, modifier: Any) -> object:
        """Up to Blender 5.1 a Geometry Nodes modifier keeps its inputs as custom properties."""
        is_custom = modifier.type == "NODES" and not hasattr(modifier, "properties")
        return self.custom(modifier) if is_custom else []

    def _pointed(self, struct: Any, holder: Any) -> object:
        """Read a pointer's target inline, or only report it if it belongs to another data-block."""
        owner = struct.id_data
        if owner is not None and owner != holder.id_data and not owner.is_embedded_data:
            self._refer(owner)
            return True
        return "itself" if struct == self._block else self.read(struct) or False

    def _items(self, items: Any, holder: Any) -> list[object]:
        if not len(items):
            return []
        cls = type(items[0])
        if cls.__name__ in _BULK and cls not in self._animated_types:
            return [len(items), *_columns(items, cls)]
        return [(each.bl_rna.identifier, self._pointed(each, holder)) for each in items if each]


def _columns(items: Any, cls: type) -> list[object]:
    counted = (prop for prop in _counted(cls) if prop.kind in _DTYPES)
    arrays = (array_of(items, prop.name, prop.width or 1, _DTYPES[prop.kind]) for prop in counted)
    return [checksum(b"".join(map(bytes, arrays)))]


def _without(value: Any, default: Any, indices: set[int]) -> object:
    """Return the value with its default in place of the animated parts."""
    if not indices:
        return value
    if not isinstance(value, tuple):
        return default
    return tuple(
        (default[index] if default else None) if index in indices else part
        for index, part in enumerate(value)
    )


def _file_state(path: str, block: Any) -> object:
    """Return a file's name, size and modification time.

    The folder is left out, because saving the .blend elsewhere changes it.
    """
    file = Path(bpy.path.abspath(path, library=block.library))
    try:
        status = file.stat()
    except OSError:
        return file.name
    return file.name, status.st_size, int(status.st_mtime)
