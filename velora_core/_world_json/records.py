"""Helpers that take values out of a record, and that add the place in the record to an error."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from inspect import signature
from reprlib import repr as brief
from typing import Any, TypeVar

from .._base.extras import plain_record
from .._errors import InvalidWorldError, VeloraError

MAX_LIST_LENGTH = 2_000_000
Record = dict[str, Any]
_Kind = TypeVar("_Kind")


def label_of(record: object) -> str:
    """The name or id of a record in brackets, for a message; empty if it has neither."""
    label = isinstance(record, dict) and (record.get("name") or record.get("id"))
    return f" ({brief(label)})" if label else ""


def _located(error: VeloraError, place: str, record: object = None) -> InvalidWorldError:
    return InvalidWorldError(f"{place}{label_of(record)}: {error}")


@contextmanager
def within(place: str) -> Iterator[None]:
    """Puts `place` in front of the message of any `VeloraError` that is raised inside it."""
    try:
        yield
    except VeloraError as error:
        raise _located(error, place) from None


def read_each(owner: Record, key: str, read: Callable[[Record], _Kind]) -> list[_Kind]:
    """Read the list of objects under a key, which may be left out."""
    records = typed(owner.get(key, []), key, list)
    if len(records) > MAX_LIST_LENGTH:
        raise InvalidWorldError(
            f"there are {len(records)} {key}, and the most is {MAX_LIST_LENGTH}"
        )
    found = []
    for index, record in enumerate(records):
        try:
            found.append(read(record if type(record) is dict else typed(record, "it", dict)))
        except VeloraError as error:
            raise _located(error, f"{key}[{index}]", record) from None
    return found


def extras_of(item: object) -> Record:
    extras = vars(item).get("extras")
    return {"extras": plain_record(extras, f"The extras of {item!r}: extras")} if extras else {}


def typed(value: object, what: str, kind: type[_Kind]) -> _Kind:
    if not isinstance(value, kind):
        noun = {"dict": "an object", "list": "a list", "str": "a string"}[kind.__name__]
        raise InvalidWorldError(f"{what} must be {noun}, not {brief(value)}")
    return value


def required(record: Record, key: str) -> Any:
    if key not in record:
        raise InvalidWorldError(f'"{key}" is missing')
    return record[key]


def present(record: Record, names: Iterable[str]) -> Record:
    """The entries of a record for those of the names that it has."""
    return {name: record[name] for name in names if name in record}


@cache
def _keywords_of(kind: type) -> tuple[str, ...]:
    return tuple(signature(kind).parameters)


def keywords_in(record: Record, kind: type) -> Record:
    """The entries of a record that a class's constructor takes."""
    return present(record, _keywords_of(kind))
