"""Nothing that happens in mid-simulation changes the user's own transforms."""  # B7

import bpy
import numpy as np
import pytest

from ..support import kit
from ..support.jointed import figure, select
from ..support.scattering import drawn, prop, scatter


@pytest.fixture
def rest():
    obj = kit.tumbler()
    obj.rotation_euler, obj.scale = (0.1, 0.2, 0.3), (1, -2, 1)
    obj.delta_location, obj.delta_rotation_euler = (0.3, 0.1, 0.7), (0.5, 7, 0.25)
    channels, start = kit.channels(obj), kit.position(obj, 1)
    assert np.abs(kit.position(obj, 20) - start).max() > 0.5
    assert kit.channels(obj) == channels
    return channels


def tumbler():
    return bpy.data.objects["Tumbler"]


def test_a_save_holds_nothing_of_the_preview_and_the_view_keeps_the_pose(rest, tmp_path):
    posed = kit.matrix(tumbler())
    kit.save(tmp_path / "shot.blend")
    assert np.array_equal(kit.matrix(tumbler()), posed)
    with kit.addon_absent():
        kit.reopen(tmp_path / "shot.blend")
        assert (kit.channels(tumbler()), tumbler().constraints.keys()) == (rest, [])
        assert bpy.data.objects.keys() == ["Tumbler"]


def test_a_failed_save_keeps_the_pose_in_view(rest, tmp_path):
    posed = kit.matrix(tumbler())
    with pytest.raises(RuntimeError):
        kit.save(tmp_path / "missing" / "shot.blend")
    assert np.array_equal(kit.matrix(tumbler()), posed)


def test_a_pose_in_an_autosave_is_taken_off_as_it_opens(rest, tmp_path, scene):
    posed = kit.matrix(tumbler())
    # Like an autosave, this writes the data as it is and fires no handler.
    bpy.data.libraries.write(str(tmp_path / "autosave.blend"), {scene})
    with kit.addon_absent():
        kit.reopen(tmp_path / "autosave.blend")
        assert kit.channels(tumbler()) == rest
    kit.reopen(tmp_path / "autosave.blend")
    assert (tumbler().constraints.keys(), bpy.data.objects.keys()) == ([], ["Tumbler"])
    kit.go(20)
    assert np.array_equal(kit.matrix(tumbler()), posed)


def test_turning_the_addon_off_leaves_nothing_of_the_preview(rest):
    with kit.addon_absent():
        assert (tumbler().constraints.keys(), bpy.data.objects.keys()) == ([], ["Tumbler"])
        assert kit.position(tumbler()) == pytest.approx((0.3, 0.1, 3.7))
        assert "object" not in vars(bpy.ops)


@pytest.mark.parametrize("harm", ["delete", "mute", "weaken", "purge", "add own", "copy"])
def test_the_preview_recovers_from_any_change_to_its_constraints(rest, harm):
    posed, stack = kit.matrix(tumbler()), tumbler().constraints
    if harm == "delete":
        stack.remove(stack[1])
    elif harm == "mute":
        stack[0].enabled = False
    elif harm == "weaken":
        stack[0].influence = 0.5
    elif harm == "purge":
        bpy.data.orphans_purge()
    elif harm == "add own":
        stack.new("LIMIT_LOCATION").use_min_z = True
    else:
        for each in stack:
            bystander = kit.empty()
            bystander.constraints.copy(each)
    kit.go(20)
    assert kit.matrix(tumbler()) == pytest.approx(posed, abs=1e-5)
    assert harm != "copy" or not bystander.constraints


@pytest.mark.parametrize("is_baked", [False, True])
def test_a_duplicate_has_the_rest_state_of_its_source(rest, tmp_path, is_baked):
    if is_baked:
        bpy.ops.velora.bake()
    tumbler().select_set(True)
    bpy.ops.object.duplicate()
    bpy.context.selected_objects[0].name = "Copy"
    kit.go(21)
    if is_baked:
        bpy.ops.velora.clear_bake()
    kit.save(tmp_path / "shot.blend")
    with kit.addon_absent():
        kit.reopen(tmp_path / "shot.blend")
        kit.go(22)
        assert kit.channels(bpy.data.objects["Copy"]) == kit.channels(tumbler()) == rest
    assert not bpy.data.actions


def test_undo_and_redo_return_to_the_rest_state_and_simulate_what_is_there(rest):
    at_twenty = kit.position(tumbler())
    bpy.ops.ed.undo_push(message="Before")
    tumbler().location.x += 5
    kit.go(30)
    bpy.ops.ed.undo_push(message="Moved")
    bpy.ops.ed.undo()
    assert kit.channels(tumbler()) == rest
    assert kit.position(tumbler(), 20) == pytest.approx(at_twenty, abs=1e-6)
    bpy.ops.ed.redo()
    assert kit.position(tumbler(), 20) - at_twenty == pytest.approx((5, 0, 0), abs=1e-5)


