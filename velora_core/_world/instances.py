"""Makes the bodies for `World.add_instances`."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from .._base import checks as check
from .._base.arrays import as_rows, common_length
from .._base.vectors import IDENTITY, ZERO, Vec3
from .._errors import InvalidMeshError, InvalidValueError, VeloraError
from .._geometry.mass_properties import MassProperties
from .._geometry.mesh_data import as_points
from .body import RigidBody, body_with_mesh_solid
from .body_mass import shape_from_mesh
from .collider import Collider
from .collider_scaling import scaled
from .ids import IdRegistry

Shapes: TypeAlias = Collider | Iterable[Collider] | None
InstanceShapes: TypeAlias = str | Shapes | Callable[[int], Shapes]

_OWN_KEYWORDS = {
    "position": "positions",
    "rotation": "rotations",
    "velocity": "velocities",
    "angular_velocity": "angular_velocities",
}

_DEFAULT_COLUMNS = (
    (1, "rotations", IDENTITY),
    (2, "velocities", ZERO),
    (3, "angular_velocities", ZERO),
)


def make_instances(
    arrays: dict[str, Any],
    collider: InstanceShapes,
    mesh: Any,
    options: dict[str, Any],
    ids: IdRegistry,
) -> list[RigidBody]:
    """Makes and checks every body first, so that adding them to the world cannot fail half way."""
    for key in options.keys() & {"id", *_OWN_KEYWORDS}:
        advice = f"give {_OWN_KEYWORDS[key]}" if key != "id" else "each is given its own"
        raise InvalidValueError(f"add_instances takes no {key}: {advice}")
    if mesh is not None and not (isinstance(mesh, tuple | list) and len(mesh) == 2):
        raise InvalidMeshError("mesh must be (positions, indices)")
    if isinstance(collider, str) and mesh is None:
        raise InvalidMeshError(f"collider={collider!r} needs a mesh to fit")
    rows = {
        "positions": as_rows(arrays["positions"], "positions", 3),
        "rotations": as_rows(_given(arrays["rotations"], IDENTITY), "rotations", 4),
        "velocities": as_rows(_given(arrays["velocities"], ZERO), "velocities", 3),
        "spins": as_rows(_given(arrays["angular_velocities"], ZERO), "angular_velocities", 3),
    }
    rows["scales"] = _scales(_given(arrays["scales"], 1.0), len(rows["positions"]))
    count = common_length(**rows)
    ids.require_room(2 * count)
    columns = [np.broadcast_to(part, (count, part.shape[1])).tolist() for part in rows.values()]
    for column, key, default in _DEFAULT_COLUMNS:
        if arrays[key] is None:  # the constructor need not check its own defaults
            columns[column] = [default] * count
    if not callable(collider) and not isinstance(collider, str):
        collider = _listed(collider)

    for key in ("lock_position", "lock_rotation"):
        if isinstance(options.get(key), Iterator):  # every body reads it
            options[key] = tuple(options[key])
    axis = "y" if mesh is None else options.pop("axis", "y")
    # Equal shapes at equal scales are built once, and each body gets copies.
    built: dict[object, tuple[tuple[Collider, ...], MassProperties | None]] = {}
    bodies = []
    for index, (position, rotation, velocity, spin, scale) in enumerate(zip(*columns, strict=True)):
        shapes = _listed(collider(index)) if callable(collider) else collider
        try:
            if (variant := (shapes, *scale)) not in built:
                built[variant] = _build_shape(shapes, Vec3(*scale), mesh, axis, options)
            parts, solid = built[variant]
            copies = parts[0].copy() if len(parts) == 1 else [part.copy() for part in parts]
            make = RigidBody if solid is None else partial(body_with_mesh_solid, RigidBody, solid)
            body = make(
                position=position,
                rotation=rotation,
                velocity=velocity,
                angular_velocity=spin,
                collider=copies,
                **options,
            )
        except VeloraError as error:
            raise type(error)(f"Instance {index}: {error}") from None
        bodies.append(body)
    return bodies


def _given(value: Any, default: Any) -> Any:
    return default if value is None else value


def _listed(given: Shapes) -> tuple[Collider, ...]:
    return tuple(
        check.instance(part, "Each collider", Collider) for part in check.one_or_more(given)
    )


def _scales(given: Any, count: int) -> Any:
    """Rows of three. A flat list of `count` numbers is a uniform scale for each instance."""
    try:
        uniform = not hasattr(given, "z") and np.shape(given) in ((), (count,))
    except ValueError:
        uniform = False
    scales = as_rows(given, "scales", 1 if uniform else 3) * np.ones(3)
    if (scales <= 0).any():
        raise InvalidValueError(f"scales must be positive, not {scales.min():g}")
    return scales


def _build_shape(
    shapes: Any, scale: Vec3, mesh: Any, axis: str, options: dict[str, Any]
) -> tuple[tuple[Collider, ...], MassProperties | None]:
    """The colliders at a scale, and the solid of the mesh if there is a closed one."""
    if not isinstance(shapes, str):
        shapes = [scaled(part, scale) for part in shapes]
    if mesh is None:
        return tuple(shapes), None
    points = as_points(mesh[0], "positions") * scale
    colliders, solid = shape_from_mesh(points, mesh[1], shapes, axis, options)
    return check.one_or_more(colliders), solid
