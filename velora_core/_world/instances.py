"""Many bodies of one kind, made together."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .._base import checks as check
from .._base.arrays import as_rows, common_length
from .._base.vectors import Quat, Vec3
from .._errors import InvalidMeshError, InvalidValueError, VeloraError
from .._geometry.mesh_data import as_points
from .body import RigidBody
from .collider import Collider
from .collider_scaling import scaled
from .ids import Ids

Shapes: TypeAlias = Collider | Iterable[Collider] | None
InstanceShapes: TypeAlias = str | Shapes | Callable[[int], Shapes]

_OWN_KEYWORDS = {
    "position": "positions",
    "rotation": "rotations",
    "velocity": "velocities",
    "angular_velocity": "angular_velocities",
}


class Instance(NamedTuple):
    body: RigidBody  # in no kernel yet
    position: Vec3
    rotation: Quat
    velocity: Vec3
    spin: Vec3


def make_instances(
    arrays: dict[str, Any], collider: InstanceShapes, mesh: Any, options: dict[str, Any], ids: Ids
) -> list[Instance]:
    """Everything is checked here, so that adding them cannot fail half way."""
    for key in options.keys() & {"id", *_OWN_KEYWORDS}:
        advice = f"give {_OWN_KEYWORDS[key]}" if key != "id" else "each is given its own"
        raise InvalidValueError(f"add_instances takes no {key}: {advice}")
    if mesh is not None and not (isinstance(mesh, tuple | list) and len(mesh) == 2):
        raise InvalidMeshError("mesh must be (positions, indices)")
    if isinstance(collider, str) and mesh is None:
        raise InvalidMeshError(f"collider={collider!r} needs a mesh to fit")
    rows = {
        "positions": as_rows(arrays["positions"], "positions", 3),
        "rotations": as_rows(_given(arrays["rotations"], Quat()), "rotations", 4),
        "velocities": as_rows(_given(arrays["velocities"], Vec3()), "velocities", 3),
        "spins": as_rows(_given(arrays["angular_velocities"], Vec3()), "angular_velocities", 3),
    }
    rows["scales"] = _scales(_given(arrays["scales"], 1.0), len(rows["positions"]))
    count = common_length(**rows)
    ids.require_room(2 * count)
    columns = [np.broadcast_to(part, (count, part.shape[1])).tolist() for part in rows.values()]
    if not callable(collider) and not isinstance(collider, str):
        collider = _listed(collider)

    # Equal shapes at equal scales are built and weighed once.
    models: dict[object, RigidBody] = {}
    instances = []
    for index, (position, rotation, velocity, spin, scale) in enumerate(zip(*columns, strict=True)):
        shapes = _listed(collider(index)) if callable(collider) else collider
        try:
            if (kind := (shapes, *scale)) not in models:
                models[kind] = _model(shapes, Vec3(*scale), mesh, options)
            turn = check.rotation(rotation, "rotation")
        except VeloraError as error:
            raise type(error)(f"Instance {index}: {error}") from None
        twin = models[kind]._twin()
        instances.append(Instance(twin, Vec3(*position), turn, Vec3(*velocity), Vec3(*spin)))
    return instances


def _given(value: Any, default: Any) -> Any:
    return default if value is None else value


def _listed(given: Shapes) -> tuple[Collider, ...]:
    return tuple(
        check.instance(part, "Each collider", Collider) for part in check.one_or_more(given)
    )


def _scales(given: Any, count: int) -> Any:
    """A flat list is one number for each instance if it has as many, and otherwise one vector."""
    try:
        uniform = not hasattr(given, "z") and np.shape(given) in ((), (count,))
    except ValueError:
        uniform = False
    scales = as_rows(given, "scales", 1 if uniform else 3) * np.ones(3)
    if (scales <= 0).any():
        raise InvalidValueError(f"scales must be positive, not {scales.min():g}")
    return scales


def _model(shapes: Any, scale: Vec3, mesh: Any, options: dict[str, Any]) -> RigidBody:
    if not isinstance(shapes, str):
        shapes = [scaled(part, scale) for part in shapes]
    if mesh is None:
        return RigidBody(collider=shapes, **options)
    points = as_points(mesh[0], "positions") * scale
    return RigidBody.from_mesh(points, mesh[1], collider=shapes, **options)
