"""Makes a closed solid of any triangles: welds seams, turns faces outwards, and closes holes."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from velora_core._mesh_tools.voronoi import chord_lengths, filled

from .._model.graphs import components, largest_of_groups, numbered, sums
from .._model.problems import UnusableError
from .._model.spatial import Array

# Open edges are welded if their ends are within about this fraction of the mesh's size.
_WELD = 1e-5
# An open surface is a sheet if it takes more than this fraction of its own area to close it. That
# is 0.2 for a box with no lid, and 0.5 for a dome.
_SHEET_HOLES = 0.4
# A surface with less than the first fraction of the mesh's area, such as an eye, is a sheet only if
# it is nearly flat.
_DETAIL, _FLAT_HOLES = 0.05, 0.9
# The user is told of filled holes that add more than this fraction to the area.
_LARGE_HOLES = 0.06
# The thickness that a sheet gets by default, as a fraction of the root of its area.
_SHEET_THICKNESS = 0.01
# The rounding error of a float32 coordinate, with some margin, as a fraction of that coordinate.
_ROUNDING = 3e-7
# Shells that are closer than this many times that error touch.
_TOUCHING = 4
_SIZES = 1e-5, 1e6  # in Blender units: the smallest and the largest mesh that can be cut


@dataclass(frozen=True, eq=False)
class Solid:
    points: Array
    triangles: Array
    sources: Array  # by triangle: the mesh's triangle that gives it its material and UVs
    has_filled_holes: bool = False
    sheet_thickness: float = 0.0  # what its open sheets were given

    @cached_property
    def area_vectors(self) -> Array:
        return area_vectors(self.points, self.triangles)

    @cached_property
    def areas(self) -> Array:
        return np.asarray(np.linalg.norm(self.area_vectors, axis=1))

    @cached_property
    def volumes(self) -> Array:
        """The signed volume between each triangle and the middle of the mesh."""
        offsets = self.points[self.triangles[:, 0]] - self.points.mean(axis=0)
        return np.asarray((offsets * self.area_vectors).sum(axis=1) / 3)

    @property
    def volume(self) -> float:
        return float(self.volumes.sum())

    @property
    def thickness(self) -> float:
        """Twice the volume over the area, which for a plate is its thickness."""
        return 2 * self.volume / float(self.areas.sum())

    @property
    def epsilon(self) -> float:
        """Points this close cannot be told apart in the mesh that the solid came from."""
        return _ROUNDING * float(np.abs(self.points).max())

    @cached_property
    def shells(self) -> Array:
        """The number of each triangle's connected surface."""
        labels = components(len(self.points), _edges(self.triangles))
        return numbered(labels[self.triangles[:, 0]])

    @property
    def is_closed(self) -> bool:
        return not len(_open_edges(self.triangles))


def area_vectors(points: Array, triangles: Array) -> Array:
    a, b, c = (points[triangles[:, corner]] for corner in range(3))
    return np.asarray(np.cross(b - a, c - a) / 2)


def closed_solid(points: Array, triangles: Array, thickness: float) -> Solid:
    """Return a closed surface that faces outwards. Its shells may still overlap.

    With a `thickness`, every open surface becomes a wall that thick. With 0, only sheets do, and
    the holes of other surfaces are filled.
    """
    if not len(triangles):
        raise UnusableError(
            "It has no faces to cut.", "Give it faces, or a bevel if it is a curve."
        )
    if not np.isfinite(points[triangles]).all():
        raise UnusableError("A vertex is not a finite number.", "Check its mesh and its modifiers.")
    used, corners = np.unique(triangles, return_inverse=True)
    points, triangles = points[used], corners.reshape(-1, 3)
    if not _SIZES[0] < np.ptp(points, axis=0).max() < _SIZES[1]:
        raise UnusableError("It is too small or too large to cut.", "Check its scale.")
    solid = _welded(_sorted(points, triangles))
    if not solid.areas.sum() > solid.epsilon * np.ptp(points, axis=0).max():
        raise UnusableError("Its faces have no area.", "Check its mesh and its scale.")
    if not solid.is_closed:
        solid = _consistent(solid)
    if not solid.is_closed:
        solid = _closed(solid, thickness)
    solid = _facing_outwards(solid)
    if not solid.thickness > 20 * solid.epsilon:
        cause = "It encloses no volume, or is too thin for its distance from its origin."
        fix = "Delete faces that lie on each other, raise Thickness, or move its origin into it."
        raise UnusableError(cause, fix)
    return solid


