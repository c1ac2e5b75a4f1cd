"""How much a body weighs, from its colliders and what it was told."""

from collections.abc import Iterable

from . import _checks as check
from ._collider import Collider
from ._errors import InvalidMassError
from ._mass import DEFAULT_DENSITY, MassProperties, diagonal
from ._vectors import Vec3

# A body with no shape at all turns like a solid ball 1 m across.
_SHAPELESS = MassProperties._trusted(1.0, Vec3(), diagonal(0.1, 0.1, 0.1))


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


def require_movable(properties: MassProperties) -> None:
    """Refuse what the solver's single precision could not move."""
    check.mass(properties.mass, "The mass of a dynamic body")
    a, b, c = properties.inertia
    if not 1e-24 <= min(a.x, b.y, c.z) <= max(a.x, b.y, c.z) <= 1e30 or a.dot(b.cross(c)) <= 0:
        raise InvalidMassError("The inertia of a dynamic body must be between 1e-24 and 1e30")
