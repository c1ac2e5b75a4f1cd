"""Colliders that change their shape or their size."""

from typing import Any

import bpy
import numpy as np

from ..._bpy_helpers.curves import changing_paths
from ..._bpy_helpers.modifiers import ACTIVE_CAMERA, blocks_read, cameras_of, objects_in, pointed_to
from ..._bpy_helpers.names import metaball_family
from ..._bpy_helpers.nodes import nodes_of
from ..._channels import points
from ..._model.description import Clock
from ..._model.spatial import Array
from ..animation.motion import ancestors, may_move, moves_within
from ..animation.temporary_scene import temporary_scene
from ..checks import follows_simulated_armature
from .models import ModelReader, instanced_objects

_DEFORMERS = {"ARMATURE", "CLOTH", "SOFT_BODY", "WAVE", "MESH_CACHE", "MESH_SEQUENCE_CACHE"}
_DEFORMERS |= {"BUILD", "EXPLODE", "PARTICLE_INSTANCE"}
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
    if depth > _MAX_DEPTH or _changes(obj.data) or _changes(getattr(obj.data, "shape_keys", None)):
        return True
    if obj.parent and obj.parent_type in ("ARMATURE", "LATTICE"):
        return True
    if any(_moves_for(obj, o) or _changes(o.data) for o in metaball_family(obj, bpy.data.objects)):
        return True
    profiles = objects_in(pointed_to(obj.data)) if obj.type in ("CURVE", "FONT") else ()
    if any("scale" in changing_paths(each) or may_deform(each, depth + 1) for each in profiles):
        return True
    modifiers = [
        each for each in obj.modifiers if each.show_viewport and not points.is_velora_modifier(each)
    ]
    if modifiers and any(path.startswith("modifiers[") for path in changing_paths(obj)):
        return True
    return any(_may_change(obj, modifier, depth) for modifier in modifiers)


def _changes(block: Any) -> bool:
    """Whether a data-block that is not an object may differ from one frame to another."""
    if block is None or block.id_type in ("OBJECT", "MATERIAL", "ARMATURE", "LIGHT"):
        return False
    if block.id_type == "IMAGE":
        return block.source in ("MOVIE", "SEQUENCE")
    is_keyed = any(not path.startswith('["') for path in changing_paths(block))
    return is_keyed or (block.id_type == "TEXTURE" and _changes(getattr(block, "image", None)))


def _may_change(obj: Any, modifier: Any, depth: int) -> bool:
    blocks, nodes = blocks_read(modifier), nodes_of(modifier)
    kinds = {node.bl_idname for node in nodes}
    if modifier.type in _DEFORMERS or kinds & _TIME_NODES or any(map(_changes, blocks)):
        return True
    if getattr(modifier, "texture_coords", "") == "GLOBAL" and may_move(obj):
        return True
    for scene in obj.users_scene if ACTIVE_CAMERA in kinds else ():
        if len(cameras := cameras_of(scene)) > 1:
            return True
        blocks += (camera for _, camera in cameras)
    targets = set(objects_in(blocks)) - {obj}
    # Instances keep their own transforms, in whichever space their collection is read.
    placed = set(objects_in([each for each in blocks if each.id_type == "COLLECTION"]))
    placed = {*(placed - {obj} if nodes else ()), *instanced_objects(targets)}
    if any(may_deform(each, depth + 1) for each in targets | placed):
        return True
    if any(map(_gives_a_transform, nodes)):
        placed |= targets | ({obj} if "GeometryNodeSelfObject" in kinds else set())
    if any(map(may_move, placed)):
        return True
    # A mesh that is read in its own space, as an array's cap is, does not depend on transforms.
    is_relative = not nodes or any(getattr(n, "transform_space", "") == "RELATIVE" for n in nodes)
    targets -= {getattr(modifier, name, None) for name in ("start_cap", "end_cap")}
    return is_relative and any(_moves_for(obj, each) for each in targets)


def _gives_a_transform(node: Any) -> bool:
    is_info = node.bl_idname == "GeometryNodeObjectInfo"
    return is_info and any(each.is_linked and each.type != "GEOMETRY" for each in node.outputs)


def _moves_for(obj: Any, target: Any) -> bool:
    if target.pose and (changing_paths(target) or any(b.constraints for b in target.pose.bones)):
        return True
    if obj in ancestors(target):
        return moves_within(target, obj)
    if target in ancestors(obj) and target.type != "CURVE":
        return moves_within(obj, target)
    return may_move(obj) or may_move(target)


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
