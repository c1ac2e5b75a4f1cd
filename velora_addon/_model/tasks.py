"""Long work as a generator, so that a script can run it at once and a window in time slices.

A task yields wherever the interface may have a turn. The user can edit the scene then, so at a
yield the task must have no temporary change in the scene, and hold no Blender data but whole
data-blocks. Those raise `ReferenceError` once they are deleted, and their parts would crash.
`_playback/slicing.py` runs a task in slices.
"""

from collections.abc import Callable, Generator, Sequence
from enum import Enum, auto
from functools import partial
from typing import Any, NamedTuple, TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class Progress(NamedTuple):
    stage: str  # what the task is doing, such as "writing keys"
    fraction: float | None = None  # how much of that stage is done


class Commit(Enum):
    """The ends of a part of a task that changes the scene, and so cannot be cancelled."""

    BEGIN = auto()
    END = auto()


# It yields None if it has no progress to report, and a function to have that called.
Task = Generator[Progress | Commit | Callable[[], Any] | None, Any, _Result]


def complete(task: Task[_Result]) -> _Result:
    """Run a task to its end on this thread."""
    resume: Callable[[], Any] = partial(next, task)
    while True:
        try:
            request = resume()
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]
        resume = answered(task, request) if callable(request) else task.__next__


def answered(task: Task[Any], work: Callable[[], Any]) -> Callable[[], Any]:
    """Call `work`, and return a function that resumes the task with its result or its exception."""
    try:
        return partial(task.send, work())
    except BaseException as error:
        return partial(task.throw, error)


def in_background(work: Callable[..., _Result], *arguments: Any) -> Task[_Result]:
    """Call a function that touches no Blender data, on the worker thread if run in slices."""
    return (yield partial(work, *arguments))  # type: ignore[no-any-return]


def later(work: Callable[..., _Result], *arguments: Any) -> Task[_Result]:
    """Return a task that pauses once, and then returns the result of the call."""
    yield None
    return work(*arguments)


def for_each(
    stage: str, work: Callable[[_Item], _Result], items: Sequence[_Item]
) -> Task[list[_Result]]:
    results: list[_Result] = []
    for item in items:
        yield Progress(stage, len(results) / len(items))
        results.append(work(item))
    return results


def batches(items: Sequence[_Item], size: int) -> list[Sequence[_Item]]:
    return [items[start : start + size] for start in range(0, len(items), size)]
