"""Saves the window as a picture for the manual, with the step's controls outlined."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import bpy

from .controls import Steps, locate, move_to, redraw, region_of, whole_window
from .screen import Box, Pixels, find_label, grab
from .workspace import has_viewport, in_viewport, open_sidebar

# The part of a 1600 x 1000 screen that is kept, and its final scale.
_KEPT, _SCALE = Box(400, 22, 1200, 928), 0.75
_OUTLINE_COLOR, _OUTLINE_WIDTH, _OUTLINE_GAP = (1.0, 0.8, 0.1, 1.0), 3, 7


class Picture(NamedTuple):
    name: str
    outlined: tuple[tuple[Box, str], ...] = ()  # a region and a label in it
    kept: Box = _KEPT


# A guide yields None while it waits for Blender, and a Picture after each step.
Guide = Iterator[Picture | None]


def picture(name: str, *outlined: tuple[Box, str]) -> Picture:
    return Picture(name, outlined)


def _outline(pixels: Pixels, label: Box) -> None:
    outer, inner = label.grown(_OUTLINE_GAP), label.grown(_OUTLINE_GAP - _OUTLINE_WIDTH)
    inside = inner.crop(pixels).copy()
    outer.crop(pixels)[:] = _OUTLINE_COLOR
    inner.crop(pixels)[:] = inside


def _save(wanted: Picture, folder: Path) -> Steps:
    for region, label in wanted.outlined:
        yield from locate(label, region)  # scrolls it into view
    boxes = [box for region, label in wanted.outlined for box in find_label(label, region)[:1]]
    if wanted.outlined and wanted.kept == _KEPT:
        yield from move_to(Box.of(region_of("VIEW_3D")).center)
    yield from redraw()
    pixels = grab(whole_window())
    for box in boxes:
        _outline(pixels, box)
    image: Any = bpy.data.images.new(wanted.name, wanted.kept.width, wanted.kept.height)
    image.pixels.foreach_set(wanted.kept.crop(pixels).astype("f").ravel())
    image.scale(*(round(side * _SCALE) for side in image.size))
    image.file_format = "WEBP"
    image.save(filepath=str(folder / f"{wanted.name}.webp"), quality=60)
    bpy.data.images.remove(image)


def follow(guide: Guide, folder: Path) -> Steps:
    """Empty the scene, run a guide in the viewport, and save its pictures in the folder."""
    bpy.data.batch_remove(list(bpy.data.objects))
    yield from open_sidebar()
    while True:
        # A file browser takes the viewport's place.
        with in_viewport() if has_viewport() else contextlib.nullcontext():
            step = next(guide, "end")
        if step == "end":
            return
        if isinstance(step, Picture):
            yield from _save(step, folder)
        yield
