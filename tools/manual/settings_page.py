"""The settings reference, from the labels, defaults and tooltips of the registered add-on."""

import math
from collections.abc import Iterator
from typing import Any

import bpy

_INTRODUCTION = """# Settings

Every setting of an object or a scene, and every command, with its tooltip. The names are for
scripts, which give angles in radians. A setting marked ◆ takes keyframes.
"""
_TITLES = {
    "obj.velora": "Body",
    "obj.velora.direction": "Animation Control",
    "obj.velora.hull": "In Water",
    "obj.velora.foil": "Sail, Wing and Keel",
    "obj.velora.trigger": "When Entered",
    "obj.velora.joint.linear_x": "Joint, along an axis",
    "obj.velora.joint.angular_x": "Joint, about an axis",
    "scene.velora": "Scene",
    "scene.velora.character": "Character at the 3D cursor",
    "scene.velora.play": "Walk Settings",
}
_OF_FILE_BROWSER = ("filter_glob", "check_existing")
_HEADER = "| Setting | Name | Default | Meaning |\n|---|---|---|---|"


def settings_page() -> str:
    types: Any = bpy.types
    groups: dict[Any, list[str]] = {}
    for path, owner in (("obj.velora", types.Object), ("scene.velora", types.Scene)):
        _collect(owner.bl_rna.properties["velora"].fixed_type, path, groups)
    sections = [_group(struct, paths) for struct, paths in groups.items()]
    return "\n".join([_INTRODUCTION, *sections, "## Commands\n", *_commands()])


def _collect(struct: Any, path: str, groups: dict[Any, list[str]]) -> None:
    groups.setdefault(struct, []).append(path)
    for prop in filter(_is_group, _properties(struct)):
        _collect(prop.fixed_type, f"{path}.{prop.identifier}", groups)


def _properties(struct: Any) -> list[Any]:
    return [prop for prop in struct.properties if prop.is_runtime and not prop.is_hidden]


def _is_group(prop: Any) -> bool:
    return bool(prop.type == "POINTER" and prop.fixed_type.identifier.startswith("Velora"))


def _group(struct: Any, paths: list[str]) -> str:
    title = _TITLES.get(paths[0]) or paths[0].rpartition(".")[2].title()
    rows = [_row(prop, prop.is_animatable) for prop in _properties(struct) if not _is_group(prop)]
    places = ", ".join(f"`{path}`" for path in paths)
    return "\n".join([f"## {title}\n\nIn {places}.\n", _HEADER, *rows, ""])


def _commands() -> Iterator[str]:
    operators: Any = bpy.ops
    for name in dir(operators.velora):
        operator = getattr(operators.velora, name)
        struct = operator.get_rna_type()
        if "INTERNAL" in operator.bl_options and not name.endswith(("preset", "problem")):
            continue
        yield f"### {struct.name}\n\n`bpy.ops.velora.{name}()`: {struct.description}.\n"
        own = [prop for prop in struct.properties if prop.is_runtime]
        if rows := [_row(prop, False) for prop in own if prop.identifier not in _OF_FILE_BROWSER]:
            yield "\n".join([_HEADER, *rows, ""])


def _row(prop: Any, takes_keys: bool) -> str:
    meaning = f"{prop.description}."
    for item in prop.enum_items if prop.type == "ENUM" else ():
        meaning += f"<br>**{item.name}** (`{item.identifier}`): {item.description}."
    label = prop.name + " ◆" * takes_keys
    return f"| {label} | `{prop.identifier}` | {_default(prop)} | {meaning} |"


def _default(prop: Any) -> str:
    if prop.type == "POINTER":
        return ""
    if prop.type == "ENUM":
        return str(prop.enum_items[prop.default].name) if prop.enum_items else ""
    if not getattr(prop, "is_array", False):
        return _value(prop, prop.default)
    values = [_value(prop, each) for each in prop.default_array]
    if len(set(values)) == 1:
        return f"all {values[0]}"
    if prop.type == "BOOLEAN":
        return "only " + ", ".join(str(n) for n, is_on in enumerate(prop.default_array) if is_on)
    return ", ".join(values)


def _value(prop: Any, value: Any) -> str:
    if prop.type == "BOOLEAN":
        return "on" if value else "off"
    if prop.type == "FLOAT":
        return f"{math.degrees(value):.3g}°" if prop.unit == "ROTATION" else f"{value:.6g}"
    return str(value)
