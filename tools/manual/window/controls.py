"""Presses buttons and fills in fields by their labels, with simulated mouse and key events.

Each action is a generator that yields whenever Blender must handle events or draw. Blender needs
`--enable-event-simulate`.
"""

import math
import time
from collections.abc import Callable, Generator, Iterator
from typing import Any

import bpy

from .screen import Box, find_label

Steps = Iterator[None]
context: Any = bpy.context
# Software drawing on a busy machine is slow.
_PATIENCE_SECONDS = 120
_MENU_TRIES = 5
_ROW_HEIGHT = 21
_mouse = [0, 0]


def window() -> Any:
    return context.window_manager.windows[0]


def area_of(kind: str) -> Any:
    areas = [area for area in window().screen.areas if area.type == kind]
    return max(areas, key=lambda area: area.width * area.height)


def region_of(area: str, kind: str = "WINDOW") -> Any:
    return [region for region in area_of(area).regions if region.type == kind][-1]


def sidebar() -> Box:
    return Box.of(region_of("VIEW_3D", "UI"))


def properties() -> Box:
    return Box.of(region_of("PROPERTIES"))


def whole_window() -> Box:
    return Box(0, 0, window().width, window().height)


def until(is_done: Callable[[], object]) -> Steps:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not is_done():
        if time.monotonic() > deadline:
            raise TimeoutError
        yield


def redraw() -> Steps:
    yield from (None, None, None)


def _send(kind: str, value: str, **options: Any) -> None:
    window().event_simulate(type=kind, value=value, x=_mouse[0], y=_mouse[1], **options)


def move_to(place: tuple[int, int]) -> Steps:
    # A button takes the mouse at the first move within its region, so arrive from beside it.
    for offset in (1, 0):
        _mouse[:] = place[0] + offset, place[1]
        _send("MOUSEMOVE", "NOTHING")
        yield


def tap(key: str, **modifiers: bool) -> Steps:
    _send(key, "PRESS", **modifiers)
    yield
    _send(key, "RELEASE", **modifiers)
    yield from redraw()


def click(place: tuple[int, int], **modifiers: bool) -> Steps:
    yield from move_to(place)
    yield from tap("LEFTMOUSE", **modifiers)


def write(text: str) -> Steps:
    """Replace the text of the field that is being edited, and press Enter."""
    _send("A", "PRESS", ctrl=True)
    _send("A", "RELEASE")
    for letter in text:
        _send("A", "PRESS", unicode=letter)
        _send("A", "RELEASE")
    yield from tap("RET")


def _steady(label: str, within: Box) -> Generator[None, None, list[Box]]:
    """Find a label once it has stopped moving, since panels slide open."""
    before: list[Box] = []
    yield
    while (found := find_label(label, within)) != before:
        before = found
        yield from redraw()
    return found


def locate(label: str, within: Box) -> Generator[None, None, Box]:
    """Return the highest place of a label, and scroll the region if it is out of sight."""
    for key in ("HOME", *["PAGE_DOWN"] * 3, None):
        if found := (yield from _steady(label, within)):
            return found[0]
        if key and within != whole_window():
            yield from move_to((within.x + 4, within.center[1]))
            yield from tap(key)
    raise LookupError(f'"{label}" is not on the screen')


def choose(*labels: str) -> Steps:
    """Click through the open menu and its submenus. The nearest label to the mouse is taken."""
    for label in labels:
        for _ in range(_MENU_TRIES):
            yield from redraw()
            if places := [box.center for box in find_label(label, whole_window())]:
                break
        else:
            raise LookupError(f'"{label}" is not in a menu')
        yield from click(min(places, key=lambda place: math.dist(place, _mouse)))


def press(within: Box, label: str, *items: str) -> Steps:
    """Click a button, a checkbox or a panel's header, and then the items of its menu."""
    yield from click((yield from locate(label, within)).center)
    yield from choose(*items)


def pick(within: Box, label: str, item: str) -> Steps:
    """Choose from the list to the right of a label."""
    box = yield from locate(label, within)
    yield from click((box.x + box.width + 40, box.center[1]))
    yield from choose(item)


def tick(within: Box, label: str) -> Steps:
    """Click the checkbox to the right of a label."""
    box = yield from locate(label, within)
    yield from click((box.x + box.width + 8, box.center[1]))


def fill(within: Box, label: str, *values: object) -> Steps:
    """Type into the field to the right of a label, and into those below it for a vector."""
    box = yield from locate(label, within)
    for row, value in enumerate(values):
        yield from click((box.x + box.width + 50, box.center[1] - row * _ROW_HEIGHT))
        yield from write(str(value))


def hold(key: str, is_done: Callable[[], object]) -> Steps:
    _send(key, "PRESS")
    yield from until(is_done)
    _send(key, "RELEASE")
