"""How much a body weighs, from its colliders and what it was told."""

from collections.abc import Iterable
from functools import lru_cache
from struct import Struct
from typing import Any, NamedTuple

from .._base import checks as check
from .._base.vectors import Vec3
from .._errors import InvalidMassError, InvalidMeshError
from .._geometry.inertia import Tensor, as_tensor, diagonal, inverted
from .._geometry.mass_properties import DEFAULT_DENSITY, MassProperties
from .._geometry.mesh_data import as_points, as_triangles
from .collider import Collider
from .collider_fitting import fit_collider

# A body with no shape at all turns like a solid ball 1 m across.
_SHAPELESS = MassProperties._trusted(1.0, Vec3(), diagonal(0.1, 0.1, 0.1))
_BITS = Struct("13d")


class Weight(NamedTuple):
    properties: MassProperties
    solved: tuple[Tensor, Tensor]  # the inertia that the solver uses, and its inverse


def weigh(
    colliders: Iterable[Collider], mass: float | None, density: float | None
) -> MassProperties:
    """A given mass is shared out by volume. With neither a mass nor a volume, it is 1 kg."""
    placed = [(collider, solid) for collider in colliders if (solid := collider._placed_solid())]
    solids = [solid for collider, solid in placed if collider.volume > 0]
    if solids and mass is None:
        return MassProperties.combine(solids)._scaled(density or DEFAULT_DENSITY)
    parts = solids or [sheet for _, sheet in placed] or [_SHAPELESS]
    return MassProperties.combine(parts).with_mass(mass or 1.0)


def shape_from_mesh(
    positions: object, indices: object, collider: Any, axis: str, needs_mass: bool
) -> tuple[Any, MassProperties | None]:
    """The colliders, fitted if they are a shorthand, and the mesh's inside if it is closed."""
    points = as_points(positions, "positions")
    if indices is not None or len(points) % 3 == 0:
        indices = as_triangles(indices, len(points))
    if isinstance(collider, str):
        collider = fit_collider(collider, points, indices=indices, axis=axis)
    try:
        return collider, MassProperties.from_mesh(points, indices, density=1.0)
    except InvalidMeshError:
        if needs_mass and not collider:
            raise
        return collider, None


def weight_of(properties: MassProperties, dynamic: bool) -> Weight:
    """Bodies that weigh the same share one. They are compared as bits, since -0.0 equals 0.0."""
    a, b, c = properties.inertia
    return _weight_from(_BITS.pack(properties.mass, *properties.center, *a, *b, *c), dynamic)


@lru_cache(maxsize=256)
def _weight_from(bits: bytes, dynamic: bool) -> Weight:
    mass, *rest = _BITS.unpack(bits)
    properties = MassProperties._trusted(
        mass, Vec3(*rest[:3]), as_tensor((rest[3:6], rest[6:9], rest[9:]))
    )
    inertia = _solvable_inertia(properties) if dynamic else properties.inertia
    return Weight(properties, (inertia, inverted(inertia) if dynamic else inertia))


def _solvable_inertia(properties: MassProperties) -> Tensor:
    """The inertia of a dynamic body, kept within what single precision can solve.

    A wire's inertia about its length is so small that rounding would swamp the other two. Past
    about 1:200 in slenderness, it is raised.
    """
    check.mass(properties.mass, "The mass of a dynamic body")
    a, b, c = properties.inertia
    if not 1e-24 <= a.x + b.y + c.z <= 1e30:
        raise InvalidMassError("The inertia of a dynamic body must be between 1e-24 and 1e30")
    floor = 2.5e-5 * (a.x + b.y + c.z)
    # The determinant over the sum of the minors is just under the least principal moment.
    if a.dot(b.cross(c)) >= floor * (b.cross(c).x + c.cross(a).y + a.cross(b).z):
        return properties.inertia
    return a + Vec3(x=floor), b + Vec3(y=floor), c + Vec3(z=floor)
