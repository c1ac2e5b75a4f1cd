"""Builds the engine for ARM Linux, and tests it under QEMU: `run_under_qemu.py [PYTEST OPTIONS]`.

The tests pin state hashes, so a pass means that ARM gives the same bits as x64. The macOS zip for
ARM comes from the same compiler and flags.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from cross_compile import cross_compile, python_for
from foreign_tests import copy_tests, install_test_packages
from kernel_build import CACHE, ROOT
from platforms import LINUX_ARM

# Debian's package libc6-arm64-cross puts the C library here.
SYSTEM_ROOT = Path("/usr/aarch64-linux-gnu")
# Each takes minutes under emulation, so every pinned hash is tried with one number of threads.
TESTS = ["tests/core/kernel/test_determinism.py", "-k", "2-soft or 2-xpbd or (glued and 3)"]


def main() -> int:
    if not (shutil.which("qemu-aarch64") and SYSTEM_ROOT.exists()):
        raise SystemExit("This needs Debian's packages qemu-user and libc6-arm64-cross.")
    folder, python = CACHE / "qemu", python_for(LINUX_ARM)
    shutil.rmtree(folder, ignore_errors=True)
    unwanted = shutil.ignore_patterns("*.so", "__pycache__")
    shutil.copytree(ROOT / "velora_core", folder / "velora_core", ignore=unwanted)
    for path, binary in cross_compile(LINUX_ARM).items():
        (folder / path).write_bytes(binary)
    copy_tests(folder)
    install_test_packages(python / "lib/python3.11/site-packages", "aarch64-manylinux_2_28")
    command = ["qemu-aarch64", "-L", str(SYSTEM_ROOT), str(python / "bin" / "python3.11")]
    command += ["-m", "pytest", *(sys.argv[1:] or TESTS)]
    return subprocess.call(command, cwd=folder, env=os.environ | {"PYTHONPATH": str(folder)})


if __name__ == "__main__":
    sys.exit(main())
