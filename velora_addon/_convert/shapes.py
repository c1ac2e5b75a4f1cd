"""The Velora shape, inertia and centre of mass for one of Blender's rigid bodies.

Source is Base where Blender's hull or mesh left out all modifiers and shape keys. Deforming is off
for every shape but Mesh. A compound's rigid body children become its Static parts.

Blender's centre of mass is always the origin. That is kept in these cases, and any other body gets
Volume and a notice:

- a hull, a mesh or a body that a constraint holds, with the origin in or on its convex hull;
- a compound, with the origin inside the hull of its parts;
- a primitive, with the origin in the middle of the mesh's bounds, as Blender centres it there;
- a body whose location is locked on all axes.
"""

from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np

import velora_core as core

from .._model.problems import UnusableError
from .._reading.animation.temporary_scene import temporary_scene
from .._reading.environment import read_environment
from .._reading.geometry.meshes import Mesh
from .._reading.geometry.models import ModelReader
from .._settings.assemblies import parts_by_compound
from .._settings.body import body_settings

_FROM_MESH = ("CONVEX_HULL", "MESH")
_EXACT_INERTIA = ("BOX", "SPHERE", "CYLINDER")
# The modifiers that only move vertices. Blender's Deform source stops at the first other one.
_DEFORMERS = {
    *("ARMATURE", "CAST", "CLOTH", "COLLISION", "CORRECTIVE_SMOOTH", "CURVE", "DISPLACE", "HOOK"),
    *("LAPLACIANDEFORM", "LAPLACIANSMOOTH", "LATTICE", "MESH_CACHE", "MESH_DEFORM", "SHRINKWRAP"),
    *("PARTICLE_SYSTEM", "SIMPLE_DEFORM", "SMOOTH", "SOFT_BODY", "SURFACE", "SURFACE_DEFORM"),
    *("WARP", "WAVE"),
}
_LEAVE_VERTICES = ("COLLISION", "PARTICLE_SYSTEM", "SURFACE")
# An origin within this fraction of the mesh's size of a point or a face counts as lying on it.
_TOLERANCE = 0.01
_DIRECTIONS = np.array([*np.eye(3), *-np.eye(3), *product((-1, 1), repeat=3)])


def copy_shape(obj: Any) -> None:
    rigid, settings = obj.rigid_body, body_settings(obj)
    shape = rigid.collision_shape
    settings.shape = "CONVEX" if shape == "CONVEX_HULL" else shape
    settings.use_deform = shape == "MESH" and rigid.use_deform
    is_scaled = not np.allclose(np.abs(obj.matrix_world.to_scale()), 1, atol=1e-4)
    if rigid.type == "ACTIVE" and (is_scaled or shape not in _EXACT_INERTIA):
        settings.inertia = "BLENDER"
    if shape == "COMPOUND":
        settings.parts = "STATIC"  # Blender leaves out the parent's own mesh
    elif shape == "MESH" and not obj.data.polygons and not obj.modifiers:
        settings.shape = "BOX"  # which is what Blender falls back on
    elif shape in _FROM_MESH and not settings.use_deform and _uses_base_mesh(obj):
        settings.mesh_source = "BASE"


def has_no_geometry(obj: Any) -> bool:
    """Whether the body has no mesh.

    Rigging add-ons create such bodies as anchors for constraints.
    """
    is_own = obj.rigid_body.collision_shape != "COMPOUND" and not obj.modifiers
    return is_own and len(obj.data.vertices) < 2


def _uses_base_mesh(obj: Any) -> bool:
    """Whether the mesh has modifiers or shape keys, and Blender's collider used none of them."""
    source, keys = obj.rigid_body.mesh_source, obj.data.shape_keys
    kinds = [m.type for m in obj.modifiers if m.show_viewport and m.type not in _LEAVE_VERTICES]
    if source == "FINAL" or not (kinds or keys) or not obj.data.polygons:
        return False
    return bool(source == "BASE" or not (keys or kinds[0] in _DEFORMERS))


def choose_centers(scene: Any, objects: list[Any], jointed: set[Any]) -> list[Any]:
    """Put each centre of mass at the origin, as in Blender, where that is plausible.

    Return the bodies that use their centroid instead. Call this after their Velora shapes are set.
    """
    parts = parts_by_compound(scene, objects)
    moved = []
    every = [*objects, *(part for each in parts.values() for part in each)]
    with temporary_scene(scene, every) as temporary:
        temporary.go_to(read_environment(scene).clock.first_frame)
        models = ModelReader(temporary.depsgraph, {}, parts)
        for obj in objects:
            try:
                mesh = models.of_body(obj).joined
            except UnusableError:
                continue
            if _keeps_origin(obj, mesh, obj in jointed):
                body_settings(obj).center_of_mass = "ORIGIN"
            else:
                moved.append(obj)
    _is_origin_within.cache_clear()
    return moved


def _keeps_origin(obj: Any, mesh: Mesh, is_jointed: bool) -> bool:
    # A body with locked location rotates about its origin, wherever that is.
    if not len(mesh.points) or not np.isfinite(mesh.points).all() or all(obj.lock_location):
        return True
    if obj.rigid_body.collision_shape in _FROM_MESH or is_jointed:
        return _is_origin_within(mesh, -_TOLERANCE)
    if obj.rigid_body.collision_shape == "COMPOUND":
        # A compound's parent is often only a handle placed on the surface of the parts, so require
        # the origin to be clearly inside.
        return _is_origin_within(mesh, _TOLERANCE)
    # Blender centres a primitive on the origin. Keep the origin only if it is at the AABB's centre.
    low, high = mesh.points.min(axis=0), mesh.points.max(axis=0)
    return bool(np.abs(low + high).max() / 2 <= _TOLERANCE * (high - low).max())


@lru_cache(maxsize=1024)
def _is_origin_within(mesh: Mesh, depth: float) -> bool:
    """Whether the origin is inside the convex hull by at least `depth` times the mesh's size."""
    size = float(np.ptp(mesh.points, axis=0).max())
    extremes = mesh.points[(mesh.points @ _DIRECTIONS.T).argmax(axis=0)]
    # A small octahedron at one vertex gives a flat mesh a volume.
    padding = extremes[0] + size * _TOLERANCE / 10 * np.vstack([np.eye(3), -np.eye(3)])
    # The hull of the extreme vertices is quick to make, and usually holds the origin already.
    for points in (extremes, mesh.points):
        try:
            hull = core.ConvexCollider(np.vstack([points, padding]))
        except core.VeloraError:  # it has no size
            return True
        corners = np.array(hull.vertices)
        if all(corners[face.corners[0]] @ [*face.normal] >= depth * size for face in hull.faces):
            return True
    return False
