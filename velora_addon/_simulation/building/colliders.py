"""The engine's colliders for a shape of the description."""

from typing import Any, Literal
from weakref import WeakKeyDictionary

import numpy as np

import velora_core as core

from ..._model import spatial
from ..._model.description import Shape
from ..._model.physics import Physics, engine_options
from ..._model.spatial import Array

Up = Literal["y", "z"]

# Cache the colliders per shape: hulls and mesh BVHs are slow to build, and most edits leave most
# shapes unchanged.
_prototypes: WeakKeyDictionary[Shape, list[core.Collider]] = WeakKeyDictionary()
_capsule_prototypes: WeakKeyDictionary[Shape, list[tuple[core.Collider, Array]]] = (
    WeakKeyDictionary()
)

# A heightfield is solid down to this fraction of its width below its lowest point.
_GROUND_THICKNESS = 0.02
# The least rolling resistance of a tube's capsules. They stand for a faceted wire, which does not
# roll freely. With none, the links of a hanging chain rock on each other for ever.
_WIRE_ROLLING_RESISTANCE = 0.06
_AXIAL = {
    "CAPSULE": core.CapsuleCollider,
    "CYLINDER": core.CylinderCollider,
    "CONE": core.ConeCollider,
}


def collider_mesh(collider: core.Collider, segments: int = 32) -> core.TriangleMesh:
    """Return a collider's surface in its body's frame."""
    mesh, turn = collider.to_geometry(segments), np.array(collider.rotation)
    return core.TriangleMesh(
        spatial.rotate(turn, mesh.positions) + np.array(collider.position), mesh.indices
    )


def colliders_of(
    shape: Shape, physics: Physics, up: Up, pose: Array | None = None
) -> list[core.Collider]:
    """Return new colliders for a shape, placed at `pose` in their body's frame."""
    if shape.pieces or shape.kind == "NONE":
        return [c for piece, at in shape.pieces for c in colliders_of(piece, physics, up, at)]
    place = np.concatenate([shape.center, shape.rotation])
    place = place if pose is None else spatial.compose(pose, place)
    options = {"trigger": physics.is_trigger, **surface_options(physics, shape.is_round)}
    colliders = _copies(_prototypes_of(shape, up), place, physics, options)
    if len(shape.capsules):
        options["rolling_resistance"] = max(physics.rolling_resistance, _WIRE_ROLLING_RESISTANCE)
        for capsule, at in _capsules_of(shape):
            colliders += _copies([capsule], spatial.compose(place, at), physics, options)
    return colliders


def _copies(
    prototypes: list[core.Collider], place: Array, physics: Physics, options: dict[str, Any]
) -> list[core.Collider]:
    values = tuple(place.tolist())
    options = {"position": values[:3], "rotation": values[3:], **options}
    if any(physics.surface_velocity):
        options["surface_velocity"] = in_collider_axes(physics.surface_velocity, values[3:])
    # Pass only the options that differ from the prototype's, since the engine validates every
    # option for every part.
    changes = {key: value for key, value in options.items() if value != getattr(prototypes[0], key)}
    return [prototype.copy(**changes) for prototype in prototypes]


def _capsules_of(shape: Shape) -> list[tuple[core.Collider, Array]]:
    """Return each capsule of a decomposed tube as a collider along z, and its pose in the shape."""
    if shape not in _capsule_prototypes:
        axes = shape.capsules[:, 1] - shape.capsules[:, 0]
        lengths = np.linalg.norm(axes, axis=1)
        x, y, z = np.where(axes[:, 2:] < 0, -axes, axes).T
        # The shortest arc from the z axis to (x, y, z).
        turns = np.stack([-y, x, 0 * z, np.where(lengths > 0, lengths + z, 1)], axis=1)
        turns /= np.linalg.norm(turns, axis=1, keepdims=True)
        poses = np.concatenate([shape.capsules.mean(axis=1), turns], axis=1)
        _capsule_prototypes[shape] = [
            (core.CapsuleCollider(radius, length + 2 * radius, axis="z"), pose)
            for radius, length, pose in zip(shape.capsule_radii, lengths, poses, strict=True)
        ]
    return _capsule_prototypes[shape]


def surface_options(physics: Physics, is_round: bool) -> dict[str, Any]:
    """Return a collider's keywords for the body's surface and layers."""
    options = engine_options(physics, "collider") | layer_options(physics)
    return options if is_round else options | {"rolling_resistance": 0.0}


def in_collider_axes(vector: Any, rotation: Any) -> core.Vec3:
    """Return a vector of a body's frame in the axes of its collider that has this rotation."""
    return core.Quat(*rotation).inverse().rotate(vector)


def layer_options(physics: Physics) -> dict[str, Any]:
    # To the engine an empty `collides_with` means all layers. So a collider that collides with
    # nothing is put on no layer instead.
    return {
        "layers": physics.layers if physics.collides_with else (),
        "collides_with": physics.collides_with if len(physics.collides_with) < 32 else (),
    }


def _prototypes_of(shape: Shape, up: Up) -> list[core.Collider]:
    if shape not in _prototypes:
        if shape.original and shape.linear_map is not None and shape.kind != "HEIGHTFIELD":
            originals: list[Any] = _prototypes_of(shape.original, up)
            parts = [each.transformed(shape.linear_map.tolist()) for each in originals]
        else:
            parts = [core.ConvexCollider(part) for part in shape.parts]
        _prototypes[shape] = parts or [_prototype(shape, up)]
    return _prototypes[shape]


def _prototype(shape: Shape, up: Up) -> core.Collider:
    x, y, z = shape.size.tolist()
    if shape.kind == "BOX":
        return core.BoxCollider(x, y, z)
    if shape.kind == "SPHERE":
        return core.SphereCollider(x / 2)
    if shape.kind == "CONVEX":
        return core.ConvexCollider(shape.points)
    if shape.kind == "MESH":
        return core.MeshCollider(shape.points, shape.triangles)
    if shape.kind == "PLANE":
        return core.PlaneCollider(axis=up)
    if shape.kind == "HEIGHTFIELD":
        (rows, columns), depth = shape.heights.shape, y if up == "z" else z
        heights, scale, axis = shape.heights, 1.0, "xyz".index(up)
        if shape.original and shape.linear_map is not None:
            heights, scale = shape.original.heights, abs(shape.linear_map[axis, axis])
        return core.HeightfieldCollider(
            heights,
            x / (columns - 1),
            height_scale=scale,
            cell_depth=depth / (rows - 1),
            thickness=_GROUND_THICKNESS * min(x, depth),
            axis=up,
        )
    return _AXIAL[shape.kind](x / 2, z if up == "z" else y, axis=up)
