"""Joins the kernel's source files into the translation units that Cython compiles.

A call between two extension modules goes through a pointer and is never inlined. So many files are
concatenated into one unit, with their constants written in and their C signatures taken from their
annotations. Each binding is a unit of its own. A unit remembers the origin of each of its lines.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from kernel_sources import CIMPORTS, KERNEL, BuildError, Module, read_modules

SCALAR_UNIT = f"{KERNEL}.scalar_unit"
SIMD_UNIT = f"{KERNEL}.simd_unit"
BEHAVIOR_UNIT = f"{KERNEL}.behavior_unit"
# The C and WebAssembly runtimes are this one unit. It has no bindings, and cuts no meshes.
RUNTIME_UNIT = f"{KERNEL}.runtime_unit"
# The unit of a module that is not a binding: the first whose pattern matches the module's name.
UNIT_PATTERNS = {
    f"{KERNEL}.decomposition.*": f"{KERNEL}.decomposition_unit",
    f"{KERNEL}.fracture.*": f"{KERNEL}.decomposition_unit",
    f"{KERNEL}.level.*": RUNTIME_UNIT,
    **{
        f"{KERNEL}.{name}": BEHAVIOR_UNIT
        for name in ("advance", "properties", "behaviors.*", "records.*")
    },
    f"{KERNEL}.*_simd": SIMD_UNIT,
    f"{KERNEL}.*": SCALAR_UNIT,
}
C_TYPES = {"float": "double", "cython.longlong": "long long"}
C_TYPES |= {f"cython.{name}": name for name in ("int", "bint", "void", "float")}
C_TYPES |= {f"cython.p_{name}": f"{name}*" for name in ("int", "double", "void")}
C_FUNCTION = ("@cython.cfunc", "@cython.nogil", "@cython.exceptval(check=False)")
# Every function of the SIMD unit is inlined, unless it has the first decorator. The second asks for
# it in any other unit.
NOINLINE, INLINE = "noinline", "inline"

_HomeOf = Callable[[Module], str]


@dataclass(frozen=True)
class Unit:
    name: str
    source: str
    declarations: str  # its `.pxd` file
    origins: tuple[tuple[str, int], ...]  # for each line of `source`: the real file and line
    python_functions: tuple[str, ...]  # those that Python can call
    is_binding: bool

    @property
    def path(self) -> str:
        """The name under which Cython is given `source`."""
        return self.name.replace(".", "/") + ".py"

    @property
    def is_simd(self) -> bool:
        return self.name == SIMD_UNIT

    @property
    def is_in_step(self) -> bool:
        return self.name in (SCALAR_UNIT, SIMD_UNIT)

    def code(self) -> str:
        """The source without comments, docstrings or layout, which do not affect the binary."""
        tree = ast.parse(self.source)
        for node in tree.body:
            if isinstance(node, ast.FunctionDef) and ast.get_docstring(node) is not None:
                del node.body[0]
        return ast.dump(tree)


def unit_of(module: Module) -> str:
    if module.is_binding:
        return module.name
    return next(unit for name, unit in UNIT_PATTERNS.items() if fnmatchcase(module.name, name))


def compiled_name(module: Module, function: str) -> str:
    """A private function gets its module's name, as one unit holds many modules."""
    prefix = module.name.removeprefix(f"{KERNEL}.").replace(".", "_")
    return f"{prefix}_{function}" if function[0] == "_" else function


def kernel_units(root: Path) -> dict[str, Unit]:
    """The units of Python's extension modules."""
    modules = {n: m for n, m in read_modules(root).items() if unit_of(m) != RUNTIME_UNIT}
    return _joined(root, modules, unit_of)


def runtime_unit(root: Path) -> Unit:
    wanted = (SCALAR_UNIT, SIMD_UNIT, BEHAVIOR_UNIT, RUNTIME_UNIT)
    modules = {n: m for n, m in read_modules(root).items() if unit_of(m) in wanted}
    return _joined(root, modules, lambda _: RUNTIME_UNIT)[RUNTIME_UNIT]


