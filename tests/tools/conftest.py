"""The scripts in `tools` import each other by their bare names."""

import sys
from pathlib import Path
from textwrap import dedent

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tools"))


@pytest.fixture
def write_kernel(tmp_path):
    """A function that writes files into a kernel of the test's own, and returns the root."""

    def write(files):
        for name, text in files.items():
            path = tmp_path / "velora_core" / "kernel" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(dedent(text).lstrip("\n"), encoding="utf-8")
        return tmp_path

    return write
