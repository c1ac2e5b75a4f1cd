"""Writes a rig's delta transforms to the objects of a scene, and ragdolls' poses to their bones."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

import bpy

from .._channels import bones, deltas, points
from .._channels.curves import animated_channels
from .._model import spatial
from .._model.spatial import Array
from .._simulation.puppet import Moment, Puppet
from .._simulation.rig import Mounting, Rig
from .._simulation.swarms import Swarm


def write_poses(
    objects: Mapping[int, bpy.types.Object], rig: Mounting, poses: Array, shown: Array | None
) -> None:
    """Objects go by session_uid. `shown` are the last call's poses, if nothing has posed since."""
    is_same = [False] * len(poses) if shown is None else (poses == shown).all(axis=1).tolist()
    for mode, rows in rig.rows_by_mode.items():
        rotations = spatial.to_channels(poses[rows, 3:], mode).tolist()
        for row, location, rotation in zip(
            rows.tolist(), poses[rows, :3].tolist(), rotations, strict=True
        ):
            obj = objects.get(rig.movers[row].key)
            # The user may have deleted it, or changed its rotation mode, in the middle of play.
            if obj is None or obj.rotation_mode != mode:
                continue
            # Sleepers cost nothing, unless Blender has just put their own keys back.
            is_kept = is_same[row] and not rig.mounts[row].has_keyed_deltas
            if not (is_kept and deltas.holds_pose(obj)):
                deltas.pose(obj, location, rotation)


def prepare_swarms(scene: bpy.types.Scene, swarms: list[Swarm], is_new: bool = True) -> None:
    """Give the instancers their modifier. Main thread only."""
    by_key = {swarm.key: swarm for swarm in swarms}
    for obj in scene.objects if swarms else ():
        # A bake here is another scene's, which has been reported.
        if (swarm := by_key.get(obj.session_uid)) and not points.is_baked(obj):
            if not (is_attached := points.is_attached(obj)):
                points.attach(obj)
            if is_new or not is_attached:
                points.describe(obj, swarm.indices, swarm.stretches, swarm.first_frames)


def dismiss_swarms(objects: Iterable[bpy.types.Object], kept: Collection[int]) -> None:
    """Take the modifier from the objects that no preview needs it on."""
    for obj in objects:
        is_spare = obj.modifiers and obj.session_uid not in kept and not obj.library
        if is_spare and not points.is_baked(obj):
            points.detach([obj])


def flush_foreign_bakes(scene: Any, members: list[bpy.types.Object]) -> None:
    """Reading mutes another scene's bake for a while, after which it would play over a pose."""
    if any(map(deltas.is_baked, members)):
        for depsgraph in filter(None, (layer.depsgraph for layer in scene.view_layers)):
            depsgraph.update()


def write_swarms(
    objects: Mapping[int, bpy.types.Object], swarms: list[Swarm], poses: Iterable[Array]
) -> None:
    for swarm, each in zip(swarms, poses, strict=True):
        if (obj := objects.get(swarm.key)) is not None and not points.is_baked(obj):
            points.show(obj, each)


def keep_animation(scene: bpy.types.Scene, rig: Rig, depsgraph: Any) -> None:
    """Call after posing for a render.

    A write makes the render copy the object afresh, with the keyed values of the viewport's frame.
    """
    has_keyed_deltas = {b.key: bool(b.mount and b.mount.has_keyed_deltas) for b in rig.movers}
    has_keyed_deltas |= {puppet.ragdoll.key: False for puppet in rig.track.puppets}
    for obj in scene.objects:
        if obj.session_uid not in has_keyed_deltas or not obj.animation_data:
            continue
        if not has_keyed_deltas[obj.session_uid]:
            obj.update_tag(refresh={"TIME"})
            continue
        # Playing its keys again would overwrite the pose, so their values are handed over.
        evaluated = obj.evaluated_get(depsgraph)
        for path in {path for path, _ in animated_channels(obj)}.intersection(bones.CHANNELS):
            setattr(obj, path, getattr(evaluated, path)[:])


def write_bones(
    objects: Mapping[int, bpy.types.Object],
    puppets: Iterable[Puppet],
    ends: tuple[Moment, Moment],
    weight: float,
    step: float,
) -> None:
    """Pose ragdolls part of the way between two moments. `step` counts from the start."""
    for puppet in puppets:
        obj = objects.get(puppet.ragdoll.key)
        if obj is not None and step > puppet.ragdoll.release_step:
            bones.hold(obj, puppet.ragdoll.bones, puppet.between(*ends, weight).tolist())
        elif obj is not None:
            bones.release([obj])
