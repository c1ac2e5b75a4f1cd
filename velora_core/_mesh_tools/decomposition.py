"""Approximate convex decomposition, so that a concave mesh can be on a dynamic body."""

import math
from dataclasses import dataclass, field

import numpy as np

from .._base import checks as check
from .._base.vectors import Quat
from .._errors import InvalidMeshError
from .._geometry.mass_properties import MassProperties, at_mass_or_density
from .._geometry.mesh_data import Points, as_points, as_triangles, with_area
from .._geometry.welding import weld_nearby
from .._world.body_mass import mass_of_colliders
from .._world.collider_shapes import CapsuleCollider, ConvexCollider
from ..kernel.bindings.decomposition import convex_hull, thickened
from .capsules import Capsule
from .features import find_features
from .shell_mass import mass_of_shells
from .shells import find_shells
from .splitting import merge_convex, split
from .tight_parts import tight_parts

# The next three are fractions of the mesh's size. Points this near a plane count as on it.
_PLANE_EPSILON = 1e-5
# Parts are thickened to about this, because the step's tolerances scale with a part's thickness.
_THINNEST_PART = 5e-4
# An open surface has the mass of a sheet this thick.
_SHEET_THICKNESS = 0.01
# In wall thicknesses: the widest gap that tight parts aim for, so that it can be trimmed.
_WALL_GAP = 0.25
# The mesh's size is measured on the hull of a sample of this many vertices.
_SIZING_POINTS = 1000


@dataclass(frozen=True, eq=False)
class Decomposition:
    """What `decompose` gives. Everything is in the frame of the mesh.

    - `parts`: A `ConvexCollider` for each part, in the frame of the mesh.
    - `capsules`: A `CapsuleCollider` for each stretch of a tube. Only tight parts have any.
    - `colliders()`: Copies of both, for one body. All copies share their hulls.
    - `gap`: The farthest that a part was found to stand off the mesh, as a length. It is sampled,
      so it is not a bound.
    - `mass_properties(mass=, density=)`: Those of the mesh, not of the parts. Where closed pieces
      overlap, the overlap counts twice.
    """

    parts: tuple[ConvexCollider[None], ...]
    gap: float  # the greatest distance found from a part's surface to the mesh
    _solid: MassProperties = field(repr=False)
    capsules: tuple[CapsuleCollider[None], ...] = ()  # along the tubes of a tight decomposition

    def colliders(self) -> list[ConvexCollider[None] | CapsuleCollider[None]]:
        """Copies of the parts and capsules, for one body. All copies share their hulls."""
        return [*(part.copy() for part in self.parts), *(each.copy() for each in self.capsules)]

    def mass_properties(
        self, *, mass: float | None = None, density: float | None = None
    ) -> MassProperties:
        """The mass properties of the mesh itself, which has less volume than its parts."""
        return at_mass_or_density(self._solid, mass, density)


