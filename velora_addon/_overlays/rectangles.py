"""Draws a translucent rectangle over a region."""

from collections.abc import Sequence

import gpu
from gpu_extras.batch import batch_for_shader


def fill_rectangle(bounds: Sequence[float], color: Sequence[float]) -> None:
    """`bounds` are its left, bottom, right and top, in pixels."""
    left, bottom, right, top = bounds
    corners = [(left, bottom), (right, bottom), (left, top), (right, top)]
    shader = gpu.shader.from_builtin("UNIFORM_COLOR")
    gpu.state.blend_set("ALPHA")
    shader.bind()
    shader.uniform_float("color", color)
    batch_for_shader(shader, "TRI_STRIP", {"pos": corners}).draw(shader)
    gpu.state.blend_set("NONE")
