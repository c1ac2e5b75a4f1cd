"""The triangles of the pieces, as they are drawn."""

from dataclasses import dataclass

import numpy as np

from .._model.graphs import numbered
from .._model.spatial import Array
from .hulls import Cut

_MIXERS = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F)


@dataclass(frozen=True, eq=False)
class PieceSurface:
    """A closed surface for each piece, in the object's frame. Pieces share no points."""

    points: Array
    triangles: Array
    sources: Array  # by triangle: the mesh's triangle that it is a part of, or -1 on a cut
    patches: Array  # by triangle
    pieces: Array  # by patch, like the rest
    across: Array  # the piece on the other side of a cut. Its own piece if there is none
    middles: Array
    normals: Array


def surface_of(cut: Cut, sources: Array, epsilon: float) -> PieceSurface:
    """Return the pieces without the cuts that lie within one. `sources` are those of the solid."""
    patches, grouping = cut.patches, cut.grouping
    pieces = grouping.pieces[patches.owners]
    is_internal = (grouping.across[patches.owners] == pieces) & (pieces >= 0)
    triangles, is_kept = patches.triangles, pieces >= 0
    if is_internal.any():
        welded = _welds(cut.points, triangles[is_internal], pieces[is_internal], epsilon)[triangles]
        stays = is_kept & ~is_internal
        # Rounding can leave the two sides of a cut with different points. Such a piece keeps it.
        is_welded = _are_closed(welded[stays], pieces[stays], len(grouping.volumes))[pieces]
        triangles = np.where(is_welded[:, None], welded, triangles)
        is_kept &= ~(is_welded & is_internal) & (triangles != np.roll(triangles, 1, 1)).all(axis=1)
    owners, origins = patches.owners[is_kept], patches.sources[patches.owners[is_kept]]
    lengths = np.maximum(np.linalg.norm(grouping.area_vectors, axis=1, keepdims=True), 1e-300)
    return PieceSurface(
        cut.points,
        triangles[is_kept],
        np.where(origins >= 0, sources[origins], -1),
        owners,
        grouping.pieces,
        np.where(grouping.across >= 0, grouping.across, grouping.pieces),
        grouping.middles,
        grouping.area_vectors / lengths,
    )


def _welds(points: Array, triangles: Array, pieces: Array, epsilon: float) -> Array:
    """Return for each point the one that replaces it: the first at its place in its piece."""
    rows, firsts = np.unique(triangles, return_index=True)
    cells = np.floor(points[rows] / epsilon + 0.3183)
    places = numbered(np.column_stack([pieces[firsts // 3], cells]))
    targets = np.arange(len(points))
    targets[rows] = rows[np.unique(places, return_index=True)[1]][places]
    return targets


def _are_closed(triangles: Array, pieces: Array, count: int) -> Array:
    """Whether each piece has the reverse of each of its edges: a hash of those then sums to 0."""
    first, second = (triangles.astype(np.uint64) * mixer for mixer in _MIXERS)
    first, second = (each ^ (each >> np.uint64(29)) for each in (first, second))
    hashes = first * np.roll(second, 1, axis=1) - np.roll(first, 1, axis=1) * second
    totals = np.zeros(count, dtype=np.uint64)
    np.add.at(totals, pieces, hashes.sum(axis=1))
    return np.asarray(totals == 0)
