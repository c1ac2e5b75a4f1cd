"""Prepares the core's tests for another platform's Python, which an emulator runs."""

import shutil
import subprocess
from pathlib import Path

from kernel_build import ROOT


def copy_tests(folder: Path) -> None:
    """The tests, and all that they read but the engine."""
    unwanted = shutil.ignore_patterns("__pycache__", "node_modules")
    for name in ("tests", "docs", "examples", "benchmarks"):
        shutil.copytree(ROOT / name, folder / name, ignore=unwanted)
    shutil.copy(ROOT / "pyproject.toml", folder)


def install_test_packages(target: Path, platform: str, numpy: str = "numpy") -> None:
    """`platform` is uv's name for it."""
    command = ["uv", "pip", "install", "--quiet", "--target", str(target), "--group", "test", numpy]
    command += ["--python-platform", platform, "--python-version", "3.11"]
    subprocess.run(command, cwd=ROOT, check=True)