def decompose(
    positions: object,
    indices: object = None,
    *,
    tolerance: float = 0.01,
    max_parts: int = 128,
    tight: bool = False,
) -> Decomposition:
    """Convex parts that together cover a mesh, which may be open, flipped or in loose pieces.

    `decompose(positions, indices, tolerance=0.01, max_parts=128)` covers a concave mesh with convex
    hulls, so that a moving body keeps its hollows. The same mesh always gives the same parts.

    >>> from velora_core import BoxCollider, RigidBody, concavity, decompose
    >>> # An L of two boxes that overlap, as one mesh.
    >>> foot, faces = BoxCollider(3, 1, 1).to_geometry()
    >>> post, _ = BoxCollider(1, 3, 1).to_geometry()
    >>> positions, indices = [*foot, *(post + (-1, 1, 0))], [*faces, *(faces + len(foot))]
    >>> found = decompose(positions, indices)
    >>> mass = found.mass_properties(density=600)
    >>> body = RigidBody(collider=found.colliders(), mass_properties=mass)
    >>> len(found.parts) == 2 and found.gap == 0
    True
    >>> concavity(positions, indices) > 0.2
    True

    `tolerance` is the gap to aim for, as a share of the mesh's *size*: the width of the ball that
    has the area of its hull. Cutting stops there, or at `max_parts`, which may be 1 to 1024. A bowl
    reaches 128 parts first, with a gap of 1.7% of its width. `concavity(positions, indices)` is
    about the gap of the plain hull, as the same share.

    What becomes of each kind of mesh:

    - Convex: One part.
    - A flat face with 2.5% of the area of its piece: The face is kept exact. A bin is 5 parts, and
      an L is 2.
    - Loose pieces, which may intersect: Each is cut on its own. If there are more than `max_parts`,
      they are cut as one.
    - Flipped faces, inner walls, edges with many faces: Accepted.
    - Holes of up to 3% of its area: They are capped, and it is solid. That also plugs a narrow
      bottle whose wall has no thickness.
    - Larger openings: A sheet, solid from both sides. Flat parts are 1/2000 of the size thick. It
      weighs as if it were 1/100 thick.
    - A closed piece inside another, wound the other way: A cavity.
    - No triangle with an area: `InvalidMeshError`.

    **Tight parts**

    Parts that cover a mesh stand slightly outside it, which jams a gear or a bearing.
    `decompose(..., tight=True)` keeps them inside the mesh instead, so that two bodies whose meshes
    are clear of each other can move. Allow it one part for each tooth and each face of a bore, or
    more.

    >>> from velora_core import decompose, has_mating_features
    >>> # A square frame, as one closed mesh.
    >>> corners = [(-1, -1), (1, -1), (1, 1), (-1, 1)]
    >>> section = [(1, 0), (2, 0), (2, 1), (1, 1)]
    >>> positions = [(x * r, y * r, z) for x, y in corners for r, z in section]
    >>> quads = [
    ...     (n + k, n + 4 + k, n + 4 + (k + 1) % 4, n + (k + 1) % 4)
    ...     for n in (0, 4, 8, 12)
    ...     for k in range(4)
    ... ]
    >>> indices = [quad[k] % 16 for quad in quads for k in (0, 1, 2, 0, 2, 3)]
    >>> has_mating_features(positions, indices)
    True
    >>> len(decompose(positions, indices, tight=True, max_parts=1024).parts) == 4
    True

    A *mating feature* is a hole that goes right through, a row of teeth or a thread, or a concave
    outline that is extruded. Pits and dents are not. With one, `tolerance` is a share of the width
    of the mesh's narrow hollows, and not of its size.
    """
    tolerance = check.number(tolerance, "tolerance", 1e-4, 1)
    max_parts = check.integer(max_parts, "max_parts", 1, 1024)
    mesh = _Mesh(positions, indices)
    is_few = len(np.unique(mesh.shells.labels)) <= max_parts
    shells = mesh.shells.each() if is_few else [mesh.shells]
    capsules: list[Capsule] = []
    if check.flag(tight, "tight"):
        features = find_features(mesh.shells, mesh.size, mesh.epsilon)
        gap = max(min(tolerance * features.width, _WALL_GAP * features.wall), 4 * mesh.epsilon)
        parts, capsules = tight_parts(shells, features, gap, mesh.epsilon, max_parts)
    else:
        gap = tolerance * mesh.size
        wholes = [shell.surface(mesh.epsilon).whole(gap) for shell in shells]
        parts = merge_convex(split(wholes, gap, [(max_parts, 0.0)]), mesh.epsilon)

    thinnest = max(_THINNEST_PART * mesh.size, 2 * check.SIZES[0])
    hulls = tuple(
        ConvexCollider[None](np.array(thickened(part.corners, thinnest)) + mesh.middle)
        for part in parts
    )
    solid = mass_of_shells(mesh.shells, _SHEET_THICKNESS * mesh.size)
    solid = solid.placed(mesh.middle) if solid else mass_of_colliders(hulls, None, 1.0)
    placed = tuple(_capsule_collider(capsule, mesh.middle) for capsule in capsules)
    return Decomposition(hulls, max(part.gap for part in parts), solid, placed)


def _capsule_collider(capsule: Capsule, origin: Points) -> CapsuleCollider[None]:
    x, y, z = (capsule.end - capsule.start).tolist()
    length = math.sqrt(x * x + y * y + z * z)
    if y < 0:
        x, y, z = -x, -y, -z
    return CapsuleCollider[None](
        capsule.radius,
        length + 2 * capsule.radius,
        position=((capsule.start + capsule.end) / 2 + origin).tolist(),
        # The shortest arc from the y axis to (x, y, z).
        rotation=Quat(z, 0, -x, length + y or 1.0).normalized(),
    )


def has_mating_features(positions: object, indices: object = None) -> bool:
    """Whether a solid has a hole through it, teeth, or a concave outline that is extruded.

    Other bodies can engage those, however little they add to its `concavity`.
    """
    mesh = _Mesh(positions, indices)
    return find_features(mesh.shells, mesh.size, mesh.epsilon).has_any


def concavity(positions: object, indices: object = None) -> float:
    """About how far a mesh's hull is from the mesh, as a fraction of its size. 0 if convex."""
    mesh = _Mesh(positions, indices)
    whole = mesh.shells.surface(mesh.epsilon).whole(mesh.size)
    return float(whole.evaluate(True)[0] / mesh.size)


class _Mesh:
    """The input mesh, checked, welded and centred on the origin."""

    def __init__(self, positions: object, indices: object) -> None:
        points = as_points(positions, "positions")
        points, triangles = weld_nearby(points, as_triangles(indices, len(points)), None)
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
        # The diameter of the sphere with the hull's surface area. Unlike the longest side, this is
        # small for a long thin mesh such as a gutter.
        self.size = math.sqrt(convex_hull(few, _PLANE_EPSILON * longest)[2] / math.pi)
        # In single precision, the vertices of a flat face far from the origin are not coplanar.
        rounding = min(2e-7 * farthest, 1e-3 * self.size) if is_single else 0.0
        self.epsilon = max(_PLANE_EPSILON * self.size, rounding)
        self.shells = find_shells(points, triangles, self.epsilon)
