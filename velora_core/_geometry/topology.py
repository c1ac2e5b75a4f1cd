"""Counts a mesh's boundary and non-manifold edges, to tell whether it is closed."""

from typing import Any, NamedTuple

import numpy as np

from .mesh_data import as_points, as_triangles, edge_uses
from .welding import weld_nearby


class MeshTopology(NamedTuple):
    """How the triangles of a welded mesh meet. Winding plays no part.

    - `triangle_count`: Triangles that welding did not collapse.
    - `boundary_edge_count`: Edges with one triangle: the rims of holes.
    - `non_manifold_edge_count`: Edges with more than two.
    - `is_closed`: There are triangles, and every edge has exactly two. An empty mesh is not closed.

    Here and in `from_mesh`, vertices no further apart than `weld_tolerance` count as one, so keep
    it well under the shortest edge. The default closes seams left by rounding: it is a millionth of
    the longest side, and is used only if joining equal vertices leaves the mesh open.
    """

    triangle_count: int
    boundary_edge_count: int  # edges with one triangle
    non_manifold_edge_count: int  # edges with more than two
    is_closed: bool  # it has triangles, and every edge has exactly two


def _is_empty(values: Any) -> bool:
    try:
        return len(values) == 0 and not isinstance(values, str | bytes)
    except TypeError:
        return False


def analyze_topology(
    positions: object, indices: object = None, weld_tolerance: float | None = None
) -> MeshTopology:
    """Count a mesh's triangles and faulty edges, leaving out triangles that welding collapses.

    Vertices no further apart than `weld_tolerance` count as one. By default that is a millionth
    of the mesh's longest side, and is used only if joining equal vertices leaves the mesh open.
    """
    points = np.empty((0, 3)) if _is_empty(positions) else as_points(positions, "positions")
    if _is_empty(indices):
        triangles = np.empty((0, 3), dtype=np.int32)
    else:
        triangles = as_triangles(indices, len(points))
    _, triangles = weld_nearby(points, triangles, weld_tolerance)
    up, down = edge_uses(triangles)
    boundary, crowded = int((up + down == 1).sum()), int((up + down > 2).sum())
    is_closed = len(triangles) > 0 and boundary == crowded == 0
    return MeshTopology(len(triangles), boundary, crowded, is_closed)
