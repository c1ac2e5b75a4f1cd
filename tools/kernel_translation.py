"""Runs Cython on a unit, so that its messages and its C++ name the real files and lines."""

import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from kernel_sources import BuildError
from kernel_units import Unit
from memory_guards import with_memory_guards

DIRECTIVES = (
    "language_level=3,cdivision=True,boundscheck=False,wraparound=False,binding=False,"
    "auto_pickle=False"
)
_LINE_DIRECTIVE = re.compile(r'^#line (\d+) "(.*)"$', re.M)


def translate(unit: Unit, module_name: str, units: Mapping[str, Unit], root: Path) -> str:
    """The C++ of an extension module. Cython gets a process, so several can work at once."""
    stem = module_name.replace(".", "/")
    with tempfile.TemporaryDirectory() as folder:
        files = {
            other.path.removesuffix(".py") + ".pxd": other.declarations for other in units.values()
        }
        files |= {f"{stem}.pxd": unit.declarations, f"{stem}.py": unit.source}
        for name, text in files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(text, encoding="utf-8")
        command = [sys.executable, "-m", "cython", "--cplus", "--line-directives"]
        command += ["-X", DIRECTIVES, "-I", ".", "-I", str(root), "--module-name", module_name]
        command += [f"{stem}.py", "-o", "unit.cpp"]
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        messages = with_real_positions(result.stdout + result.stderr, unit, f"{stem}.py")
        if result.returncode != 0:
            raise BuildError(f"Cython could not compile {module_name}:\n{messages}")
        sys.stderr.write(messages)
        cpp = Path(folder, "unit.cpp").read_text(encoding="utf-8")
    cpp = with_real_lines(cpp, unit, f"{stem}.py")
    return with_memory_guards(cpp, unit.python_functions)


def with_real_positions(messages: str, unit: Unit, given_path: str) -> str:
    """Rewrite each `given_path:line:` in Cython's messages."""

    def real(position: re.Match[str]) -> str:
        path, line = _origin(unit, int(position[1]))
        return f"{path}:{line}:"

    name = re.escape(given_path.rpartition("/")[2])
    return re.sub(rf"(?:\S*[/\\])?\b{name}:(\d+):", real, messages)


def with_real_lines(cpp: str, unit: Unit, given_path: str) -> str:
    """Rewrite the `#line` directives, which compilers pass on to errors and to debug information.

    Paths are relative to the repository, so that checkouts can share the cache.
    """
    name, rewritten = given_path.rpartition("/")[2], 0

    def real(directive: re.Match[str]) -> str:
        nonlocal rewritten
        line, path = int(directive[1]), re.sub(r"\\+", "/", directive[2])
        if path.rpartition("/")[2] == name:
            path, line = _origin(unit, line)
            rewritten += 1
        elif "/velora_core/kernel/" in path:
            path = path[path.rindex("velora_core/kernel/") :]
        return f'#line {line} "{path}"'

    cpp = _LINE_DIRECTIVE.sub(real, cpp)
    if not rewritten:
        raise BuildError(f"Cython's output has no #line directive for {given_path}")
    return cpp


def _origin(unit: Unit, line: int) -> tuple[str, int]:
    """Cython may point just past the end of the source."""
    return unit.origins[max(1, min(line, len(unit.origins))) - 1]
