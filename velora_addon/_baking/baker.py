"""Bake and Clear Bake. The scene is not touched until the whole simulation has succeeded."""

import json
import math
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple, replace
from itertools import chain, repeat

import bpy

from .._channels import deltas, rest
from .._keyframes import actions
from .._keyframes.edits import keep_edits
from .._keyframes.keys import KeySampler
from .._model.joints import Break
from .._model.limits import require_memory
from .._model.problems import Problem, RefusedError, merged
from .._outputs import break_cloud
from .._outputs.base import BakeSamples, Output
from .._outputs.kinds import outputs_of
from .._playback.session import require_not_playing, session_of
from .._reading.change_detection.fingerprint import Fingerprint
from .._reading.reader import read_timeline
from .._settings.members import ragdolls_of
from .._settings.scene import is_baked, scene_settings
from .._simulation.cache import SimulationCache
from .._simulation.posing.delta_solver import DeltaSolver
from .impacts import impacts_kept

# The memory that Blender needs for one keyframe of one F-curve.
_KEY_BYTES = 72


class Bake:
    """A bake in progress. To cancel it, discard the object without calling `finish`."""

    def __init__(self, scene: bpy.types.Scene) -> None:
        require_bakeable(scene)
        require_not_playing()
        # Always read the scene again, so that a bake does not rely on change detection.
        with_subframes = scene_settings(scene).use_subframe_keys
        description = replace(read_timeline(scene), with_instance_subframes=with_subframes)
        self._cache = cache = SimulationCache(description)
        if not self.body_count:
            reasons = "".join(f" {p}" for p in self.problems if p.severity == "ERROR")
            advice = " Set an object's Velora Type to Dynamic, or use Convert Rigid Bodies."
            raise RefusedError(f"There is no dynamic body to bake.{reasons or advice}")
        for obj in (*self._objects(scene), *ragdolls_of(scene)):
            actions.require_bakeable_nla(obj)
        # Motion blur on the last frame samples half a frame ahead, so it needs one more frame.
        frames = cache.clock.frame_count + scene.render.use_motion_blur
        self._solver = DeltaSolver(cache.movers)
        self._sampler = KeySampler(self._solver, cache.clock, frames, with_subframes)

    @property
    def body_count(self) -> int:
        return len(self._cache.movers) + sum(len(g.indices) for g in self._cache.instances.groups)

    @property
    def problems(self) -> list[Problem]:
        return merged(self._cache.problems)

    @property
    def progress(self) -> float:
        return self._sampler.count / len(self._sampler.steps)

    @property
    def status(self) -> str:
        return f"{self.progress:.0%}"

    def advance(self, seconds: float = math.inf) -> bool:
        """Simulate for about `seconds` of wall time. Return True when all is simulated."""
        deadline, sampler = time.perf_counter() + seconds, self._sampler
        while sampler.count < len(sampler.steps):
            if not self._cache.extend(sampler.steps[sampler.count], deadline - time.perf_counter()):
                return False
            if self._cache.failure:
                raise RefusedError(f"Nothing was baked. {self._cache.failure}")
            step = sampler.steps[sampler.count]
            sampler.take_next(self._solver.deltas(self._cache.poses(step), step))
            if time.perf_counter() > deadline:
                break
        return sampler.count == len(sampler.steps)

    def finish(self, scene: bpy.types.Scene) -> list[Problem]:
        """Replace any earlier bake with this one."""
        self.advance()
        problems = self.problems
        cache, sampler = self._cache, self._sampler
        every = zip(cache.movers, sampler.keys(), strict=True)
        keyed = zip(self._objects(scene), (k for b, k in every if b.has_object), strict=True)
        instances, clock = cache.instances, cache.clock
        keys = (group.key for group in instances.groups)
        take = BakeSamples(
            clock,
            sampler.steps,
            cache.poses,
            list(keyed),
            dict(zip(keys, instances.tracks(sampler.steps[-1]), strict=True)),
            clock.steps_per_frame / instances.steps_per_key,
        )
        outputs = outputs_of(cache.description, cache.movers, instances.groups)
        with impacts_kept(scene):
            return store_bake(scene, outputs, take, problems, cache.breaks)

    def _objects(self, scene: bpy.types.Scene) -> list[bpy.types.Object]:
        objects = {obj.session_uid: obj for obj in scene.objects}
        movers = [body for body in self._cache.movers if body.has_object]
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
    outputs: list[Output],
    take: BakeSamples,
    problems: list[Problem],
    breaks: Sequence[Break],
    is_run: bool = False,
) -> list[Problem]:
    """Replace any earlier bake, and return the problems of the new one.

    `is_run` says that the keys were recorded in play mode.
    """
    # Compute all keys before clearing the earlier bake, so that a failure here leaves it intact.
    pending = [output.bake(scene, take) for output in outputs]
    require_memory(sum(each.value_count for each in pending) * _KEY_BYTES, "The keys of the bake")
    problems = merged([*problems, *_clear(scene)[1]])
    writer = actions.BakeWriter(scene.name)
    try:
        for each in pending:
            each.write(writer)
        writer.finish()
    except BaseException:
        writer.finish()
        clear_bake(scene)
        raise
    record = scene_settings(scene).stored
    record.bake_version, record.is_run = actions.BAKE_VERSION, is_run
    record.bake_problems = json.dumps([astuple(problem)[:4] for problem in problems])
    record.bake_remedies = json.dumps([problem.remedy for problem in problems])
    record.bake_breaks = json.dumps([astuple(each)[:4] for each in breaks if not each.is_bond])
    record.bake_bond_breaks = break_cloud.packed(breaks)
    if break_cloud.break_clouds(scene):
        with suppress(RefusedError):  # the bake is sound without it
            break_cloud.write_break_cloud(scene, breaks)
    record.bake_digest = Fingerprint().take(scene)
    session_of(scene).restart(scene)
    return problems


