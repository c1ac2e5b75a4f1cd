"""Time the longest stall of the interface after what an artist does all day.

    python -m benchmarks.stalls [pile] [objects] [instances] [pieces] [bakes]

The main thread makes the calls that the add-on's timer makes in a window. A stall is the wall time
of one call, with Blender's update of the scene after it. Nothing is drawn.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

import bpy

# isort: split
# The bpy wheel provides this only once it has been imported.
import bmesh

from velora_addon._baking.baker import Bake
from velora_addon._playback import worker
from velora_addon._playback.session import session_of

from . import destruction, saving
from .artist import add, floor, mesh_from, new_scene, places, run_named, timed

context: Any = bpy.context
_TICK_SECONDS = 0.03


def _stall(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    context.view_layer.update()
    return time.perf_counter() - start


def _catch_up(label: str) -> None:
    scene, start = context.scene, time.perf_counter()
    session, layer = session_of(scene), context.view_layer
    stalls = [_stall(layer.update), _stall(lambda: session.refresh(scene, waits=False))]
    while session.edited_at is not None:
        stalls.append(_stall(lambda: session.refresh(scene, waits=False)))
    while session.is_behind(scene):
        time.sleep(_TICK_SECONDS)
        stalls.append(_stall(lambda: session.catch_up_between_frames(scene, layer)))
    worker.pause()
    total = time.perf_counter() - start
    print(f"{label}: a stall of {max(stalls):.2f} s, and the poses after {total:.2f} s", flush=True)


def _boxes(count: int) -> Any:
    new_scene().frame_end = 120
    floor()
    mesh = mesh_from(bmesh.ops.create_cube, size=0.4)
    boxes = [add(mesh, "DYNAMIC", place) for place in places(count)]
    for box in boxes:
        box.velora.initial_spin = (1, 2, 3)
    return boxes[-1]


def _change_friction(label: str, obj: Any) -> None:
    context.scene.frame_current = 3
    _catch_up(f"{label}, the first reading")
    obj.velora.friction += 0.1
    _catch_up("  a change of friction")


def pile() -> None:
    box = _boxes(1_500)
    _change_friction("1,500 bodies", box)
    context.scene.frame_current = 120
    _catch_up("  a jump to frame 120")
    box.velora.friction += 0.1
    _catch_up("  a change of friction there")
    box.location.z += 1
    _catch_up("  a move")
    context.scene.frame_end = 130
    context.scene.frame_current = 130
    _catch_up("  ten more frames")


def objects() -> None:
    _change_friction("10,000 objects", _boxes(10_000))


def instances() -> None:
    _change_friction("50,000 instances", saving.instances())


def pieces() -> None:
    _change_friction("3,000 glued pieces", destruction.building(3_000))


def bakes() -> None:
    for count in (1_000, 10_000):
        _boxes(count)
        bake = Bake(context.scene)
        bake.advance()
        timed(f"The end of a bake of {count:,} objects", lambda: bake.finish(context.scene))  # noqa: B023


if __name__ == "__main__":
    run_named(__doc__, pile, objects, instances, pieces, bakes)
