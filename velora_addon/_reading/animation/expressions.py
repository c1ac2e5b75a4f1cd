"""Finds what a driver's Python expression reads, apart from the values of its variables.

The expression is parsed and never run, so this is safe with a file's scripts off.
"""

import ast
import builtins
import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import bpy

from ..._bpy_helpers.curves import value_at

# The names that Blender gives every expression, and whose results depend only on their arguments.
_PURE = {*dir(math), "frame", "noise", "clamp", "lerp", "smoothstep"}
_PURE |= set(dir(builtins)) - {"__import__", "eval", "exec", "globals", "locals", "open", "vars"}
_DERIVED = ("matrix", "dimensions", "frame_current")  # although they can be assigned
_CONTAINERS = bpy.types.bpy_struct, bpy.types.bpy_prop_collection


class DirectRead(NamedTuple):
    """A property that an expression reaches from `bpy`, `self` or a variable that is a struct."""

    block: Any
    path: str
    span: slice  # the bytes of the expression that lead to the property
    is_original: bool  # it is reached from `bpy`, so Blender does not evaluate it for the driver
    is_derived: bool  # Blender works it out from other properties


class _Lookup(NamedTuple):
    key: str | int
    is_attribute: bool
    end: int  # in bytes of the expression


class _Chain(NamedTuple):
    """A name, and the attributes and constant subscripts that follow it."""

    name: str
    start: int
    lookups: tuple[_Lookup, ...]


def needs_python(curve: Any) -> bool:
    driver = curve.driver
    is_scripted = driver.type == "SCRIPTED" and not driver.is_simple_expression
    return bool(is_scripted and not curve.mute and driver.expression.strip())


def direct_reads(curve: Any, scene: Any) -> list[DirectRead]:
    return list(filter(None, _reads(curve, scene)))


def has_unknown_inputs(curve: Any, scene: Any) -> bool:
    """Whether a driver may read more than `direct_reads` finds, as a script's function may."""
    return None in _reads(curve, scene)


def _reads(curve: Any, scene: Any) -> Iterator[DirectRead | None]:
    """Yield None for each part of the expression that cannot be followed."""
    if not needs_python(curve):
        return
    driver = curve.driver
    roots = {each.name: _struct_of(each, scene) for each in driver.variables}
    if driver.use_self:
        owner_path = curve.data_path.rpartition("[" if curve.data_path.endswith("]") else ".")[0]
        roots["self"] = value_at(curve.id_data, owner_path) if owner_path else curve.id_data
    for chain in _chains(driver.expression):
        first = tuple(each.key for each in chain.lookups[:2])
        if chain.name in roots:
            if isinstance(roots[chain.name], _CONTAINERS):
                yield _followed(roots[chain.name], chain, 0)
        elif chain.name == "bpy" and first[:1] == ("data",):
            yield _followed(bpy.data, chain, 1)
        elif chain.name == "bpy" and first == ("context", "scene"):
            yield _followed(scene, chain, 2)
        elif chain.name not in _PURE:
            yield None


def _struct_of(variable: Any, scene: Any) -> Any:
    target = variable.targets[0]
    start = {"SINGLE_PROP": target.id, "CONTEXT_PROP": scene}.get(variable.type)
    return value_at(start, target.data_path) if start and target.data_path else start


def _followed(value: Any, chain: _Chain, skipped: int) -> DirectRead | None:
    """Follow a chain's lookups up to the first value that is not a struct or a collection."""
    for key, is_attribute, end in chain.lookups[skipped:]:
        owner, is_struct = value, isinstance(value, bpy.types.bpy_struct)
        try:
            if is_attribute and not (is_struct and key in owner.bl_rna.properties):
                return None
            value = getattr(owner, str(key)) if is_attribute else owner[key]
            if isinstance(value, _CONTAINERS):
                continue
            if not is_struct or owner.id_data is None or owner.id_data.is_embedded_data:
                return None
            start = "" if owner == owner.id_data else owner.path_from_id()
        except (LookupError, TypeError, ValueError):
            return None
        last = f".{key}" if is_attribute else f'["{bpy.utils.escape_identifier(str(key))}"]'
        path = (start + last).removeprefix(".")
        is_derived = is_attribute and (
            owner.bl_rna.properties[key].is_readonly or str(key).startswith(_DERIVED)
        )
        span = slice(chain.start, end)
        return DirectRead(owner.id_data, path, span, chain.name == "bpy", is_derived)
    return None


@lru_cache(maxsize=4096)
def _chains(expression: str) -> tuple[_Chain, ...]:
    try:
        tree = ast.parse(expression.lstrip(), mode="eval")
    except (SyntaxError, ValueError):
        return ()
    indent = len(expression) - len(expression.lstrip())
    chains: dict[ast.Name, _Chain] = {}
    for node in ast.walk(tree):  # outer nodes come first, so each name gets its longest chain
        lookups: list[_Lookup] = []
        while step := _step(node):
            end = indent + getattr(node, "end_col_offset", 0)
            node, key, is_attribute = step
            lookups.insert(0, _Lookup(key, is_attribute, end))
        if isinstance(node, ast.Name):
            chains.setdefault(node, _Chain(node.id, indent + node.col_offset, tuple(lookups)))
    return tuple(sorted(chains.values(), key=lambda chain: chain.start))


def _step(node: ast.AST) -> tuple[ast.AST, str | int, bool] | None:
    """Split `a.b`, `a["b"]` or `a.get("b")` into `a`, the key, and whether that is an attribute."""
    match node:
        case ast.Attribute(value, key):
            return value, key, True
        case ast.Subscript(value, ast.Constant(str() | int() as key)):
            return value, key, False
        case ast.Call(ast.Attribute(value, "get"), [ast.Constant(str() as key)], []):
            return value, key, False
    return None
