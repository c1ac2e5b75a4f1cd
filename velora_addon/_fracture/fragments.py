"""Groups the patches of a cut into pieces, and finds the faces that pieces share.

A fragment is one connected solid in one cell. A piece is the fragments of a group of cells that
touch each other, with any crumbs that are too small to be bodies of their own.
"""

from dataclasses import dataclass

import numpy as np

from velora_core._mesh_tools.voronoi import Patches

from .._model.fracture import Bonds
from .._model.graphs import components, largest_of_groups, numbered, sums
from .._model.spatial import Array
from .layouts import Layout
from .solids import area_vectors

# An island of a cell, other than its largest, is a crumb below this fraction of its neighbour.
_CRUMB = 0.03
# A piece below this fraction of the whole volume is rounding error, and is dropped.
_SPECK = 1e-11
# A shared face below this fraction of the smaller piece's volume^(2/3) is an edge or a corner.
_MIN_BOND = 1e-3
# Pieces are ordered by their places on a grid of this many steps across the object.
_ORDER_STEPS = 10_007


@dataclass(frozen=True, eq=False)
class Grouping:
    """The first five arrays have a row for each patch."""

    pieces: Array  # -1 for a speck
    across: Array  # the piece on the other side of a cut, or -1
    is_crumb: Array
    area_vectors: Array
    middles: Array
    volumes: Array  # by piece, like the next two
    centers: Array
    cells: Array  # one of the cells that it is in, crumbs aside


def group_patches(cut: Patches, points: Array, layout: Layout) -> Grouping:
    """`points` are those of the cut, in the object's frame."""
    vectors = area_vectors(points, cut.triangles)
    middles = sum(points[cut.triangles[:, corner]] for corner in range(3)) / np.float64(3)
    # Volumes and moments are taken about a point of each cell, which keeps small ones precise.
    origins = np.zeros((len(layout.sites), 3))
    origins[cut.cells[cut.owners]] = middles
    offsets = middles - origins[cut.cells[cut.owners]]
    volumes = (offsets * vectors).sum(axis=1) / 3
    moments = sums(cut.owners, (middles - offsets / 4) * volumes[:, None])
    areas = np.maximum(np.linalg.norm(vectors, axis=1), 1e-300)
    middles = sums(cut.owners, middles * areas[:, None]) / sums(cut.owners, areas)[:, None]
    vectors, volumes = sums(cut.owners, vectors), sums(cut.owners, volumes)
    areas = np.linalg.norm(vectors, axis=1)

    twins = _twins(cut, np.column_stack([middles, np.sqrt(areas)]))
    faces = np.flatnonzero(twins >= 0)
    groups = cut.cells if layout.groups is None else layout.groups[cut.cells]
    fragments = _fragments(cut, volumes)
    inner = faces[(groups[faces] == groups[twins[faces]]) & (areas[faces] > 0)]
    links = fragments[np.stack([inner, twins[inner]], axis=1)]
    blocks = numbered(components(fragments.max() + 1, links))[fragments]
    hosts = _hosts(blocks, groups, volumes, faces, twins, areas, layout.min_share)
    pieces, is_crumb = hosts[blocks], hosts[blocks] != blocks
    piece_volumes = sums(pieces, volumes)
    is_kept = piece_volumes > _SPECK * volumes.sum()
    centers = sums(pieces, moments)[is_kept] / piece_volumes[is_kept, None]
    cells = np.zeros(len(piece_volumes), dtype=np.intp)
    cells[pieces[~is_crumb]] = cut.cells[~is_crumb]
    order = _spatial_order(centers)
    kept = np.flatnonzero(is_kept)[order]
    numbers = np.full(len(is_kept), -1)
    numbers[kept] = np.arange(len(kept))
    pieces = numbers[pieces]
    across = np.where(twins >= 0, pieces[twins], -1)
    return Grouping(
        pieces, across, is_crumb, vectors, middles, piece_volumes[kept], centers[order], cells[kept]
    )


