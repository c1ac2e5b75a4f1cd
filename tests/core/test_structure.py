"""Rules for the core's Python layer that the import-linter contracts cannot express."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import velora_core

PACKAGE = Path(velora_core.__file__).parent
TREES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): ast.parse(path.read_bytes())
    for path in PACKAGE.rglob("*.py")
    if PACKAGE / "kernel" not in path.parents
}
NAMED_TUPLE_METHODS = {"_replace", "_fields", "_make", "_asdict"}


def nodes_that_run(node):
    """The node and all below it, except what is under `if TYPE_CHECKING:`."""
    yield node
    is_for_types = isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"
    for child in node.orelse if is_for_types else ast.iter_child_nodes(node):
        yield from nodes_that_run(child)


def run_time_imports(module):
    for node in nodes_that_run(TREES[module]):
        if isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
            for alias in node.names:
                options = (f"{source}.{alias.name}", source, f"{source}.__init__")
                yield from [name for name in options if name in TREES][:1]


def test_no_modules_import_each_other_at_run_time():
    graph = {module: set(run_time_imports(module)) for module in TREES}
    order = list(TopologicalSorter(graph).static_order())  # it raises for a cycle, and names it
    assert order.index("velora_core._world.body") < order.index("velora_core._world.world")


def is_own(node):
    return isinstance(node.value, ast.Name) and node.value.id in ("self", "cls")


def foreign_private_attributes(tree):
    """Private attributes of other objects that no class in the same module declares or uses."""
    attributes = [node for node in ast.walk(tree) if isinstance(node, ast.Attribute)]
    known = NAMED_TUPLE_METHODS | {node.attr for node in attributes if is_own(node)}
    for node in ast.walk(tree):
        for member in node.body if isinstance(node, ast.ClassDef) else ():
            if isinstance(member, ast.FunctionDef):
                known.add(member.name)
            elif isinstance(member, ast.AnnAssign):
                known.add(ast.unparse(member.target))
            elif isinstance(member, ast.Assign):
                known.update(map(ast.unparse, member.targets))
    private = (node for node in attributes if node.attr[0] == "_" and node.attr[:2] != "__")
    return [node for node in private if node.attr not in known]


def test_no_module_uses_the_private_attributes_of_another():
    found = [
        f"{module}:{node.lineno}: {ast.unparse(node)}"
        for module, tree in TREES.items()
        for node in foreign_private_attributes(tree)
    ]
    assert found == []
