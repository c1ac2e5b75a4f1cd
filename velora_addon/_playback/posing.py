"""Shows simulated poses in a scene: on objects, on ragdolls' bones and on instances."""

from collections.abc import Collection, Iterable, Mapping

import bpy
import numpy as np

from .._channels import bones, constraints, points
from .._model.spatial import Array
from .._simulation.preview import Corrections, Moment, PreviewSolver
from .._simulation.puppet import Puppet
from .._simulation.swarms import Swarm


def attach_constraints(objects: Mapping[int, bpy.types.Object], solver: PreviewSolver) -> bool:
    """Objects go by session_uid. Returns whether any lacked its constraints. Main thread only."""
    pairs = zip(solver.keys, solver.is_absolute.tolist(), strict=True)
    return constraints.attach_preview((objects[key], each) for key, each in pairs if key in objects)


def write_poses(
    objects: Mapping[int, bpy.types.Object],
    solver: PreviewSolver,
    wanted: Corrections,
    shown: Corrections | None,
) -> None:
    """`shown` is what the last call was given, if nothing has touched the constraints since."""
    is_due = np.ones(len(solver.keys), dtype=bool)
    if shown is not None:  # so that sleeping bodies cost nothing
        has_moved = (wanted.matrices != shown.matrices).any(axis=(1, 2))
        is_due = (wanted.is_needed != shown.is_needed) | (wanted.is_needed & has_moved)
    rows = np.flatnonzero(is_due)
    matrices = wanted.matrices[rows]
    relative = constraints.relative_matrices(matrices[:, :3, :3], matrices[:, :3, 3])
    flags = zip(wanted.is_needed[rows].tolist(), solver.is_absolute[rows].tolist(), strict=True)
    for at, (row, (is_needed, is_absolute)) in enumerate(zip(rows.tolist(), flags, strict=True)):
        obj = objects.get(solver.keys[row])
        # The user may have just deleted it, or changed its constraints.
        if obj is None or not constraints.has_preview(obj, is_absolute):
            continue
        if not is_needed:
            constraints.hide(obj)
        elif is_absolute:
            constraints.show_absolute(obj, matrices[at])
        else:
            constraints.show_relative(obj, relative[at])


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


def write_swarms(
    objects: Mapping[int, bpy.types.Object], swarms: list[Swarm], poses: Iterable[Array]
) -> None:
    for swarm, each in zip(swarms, poses, strict=True):
        if (obj := objects.get(swarm.key)) is not None and not points.is_baked(obj):
            points.show(obj, each)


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
