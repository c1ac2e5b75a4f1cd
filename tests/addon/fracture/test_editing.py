"""A fractured object stays one object that can be edited, copied, stored and undone."""

import json

import bpy
import numpy as np
import pytest

from velora_addon._channels import stored_pieces
from velora_addon._overlays.crack_overlay import crack_lines
from velora_addon._reading.fracture import cuts

from ..support import fracturing as fr
from ..support import kit


@pytest.fixture
def no_cutting(monkeypatch):
    """Call this to make any later cut fail the test."""
    return lambda: monkeypatch.setattr(
        cuts, "cut_solid", lambda *_: pytest.fail("it was cut again")
    )


def count_shown(obj, frame=2):
    return len(np.unique(fr.values(fr.shown(obj, frame), "velora_piece")))


def test_settings_change_afterwards_and_the_mesh_never_does(scene):
    block = fr.block((1, 0.05, 1))
    mesh = block.data
    fr.fracture(block, pieces=5, chips=0)
    assert count_shown(block) == 5
    block.velora.fracture.pieces, block.velora.fracture.pattern = 9, "WOOD"
    assert count_shown(block) == 9
    assert (list(scene.objects), block.data, len(mesh.vertices)) == ([block], mesh, 8)
    assert len(stored_pieces.holders()) == 1


@pytest.mark.parametrize("how", ["off", "remove settings", "delete"])
def test_nothing_is_left_behind(scene, how):
    block = fr.block()
    before = fr.data_blocks()
    assert count_shown(fr.fracture(block)) > 1
    if how == "off":
        block.velora.fracture.enabled, block.velora.type = False, "NONE"
    elif how == "delete":
        bpy.ops.object.delete()
        before["objects"] = []
    else:
        bpy.ops.velora.remove_settings()
    kit.go(3)
    assert fr.data_blocks() == before
    assert not any(obj.modifiers for obj in scene.objects)


def test_turned_off_it_is_a_plain_body_again():
    block = fr.fracture(fr.block())
    kit.go(5)
    block.velora.fracture.enabled = False
    assert kit.position(block, 10)[2] < -0.3
    assert not block.modifiers
    assert not stored_pieces.holders()


def test_editing_the_mesh_or_the_scale_cuts_again_and_moving_does_not(no_cutting):
    block = fr.fracture(fr.block())
    for vertex in block.data.vertices:
        vertex.co.z *= 2
    assert fr.pieces(block).volumes.sum() == pytest.approx(2)
    block.scale.x = 3
    assert fr.pieces(block).volumes.sum() == pytest.approx(6)
    no_cutting()
    block.location, block.rotation_euler, block.name = (4, 5, 6), (0.1, 0.7, 2), "Renamed"
    block.velora.glue_strength, block.velora.fracture.chunks = 5, 3
    mesh = fr.shown(block, 1.01)
    assert (mesh.points.min(axis=0) + mesh.points.max(axis=0)) / 2 == pytest.approx(
        (4, 5, 6), abs=0.01
    )


def test_moving_an_object_together_with_its_focus_does_not_cut_again(no_cutting):
    block, focus = fr.block(), kit.empty("Focus", (0.3, 0.2, 0.1))
    focus.parent = block
    holder = fr.holder(fr.fracture(block, focus="OBJECT", focus_object=focus))
    no_cutting()
    block.location, block.rotation_euler = (40, 50, 60), (0.1, 0.7, 2)
    assert fr.holder(block) == holder


def test_an_edit_of_the_uvs_reaches_the_pieces():
    block = fr.block()
    block.data.uv_layers.new(name="UVMap")
    fr.shown(fr.fracture(block), 2)
    block.data.uv_layers[0].data.foreach_set("uv", [0.25] * 48)
    block.data.update()
    mesh = fr.shown(block, 3)
    assert fr.values(mesh, "UVMap")[
        np.repeat(fr.values(mesh, "velora_inside") == 0, 3)
    ] == pytest.approx(0.25)


@pytest.mark.parametrize("linked", [False, True])
def test_a_duplicate_shares_the_pieces_until_it_differs(linked):
    block = fr.fracture(fr.block(), pieces=5, chips=0)
    kit.go(4)
    bpy.ops.object.duplicate(linked=linked)
    copy = bpy.context.object
    copy.location.x = 5
    assert fr.holder(copy) == fr.holder(block)
    assert fr.shown(copy, 6).points == pytest.approx(
        fr.shown(block).points + np.array([5, 0, 0]), abs=1e-3
    )
    copy.velora.fracture.inner_material = bpy.data.materials.new("Inside")
    assert [fr.holder(obj).data.materials[-1] is None for obj in (block, copy)] == [True, False]
    copy.velora.fracture.pieces = 7
    assert (count_shown(block), count_shown(copy)) == (5, 7)


def test_a_saved_file_opens_with_its_pieces(tmp_path, no_cutting):
    before = fr.shown(fr.struck_pillar(), 8).points
    kit.save(tmp_path / "shot.blend")
    no_cutting()
    scene = kit.reopen(tmp_path / "shot.blend")
    assert np.array_equal(fr.shown(scene.objects["Pillar"], 8).points, before)


def test_an_appended_object_brings_its_pieces(tmp_path, no_cutting):
    count = count_shown(fr.fracture(fr.block()))
    kit.save(tmp_path / "asset.blend")
    bpy.ops.wm.read_homefile(use_empty=True)
    no_cutting()
    bpy.ops.wm.append(directory=str(tmp_path / "asset.blend" / "Object"), filename="Block")
    assert count_shown(bpy.context.scene.objects["Block"], 4) == count
    assert bpy.context.scene.objects.keys() == ["Block"]


