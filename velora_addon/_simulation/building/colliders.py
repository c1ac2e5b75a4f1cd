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

# A heightfield is solid down to this fraction of its width below its lowest point.
_GROUND_THICKNESS = 0.02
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
    values = tuple((place if pose is None else spatial.compose(pose, place)).tolist())
    options: dict[str, Any] = {
        "position": values[:3],
        "rotation": values[3:],
        "trigger": physics.is_trigger,
        **surface_options(physics, shape.is_round),
    }
    if any(physics.surface_velocity):
        options["surface_velocity"] = in_collider_axes(physics.surface_velocity, values[3:])
    # Pass only the options that differ from the prototype's, since the engine validates every
    # option for every part.
    prototypes = _prototypes_of(shape, up)
    changes = {key: value for key, value in options.items() if value != getattr(prototypes[0], key)}
    return [prototype.copy(**changes) for prototype in prototypes]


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
