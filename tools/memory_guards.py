"""Makes a failed allocation in the kernel a MemoryError, where it would otherwise end the process.

Cython can catch a C++ exception only around a call to an outside function. So a handler is added to
the C++ of each function that Python can call.
"""

import re
from collections.abc import Iterable

from kernel_sources import BuildError

_DEFINITION = re.compile(
    r"^(static ([\w ]+ \*|int )(__pyx_pf_\w+)\((.*)\)) \{$((?s:.*?))^\}$", re.M
)
_SIMULATION = re.compile(r"_Simulation \*(\w+)")


def with_memory_guards(cpp: str, python_functions: Iterable[str]) -> str:
    """Raises BuildError if a function that Python can call would be left without a guard."""
    guarded = {definition[3] for definition in _DEFINITION.finditer(cpp)}
    missed = set(re.findall(r"\b(__pyx_pf_\w+)\(", cpp)) - guarded
    # Cython's name for a function ends in the Python name, after a number or an underscore.
    for name in python_functions:
        if not any(re.search(rf"[\d_]{name}$", c_name) for c_name in guarded):
            missed.add(name)
    if missed:
        raise BuildError(
            f"Cython's output has no definition in the expected form of {', '.join(sorted(missed))}"
        )
    return _DEFINITION.sub(_guarded, cpp)


def _guarded(definition: re.Match[str]) -> str:
    head, returns, name, arguments, body = definition.groups()
    simulations = _SIMULATION.findall(arguments)
    if "__pyx_v_simulation" in arguments and not simulations:
        raise BuildError(f"Cython's output has an unexpected type for the simulation of {name}")
    # The GIL may have been released, and a world may have been left half changed.
    handler = ["PyGILState_Ensure();", "PyErr_NoMemory();"]
    handler += [f"{simulation}->exhausted = 1;" for simulation in simulations]
    handler.append("return -1;" if returns == "int " else "return NULL;")
    return f"{head} try {{{body}}} catch (...) {{ {' '.join(handler)} }}"
