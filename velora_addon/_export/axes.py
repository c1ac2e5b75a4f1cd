"""Converts Z-up to Y-up as Blender's glTF exporter does: (x, y, z) becomes (x, z, -y).

The exporter relabels the axes of the world and of every object alike, so positions, rotations
and mesh data are all converted the same way.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from .._model import spatial
from .._model.description import Body, Description, Shape
from .._model.direction import Direction, TriggerAction
from .._model.fracture import Fracture
from .._model.joints import Joint
from .._model.physics import SETTING_MAPS
from .._model.spatial import Array, Triple

_Value = TypeVar("_Value")

# The same change of axes as a pose: a rotation of -90 degrees about x.
_RELABEL = np.array([0.0, 0.0, 0.0, -(0.5**0.5), 0.0, 0.0, 0.5**0.5])
# Cache of converted shapes. It preserves identity, so that scaled copies still share one original
# and the builder's cached hulls and BVHs are reused.
_converted: WeakKeyDictionary[Shape, Shape] = WeakKeyDictionary()


def to_y_up(description: Description) -> Description:
    """Convert a description to Y-up.

    Round shapes and planes then use their local y.
    """
    # A level has no bodies for wheels: the vehicle behaviour holds their positions.
    environment, wheels = description.environment, description.behaviors.wheel_keys
    return replace(
        description,
        environment=replace(environment, gravity=_triple(environment.gravity)),
        bodies=[_body(body) for body in description.bodies if body.key not in wheels],
        behaviors=description.behaviors.converted(_vectors),
        joints=[_joint(joint) for joint in description.joints],
        direction=_direction(description.direction),
        fractures=[_fracture(each) for each in description.fractures],
    )


def poses_to_y_up(poses: Array) -> Array:
    return _columns(poses, (0, 2, 1, 3, 5, 4, 6), (2, 5))


def _direction(direction: Direction) -> Direction:
    """Fields and absorbers keep their local axes, as joints do."""

    def vectors(rows: Array | None) -> Array | None:
        return None if rows is None else _vectors(rows)

    def placed(part: Any) -> Any:
        return replace(part, path=spatial.compose(_RELABEL, part.path))

    def turned(action: TriggerAction | None) -> TriggerAction | None:
        return action and replace(action, launch_velocity=_triple(action.launch_velocity))

    fields = (
        replace(placed(f), absorbers=tuple(map(placed, f.absorbers))) for f in direction.fields
    )
    bodies = {
        key: replace(own, surface_velocity=vectors(own.surface_velocity), action=turned(own.action))
        for key, own in direction.bodies.items()
        if not own.is_plain
    }
    return replace(
        direction, fields=tuple(fields), bodies=bodies, gravity=vectors(direction.gravity)
    )


def _fracture(fracture: Fracture) -> Fracture:
    bonds = fracture.bonds
    centers, normals = (_vectors(each) for each in (bonds.centers, bonds.normals))
    return replace(fracture, bonds=replace(bonds, centers=centers, normals=normals))


def _joint(joint: Joint) -> Joint:
    """Convert a joint's frames but not its local axes, so limits and drives keep their meaning."""
    on_body, on_base = (spatial.compose(_RELABEL, each) for each in (joint.on_body, joint.on_base))
    return replace(joint, on_body=on_body, on_base=on_base)


def _body(body: Body) -> Body:
    convert: dict[str, Callable[[Any], Any]] = {"vector": _triple, "axis_flags": _by_axis}
    turned = {
        name: convert[each.kind](getattr(body.physics, name))
        for name, each in SETTING_MAPS.items()
        if each.kind in convert
    }
    moments = body.physics.moments and _by_axis(body.physics.moments)
    glue = body.physics.glue and replace(body.physics.glue, grain=_triple(body.physics.glue.grain))
    physics = replace(body.physics, moments=moments, glue=glue, **turned)
    return replace(
        body,
        shape=_shape(body.shape),
        path=poses_to_y_up(body.path),
        physics=physics,
        parent_space=None,
    )


def _shape(shape: Shape) -> Shape:
    if shape not in _converted:
        _converted[shape] = _relabelled(shape)
    return _converted[shape]


def _relabelled(shape: Shape) -> Shape:
    original = linear_map = None
    if shape.original and shape.linear_map is not None:
        rows = _vectors(shape.linear_map)
        original, linear_map = _shape(shape.original), _vectors(rows.T).T
    return replace(
        shape,
        size=shape.size[[0, 2, 1]],
        center=_vectors(shape.center),
        rotation=_columns(shape.rotation, (0, 2, 1, 3), (2,)),
        points=_vectors(shape.points),
        parts=tuple(_vectors(part) for part in shape.parts),
        capsules=_vectors(shape.capsules),
        solid=shape.solid and shape.solid.placed(rotation=(-(0.5**0.5), 0, 0, 0.5**0.5)),
        pieces=tuple((_shape(each), poses_to_y_up(pose)) for each, pose in shape.pieces),
        original=original,
        linear_map=linear_map,
    )


def _vectors(values: Array) -> Array:
    return _columns(values, (0, 2, 1), (2,))


def _columns(values: Array, order: tuple[int, ...], negated: tuple[int, ...]) -> Array:
    result = values[..., order]
    # Subtracting from zero keeps "-0.0" out of the file.
    result[..., negated] = 0.0 - result[..., negated]
    return result


def _triple(vector: Triple) -> Triple:
    return vector[0], vector[2], 0.0 - vector[1]


def _by_axis(values: tuple[_Value, _Value, _Value]) -> tuple[_Value, _Value, _Value]:
    """Swap y and z of unsigned per-axis values, such as axis locks and moments of inertia."""
    return values[0], values[2], values[1]
