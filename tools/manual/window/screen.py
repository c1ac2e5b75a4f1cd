"""Reads the X screen, and finds labels on it.

Blender does not tell a script where its buttons are. So a label is drawn in Blender's own font, and
found by normalised cross-correlation. A label that is cut short or covered is not found.
"""

import functools
import subprocess
import tempfile
from typing import Any, NamedTuple

import blf
import bpy
import gpu
import numpy as np
from mathutils import Matrix
from numpy.typing import NDArray

Pixels = NDArray[np.float64]
# The blank pixels on each side of a label, which keep it from matching a part of a longer one.
_MARGIN = 7
# Only the rows above the baseline are compared, since a menu underlines one letter.
_HEIGHT = 10
_MIN_CORRELATION = 0.86


class Box(NamedTuple):
    """A rectangle, in pixels from the lower left corner of the window."""

    x: int
    y: int
    width: int
    height: int

    @classmethod
    def of(cls, region: Any) -> "Box":
        return cls(region.x, region.y, region.width, region.height)

    @property
    def center(self) -> tuple[int, int]:
        return self.x + self.width // 2, self.y + self.height // 2

    def grown(self, by: int) -> "Box":
        return Box(self.x - by, self.y - by, self.width + 2 * by, self.height + 2 * by)

    def crop(self, pixels: Pixels) -> Pixels:
        return pixels[self.y : self.y + self.height, self.x : self.x + self.width]


def grab(box: Box) -> Pixels:
    """Return a part of the screen as rows of RGBA, from the bottom up."""
    manager: Any = bpy.context.window_manager
    top = manager.windows[0].height - box.y - box.height
    part = f"--autoselect={box.x},{top},{box.width},{box.height}"
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["scrot", "--silent", part, f"{folder}/screen.bmp"], check=True)
        image: Any = bpy.data.images.load(f"{folder}/screen.bmp")
        pixels = np.empty((image.size[1], image.size[0], 4), np.float32)
        image.pixels.foreach_get(pixels.ravel())
    bpy.data.images.remove(image)
    return pixels.astype(np.float64)


@functools.cache
def _template(label: str) -> Pixels:
    preferences: Any = bpy.context.preferences
    blf.size(0, preferences.ui_styles[0].widget.points * preferences.system.ui_scale)
    width = round(blf.dimensions(0, label)[0]) + 2 * _MARGIN
    graphics: Any = gpu  # its stubs are incomplete
    canvas, matrices = graphics.types.GPUOffScreen(width, _HEIGHT), graphics.matrix
    with canvas.bind(), matrices.push_pop(), matrices.push_pop_projection():
        target = graphics.state.active_framebuffer_get()
        target.clear(color=(0, 0, 0, 1))
        matrices.load_identity()
        scale = Matrix.Diagonal((2 / width, 2 / _HEIGHT, 1, 1))
        matrices.load_projection_matrix(Matrix.Translation((-1, -1, 0)) @ scale)
        blf.color(0, 1, 1, 1, 1)
        blf.position(0, _MARGIN, 0, 0)
        blf.draw(0, label)
        pixels = np.array(target.read_color(0, 0, width, _HEIGHT, 4, 0, "FLOAT").to_list())
    canvas.free()
    return np.asarray(pixels[..., 0], np.float64)


def _correlate(image: Pixels, kernel: Pixels) -> Pixels:
    spectrum = np.fft.rfft2(image) * np.fft.rfft2(kernel, image.shape).conj()
    rows, columns = np.subtract(image.shape, kernel.shape) + 1
    return np.fft.irfft2(spectrum, image.shape)[:rows, :columns]


def _sums(image: Pixels, shape: tuple[int, ...]) -> Pixels:
    """Return the sum under each placing of a rectangle, from a summed-area table."""
    table, (h, w) = np.pad(image, (1, 0)).cumsum(axis=0).cumsum(axis=1), shape
    return np.asarray(table[h:, w:] - table[:-h, w:] - table[h:, :-w] + table[:-h, :-w])


def find_label(label: str, within: Box) -> list[Box]:
    """Return each place where the label stands, from the top down."""
    gray, template = grab(within)[..., :3].mean(axis=2), _template(label)
    template = template - template.mean()
    variance = _sums(gray**2, template.shape) - _sums(gray, template.shape) ** 2 / template.size
    scores = _correlate(gray, template) / np.sqrt(np.maximum(variance, 0.01) * (template**2).sum())
    # Near-identical labels, such as "Spin X" beside "Spin Y", score a little lower.
    rows, columns = np.nonzero(scores >= max(_MIN_CORRELATION, scores.max() - 0.03))
    return [
        Box(within.x + int(x), within.y + int(y), template.shape[1], _HEIGHT)
        for y, x in zip(rows[::-1], columns[::-1], strict=True)
    ]
