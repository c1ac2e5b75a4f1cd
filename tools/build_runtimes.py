"""Builds the C library in runtimes/c/build, the npm package, and the web page's player.

    uv run --group release tools/build_runtimes.py [c] [js] [sanitized]

With no names it builds c and js. `sanitized` is the C library under AddressSanitizer and UBSan.
"""

import argparse
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from kernel_build import CACHE, INCLUDE, ROOT, Binary, cached
from kernel_extraction import without_python
from kernel_sources import KERNEL, BuildError, read_modules
from kernel_units import compiled_name, runtime_unit

C = ROOT / "runtimes" / "c"
JS = ROOT / "runtimes" / "js"
BUILD = C / "build"
ZIG = [sys.executable, "-m", "ziglang"]
CXX = os.environ.get("CXX", "c++")
FLAGS = [
    "-std=c++17",
    "-ffp-contract=off",  # a fused multiply-add would change the state hash
    "-fno-math-errno",
    "-fno-strict-aliasing",
    "-fvisibility=hidden",
    "-Wno-psabi",
]
WASM = ["-target", "wasm32-wasi", "-msimd128"]
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
LIMITS = ("tolerances.inputs", "tolerances.collision")  # modules whose constants the C API checks
# The modules that load and edit a world, or take little of a step, by the start of their names.
# They are compiled for size.
RARE: tuple[str, ...] = ("level.", "records.", "properties", "editing", "joints.editing")
RARE += ("geometry.solids", "geometry.shapes", "geometry.quickhull", "geometry.hull_faces")
RARE += ("behaviors.", "character.", "events.", "bonds.")


def write_kernel_header() -> None:
    unit, modules = runtime_unit(ROOT), read_modules(ROOT)
    constants: dict[str, float] = {}
    for name in LIMITS:
        constants |= modules[f"{KERNEL}.{name}"].constants
    rare = {
        compiled_name(module, function.name)
        for module in modules.values()
        if module.name.removeprefix(f"{KERNEL}.").startswith(RARE)
        for function in module.functions
    }
    cpp = Binary(unit.name, unit).translated().read_text(encoding="utf-8")
    BUILD.mkdir(exist_ok=True)
    (BUILD / "kernel.h").write_text(without_python(cpp, constants, rare), encoding="utf-8")


def compiled(name: str, compiler: list[str], flags: list[str]) -> Path:
    """The whole library as one object file, from the cache if no source has changed."""
    sources = [BUILD / "kernel.h", *INCLUDE.glob("*.h"), *C.glob("include/*"), *C.glob("src/*")]
    version = subprocess.run([*compiler, "--version"], capture_output=True, check=True).stdout
    key = (version, FLAGS, flags, [path.read_bytes() for path in sorted(sources)])
    command = [*compiler, *FLAGS, *flags, f"-I{C / 'include'}"]
    command += [f"-isystem{BUILD}", f"-isystem{INCLUDE}", "-c", str(C / "src" / "velora.cpp")]
    return cached(CACHE / "runtimes" / name, ".o", key, lambda path: run(*command, "-o", path))


def build_c() -> None:
    library = compiled("c", [CXX], ["-O2", "-fPIC", "-Wall", "-Wextra", "-Wno-maybe-uninitialized"])
    suffix = {"darwin": "dylib", "win32": "dll"}.get(sys.platform, "so")
    run(CXX, "-shared", "-pthread", library, "-o", BUILD / f"libvelora.{suffix}")
    archive(library, "libvelora.a")


def build_sanitized() -> None:
    # Inlining the solver under the sanitizers takes the compiler many minutes.
    flags = ["-O0", "-g1", "-DVELORA_NO_INLINING", *SANITIZERS]
    archive(compiled("sanitized", [CXX], flags), "libvelora-sanitized.a")


def archive(library: Path, name: str) -> None:
    (BUILD / name).unlink(missing_ok=True)
    run("ar", "rcs", BUILD / name, library)


def build_js() -> None:
    npm = shutil.which("npm")
    if not npm:
        raise BuildError("The npm package needs Node 20 or later, and npm was not found")
    flags = [*WASM, "-O2", "-g0", "-DNDEBUG", "-fno-exceptions", "-fno-rtti"]
    # These make the download smaller.
    flags += ["-fno-vectorize", "-fno-unroll-loops", "-mllvm", "-inline-threshold=100"]
    library = compiled("wasm", [*ZIG, "c++"], flags)
    # Linking as C leaves out libc++, of which src/allocation.h defines all that is used.
    link = ["-Os", "-s", "-mexec-model=reactor", "-rdynamic", "-Wl,-z,stack-size=1048576"]
    run(*ZIG, "cc", *WASM, *link, library, "-o", BUILD / "velora.wasm")
    run(npm, "install", "--no-audit", "--no-fund", "--loglevel=error", folder=JS)
    run(npm, "run", "--silent", "build", folder=JS)


def run(*command: str | Path, folder: Path = ROOT) -> None:
    if subprocess.run(command, cwd=folder).returncode != 0:
        raise BuildError(f"This failed: {' '.join(map(str, command))}")


def main() -> None:
    builders = {"c": build_c, "js": build_js, "sanitized": build_sanitized}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(builders))
    names = parser.parse_args().names or ["c", "js"]
    if unknown := set(names) - builders.keys():
        parser.error(f"there is no runtime named {min(unknown)}")
    try:
        write_kernel_header()
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            for job in [pool.submit(builders[name]) for name in names]:
                job.result()
    except BuildError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
