"""Colliders that change their shape or their size."""

from typing import Any

import bpy
import numpy as np

from ..._bpy_helpers.curves import changing_paths
from ..._bpy_helpers.nodes import input_blocks, trees_of
from ..._channels import points
from ..._model.description import Clock
from ..._model.spatial import Array
from ..animation.motion import ancestors, may_move, moves_within
from ..animation.temporary_scene import temporary_scene
from ..checks import follows_simulated_armature
from .models import ModelReader, instanced_objects

_DEFORMERS = {"ARMATURE", "CLOTH", "SOFT_BODY", "WAVE", "MESH_CACHE", "MESH_SEQUENCE_CACHE"}
_DEFORMERS |= {"BUILD", "EXPLODE", "PARTICLE_INSTANCE"}
_TARGETS = ("object", "target", "object_from", "object_to", "origin", "texture_coords_object")
_TIME_NODES = {
    "GeometryNodeInputSceneTime",
    "GeometryNodeSimulationOutput",
    "GeometryNodeBake",
}
_MAX_DEPTH = 4
# The memory limit for all the sampled frames of one mesh.
_MAX_BYTES = 400e6
# A vertex that moves by less than this fraction of the mesh's size counts as not moving.
_STILL = 1e-5


class DeformSamplingError(Exception):
    """A deforming mesh cannot be sampled. The arguments are the cause and the fix."""


def may_deform(obj: Any, depth: int = 0) -> bool:
    """Return False only if the object's mesh and instances are the same at every frame."""
    # Limit the recursion depth, since objects can refer to each other in a cycle.
    if depth > _MAX_DEPTH or changing_paths(getattr(obj.data, "shape_keys", None)):
        return True
    if obj.type in ("CURVE", "SURFACE", "FONT", "META") and changing_paths(obj.data):
        return True
    if obj.parent and obj.parent_type in ("ARMATURE", "LATTICE"):
        return True
    modifiers = [
        each for each in obj.modifiers if each.show_viewport and not points.is_velora_modifier(each)
    ]
    if modifiers and any(path.startswith("modifiers[") for path in changing_paths(obj)):
        return True
    return any(_may_change(obj, modifier, depth) for modifier in modifiers)


def _may_change(obj: Any, modifier: Any, depth: int) -> bool:
    if modifier.type in _DEFORMERS or changing_paths(getattr(modifier, "texture", None)):
        return True
    if getattr(modifier, "texture_coords", "") == "GLOBAL" and may_move(obj):
        return True
    trees = list(trees_of(modifier))
    nodes = [node for tree in trees for node in tree.nodes]
    if any(map(changing_paths, trees)) or any(node.bl_idname in _TIME_NODES for node in nodes):
        return True
    # Nodes that read another object in its original space are not affected by its transform.
    sees_motion = not trees or any(getattr(n, "transform_space", "") == "RELATIVE" for n in nodes)
    return any(
        (sees_motion and _moves_for(obj, target)) or may_deform(target, depth + 1)
        for target in _targets(modifier, nodes) - {obj}
    )


def _targets(modifier: Any, nodes: list[Any]) -> set[Any]:
    found = [getattr(modifier, name, None) for name in _TARGETS]
    found += [s.default_value for node in nodes for s in node.inputs if s.type == "OBJECT"]
    found += input_blocks(modifier) if nodes else ()
    return {each for each in found if isinstance(each, bpy.types.Object)}


def _moves_for(obj: Any, target: Any) -> bool:
    if target.pose and (changing_paths(target) or any(b.constraints for b in target.pose.bones)):
        return True
    is_child = obj in ancestors(target)
    return moves_within(target, obj) if is_child else may_move(obj) or may_move(target)


def changes_shape(obj: Any, sources: list[Any]) -> bool:
    """Return whether any of a body's source objects may deform, or move relative to the body."""
    if any(may_deform(each) or _moves_relative_to(each, obj) for each in sources):
        return True
    return any(may_deform(each) or may_move(each) for each in instanced_objects(sources))


def _moves_relative_to(part: Any, obj: Any) -> bool:
    return obj in ancestors(part) and moves_within(part, obj)


def sample_points(scene: bpy.types.Scene, obj: Any, models: ModelReader, clock: Clock) -> Array:
    """Return a body's local vertex positions at each frame, up to the last in which they move."""
    sources = models.sources(obj)
    for each in (*sources, *instanced_objects(sources)):
        _require_followable(each, models)
    first, frames = models.of_body(obj).joined, clock.frame_count + 2
    if frames * first.points.size * 4 > _MAX_BYTES:
        cause = f"Its deforming mesh of {len(first.points):,} vertices is too dense to follow"
        raise DeformSamplingError(cause, "Give it a lighter Proxy that deforms with it.")
    found = np.empty((frames, *first.points.shape), dtype=np.float32)
    with temporary_scene(scene, list({obj, *sources})) as temporary:
        for row in range(frames):
            temporary.go_to(clock.first_frame + row)
            now = models.later(temporary.depsgraph).of_body(obj).joined
            if (len(now.points), len(now.triangles)) != (len(first.points), len(first.triangles)):
                cause = "Its mesh gains or loses vertices as it deforms"
                raise DeformSamplingError(cause, "Give it a Proxy that keeps its vertices.")
            if not np.isfinite(now.points).all():
                cause = f"At frame {clock.first_frame + row:g} a vertex is not a finite number"
                raise DeformSamplingError(cause, "Check its modifiers.")
            found[row] = now.points
    least = _STILL * np.ptp(found[0], axis=0).max() if found.size else 0.0
    rows = range(frames - 2, -1, -1)
    moving = (row for row in rows if (np.abs(found[row] - found[-1]) > least).any())
    return found[: next(moving, -1) + 2].copy()


def _require_followable(obj: Any, models: ModelReader) -> None:
    caches = (each.point_cache for each in obj.modifiers if each.type in ("CLOTH", "SOFT_BODY"))
    if not all(cache.is_baked for cache in caches):
        cause = "Its cloth or soft body is not baked"
        raise DeformSamplingError(cause, "Bake that first.")
    instances = models.instances.get(obj.session_uid)
    if instances and instances.geometries and may_deform(obj):
        fix = "Add a Realize Instances node, and its whole surface is followed."
        raise DeformSamplingError("It has instances and can deform", fix)
    if follows_simulated_armature(obj):
        fix = "Set its Type to None: the bodies collide in its place."
        raise DeformSamplingError("Its mesh can deform with simulated bodies", fix)