def _spatial_order(centers: Array) -> Array:
    """Return the order of a k-d tree's leaves, in which each half is compact.

    The engine then finds a piece's neighbours in its cache, and gives each thread a region.
    """
    order = np.arange(count := len(centers))
    if count < 2:
        return order
    # Rounding lets the centres of a regular pattern tie, so that their order is not left to noise.
    places = np.round(
        (centers - centers[0]) * (_ORDER_STEPS / (np.ptp(centers, axis=0).max() or 1))
    )
    for level in range(count.bit_length() - 1):
        nodes = (np.arange(count) << level) // count
        starts = np.searchsorted(nodes, np.arange(1 << level))
        sizes = np.maximum.reduceat(places[order], starts) - np.minimum.reduceat(
            places[order], starts
        )
        order = order[np.lexsort((places[order, sizes.argmax(axis=1)[nodes]], nodes))]
    return order


def bonds_of(grouping: Grouping) -> Bonds:
    rows = np.flatnonzero((grouping.pieces >= 0) & (grouping.pieces < grouping.across))
    ends = np.stack([grouping.pieces[rows], grouping.across[rows]], axis=1)
    if not len(rows):
        return Bonds(ends, np.empty(0), np.empty((0, 3)), np.empty((0, 3)))
    numbers, vectors = numbered(ends), grouping.area_vectors[rows]
    areas = np.linalg.norm(vectors, axis=1)
    pairs, totals = ends[largest_of_groups(numbers, areas)], sums(numbers, areas)
    normals = sums(numbers, vectors)
    lengths = np.linalg.norm(normals, axis=1)
    is_face = lengths > _MIN_BOND * grouping.volumes[pairs].min(axis=1) ** (2 / 3)
    moments = sums(numbers, grouping.middles[rows] * areas[:, None])[is_face]
    totals = totals[is_face]
    return Bonds(
        pairs[is_face], totals, moments / totals[:, None], normals[is_face] / lengths[is_face, None]
    )


def _twins(cut: Patches, features: Array) -> Array:
    """Return for each patch on a cut the most similar one on its other side, and otherwise -1."""
    rows = np.flatnonzero(cut.across >= 0)
    cells, across = cut.cells[rows].astype(np.int64), cut.across[rows].astype(np.int64)
    order = np.argsort(keys := cells << 32 | across, kind="stable")
    first, end = (
        np.searchsorted(keys[order], across << 32 | cells, side) for side in ("left", "right")
    )
    counts = end - first
    own = np.repeat(rows, counts)
    others = rows[order[np.arange(len(own)) + np.repeat(end - np.cumsum(counts), counts)]]
    best = largest_of_groups(own, -np.linalg.norm(features[own] - features[others], axis=1))
    twins = np.full(len(cut.cells), -1)
    twins[own[best]] = others[best]
    return twins


def _fragments(cut: Patches, volumes: Array) -> Array:
    """Return each patch's fragment. A cavity belongs to the largest solid of its cell."""
    shells = numbered(cut.shells)
    shell_volumes = sums(shells, volumes)
    cells = np.zeros(len(shell_volumes), dtype=np.intp)
    cells[shells] = cut.cells
    largest = largest_of_groups(cells, shell_volumes)[numbered(cells)]
    return np.asarray(np.where(shell_volumes < 0, largest, np.arange(len(cells)))[shells])


def _hosts(
    blocks: Array,
    groups: Array,
    volumes: Array,
    faces: Array,
    twins: Array,
    areas: Array,
    min_share: float,
) -> Array:
    """Return for each block of touching fragments the one that it joins, which is mostly itself."""
    sizes = sums(blocks, volumes)
    owners = np.zeros(len(sizes), dtype=np.intp)
    owners[blocks] = groups
    shares = np.full(len(sizes), max(_CRUMB, min_share))
    shares[largest_of_groups(owners, sizes)] = min_share
    own, other = blocks[faces], blocks[twins[faces]]
    widest = largest_of_groups(own, np.where(sizes[other] > sizes[own], areas[faces], -1.0))
    own, other = own[widest], other[widest]
    joins = (sizes[own] < shares[own] * sizes[other]) & (sizes[own] < sizes[other])
    hosts = np.arange(len(sizes))
    hosts[own[joins]] = other[joins]
    while (hosts[hosts] != hosts).any():
        hosts = hosts[hosts]
    return hosts
