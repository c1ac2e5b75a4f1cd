"""Descriptors for attributes that are checked when they are set."""

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any, Generic, TypeVar

T = TypeVar("T")
Check = Callable[[Any, str], T]  # takes a value and its name; returns the value to store, or raises


class Setting(Generic[T]):
    """An attribute whose values pass through `check`.

    After a change it calls the owner's method named `notify`; if that raises, the change is undone.
    The first value, which the constructor sets, is checked without calling `notify`.
    """

    def __init__(self, check: Check[T], notify: str | None = None) -> None:
        self._check = check
        self._notify = notify

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    # With no `__get__` at run time, a read goes straight to the instance's dictionary.
    if TYPE_CHECKING:

        def __get__(self, instance: object, owner: type | None = None) -> T: ...

    def __set__(self, instance: object, value: object) -> None:
        values = vars(instance)
        checked = self._check(value, self._name)
        if self._name not in values or self._notify is None:
            values[self._name] = checked
        elif checked != (before := values[self._name]):
            values[self._name] = checked
            try:
                getattr(instance, self._notify)()
            except Exception:
                values[self._name] = before
                raise


def checks_of(owner: type) -> dict[str, Check[Any]]:
    """The check of each `Setting` that a class declares, for a constructor to call directly."""
    return {name: each._check for name, each in vars(owner).items() if isinstance(each, Setting)}


@cache
def inherited_checks(owner: type) -> dict[str, Check[Any]]:
    """As `checks_of`, with those of its base classes."""
    return {name: each for base in owner.__mro__[::-1] for name, each in checks_of(base).items()}


class Delegated(Generic[T]):
    """An attribute that reads and writes the one of the same name on the owner's `target`."""

    def __init__(self, target: str) -> None:
        self._target = target

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: type | None = None) -> T:
        return self if instance is None else getattr(getattr(instance, self._target), self._name)  # type: ignore[return-value]

    def __set__(self, instance: object, value: object) -> None:
        setattr(getattr(instance, self._target), self._name, value)


class OverridableProperty(Generic[T]):
    """A property that an instance can override by assigning to it. It is not cached."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> T:
        return self if instance is None else self._compute(instance)  # type: ignore[return-value]


def optional(check: Check[T]) -> Check[T | None]:
    """The same check, but it lets None through."""
    return lambda value, what: None if value is None else check(value, what)
