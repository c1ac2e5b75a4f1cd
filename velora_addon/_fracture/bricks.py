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
# A brick that the surface trims to less than this fraction of its neighbour joins that neighbour.
_MIN_SHARE = 0.15
# About how many pieces, for each brick, the half bricks at ends and openings add.
_HALF_BRICKS = 0.08
# A thick wall gets a header course once the joint between its leaves is this many courses high.
_HEADER_COURSE = 4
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
        whole = options.pieces / (1 + options.split_bricks + _HALF_BRICKS)
        step = _fitted_step(samples, extent, solid.volume, whole)
    shape = np.ceil(extent / step - 1e-3).clip(1)
    used = _used_cells(samples, step, shape)[0] if shape.prod() <= _MAX_GRID else None
    if used is None or len(used) > 2.2 * MAX_PIECES:
        cause = f"Its bricks are so small that there would be more than {MAX_PIECES:,}."
        raise UnusableError(cause, "Make them larger, or divide the object.")
    is_used = np.zeros(shape.astype(np.intp), dtype=bool)
    is_used[tuple(used.T)] = True
    # The cells around those that have samples may hold a little of the solid too.
    cells = np.argwhere(_dilated(is_used))
    numbers = _paired(random, is_used, cells)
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


def _used_cells(samples: Array, step: Array, shape: Array) -> tuple[Array, Array]:
    """Return the cells that have samples, and how many each has."""
    sizes = tuple(shape.astype(np.intp))
    cells = np.ravel_multi_index(tuple((samples / step).astype(np.intp).T), sizes, mode="clip")
    cells, counts = np.unique(cells, return_counts=True)
    return np.stack(np.unravel_index(cells, sizes), axis=1), counts


def _fitted_step(samples: Array, extent: Array, volume: float, count: float) -> Array:
    """Return the size of half a brick, such that whole courses make about `count` bricks."""

    def measured(shape: Array) -> tuple[float, float]:
        """Return the number of bricks, and the fraction of them that the surface cuts thin."""
        if shape.prod() > _MAX_GRID:
            return np.inf, 1.0
        fills = _used_cells(samples, extent / shape, shape)[1] * volume / len(samples)
        fills /= (extent / shape).prod()
        fills = fills[fills > _MIN_SHARE]
        return max(len(fills) / 2, 1), float((fills < 0.6).sum() / max(len(fills), 1))

    def cost(shape: Array) -> float:
        found, thin = measured(shape)
        limit = np.inf if found > MAX_PIECES else 0.0
        return float(2 * abs(np.log(found / count)) + thin + limit)

    proportions = np.array([_ASPECT / 2, _ASPECT / 2, 1.0])
    small, large = extent.max() / 5000, extent.max()
    for _ in range(12):
        height = (small * large) ** 0.5
        is_fine = measured(np.round(extent / (height * proportions)).clip(1))[0] > count
        small, large = (height, large) if is_fine else (small, height)
    shape = np.round(extent / (large * proportions)).clip(1)
    # A slightly different grid may fit the walls and their openings, and leave fewer slivers.
    first = shape
    for axis in (0, 1, 2, 0, 1):
        sizes = np.unique(np.round(first[axis] * np.linspace(0.8, 1.25, 8)).clip(1))
        shape = min((np.where(np.arange(3) == axis, size, shape) for size in sizes), key=cost)
    return np.asarray(extent / shape)


def _dilated(is_used: Array) -> Array:
    grown = is_used.copy()
    for axis in range(3):
        view = np.moveaxis(grown, axis, 0)
        view[1:] |= view[:-1].copy()
        view[:-1] |= view[1:].copy()
    return grown


def _paired(random: Random, is_used: Array, cells: Array) -> Array:
    """Return the number of each cell's brick.

    Cells are paired greedily in each course: along the wall, and first across the joints below.
    """
    rows = np.full(is_used.shape, -1, dtype=np.int32)
    rows[tuple(cells.T)] = np.arange(len(cells))
    runs = np.stack([_run_lengths(is_used, axis) for axis in range(2)])
    is_along = (runs > 4) | (runs == runs.max(axis=0))
    # For how many courses there has been a joint after each cell, along each level axis.
    heights = np.zeros((2, *is_used.shape[:2]))
    numbers, is_free = list(range(len(cells))), [True] * len(cells)
    order = 1 if random.random() < 0.5 else -1
    for course in range(is_used.shape[2]):
        used = np.pad(is_used[..., course], ((0, 1), (0, 1)))
        axis, x, y = np.nonzero(used[:-1, :-1] & np.stack([used[1:, :-1], used[:-1, 1:]]))
        first, second = rows[x, y, course], rows[x + 1 - axis, y + axis, course]
        below = heights[axis, x, y]
        along = is_along[axis, x, y, course] & is_along[axis, x + 1 - axis, y + axis, course]
        priority = below + along * np.where(below > 0, _HEADER_COURSE - 1.5, 0.5)
        for pair in np.lexsort((order * np.arange(len(x)), -priority)).tolist():
            a, b = int(first[pair]), int(second[pair])
            if is_free[a] and is_free[b] and (along[pair] or below[pair] >= _HEADER_COURSE):
                numbers[b], is_free[a], is_free[b] = a, False, False
        heights[:] = 0
        is_joint = [numbers[b] != a for a, b in zip(first.tolist(), second.tolist(), strict=True)]
        heights[axis, x, y] = (below + 1) * is_joint
    return np.array(numbers)


def _run_lengths(is_used: Array, axis: int) -> Array:
    """Return for each used cell how many used cells are in a row with it along an axis."""
    lines = np.moveaxis(is_used, axis, -1)
    starts = lines.copy()
    starts[..., 1:] &= ~lines[..., :-1]
    labels = np.cumsum(starts[lines])
    lengths = np.zeros(lines.shape, dtype=np.int32)
    lengths[lines] = np.bincount(labels)[labels]
    return np.moveaxis(lengths, -1, axis)
