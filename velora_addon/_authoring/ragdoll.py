"""Ragdoll from Armature, and its removal.

The parts and their Six Axes joints are children of the armature. Limits count from the rest pose,
and widen to include the pose at Goes Limp At. A copy of the armature that was made without its
parts uses the original's shapes and joints.
"""

import json
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from .._channels import bones, deltas
from .._model.gravity import EARTH_GRAVITY
from .._model.joints import ANGULAR_AXES
from .._model.problems import RefusedError
from .._model.spatial import Array
from .._playback.session import require_not_playing
from .._reading.environment import read_environment
from .._settings.body import body_settings
from .._settings.members import is_ragdoll, joints_of, ragdoll_of, ragdolls_of
from .._settings.ragdoll import RAGDOLL_VERSION
from .fitting import fit, skin_by_bone
from .ragdoll_presets import load_preset
from .skeleton import Bone, Limb, character_axes, find_carriers, find_limbs, joint_of
from .tails import with_corrected_tails
from .tools import add_joint, collection_for

_SURFACE_FRICTION = 0.8  # of cloth and skin
# Straight knees lock and leave the ragdoll standing, so a weak spring bends them. Its stiffness per
# radian is _BUCKLE_STIFFNESS times the gravity torque of the horizontal limb. _BUCKLE_SECONDS is
# damping / stiffness, which is about the time that it takes to settle.
_BUCKLE_STIFFNESS, _BUCKLE_SECONDS = 1.5, 0.05


def make_ragdoll(scene: bpy.types.Scene, armature: Any, preset_name: str, frame: int) -> list[Any]:
    """Build a ragdoll for the armature, replacing any earlier one, and return its parts."""
    _require_editable(armature)
    preset = load_preset(preset_name)
    skeleton = [_read_bone(bone) for bone in armature.data.bones]
    skeleton.sort(key=lambda bone: len(bone.ancestors))
    skin = skin_by_bone(scene, armature)
    skeleton = with_corrected_tails(skeleton, skin)
    limbs = find_limbs(skeleton, preset)
    if not limbs:
        raise RefusedError(f'"{armature.name_full}" has no deforming bones.')
    carriers = find_carriers(skeleton, limbs, skin)
    body_axes = None if limbs[0].role is preset.other else character_axes(limbs)
    joints = {limb: joint_of(limb, body_axes) for limb in limbs}
    points_by_limb: dict[str | None, list[Array]] = {}
    for name, points in skin.items():
        points_by_limb.setdefault(_owner(armature, name, carriers), []).append(points)
    shapes = {
        limb: fit(limb, joints[limb][0], points_by_limb.get(limb.bone.name, [])) for limb in limbs
    }

    records = [body_settings(obj).ragdoll.stored for obj in ragdolls_of(scene) if obj != armature]
    dependents = [each for each in records if each.root and each.root.parent == armature]
    remove_ragdoll(scene, armature)
    collection = bpy.data.collections.new(f"{armature.name} Ragdoll")
    collection_for(scene, armature).children.link(collection)
    meters = abs(armature.matrix_world.determinant()) ** (1 / 3)
    meters *= read_environment(scene).meters_per_unit
    parts: dict[Limb, Any] = {}
    for limb, (axes, limits) in joints.items():
        part = parts[limb] = _add_part(armature, limb, axes, *shapes[limb], collection)
        if limb.parent:
            base = parts[limb.parent]
            joint = _add_joint(limb, part, base, limits, collection)
            mass = body_settings(part).density * shapes[limb][1].volume * meters**3
            torque = mass * EARTH_GRAVITY * limb.length * meters / 2
            joint.friction = preset.friction * torque
            if limb.role.buckle:
                bend = joint.angular_y
                bend.use_drive, bend.drive, bend.target_position = True, "SPRING", limb.role.buckle
                bend.stiffness = _BUCKLE_STIFFNESS * torque
                bend.damping = _BUCKLE_SECONDS * bend.stiffness

    held = _held_bones(armature, carriers, {limb.bone.name for limb in limbs})
    bones.add_holds(armature, held)
    settings = body_settings(armature).ragdoll
    settings.stored.version, settings.stored.root = RAGDOLL_VERSION, parts[limbs[0]]
    settings.stored.carriers, settings.start_frame = json.dumps(held), frame
    settings.stored.preset = preset_name
    for record in dependents:
        record.root = settings.stored.root
    return list(parts.values())


