"""Reads an object whose Role is Water."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..._model.behaviors import Water
from ..._model.description import Surface
from ..._model.heights import areas_along, has_two_sides, top_heights
from ..._model.problems import UnusableError
from ..._model.spatial import Array
from ..animation.motion import may_move
from ..geometry.deforming import DeformSamplingError, may_deform, sample_points
from .roles import RoleReader

_FAR = 1e9
# Water is flat if its height varies by less than this fraction of its width, sampled on a grid with
# this many cells per side.
_FLAT, _NODES = 1e-5, 64
# Waters whose overlap is smaller than this only touch. It is in Blender units, and is multiplied by
# the size of the coordinates (between 1 and 1000).
_TOUCHING = 1e-6
_OUTLINE_CELLS = 256  # the cells per side of the grid that holds the water's outline


def read_water(reader: RoleReader, obj: Any) -> Water:
    motion, mesh, settings = reader.motion(obj), reader.mesh(obj), reader.settings(obj, "water")
    clock = reader.environment.clock
    surface = Surface(_frames(reader, obj), mesh.triangles, motion.stretch, clock.steps_per_frame)
    steps = range(0, max(surface.last_step + 1, len(motion.path)), clock.steps_per_frame)
    first = surface.in_world(motion.path, 0)
    areas, size = areas_along(first, mesh.triangles, 2), np.ptp(first, axis=0)
    if not np.abs(areas).sum() > 1e-6 * size.max() ** 2:
        raise UnusableError("Seen from above, its water has no surface.", "Lay it flat.")
    on_grid = (first - (*first.min(axis=0)[:2], 0)) * (*_NODES / size[:2], 1)
    heights = top_heights(on_grid, mesh.triangles, np.zeros(2, int), np.full(2, _NODES))
    heights = heights[np.isfinite(heights)] if np.isfinite(heights).any() else first[:, 2]
    is_flat = np.ptp(heights) <= _FLAT * size[:2].max()

    bounds = wet_cells = None
    if not settings["is_endless"]:
        every = (surface.in_world(motion.path, step) for step in steps)
        ends = np.concatenate([(each.min(axis=0), each.max(axis=0)) for each in every])
        bounds = np.clip([ends.min(axis=0), ends.max(axis=0)], -_FAR, _FAR)
        bounds[:, 2] = bounds[0, 2] if has_two_sides(areas) and size[2] else -_FAR, _FAR
        sideways = (surface.in_world(motion.path, step)[:, :2] - first[:, :2] for step in steps)
        if all(np.abs(each).max() <= _FLAT * size[:2].max() for each in sideways):
            wet_cells = _wet_cells(first, mesh.triangles)
    if wet_cells is not None and reader.is_level:
        cause = "A level cannot hold its outline, and has it fill its bounding box."
        reader.report("WARNING", obj, cause, "Use rectangles that lie along the world's axes.")
        wet_cells = None
    is_plain = is_flat and not surface.last_step and len(motion.path) == 1
    if reader.is_level and (not is_flat or may_deform(obj) or may_move(obj)):
        cause = "A level cannot hold its waves or its motion, and has it flat at its mean height."
        reader.report("WARNING", obj, cause, "Give the water a height function in the game.")
    density = settings["density"] * reader.environment.meters_per_unit**3
    moving = surface if not reader.is_level and not is_plain else None
    level = float(heights.mean())
    return Water(level, bounds, density, settings["current"], moving, motion.path, wet_cells)


def without_overlaps(reader: RoleReader, by_object: dict[Any, Water]) -> tuple[Water, ...]:
    """Give the higher of two overlapping waters precedence, so that buoyancy is not doubled."""
    waters, found = list(by_object.values()), []
    for number, (obj, water) in enumerate(by_object.items()):
        above = tuple(
            row
            for row, other in enumerate(waters)
            if (other.level, row) > (water.level, number) and _overlap(water, other)
        )
        if above and reader.is_level:
            cause = "It overlaps other water, and in a level bodies there get the lift of both."
            reader.report("WARNING", obj, cause, "Make the two meet at an edge.")
        found.append(replace(water, overridden_by=above) if not reader.is_level else water)
    return tuple(found)


def _overlap(one: Water, other: Water) -> bool:
    """Return whether the two waters' bounds intersect below both surfaces."""
    endless = np.array([[-_FAR] * 3, [_FAR] * 3])
    boxes = np.array([endless if each.bounds is None else each.bounds for each in (one, other)])
    low, high = boxes[:, 0].max(axis=0), boxes[:, 1].min(axis=0)
    high[2] = min(one.level, other.level)
    return bool((high - low > _TOUCHING * np.abs(low).clip(1, 1e3)).all())


def _wet_cells(points: Array, triangles: Array) -> Array | None:
    """Return a mask of the grid cells that have a corner under the mesh, or None if all do."""
    low, size = points.min(axis=0)[:2], np.ptp(points, axis=0)[:2]
    on_grid = (points - (*low, 0)) * (*_OUTLINE_CELLS / size, 1)
    corners = np.zeros(2, int), np.full(2, _OUTLINE_CELLS)
    is_wet = np.isfinite(top_heights(on_grid, triangles, *corners))
    cells = is_wet[:-1, :-1] | is_wet[1:, :-1] | is_wet[:-1, 1:] | is_wet[1:, 1:]
    return None if cells.all() else np.asarray(cells)


def _frames(reader: RoleReader, obj: Any) -> Array:
    still = reader.mesh(obj).points[None]
    if reader.is_level:
        return still
    for ocean in (each for each in obj.modifiers if each.type == "OCEAN" and each.show_viewport):
        if ocean.viewport_resolution != ocean.resolution:
            cause = "Bodies float on the viewport's waves, and a render will show others."
            reader.report("WARNING", obj, cause, "Give the Ocean the same Resolution for both.")
        if not may_deform(obj):
            cause = "Its Ocean's Time is not animated, so the waves stand still."
            reader.report("NOTICE", obj, cause, "Key the Time, or type #frame/24 into it.")
    try:
        if may_deform(obj):
            return sample_points(reader.scene, obj, reader.models, reader.environment.clock)
    except DeformSamplingError as error:
        cause = f"{error.args[0]}, so bodies float on the shape of the first frame."
        reader.report("WARNING", obj, cause, "Give it a lighter mesh that keeps its vertices.")
    return still
