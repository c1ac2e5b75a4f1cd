"""Collision shapes for pieces: convex hulls that stay inside their cells, and so do not overlap."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

import velora_core as core
from velora_core._mesh_tools.voronoi import Patches, clipped_hull

from .._model.graphs import members
from .._model.spatial import Array
from .fragments import Grouping
from .layouts import Layout

# A piece is split into convex parts if it fills less than this fraction of its hull, and the
# hollow is more than the second fraction of the whole object's volume.
_MIN_FILL, _MIN_HOLLOW = 0.7, 0.004
# At most this many pieces are split, the most hollow first, each into at most this many parts.
_MAX_SPLIT, _MAX_PARTS = 100, 8
# A piece gets one part for each such fraction of the object's least width that its hollow is deep.
# The pairs of colliders between two pieces grow with the square of their parts.
_DEPTH_PER_PART = 0.04
_SPLIT_TOLERANCE = 0.04
# The islands of one cell are checked for overlap unless there are more than this.
_MAX_ISLANDS = 300
_NO_PLANES = np.empty((0, 4))


@dataclass(frozen=True, eq=False)
class Cut:
    """A solid's patches, with their points in the object's frame, and their pieces."""

    patches: Patches
    points: Array
    grouping: Grouping

    def triangles_by_piece(self) -> list[Array]:
        """Return each piece's triangles, without those of its crumbs."""
        grouping = self.grouping
        owners = np.where(grouping.is_crumb, -1, grouping.pieces)[self.patches.owners]
        rows = members(owners + 1, len(grouping.volumes) + 1)[1:]
        return [self.patches.triangles[each] for each in rows]


def hulls_of(
    cut: Cut, flat: Cut, layout: Layout, neighbors: list[Array], epsilon: float
) -> list[list[Array]]:
    """Return the corners of each piece's convex parts.

    `flat` is the same cut without roughness, or `cut` itself if that has none.
    """
    volumes, own = cut.grouping.volumes, cut.triangles_by_piece()
    flats = own if flat is cut else flat.triangles_by_piece()
    sources: list[tuple[Array, Array, Array]] = []
    for piece, twin in enumerate(_flat_twins(cut, flat).tolist()):
        if twin >= 0:
            sources.append((flat.points, flats[twin], _NO_PLANES))
        else:
            cell = cut.grouping.cells[piece]
            sources.append((cut.points, own[piece], _planes_of(layout, cell, neighbors[cell])))
    found = [_hull(points[np.unique(each)], planes, epsilon) for points, each, planes in sources]
    hulls = [[corners] for corners, _ in found]
    hollows = np.array([volume for _, volume in found]) - volumes
    is_hollow = (hollows > (1 / _MIN_FILL - 1) * volumes) & (hollows > _MIN_HOLLOW * volumes.sum())
    most_hollow_first = np.argsort(-hollows * is_hollow, kind="stable")
    depth = _DEPTH_PER_PART * float(np.ptp(cut.points, axis=0).min())
    for piece in most_hollow_first[: min(is_hollow.sum(), _MAX_SPLIT)]:
        hulls[piece] = _parts(*sources[int(piece)], depth, epsilon) or hulls[piece]
    # Roughness can put all of a small piece outside its flat cell.
    strays = [piece for piece, (_, volume) in enumerate(found) if not volume]
    for piece in strays:
        points, triangles, _ = sources[piece]
        hulls[piece] = [_hull(points[np.unique(triangles)], _NO_PLANES, epsilon)[0]]
    if strays:
        _separate_strays(hulls, strays, epsilon)
    cells = cut.grouping.cells
    groups = cells if layout.groups is None else layout.groups[cells]
    for islands in members(groups, groups.max() + 1):
        if 1 < len(islands) <= _MAX_ISLANDS:
            _separate([hulls[piece] for piece in islands], epsilon)
    return hulls


def _flat_twins(cut: Cut, flat: Cut) -> Array:
    """Return the flat piece that stands for each piece, or -1 if that is not clear."""
    if flat is cut:
        return np.arange(len(cut.grouping.volumes))
    cells, others = cut.grouping.cells, flat.grouping.cells
    count = max(cells.max(), others.max()) + 1
    twins = np.zeros(count, dtype=np.intp)
    twins[others] = np.arange(len(others))
    is_single = (np.bincount(cells, minlength=count) == 1) & (
        np.bincount(others, minlength=count) == 1
    )
    return np.where(is_single, twins, -1)[cells]


