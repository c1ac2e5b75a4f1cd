"""Runs the core's tests on the engine in a Windows zip: `run_under_wine.py ZIP [PYTEST OPTIONS]`.

The tests pin state hashes, so a pass means that Windows gives the same bits as Linux.
"""

import io
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from cross_compile import python_for, zig
from foreign_tests import copy_tests, install_test_packages
from kernel_build import CACHE
from platforms import RELEASED

# NumPy 2 calls parts of the C runtime that Wine 8 lacks. Blender 4 brings NumPy 1 as well.
NUMPY = "numpy>=1.24,<2"
# It also lacks the library from which Rust takes random numbers. Rapier and jsonschema need it.
RANDOM_BYTES = """
extern "C" unsigned char SystemFunction036(void*, unsigned long);
extern "C" __declspec(dllexport) int ProcessPrng(void* bytes, unsigned long long count) {
    return SystemFunction036(bytes, count);
}
"""
WINDOWS = RELEASED["windows-x64"]


def stage(archive: Path, folder: Path) -> None:
    """The engine as it is shipped, beside the tests and all that they read."""
    shutil.rmtree(folder, ignore_errors=True)
    with zipfile.ZipFile(archive) as extension:
        wheels = [name for name in extension.namelist() if name.endswith("win_amd64.whl")]
        if not wheels:
            raise SystemExit(f"{archive} is not a zip for Windows.")
        zipfile.ZipFile(io.BytesIO(extension.read(wheels[0]))).extractall(folder)
    copy_tests(folder)


def main() -> int:
    if len(sys.argv) < 2 or not zipfile.is_zipfile(sys.argv[1]):
        raise SystemExit(__doc__)
    for program in ("wine", "uv"):
        if not shutil.which(program):
            raise SystemExit(f"This needs {program}.")
    folder, python = CACHE / "wine" / "checkout", python_for(WINDOWS)
    stage(Path(sys.argv[1]), folder)
    install_test_packages(python / "Lib" / "site-packages", "windows", NUMPY)
    source, library = folder / "random.cpp", python / "bcryptprimitives.dll"
    source.write_text(RANDOM_BYTES, encoding="utf-8")
    zig(WINDOWS, "-O2", "-shared", "-s", source, "-ladvapi32", "-o", library)
    environment = os.environ | {"WINEPREFIX": str(CACHE / "wine" / "prefix"), "WINEDEBUG": "-all"}
    command = [
        "wine",
        str(python / "python.exe"),
        "-m",
        "pytest",
        *(sys.argv[2:] or ["tests/core"]),
    ]
    # Under Wine, Python starts only if each of its standard streams is a pipe or a terminal.
    pipe, both = subprocess.PIPE, subprocess.STDOUT
    line = ""
    with subprocess.Popen(
        command, cwd=folder, env=environment, stdin=pipe, stdout=pipe, stderr=both, text=True
    ) as process:
        for line in process.stdout or ():
            print(line, end="", flush=True)
    # Wine exits with 0 if it aborts, as it does at a function that it lacks.
    return process.returncode or int(" passed" not in line)


if __name__ == "__main__":
    sys.exit(main())
