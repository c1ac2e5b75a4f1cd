"""Random edits while the timeline really plays, and renders on Blender's own thread."""

import os
import time

import bpy
import numpy as np

from velora_addon._playback.session import session_of
from velora_addon._ui.operators import VELORA_OT_bake

from ..support import editing, jointed, kit
from .directing import OUTPUT
from .driver import in_area, screenshot, send, tap, until, viewport, window


def _start_layout():
    with in_area(viewport()):
        frame = window().scene.frame_current
        kit.go(1)
        meshes = [obj for obj in window().scene.objects if obj.name != "Floor" and obj.data]
        points = np.concatenate([kit.world_points(obj) for obj in meshes])
        kit.go(frame)
    return points[np.lexsort(points.round(3).T)]


def shortcut(key, modifier):
    area = viewport()
    place = {"x": area.x + area.width // 3, "y": area.y + area.height // 2}
    send("MOUSEMOVE", "NOTHING")
    yield
    for value in ("PRESS", "RELEASE"):
        window().event_simulate(type=key, value=value, **place, **{modifier: True})
    yield


def _settled():
    for _ in range(5):
        yield
    yield from until(has_caught_up)
    yield


def shortcuts_in_mid_simulation_keep_the_start():
    """No wrapper of `bpy.ops` sees these, so they are undone and repeated without the poses."""
    for is_baked in (False, True):
        with in_area(viewport()):
            bpy.ops.wm.read_homefile(use_empty=True)
        yield
        with in_area(viewport()):
            window().scene.frame_end = 40
            kit.floor()
            root = kit.empty("Group")
            root.scale = (1.5, 1.5, 1.5)
            for obj in (kit.tumbler("Other", (2, 0, 2), initial_spin=(-2, 0, 4)), kit.tumbler()):
                obj.parent = root
            if is_baked:
                bpy.ops.velora.bake()
        start = _start_layout()
        yield

        for names, key in ((["Group"], "A"), (["Other", "Tumbler"], "J")):
            with in_area(viewport()):
                jointed.select(*(bpy.data.objects[name] for name in names))
                bpy.ops.ed.undo_push()
                kit.go(40)
            yield from _settled()
            if key == "J" and not is_baked:
                editor = next(a for a in window().screen.areas if a.type == "PROPERTIES")
                editor.spaces.active.context = "CONSTRAINT"
                yield from screenshot(OUTPUT / "preview.png")
            yield from shortcut(key, "ctrl")
            if key == "A":  # the Apply menu is open
                yield
                tap("S")
                yield from until(lambda: bpy.data.objects["Group"].scale.x == 1)
            else:
                yield from until(lambda: "Other" not in bpy.data.objects)
            yield from _settled()
            assert window().scene.frame_current == 40
            np.testing.assert_allclose(_start_layout(), start, atol=1e-4)

        # The repeat took the place of the first run, so one undo goes back past it.
        yield from shortcut("Z", "ctrl")
        yield from until(lambda: "Other" in bpy.data.objects)
        yield from _settled()
        np.testing.assert_allclose(_start_layout(), start, atol=1e-4)
        with in_area(viewport()):
            bpy.ops.ed.redo()
        yield from _settled()
        assert "Other" not in bpy.data.objects
        np.testing.assert_allclose(_start_layout(), start, atol=1e-4)

        with in_area(viewport()):
            if is_baked:
                bpy.ops.velora.bake()
            jointed.select(body := bpy.data.objects["Tumbler"])
            bpy.ops.ed.undo_push()
            kit.go(40)
            shown = kit.world_points(body)
        yield from _settled()
        yield from shortcut("A", "ctrl")
        yield
        tap("V")
        yield from until(lambda: bpy.data.objects["Tumbler"].location.z < 1)
        yield from _settled()
        np.testing.assert_allclose(_start_layout(), shown[np.lexsort(shown.round(3).T)], atol=1e-4)


def esc_cancels_a_bake_and_leaves_the_earlier_one():
    with in_area(viewport()):
        bpy.ops.wm.read_homefile(use_empty=True)
    yield
    with in_area(viewport()):
        editing.build()
        bpy.ops.velora.bake()
        window().scene.frame_end = 2000
        bpy.data.objects.remove(bpy.data.objects["Pusher"])
        kit.go(7)
        before = editing.picture(), bpy.data.actions.keys(), bpy.data.objects.keys()
        assert bpy.ops.velora.bake("INVOKE_DEFAULT") == {"RUNNING_MODAL"}
    yield from until(lambda: VELORA_OT_bake.running.progress > 0)
    tap("ESC")
    yield from until(lambda: not window().modal_operators)
    assert window().scene.velora.is_bake_stale
    assert (bpy.data.actions.keys(), bpy.data.objects.keys()) == before[1:]
    with in_area(viewport()):
        editing.assert_same(editing.picture(), before[0], 0, "a cancelled bake moved something")


def random_edits_and_renders_during_playback():
    for seed in range(int(os.environ.get("VELORA_EXAMPLES", "1"))):
        with in_area(viewport()):
            bpy.ops.wm.read_homefile(use_empty=True)
        yield
        with in_area(viewport()):
            editing.build()
            editor = editing.Editor(seed, OUTPUT)
        try:
            yield from _edit(editor)
        except Exception as error:
            error.add_note("\n".join(editor.log))
            raise


def _edit(editor):
    for turn in range(1, 17):
        yield from _play_on()
        with in_area(viewport()):
            if turn % 2:
                bpy.ops.screen.animation_cancel(restore_frame=False)
            editor.edit()
        yield
        if turn % 2:
            # Paused, so no change of frame helps the preview to catch up.
            yield from until(has_caught_up)
            yield
            with in_area(viewport()):
                editor.check_preview()
        if turn % 4 == 0:
            editor.log.append("render")
            yield from _render()
    with in_area(viewport()):
        editor.check_nothing_is_lost()


def has_caught_up():
    scene = window().scene
    session = session_of(scene)
    return session.edited_at is None and not session.is_behind(scene)


def _play_on():
    frame = window().scene.frame_current
    if not window().screen.is_animation_playing:
        with in_area(viewport()):
            bpy.ops.screen.animation_play()
    yield from until(lambda: window().scene.frame_current != frame)


def _render():
    """It starts in the middle of playback, and must show what a fresh preview does."""
    scene, rendered = window().scene, {}

    def note(scene, depsgraph):
        if depsgraph.mode == "RENDER":
            depsgraph.update()
            rendered[scene.frame_current] = editing.picture(depsgraph)

    def slow_header(*_):
        """Blender refuses writes while it draws, so the render must not pose in the meantime."""
        time.sleep(0.1)

    def has_rendered():
        for area in window().screen.areas:
            area.tag_redraw()
        return rendered and not bpy.app.is_job_running("RENDER")

    bpy.types.OUTLINER_HT_header.append(slow_header)
    with in_area(viewport()):
        kit.set_up_render(size=4)
    # Cycles runs Python on the render's thread, and with a slow header Blender itself then jams.
    scene.render.engine, scene.display.render_aa = "BLENDER_WORKBENCH", "OFF"
    scene.frame_step = editing.LAST_FRAME - 1
    scene.render.filepath = str(OUTPUT / "edited")
    bpy.context.preferences.view.render_display_type = "NONE"
    bpy.app.handlers.frame_change_post.append(note)
    with in_area(viewport()):
        bpy.ops.render.render("INVOKE_DEFAULT", animation=True)
    yield from until(has_rendered)
    bpy.types.OUTLINER_HT_header.remove(slow_header)
    bpy.app.handlers.frame_change_post.remove(note)
    with in_area(viewport()):
        bpy.ops.screen.animation_cancel(restore_frame=False)
        bpy.data.objects.remove(scene.camera)
        bpy.ops.velora.refresh()
        kit.go(editing.LAST_FRAME)
        fresh, last = editing.picture(), rendered[editing.LAST_FRAME]
    # Some objects are hidden in only one of the two.
    both = fresh.keys() & last.keys()
    assert both
    first, second = ({name: each[name] for name in both} for each in (last, fresh))
    editing.assert_same(first, second, 1e-5, "the render is not the preview")
