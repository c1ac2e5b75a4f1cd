"""Reads the kernel's source files: their cimports, their constants and their functions."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

KERNEL = "velora_core.kernel"
CIMPORTS = "cython.cimports."


class BuildError(Exception):
    """The kernel's source, or Cython's output, is not what the build relies on."""


@dataclass(frozen=True)
class Module:
    """One `.py` file of the kernel."""

    name: str
    path: str  # from the repository's root, with forward slashes
    text: str

    @cached_property
    def tree(self) -> ast.Module:
        return ast.parse(self.text, self.path)

    @property
    def is_binding(self) -> bool:
        """Bindings handle Python objects, and declare their C functions in a `.pxd` file."""
        return self.name.startswith(f"{KERNEL}.bindings.")

    @property
    def functions(self) -> list[ast.FunctionDef]:
        return [node for node in self.tree.body if isinstance(node, ast.FunctionDef)]

    def cimports(self) -> Iterator[tuple[ast.ImportFrom, str]]:
        """Each `from cython.cimports.X import ...` statement, with X."""
        for node in self.tree.body:
            if isinstance(node, ast.ImportFrom) and str(node.module).startswith(CIMPORTS):
                yield node, str(node.module).removeprefix(CIMPORTS)

    @cached_property
    def constants(self) -> dict[str, float]:
        """The annotated module-level numbers. One may be computed from those above it."""
        values: dict[str, float] = {}
        for node in self.tree.body:
            if isinstance(node, ast.AnnAssign) and not self.is_binding:
                try:
                    value = eval(ast.unparse(node.value or node.target), {}, values)
                except NameError as error:
                    raise self.error(node, f"a constant must be a number: {error}") from None
                is_float = ast.unparse(node.annotation) == "float"
                values[ast.unparse(node.target)] = float(value) if is_float else value
        return values

    def error(self, node: ast.stmt | ast.expr | ast.arg, message: str) -> BuildError:
        return BuildError(f"{self.path}:{node.lineno}: {message}")


def read_modules(root: Path) -> dict[str, Module]:
    """Every module that is compiled, by name. The `__init__.py` files stay plain Python."""
    modules = {}
    for path in sorted(root.joinpath(*KERNEL.split(".")).rglob("*.py")):
        if path.stem != "__init__":
            relative = path.relative_to(root)
            name = ".".join(relative.with_suffix("").parts)
            modules[name] = Module(name, relative.as_posix(), path.read_text(encoding="utf-8"))
    return modules