def clear_bake(scene: bpy.types.Scene) -> tuple[int, list[Problem]]:
    """Remove the bake and return to the live preview.

    Returns the number of objects that were baked, and warnings that say where edited keys were
    kept.
    """
    require_not_playing()
    with impacts_kept(scene):
        cleared = _clear(scene)
    session_of(scene).restart(scene)
    return cleared


def stored_problems(scene: bpy.types.Scene) -> list[Problem]:
    """Return the problems that were reported when the scene was baked."""
    record = scene_settings(scene).stored
    remedies = json.loads(record.bake_remedies or "[]")
    return [
        Problem(severity, tuple(names), cause, fix, remedy)
        for (severity, names, cause, fix), remedy in zip(
            json.loads(record.bake_problems or "[]"), chain(remedies, repeat("")), strict=False
        )
    ]


def stored_breaks(scene: bpy.types.Scene) -> list[Break]:
    record = scene_settings(scene).stored
    joints = [Break(*each) for each in json.loads(record.bake_breaks or "[]")]
    return sorted([*joints, *break_cloud.unpacked(record.bake_bond_breaks)], key=lambda b: b.frame)


def known_breaks(scene: bpy.types.Scene) -> list[Break]:
    """Return the breaks of the bake, or those that the preview has simulated so far."""
    preview = session_of(scene).preview
    return stored_breaks(scene) if is_baked(scene) else preview.cache.breaks if preview else []


def _require_known_bake(scene: bpy.types.Scene) -> None:
    if scene_settings(scene).stored.bake_version > actions.BAKE_VERSION:
        raise RefusedError("This bake was made by a newer Velora. Update the add-on to change it.")


def _clear(scene: bpy.types.Scene) -> tuple[int, list[Problem]]:
    _require_known_bake(scene)
    record = scene_settings(scene).stored
    baked = [obj for obj in scene.objects if deltas.is_baked(obj)]
    for obj in baked:
        if obj.animation_data and obj.animation_data.use_tweak_mode:
            actions.require_bakeable_nla(obj)
    kept = keep_edits(baked)
    rest.release(scene.objects)
    used = {action for obj in baked for action in actions.detach(obj)}
    actions.discard(used)
    record.bake_version, record.bake_digest, record.bake_problems = 0, "", ""
    record.is_run, record.bake_breaks, record.bake_remedies = False, "", ""
    record.bake_bond_breaks = ""
    return len(baked), kept
