"""Keeps a scene's newest preview up to date: checks the scene, reads it, and has it built.

Checking and reading pause between time slices. An edit starts the check again, and a reading goes
on only if that finds the scene unchanged.
"""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import bpy

from .._bpy_helpers.blocks import object_keys
from .._channels import stored_pieces
from .._keyframes.edits import edit_problems
from .._model.description import Description
from .._model.limits import refusing_without_memory
from .._model.problems import Problem, RefusedError
from .._model.tasks import Task
from .._outputs.base import Output
from .._outputs.kinds import outputs_of
from .._reading.change_detection.fingerprint import Fingerprint
from .._reading.change_detection.kept import Kept
from .._reading.change_detection.setting_edits import Edits, read_edits, with_edits
from .._reading.reader import read_timeline_task
from .._settings import common
from .._settings.members import members_of
from .._settings.scene import is_baked, scene_settings
from .._simulation.cache import SimulationCache
from .._simulation.setups import SETUPS
from . import worker
from .slicing import SlicedTask

# How long an update that need not wait may spend on checking, and again on reading.
_SLICE_SECONDS = 0.025


@dataclass(frozen=True)
class Preview:
    """A simulation, and the outputs that show it."""

    cache: SimulationCache
    outputs: list[Output]


class _Source(NamedTuple):
    """All that a reading depends on."""

    content: Any  # the fingerprint, and which data-blocks it covers
    # Names and Blender's own simulation do not change the result, but problems mention them.
    labels: list[tuple[int, str, bool]]
    has_blender_world: bool


