"""What the user is told about anything that cannot be simulated as it stands."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

Severity = Literal["ERROR", "WARNING", "NOTICE"]

_ORDER = ("ERROR", "WARNING", "NOTICE")
_NAMES_SHOWN = 5


@dataclass(frozen=True)
class Problem:
    """A message to the user, with its cause and a suggested fix.

    An ERROR means that something was left out, a WARNING that it was replaced by a fallback, and a
    NOTICE only informs.
    """

    severity: Severity
    objects: tuple[str, ...]
    cause: str
    fix: str
    remedy: str = ""  # the name of the operation that applies the fix, if there is one

    @property
    def subject(self) -> str:
        return listed(self.objects) or "Scene"

    def __str__(self) -> str:
        return f"{self.subject}: {self.cause} {self.fix}"


class RefusedError(Exception):
    """An operation was refused for a reason that the user can fix. Nothing was changed."""


class UnusableError(Exception):
    """One object cannot be simulated. The rest of the scene is simulated without it."""

    def __init__(self, cause: str, fix: str, remedy: str = "") -> None:
        super().__init__(cause)
        self.cause, self.fix, self.remedy = cause, fix, remedy

    def problem(self, name: str) -> Problem:
        return Problem("ERROR", (name,), f"{self.cause} It is left out.", self.fix, self.remedy)


class NoGeometryError(UnusableError):
    """An object has no geometry to build a collider from."""


def count(number: int, noun: str) -> str:
    plural = noun[:-1] + "ies" if noun[-1] == "y" and noun[-2] not in "aeiou" else noun + "s"
    return f"{number} {noun if number == 1 else plural}"


def listed(names: Sequence[str]) -> str:
    shown = ", ".join(f'"{name}"' for name in names[:_NAMES_SHOWN])
    others = len(names) - _NAMES_SHOWN
    return f"{shown} and {others} more" if others > 0 else shown


def merged(problems: Iterable[Problem]) -> list[Problem]:
    """Merge problems that differ only in their objects, and sort the most severe first."""
    names: dict[Problem, set[str]] = {}
    for problem in problems:
        names.setdefault(replace(problem, objects=()), set()).update(problem.objects)
    entries = (replace(problem, objects=tuple(sorted(found))) for problem, found in names.items())
    return sorted(entries, key=lambda problem: _ORDER.index(problem.severity))
