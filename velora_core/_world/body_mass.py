"""A body's mass properties, from its colliders, its mesh, or the mass that it was given."""

from collections.abc import Iterable
from typing import Any

from .._base import checks as check
from .._base.vectors import Vec3
from .._errors import InvalidMassError, InvalidMeshError, InvalidValueError
from .._geometry.inertia import diagonal
from .._geometry.mass_properties import (
    DEFAULT_DENSITY,
    MassProperties,
    at_density,
    at_mass_or_density,
    unchecked,
)
from .._geometry.mesh_data import as_points, as_triangles
from .collider import (
    Collider,
    geometry_of,
    is_convex,
    mass_cache_of,
    mass_key,
    solid_in_body,
    solid_of,
)
from .collider_fitting import fit_collider

# A body with no shape at all has the inertia of a solid ball 1 m across.
_SHAPELESS = unchecked(1.0, Vec3(), diagonal(0.1, 0.1, 0.1))
_MAX_CACHE_ENTRIES = 64  # for each shape


def body_mass(
    colliders: tuple[Collider, ...],
    given: float | MassProperties | None,
    mesh_solid: MassProperties | None,
    density: float | None,
    is_dynamic: bool,
    stands: bool,
) -> MassProperties:
    """Raises if a body cannot have these colliders or this mass.

    Most bodies in a large scene repeat another, so the result is cached with the first collider's
    shape. Custom shapes are never cached, as they may change.
    """
    cache = mass_cache_of(colliders[0]) if colliders else None
    if cache is None or (len(colliders) > 1 and None in map(mass_cache_of, colliders)):
        return _compute(colliders, given, mesh_solid, density, is_dynamic, stands)
    mass = id(given) if isinstance(given, MassProperties) else (given,)
    parts = mass_key(colliders[0]) if len(colliders) == 1 else tuple(map(mass_key, colliders))
    key = mass, id(mesh_solid), density, is_dynamic, stands, parts
    if (entry := cache.get(key)) is None:
        if len(cache) >= _MAX_CACHE_ENTRIES:
            cache.clear()
        # The entry holds every object whose `id` is in the key, so that no id can be reused.
        computed = _compute(colliders, given, mesh_solid, density, is_dynamic, stands)
        entry = cache[key] = computed, given, mesh_solid, *map(solid_of, colliders)
    found: MassProperties = entry[0]
    return found


def _compute(
    colliders: tuple[Collider, ...],
    given: float | MassProperties | None,
    mesh_solid: MassProperties | None,
    density: float | None,
    is_dynamic: bool,
    stands: bool,
) -> MassProperties:
    for collider in colliders:
        geometry_of(collider)  # checks a custom shape
    if isinstance(given, MassProperties):
        properties = given
    elif mesh_solid is not None:
        properties = at_mass_or_density(mesh_solid, given, None if given else density)
    else:
        properties = mass_of_colliders(colliders, given, density)
    if not is_dynamic:
        return properties
    for collider in colliders:
        if stands and not (is_convex(collider) or collider.trigger):
            raise InvalidValueError(
                f"A body that stands needs convex colliders, and {collider!r} is not one"
            )
        if solid_of(collider) is None and not collider.trigger:
            raise InvalidValueError(
                f"A {type(collider).__name__} has no inside, so it cannot be on a dynamic "
                "body. Make the body static or kinematic, or use a ConvexCollider"
            )
    check.mass(properties.mass, "The mass of a dynamic body")
    a, b, c = properties.inertia
    if not 1e-24 <= a.x + b.y + c.z <= 1e30:
        raise InvalidMassError("The inertia of a dynamic body must be between 1e-24 and 1e30")
    return properties


def mass_of_colliders(
    colliders: Iterable[Collider], mass: float | None, density: float | None
) -> MassProperties:
    """A given mass is shared out by volume. With neither a mass nor a volume, the mass is 1 kg."""
    solids: list[MassProperties] = []
    sheets: list[MassProperties] = []  # flat hulls, which count only if there is nothing else
    for collider in colliders:
        if solid := solid_in_body(collider):
            (solids if collider.volume > 0 else sheets).append(solid)
    parts = solids or sheets or [_SHAPELESS]
    whole = parts[0] if len(parts) == 1 else MassProperties.combine(parts)
    if solids and mass is None:
        return at_density(whole, density or DEFAULT_DENSITY)
    return whole.with_mass(mass or 1.0)


def shape_from_mesh(
    positions: object, indices: object, collider: Any, axis: str, options: dict[str, Any]
) -> tuple[Any, MassProperties | None]:
    """The colliders, fitted if `collider` is a shorthand, and the mesh's solid if it is closed.

    `options` are the keywords of the body that they are for.
    """
    points = as_points(positions, "positions")
    if indices is not None or len(points) % 3 == 0:
        indices = as_triangles(indices, len(points))
    if isinstance(collider, str):
        collider = fit_collider(collider, points, indices=indices, axis=axis)
    try:
        return collider, MassProperties.from_mesh(points, indices, density=1.0)
    except InvalidMeshError:
        needs_mass = not any(map(options.get, ("static", "kinematic", "mass_properties")))
        if needs_mass and not collider:
            raise
        return collider, None
