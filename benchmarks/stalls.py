r"""Time the longest stall of the interface after what an artist does all day.

    python -m benchmarks.stalls [pile] [animated] [objects] [instances] [pieces] [cutting] [bakes]
    blender --factory-startup --enable-event-simulate --python-use-system-env \
        --python-expr "from benchmarks import stalls; stalls.main()" -- [--no-viewport] [pile] ...

The second runs in a window, with the checkout on PYTHONPATH. A stall is the wall time between two
turns of Blender's event loop. With no window, a turn is a call of the add-on's timer or a slice of
its operator, and Blender's update of the scene after it. The processor time of the main thread is
given too. It does not depend on other processes, but leaves out waiting for Python's lock.
"""

from __future__ import annotations

import argparse
import math
import os
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from typing import Any

import bpy
import numpy as np

# isort: split
# The bpy wheel provides this only once it has been imported.
import bmesh

import velora_addon
from velora_addon._authoring.fracture import fracture
from velora_addon._baking.bake_to_keyframes import bake_to_keyframes
from velora_addon._baking.baker import bake_task
from velora_addon._bpy_helpers.meshes import new_mesh
from velora_addon._model.tasks import Task
from velora_addon._playback import jobs, timer, worker
from velora_addon._playback.session import session_of

from . import destruction, saving
from .artist import add, floor, mesh_from, new_scene, parse_names, places
from .fracture import statue

context: Any = bpy.context
ops: Any = bpy.ops
# A generator that yields to let Blender have a turn.
Turns = Iterator[None]
_TURN_SECONDS = 0.005


def _report(label: str, turns: Turns) -> Turns:
    def clocks() -> Any:
        return np.array([time.perf_counter(), time.thread_time(), time.process_time()])

    start = last = clocks()
    longest = np.zeros(3)
    for _ in turns:
        yield
        longest, last = np.maximum(longest, clocks() - last), clocks()
    (stall, on_main, _), (total, _, on_all) = longest, last - start
    print(
        f"{label}: a stall of {stall:.2f} s ({on_main:.2f} s on the main thread), "
        f"and done after {total:.2f} s ({on_all:.2f} s on all threads)",
        flush=True,
    )


def _caught_up() -> Turns:
    """Wait until the poses of the current frame are shown."""
    session = session_of(context.scene)
    yield
    while session.edited_at is not None or session.is_behind(context.scene):
        yield
    yield


def _run_operator(name: str, task: Callable[[], Task[Any]], **options: Any) -> Turns:
    """Run an operator as its button does, or with no window its task."""
    if bpy.app.background:
        job, slices = jobs.Job(context.scene, task()), jobs.SliceTimer()
        while not slices.run(job.advance):
            yield
    else:
        getattr(ops.velora, name)("INVOKE_DEFAULT", **options)
        yield
        if not context.window.modal_operators:  # its dialog is open
            for value in ("PRESS", "RELEASE"):
                context.window.event_simulate(type="RET", value=value)
            while not context.window.modal_operators:
                yield
        while context.window.modal_operators:
            yield
    yield from _caught_up()


def _redraw() -> Turns:
    for area in context.screen.areas:
        area.tag_redraw()
    yield


def _boxes(count: int) -> Any:
    new_scene().frame_end = 120
    floor()
    mesh = mesh_from(bmesh.ops.create_cube, size=0.4)
    boxes = [add(mesh, "DYNAMIC", place) for place in places(count)]
    for box in boxes:
        box.velora.initial_spin = (1, 2, 3)
    return boxes[-1]


def _change_friction(label: str, obj: Any) -> Turns:
    context.scene.frame_current = 3
    context.view_layer.update()
    context.view_layer.objects.active = obj
    yield from _report(f"{label}, the first reading", _caught_up())
    if not bpy.app.background:
        editor = next(area for area in context.screen.areas if area.type == "PROPERTIES")
        editor.spaces.active.context = "PHYSICS"
        yield
        yield from _report("  only a redraw", _redraw())
    obj.velora.friction += 0.1
    yield from _report("  a change of friction", _caught_up())


def pile() -> Turns:
    box = _boxes(1_500)
    yield from _change_friction("1,500 bodies", box)
    context.scene.frame_current = 120
    yield from _report("  a jump to frame 120", _caught_up())
    box.velora.friction += 0.1
    yield from _report("  a change of friction there", _caught_up())
    box.location.z += 1
    yield from _report("  a move", _caught_up())
    context.scene.frame_end = 130
    context.scene.frame_current = 130
    yield from _report("  ten more frames", _caught_up())


