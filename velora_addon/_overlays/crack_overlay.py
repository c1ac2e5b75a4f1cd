"""Outlines the pieces of selected fractured objects, whose cracks do not show until they open."""

from typing import Any

import gpu
import numpy as np

from .. import _runtime
from .._bpy_helpers.meshes import attribute_rows
from .._channels import stored_pieces
from .._model.spatial import Array
from .._playback.session import is_playing
from .._settings.members import fracture_of
from .._settings.scene import first_frame
from .drawing import Drawing

_gpu: Any = gpu  # its stubs have no return types
_COLOR = 1.0, 0.45, 0.1, 0.9
# The drawings of the last redraw, by the key of their cut.
_drawings = _runtime.per_file(dict[str, Drawing])


def crack_lines(holder: Any) -> Array:
    """Return the ends of the edges where cuts meet the surface, in the object's own space."""
    layers = holder.data.attributes
    edges = attribute_rows(layers[".edge_verts"])
    is_rim = np.bincount(attribute_rows(layers[".corner_edge"]).ravel(), minlength=len(edges)) == 1
    is_outer = attribute_rows(layers[stored_pieces.SLACK]).ravel()[edges[:, 0]] < 0
    return np.asarray(attribute_rows(layers["position"])[edges[is_rim & is_outer]])


def draw(context: Any) -> None:
    scene = context.scene
    if is_playing() or context.mode != "OBJECT" or scene.frame_current > first_frame(scene):
        return
    known = dict(_drawings)
    _drawings.clear()
    for obj in context.selected_objects:
        settings, holder = fracture_of(obj), stored_pieces.holder_of(obj)
        if not (settings and settings.show_cracks and holder):
            continue
        if (key := holder[stored_pieces.KEY]) not in known:
            known[key], ends = Drawing(width=1.5, in_front=False), crack_lines(holder)
            if len(ends):
                known[key].line(ends[:, 0], ends[:, 1], _COLOR)
        _drawings[key] = known[key]
        with _gpu.matrix.push_pop():
            gpu.matrix.multiply_matrix(obj.matrix_world)
            known[key]._draw()
