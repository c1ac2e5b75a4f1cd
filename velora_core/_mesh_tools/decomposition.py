"""Convex parts that stand in for a concave mesh on a moving body."""

import math
from dataclasses import dataclass, field

import numpy as np

from .._base import checks as check
from .._errors import InvalidMeshError
from .._geometry.mass_properties import MassProperties
from .._geometry.mesh_data import as_points, as_triangles, with_area
from .._geometry.welding import close_seams
from .._world.body_mass import weigh
from .._world.collider_shapes import ConvexCollider
from ..kernel.bindings.decomposition import convex_hull, thickened
from .shell_mass import weigh_shells
from .shells import find_shells
from .splitting import joined, split

# These three are shares of the mesh's size. Points this near a plane are on it.
_NOISE = 1e-5
# No part is much thinner than this, because the step's tolerances shrink with a part.
_THINNEST_PART = 5e-4
# A surface with no inside weighs as if it were this thick.
_SHEET_THICKNESS = 0.01
# A rough hull of this many points measures the size.
_SIZING_POINTS = 1000


@dataclass(frozen=True, eq=False)
class Decomposition:
    """What `decompose` gives. Everything is in the frame of the mesh."""

    parts: tuple[ConvexCollider[None], ...]
    gap: float  # the farthest that a part was found to stand off the mesh, as a length
    _solid: MassProperties = field(repr=False)

    def colliders(self) -> list[ConvexCollider[None]]:
        """Copies of the parts, for one body. They share their hulls with all other copies."""
        return [part.copy() for part in self.parts]

    def mass_properties(
        self, *, mass: float | None = None, density: float | None = None
    ) -> MassProperties:
        """Those of the mesh itself, which is lighter than its parts."""
        return self._solid._weighed(mass, density)


def decompose(
    positions: object, indices: object = None, *, tolerance: float = 0.01, max_parts: int = 128
) -> Decomposition:
    """Convex parts that together cover a mesh, which may be open, flipped or in loose pieces.

    Parts are cut until none stands off the mesh by more than `tolerance`, a share of the mesh's
    size, or until there are `max_parts`. Large flat faces are kept exact.
    """
    tolerance = check.number(tolerance, "tolerance", 1e-4, 1)
    max_parts = check.whole(max_parts, "max_parts", 1, 1024)
    mesh = _Mesh(positions, indices)
    is_few = len(np.unique(mesh.shells.labels)) <= max_parts
    shells = mesh.shells.each() if is_few else [mesh.shells]
    surfaces = [shell.surface(mesh.noise) for shell in shells]
    parts = joined(split(surfaces, tolerance * mesh.size, max_parts), mesh.noise)

    thinnest = max(_THINNEST_PART * mesh.size, 2 * check.SIZES[0])
    hulls = tuple(
        ConvexCollider[None](np.array(thickened(part.corners, thinnest)) + mesh.middle)
        for part in parts
    )
    solid = weigh_shells(mesh.shells, _SHEET_THICKNESS * mesh.size)
    solid = solid.placed(mesh.middle) if solid else weigh(hulls, None, 1.0)
    return Decomposition(hulls, max(part.gap for part in parts), solid)


def concavity(positions: object, indices: object = None) -> float:
    """About how far a mesh's convex hull stands off it, as a share of its size. 0 if convex."""
    mesh = _Mesh(positions, indices)
    whole = mesh.shells.surface(mesh.noise).whole(mesh.size)
    return float(whole.evaluate(True)[0] / mesh.size)


class _Mesh:
    """Checked, welded, and moved to the origin."""

    def __init__(self, positions: object, indices: object) -> None:
        points = as_points(positions, "positions")
        points, triangles = close_seams(points, as_triangles(indices, len(points)), None)
        if not len(with_area(points, triangles)):
            raise InvalidMeshError("The mesh has no triangle with an area")
        low, high = points.min(axis=0), points.max(axis=0)
        longest, farthest = float((high - low).max()), float(np.abs(points).max())
        if longest < max(check.SIZES[0], 1e-9 * farthest):
            raise InvalidMeshError("The points of the mesh all lie in one spot, so it has no size")
        self.middle = (low + high) / 2
        is_single = np.array_equal(points, points.astype(np.float32))
        points = points - self.middle

        extremes = np.concatenate([points.argmin(axis=0), points.argmax(axis=0)])
        few = np.concatenate([points[extremes], points[:: len(points) // _SIZING_POINTS + 1]])
        # The width of the ball with the hull's area. Unlike length, it is small for a gutter.
        self.size = math.sqrt(convex_hull(few, _NOISE * longest)[2] / math.pi)
        # Far from its origin, a flat face in single precision is no longer flat.
        rounding = min(2e-7 * farthest, 1e-3 * self.size) if is_single else 0.0
        self.noise = max(_NOISE * self.size, rounding)
        self.shells = find_shells(points, triangles, self.noise)
