"""The brick pattern: level courses in a running bond, which follows walls around corners.

The solid is divided into a grid of half bricks, and each course pairs them along its walls.
"""

import numpy as np

from .._model.fracture import MAX_PIECES, CutOptions
from .._model.graphs import numbered
from .._model.problems import UnusableError
from .._model.spatial import Array
from . import sampling
from .layouts import Layout
from .sampling import Random
from .solids import Solid

# A brick's length over its height, with its mortar.
_ASPECT = 3.0
# What the surface leaves of a brick joins the next one if it is less than this fraction of it.
_MIN_SHARE = 0.12
_MAX_GRID = 20_000_000


def bricks(random: Random, solid: Solid, options: CutOptions) -> Layout:
    axes = _axes(solid, options.up)
    corners = solid.points @ axes.T
    low, extent = corners.min(axis=0), np.ptp(corners, axis=0)
    wanted = MAX_PIECES if options.brick_size else options.pieces
    samples = sampling.in_volume(random, solid, min(max(20_000, 40 * wanted), 400_000))
    samples = samples @ axes.T - low
    if options.brick_size:
        length, height = options.brick_size
        step = np.array([length / 2, length / 2, height])
        # A wall that is one brick thick gets no second leaf from a small excess.
        step[:2] = np.where(extent[:2] < 1.5 * step[:2], extent[:2], step[:2])
    else:
        step = _fitted_step(samples, extent, options.pieces)
    shape = np.ceil(extent / step - 1e-3).clip(1)
    used = _used_cells(samples, step, shape) if shape.prod() <= _MAX_GRID else None
    if used is None or len(used) > 2.2 * MAX_PIECES:
        cause = f"Its bricks are so small that there would be more than {MAX_PIECES:,}."
        raise UnusableError(cause, "Make them larger, or divide the object.")
    is_used = np.zeros(shape.astype(np.intp), dtype=bool)
    is_used[tuple(used.T)] = True
    # The cells around those that have samples may hold a little of the solid too.
    cells = np.argwhere(_grown(is_used))
    numbers = _paired(is_used, cells, round(random.random()))
    is_split = (random.random(len(cells)) < options.split_bricks)[numbers]
    groups = numbered(np.where(is_split, len(cells) + np.arange(len(cells)), numbers))
    return Layout(((cells + 0.5) * step + low) @ axes, None, groups, numbers, min_share=_MIN_SHARE)


def _axes(solid: Solid, up: int) -> Array:
    """Return two level axes that follow the walls, and the upward one, as rows."""
    axes = np.roll(np.eye(3), 2 - up, axis=0)
    x, y = (solid.area_vectors @ axes[:2].T).T
    # Walls at right angles to each other agree once their angles are multiplied by four.
    lengths = np.hypot(x, y)
    mean = (lengths * np.exp(4j * np.arctan2(y, x))).sum()
    angle = np.angle(mean) / 4 if abs(mean) > 0.3 * lengths.sum() else 0.0
    cosine, sine = np.cos(angle), np.sin(angle)
    return np.asarray(np.array([(cosine, sine, 0), (-sine, cosine, 0), (0, 0, 1)]) @ axes)


def _used_cells(samples: Array, step: Array, shape: Array) -> Array:
    sizes = tuple(shape.astype(np.intp))
    cells = np.ravel_multi_index(tuple((samples / step).astype(np.intp).T), sizes, mode="clip")
    return np.stack(np.unravel_index(np.unique(cells), sizes), axis=1)


def _fitted_step(samples: Array, extent: Array, count: int) -> Array:
    """Return the size of half a brick, such that whole courses make about `count` bricks."""
    proportions = np.array([_ASPECT / 2, _ASPECT / 2, 1.0])
    small, large = extent.max() / 5000, extent.max()
    tried = []
    for _ in range(14):
        height = (small * large) ** 0.5
        shape = np.round(extent / (height * proportions)).clip(1)
        found = np.inf
        if shape.prod() <= _MAX_GRID:
            found = len(_used_cells(samples, extent / shape, shape)) / 2
        tried.append((np.inf if found > MAX_PIECES else abs(found - count), extent / shape))
        small, large = (height, large) if found > count else (small, height)
    return np.asarray(min(tried, key=lambda each: each[0])[1])


def _grown(is_used: Array) -> Array:
    grown = is_used.copy()
    for axis in range(3):
        view = np.moveaxis(grown, axis, 0)
        view[1:] |= view[:-1].copy()
        view[:-1] |= view[1:].copy()
    return grown


def _paired(is_used: Array, cells: Array, phase: int) -> Array:
    """Return the number of each cell's brick. Joints shift by half a brick in each course."""
    used = np.flatnonzero(is_used[tuple(cells.T)])
    # For each level axis: the cells in rows along it, and the length of the run that each is in.
    rows, runs = [], np.zeros((2, len(cells)))
    for axis in range(2):
        order = used[np.lexsort((cells[used, axis], cells[used, 1 - axis], cells[used, 2]))]
        is_next = (np.diff(cells[order], axis=0) == np.eye(3)[axis]).all(axis=1)
        labels = np.cumsum(np.append(0, ~is_next))
        runs[axis, order] = np.bincount(labels)[labels]
        rows.append(np.stack([order[:-1], order[1:]], axis=1)[is_next])
    course = cells[:, 2] + phase
    # Bricks lie along a wall. At a corner or in a pier they take turns from course to course.
    is_even = (runs.max(axis=0) < 1.5 * runs.min(axis=0)) | (runs.min(axis=0) > 4)
    along = np.where(is_even, course % 2, runs.argmax(axis=0))
    shift = np.where(is_even, course // 2, course) * (runs.max(axis=0) > 2)
    numbers, is_free = np.arange(len(cells)), np.ones(len(cells), dtype=bool)
    for is_strict in (True, False):
        for axis, (first, second) in enumerate(each.T for each in rows):
            fits = is_free[first] & is_free[second]
            if is_strict:
                fits &= (along[first] == axis) & (along[second] == axis)
                fits &= (cells[first, axis] + shift[first]) % 2 == 0
            else:
                fits &= (cells[first, axis] + course[first]) % 2 == 0
            fits &= ~np.isin(first, second[fits])
            numbers[second[fits]] = first[fits]
            is_free[first[fits]] = is_free[second[fits]] = False
    return numbers