def test_another_blenders_rounding_does_not_cut_again_but_an_edit_does():
    block = fr.fracture(fr.block())
    holder = fr.holder(block)
    holder["velora_notes"] = json.dumps(stored_pieces.notes_of(holder) | {"blender": [4, 1, 0]})
    block.data.vertices[0].co.x += 1e-6
    assert fr.holder(block) == holder
    block.data.vertices[0].co.x -= 0.001
    assert fr.pieces(block).volumes.sum() > 1.0001


def test_damaged_pieces_are_cut_again():
    block = fr.fracture(fr.block())
    fr.holder(block)["velora_pieces"] = b"nonsense"
    block.location.z = 1
    assert fr.pieces(block).volumes.sum() == pytest.approx(1)


def test_undo_and_redo_go_through_every_state():
    def state():
        block = bpy.data.objects["Block"]
        if not block.velora.fracture.enabled:
            return len(fr.shown(block, 2).points), None
        return count_shown(block), getattr(fr.holder(block).data.materials[-1], "name", None)

    fr.select(fr.block())
    steps = [
        lambda block: None,
        lambda block: fr.fracture(block, pieces=5, chips=0),
        lambda block: setattr(block.velora.fracture, "pieces", 7),
        lambda block: setattr(
            block.velora.fracture, "inner_material", bpy.data.materials.new("In")
        ),
        lambda block: bpy.ops.velora.bake(),
        lambda block: setattr(
            block.velora.fracture, "inner_material", bpy.data.materials.new("New")
        ),
    ]
    bpy.context.scene.frame_end = 3
    states = []
    bpy.ops.ed.undo_push()
    for step in steps:
        step(bpy.data.objects["Block"])
        bpy.ops.ed.undo_push()
        states.append(state())  # as in a window, the preview catches up after the step is stored
    assert states == [(8, None), (5, None), (7, None), (7, "In"), (7, "In"), (7, "New")]
    for wanted in states[-2::-1]:
        bpy.ops.ed.undo()
        assert state() == wanted
    for wanted in states[1:]:
        bpy.ops.ed.redo()
        assert state() == wanted


def test_a_new_material_shows_in_a_bake_and_does_not_outdate_it(scene):
    pillar = fr.struck_pillar()
    bpy.ops.velora.bake()
    pillar.data.materials.append(bpy.data.materials.new("Outside"))
    pillar.velora.fracture.inner_material = bpy.data.materials.new("Inside")
    assert not scene.velora.problems
    kit.go(8)
    shown = pillar.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    assert [each.name for each in shown.materials] == ["Outside", "Inside"]
    pillar.velora.fracture.seed += 1
    assert scene.velora.is_bake_stale


def test_a_stale_bake_keeps_the_pieces_that_it_was_made_with(tmp_path):
    pillar = fr.struck_pillar()
    bpy.ops.velora.bake()
    before = fr.shown(pillar, 8).points
    pillar.velora.fracture.pieces = 5
    bpy.ops.velora.export_world(filepath=str(tmp_path / "level.json"))
    assert np.array_equal(fr.shown(pillar, 8).points, before)


def test_the_overlay_outlines_the_cracks_on_the_surface():
    wall = fr.block((0.4, 0.1, 0.1))
    fr.fracture(
        wall, "BRICKS", use_brick_size=True, brick_length=0.2, brick_height=0.1, split_bricks=0
    )
    lines = crack_lines(fr.holder(wall))
    assert lines[..., 0] == pytest.approx(0, abs=1e-6)
    assert np.linalg.norm(lines[:, 0] - lines[:, 1], axis=1).sum() == pytest.approx(2 * 0.4)


@pytest.mark.parametrize("roughness", [0, 0.7])
def test_pieces_as_objects_stand_glued_where_the_object_was(scene, roughness):
    pillar = fr.pillar(roughness=roughness)
    pillar.rotation_euler.z, pillar.scale.x = 0.5, -1.5
    pillar.velora.use_mass, pillar.velora.mass = True, 900
    before = fr.shown(pillar, 1).points
    kit.go(5)
    made = fr.to_objects(pillar)
    assert "Pillar" not in bpy.data.objects
    assert not stored_pieces.holders()
    assert sum(obj.velora.mass for obj in made) == pytest.approx(900)
    kit.go(12)
    after = np.concatenate([kit.world_points(obj) for obj in made])
    assert after.min(axis=0) == pytest.approx(before.min(axis=0), abs=2e-3)
    assert after.max(axis=0) == pytest.approx(before.max(axis=0), abs=2e-3)
    assert not scene.velora.problems


def test_pieces_as_objects_keep_the_animation_and_the_joints(scene):
    scene.use_gravity, block = False, fr.fracture(fr.block(), pieces=4)
    kit.key(block, "location", {1: (0, 0, 0), 11: (5, 0, 0)})
    block.velora.use_release, block.velora.release_frame = True, 9
    joint = kit.empty("Joint", (0.5, 0.5, 0.5)).velora.joint
    joint.type, joint.body, joint.enabled = "BALL", block, False
    made = fr.to_objects(block)
    kit.go(5)
    points = np.concatenate([kit.world_points(obj) for obj in made])
    assert points.min(axis=0) == pytest.approx((1.5, -0.5, -0.5), abs=1e-4)
    assert joint.body in made
    assert block.hide_render
