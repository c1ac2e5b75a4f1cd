"""An attribute that checks what it is given and tells its owner."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")
Check = Callable[[Any, str], T]


class Setting(Generic[T]):
    """After a change it calls the owner's method named `notify`; if that raises, it is undone.

    The first value, which the constructor sets, is checked but not announced.
    """

    def __init__(self, check: Check[T], notify: str | None = None) -> None:
        self._check = check
        self._notify = notify

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: type | None = None) -> T:
        return self if instance is None else instance.__dict__[self._name]  # type: ignore[return-value]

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


class SparseSetting(Setting[T]):
    """One that is not stored until it differs from `usual`, for a class of many instances.

    Python shares the names of up to 30 attributes between instances, which then take a fifth of
    the memory. The owner's `_is_made` says whether its constructor is done with the settings.
    """

    def __init__(self, usual: T, check: Check[T], notify: str | None = None) -> None:
        super().__init__(check, notify)
        self._usual = usual

    def __set_name__(self, owner: Any, name: str) -> None:
        self._name = name
        owner._usual = getattr(owner, "_usual", {}) | {name: self._usual}

    def __get__(self, instance: object, owner: type | None = None) -> T:
        return self if instance is None else instance.__dict__.get(self._name, self._usual)  # type: ignore[return-value]

    def __set__(self, instance: Any, value: object) -> None:
        if instance._is_made:
            vars(instance).setdefault(self._name, self._usual)
            super().__set__(instance, value)
        elif value is not self._usual and (given := self._check(value, self._name)) != self._usual:
            vars(instance)[self._name] = given


class Shared(Generic[T]):
    """An attribute that another of the owner's attributes keeps, under the same name."""

    def __init__(self, keeper: str) -> None:
        self._keeper = keeper

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: type | None = None) -> T:
        return self if instance is None else getattr(getattr(instance, self._keeper), self._name)  # type: ignore[return-value]

    def __set__(self, instance: object, value: object) -> None:
        setattr(getattr(instance, self._keeper), self._name, value)


class Fallback(Generic[T]):
    """A property that gives way to an instance's own value, and is not cached."""

    def __init__(self, work_out: Callable[[Any], T]) -> None:
        self._work_out, self.__doc__ = work_out, work_out.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> T:
        return self if instance is None else self._work_out(instance)  # type: ignore[return-value]


def optional(check: Check[T]) -> Check[T | None]:
    return lambda value, what: None if value is None else check(value, what)
