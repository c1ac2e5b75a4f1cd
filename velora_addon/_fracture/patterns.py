"""The patterns of scattered sites: concrete, wood, and the user's own points."""

import numpy as np

from velora_core._mesh_tools.voronoi import nearest_sites

from .._model.fracture import CutOptions
from .._model.problems import UnusableError
from .._model.spatial import Array
from . import sampling
from .layouts import Layout
from .sampling import Random
from .solids import Solid

# The density of sites varies by up to this factor between regions of about `_REGION_PIECES`.
_UNEVENNESS, _REGION_PIECES = 8.0, 7
# A chip's depth, as a fraction of the distance from its corner to the sites around that.
_CHIP_DEPTHS = 0.1, 0.22
_CHIP_LIFT = 0.5  # how far its site is above the surface, as a fraction of the same distance
# The radius of a focus by default, as a fraction of the root of the object's largest section.
_FOCUS_RADIUS = 0.2


def concrete(random: Random, solid: Solid, options: CutOptions) -> Layout:
    """Cells of uneven sizes, and small chips where cracks meet on the surface."""
    chips = max(0, min(round(options.chips * options.pieces), options.pieces - 3))
    sites = _scattered(random, solid, options, options.pieces)
    if not chips:
        return Layout(sites)
    corners, normals, nearest = _corners(random, solid, sites[:-chips], chips)
    radii = np.linalg.norm(nearest - corners, axis=1)
    depths = np.interp(random.random(len(corners)), (0, 1), _CHIP_DEPTHS) * radii
    # A site above the surface makes a shallow flake. Its weight puts the face between it and the
    # nearest site at the chip's depth from the corner.
    places = corners + normals * (_CHIP_LIFT * radii)[:, None]
    weights = (_CHIP_LIFT**2 - 1) * radii**2 + 2 * np.linalg.norm(nearest - places, axis=1) * depths
    sites = sites[: len(sites) - len(places)]
    return Layout(np.concatenate([sites, places]), np.concatenate([np.zeros(len(sites)), weights]))


def _corners(random: Random, solid: Solid, sites: Array, count: int) -> tuple[Array, Array, Array]:
    """Return up to `count` places where three cells meet the surface.

    The other two results are the normal there and the nearest site.
    """
    places, normals = sampling.on_surface(random, solid, max(4000, 60 * count))
    around = sites[nearest_sites(sites, places, 3)]
    distances = np.linalg.norm(around - places[:, None], axis=2)
    best = np.argsort(distances[:, 2] / distances[:, 0], kind="stable")[: 6 * count]
    places, radii = places[best], distances[best, 0]
    # Two chips that are close together would cut into each other.
    near = nearest_sites(places, places, 12)
    gaps = np.linalg.norm(places[near] - places[:, None], axis=2)
    is_crowded = (near < np.arange(len(places))[:, None]) & (gaps < 0.8 * radii[:, None])
    kept = np.flatnonzero(~is_crowded.any(axis=1))[:count]
    return places[kept], normals[best[kept]], around[best[kept], 0]


def wood(random: Random, solid: Solid, options: CutOptions) -> Layout:
    """Cells that are stretched along the grain."""
    axis = options.grain
    grain = sampling.principal_axes(solid)[0] if axis is None else np.eye(3)[axis]
    to_pattern = np.eye(3) - (1 - 1 / options.splinter_length) * np.outer(grain, grain)
    sites = _scattered(random, solid, options, options.pieces)
    return Layout(sites @ to_pattern.T, to_pattern=to_pattern, grain=grain)


def own_points(_random: Random, _solid: Solid, options: CutOptions) -> Layout:
    sites = np.array(options.points, dtype=np.float64).reshape(-1, 3)
    if not np.isfinite(sites).all():
        raise UnusableError("One of its points is not a finite number.", "Check their object.")
    if len(sites := np.unique(sites, axis=0)) < 2:
        fix = "Set Points to an object that has a vertex or a point for each piece."
        raise UnusableError("The Points pattern needs at least two points.", fix)
    return Layout(sites)


def nearest_to_focus(samples: Array, focus: Array) -> Array:
    """Return the focus if it is at the object, and otherwise the sample that is nearest to it."""
    distances = np.linalg.norm(samples - focus, axis=1)
    is_near = distances.min() < 0.01 * np.ptp(samples, axis=0).max()
    return focus if is_near else np.asarray(samples[distances.argmin()])


def _scattered(random: Random, solid: Solid, options: CutOptions, count: int) -> Array:
    samples = sampling.in_volume(random, solid, min(max(20_000, 30 * count), 300_000))
    regions = 1 + count // _REGION_PIECES
    weights = (_UNEVENNESS ** random.random(regions))[
        nearest_sites(samples[:regions], samples)[:, 0]
    ]
    if options.focus is not None:
        _, middle, longest = np.sort(np.ptp(solid.points, axis=0))
        radius = options.focus_radius or _FOCUS_RADIUS * (middle * longest) ** 0.5
        squares = ((samples - nearest_to_focus(samples, np.array(options.focus))) ** 2).sum(axis=1)
        near = (1 + squares / radius**2) ** -3.0
        share = options.focus_share
        weights = (1 - share) * weights / weights.sum() + share * near / near.sum()
    return np.asarray(samples[sampling.drawn_once(random, weights, count)])