def _planes_of(layout: Layout, cell: int, neighbors: Array) -> Array:
    """Return a cell's faces in the object's frame, as rows of a unit normal and an offset."""
    site, others = layout.sites[cell], layout.sites[neighbors]
    offsets = ((others - site) * (others + site)).sum(axis=1) / 2
    if layout.weights is not None:
        offsets += (layout.weights[cell] - layout.weights[neighbors]) / 2
    normals = (others - site) @ layout.to_pattern
    return np.asarray(
        np.column_stack([normals, offsets]) / np.linalg.norm(normals, axis=1)[:, None]
    )


def _hull(points: Array, planes: Array, epsilon: float) -> tuple[Array, float]:
    corners, volume = clipped_hull(points, planes, epsilon)
    if volume > 0:
        return corners, volume
    # The clipped hull is empty or flat, so use a small octahedron at the mean of the points.
    middle, radius = points.mean(axis=0), 0.05 * np.ptp(points, axis=0).max() + 10 * epsilon
    return middle + radius * np.concatenate([np.eye(3), -np.eye(3)]), 0.0


def _parts(
    points: Array, triangles: Array, planes: Array, depth: float, epsilon: float
) -> list[Array]:
    """Return a piece's convex parts: one for each `depth` of its hollow."""
    used, corners = np.unique(triangles, return_inverse=True)
    mesh = points[used], corners.reshape(-1, 3)
    try:
        hollow = core.concavity(*mesh) * np.ptp(mesh[0], axis=0).max()
        count = int(np.clip(np.ceil(hollow / depth), 1, _MAX_PARTS))
        found = core.decompose(*mesh, tolerance=_SPLIT_TOLERANCE, max_parts=count)
    except core.InvalidMeshError:
        return []
    hulls = (clipped_hull(np.array(part.vertices), planes, epsilon) for part in found.parts)
    return [corners for corners, volume in hulls if volume > 0]


def _separate_strays(hulls: list[list[Array]], strays: list[int], epsilon: float) -> None:
    """Trim hulls in place, where that of a piece which no cell contains overlaps another."""
    clouds = [np.concatenate(parts) for parts in hulls]
    lows, highs = (np.array([end(each, axis=0) for each in clouds]) for end in (np.min, np.max))
    for piece in strays:
        for other in np.flatnonzero(((lows < highs[piece]) & (lows[piece] < highs)).all(axis=1)):
            if other != piece:
                _separate([hulls[piece], hulls[other]], epsilon)


def _separate(islands: list[list[Array]], epsilon: float) -> None:
    """Trim the hulls of a cell's islands in place, where those of two islands overlap."""
    boxes = [[(each.min(axis=0), each.max(axis=0)) for each in parts] for parts in islands]
    for a, b in combinations(range(len(islands)), 2):
        for i, (low, high) in enumerate(boxes[a]):
            for j, (other_low, other_high) in enumerate(boxes[b]):
                if (low < other_high).all() and (other_low < high).all():
                    islands[a][i], islands[b][j] = _trimmed(islands[a][i], islands[b][j], epsilon)


def _trimmed(first: Array, second: Array, epsilon: float) -> tuple[Array, Array]:
    """Divide two hulls' overlap by a plane, along the face normal on which it is least."""
    try:
        faces = [face for each in (first, second) for face in core.ConvexCollider(each).faces]
    except core.VeloraError:
        return first, second
    normals = np.array([tuple(face.normal) for face in faces])
    normals = np.concatenate([normals, -normals])
    ends, starts = (first @ normals.T).max(axis=0), (second @ normals.T).min(axis=0)
    best = (ends - starts).argmin()
    if ends[best] <= starts[best]:
        return first, second
    # Each hull loses a share of the overlap in proportion to its width, so a thin one survives.
    widths = np.ptp(first @ normals[best]), np.ptp(second @ normals[best])
    offset = ends[best] - (ends[best] - starts[best]) * widths[0] / sum(widths)
    plane = np.append(normals[best], offset)[None]
    return _hull(first, plane, epsilon)[0], _hull(second, -plane, epsilon)[0]