def shown_body():
    return kit.matrix(tumbler())


def shown_bones():
    rig = bpy.data.objects["Rig"].evaluated_get(bpy.context.evaluated_depsgraph_get())
    return np.array([bone.matrix for bone in rig.pose.bones])


@pytest.mark.parametrize("shown", [shown_body, shown_bones, drawn])
def test_an_undo_after_playing_shows_the_frame_that_it_returns_to(rest, shown):
    scatter([(5, 0, 3), (6, 0, 3)], prop())
    select(figure())
    bpy.ops.velora.make_ragdoll(start_frame=1)
    kit.go(1)
    before = shown()
    bpy.ops.ed.undo_push(message="Before")
    kit.empty()
    bpy.ops.ed.undo_push(message="Added")
    kit.go(15)
    assert not np.allclose(shown(), before, atol=0.01)
    bpy.ops.ed.undo()
    assert bpy.context.scene.frame_current == 1
    assert shown() == pytest.approx(before, abs=1e-5)


def test_undo_takes_a_bake_off(rest):
    bpy.ops.ed.undo_push(message="Before")
    bpy.ops.velora.bake()
    bpy.ops.ed.undo_push(message="Baked")
    bpy.ops.ed.undo()
    assert not bpy.context.scene.velora.is_baked
    assert kit.channels(tumbler()) == rest


def test_a_delta_typed_in_mid_simulation_becomes_the_users(rest):
    tumbler().delta_location.y = 4
    kit.go(21)
    kit.go(1)
    x, _, z = rest["delta_location"]
    assert kit.channels(tumbler()) == rest | {"delta_location": (x, 4, z)}


def test_a_change_of_rotation_mode_in_mid_simulation_loses_no_delta(rest):
    tumbler().rotation_mode = "QUATERNION"
    kit.go(21)
    kit.go(1)
    now = kit.channels(tumbler())
    assert all(now[name] == rest[name] for name in rest if name.startswith("delta"))


@pytest.mark.parametrize("is_overridden", [False, True])
def test_a_linked_body_plays_and_only_an_override_keeps_its_bake(tmp_path, is_overridden):
    bpy.data.libraries.write(str(tmp_path / "props.blend"), {kit.box("Crate")})
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "props.blend"), link=True) as (_, linked):
        linked.objects = ["Crate"]
    (crate,) = linked.objects
    bpy.context.scene.collection.objects.link(crate)
    if is_overridden:
        crate = crate.override_create(remap_local_usages=True)
    assert kit.position(crate, 25)[2] == pytest.approx(-4.905, abs=0.012)
    warnings = [p for p in kit.problems_of(crate.name_full) if "is linked" in p.cause]
    assert len(warnings) == (not is_overridden)

    bpy.ops.velora.bake()
    kit.save(tmp_path / "shot.blend")
    scene = kit.reopen(tmp_path / "shot.blend")
    assert scene.velora.is_baked == is_overridden
    assert kit.position(scene.objects["Crate"], 25)[2] < -4
    scene.velora.use_preview = False
    assert (kit.position(scene.objects["Crate"], 25)[2] < -4) == is_overridden
    assert not scene.velora.is_bake_stale
    bpy.ops.velora.clear_bake()
    assert kit.position(scene.objects["Crate"], 1)[2] == 0


def test_a_linked_body_is_shown_as_a_local_one_and_keeps_its_start_when_made_local(tmp_path):
    def make():
        obj = kit.tumbler()
        obj.rotation_euler, obj.scale = (0.1, 0.2, 0.3), (1, -2, 1)
        return obj

    rest, local = kit.channels(make()), kit.matrices([1, 9, 20])
    bpy.data.objects.remove(tumbler())
    bpy.data.libraries.write(str(tmp_path / "props.blend"), {make()})
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "props.blend"), link=True) as (_, linked):
        linked.objects = ["Tumbler"]
    bpy.context.scene.collection.objects.link(linked.objects[0])
    assert kit.matrices([1, 9, 20]) == pytest.approx(local, abs=1e-5)
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    kit.go(20)
    bpy.context.scene.objects["Tumbler"].make_local()
    assert kit.matrices([9, 20, 1]) == pytest.approx(local[[1, 2, 0]], abs=1e-5)
    assert kit.channels(bpy.context.scene.objects["Tumbler"]) == rest