def _sorted(points: Array, triangles: Array) -> Solid:
    """Order triangles by place. Some of Blender's tools order them differently on every run."""
    places = numbered(points)[triangles]
    turns = (places.argmin(axis=1)[:, None] + np.arange(3)) % 3
    order = np.lexsort(np.take_along_axis(places, turns, axis=1).T)
    return Solid(points, np.take_along_axis(triangles, turns, axis=1)[order], order)


def _edges(triangles: Array) -> Array:
    return triangles[:, (0, 1, 1, 2, 2, 0)].reshape(-1, 2)


def _edge_numbers(edges: Array) -> Array:
    return numbered(edges.min(axis=1).astype(np.int64) << 32 | edges.max(axis=1))


def _open_edges(triangles: Array) -> Array:
    """Return the indices of the directed edges that no opposite edge cancels."""
    edges = _edges(triangles)
    numbers, signs = _edge_numbers(edges), np.sign(edges[:, 1] - edges[:, 0])
    excess = sums(numbers, signs).astype(np.intp)[numbers] * signs
    rows = np.flatnonzero(excess > 0)
    rows = rows[np.argsort(numbers[rows], kind="stable")]
    ranks = np.arange(len(rows)) - np.searchsorted(numbers[rows], numbers[rows])
    return np.asarray(rows[ranks < excess[rows]])


def _welded(solid: Solid) -> Solid:
    """Merge the ends of open edges. Closed shells that only touch stay apart."""
    ends = np.unique(_edges(solid.triangles)[_open_edges(solid.triangles)])
    if not len(ends):
        return solid
    step = max(_WELD * np.ptp(solid.points, axis=0).max(), solid.epsilon)
    links = []
    # Two points on either side of a line of one grid share a cell of the other.
    for shift in (0.137, 0.637):
        cells = numbered(np.floor(solid.points[ends] / step + shift))
        links.append(np.stack([ends, ends[np.unique(cells, return_index=True)[1]][cells]], axis=1))
    triangles = components(len(solid.points), np.concatenate(links))[solid.triangles]
    is_kept = (triangles != np.roll(triangles, 1, axis=1)).all(axis=1)
    return Solid(solid.points, triangles[is_kept], solid.sources[is_kept])


def _flipped(solid: Solid, flips: Array) -> Solid:
    triangles = np.where(flips[:, None], solid.triangles[:, ::-1], solid.triangles)
    return replace(solid, triangles=triangles) if flips.any() else solid


