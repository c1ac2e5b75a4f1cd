"""What every build of the kernel shares: its modules, their flags, and the cache.

A module is rebuilt only when it, or something that it includes, changes.
"""

import hashlib
import os
import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import Cython

from kernel_translation import translate
from kernel_units import Unit, kernel_units

ROOT = Path(__file__).resolve().parent.parent
INCLUDE = ROOT / "velora_core" / "kernel" / "include"
CACHE = Path(os.environ.get("VELORA_BUILD_CACHE", ROOT / "build")).resolve()
UNITS = kernel_units(ROOT)
AVX2 = "_avx2"
DEBUG = os.environ.get("VELORA_DEBUG_INFO") == "1"  # line tables, for profilers and debuggers
CACHED_VERSIONS = 4  # of each module
FLAGS = [
    "-std=c++17",
    "-O2",
    "-g1" if DEBUG else "-g0",
    "-ffp-contract=off",  # a fused multiply-add rounds differently, and not every processor has one
    "-fno-math-errno",
    "-fno-wrapv",
    "-fno-strict-aliasing",
    "-fvisibility=hidden",  # or the AVX2 copy of an inline function could serve the baseline
    "-Wno-unused-function",
    "-Wno-maybe-uninitialized",
    "-Wno-psabi",
    "-Wno-class-memaccess",
    "-Wno-unknown-warning-option",
    "-DPy_LIMITED_API=0x030b0000",
]
STEP_FLAGS = ["-O3", "--param=inline-unit-growth=300", "--param=max-inline-insns-single=400"]
SIMD_FLAGS = [
    "--param=max-completely-peeled-insns=4000",
    "-DCYTHON_INLINE=inline __attribute__((always_inline))",
]
_TRANSLATOR = (
    Cython.__version__,
    (ROOT / "tools" / "kernel_translation.py").read_text("utf-8"),
    (ROOT / "tools" / "memory_guards.py").read_text("utf-8"),
)


@dataclass(frozen=True)
class Binary:
    """One extension module."""

    name: str
    unit: Unit

    @property
    def flags(self) -> list[str]:
        return [
            *FLAGS,
            *(STEP_FLAGS if self.unit.is_in_step else []),
            *(SIMD_FLAGS if self.unit.is_simd else []),
            *(["-mavx2"] if self.name.endswith(AVX2) else []),
        ]

    def compiled(
        self, folder: str, tools: object, compile_to: Callable[[Path], None], debug: bool = DEBUG
    ) -> Path:
        """The cached binary. `tools` stands for all else that decides what `compile_to` writes.

        A binary holds line numbers only in its debug information and in a binding's tracebacks.
        Any other is still good after an edit to a comment.
        """
        unit = self.unit
        source = unit if debug or unit.is_binding else (unit.code(), unit.declarations)
        key = (_TRANSLATOR, self.flags, tools, self.name, source, self._included())
        return cached(CACHE / folder / self.name, ".bin", key, compile_to)

    def translated(self) -> Path:
        """The C++, which is the same for every platform and compiler."""

        def write(output: Path) -> None:
            output.write_text(translate(self.unit, self.name, UNITS, ROOT), encoding="utf-8")

        included = self._included().items()
        key = (_TRANSLATOR, self, [item for item in included if not item[0].endswith(".h")])
        return cached(CACHE / "cython" / self.name, ".cpp", key, write)

    def _included(self) -> dict[str, str]:
        return _included_by(self.unit.source + self.unit.declarations, {})


def binaries(machine: str) -> list[Binary]:
    """Largest first. On x64 the step is compiled again with AVX2, and the processor chooses."""
    found = []
    for unit in sorted(UNITS.values(), key=lambda unit: -len(unit.source)):
        found.append(Binary(unit.name, unit))
        if unit.is_in_step and machine.lower() in ("x86_64", "amd64"):
            found.append(Binary(unit.name + AVX2, unit))
    return found


def cached(folder: Path, suffix: str, key: object, write: Callable[[Path], None]) -> Path:
    """The file for `key`, written if it is missing. Several checkouts may share the folder."""
    path = folder / (hashlib.sha256(repr(key).encode()).hexdigest()[:16] + suffix)
    if path.exists():
        path.touch()
        return path
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        write(Path(scratch, path.name))
        Path(scratch, path.name).replace(path)
    by_use = sorted(folder.glob(f"*{suffix}"), key=lambda entry: entry.stat().st_mtime_ns)
    for old in by_use[:-CACHED_VERSIONS]:
        old.unlink(missing_ok=True)
    return path


def _included_by(text: str, found: dict[str, str]) -> dict[str, str]:
    """The text of every declaration file and header that this text draws on, by name."""
    modules = re.findall(r"^from (?:cython\.cimports\.)?(velora_core\.kernel[\w.]+)", text, re.M)
    paths = {name: ROOT.joinpath(*name.split(".")).with_suffix(".pxd") for name in modules}
    headers = re.findall(r'(?:extern from|#include) "(\w+\.h)"', text)
    for name, path in (paths | {name: INCLUDE / name for name in headers}).items():
        if name not in found:
            found[name] = UNITS[name].declarations if name in UNITS else path.read_text("utf-8")
            _included_by(found[name], found)
    return found
