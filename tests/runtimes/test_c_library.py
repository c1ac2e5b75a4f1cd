import re
import subprocess
from pathlib import Path

import pytest

from .c_programs import C, compile_program


@pytest.mark.sanitized
def test_every_function_with_good_and_bad_input(tmp_path):
    program = compile_program(Path(__file__).with_name("api.c"), tmp_path)
    result = subprocess.run([program], capture_output=True, text=True)
    assert (result.returncode, result.stdout + result.stderr) == (0, "")


def test_the_shared_library_exports_the_header():
    declared = set(
        re.findall(r"^VELORA_API .*?(\w+)\(", (C / "include/velora.h").read_text(), re.M)
    )
    symbols = subprocess.check_output(
        ["nm", "-D", "--defined-only", C / "build/libvelora.so"], text=True
    )
    assert set(re.findall(r" T (\w+)", symbols)) == declared
