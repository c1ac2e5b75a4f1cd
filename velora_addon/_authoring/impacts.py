"""Turns the impacts of a shot into a point cloud and timeline markers."""

import math
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from .._bpy_helpers.meshes import write_attribute
from .._bpy_helpers.nodes import NodeTreeBuilder
from .._model.joints import Break
from .._model.problems import RefusedError
from .._playback.session import require_not_playing, session_of
from .._reading.change_detection.fingerprint import Fingerprint
from .._reading.environment import frame_stretch
from .._reading.reader import read_timeline
from .._settings.members import IMPACTS_MARK, is_impact_cloud
from .._settings.scene import is_baked, scene_settings
from .._simulation.cache import SimulationCache
from .._simulation.monitors.breaks import first_whole_frame
from .._simulation.monitors.impacts import Impact, ImpactLog

_VERSION = 1
_MARKER = "Impact: "
_RECENT = "Recent Impacts"
_RECENT_FRAMES = 6.0


class ImpactSearch:
    """A running search for impacts.

    It simulates the scene again with a contact listener, which gives the same motion.
    """

    def __init__(self, scene: bpy.types.Scene, min_speed: float) -> None:
        require_not_playing()
        record, self._digest = scene_settings(scene).stored, Fingerprint().take(scene)
        if is_baked(scene) and (record.is_run or record.bake_digest != self._digest):
            what = "a recorded run" if record.is_run else "out of date"
            raise RefusedError(f"The bake is {what}, so impacts would not match it. Bake again.")
        description = read_timeline(scene)
        clock = description.environment.clock
        self._log = ImpactLog(clock, min_speed)
        self._cache = SimulationCache(description, [self._log])
        self._end = clock.frame_count * clock.steps_per_frame
        if not (self._cache.movers or self._cache.instances.groups):
            raise RefusedError("There is no dynamic body, so nothing hits anything.")

    @property
    def status(self) -> str:
        return f"{self._cache.reached / max(self._end, 1):.0%}"

    @property
    def breaks(self) -> list[Break]:
        return self._cache.breaks

    def advance(self, seconds: float = math.inf) -> bool:
        is_over = self._cache.extend(self._end, seconds)
        if self._cache.failure:
            raise RefusedError(f"No impacts were found. {self._cache.failure}")
        return is_over

    def impacts(self, scene: bpy.types.Scene) -> list[Impact]:
        """Return the impacts in time order, with their frames converted to timeline frames."""
        self.advance()
        stretch = frame_stretch(scene)
        return [replace(each, frame=each.frame * stretch) for each in self._log.impacts]

    def store_fingerprint(self, scene: bpy.types.Scene) -> None:
        """Store the scene's fingerprint, so that a later edit marks the impacts as out of date.

        Call this after the impacts have been written to the scene.
        """
        scene_settings(scene).stored.impacts_digest = self._digest


def are_impacts_stale(scene: bpy.types.Scene) -> bool:
    """Whether the impacts were out of date at the last refresh. Cheap enough for a draw call."""
    found = scene_settings(scene).stored.impacts_digest
    if not found or session_of(scene).digest in ("", found):
        return False
    has_markers = any(each.name.startswith(_MARKER) for each in scene.timeline_markers)
    return has_markers or _cloud_of(scene) is not None


def _cloud_of(scene: Any) -> Any:
    clouds = (o for o in scene.objects if is_impact_cloud(o) and not o.library)
    return next((o for o in clouds if IMPACTS_MARK in o.data), None)


def write_cloud(scene: Any, impacts: list[Impact]) -> bpy.types.Object:
    """Write one vertex per impact.

    An existing cloud is reused, to keep its modifiers and materials.
    """
    obj = _cloud_of(scene)
    if obj is None:
        obj = bpy.data.objects.new("Impacts", bpy.data.meshes.new("Impacts"))
        scene.collection.objects.link(obj)
        modifier: Any = obj.modifiers.new(_RECENT, "NODES")
        modifier.node_group = _recent_impacts()
    mesh = obj.data
    if mesh.is_editmode:
        raise RefusedError(f'"{obj.name}" is in Edit Mode. Leave it and try again.')
    if mesh.get(IMPACTS_MARK, _VERSION) > _VERSION:
        raise RefusedError(f'"{obj.name}" was made by a newer Velora. Delete it, or update.')
    mesh[IMPACTS_MARK] = _VERSION
    mesh.clear_geometry()
    mesh.vertices.add(len(impacts))
    write_attribute(mesh, "position", "FLOAT_VECTOR", np.array([each.position for each in impacts]))
    for name in ("frame", "speed", "impulse", "normal"):
        kind = "FLOAT_VECTOR" if name == "normal" else "FLOAT"
        values = np.array([getattr(each, name) for each in impacts])
        write_attribute(mesh, f"impact_{name}", kind, values)
    mesh.update()
    return obj  # type: ignore[no-any-return]


def _recent_impacts() -> Any:
    """Build a node group that keeps each point for a few frames after its impact.

    Showing all the points at once would hide the scene.
    """
    tree = NodeTreeBuilder(_RECENT)
    frames = tree.add_float_input(
        "Frames", _RECENT_FRAMES, "How long a point stays after its impact"
    )
    then = tree.attribute("impact_frame")
    age = tree.math("SUBTRACT", tree.add("GeometryNodeInputSceneTime", output="Frame"), then)
    is_out = tree.math(
        "ADD", tree.math("LESS_THAN", age, 0), tree.math("GREATER_THAN", age, frames)
    )
    kept = tree.add("GeometryNodeDeleteGeometry", {"Geometry": tree.geometry, "Selection": is_out})
    return tree.finish(tree.store(kept, "impact_age", age))


def write_markers(scene: Any, impacts: list[Impact], gap: int, meters: float) -> int:
    """Add a marker for the fastest impacts, at least `gap` frames apart.

    Return the marker count.
    """
    for marker in [each for each in scene.timeline_markers if each.name.startswith(_MARKER)]:
        scene.timeline_markers.remove(marker)
    taken: set[int] = set()
    count = 0
    for each in sorted(impacts, key=lambda each: -each.speed):
        if (frame := first_whole_frame(each.frame)) not in taken:
            taken.update(range(frame - gap + 1, frame + gap))
            name = f"{_MARKER}{each.speed * meters:.2g} m/s, {each.objects[0]}"
            scene.timeline_markers.new(name, frame=frame).select = False
            count += 1
    return count
