"""The order in which Blender sorts names, and the families that it forms from them."""

import re
from collections.abc import Iterable
from functools import cmp_to_key
from typing import Any

_PARTS = re.compile(rb"\d+|\D")
_SUFFIX = re.compile(r"\.\d+$")


def _compare(first: str, second: str) -> int:
    """Ignore case, and compare runs of digits as numbers. Leading zeros and case break ties."""
    names, zeros = (first.encode(), second.encode()), 0
    for one, other in zip(*(_PARTS.findall(name.lower()) for name in names), strict=False):
        if one.isdigit() and other.isdigit():
            difference, zeros = int(one) - int(other), zeros or len(one) - len(other)
        else:
            difference = _rank(one) - _rank(other)
        if difference:
            return difference
    return zeros or (names[0] > names[1]) - (names[0] < names[1])


def _rank(part: bytes) -> int:
    return -1 if part == b"." else part[0]


natural_key = cmp_to_key(_compare)


def metaball_family(obj: Any, objects: Iterable[Any]) -> list[Any]:
    """Return the other metaballs that merge with an object. Their names differ only in a number."""
    if obj.type != "META":
        return []
    base, others = _SUFFIX.sub("", obj.name), (o for o in objects if o.type == "META" and o != obj)
    return [each for each in others if _SUFFIX.sub("", each.name) == base]
