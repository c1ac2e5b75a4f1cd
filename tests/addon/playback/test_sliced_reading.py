"""The scene is read in time slices, between which the user may do anything."""

import bpy
import numpy as np
import pytest

from velora_addon._playback.session import session_of
from velora_addon._reading import objects
from velora_addon._reading.reader import read_timeline

from ..support import editing, fracturing, kit, slices
from ..support.inputs import summary
from ..support.pouring import emitter, pellet, sheet

LAST = editing.LAST_FRAME


@pytest.fixture
def session(scene):
    editing.build()
    fracturing.fracture(fracturing.block((0.2, 1, 1), (8, 0, 1)), pieces=4)
    emitter(sheet(), pellet(), count=3, end_frame=5)
    kit.go(LAST)
    bpy.ops.ed.undo_push()
    with slices.shortest():
        yield session_of(scene)


def fresh_picture():
    bpy.ops.velora.refresh()
    kit.go(LAST)
    return editing.picture()


def assert_as_fresh():
    shown = editing.picture()
    editing.assert_same(shown, fresh_picture(), 0, "the preview is not a fresh simulation")


def read_half(session):
    bpy.data.objects["Tumbler"].location.z += 1
    bpy.ops.ed.undo_push()
    assert not slices.update(until=lambda: session.reading_status.startswith("reading, 5"))


def test_the_last_poses_stay_at_every_pause_and_the_result_is_that_of_a_fresh_run(scene, session):
    before, pauses = editing.picture(), 0
    scene.gravity.x = 3
    while not slices.update(count=1):
        pauses += bool(session.reading_status)
        editing.assert_same(editing.picture(), before, 0, "a pause shows other poses")
        assert len(bpy.data.scenes) == 2
    assert pauses > 20
    assert_as_fresh()


def test_a_change_of_frame_between_the_slices_does_not_change_what_is_read(scene, session):
    scene.gravity.x = 3
    kit.key(scene.objects["Raft"], "velora.friction", {1: 0.1, LAST: 0.9})
    kit.go(LAST)
    expected = editing.picture()
    bpy.ops.velora.refresh()
    session.invalidate()
    session._updater.start_afresh()
    while not slices.update(count=1) and (session.edited_at is not None):
        with slices.by_hand():
            kit.go(scene.frame_current % LAST + 1)
    kit.go(LAST)
    editing.assert_same(editing.picture(), expected, 0, "the frame changed the reading")


def test_evaluating_the_objects_in_batches_gives_the_same_reading(scene, session, monkeypatch):
    compound = kit.box("Compound", (9, 9, 1), shape="COMPOUND")
    for number in range(6):
        child = kit.box("Child", (number, 5, 1), 0.5, "KINEMATIC" if number else "NONE")
        child.parent = scene.objects["Pusher"] if number else compound
        child.modifiers.new("Bevel", "BEVEL")
    scene.objects["Tumbler"].velora.proxy = child
    child.hide_viewport = True
    whole = read_timeline(scene)
    monkeypatch.setattr(objects, "_LEAST_EVALUATED", 1)
    assert summary(batched := read_timeline(scene)) == summary(whole)
    assert set(batched.problems) == set(whole.problems)
    scene.gravity.x = 3
    assert slices.update()
    assert_as_fresh()


def test_a_script_gets_the_exact_pose_in_the_middle_of_a_reading(session):
    read_half(session)
    kit.go(LAST)
    assert not session.reading_status
    assert_as_fresh()


def test_a_render_gets_the_exact_pose_in_the_middle_of_a_reading(scene, session, tmp_path):
    kit.set_up_render(size=4)
    read_half(session)
    bpy.ops.render.render()
    assert not session.is_behind(scene)
    assert_as_fresh()


def test_a_mesh_can_be_replaced_by_its_copy_in_the_middle_of_a_reading(scene, session):
    box = kit.box("Unmoved", (-8, 0, 1))
    kit.go(LAST)
    read_half(session)
    box.data = box.data.copy()
    slices.update()
    assert_as_fresh()


def _delete_everything():
    bpy.data.batch_remove([obj for obj in bpy.context.scene.objects if obj.name != "Tumbler"])


def _delete_a_mesh():
    bpy.data.meshes.remove(bpy.data.objects["Raft"].data)


def _move_a_hidden_object():
    """Blender does not report the second edit."""
    bpy.data.objects["Floor"].hide_viewport = True
    session = session_of(bpy.context.scene)
    slices.update(until=lambda: session.reading_status.startswith("reading, 7"))
    bpy.data.objects["Floor"].location.z -= 1


def _change_friction():
    bpy.data.objects["Floor"].velora.friction = 0


@pytest.mark.parametrize(
    "edit",
    [_delete_everything, _delete_a_mesh, _move_a_hidden_object, _change_friction, bpy.ops.ed.undo],
    ids=["delete", "delete a mesh", "unreported", "friction", "undo"],
)
def test_an_edit_in_the_middle_of_a_reading_is_followed(session, edit):
    read_half(session)
    edit()
    assert slices.update()
    kit.go(LAST)
    assert_as_fresh()


def test_a_file_can_be_saved_and_loaded_in_the_middle_of_a_reading(session, tmp_path):
    read_half(session)
    kit.save(tmp_path / "shot.blend")
    assert slices.update()
    expected = editing.picture()
    read_half(session)
    kit.reopen(tmp_path / "shot.blend")
    assert slices.update()
    editing.assert_same(editing.picture(), expected, 0, "the file has other poses")


def test_a_body_that_stops_being_dynamic_goes_back_to_rest(scene):
    falling, stopped = kit.box("Falling"), kit.box("Stopped", (3, 0, 0))
    kit.go(25)
    stopped.velora.type = "STATIC"
    falling.velora.use_release, falling.velora.release_frame = True, 30
    assert slices.update()
    np.testing.assert_allclose([kit.position(o)[2] for o in (falling, stopped)], 0, atol=1e-6)


def test_playback_goes_on_while_a_check_of_the_scene_pauses(scene):
    """Hidden objects are hashed again at every frame."""
    falling = kit.box("Falling")
    for row in range(30):
        kit.box(f"Hidden {row}", (3 + 2 * row, 0, 0), type="STATIC").hide_viewport = True
    expected = kit.position(falling, 25)[2]
    kit.go(1)
    assert slices.update()
    with slices.shortest(), slices.by_hand():
        kit.go(25)
    assert session_of(scene).reading_status
    assert kit.position(falling)[2] == expected
