"""Joining source files into translation units."""

import ast
from pathlib import Path

import pytest

from kernel_sources import BuildError
from kernel_units import SCALAR_UNIT, SIMD_UNIT, kernel_units

FROM = "from cython.cimports.velora_core.kernel."
LIMITS = "import cython\nBASE: cython.int = 2\nLOW: float = -BASE\n"
SQUARE = f'''
"""A module."""

import cython
{FROM}limits import (
    LOW,
)


def square(x: float) -> float:
    """Müller's."""
    return _helper(x) * LOW**2


def _helper(x: float) -> float:
    return x
'''.lstrip()


def functions_of(unit):
    nodes = ast.parse(unit.source).body
    return {node.name: node for node in nodes if isinstance(node, ast.FunctionDef)}


def decorators_of(unit, name):
    return [ast.unparse(node) for node in functions_of(unit)[name].decorator_list]


def test_constants_are_written_in_with_their_type_and_sign(write_kernel):
    unit = kernel_units(write_kernel({"limits.py": LIMITS, "a.py": SQUARE}))[SCALAR_UNIT]
    result = functions_of(unit)["square"].body[-1]
    assert ast.unparse(result) == "return a__helper(x) * (-2.0) ** 2"


def test_two_files_may_each_have_a_private_function_of_one_name(write_kernel):
    files = {"limits.py": LIMITS, "a.py": SQUARE, "b/c.py": SQUARE.replace("square", "other")}
    unit = kernel_units(write_kernel(files))[SCALAR_UNIT]
    assert set(functions_of(unit)) == {"square", "a__helper", "other", "b_c__helper"}


def test_every_statement_of_the_real_kernel_keeps_its_file_and_line():
    root = Path(__file__).resolve().parents[2]
    for unit in kernel_units(root).values():
        returns = [n for n in ast.walk(ast.parse(unit.source)) if isinstance(n, ast.Return)]
        files = {path: (root / path).read_text("utf-8").splitlines() for path in dict(unit.origins)}
        for node in returns:
            path, line = unit.origins[node.lineno - 1]
            assert files[path][line - 1][node.col_offset :].startswith("return")


def test_a_function_that_another_unit_calls_is_declared_from_its_annotations(write_kernel):
    caller = f"import cython\n{FROM}a import square\ndef f() -> float:\n    return square(1)\n"
    units = kernel_units(write_kernel({"limits.py": LIMITS, "a.py": SQUARE, "b_simd.py": caller}))
    assert units[SCALAR_UNIT].declarations == "cdef double square(double x) noexcept nogil\n"
    assert f"{FROM}scalar_unit import square" in units[SIMD_UNIT].source


def test_only_the_decorator_keeps_a_simd_function_from_being_inlined(write_kernel):
    source = """
        import cython
        from velora_core.kernel.base import noinline

        # Not inlined
        def small() -> cython.void:
            pass

        @noinline
        def large() -> cython.void:
            pass
    """
    unit = kernel_units(write_kernel({"a_simd.py": source}))[SIMD_UNIT]
    inlined = decorators_of(unit, "small")
    assert inlined == [*decorators_of(unit, "large"), "cython.inline"]
    assert "noinline" not in unit.source


def test_a_scalar_function_is_inlined_only_with_the_decorator(write_kernel):
    source = """
        from velora_core.kernel.base import inline

        @inline
        def small() -> float:
            return 1

        def large() -> float:
            return 2
    """
    unit = kernel_units(write_kernel({"a.py": source}))[SCALAR_UNIT]
    assert decorators_of(unit, "small") == [*decorators_of(unit, "large"), "cython.inline"]


def test_comments_move_the_lines_but_leave_the_code_the_same(write_kernel):
    def unit(source):
        return kernel_units(write_kernel({"limits.py": LIMITS, "a.py": source}))[SCALAR_UNIT]

    plain, commented = unit(SQUARE), unit("# Note\n" + SQUARE.replace("Müller's", "Other"))
    assert commented.code() == plain.code()
    assert commented.origins != plain.origins
    assert unit(SQUARE.replace("**2", "**3")).code() != plain.code()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def square(x: float) -> float:\n    return x", "two things named square"),
        (f"{FROM}a import cube", "a.py has no public name cube"),
        (f"{FROM}a import _helper", "a.py has no public name _helper"),
        ("def f(x) -> float:\n    return x", "f must annotate"),
        ("def f(x: float):\n    return x", "f must annotate"),
        ("import math", "only cimports, constants and functions"),
        ("COUNT = 3", "only cimports, constants and functions"),
        ("COUNT: float = MISSING", "a constant must be a number"),
    ],
)
def test_what_cannot_be_joined_is_refused_with_its_file_and_line(write_kernel, source, message):
    root = write_kernel({"limits.py": LIMITS, "a.py": SQUARE, "b.py": f"import cython\n{source}\n"})
    with pytest.raises(BuildError, match=rf"velora_core/kernel/b\.py:2: .*{message}"):
        kernel_units(root)


@pytest.mark.parametrize(("name", "mark"), [("a.py", "noinline"), ("a_simd.py", "no_inline")])
def test_a_decorator_that_would_have_no_effect_is_refused(write_kernel, name, mark):
    root = write_kernel({name: f"@{mark}\ndef f() -> float:\n    return 1\n"})
    with pytest.raises(BuildError, match="the only decorator"):
        kernel_units(root)
