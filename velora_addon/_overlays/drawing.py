"""Draws lines in the viewport, as one GPU batch that is cached until they change."""

import threading
from collections.abc import Sequence
from typing import Any, Self

import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from velora_core import Collider, Hit, RigidBody, World

from .. import _runtime
from .._model.spatial import Array
from . import line_shapes

_gpu: Any = gpu  # its stubs have no return types

Color = Sequence[float] | Array
WHITE, RED, GREEN = (1.0, 1.0, 1.0), (1.0, 0.15, 0.1), (0.2, 1.0, 0.3)
YELLOW, CYAN, GREY = (1.0, 0.85, 0.1), (0.1, 0.9, 1.0), (0.6, 0.6, 0.6)
# A velocity arrow's length is speed x this many seconds.
ARROW_SECONDS = 0.25

shown = _runtime.per_file(list["Drawing"])


class Drawing:
    """A set of lines in world space. A method that takes a point also takes an array of points.

    `size` scales the markers for points and normals. Without `in_front`, objects occlude the lines.
    """

    def __init__(self, *, size: float = 0.1, width: float = 2.0, in_front: bool = True) -> None:
        self.size, self.width, self.in_front = size, width, in_front
        self._ends: list[Array] = []
        self._colors: list[Array] = []
        self._batch: Any = None

    @property
    def segments(self) -> Array:
        """All the line segments, as an array of shape (count, 2, 3)."""
        return np.concatenate([np.empty((0, 2, 3), np.float32), *self._ends])

    @property
    def colors(self) -> Array:
        """Red, green, blue and opacity for each of `segments`."""
        return np.concatenate([np.empty((0, 4), np.float32), *self._colors])

    def show(self) -> Self:
        """Draw it in every viewport, until `hide` or until another file is opened."""
        if self not in shown:
            shown.append(self)
        self._changed()
        return self

    def hide(self) -> None:
        if self in shown:
            self._changed()
            shown.remove(self)

    def clear(self) -> None:
        self._ends, self._colors = [], []
        self._changed()

    def line(self, start: object, end: object, color: Color = WHITE) -> None:
        self._add(np.stack(_rows(start=start, end=end), axis=1), color)

    def point(self, position: object, color: Color = YELLOW) -> None:
        self._add(line_shapes.crosses(_rows(position=position)[0], np.array(self.size)), color)

    def arrow(self, start: object, vector: object, color: Color = WHITE) -> None:
        self._add(line_shapes.arrows(*_rows(start=start, vector=vector)), color)

    def normal(self, position: object, normal: object, color: Color = RED) -> None:
        starts, normals = _rows(position=position, normal=normal)
        self._add(line_shapes.arrows(starts, 3 * self.size * normals), color)

    def cast(self, origin: object, direction: object, distance: float, hit: Hit | None) -> None:
        """Draw a ray or shape cast: green up to the hit, grey beyond it, and the hit in red."""
        start, way = _rows(origin=origin, direction=direction)
        if not way.any():
            raise ValueError("direction has no length")
        way = way / np.linalg.norm(way, axis=1, keepdims=True)
        stop = start + way * (distance if hit is None else hit.distance)
        self.line(start, stop, GREEN)
        if hit is not None:
            if np.isfinite(distance):
                self.line(stop, start + way * distance, GREY)
            self.point(hit.point, RED)
            self.normal(hit.point, hit.normal)

    def ray(self, world: World, origin: Any, direction: Any, distance: float = 100.0) -> Hit | None:
        """Cast a ray, draw it, and return its first hit."""
        hit = world.raycast_first(origin, direction, distance)
        self.cast(origin, direction, distance, hit)
        return hit

    def collider(self, collider: Collider, color: Color = GREEN) -> None:
        """Draw a collider's outline at its current pose."""
        edges, body = line_shapes.outline(collider), collider.body
        if body is not None:
            edges = line_shapes.placed(edges, np.array([[*body.position, *body.rotation]]))
        self._add(edges, color)

    def body(self, body: RigidBody) -> None:
        """Draw a body's current outline, velocity and contact normals."""
        for collider in body.colliders:
            self.collider(collider)
        self.arrow(body.center_of_mass, body.velocity * ARROW_SECONDS, CYAN)
        for contact in (each for touch in body.contacts.values() for each in touch.points):
            self.normal(contact.point, contact.normal)

    def _add(self, segments: Array, color: Color) -> None:
        tint = np.asarray(color, dtype=np.float32)
        if tint.shape not in ((3,), (4,)):
            raise ValueError(f"color must be red, green, blue and perhaps opacity, not {color!r}")
        self._ends.append(segments.astype(np.float32))
        self._colors.append(np.broadcast_to(np.append(tint, np.float32(1))[:4], (len(segments), 4)))
        self._changed()

    def _changed(self) -> None:
        self._batch = None
        if self in shown and threading.current_thread() is threading.main_thread():
            redraw("VIEW_3D")

    def _draw(self) -> None:
        shader = _gpu.shader.from_builtin("POLYLINE_FLAT_COLOR")
        if self._batch is None:
            ends = self.segments.reshape(-1, 3)
            content: Any = {"pos": ends, "color": np.repeat(self.colors, 2, axis=0)}
            self._batch = batch_for_shader(shader, "LINES", content) if len(ends) else False
        if not self._batch:
            return
        preferences: Any = bpy.context.preferences
        gpu.state.blend_set("ALPHA")
        gpu.state.depth_test_set("NONE" if self.in_front else "LESS_EQUAL")
        with _gpu.matrix.push_pop_projection():
            # Depth bias: move the lines slightly towards the viewer, or they would z-fight with the
            # surface that they lie on.
            projection = _gpu.matrix.get_projection_matrix()
            projection[2][3] *= 1.0 if projection[3][3] else 1.003
            projection[2][3] -= 1e-6 * projection[3][3]
            gpu.matrix.load_projection_matrix(projection)
            shader.bind()
            shader.uniform_float("viewportSize", _gpu.state.viewport_get()[2:])
            shader.uniform_float("lineWidth", self.width * preferences.system.ui_scale)
            self._batch.draw(shader)
        gpu.state.depth_test_set("NONE")
        gpu.state.blend_set("NONE")


def redraw(*editors: str) -> None:
    manager: Any = bpy.context.window_manager
    for window in manager.windows if manager else ():
        for area in window.screen.areas:
            if area.type in editors:
                area.tag_redraw()


def _rows(**given: object) -> list[Array]:
    """Validate each argument as an (n, 3) array, and broadcast single rows to the common length."""
    arrays = []
    for name, value in given.items():
        try:
            rows = np.atleast_2d(np.array(value, dtype=np.float64))
        except (TypeError, ValueError):
            rows = np.empty((1, 1))
        rows = rows if rows.size else np.empty((0, 3))
        if rows.shape[1:] != (3,) or not np.isfinite(rows).all():
            raise ValueError(f"{name} must be three finite numbers, or rows of them")
        arrays.append(rows)
    if len({len(rows) for rows in arrays} - {1}) > 1:
        raise ValueError(f"{' and '.join(given)} have different numbers of rows")
    return list(np.broadcast_arrays(*arrays))
