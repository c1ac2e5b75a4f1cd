"""The live preview: a pose is a pure function of time, and never an outdated one."""

import bpy
import numpy as np
import pytest

from velora_addon._playback.session import session_of

from ..support import kit


def paddle_scene(type="KINEMATIC"):
    kit.floor()
    paddle = kit.box("Paddle", size=(0.2, 4, 1), type=type)
    kit.key(paddle, "location", {1: (-2, 0, 0.5), 25: (3, 0, 0.5)})
    kit.box("Crate", (0, 0, 0.5))
    kit.tumbler(location=(0, 1, 3))


def test_a_change_of_gravity_shows_at_once(scene):  # B1
    cube = kit.box()
    assert kit.position(cube, 25)[2] == pytest.approx(-4.905, abs=0.012)
    scene.gravity.z = -1.62
    assert kit.position(cube, 25)[2] == pytest.approx(-0.81, abs=0.002)


def test_the_whole_frame_range_is_simulated(scene):  # B2
    cube = kit.box()
    kit.go(100)
    scene.frame_end = 400
    speed = 24 * (kit.position(cube, 399)[2] - kit.position(cube, 400)[2])
    assert speed == pytest.approx(9.81 * 398.5 / 24, rel=1e-3)


@pytest.mark.parametrize("type", ["KINEMATIC", "STATIC"])
def test_a_jump_gives_the_same_poses_as_playing_through(type):  # B3
    paddle_scene(type)
    jumped = kit.matrices([25])
    assert kit.position(bpy.data.objects["Crate"])[0] > 3.59
    bpy.ops.wm.read_homefile(use_empty=True)
    paddle_scene(type)
    assert np.array_equal(kit.matrices(range(1, 26))[-1:], jumped)


def test_a_disabled_collider_still_follows_its_keys():
    paddle_scene()
    shown = kit.matrices([25], ["Crate", "Tumbler"])
    bpy.data.objects["Paddle"].hide_viewport = True
    bpy.ops.velora.refresh()
    assert np.array_equal(kit.matrices([25], ["Crate", "Tumbler"]), shown)


def test_subframes_lie_on_the_motion():
    cube = kit.box(initial_velocity=(24, 0, 0))
    for frame in (7.5, 3.13, 1.01):
        assert kit.position(cube, frame)[0] == pytest.approx(frame - 1, abs=1e-4)
    assert kit.position(cube, 0)[0] == 0


def test_turning_the_preview_off_puts_bodies_back(scene):
    cube = kit.box()
    kit.go(20)
    scene.velora.use_preview = False
    assert kit.position(cube, 21)[2] == 0


def raise_mesh(floor):
    for vertex in floor.data.vertices:
        vertex.co.z += 1


def raise_in_edit_mode(floor):
    bpy.context.view_layer.objects.active = floor
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.transform.translate(value=(0, 0, 1))


def raise_key(floor):
    kit.curves(floor.parent)[2].keyframe_points[0].co.y = 1


def raise_in_nodes(floor):
    floor.modifiers["Nodes"].node_group.nodes["Move"].inputs["Translation"].default_value[2] = 1


def replace_floor(floor):
    bpy.data.objects.remove(floor)
    kit.floor().location.z = 1


EDITS = {
    "location": lambda floor: setattr(floor, "location", (0, 0, 1)),
    "delta": lambda floor: setattr(floor, "delta_location", (0, 0, 1)),
    "parent": lambda floor: setattr(floor.parent, "delta_location", (0, 0, 1)),
    "modifier": lambda floor: setattr(floor.modifiers["Displace"], "strength", 1),
    "new body": lambda floor: kit.box("Table", (0, 0, 0.5), (4, 4, 1), "STATIC"),
    "mesh": raise_mesh,
    "edit mode": raise_in_edit_mode,
    "key": raise_key,
    "nodes": raise_in_nodes,
    "replacement": replace_floor,
}


def editable_floor():
    floor = kit.floor()
    floor.parent = kit.empty()
    kit.key(floor.parent, "location", {1: (0, 0, 0)})
    displace = floor.modifiers.new("Displace", "DISPLACE")
    displace.direction, displace.mid_level, displace.strength = "Z", 0, 0
    tree = floor.modifiers.new("Nodes", "NODES").node_group = bpy.data.node_groups.new(
        "Nodes", "GeometryNodeTree"
    )
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    start, move, end = map(
        tree.nodes.new, ("NodeGroupInput", "GeometryNodeTransform", "NodeGroupOutput")
    )
    move.name = "Move"
    tree.links.new(start.outputs[0], move.inputs[0])
    tree.links.new(move.outputs[0], end.inputs[0])
    return floor


