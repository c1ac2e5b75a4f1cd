"""Converts colliders and mass properties into Rapier's."""

from typing import Any

import numpy as np
import rapier3d as rp

from ..._base.vectors import Quat, Vec3
from ..._geometry.mass_properties import MassProperties
from ..._world.backend_protocol import ColliderSpec
from ..._world.collider import FROM_Y


def to_rotation(rotation: Any) -> Any:
    x, y, z, w = rotation
    return rp.Rotation3.from_quaternion(w, x, y, z)


def to_pose(position: Any, rotation: Any) -> Any:
    return rp.Isometry3(tuple(position), to_rotation(rotation))


def to_mass(properties: MassProperties) -> Any:
    moments, axes = np.linalg.eigh(np.array(properties.inertia))
    axes[:, 2] = np.cross(axes[:, 0], axes[:, 1])  # makes the axes right-handed
    frame = to_rotation(Quat.from_matrix(axes.tolist()))
    return rp.MassProperties(properties.center, properties.mass, tuple(moments.tolist()), frame)


def _to_shape(collider: Any) -> tuple[Any, Quat]:
    """Rapier's shape, and the rotation that takes it to the collider's frame."""
    shapes = rp.SharedShape
    match collider.shape:
        case "box":
            return shapes.cuboid(*collider.half_extents), Quat()
        case "sphere":
            return shapes.ball(collider.radius), Quat()
        case "capsule":
            return shapes.capsule_y(collider.length / 2, collider.radius), FROM_Y[collider.axis]
        case "cylinder" | "cone":
            make = shapes.cone if collider.shape == "cone" else shapes.cylinder
            return make(collider.height / 2, collider.radius), FROM_Y[collider.axis]
        case "plane":
            return shapes.halfspace(Vec3(0.0, 1.0, 0.0)), FROM_Y[collider.axis]
    positions, indices = collider.to_geometry()
    points = np.ascontiguousarray(positions, np.float32)
    triangles = np.ascontiguousarray(indices, np.uint32)
    if collider.shape == "convex":
        try:
            return shapes.convex_hull(points), Quat()
        except rp.MeshConversionError:  # Rapier finds no hull for a very thin one
            return shapes.convex_mesh(points, triangles), Quat()
    # A heightfield becomes a triangle mesh too, so that its surface is the one that rays hit.
    flags = rp.TriMeshFlags.FIX_INTERNAL_EDGES_TWO_SIDED
    flags |= rp.TriMeshFlags.DELETE_DEGENERATE_TRIANGLES
    return shapes.trimesh(points, triangles, flags), Quat()


def to_collider(spec: ColliderSpec) -> Any:
    """Rapier's collider. Its density is 0, since the body is given the whole mass."""
    shape, turn = _to_shape(spec.collider)
    pose = to_pose(spec.position, spec.rotation * turn)
    made = rp.Collider.new(shape).density(0.0).position(pose).build()
    made.friction_combine_rule = rp.CoefficientCombineRule.GEOMETRIC_MEAN
    made.restitution_combine_rule = rp.CoefficientCombineRule.MAX
    write_surface(made, spec)
    return made


def write_surface(collider: Any, spec: ColliderSpec) -> None:
    collider.friction, collider.restitution = spec.friction, spec.restitution
    collider.collision_groups = rp.InteractionGroups(rp.Group(spec.layers), rp.Group(spec.accepts))
    hooks = rp.ActiveHooks
    collider.active_hooks = hooks.MODIFY_SOLVER_CONTACTS if spec.restitution else hooks.NONE
