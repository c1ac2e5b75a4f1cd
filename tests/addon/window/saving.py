"""Ctrl+S after what only a window does: playback, scrubbing and a preview that catches up."""

import bpy

from velora_addon._export import sidecar
from velora_core import load_world

from ..support import kit
from .directing import OUTPUT
from .driver import in_area, send, until, viewport, window
from .edits import has_caught_up


def _press_ctrl_s():
    saves = []
    bpy.app.handlers.save_post.append(note := lambda *_: saves.append(True))
    send("MOUSEMOVE", "NOTHING")
    window().event_simulate(type="S", value="PRESS", ctrl=True)
    window().event_simulate(type="S", value="RELEASE")
    yield from until(lambda: saves)
    bpy.app.handlers.save_post.remove(note)


def a_save_builds_only_what_was_edited():
    with in_area(viewport()):
        bpy.ops.wm.read_homefile(use_empty=True)
    yield
    with in_area(viewport()):
        kit.floor()
        crate, _ = kit.box("Crate", (0, 0, 3)), kit.box("Chest", (3, 0, 3))
        bpy.ops.velora.bake()
        kit.save(OUTPUT / "saved.blend")
    builds, level_of = [], sidecar.level_of
    sidecar.level_of = lambda *a, **k: builds.append(k.get("only")) or level_of(*a, **k)
    try:
        with in_area(viewport()):
            bpy.ops.screen.animation_play()
        yield from until(lambda: window().scene.frame_current > 5)
        with in_area(viewport()):
            bpy.ops.screen.animation_cancel(restore_frame=False)
            bpy.ops.screen.frame_offset(delta=3)
        yield from until(has_caught_up)
        yield from _press_ctrl_s()
        assert builds == []
        crate.location.x = -2
        yield from until(has_caught_up)
        yield from _press_ctrl_s()
        assert builds == [{crate.session_uid}]
    finally:
        sidecar.level_of = level_of
    places = {body.id: body.position for body in load_world(OUTPUT / "saved.velora.json").bodies}
    assert (places["Crate"], places["Chest"]) == ((-2, 3, 0), (3, 3, 0))