@pytest.mark.parametrize("is_flushed", [False, True], ids=["script", "interface"])
@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_in_mid_simulation_is_followed(edit, is_flushed):
    floor, cube = editable_floor(), kit.box("Cube", (0, 0, 3))
    assert kit.position(cube, 60)[2] == pytest.approx(0.5, abs=1e-3)
    EDITS[edit](floor)
    if is_flushed:
        bpy.context.view_layer.update()
    assert kit.position(cube, 60)[2] == pytest.approx(1.5, abs=1e-3)


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_makes_a_bake_stale(scene, edit):
    scene.frame_end = 5
    floor = editable_floor()
    kit.box("Cube", (0, 0, 3))
    bpy.ops.velora.bake()
    assert not scene.velora.is_bake_stale
    EDITS[edit](floor)
    assert scene.velora.is_bake_stale
    assert "changed since it was baked" in scene.velora.problems[0].cause


def test_an_edit_of_a_disabled_objects_mesh_is_followed():
    floor, cube = kit.floor(), kit.box("Cube", (0, 0, 3))
    floor.hide_viewport = True
    kit.go(60)
    raise_mesh(floor)
    assert kit.position(cube, 60)[2] == pytest.approx(1.5, abs=1e-3)


@pytest.mark.parametrize("edit", ["parent", "key", "nodes"])
def test_an_edit_of_what_a_disabled_object_depends_on_is_followed(edit):
    floor, cube = editable_floor(), kit.box("Cube", (0, 0, 3))
    floor.hide_viewport = floor.parent.hide_viewport = True
    kit.go(60)
    EDITS[edit](floor)
    assert kit.position(cube, 60)[2] == pytest.approx(1.5, abs=1e-3)


def test_painting_the_weights_that_a_modifier_uses_is_followed():
    floor, cube = kit.floor(), kit.box("Cube", (0, 0, 3))
    group = floor.vertex_groups.new(name="Hills")
    group.add(range(4), 0.2, "REPLACE")
    displace = floor.modifiers.new("Displace", "DISPLACE")
    displace.vertex_group, displace.mid_level = "Hills", 0
    assert kit.position(cube, 60)[2] == pytest.approx(0.7, abs=1e-3)
    group.add(range(4), 1, "REPLACE")
    assert kit.position(cube, 60)[2] == pytest.approx(1.5, abs=1e-3)


def test_creasing_a_subdivided_mesh_is_followed():
    kit.floor()
    cube = kit.box("Cube", (0, 0, 1))
    cube.modifiers.new("Subdivision", "SUBSURF").levels = 2
    assert kit.position(cube, 30)[2] < 0.45
    bpy.context.view_layer.objects.active = cube
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.transform.edge_crease(value=1)
    assert kit.position(cube, 30)[2] == pytest.approx(0.5, abs=1e-3)


@pytest.mark.parametrize(("modifier", "is_read"), [("SUBSURF", False), ("NODES", True)])
def test_attributes_outdate_a_bake_only_where_they_can_be_read(scene, tmp_path, modifier, is_read):
    scene.frame_end = 2
    cube = kit.box()
    cube.modifiers.new("Modifier", modifier)
    cube.vertex_groups.new().add([0, 3], 0.5, "REPLACE")
    cube.data.uv_layers.new()
    cube.data.attributes.new("crease_edge", "FLOAT", "EDGE").data[0].value = 1
    cube.data.attributes.new("Paint", "FLOAT", "POINT")
    bpy.context.view_layer.objects.active = cube
    bpy.ops.velora.bake()
    for mode in ("EDIT", "OBJECT"):
        bpy.ops.object.mode_set(mode=mode)
        assert not scene.velora.is_bake_stale
    kit.save(tmp_path / "shot.blend")
    scene = kit.reopen(tmp_path / "shot.blend")
    assert not scene.velora.is_bake_stale
    scene.objects["Box"].data.attributes["Paint"].data[0].value = 1
    assert scene.velora.is_bake_stale == is_read


def test_settings_that_share_a_name_with_a_nodes_looks_still_count(scene):
    scene.frame_end = 2
    floor = editable_floor()
    wave = floor.modifiers.new("Wave", "WAVE")
    ramp = bpy.data.node_groups["Nodes"].nodes.new("ShaderNodeValToRGB")
    kit.box("Cube", (0, 0, 3))
    for owner, name, value, matters in (
        (wave, "height", 2, True),
        (ramp.color_ramp.elements[0], "color", (1, 0, 0, 1), True),
        (ramp, "color", (1, 0, 0), False),
        (ramp, "width", 300, False),
    ):
        bpy.ops.velora.bake()
        setattr(owner, name, value)
        assert scene.velora.is_bake_stale == matters


def test_a_body_that_takes_another_objects_place_in_an_idle_scene_is_noticed(scene):
    marker, cube = kit.empty(), kit.box()
    scene.collection.objects.unlink(cube)
    kit.go(2)
    bpy.data.objects.remove(marker)
    scene.collection.objects.link(cube)
    assert kit.position(cube, 25)[2] == pytest.approx(-4.905, abs=0.012)


