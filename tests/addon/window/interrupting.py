"""Long work in time slices, and what the user does in the middle of it."""

import threading

import bpy

from velora_addon._channels import stored_pieces
from velora_addon._playback import jobs, worker
from velora_addon._playback.session import session_of
from velora_addon._ui.fracture_operators import VELORA_OT_fracture

from ..support import editing, jointed, kit, slices
from .directing import OUTPUT
from .driver import in_area, screenshot, tap, until, viewport, window
from .edits import has_caught_up


def _new_file():
    with in_area(viewport()):
        bpy.ops.wm.read_homefile(use_empty=True)
    yield


def esc_cancels_a_cut_that_the_worker_has_not_finished():
    yield from _new_file()
    is_free = threading.Event()
    worker.submit(is_free.wait)
    try:
        with in_area(viewport()):
            jointed.select(wall := kit.box("Wall", size=(2.1, 0.3, 1.7), type="NONE"))
            assert bpy.ops.velora.fracture("INVOKE_DEFAULT") == {"RUNNING_MODAL"}
        yield from until(lambda: VELORA_OT_fracture.running.is_waiting)
        yield from screenshot(OUTPUT / "cutting.png")
        tap("ESC")
        yield from until(lambda: not window().modal_operators)
    finally:
        is_free.set()
    assert (wall.velora.type, stored_pieces.holders()) == ("NONE", [])


def a_bake_ends_at_an_undo_a_deletion_or_a_load():
    def delete():
        bpy.data.objects.remove(bpy.data.objects["Tumbler"])

    for interrupt in (bpy.ops.ed.undo, delete, lambda: bpy.ops.wm.read_homefile(use_empty=True)):
        yield from _new_file()
        with in_area(viewport()):
            window().scene.frame_end = 100_000
            kit.tumbler(), kit.tumbler("Other", (5, 0, 0), gravity_scale=0)
            bpy.ops.ed.undo_push(), bpy.ops.ed.undo_push()
            assert bpy.ops.velora.bake("INVOKE_DEFAULT") == {"RUNNING_MODAL"}
        yield
        yield
        assert jobs.is_running()
        with in_area(viewport()):
            interrupt()
        yield from until(lambda: not window().modal_operators)
        assert not jobs.is_running()
        assert not bpy.data.actions
        assert bpy.ops.velora.bake.poll()


def random_edits_come_while_the_scene_is_half_read():
    yield from _new_file()
    with in_area(viewport()):
        editing.build()
        editor = editing.Editor(1, OUTPUT)
    try:
        with slices.shortest():
            for _ in range(6):
                yield from _edit_twice(editor)
        with in_area(viewport()):
            editor.check_nothing_is_lost()
    except Exception as error:
        error.add_note("\n".join(editor.log))
        raise


def _edit_twice(editor):
    with in_area(viewport()):
        editor.play()
        editor.change_gravity()
        bpy.ops.ed.undo_push()
    yield
    session = session_of(window().scene)
    yield from until(lambda: session.reading_status.startswith("reading") or has_caught_up())
    with in_area(viewport()):
        editor.edit()
    yield
    yield from until(has_caught_up)
    yield
    with in_area(viewport()):
        editor.check_preview()
