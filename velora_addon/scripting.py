"""For scripts: the scene's World, geometry for the engine, and lines in the viewport.

An installed extension's package name depends on its repository, so this module is also
`scene.velora.scripting`.
"""

from ._model.problems import RefusedError
from ._overlays.drawing import Drawing
from ._scripting import (
    add_setup,
    body_of,
    geometry_of_object,
    impacts_of,
    remove_setup,
    sync_object,
    triangles_of,
    world_at,
)
from ._simulation.monitors.impacts import Impact

__all__ = [
    "Drawing",
    "Impact",
    "RefusedError",
    "add_setup",
    "body_of",
    "geometry_of_object",
    "impacts_of",
    "remove_setup",
    "sync_object",
    "triangles_of",
    "world_at",
]
