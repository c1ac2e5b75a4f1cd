"""Cython's messages and output, from a real run on a kernel of a few lines."""

import shutil
import subprocess
from sysconfig import get_path

import pytest

from kernel_sources import BuildError
from kernel_translation import translate, with_real_lines
from kernel_units import SCALAR_UNIT, kernel_units
from memory_guards import with_memory_guards

FIRST = "import cython\n\n\ndef first() -> float:\n    return 1\n"
BINDING = "velora_core.kernel.bindings.things"
BINDING_FILES = {
    "bindings/things.pxd": """
        cdef class Simulation:
            cdef bint exhausted
        cdef int in_c() noexcept
    """,
    "bindings/things.py": """
        import cython

        class Simulation:
            def __init__(self) -> None:
                self.exhausted = False

        def in_c() -> cython.int:
            return 1

        def make() -> Simulation:
            return Simulation()

        def use(simulation: Simulation) -> object:
            return in_c()
    """,
}


def translated(root, name=SCALAR_UNIT):
    units = kernel_units(root)
    return translate(units[name], name, units, root)


def test_a_cython_error_names_the_real_file_and_line(write_kernel):
    second = "import cython\n\n\ndef second() -> float:\n    # A comment\n    return missing\n"
    root = write_kernel({"a.py": FIRST, "stage/b.py": second})
    with pytest.raises(BuildError, match=r"\nvelora_core/kernel/stage/b\.py:6:\d+: .*missing"):
        translated(root)


@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
def test_a_compiler_error_names_the_real_file_and_line(write_kernel):
    files = {
        "a.py": FIRST,
        "outside.pxd": "cdef extern from * nogil:\n    double never_defined()\n",
        "stage/b.py": """
            import cython
            from cython.cimports.velora_core.kernel.outside import never_defined

            def second() -> float:
                return never_defined()
        """,
    }
    root = write_kernel(files)
    (root / "unit.cpp").write_text(translated(root), encoding="utf-8")
    command = ["g++", "-fsyntax-only", f"-I{get_path('include')}", "unit.cpp"]
    errors = subprocess.run(command, cwd=root, capture_output=True, text=True).stderr
    assert any(
        line.startswith("velora_core/kernel/stage/b.py:5:") and "never_defined" in line
        for line in errors.splitlines()
    )


def test_output_without_line_directives_is_refused(write_kernel):
    unit = kernel_units(write_kernel({"a.py": FIRST}))[SCALAR_UNIT]
    with pytest.raises(BuildError, match="no #line directive"):
        with_real_lines("int main() {}\n", unit, unit.path)


def test_every_function_that_python_can_call_gets_a_memory_guard(write_kernel):
    root = write_kernel(BINDING_FILES)
    assert set(kernel_units(root)[BINDING].python_functions) == {"__init__", "make", "use"}
    cpp = translated(root, BINDING)
    assert cpp.count("catch (...) { PyGILState_Ensure(); PyErr_NoMemory();") == 3
    assert "__pyx_v_self->exhausted = 1; return -1;" in cpp
    assert "__pyx_v_simulation->exhausted = 1; return NULL;" in cpp


@pytest.mark.parametrize(
    "cpp",
    [
        "static PyObject *__pyx_pf_3mod_step(PyObject *self)\n{\n  return 0;\n}\n",
        "static PyObject *__renamed_3mod_step(PyObject *self) {\n  return 0;\n}\n",
        "static PyObject *__pyx_pf_3mod_step(Other *__pyx_v_simulation) {\n  return 0;\n}\n",
    ],
)
def test_output_that_cannot_be_guarded_is_refused(cpp):
    with pytest.raises(BuildError, match="step"):
        with_memory_guards(cpp, ["step"])
