"""The glass pattern: cracks that run out from one point, and shorter ones across them."""

import numpy as np

from .._model.fracture import CutOptions
from .._model.graphs import numbered, sums
from .._model.spatial import Array
from . import sampling
from .layouts import Layout
from .patterns import nearest_to_focus
from .sampling import Random
from .solids import Solid

# An object is a flat pane if its thickness is below this fraction of its width.
_FLAT = 0.12
# The number of radial cracks, or spokes, is this times the square root of the number of pieces.
_SPOKES_PER_ROOT = 2.6
# A pane's cells are this many times finer than its shards, so that cross cracks can be staggered.
_CELLS_PER_SHARD = 3
# Shards lengthen in proportion to their distance from the centre plus this fraction of the
# greatest such distance.
_CORE = 0.08


def glass(random: Random, solid: Solid, options: CutOptions) -> Layout:
    samples = sampling.in_volume(random, solid, min(max(40_000, 60 * options.pieces), 600_000))
    axes = sampling.principal_axes(solid)
    _, width, thickness = np.ptp(solid.points @ axes.T, axis=0)
    spokes = min(options.pieces, round(_SPOKES_PER_ROOT * options.pieces**0.5))
    # Each radial crack turns from its even place by up to 0.4 of the angle between two.
    angles = (
        (np.arange(spokes) + 0.8 * random.random(spokes) + random.random()) / spokes * 2 * np.pi
    )
    middle = samples.mean(axis=0)
    if thickness < _FLAT * width:
        # Project the samples and the focus onto the pane's middle plane.
        samples -= np.outer((samples - middle) @ axes[2], axes[2])
        center = middle
        if options.focus is not None:
            focus = np.array(options.focus)
            center = nearest_to_focus(samples, focus - axes[2] * ((focus - middle) @ axes[2]))
        return _pane(random, (samples - center) @ axes[:2].T, center, axes, angles, options)
    if options.focus is None:
        center = samples[np.linalg.norm(samples - middle - axes[2] * thickness, axis=1).argmin()]
    else:
        center = nearest_to_focus(samples, np.array(options.focus))
    return _curved(random, samples, center, angles, options)


def _log_spacing(distances: Array, options: CutOptions) -> tuple[float, float]:
    """Return c and k such that log(1 + distance / c) / k runs from 0 to 1."""
    core = options.focus_radius if options.focus is not None else 0.0
    core = core or _CORE * float(distances.max())
    return core, float(np.log1p(distances.max() / core)) * (1 + 1e-9)


def _spokes_of(flat: Array, angles: Array) -> Array:
    """Return the spoke that is nearest to each point in direction."""
    limits = (angles + np.append(angles[1:], angles[0] + 2 * np.pi)) / 2
    turns = (np.arctan2(flat[:, 1], flat[:, 0]) - limits[-1]) % (2 * np.pi) + limits[-1] - 2 * np.pi
    return np.asarray(np.searchsorted(limits, turns) % len(angles))


def _pane(
    random: Random, flat: Array, center: Array, axes: Array, angles: Array, options: CutOptions
) -> Layout:
    """Put sites on a polar grid, and join runs of its cells along each spoke into shards."""
    spokes = _spokes_of(flat, angles)
    directions = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    distances = np.abs((flat * directions[spokes]).sum(axis=1))
    core, span = _log_spacing(distances, options)
    rings = int(_CELLS_PER_SHARD * options.pieces / len(angles)) + 3
    radii = core * np.expm1((np.arange(rings) + 0.5) / rings * span)
    cells = spokes * rings + np.searchsorted((radii[1:] + radii[:-1]) / 2, distances)
    is_used = np.bincount(cells, minlength=len(angles) * rings).reshape(-1, rings) > 0
    # Some rings are much likelier to crack than others, so that cross cracks line up in arcs.
    odds = is_used * np.roll(is_used, 1, axis=1) * (0.05 + random.random(rings) ** 4)
    odds[:, 0] = 0
    wanted = min(options.pieces - is_used.any(axis=1).sum(), np.count_nonzero(odds))
    starts = np.zeros(odds.shape, dtype=bool)
    starts.ravel()[sampling.drawn_once(random, odds.ravel(), wanted)] = True
    starts[:, 0] = True
    sites = center + (directions[:, None] * radii[:, None]).reshape(-1, 2) @ axes[:2]
    return Layout(sites, groups=np.cumsum(starts) - 1)


def _curved(
    random: Random, samples: Array, center: Array, angles: Array, options: CutOptions
) -> Layout:
    """Sort the solid's own points into a polar grid, and put a site in the middle of each cell."""
    offsets = samples - center
    distances = np.linalg.norm(offsets, axis=1)
    near = offsets[distances <= np.quantile(distances, 0.05)]
    spokes = _spokes_of(offsets @ np.linalg.eigh(np.cov(near.T))[1][:, 1:], angles)
    core, span = _log_spacing(distances, options)
    places, shifts = np.log1p(distances / core) / span, 0.12 * random.random(len(angles))[spokes]
    rings = options.pieces / len(angles)
    for _ in range(4):
        cells = numbered(np.floor(places * rings + shifts).astype(np.int64) * len(angles) + spokes)
        rings *= options.pieces / (cells.max() + 1)
    counts = np.bincount(cells)
    fullest = np.sort(np.argsort(-counts, kind="stable")[: options.pieces])
    return Layout((sums(cells, samples) / counts[:, None])[fullest])
