"""Checks a backend or a solver against closed-form answers.

`run_conformance(make_world, names=CHECKS)` runs scenes with closed-form answers, each in a new,
empty, Y-up world at 120 Hz. It needs no test framework. Each `ConformanceResult` has a `name`, a
`status`, and an `error` and a `tolerance` in its `unit`; printing one gives a line of a report. An
engine conforms if none has `"failed"`. A check is `"refused"` if it needs a feature that the
backend does not claim.
"""

from collections.abc import Callable as _Callable
from collections.abc import Iterable as _Iterable

from ._base import checks as _check
from ._conformance import contacts as _contacts
from ._conformance import edits as _edits
from ._conformance import flight as _flight
from ._conformance import joints as _joints
from ._conformance.runner import ConformanceResult
from ._conformance.runner import run_check as _run_check
from ._world.world import World as _World

__all__ = ["CHECKS", "ConformanceResult", "run_conformance"]

_BY_NAME = {
    each.name: each for part in (_flight, _contacts, _joints, _edits) for each in part.CHECKS
}
CHECKS = tuple(_BY_NAME)


def run_conformance(
    make_world: _Callable[[], _World], names: str | _Iterable[str] = CHECKS
) -> list[ConformanceResult]:
    """Run some or all of `CHECKS`, each in a new world from `make_world`.

    The world must be empty and Y-up. Each check sets its gravity, and takes steps of 1/120 s.
    """
    _check.function(make_world, "make_world")
    listed = names if isinstance(names, _Iterable) and not isinstance(names, str) else [names]
    chosen = [_BY_NAME[_check.choice(name, "Each name", CHECKS)] for name in listed]
    return [_run_check(each, make_world()) for each in chosen]
