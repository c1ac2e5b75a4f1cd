"""Bake and Clear Bake. The scene is not touched until the whole simulation has succeeded."""

import json
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import astuple, replace
from itertools import chain, repeat
from typing import TypeVar

import bpy

from .._bpy_helpers.blocks import exists, for_each_remaining, object_keys
from .._channels import deltas, rest
from .._keyframes import actions
from .._keyframes.edits import edited, keep_edits
from .._keyframes.keys import BodyKeys, KeySampler
from .._model.instance_keys import Tracks
from .._model.joints import Break
from .._model.limits import require_memory
from .._model.problems import Problem, RefusedError, merged
from .._model.tasks import (
    Commit,
    Progress,
    Task,
    batches,
    complete,
    for_each,
    in_background,
    later,
)
from .._outputs import break_cloud
from .._outputs.base import BakeSamples, Output, PendingKeys
from .._outputs.kinds import outputs_of
from .._playback import jobs
from .._playback.session import require_not_playing, session_of
from .._reading.change_detection.fingerprint import Fingerprint
from .._reading.edit_mode import objects_with_skipped_modifiers
from .._reading.reader import read_timeline_task
from .._settings.members import ragdolls_of
from .._settings.scene import is_baked, scene_settings
from .._simulation.cache import SimulationCache
from .._simulation.posing.delta_solver import DeltaSolver
from .._simulation.setups import SETUPS
from .fingerprints import are_impacts_current, store_fingerprint

_Result = TypeVar("_Result")

# The memory that Blender needs for one keyframe of one F-curve.
_KEY_BYTES = 72
# In seconds: how long the simulation runs before it reports its progress, and can be cancelled.
_SIMULATING_SECONDS = 0.1
_BATCH = 100  # objects whose preview is taken off together


def bake_task(scene: bpy.types.Scene) -> Task[tuple[int, list[Problem]]]:
    """Bake the scene. Return the number of bodies, and the problems."""
    bake = yield from prepare_bake(scene)
    return bake.body_count, (yield from bake.finish(scene))


def prepare_bake(scene: bpy.types.Scene) -> Task["Bake"]:
    require_bakeable(scene)
    require_not_playing()
    # Only a job pauses, so only then can the scene be edited before the keys are written.
    digest = (yield from Fingerprint().take_task(scene)) if jobs.is_running() else None
    # Always read the scene again, so that a bake does not rely on change detection.
    description = yield from read_timeline_task(scene)
    with_subframes = scene_settings(scene).use_subframe_keys
    yield Progress("building")
    description = replace(description, with_instance_subframes=with_subframes)
    return Bake(scene, (yield from _simulating(lambda: SimulationCache(description))), digest)


def _simulating(work: Callable[[], _Result]) -> Task[_Result]:
    """A script's callbacks may use bpy, so they keep to the main thread."""
    return later(work) if SETUPS else in_background(work)


class Bake:
    """A bake that has been read, and is not simulated yet."""

    def __init__(self, scene: bpy.types.Scene, cache: SimulationCache, digest: str | None) -> None:
        self._cache, self._digest = cache, digest
        if not self.body_count:
            reasons = "".join(f" {p}" for p in self.problems if p.severity == "ERROR")
            advice = " Set an object's Velora Type to Dynamic, or use Convert Rigid Bodies."
            raise RefusedError(f"There is no dynamic body to bake.{reasons or advice}")
        for obj in (*self._objects(scene), *ragdolls_of(scene)):
            actions.require_bakeable_nla(obj)
        # Motion blur on the last frame samples half a frame ahead, so it needs one more frame.
        frames = cache.clock.frame_count + scene.render.use_motion_blur
        with_subframes = cache.description.with_instance_subframes
        self._solver = DeltaSolver(cache.movers)
        self._sampler = KeySampler(self._solver, cache.clock, frames, with_subframes)

    @property
    def body_count(self) -> int:
        return len(self._cache.movers) + sum(len(g.indices) for g in self._cache.instances.groups)

    @property
    def problems(self) -> list[Problem]:
        return merged(self._cache.problems)

    def finish(self, scene: bpy.types.Scene) -> Task[list[Problem]]:
        """Simulate, replace any earlier bake with this one, and return its problems."""
        cache, sampler = self._cache, self._sampler
        while sampler.count < len(sampler.steps):
            yield Progress("simulating", sampler.count / len(sampler.steps))
            yield from _simulating(self._simulate)
        yield Progress("choosing keys")
        problems = self.problems
        keys, tracks, outputs = yield from in_background(self._results)
        take = BakeSamples(
            cache.clock,
            sampler.steps,
            cache.poses,
            list(zip(self._objects(scene), keys, strict=True)),
            tracks,
            cache.clock.steps_per_frame / cache.instances.steps_per_key,
        )
        return (yield from store_bake(scene, outputs, take, problems, cache.breaks, self._digest))

    def _simulate(self) -> None:
        deadline, sampler = time.perf_counter() + _SIMULATING_SECONDS, self._sampler
        while sampler.count < len(sampler.steps):
            if not self._cache.extend(sampler.steps[sampler.count], deadline - time.perf_counter()):
                return
            if self._cache.failure:
                raise RefusedError(f"Nothing was baked. {self._cache.failure}")
            step = sampler.steps[sampler.count]
            sampler.take_next(self._solver.deltas(self._cache.poses(step), step))
            if time.perf_counter() > deadline:
                return

    def _results(self) -> tuple[list[BodyKeys], dict[int, Tracks], list[Output]]:
        cache, sampler, groups = self._cache, self._sampler, self._cache.instances.groups
        every = zip(cache.movers, sampler.keys(), strict=True)
        keys = [each for body, each in every if body.has_object]
        tracks = zip(groups, cache.instances.tracks(sampler.steps[-1]), strict=True)
        outputs = outputs_of(cache.description, cache.movers, groups)
        return keys, {group.key: each for group, each in tracks}, outputs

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
    if objects_with_skipped_modifiers().intersection(object_keys(scene).tolist()):
        raise RefusedError("Edit Mode has turned off some modifiers. Leave it, and bake again.")
    _require_known_bake(scene)


