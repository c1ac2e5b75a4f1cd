"""Where play mode's text is drawn, compared with the regions that Blender lays over it."""

import sys
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import blf
import bpy

from .driver import in_area, play, screenshot, stopped, tap, until, viewport, window

OUTPUT = Path(sys.argv[-1])
LONG_NAME = "Courtyard floor with weathered cobblestones and moss"


def drawn_text() -> Generator[None, None, dict[str, tuple[float, ...]]]:
    """Return the words of one redraw, each with its lower left and upper right in the window."""
    drawn: dict[str, tuple[float, ...]] = {}
    draw = blf.draw

    def record(font: int, words: str) -> None:
        region, (_, x, y, _) = bpy.context.region, position.call_args.args
        width, height = blf.dimensions(font, words)
        drawn[words] = region.x + x, region.y + y, region.x + x + width, region.y + y + height
        draw(font, words)

    with (
        mock.patch.object(blf, "position", wraps=blf.position) as position,
        mock.patch.object(blf, "draw", record),
    ):
        yield from until(lambda: drawn)
    return drawn


def assert_visible(area: Any, box: tuple[float, ...]) -> None:
    left, bottom, right, top = box
    for region in area.regions:
        x, y, width, height = region.x, region.y, region.width, region.height
        if region.type == "WINDOW":
            assert x <= left <= right <= x + width, box
            assert y <= bottom <= top <= y + height, box
        elif width > 1 and height > 1:
            is_apart = right <= x or left >= x + width or top <= y or bottom >= y + height
            assert is_apart, (box, region.type)


def the_readout_stays_clear_of_the_panels_of_a_narrow_viewport() -> Iterator[None]:
    area, floor = viewport(), bpy.data.objects["Floor"]
    space, floor.name = area.spaces.active, LONG_NAME
    before = list(window().screen.areas)
    with in_area(area):
        bpy.ops.screen.area_split(direction="VERTICAL", factor=0.47)
    yield from until(lambda: min(each.width for each in window().screen.areas) > 9)
    (added,) = (each for each in window().screen.areas if each not in before)
    # The new area is the narrower one. The other is kept for the scenarios that follow.
    area.type = "CONSOLE"
    added.spaces.active.show_region_ui = added.spaces.active.show_region_toolbar = True
    sidebar = next(region for region in added.regions if region.type == "UI")
    for side in ("RIGHT", "LEFT"):
        if sidebar.alignment != side:
            with bpy.context.temp_override(window=window(), area=added, region=sidebar):
                bpy.ops.screen.region_flip()
        yield from until(lambda: sidebar.width > 200)
        game = yield from play(added)
        yield from until(lambda game=game: game.player.standing_on)
        yield from screenshot(OUTPUT / f"readout_{side.lower()}.png")
        drawn = yield from drawn_text()
        assert LONG_NAME in " ".join(filter(None, drawn))
        for box in drawn.values():
            assert_visible(added, box)
        tap("ESC")
        yield from stopped()
    with in_area(added):
        bpy.ops.screen.area_close()
    area.type, floor.name = "VIEW_3D", "Floor"
    yield
    assert viewport().spaces.active == space