def remove_ragdoll(scene: bpy.types.Scene, armature: Any) -> None:
    """Delete the armature's parts and the joints between them, and remove its bone constraints."""
    _require_editable(armature)
    if not is_ragdoll(armature):
        return
    parts = {obj for obj in armature.children if ragdoll_of(obj)}
    joints = {obj: body_settings(obj).joint for obj in joints_of(scene)}
    inner = [obj for obj, joint in joints.items() if {joint.body, joint.base} <= parts]
    collections = {
        collection
        for obj in parts
        for collection in obj.users_collection
        if not collection.is_embedded_data
    }
    meshes = {obj.data for obj in parts if obj.data}
    bones.remove_holds(armature)
    settings = body_settings(armature).ragdoll
    settings.stored.version, settings.stored.root, settings.stored.carriers = 0, None, ""
    settings.start_frame = settings.start_frame  # the assignment triggers the update callback
    bpy.data.batch_remove([*parts, *inner])
    emptied = [
        collection
        for collection in collections
        if not collection.objects and not collection.children
    ]
    bpy.data.batch_remove([*emptied, *(mesh for mesh in meshes if not mesh.users)])


def _require_editable(armature: Any) -> None:
    require_not_playing()
    if armature.library:
        raise RefusedError(f'"{armature.name_full}" is linked. Give it a library override first.')
    if armature.mode == "EDIT":
        raise RefusedError("Leave Edit Mode first.")
    if deltas.is_baked(armature):
        raise RefusedError(f'"{armature.name_full}" is baked. Use Clear Bake first.')
    if is_ragdoll(armature) and body_settings(armature).ragdoll.stored.version > RAGDOLL_VERSION:
        raise RefusedError("This ragdoll was made by a newer Velora. Update the add-on.")


def _read_bone(bone: Any) -> Bone:
    above = tuple(each.name for each in bone.parent_recursive)
    head, tail = np.array(bone.head_local, np.float64), np.array(bone.tail_local, np.float64)
    return Bone(bone.name, above, head, tail, np.array(bone.matrix_local)[:3, 0], bone.use_deform)


def _owner(armature: Any, name: str, carriers: dict[str, str]) -> str | None:
    """Return the limb bone that moves the named bone, or else its nearest ancestor.

    The ancestors matter because a mesh may be parented to a bone that does not deform.
    """
    bone = armature.data.bones.get(name)
    line = (each.name for each in (bone, *bone.parent_recursive)) if bone else ()
    return next((carriers[each] for each in line if each in carriers), None)


def _add_part(
    armature: Any, limb: Limb, axes: Array, shape: str, hull: Any, collection: Any
) -> Any:
    name = f"{armature.name} {limb.bone.name.rpartition(':')[2]}"
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(hull.vertices.tolist(), [], [face.corners for face in hull.faces])
    part: Any = bpy.data.objects.new(name, mesh)
    collection.objects.link(part)
    part.parent, part.location = armature, limb.bone.head
    part.rotation_euler = Matrix(axes.tolist()).to_euler()
    part.display_type, part.hide_render = "WIRE", True
    settings = body_settings(part)
    settings.type, settings.shape, settings.bone = "DYNAMIC", shape, limb.bone.name
    settings.friction = _SURFACE_FRICTION
    return part


def _add_joint(
    limb: Limb, part: Any, base: Any, limits: list[tuple[float, float]], collection: Any
) -> Any:
    size = min(limb.length, limb.parent.length if limb.parent else np.inf) / 3
    empty = add_joint(f"{part.name} Joint", "SIX_DOF", part, base, collection, size)
    # Parent the empty to the base, so that it is drawn at the joint as the base moves.
    empty.parent, empty.matrix_basis = base, base.matrix_basis.inverted() @ part.matrix_basis
    joint = body_settings(empty).joint
    for name, (lower, upper) in zip(ANGULAR_AXES, limits, strict=True):
        if lower < upper:
            axis = getattr(joint, name)
            axis.lock, axis.use_limit, axis.lower, axis.upper = False, True, lower, upper
    return joint


def _held_bones(armature: Any, carriers: dict[str, str], limbs: set[str]) -> dict[str, str]:
    """Map each bone that the ragdoll must constrain to the limb bone that moves it.

    Bones that simply inherit a constrained parent's pose, such as fingers, are left out.
    """
    between = {up.name for name in limbs for up in armature.data.bones[name].parent_recursive}
    solved = {bone for bone, _ in bones.solved_bones(armature)}
    held = {
        name: carrier
        for name, carrier in carriers.items()
        if name in limbs | between | solved or not _follows(armature.pose.bones[name], carriers)
    }
    # A bendy bone curves towards its handle bones, so those must move with the ragdoll too.
    for name, carrier in carriers.items():
        bone = armature.data.bones[name]
        handles = (bone.bbone_custom_handle_start, bone.bbone_custom_handle_end)
        for handle in filter(None, handles) if bone.bbone_segments > 1 else ():
            if handle.name not in carriers:
                held.setdefault(handle.name, carrier)
    return held


def _follows(bone: Any, carriers: dict[str, str]) -> bool:
    is_plain = bone.bone.use_inherit_rotation and all(
        c.name in bones.HOLDS for c in bone.constraints
    )
    return bool(is_plain and bone.parent and bone.parent.name in carriers)
