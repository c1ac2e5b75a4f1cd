"""Bake and Clear Bake. The scene is not touched until the whole simulation has succeeded."""

import json
import math
import time
from collections.abc import Iterable, Sequence
from dataclasses import astuple, replace
from itertools import chain, repeat

import bpy

from .._channels import deltas, rest
from .._model.joints import Break
from .._model.limits import require_memory
from .._model.problems import Problem, RefusedError, merged
from .._playback.session import require_not_playing, session_of
from .._reading.fingerprint import Fingerprint
from .._reading.reader import read_timeline
from .._settings.members import ragdolls_of
from .._settings.scene import scene_settings
from .._simulation.rig import Mounting
from .._simulation.swarms import SwarmKeys
from .._simulation.track import Track
from . import actions
from .bones import BoneKeys, bone_keys
from .edits import keep_edits
from .impacts import impacts_kept
from .keys import BodyKeys, KeySampler

# What Blender holds for one key of one channel.
_KEY_BYTES = 72


class Bake:
    """A bake in progress. To cancel it, drop it."""

    def __init__(self, scene: bpy.types.Scene) -> None:
        require_bakeable(scene)
        require_not_playing()
        # Always a fresh reading: a bake should not depend on edits having been noticed.
        with_subframes = scene_settings(scene).use_subframe_keys
        description = replace(read_timeline(scene), with_instance_subframes=with_subframes)
        self._track = track = Track(description)
        if not self.body_count:
            reasons = "".join(f" {p}" for p in self.problems if p.severity == "ERROR")
            advice = " Set an object's Velora Type to Dynamic, or use Convert Rigid Bodies."
            raise RefusedError(f"There is no dynamic body to bake.{reasons or advice}")
        for obj in (*self._objects(scene), *ragdolls_of(scene)):
            actions.require_room(obj)
        # Blur on the last frame looks half a frame further.
        frames = track.clock.frame_count + scene.render.use_motion_blur
        self._rig = Mounting(track.movers)
        self._sampler = KeySampler(self._rig, track.clock, frames, with_subframes)

    @property
    def body_count(self) -> int:
        return len(self._track.movers) + sum(len(s.rows) for s in self._track.instances.swarms)

    @property
    def problems(self) -> list[Problem]:
        return merged(self._track.problems)

    @property
    def progress(self) -> float:
        return self._sampler.count / len(self._sampler.steps)

    @property
    def status(self) -> str:
        return f"{self.progress:.0%}"

    def advance(self, seconds: float = math.inf) -> bool:
        """Simulate for about that long. True when there is nothing left to simulate."""
        deadline, sampler = time.perf_counter() + seconds, self._sampler
        while sampler.count < len(sampler.steps):
            if not self._track.extend(sampler.steps[sampler.count], deadline - time.perf_counter()):
                return False
            if self._track.failure:
                raise RefusedError(f"Nothing was baked. {self._track.failure}")
            step = sampler.steps[sampler.count]
            sampler.take_next(self._rig.deltas(self._track.poses(step), step))
            if time.perf_counter() > deadline:
                break
        return sampler.count == len(sampler.steps)

    def finish(self, scene: bpy.types.Scene) -> list[Problem]:
        """Replace any earlier bake with this one."""
        self.advance()
        problems = self.problems
        track, sampler = self._track, self._sampler
        every = zip(track.movers, sampler.keys(), strict=True)
        keyed = zip(self._objects(scene), (k for b, k in every if b.has_object), strict=True)
        limbs = bone_keys(scene, track.puppets, track.clock, sampler.steps, track.poses)
        instances, clock = track.instances, track.clock
        poses = list(zip(instances.swarms, instances.keys(sampler.steps[-1]), strict=True))
        swarms = SwarmKeys(
            poses, clock.first_frame, clock.steps_per_frame / instances.steps_per_key
        )
        with impacts_kept(scene):
            return store_bake(scene, keyed, limbs, problems, track.breaks, swarms=swarms)

    def _objects(self, scene: bpy.types.Scene) -> list[bpy.types.Object]:
        objects = {obj.session_uid: obj for obj in scene.objects}
        movers = [body for body in self._track.movers if body.has_object]
        for body in movers:
            if body.key not in objects:
                raise RefusedError(f'Nothing was baked: "{body.name}" has left the scene.')
        return [objects[body.key] for body in movers]