@pytest.mark.parametrize(
    "look", [lambda: bpy.ops.velora.refresh(), lambda: bpy.context.scene.velora.problems]
)
def test_a_script_that_has_the_scene_read_again_sees_the_new_pose(scene, look):
    cube = kit.box()
    kit.go(25)
    scene.gravity.z = -1.62
    look()
    assert kit.position(cube)[2] == pytest.approx(-0.81, abs=0.002)


@pytest.mark.parametrize("event", ["frame_change_pre", "frame_change_post"])
@pytest.mark.parametrize("is_first", [False, True])
def test_the_users_handlers_see_only_their_own_scene_and_frame(scene, event, is_first):
    paddle_scene()
    seen, handlers = [], getattr(bpy.app.handlers, event)
    handlers.insert(
        0 if is_first else len(handlers), lambda scene, _: seen.append((scene, scene.frame_current))
    )
    before = list(handlers)
    assert kit.position(bpy.data.objects["Crate"], 25)[0] > 3.59
    bpy.ops.velora.bake()
    assert seen == [(scene, 25)] * 2
    assert handlers == before


def test_what_does_not_matter_keeps_the_simulation(scene):
    paddle_scene()
    editable_floor().location.z = -5
    kit.go(10)
    rig = session_of(scene).preview
    crate = bpy.data.objects["Crate"]
    crate.select_set(True)
    crate.data.materials.append(bpy.data.materials.new("Paint"))
    kit.box("Bystander", type="NONE").location.x = 4
    bpy.data.node_groups["Nodes"].nodes["Move"].location.x = 300
    for frame in (11, 3, 1, 40):
        bpy.context.view_layer.update()
        kit.go(frame)
    assert session_of(scene).preview is rig


def test_a_body_that_loses_its_type_returns_to_rest():
    cube, other = kit.box(), kit.box("Other", (3, 0, 0))
    for obj in (cube, other):
        kit.go(20)
        assert obj.matrix_world.translation.z < -1
        obj.velora.type = "NONE"
        assert kit.position(obj, 21)[2] == 0


def test_a_scene_that_was_idle_notices_its_first_body():
    cube = kit.box(type="NONE")
    kit.go(5)
    cube.velora.type = "DYNAMIC"
    assert kit.position(cube, 25)[2] < -4


def test_each_scene_has_its_own_simulation(scene):
    cube = kit.box()
    moon = bpy.data.scenes.new("Moon")
    moon.gravity.z = -1.62
    moon.collection.objects.link(cube)
    for _ in range(2):
        scene.frame_set(25)
        assert cube.matrix_world.translation.z == pytest.approx(-4.905, abs=0.012)
        moon.frame_set(25)
        shown = cube.evaluated_get(moon.view_layers[0].depsgraph)
        assert shown.matrix_world.translation.z == pytest.approx(-0.81, abs=0.002)


@pytest.mark.parametrize("has_keyed_deltas", [False, True])
def test_a_render_shows_the_live_pose_with_the_blur_of_keys(scene, tmp_path, has_keyed_deltas):
    scene.use_gravity, scene.frame_end, scene.render.use_motion_blur = False, 4, True
    kit.set_up_render()
    cube = kit.box("Cube", (-4, 0, 0), initial_velocity=(48, 0, 0))
    if has_keyed_deltas:
        kit.key(cube, "delta_location", {1: (0, 0, 0)})
    scene.render.filepath = str(tmp_path / "live#")
    bpy.ops.render.render(animation=True)

    cube.velora.type = "NONE"
    kit.key(cube, "location", {1: (-4, 0, 0), 6: (6, 0, 0)})
    scene.render.filepath = str(tmp_path / "keyed#")
    bpy.ops.render.render(animation=True)
    for frame in range(1, 5):
        live, keyed = (kit.coverage(tmp_path / f"{name}{frame}.png") for name in ("live", "keyed"))
        assert keyed.sum() > 8
        assert live == pytest.approx(keyed, abs=0.01)


@pytest.mark.parametrize("has_keyed_deltas", [False, True])
def test_a_render_follows_a_bodys_keys_whatever_frame_the_viewport_is_at(
    scene, tmp_path, has_keyed_deltas
):
    scene.use_gravity, scene.frame_end, scene.frame_step = False, 7, 3
    thrown = kit.box(use_release=True, release_frame=3)
    kit.key(thrown, "location", {1: (-4, 0, 0), 9: (4, 0, 0)})
    if has_keyed_deltas:
        kit.key(thrown, "delta_location", {1: (0, 0, 0), 9: (0, 0, 1)})
    kit.set_up_render()
    kit.go(6)
    scene.render.filepath = str(tmp_path / "live#")
    bpy.ops.render.render(animation=True)
    for frame in (1, 4, 7):
        columns = kit.coverage(tmp_path / f"live{frame}.png").sum(axis=0)
        x = np.average(np.arange(32) - 15.5, weights=columns) / 3.2
        assert x == pytest.approx(frame - 5, abs=0.05)
    assert kit.position(thrown)[0] == pytest.approx(1, abs=1e-3)