def _consistent(solid: Solid) -> Solid:
    """Flip the faces that wind against most of the surface that they are joined to."""
    edges, count = _edges(solid.triangles), len(solid.triangles)
    numbers = _edge_numbers(edges)
    rows = np.flatnonzero(np.bincount(numbers)[numbers] == 2)
    first, second = rows[np.argsort(numbers[rows], kind="stable")].reshape(-1, 2).T
    disagrees = edges[first, 0] == edges[second, 0]
    if not disagrees.any():
        return solid
    # Vertex t of this graph is triangle t as it is, and vertex t + count is that triangle flipped.
    links = np.stack([first // 3, second // 3 + count * disagrees], axis=1)
    labels = components(2 * count, np.concatenate([links, (links + count) % (2 * count)]))
    kept, flipped = labels[:count], labels[count:]
    areas = sums(kept, solid.areas, 2 * count)
    is_tied = (areas[flipped] == areas[kept]) & (flipped < kept)
    return _flipped(solid, (areas[flipped] > areas[kept]) | is_tied)


def _closed(solid: Solid, thickness: float) -> Solid:
    rows = _open_edges(solid.triangles)
    rims = _edges(solid.triangles)[rows]
    holes = numbered(components(len(solid.points), rims)[rims[:, 0]])
    order = np.argsort(holes, kind="stable")
    lids = filled(solid.points, rims[order, ::-1], np.bincount(holes))
    beside = (rows // 3)[np.unique(holes, return_index=True)[1]][lids.sources[lids.owners]]
    shell_areas = sums(solid.shells, solid.areas)
    lid_areas = np.linalg.norm(area_vectors(solid.points, lids.triangles), axis=1)
    hole_areas = sums(solid.shells[beside], lid_areas, len(shell_areas))
    limits = np.where(shell_areas < _DETAIL * shell_areas.sum(), _FLAT_HOLES, _SHEET_HOLES)
    is_sheet = hole_areas > (1e-4 if thickness else limits) * shell_areas
    is_lid = ~is_sheet[solid.shells[beside]]
    in_sheet = is_sheet[solid.shells]
    parts = [
        (solid.triangles, solid.sources),
        (lids.triangles[is_lid], solid.sources[beside[is_lid]]),
    ]
    points = solid.points
    if in_sheet.any():
        thickness = thickness or _SHEET_THICKNESS * float(shell_areas[is_sheet].max()) ** 0.5
        back = len(points)
        points = np.concatenate([points, points - thickness * _offsets(solid)])
        is_rim = in_sheet[rows // 3]
        (a, b), sources = rims[is_rim].T, solid.sources[rows[is_rim] // 3]
        parts += [
            (solid.triangles[in_sheet, ::-1] + back, solid.sources[in_sheet]),
            (np.stack([b, a, a + back], axis=1), sources),
            (np.stack([b, a + back, b + back], axis=1), sources),
        ]
    triangles, sources = map(np.concatenate, zip(*parts, strict=True))
    is_seen = bool(lid_areas[is_lid].sum() > _LARGE_HOLES * shell_areas.sum())
    return Solid(points, triangles, sources, is_seen, thickness if in_sheet.any() else 0.0)


def grown(solid: Solid) -> Solid:
    """Move the faces outwards by more than rounding, so that shells which touch overlap."""
    return replace(solid, points=solid.points + _TOUCHING * solid.epsilon * _offsets(solid))


def _offsets(solid: Solid) -> Array:
    """Return for each point the step that moves the faces around it outwards by about 1."""
    normals = solid.area_vectors / np.maximum(solid.areas, 1e-300)[:, None]
    corners = solid.points[solid.triangles]
    ahead, behind = (np.roll(corners, shift, axis=1) - corners for shift in (-1, 1))
    angles = np.arctan2(2 * solid.areas[:, None], (ahead * behind).sum(axis=2)).ravel()
    owners, count = solid.triangles.ravel(), len(solid.points)
    means = sums(owners, np.repeat(normals, 3, axis=0) * angles[:, None], count)
    means /= np.maximum(sums(owners, angles, count), 1e-300)[:, None]
    # The mean of unit normals is as long as their mean cosine to it.
    return np.asarray(means / np.maximum((means**2).sum(axis=1, keepdims=True), 0.25))


def _facing_outwards(solid: Solid) -> Solid:
    """Flip each shell that is inside out, unless it is a cavity in another."""
    volumes = sums(solid.shells, solid.volumes)
    if volumes[np.abs(volumes).argmax()] < 0:
        solid, volumes = _flipped(solid, np.ones(len(solid.triangles), bool)), -volumes
    inverted = np.flatnonzero(volumes < 0)
    if not len(inverted):
        return solid
    outward = solid.triangles[volumes[solid.shells] >= 0]
    faces = solid.triangles[largest_of_groups(solid.shells, solid.areas)[inverted]]
    rays = np.tile((0.36, 0.48, 0.8), (len(faces), 1))
    is_cavity = are_inside(solid.points, outward, solid.points[faces].mean(axis=1), rays)
    return _flipped(solid, np.isin(solid.shells, inverted[~is_cavity]))


def are_inside(points: Array, triangles: Array, starts: Array, rays: Array) -> Array:
    """Whether each ray starts inside a closed surface: it then leaves that before it enters it."""
    leaves, enters = (
        chord_lengths(points, each, starts, rays) for each in (triangles, triangles[:, ::-1])
    )
    return np.asarray((leaves > 0) & ((enters == 0) | (leaves < enters)))
