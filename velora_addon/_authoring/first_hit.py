"""Find First Hit: simulates until fractured objects are hit, and stores where that is."""

import math
import time
from typing import Any

import numpy as np

from velora_core import ContactEvent, RigidBody, World

from .._model import spatial
from .._model.description import Body
from .._model.problems import Problem, RefusedError, listed
from .._playback.session import require_not_playing
from .._reading.fracture.sources import CUTTABLE
from .._reading.reader import read_timeline
from .._settings.members import fracture_of
from .._simulation.cache import SimulationCache


class HitSearch:
    """A running simulation that notes where each of some fractured objects is first hit hard."""

    def __init__(self, context: Any, min_speed: float) -> None:
        require_not_playing()
        chosen = {*context.selected_objects, context.object} - {None}
        self._wanted = {obj.session_uid: obj.name_full for obj in chosen if _takes_hit(obj)}
        if not self._wanted:
            raise RefusedError("Select a fractured object of Concrete, Glass or Wood.")
        description = read_timeline(context.scene)
        clock = description.environment.clock
        self._min_speed = min_speed / description.environment.meters_per_unit
        self._events: list[ContactEvent] = []
        self._cache = SimulationCache(description, [self._listen], takes_first_step=False)
        self._rows = {rigid: row for row, (_, rigid) in enumerate(self._cache.pairs)}
        self._end = clock.frame_count * clock.steps_per_frame
        self._hits: dict[int, tuple[float, Any]] = {}

    @property
    def status(self) -> str:
        return f"frame {self._cache.clock.frame_at(self._cache.reached):.0f}"

    def advance(self, seconds: float = math.inf) -> bool:
        cache, deadline = self._cache, time.perf_counter() + seconds
        while cache.reached < self._end and len(self._hits) < len(self._wanted):
            if time.perf_counter() > deadline:
                return False
            cache.extend(cache.reached + 1)
            poses = cache.world.poses()
            if cache.failure:
                raise RefusedError(f"No hit was found. {cache.failure}")
            for event in sorted(self._events, key=lambda each: -each.impulse):
                self._note(event, event.body_a, event.body_b, poses)
                self._note(event, event.body_b, event.body_a, poses)
            self._events.clear()
        return True

    def finish(self, scene: Any) -> tuple[float, list[Problem]]:
        """Store the hits. Return the frame of the first, and a warning of objects that had none."""
        self.advance()
        missed = sorted(name for key, name in self._wanted.items() if key not in self._hits)
        fix = "Aim something at it, or lower Minimum Speed."
        if not self._hits:
            raise RefusedError(f"Nothing hits {listed(missed)} that fast. {fix}")
        for obj in scene.objects:
            if obj.session_uid in self._hits and (settings := fracture_of(obj)):
                settings.focus, settings.has_hit = "HIT", True
                settings.hit = self._hits[obj.session_uid][1]
        problems = [Problem("WARNING", tuple(missed), "Nothing hits it that fast.", fix)]
        return min(frame for frame, _ in self._hits.values()), problems if missed else []

    def _listen(self, world: World) -> None:
        world.on(
            "contact_begin",
            lambda e: self._events.append(e) if e.speed >= self._min_speed else None,
        )

    def _body(self, rigid: RigidBody | None) -> Body | None:
        return self._cache.pairs[self._rows[rigid]][0] if rigid in self._rows else None

    def _note(self, event: ContactEvent, rigid: Any, other: RigidBody | None, poses: Any) -> None:
        body, hitter = self._body(rigid), self._body(other)
        if not (body and body.piece and body.instance) or (hitter and hitter.owner == body.owner):
            return
        if body.owner in self._wanted and body.owner not in self._hits:
            pose, placing = poses[self._rows[rigid]], body.instance.stretch
            on_piece = spatial.rotate(spatial.inverse(pose[3:]), np.array(event.point) - pose[:3])
            place = np.linalg.solve(placing[:, :3], on_piece - placing[:, 3])
            self._hits[body.owner] = self._cache.clock.frame_at(self._cache.reached), place


def _takes_hit(obj: Any) -> bool:
    settings = obj.type in CUTTABLE and obj.is_editable and fracture_of(obj)
    return bool(settings and settings.pattern not in ("BRICKS", "POINTS"))