class Updater:
    """Main thread only."""

    def __init__(self) -> None:
        self.fingerprint = Fingerprint()
        self.digest = ""
        self.has_members = False
        self.is_outdated = False  # a newer preview is on its way than `take_preview` last gave
        self.refusal: list[Problem] = []  # why there is no preview
        self.bake_edits: list[Problem] = []
        self._built: Future[Preview] | None = None  # the worker may still be building it
        self._check: SlicedTask | None = None
        self._is_checked = False  # whether the last check has ended, with no edit since
        self._reading: SlicedTask | None = None  # of the bodies, or of a bake's keys
        self._signature = (0, b"")  # of the scene when `_reading` began
        self._has_paused = False  # whether the present reading has paused
        self._waits = True
        self._description: Description | None = None  # as it was last read, without later edits
        self._kept = Kept()
        self._source: _Source | None = None  # of the last reading
        self._starts_afresh = False  # the next reading keeps nothing of the last simulation
        self._cuts: list[str] = []  # the keys of the stored pieces that were last read
        self._idle: tuple[int, bytes] | None = None
        self._has_checked_keys = False

    @property
    def newest(self) -> Future[Preview] | None:
        """The preview of the scene as it was last checked. None while that is being read."""
        return None if self._reading else self._built

    @property
    def is_wanted(self) -> bool:
        return self._source is not None

    @property
    def has_pieces(self) -> bool:
        return bool(self._cuts)

    @property
    def status(self) -> str:
        """What a paused update is doing, or "" if there is none."""
        task = self._check or self._reading
        return task.status if task else ""

    def is_idle(self, scene: bpy.types.Scene, has_relinked: bool) -> bool:
        if self._idle is None:
            return False
        if has_relinked:
            return self._idle == _scene_signature(scene)
        return self._idle[0] == common.revision()

    def note_edits(self, session_uids: list[int], has_keys: bool) -> None:
        self.fingerprint.touch(session_uids)
        self._has_checked_keys &= not has_keys
        self._is_checked = False
        if self._check:
            self._check.cancel()

    def invalidate(self) -> None:
        """Discard the cached hashes, and all references to Blender's data."""
        self.fingerprint, self._idle, self._check = Fingerprint(), None, None
        self._is_checked = self._has_checked_keys = False
        if self._reading:
            self._reading.cancel()
            self._reading = self._source = None

    def start_afresh(self) -> None:
        self._source, self._starts_afresh = None, True

    def update(self, scene: bpy.types.Scene, even_if_hidden: bool, waits: bool) -> bool:
        """Work for one time slice, or to the end if it `waits`. Return whether it has ended."""
        is_resumed, self._waits = bool(self.status), waits
        try:
            return self._advance(scene, even_if_hidden)
        except ReferenceError:
            if not is_resumed:
                raise
            self.invalidate()  # something was deleted during the pause, and not reported
            return self._advance(scene, even_if_hidden)
        finally:
            if self._check and self._check.has_ended:
                self._check = None
            if self._reading and self._reading.is_cancelled:
                self._reading = None

    def take_preview(self) -> Preview | None:
        """Wait for the newest preview to be built. Return None if it was refused."""
        self.is_outdated = False
        with self._reporting():
            return self._built.result() if self._built else None
        return None

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except RefusedError as error:
            self._refuse(Problem("ERROR", (), str(error), "Nothing is simulated."))
        except Exception as error:
            # Blender only prints what a handler raises, and few users see the console.
            cause = f"Velora failed while reading the scene: {error!r}."
            self._refuse(Problem("ERROR", (), cause, "The console has the details."))
            raise

    def _refuse(self, problem: Problem) -> None:
        self.refusal, self._built, self.is_outdated = [problem], None, False

    def _advance(self, scene: bpy.types.Scene, even_if_hidden: bool) -> bool:
        seconds = math.inf if self._waits else _SLICE_SECONDS
        if self._waits or not (self._reading and self._is_checked):
            if self._waits or not self._check or self._check.has_ended:
                self._check = SlicedTask(self._check_scene(scene, even_if_hidden))
            if not self._check.advance(seconds):
                return False
            self._is_checked = True
        if not self._reading:
            return True
        has_paused, self._has_paused = self._has_paused and not self._reading.has_ended, True
        with self._reporting(), refusing_without_memory():
            if not self._reading.advance(seconds):
                return False
            if has_paused and not self._waits:
                # Blender does not report every edit, so the scene is checked once more.
                self._is_checked = False
                return False
            build, self._reading = self._reading.result, None
            if build:
                # A script's callbacks may use bpy, so they keep to the main thread.
                start = worker.run_here if SETUPS or self._waits else worker.submit
                self._built = start(partial(build, self._built))
        return True

    def _check_scene(self, scene: bpy.types.Scene, even_if_hidden: bool) -> Task[None]:
        """Update the fingerprint, and begin a new reading if that is needed."""
        members, has_bake, signature = members_of(scene), is_baked(scene), _scene_signature(scene)
        self.has_members, self._idle = bool(members), None if members or has_bake else signature
        yield None
        cuts = _cuts_of(members)
        yield None
        self.digest = "" if self._idle else (yield from self.fingerprint.take_task(scene, members))
        is_wanted = (
            members and not has_bake and (even_if_hidden or scene_settings(scene).use_preview)
        )
        world = scene.rigidbody_world
        labels = [(obj.session_uid, obj.name_full, bool(obj.rigid_body)) for obj in members]
        content = self.digest, self.fingerprint.identities
        source = _Source(content, labels, bool(world and world.enabled)) if is_wanted else None
        if not has_bake:
            self.bake_edits = []
        self._forget_changed(labels if source else None)
        # A reading refers to objects that are not members too. And an undo can bring back older
        # pieces without changing the fingerprint.
        is_same = signature == self._signature if self._reading else self._cuts == cuts
        if source is not None and source == self._source and is_same:
            return
        if self._reading:
            self._reading.cancel()
        worker.pause()  # it would compete with the reading, for steps that may be out of date
        last, self._source, self.refusal = self._source, source, []
        self._reading, self._signature, self._has_paused = None, signature, False
        self.is_outdated, self._cuts = source is not None, cuts
        if source is None or self._starts_afresh:
            self._built, self._starts_afresh = None, False
        if source is None or last is None or source._replace(content=last.content) != last:
            self._description = None
        if source is not None:
            self._reading = SlicedTask(self._read(scene, members))
        elif has_bake and not self._has_checked_keys:
            self._reading = SlicedTask(self._read_keys(scene))

    def _forget_changed(self, labels: list[Any] | None) -> None:
        changed = self.fingerprint.pop_changed()
        if changed is None or labels is None or self._source is None:
            self._kept = Kept()
            return
        self._kept.forget(changed)
        if labels != self._source.labels:
            self._kept.forget({key for key, *_ in {*labels} ^ {*self._source.labels}})

    def _read(self, scene: bpy.types.Scene, members: list[Any]) -> Task[Callable[..., Preview]]:
        """Return a function that builds the preview, given the earlier one."""
        description, self._description = self._description, None
        edits = read_edits(scene, self.fingerprint, description) if description else None
        if description is None or edits is None:
            self.fingerprint.mark()
            description = yield from read_timeline_task(scene, self._kept)
            self._cuts = _cuts_of(members)
        self._description = description
        return partial(_build_preview, description, edits or {})

    def _read_keys(self, scene: bpy.types.Scene) -> Task[None]:
        self.bake_edits = yield from edit_problems(scene.objects)
        self._has_checked_keys = True


def _scene_signature(scene: bpy.types.Scene) -> tuple[int, bytes]:
    """Return a value that changes with any Velora setting, and with the scene's set of objects."""
    return common.revision(), object_keys(scene).tobytes()


def _cuts_of(members: list[bpy.types.Object]) -> list[str]:
    return list(filter(None, map(stored_pieces.key_of, members)))


def _build_preview(
    description: Description, edits: Edits, earlier: Future[Preview] | None
) -> Preview:
    """It touches no Blender data. `earlier` has ended."""
    is_usable = earlier is not None and not earlier.cancelled() and not earlier.exception()
    with refusing_without_memory():
        cache = SimulationCache.following(
            earlier.result().cache if earlier and is_usable else None,
            with_edits(description, edits) if edits else description,
        )
    return Preview(cache, outputs_of(cache.description, cache.movers, cache.instances.groups))
