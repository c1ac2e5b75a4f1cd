"""The user's own frame changes do not wait for the simulation, and those of a script do."""

import sys
import threading
from pathlib import Path

import bpy

from velora_addon._overlays import progress_overlay
from velora_addon._playback import worker
from velora_addon._playback.session import session_of

from ..support import kit
from .driver import in_area, screenshot, send, until, viewport, window
from .edits import has_caught_up, shortcut

OUTPUT = Path(sys.argv[-1])


def _height(name):
    return bpy.data.objects[name].matrix_world.translation.z


def a_jump_keeps_the_last_poses_until_the_worker_has_the_new_ones():
    with in_area(viewport()):
        bpy.ops.wm.read_homefile(use_empty=True)
    yield
    scene = window().scene
    with in_area(viewport()):
        scene.frame_end, scene.gravity.z = 49, -2
        box = kit.box("Box", (0, 0, 0), drag=0)
    yield from until(lambda: (progress_overlay.simulated_frames(scene) or [0, 0])[1] == 49)
    with in_area(viewport()):
        kit.go(25)
    yield from until(has_caught_up)
    assert abs(_height("Box") + 1) < 0.01

    is_free = threading.Event()
    worker.submit(is_free.wait)
    try:
        box.velora.gravity_scale = 0.5
        yield
        yield from shortcut("RIGHT_ARROW", "shift")
        yield from until(lambda: scene.frame_current == 49)
        yield from screenshot(OUTPUT / "waiting.png")
        assert abs(_height("Box") + 1) < 0.01
        assert progress_overlay.notice_of(scene)
    finally:
        is_free.set()
    yield from until(has_caught_up)
    yield from screenshot(OUTPUT / "simulated.png")
    assert abs(_height("Box") + 2) < 0.01
    assert not progress_overlay.notice_of(scene)

    box.velora.gravity_scale = 2
    scene.frame_set(25)
    assert abs(_height("Box") + 2) < 0.01

    box.velora.gravity_scale = 1
    send("SPACE"), send("SPACE", "RELEASE")
    yield from until(lambda: scene.frame_current > 30 and not session_of(scene).is_behind(scene))
    with in_area(viewport()):
        bpy.ops.screen.animation_cancel(restore_frame=False)
    yield from until(has_caught_up)
    yield
    assert abs(_height("Box") + ((scene.frame_current - 1) / 24) ** 2) < 0.01
