"""Finds the separate solids in a mesh whose vertices may be split along seams. No bpy.

glTF splits vertices at every sharp edge and UV seam, and a text's caps do not share theirs with
its sides. Merging by distance would also fuse solids that only touch, so open edges are paired
instead: each face is joined to the one that bounds the same solid along that edge.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .._model import spatial
from .._model.graphs import components
from .._model.spatial import Array

# Vertices closer than about this fraction of the largest coordinate count as coincident.
_WELD = 2e-6
# Faces within this many radians of each other lie in one plane.
_COPLANAR = 1e-3
# An inward-facing surface is a cavity only if it encloses at least this fraction of its AABB. A
# smaller volume is the rounding error of a flat sheet.
_MIN_CAVITY_FRACTION = 0.01


@dataclass(frozen=True, eq=False)
class Topology:
    points: Array
    edges: Array  # pairs of vertices
    triangles: Array


def find_pieces(mesh: Topology, splits_sheets: bool) -> tuple[int, Array]:
    """Return the number of pieces, and vertex pairs that link the shells of each piece.

    A shell is a set of vertices connected by edges. With `splits_sheets`, coplanar sheets that meet
    edge to edge stay separate, as the tiles of an Array modifier should.
    """
    shells = components(len(mesh.points), mesh.edges)
    if not len(mesh.triangles) or not np.isfinite(mesh.points).all():
        return len(np.unique(shells)), np.empty((0, 2), dtype=np.intp)
    volumes = np.linalg.det((mesh.points - mesh.points.mean(axis=0))[mesh.triangles])
    # A negative signed volume means that the normals point inwards. Flip the winding back.
    is_inside_out = volumes.sum() < -1e-6 * np.abs(volumes).sum()
    triangles = mesh.triangles[:, ::-1] if is_inside_out else mesh.triangles

    # A shell's label is one of its vertices, and one link is enough for each pair of shells.
    seams, is_flat = _seams(mesh.points, triangles)
    links = shells[seams]
    if splits_sheets:
        links = links[np.isin(links, links[~is_flat]).any(axis=1)]
    solids = components(len(shells), links)[shells]
    links = np.unique(
        np.sort(np.vstack([links, *_cavities(mesh.points, triangles, solids)])), axis=0
    )
    links = links[links[:, 0] != links[:, 1]]
    return len(np.unique(components(len(shells), links)[shells])), links


def _cavities(points: Array, triangles: Array, solids: Array) -> Iterator[Array]:
    """Pair each inward-facing surface with the smallest solid whose AABB contains it."""
    labels, rows = np.unique(solids, return_inverse=True)
    lows, highs = np.full((2, len(labels), 3), np.inf) * [[[1]], [[-1]]]
    np.minimum.at(lows, rows, points)
    np.maximum.at(highs, rows, points)
    owners = rows[triangles[:, 0]]
    corners = points[triangles] - (lows + highs)[owners, None] / 2
    volumes = np.bincount(owners, np.linalg.det(corners) / 6, len(labels))
    boxes = (highs - lows).prod(axis=1)
    for row in np.flatnonzero(volumes < -_MIN_CAVITY_FRACTION * boxes):
        encloses = (volumes > 0) & ((lows < lows[row]) & (highs > highs[row])).all(axis=1)
        if encloses.any():
            yield labels[[row, np.where(encloses, boxes, np.inf).argmin()]]


def _seams(points: Array, triangles: Array) -> tuple[Array, Array]:
    """Pair up coincident boundary edges that belong to the same solid.

    Return one vertex of each edge of a pair, and whether the pair's two faces are coplanar.
    """
    starts, ends, tips = (np.roll(triangles, -shift, axis=1).ravel() for shift in range(3))
    _, edges, uses = _groups(starts, ends)
    cells = np.round(points / (_WELD * np.abs(points).max() or 1.0)).astype(np.int64)
    places = np.unique(cells, axis=0, return_inverse=True)[1].ravel()
    is_open = (uses[edges] == 1) & (places[starts] != places[ends])
    starts, ends, tips = starts[is_open], ends[is_open], tips[is_open]
    if not len(starts):
        return np.empty((0, 2), dtype=np.intp), np.empty(0, dtype=bool)
    firsts, seams, counts = _groups(places[starts], places[ends])

    # The angle of each face about its seam, from the seam's first face.
    axes = spatial.normalized(points[ends] - points[starts])[firsts][seams]
    across = np.cross(axes, points[tips] - points[starts])
    reference = across[firsts][seams]
    sines = (np.cross(reference, across) * axes).sum(axis=1)
    angles = np.arctan2(sines, (reference * across).sum(axis=1))
    # Sort the faces by that angle. A solid begins at each face whose edge runs against the seam's
    # axis, and ends at the next face. Where two faces coincide, the _COPLANAR bias makes one solid
    # end before the other begins.
    begins = places[starts] != places[starts][firsts][seams]
    order = np.lexsort(((angles + _COPLANAR * np.where(begins, 1, -1)) % (2 * np.pi), seams))
    seams, begins, angles, starts = seams[order], begins[order], angles[order], starts[order]
    first = (np.cumsum(counts) - counts)[seams]
    following = first + (np.arange(len(seams)) - first + 1) % counts[seams]

    is_joined = begins & ~begins[following]
    # Join each face that is still unpaired, such as a flipped one, to the next face around the
    # seam.
    is_joined |= ~is_joined & ~np.isin(np.arange(len(seams)), following[is_joined])
    is_joined &= counts[seams] > 1
    is_flat = (np.abs(np.sin(angles - angles[following])) < _COPLANAR) & (counts[seams] == 2)
    return np.column_stack([starts, starts[following]])[is_joined], is_flat[is_joined]


def _groups(starts: Array, ends: Array) -> tuple[Array, Array, Array]:
    """Group equal edges, ignoring their direction.

    Return the first edge of each group, the group of each edge, and the size of each group.
    """
    keys = np.minimum(starts, ends).astype(np.int64) << 32 | np.maximum(starts, ends)
    _, firsts, groups, counts = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    return firsts, groups, counts