def store_bake(
    scene: bpy.types.Scene,
    outputs: list[Output],
    take: BakeSamples,
    problems: list[Problem],
    breaks: Sequence[Break],
    digest: str | None = None,
    is_run: bool = False,
) -> Task[list[Problem]]:
    """Replace any earlier bake, and return the problems of the new one.

    `digest` is the fingerprint that the scene must still have, if it may have been edited since it
    was read. `is_run` says that the keys were recorded in play mode.
    """
    # Write all keys before clearing the earlier bake, so that a failure or Esc leaves it intact.
    pending = yield from for_each("choosing keys", lambda each: each.bake(scene, take), outputs)
    require_memory(sum(each.value_count for each in pending) * _KEY_BYTES, "The keys of the bake")
    writer = actions.BakeWriter(scene.name)
    try:
        yield from writer.prepare([pair for each in pending for pair in each.body_keys])
        changed = yield from edited(scene.objects)
        has_impacts = not is_run and (yield from are_impacts_current(scene))
        if digest is not None and digest != (yield from Fingerprint().take_task(scene)):
            raise RefusedError("Nothing was baked: the scene was edited meanwhile.")
        require_clearable(scene)
        yield Commit.BEGIN
        problems = merged([*problems, *keep_edits(changed)])
        yield from _replace_bake(scene, pending, writer)
    finally:
        writer.actions.discard_unused()
    _store_record(scene, problems, breaks, is_run)
    yield from store_fingerprint(scene, has_impacts)
    yield Commit.END
    session_of(scene).restart(scene)
    return problems


def _replace_bake(
    scene: bpy.types.Scene, pending: list[PendingKeys], writer: actions.BakeWriter
) -> Task[None]:
    yield from remove_bake(scene)
    try:
        for each in pending:
            if each.write:
                each.write(writer)
        yield from writer.finish()
    except BaseException:
        complete(remove_bake(scene))
        session_of(scene).restart(scene)
        raise


def _store_record(
    scene: bpy.types.Scene, problems: list[Problem], breaks: Sequence[Break], is_run: bool
) -> None:
    record = scene_settings(scene).stored
    record.bake_version, record.is_run = actions.BAKE_VERSION, is_run
    record.bake_problems = json.dumps([astuple(problem)[:4] for problem in problems])
    record.bake_remedies = json.dumps([problem.remedy for problem in problems])
    record.bake_breaks = json.dumps([astuple(each)[:4] for each in breaks if not each.is_bond])
    record.bake_bond_breaks = break_cloud.packed(breaks)
    if break_cloud.break_clouds(scene):
        with suppress(RefusedError):  # the bake is sound without it
            break_cloud.write_break_cloud(scene, breaks)


def clear_bake(scene: bpy.types.Scene) -> tuple[int, list[Problem]]:
    """Remove the bake and return to the live preview.

    Returns the number of objects that were baked, and warnings that say where edited keys were
    kept.
    """
    require_not_playing()
    require_clearable(scene)
    has_impacts, kept = complete(are_impacts_current(scene)), complete(edited(scene.objects))
    problems = keep_edits(kept)
    count = complete(remove_bake(scene))
    complete(store_fingerprint(scene, has_impacts))
    session_of(scene).restart(scene)
    return count, problems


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


def require_clearable(scene: bpy.types.Scene) -> None:
    _require_known_bake(scene)
    for obj in scene.objects:
        if obj.animation_data and obj.animation_data.use_tweak_mode and deltas.is_baked(obj):
            actions.require_bakeable_nla(obj)


def remove_bake(scene: bpy.types.Scene) -> Task[int]:
    """Take the preview and the bake off, and return the number of objects that were baked."""
    objects = list(scene.objects)
    baked = list(filter(deltas.is_baked, objects))
    for batch in batches(objects, _BATCH):
        yield Progress("finishing")
        rest.release(filter(exists, batch))
    used = yield from for_each_remaining("finishing", actions.detach, baked)
    yield from actions.discard_task({action for each in used for action in each})
    record = scene_settings(scene).stored
    record.bake_version, record.bake_digest, record.bake_problems = 0, "", ""
    record.is_run, record.bake_breaks, record.bake_remedies = False, "", ""
    record.bake_bond_breaks = ""
    return len(baked)