def _joined(root: Path, modules: dict[str, Module], home_of: _HomeOf) -> dict[str, Unit]:
    members: dict[str, list[Module]] = defaultdict(list)
    exported = set()
    for module in modules.values():
        members[home_of(module)].append(module)
        for node, origin in module.cimports():
            if origin in modules and not modules[origin].is_binding:
                _check_import(module, node, modules[origin])
                if home_of(modules[origin]) != home_of(module):
                    exported |= {(origin, alias.name) for alias in node.names}
    return {
        name: _Joiner(name, modules, exported, home_of).join(root, members[name])
        for name in members
    }


def _check_import(module: Module, node: ast.ImportFrom, origin: Module) -> None:
    """Within a unit Cython sees every name, and so would not notice a wrong import."""
    offered = {function.name for function in origin.functions} | origin.constants.keys()
    for alias in node.names:
        if alias.name not in offered or alias.name.startswith("_"):
            raise module.error(node, f"{origin.path} has no public name {alias.name}")


class _Joiner:
    """Builds one unit. It edits the text of each file in place, so that lines keep their order."""

    def __init__(
        self,
        name: str,
        modules: dict[str, Module],
        exported: set[tuple[str, str]],
        home_of: _HomeOf,
    ) -> None:
        self.name, self.modules, self.exported, self.home_of = name, modules, exported, home_of
        self.homes: dict[str, str] = {}  # for each name in the unit, the unit or `.pxd` that has it
        self.signatures: list[str] = []
        self.signature_types: set[str] = set()

    def join(self, root: Path, group: list[Module]) -> Unit:
        rows = [(text, (m.path, line)) for m in group for line, text in self._lines(m)]
        is_binding = group[0].is_binding
        if is_binding:
            declarations = (root / group[0].path).with_suffix(".pxd").read_text(encoding="utf-8")
            in_c = re.findall(r"^\s*cdef [^(\n]*?(\w+)\(", declarations, re.M)
            nodes = [node for node in ast.walk(group[0].tree) if isinstance(node, ast.FunctionDef)]
            callable_names = [node.name for node in nodes if node.name not in in_c]
        else:
            types = sorted(self.signature_types & self.homes.keys())
            head = [f"from {self.homes[name]} cimport {name}" for name in types]
            declarations = "\n".join([*head, *self.signatures, ""])
            callable_names = [f.name for m in group for f in m.functions if _is_for_python(f)]
        source = "".join(f"{text}\n" for text, _ in rows)
        origins = tuple(origin for _, origin in rows)
        return Unit(self.name, source, declarations, origins, tuple(callable_names), is_binding)

    def _lines(self, module: Module) -> Iterator[tuple[int, str]]:
        """The module's lines as they are compiled, each with its number in the file."""
        lines = module.text.splitlines()
        replacements = self._replacements(module)
        _replace_names(module, lines, replacements)
        decorators: dict[int, list[str]] = {}
        for node in module.tree.body:
            if isinstance(node, ast.ImportFrom) and str(node.module).startswith(CIMPORTS):
                _replace_lines(lines, node, self._cimport(module, node, replacements))
            elif module.is_binding:
                continue
            elif isinstance(node, ast.FunctionDef):
                decorators[node.lineno] = self._declare(module, node)
                for decorator in node.decorator_list:
                    _replace_lines(lines, decorator, "")
            elif ast.unparse(node) != "import cython":
                _check_is_declaration(module, node)
                _replace_lines(lines, node, "")
        for number, line in enumerate(lines, 1):
            yield from ((number, text) for text in (*decorators.get(number, ()), line))

    def _replacements(self, module: Module) -> dict[str, str]:
        """Constants become their values, and private functions get their module's name."""
        constants = dict(module.constants)
        for node, origin in module.cimports():
            offered = self.modules[origin].constants if origin in self.modules else {}
            constants |= {a.name: offered[a.name] for a in node.names if a.name in offered}
        found = {name: f"({value!r})" for name, value in constants.items()}
        if not module.is_binding:
            private = [f.name for f in module.functions if f.name[0] == "_"]
            found |= {name: compiled_name(module, name) for name in private}
        return found

    def _cimport(self, module: Module, node: ast.ImportFrom, replaced: dict[str, str]) -> str:
        """The statement, pointed at the unit that has its names, less those already known."""
        home = str(node.module).removeprefix(CIMPORTS)
        if home in self.modules:
            home = self.home_of(self.modules[home])
        names = [alias.name for alias in node.names if alias.name not in replaced]
        new = [name for name in names if home != self.name and name not in self.homes]
        for name in new:
            self.homes[name] = home
        for name in names:
            if self.homes.get(name, home) != home:
                raise module.error(node, f"the kernel has two things named {name}")
        return f"from {CIMPORTS}{home} import {', '.join(new)}" if new else ""

    def _declare(self, module: Module, node: ast.FunctionDef) -> list[str]:
        """Make it a C function. Returns its decorators: none if the `.pxd` declares it."""
        if node.name[0] != "_":
            if node.name in self.homes:
                raise module.error(node, f"the kernel has two things named {node.name}")
            self.homes[node.name] = self.name
        marks = [ast.unparse(decorator) for decorator in node.decorator_list]
        is_simd = unit_of(module) == SIMD_UNIT
        if marks not in ([], [allowed := NOINLINE if is_simd else INLINE]):
            raise module.error(node, f"the only decorator in this file is @{allowed}")
        types = [part.annotation for part in node.args.args]
        if not node.returns or not all(types):
            raise module.error(node, f"{node.name} must annotate its arguments and its result")
        if _is_for_python(node):
            return []
        if (module.name, node.name) not in self.exported:
            is_inlined = is_simd != bool(marks)
            return [*C_FUNCTION, *(["@cython.inline"] if is_inlined else [])]
        arguments = ", ".join(f"{self._c_type(a.annotation)} {a.arg}" for a in node.args.args)
        result = self._c_type(node.returns)
        self.signatures.append(f"cdef {result} {node.name}({arguments}) noexcept nogil")
        return []

    def _c_type(self, annotation: ast.expr | None) -> str:
        assert annotation
        self.signature_types.add(text := ast.unparse(annotation))
        return C_TYPES.get(text, text)


