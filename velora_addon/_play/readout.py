"""Lays out and draws play mode's table of statistics, in the uncovered part of the viewport."""

import bisect
from typing import Any, NamedTuple

import blf
import bpy

from .._overlays.rectangles import fill_rectangle

Color = tuple[float, float, float, float]

_PANEL, _LABEL = (0.0, 0.0, 0.0, 0.6), (0.7, 0.7, 0.7, 1.0)
# Font sizes in pixels, at a UI scale of 1. The first at which the table fits is used.
_FONT_SIZES = (14, 12, 10)
# As multiples of the font size.
_LINE, _MARGIN, _LABEL_WIDTH = 1.5, 0.85, 6.4
# Text has at least the usual width, so that the panel keeps its size as the numbers change. It
# wraps at the maximum. With less room than the minimum, no table is drawn.
_MIN_TEXT_WIDTH, _USUAL_TEXT_WIDTH, _MAX_TEXT_WIDTH = 4.0, 13.5, 35.0


class Row(NamedTuple):
    label: str
    text: str
    color: Color


class Rectangle(NamedTuple):
    """In pixels from the lower left corner of a region."""

    left: float
    bottom: float
    right: float
    top: float


class Text(NamedTuple):
    x: float
    y: float  # of the baseline
    words: str
    color: Color


class Table(NamedTuple):
    panel: Rectangle
    font_size: float
    texts: list[Text]


def draw_table(rows: list[Row]) -> None:
    """Draw the rows in the lower left corner of the context's region."""
    context: Any = bpy.context
    room = uncovered_part(context.area, context.region)
    table = lay_out(rows, room, context.preferences.system.ui_scale)
    if table is None:
        return
    fill_rectangle(table.panel, _PANEL)
    blf.size(0, table.font_size)
    for text in table.texts:
        blf.color(0, *text.color)
        blf.position(0, text.x, text.y, 0)
        blf.draw(0, text.words)


def uncovered_part(area: Any, region: Any) -> Rectangle:
    """Return the part of a main region that its area's toolbar, sidebar and headers leave free."""
    left, bottom, right, top = 0, 0, region.width, region.height
    for other in area.regions:
        # A hidden region is one pixel in size.
        if other.type == "WINDOW" or min(other.width, other.height) <= 1:
            continue
        x, y = other.x - region.x, other.y - region.y
        if other.alignment == "LEFT":
            left = max(left, x + other.width)
        elif other.alignment == "RIGHT":
            right = min(right, x)
        elif other.alignment == "TOP":
            top = min(top, y)
        else:  # this includes the Adjust Last Operation panel, which floats in the lower left
            bottom = max(bottom, y + other.height)
    return Rectangle(left, bottom, right, top)


def lay_out(rows: list[Row], room: Rectangle, ui_scale: float) -> Table | None:
    """Fit the rows into the room: wrap them, then use a smaller font, then drop the top lines."""
    for font_size in _FONT_SIZES:
        size = font_size * ui_scale
        blf.size(0, size)
        free_width = room.right - room.left - (_LABEL_WIDTH + 4 * _MARGIN) * size
        width = min(free_width, _MAX_TEXT_WIDTH * size)
        capacity = int(((room.top - room.bottom) / size - 4 * _MARGIN) / _LINE)  # in lines
        is_smallest = font_size == _FONT_SIZES[-1]
        if capacity < 1 or width < (_MIN_TEXT_WIDTH if is_smallest else _USUAL_TEXT_WIDTH) * size:
            continue
        lines = [
            Row("" if index else row.label, line, row.color)
            for row in rows
            for index, line in enumerate(_wrap(row.text, width))
        ]
        if len(lines) <= capacity or is_smallest:
            return _place(lines[-capacity:], room, size, width)
    return None


def _place(lines: list[Row], room: Rectangle, size: float, max_width: float) -> Table:
    margin, line_height = _MARGIN * size, _LINE * size
    left, bottom = room.left + margin, room.bottom + margin
    label_x, text_x = left + margin, left + margin + _LABEL_WIDTH * size
    texts = []
    for index, line in enumerate(lines):
        y = round(bottom + 1.1 * margin + line_height * (len(lines) - 1 - index))
        texts.append(Text(round(label_x), y, line.label, _LABEL))
        texts.append(Text(round(text_x), y, line.text, line.color))
    width = max([min(_USUAL_TEXT_WIDTH * size, max_width), *(_width(each.text) for each in lines)])
    top = bottom + 1.4 * margin + line_height * len(lines)
    return Table(Rectangle(left, bottom, text_x + width + margin, top), size, texts)


def _wrap(text: str, width: float) -> list[str]:
    """Break the text at spaces, or within a word that is wider than a line."""
    lines, text = [], text.strip()
    while len(text) > 1 and _width(text) > width:
        fitting = bisect.bisect(range(1, len(text)), width, key=lambda end: _width(text[:end]))
        space = text.rfind(" ", 1, fitting + 1)
        end = space if space > 0 else max(fitting, 1)
        lines.append(text[:end])
        text = text[end:].lstrip()
    return [*lines, text]


def _width(text: str) -> float:
    return float(blf.dimensions(0, text)[0])
