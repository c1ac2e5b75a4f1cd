"""The API reference, from the signatures and docstrings of the public modules."""

import ast
import importlib
import inspect
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

PUBLIC_MODULES = (
    "velora_core",
    "velora_core.extend",
    "velora_core.backends",
    "velora_core.conformance",
    "velora_addon.scripting",
)
_TITLES = {
    "world": "Worlds, bodies and colliders",
    "joints": "Joints",
    "behaviors": "Characters, behaviours and fields",
    "geometry": "Mass, meshes and maths",
    "saving": "Saving and loading",
    "extending": "New shapes and backends",
    "blender": "Scripting in Blender",
}
# The page for a name of `velora_core`, by a pattern for its module. The first match counts.
_PAGES = (
    ("joint", "joints"),
    ("_world_json", "saving"),
    ("_behaviors|character|force_field|keyframes|track|hooks|marker", "behaviors"),
    ("_geometry|_mesh_tools|_base|collider_fitting|collider_pairs", "geometry"),
    ("", "world"),
)
# These lead their pages. The rest are in alphabetical order.
_FIRST = ("World", "RigidBody", "Collider", "Joint", "CharacterController", "MassProperties")
_EXAMPLE = re.compile(r"^>>> .*(?:\n.+)*", re.MULTILINE)


def api_pages() -> dict[str, str]:
    pages = {page: [f"# {title}\n"] for page, title in _TITLES.items()}
    listed = set()
    for module in map(importlib.import_module, PUBLIC_MODULES):
        is_main = module.__name__ == "velora_core"
        own = "blender" if module.__name__.startswith("velora_addon") else "extending"
        if not is_main:
            pages[own].append(f"## {module.__name__}\n\n{_text(module.__doc__)}\n")
        constants = []
        for name in sorted(module.__all__, key=lambda name: (name not in _FIRST, name.lower())):
            value = getattr(module, name)
            if not (inspect.isclass(value) or inspect.isfunction(value)):
                constants.append(f"`{name}`")
            elif value not in listed:
                listed.add(value)
                page = next(p for pattern, p in _PAGES if re.search(pattern, value.__module__))
                pages[page if is_main else own].append(_entry(value, "##" if is_main else "###"))
        if constants:
            text = f"`{module.__name__}` also has {', '.join(constants)}.\n"
            pages["world" if is_main else own].append(text)
    return {f"api/{page}.md": "\n".join(parts) for page, parts in pages.items()}


def _entry(value: Any, level: str) -> str:
    """Signatures come from the source, where they read the same in every version of Python."""
    parts = [f"{level} {value.__name__}"]
    node = _node_of(value)
    if isinstance(node, ast.FunctionDef):
        parts += [f"`{_signature(value.__name__, node)}`", _text(value.__doc__)]
    elif isinstance(node, ast.ClassDef):
        members = list(_members(value))
        if start := next((each for each in members if _name(each) == "__init__"), None):
            parts.append(f"`{_signature(value.__name__, start)}`")
        bases = [base.__name__ for base in value.__bases__ if _is_public(base)]
        parts += [f"A kind of `{base}`." for base in bases]
        parts.append(_text(ast.get_docstring(node)))
        public = {_name(each): each for each in reversed(members) if _name(each)[0] != "_"}
        functions = {n: each for n, each in public.items() if isinstance(each, ast.FunctionDef)}
        if fields := [
            _field(each) for each in reversed(public.values()) if each not in functions.values()
        ]:
            parts.append(f"**Attributes:** {', '.join(fields)}")
        if functions:
            parts.append("**Methods and properties:**")
            parts.append("\n".join(_function(functions[name]) for name in sorted(functions)))
    return "\n\n".join(filter(None, parts)) + "\n"


def _is_public(cls: type) -> bool:
    modules = map(importlib.import_module, PUBLIC_MODULES)
    return any(getattr(module, cls.__name__, None) is cls for module in modules)


@cache
def _definitions(module: str) -> dict[str, ast.stmt]:
    tree = ast.parse(inspect.getsource(importlib.import_module(module)))
    return {n.name: n for n in tree.body if isinstance(n, ast.ClassDef | ast.FunctionDef)}


def _node_of(value: Any) -> ast.stmt | None:
    is_own = value.__module__.startswith("velora_")
    return _definitions(value.__module__).get(value.__name__) if is_own else None


def _members(cls: type) -> Iterator[Any]:
    """Yield the definitions in a class, and then in its private bases."""
    for statement in getattr(_node_of(cls), "body", ()):
        if _name(statement):
            yield statement
    for base in cls.__bases__:
        if not _is_public(base):
            yield from _members(base)


def _name(node: ast.stmt) -> str:
    if isinstance(node, ast.FunctionDef):
        return node.name
    target = node.targets[0] if isinstance(node, ast.Assign) else getattr(node, "target", None)
    return target.id if isinstance(target, ast.Name) else ""


def _field(node: ast.stmt) -> str:
    kind = f": {ast.unparse(node.annotation)}" if isinstance(node, ast.AnnAssign) else ""
    return f"`{_name(node)}{kind}`"


def _function(node: ast.FunctionDef) -> str:
    if any(ast.unparse(each).endswith("property") for each in node.decorator_list):
        head = node.name + (f": {ast.unparse(node.returns)}" if node.returns else "")
    else:
        head = _signature(node.name, node)
    return f"- `{head}` {' '.join((ast.get_docstring(node) or '').split())}".rstrip()


def _signature(name: str, node: ast.FunctionDef) -> str:
    arguments = re.sub(r"^(self|cls)\b(, )?", "", ast.unparse(node.args))
    result = ast.unparse(node.returns) if node.returns else "None"
    return f"{name}({arguments})" + f" -> {result}" * (result != "None")


def _text(docstring: str | None) -> str:
    return _EXAMPLE.sub(r"```pycon\n\g<0>\n```", inspect.cleandoc(docstring or ""))