def require_bakeable(scene: bpy.types.Scene) -> None:
    if scene.library:
        raise RefusedError("The scene is linked from another file, so a bake would be lost.")
    _require_known_bake(scene)


def store_bake(
    scene: bpy.types.Scene,
    keyed: Iterable[tuple[bpy.types.Object, BodyKeys]],
    limbs: Iterable[tuple[bpy.types.Object, BoneKeys]],
    problems: list[Problem],
    breaks: Sequence[Break] = (),
    is_run: bool = False,
    swarms: SwarmKeys | None = None,
) -> list[Problem]:
    """Replace any earlier bake, and return the problems of the new one.

    `is_run` says that the keys were recorded in play mode.
    """
    instancers = {obj.session_uid: obj for obj in scene.objects} if swarms and swarms.poses else {}
    for swarm, poses in swarms.poses if swarms else ():
        if swarm.key not in instancers:
            raise RefusedError(f'Nothing was baked: "{swarm.name}" has left the scene.')
        actions.require_swarm_room(swarm, poses)
    # All keys are made before the earlier bake goes, so that a failure here leaves it.
    keyed, limbs = list(keyed), list(limbs)
    every = [keys.pose for _, keys in keyed]
    every += [keys for _, bones in limbs for bone in bones.values() for keys in bone.values()]
    require_memory(sum(keys.values.size for keys in every) * _KEY_BYTES, "The keys of the bake")
    problems = merged([*problems, *_clear(scene)[1]])
    writer = actions.BakeWriter(scene.name)
    try:
        for obj, keys in keyed:
            writer.write(obj, keys)
        for obj, by_bone in limbs:
            writer.write_bones(obj, by_bone)
        if swarms:
            timing = swarms.first_frame, swarms.keys_per_frame
            for swarm, poses in swarms.poses:
                writer.write_swarm(instancers[swarm.key], swarm, poses, timing)
    except BaseException:
        clear_bake(scene)
        raise
    record = scene_settings(scene).stored
    record.bake_version, record.is_run = actions.BAKE_VERSION, is_run
    record.bake_problems = json.dumps([astuple(problem)[:4] for problem in problems])
    record.bake_remedies = json.dumps([problem.remedy for problem in problems])
    record.bake_breaks = json.dumps([astuple(each) for each in breaks])
    record.bake_digest = Fingerprint().take(scene)
    session_of(scene).restart(scene)
    return problems


def clear_bake(scene: bpy.types.Scene) -> tuple[int, list[Problem]]:
    """Return to the live preview. Gives how many objects were baked, and where edited keys went."""
    require_not_playing()
    with impacts_kept(scene):
        cleared = _clear(scene)
    session_of(scene).restart(scene)
    return cleared


def stored_problems(scene: bpy.types.Scene) -> list[Problem]:
    """What was reported when the scene was baked."""
    record = scene_settings(scene).stored
    remedies = json.loads(record.bake_remedies or "[]")
    return [
        Problem(severity, tuple(names), cause, fix, remedy)
        for (severity, names, cause, fix), remedy in zip(
            json.loads(record.bake_problems or "[]"), chain(remedies, repeat("")), strict=False
        )
    ]


def stored_breaks(scene: bpy.types.Scene) -> list[Break]:
    return [Break(*each) for each in json.loads(scene_settings(scene).stored.bake_breaks or "[]")]


def _require_known_bake(scene: bpy.types.Scene) -> None:
    if scene_settings(scene).stored.bake_version > actions.BAKE_VERSION:
        raise RefusedError("This bake was made by a newer Velora. Update the add-on to change it.")


def _clear(scene: bpy.types.Scene) -> tuple[int, list[Problem]]:
    _require_known_bake(scene)
    record = scene_settings(scene).stored
    baked = [obj for obj in scene.objects if deltas.is_baked(obj)]
    for obj in baked:
        if obj.animation_data and obj.animation_data.use_tweak_mode:
            actions.require_room(obj)
    kept = keep_edits(baked)
    rest.release(scene.objects)
    used = {action for obj in baked for action in actions.detach(obj)}
    actions.discard(used)
    record.bake_version, record.bake_digest, record.bake_problems = 0, "", ""
    record.is_run, record.bake_breaks, record.bake_remedies = False, "", ""
    return len(baked), kept
