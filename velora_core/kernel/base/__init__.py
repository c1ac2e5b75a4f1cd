"""Vector algebra, SIMD types, the thread pool and sorting: nothing here knows of physics."""

from typing import TypeVar

_Function = TypeVar("_Function")


def noinline(function: _Function) -> _Function:
    """Exempts a function in a `*_simd.py` file from forced inlining. The build reads this mark.

    It is for a function that is called through a pointer, or that is too large to copy.
    """
    return function


def inline(function: _Function) -> _Function:
    """Asks for a small function in any other file to be inlined within its unit."""
    return function