def animated() -> Turns:
    """The boxes are children of an empty, and have a modifier. A keyed body goes through them."""
    box, parent = _boxes(1_500), add(None, None)
    for obj in context.scene.objects:
        if obj.velora.type == "DYNAMIC":
            obj.parent = parent
            obj.modifiers.new("Bevel", "BEVEL").width = 0.02
    pusher = add(box.data, "KINEMATIC")
    for frame, x in ((1, -10), (120, 10)):
        pusher.location = (x, 0, 0.2)
        pusher.keyframe_insert("location", frame=frame)
    yield from _change_friction("1,500 bodies with parents and modifiers", box)
    box.location.z += 1
    yield from _report("  a move", _caught_up())
    parent.location.z += 1
    yield from _report("  a move of their parent", _caught_up())


def objects() -> Turns:
    box = _boxes(10_000)
    yield from _change_friction("10,000 objects", box)
    box.location.z += 1
    yield from _report("  a move", _caught_up())


def instances() -> Turns:
    yield from _change_friction("50,000 instances", saving.instances())


def pieces() -> Turns:
    # After a file is loaded in a window, operators have no context until the next turn.
    new_scene()
    yield
    yield from _change_friction("3,000 glued pieces", destruction.building(3_000))


def cutting() -> Turns:
    new_scene()
    obj = add(new_mesh("Statue", statue()), "NONE")
    yield from _caught_up()
    obj.select_set(True)
    turns = _run_operator(
        "fracture", lambda: fracture(context, "CONCRETE", 1000, 0, False), pieces=1000, seed=0
    )
    yield from _report("Fracture, 50,000 triangles into 1,000 pieces", turns)
    obj.velora.fracture.seed += 1
    yield from _report("  another seed", _caught_up())


def bakes() -> Turns:
    for count in (1_000, 10_000):
        _boxes(count)
        yield from _caught_up()
        turns = _run_operator("bake", lambda: bake_task(context.scene))
        yield from _report(f"Bake {count:,} objects", turns)
        turns = _run_operator("bake_to_keyframes", lambda: bake_to_keyframes(context.scene, 0.0))
        yield from _report("  then Convert to Plain Keys", turns)
        add(None, None)
        yield from _report("  Blender's own update after adding an empty", _caught_up())


def _run_without_window(turns: Turns) -> None:
    due = -math.inf
    for _ in turns:
        context.view_layer.update()
        if jobs.is_running():  # in a window the timer does nothing meanwhile
            continue
        if time.perf_counter() >= due:
            due = timer.tick() + time.perf_counter()
        else:
            time.sleep(_TURN_SECONDS)


def _run_in_window(turns: Turns, has_viewport: bool) -> None:
    def arrange(*_: object) -> None:
        for area in context.window_manager.windows[0].screen.areas:
            if area.type in ("VIEW_3D", "OUTLINER") and not has_viewport:
                area.type = "TEXT_EDITOR"

    def turn() -> float:
        try:
            with context.temp_override(window=context.window_manager.windows[0]):
                next(turns)
        except StopIteration:
            _exit(0)
        except Exception:
            traceback.print_exc()
            _exit(1)
        return _TURN_SECONDS

    bpy.app.handlers.load_post.append(bpy.app.handlers.persistent(arrange))
    context.preferences.view.show_splash = False
    bpy.app.timers.register(turn, first_interval=1.0, persistent=True)


def _exit(status: int) -> None:
    worker.pause()
    sys.stdout.flush()
    os._exit(status)  # some versions of bpy crash as Python shuts down


def main() -> None:
    options = argparse.ArgumentParser(add_help=False)
    options.add_argument(
        "--no-viewport", action="store_true", help="close the editors that draw every object"
    )
    own = sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else []
    every = (pile, animated, objects, instances, pieces, cutting, bakes)
    parts, arguments = parse_names(__doc__, every, [options], None if bpy.app.background else own)
    velora_addon.register()
    turns = (turn for part in parts for turn in part())
    if bpy.app.background:
        _run_without_window(turns)
        _exit(0)
    _run_in_window(turns, not arguments.no_viewport)


if __name__ == "__main__":
    main()
