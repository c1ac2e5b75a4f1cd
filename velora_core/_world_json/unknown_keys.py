"""Finds the keys of a world's record that the loader ignores, and what each may have meant.

The JSON Schema gives the keys at each depth. It lists those of all shapes, joints and media
together, so the tables of the loader narrow them down by type.
"""

import json
import warnings
from collections import defaultdict
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from functools import cache
from importlib.resources import files
from itertools import chain
from typing import Any, NamedTuple

from .._errors import UnknownKeyWarning
from . import fields
from .joints import keys_of_joints
from .records import Record, label_of

# The least similarity, as difflib's ratio, at which a key counts as a misspelling. Against "mass",
# "mas" scores 0.86 and "mesh" 0.5.
_SIMILAR = 0.75
_MAX_WARNINGS = 10
_KEYS_BY_TYPE: dict[str, Mapping[str, Collection[str]]] = {
    "shape": fields.SHAPES,
    "joint": keys_of_joints(),
    "medium": fields.MEDIA,
}


class UnknownKey(NamedTuple):
    """A key that the format does not have. `place` is the first of the `times` that it occurs."""

    key: str
    place: str
    near_miss: str | None  # the key that it resembles
    times: int = 1

    def __str__(self) -> str:
        more = f" and {self.times - 1} more" if self.times > 1 else ""
        guess = f' Did you mean "{self.near_miss}"?' if self.near_miss else ""
        return f'{self.place}{more}: "{self.key}" is unknown, and is ignored.{guess}'


class _Node:
    """The keys of one kind of object. With `values`, any key may hold an object of that kind."""

    def __init__(self, keys: Collection[str], children: dict[str, "_Node"]) -> None:
        self.keys = frozenset(keys)
        self.children = {key: each for key, each in children.items() if key in self.keys}
        self.values: _Node | None = None
        self.by_type: dict[str, _Node] = {}


@cache
def _root() -> _Node | None:
    schema = json.loads(files("velora_core").joinpath("world.schema.json").read_bytes())
    return _compile(schema, schema["$defs"])


def _compile(schema: Record, definitions: Record, name: str = "") -> _Node | None:
    """The tree of keys for a schema.

    None for a value with no keys to check: a number, a list of numbers, or free-form data.
    """
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        target = definitions[name]
        if "properties" in schema:  # it adds keys to the definition's
            target = target | {"properties": target["properties"] | schema["properties"]}
        return _compile(target, definitions, name)
    if "items" in schema or "anyOf" in schema:
        options = (_compile(each, definitions) for each in schema.get("anyOf") or [schema["items"]])
        return next(filter(None, options), None)
    if "additionalProperties" in schema:
        node = _Node((), {})
        node.values = _compile(schema["additionalProperties"], definitions)
        return node
    if "properties" not in schema:
        return None
    node = _Node(schema["properties"], _children(schema, definitions))
    for kind, keys in _KEYS_BY_TYPE.get(name, {}).items():
        node.by_type[kind] = _Node(("type", *keys), node.children)
    for rule in schema.get("allOf", ()):
        if children := _children(rule.get("then", {}), definitions):
            kind = rule["if"]["properties"]["type"]["const"]
            node.by_type[kind] = _Node(node.keys, node.children | children)
    return node


def _children(schema: Record, definitions: Record) -> dict[str, _Node]:
    nodes = {key: _compile(each, definitions) for key, each in schema.get("properties", {}).items()}
    return {key: node for key, node in nodes.items() if node}


def _near_miss(key: str, known: Collection[str]) -> str | None:
    """Case and separators do not count, so "angularVelocity" is taken for "angular_velocity"."""

    def letters(text: str) -> str:
        return "".join(filter(str.isalnum, text.casefold()))

    spellings = {letters(each): each for each in known}
    found = get_close_matches(letters(key), spellings, 1, _SIMILAR)
    return spellings[found[0]] if found else None


# The path to a value, as a linked list: its parent's path, its key or index, and the value.
_Path = tuple[Any, object, object] | None


def _place(path: _Path) -> str:
    if path is None:
        return "world"
    above, step, value = path
    if isinstance(step, int):
        return f"{_place(above)}[{step}]{label_of(value)}"
    return f"{_place(above)}: {step}" if above else str(step)


def _all_known(values: list[Any], node: _Node) -> bool:
    """Whether values of one kind have no unknown key at any depth.

    It takes a whole list at a time, which is three times as fast as visiting each object.
    """
    items = chain.from_iterable(each if isinstance(each, list) else (each,) for each in values)
    objects = [item for item in items if isinstance(item, dict)]
    if node.values:
        return _all_known([item for each in objects for item in each.values()], node.values)
    groups = defaultdict(list, {} if node.by_type else {node: objects})
    for each in objects if node.by_type else ():
        kind = each.get("type")
        groups[node.by_type.get(kind, node) if isinstance(kind, str) else node].append(each)
    for own, group in groups.items():
        keys = set[object]().union(*group)
        if not keys <= own.keys:
            return False
        for key in own.children.keys() & keys:
            if not _all_known([each.get(key) for each in group], own.children[key]):
                return False
    return True


def unknown_keys(record: Mapping[str, Any]) -> list[UnknownKey]:
    """The keys that loading a world's record would ignore, at any depth.

    Extras, and the settings of your own shapes and behaviours, may have any keys.
    """
    found: dict[tuple[_Node, object], UnknownKey] = {}

    def visit(value: object, node: _Node, path: _Path) -> None:
        if isinstance(value, list):
            for index, item in enumerate(value):
                if isinstance(item, dict):
                    visit(item, node, (path, index, item))
        elif isinstance(value, dict):
            if node.values:
                for key, item in value.items():
                    visit(item, node.values, (path, key, item))
                return
            if node.by_type and isinstance(kind := value.get("type"), str):
                node = node.by_type.get(kind, node)
            if not node.keys.issuperset(value):
                for key in (each for each in value if each not in node.keys):
                    note(key, node, path)
            for key, child in node.children.items():
                if item := value.get(key):
                    visit(item, child, (path, key, item))

    def note(key: object, node: _Node, path: _Path) -> None:
        if first := found.get((node, key)):
            found[node, key] = first._replace(times=first.times + 1)
        else:
            found[node, key] = UnknownKey(str(key), _place(path), _near_miss(str(key), node.keys))

    world = dict(record) if isinstance(record, Mapping) else None
    if (root := _root()) and not _all_known([world], root):
        visit(world, root, None)
    return list(found.values())


def near_misses(record: Record) -> list[UnknownKey]:
    return [each for each in unknown_keys(record) if each.near_miss][:_MAX_WARNINGS]


def warn_of(misses: list[UnknownKey], prefix: str, stack_level: int) -> None:
    for miss in misses:
        warnings.warn(f"{prefix}{miss}", UnknownKeyWarning, stack_level + 1)