def _is_for_python(node: ast.FunctionDef) -> bool:
    return node.returns is not None and ast.unparse(node.returns) == "object"


def _check_is_declaration(module: Module, node: ast.stmt) -> None:
    """Allows what a unit can do without: a docstring, a constant, or the import of the marker."""
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    is_marker = ast.unparse(node).startswith(f"from {KERNEL}.base import ")
    if not (is_docstring or is_marker or isinstance(node, ast.AnnAssign)):
        raise module.error(node, "outside bindings, only cimports, constants and functions")


def _replace_lines(lines: list[str], node: ast.stmt | ast.expr, text: str) -> None:
    end = node.end_lineno or node.lineno
    lines[node.lineno - 1 : end] = [text] + [""] * (end - node.lineno)


def _replace_names(module: Module, lines: list[str], replacements: dict[str, str]) -> None:
    places = []
    for node in ast.walk(module.tree):
        if isinstance(node, ast.Name) and node.id in replacements:
            places.append((node.lineno, node.col_offset, node.id))
        elif isinstance(node, ast.FunctionDef) and node.name in replacements:
            places.append((node.lineno, node.col_offset + len("def "), node.name))
    for number, column, name in sorted(places, reverse=True):
        line = lines[number - 1].encode()  # `ast` counts columns in bytes
        if not line.startswith(name.encode(), column):  # as can happen inside an f-string
            raise BuildError(f"{module.path}:{number}: cannot locate {name} in its line")
        new = line[:column] + replacements[name].encode() + line[column + len(name) :]
        lines[number - 1] = new.decode()
