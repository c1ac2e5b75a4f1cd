"""Fits the colliders of ragdoll parts: a convex hull of each bone's vertices, or a capsule."""

from typing import Any

import bpy
import numpy as np

from velora_core import CapsuleCollider, ConvexCollider, VeloraError

from .._channels import rest
from .._model import spatial
from .._model.spatial import Array
from .._reading.animation.temporary_scene import temporary_scene
from .._settings.body import body_type
from .._settings.scene import first_frame
from .skeleton import Limb

# A mesh with more vertices than this is subsampled.
_MAX_VERTICES = 20_000
# A hull keeps the furthest vertex in each of this many directions.
_DIRECTIONS = 48
# A hull with less than this fraction of the capsule's volume covers too little of the limb, and the
# capsule is used instead.
_MIN_VOLUME_FRACTION = 0.03


def skin_by_bone(scene: bpy.types.Scene, armature: Any) -> dict[str, Array]:
    """Group the skinned vertices by the bone that has the most weight on them.

    Positions are in the rest pose, in armature space.
    """
    meshes: list[Any] = [
        obj
        for obj in scene.objects
        if obj.type == "MESH" and body_type(obj) == "NONE" and not obj.hide_render
        if _is_skinned(obj, armature) or (obj.parent == armature and obj.parent_type == "BONE")
    ]
    found: dict[str, list[Any]] = {}
    position, armature.data.pose_position = armature.data.pose_position, "REST"
    try:
        with rest.at_rest(scene.objects), temporary_scene(scene, [armature, *meshes]) as temporary:
            temporary.go_to(first_frame(scene))
            to_armature = armature.evaluated_get(temporary.depsgraph).matrix_world.inverted_safe()
            deforming = {bone.name for bone in armature.data.bones if bone.use_deform}
            for obj in meshes:
                evaluated = obj.evaluated_get(temporary.depsgraph)
                matrix, vertices = to_armature @ evaluated.matrix_world, evaluated.data.vertices
                groups = obj.vertex_groups if _is_skinned(obj, armature) else ()
                names = {group.index: group.name for group in groups if group.name in deforming}
                for index in range(0, len(vertices), len(vertices) // _MAX_VERTICES + 1):
                    vertex = vertices[index]
                    weights = [
                        (g.weight, names[g.group]) for g in vertex.groups if g.group in names
                    ]
                    weight, name = max(weights, default=(1.0, obj.parent_bone))
                    if weight and name:
                        found.setdefault(name, []).append(matrix @ vertex.co)
    finally:
        armature.data.pose_position = position
    return {name: np.array(points) for name, points in found.items()}


def _is_skinned(obj: Any, armature: Any) -> bool:
    return any(each.type == "ARMATURE" and each.object == armature for each in obj.modifiers)


def fit(limb: Limb, axes: Array, skin: list[Array]) -> tuple[str, ConvexCollider]:
    """Return the part's Shape setting and its mesh, in the frame of the limb's joint."""
    radius = limb.role.radius * limb.length
    if radius > limb.length / 2:
        # The limb is wider than it is long, as in a torso, so the capsule lies from left to right.
        capsule = CapsuleCollider(limb.length * 0.55, max(2 * radius, 1.2 * limb.length), axis="y")
    else:
        capsule = CapsuleCollider(radius, limb.length, axis="x")
    outline = ConvexCollider(np.add(capsule.to_geometry(16).positions, (limb.length / 2, 0, 0)))
    if skin:
        points = (np.concatenate(skin) - limb.bone.head) @ axes
        points = points[np.isfinite(points).all(axis=1)]
        try:
            hull = ConvexCollider(_extremes(points)) if len(points) > 3 else None
        except VeloraError:
            hull = None
        if hull and hull.volume > _MIN_VOLUME_FRACTION * outline.volume:
            return "CONVEX", hull
    return "AUTO", outline


def _extremes(points: Array) -> Array:
    # A Fibonacci spiral spreads the directions evenly. Dividing by the extents of the points gives
    # the long sides of a thin limb as many samples as its ends.
    heights = 1 - (2 * np.arange(_DIRECTIONS) + 1) / _DIRECTIONS
    angles, rings = np.arange(_DIRECTIONS) * np.pi * (3 - 5**0.5), np.sqrt(1 - heights**2)
    directions = np.stack([heights, rings * np.cos(angles), rings * np.sin(angles)], axis=1)
    directions = spatial.normalized(directions / np.maximum(np.ptp(points, axis=0), 1e-12))
    return np.asarray(points[np.unique((points @ directions.T).argmax(axis=0))])
