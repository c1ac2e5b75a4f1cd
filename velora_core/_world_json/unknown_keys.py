"""Finds the keys of a world's record that the loader ignores, and what each may have meant.

The JSON Schema gives the keys at each depth. It lists those of all shapes, joints and media
together, so the tables of the loader narrow them down by type.
"""

import json
import warnings
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from .._errors import UnknownKeyWarning
from . import fields
from .joints import keys_of_joints
from .records import Record, label_of

# The least similarity of a misspelling, as difflib's ratio. To "mass", "mas" has 0.86, "mesh" 0.5.
_SIMILAR = 0.75
_MOST_WARNINGS = 10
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
    """None for a value with no keys to check: a number, a list of numbers, or free-form data."""
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        target = definitions[name]
        if "properties" in schema:  # more keys than those of the definition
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


# The steps to a value, last first: the trail to its owner, its key or index, and the value.
_Trail = tuple[Any, object, object] | None


def _place(trail: _Trail) -> str:
    if trail is None:
        return "world"
    above, step, value = trail
    if isinstance(step, int):
        return f"{_place(above)}[{step}]{label_of(value)}"
    return f"{_place(above)}: {step}" if above else str(step)


def unknown_keys(record: Mapping[str, Any]) -> list[UnknownKey]:
    """The keys that loading a world's record would ignore, at any depth.

    Extras, and the settings of your own shapes and behaviours, may have any keys.
    """
    found: dict[tuple[_Node, object], UnknownKey] = {}

    def visit(value: object, node: _Node, trail: _Trail) -> None:
        if isinstance(value, list):
            for index, item in enumerate(value):
                if isinstance(item, dict):
                    visit(item, node, (trail, index, item))
        elif isinstance(value, dict):
            if node.values:
                for key, item in value.items():
                    visit(item, node.values, (trail, key, item))
                return
            if node.by_type and isinstance(kind := value.get("type"), str):
                node = node.by_type.get(kind, node)
            if not node.keys.issuperset(value):
                for key in (each for each in value if each not in node.keys):
                    note(key, node, trail)
            for key, child in node.children.items():
                if item := value.get(key):
                    visit(item, child, (trail, key, item))

    def note(key: object, node: _Node, trail: _Trail) -> None:
        if first := found.get((node, key)):
            found[node, key] = first._replace(times=first.times + 1)
        else:
            found[node, key] = UnknownKey(str(key), _place(trail), _near_miss(str(key), node.keys))

    if root := _root():
        visit(dict(record) if isinstance(record, Mapping) else None, root, None)
    return list(found.values())


def near_misses(record: Record) -> list[UnknownKey]:
    return [each for each in unknown_keys(record) if each.near_miss][:_MOST_WARNINGS]


def warn_of(misses: list[UnknownKey], prefix: str, stack_level: int) -> None:
    for miss in misses:
        warnings.warn(f"{prefix}{miss}", UnknownKeyWarning, stack_level + 1)
