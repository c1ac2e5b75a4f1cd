"""Each kind of object works as it is, or has a problem that one click fixes."""

import math

import bmesh
import bpy
import numpy as np
import pytest

from velora_addon._playback.session import session_of
from velora_core import load_world

from ..support import kit
from ..support.playing import feet, hold, start
from ..support.scattering import drawn, prop, scatter


def track():
    return session_of(bpy.context.scene).preview.cache


def fix(cause):
    problems = bpy.context.scene.velora.problems
    (index,) = [index for index, each in enumerate(problems) if cause in each.cause]
    assert bpy.ops.velora.fix_problem(index=index) == {"FINISHED"}
    assert not any(cause in each.cause for each in bpy.context.scene.velora.problems)


def level(tmp_path):
    bpy.ops.velora.export_world(filepath=str(tmp_path / "level.json"))
    return load_world(tmp_path / "level.json")


def child(parent, *arguments, type="NONE", **settings):
    obj = kit.box("Part", *arguments, type=type, **settings)
    obj.parent = parent
    return obj


def table(**settings):
    top = kit.box("Table", (0, 0, 1.5), (2, 2, 0.2), shape="COMPOUND", **settings)
    return top, [child(top, (x, 0, -0.55), (0.2, 2, 0.9)) for x in (-0.9, 0.9)]


@pytest.mark.parametrize("scale", [(1, 1, 1), (-2, 1, 0.5)])
def test_a_compound_stands_on_its_children_and_weighs_them(scene, tmp_path, scale):
    kit.floor()
    top, _ = table()
    top.scale = scale
    under = kit.box("Under", (0, 0, 0.1), 0.2)
    assert kit.position(top, 48) == pytest.approx((0, 0, scale[2]), abs=0.002)
    assert kit.position(under)[2] == pytest.approx(0.1, abs=0.001)
    assert track().masses[top.session_uid] == pytest.approx(1520, rel=1e-5)
    assert scene.velora.problems == []
    world = level(tmp_path)
    assert len(world.bodies) == 3
    hit = world.raycast_first((9, 1.5 - 0.6 * scale[2], 0), (-1, 0, 0))
    assert (hit.body.name, hit.point.x) == ("Table", pytest.approx(abs(scale[0]), abs=1e-5))


def test_editing_adding_and_removing_a_part_is_noticed():
    kit.floor()
    top, legs = table()
    assert kit.position(top, 48)[2] == pytest.approx(1, abs=0.002)
    for leg in legs:
        leg.location.z -= 0.2
    assert kit.position(top, 48)[2] == pytest.approx(1.2, abs=0.002)
    foot = child(legs[0], (0.9, 0, -0.5), (2, 2, 0.2))
    assert kit.position(top, 48)[2] == pytest.approx(1.35, abs=0.002)
    bpy.data.objects.remove(foot)
    assert kit.position(top, 48)[2] == pytest.approx(1.2, abs=0.002)


def test_an_empty_can_be_a_compound_whose_parts_have_their_own_shapes(scene):
    kit.floor()
    holder = kit.add("Holder", None, (0, 0, 2), shape="COMPOUND")
    child(holder, shape="SPHERE").hide_viewport = True
    bowl = kit.add("Bin", kit.without_top(kit.box_mesh(1)), (0, 0, 1.5), "STATIC")
    bowl.parent = holder
    loose = child(holder, (5, 0, 0), type="DYNAMIC")
    kit.go(2)
    sheet = track().masses[holder.session_uid] - 1000 * math.pi / 6
    assert 10 < sheet < 100
    assert kit.position(loose, 60)[2] == pytest.approx(0.5, abs=0.002)
    assert scene.velora.problems == []


def test_one_click_makes_a_carried_child_a_part():
    kit.floor()
    top, legs = table()
    top.velora.shape = "AUTO"
    for leg in legs:
        leg.velora.type = "STATIC"
    assert kit.position(top, 48)[2] == pytest.approx(0.1, abs=0.002)
    fix("being carried")
    assert kit.position(top, 48)[2] == pytest.approx(1, abs=0.002)


def test_a_moving_part_of_a_dynamic_compound_is_reported():
    _, legs = table()
    kit.key(legs[0], "location", {1: (1, 0, 0), 9: (2, 0, 0)})
    assert "parts move" in kit.problems_of("Table")[0].cause


def test_a_compound_trigger_is_lit_by_any_part():
    kit.floor()
    gate = kit.box("Gate", (0, 9, 1), type="TRIGGER", shape="COMPOUND")
    child(gate, (0, -7, 0), (1, 2, 1))
    child(gate, (0, -5.5, 0), (1, 2, 1))
    run = start()
    assert run.game.triggers.around_player() == []
    hold(run, 1.1, forward=1)
    assert 3.4 < feet(run)[1] < 4.5
    assert run.game.triggers.around_player() == ["Gate"]
    run.stop()


@pytest.mark.parametrize("is_child", [True, False])
def test_a_proxy_collides_in_the_bodys_place(scene, tmp_path, is_child):
    kit.floor()
    proxy = kit.box("Proxy", (0, 0, -0.25), 2, "NONE")
    proxy.hide_viewport = is_child
    statue = kit.ball("Statue", (0, 0, 3), 0.1, proxy=proxy)
    proxy.parent = statue if is_child else None
    assert kit.position(statue, 48)[2] == pytest.approx(1 + 0.25 * is_child, abs=0.002)
    assert track().masses[statue.session_uid] == pytest.approx(8000)
    assert {body.name for body in level(tmp_path).bodies} == {"Floor", "Statue"}
    proxy.data.vertices.foreach_set("co", np.ravel([v.co / 2 for v in proxy.data.vertices]))
    proxy.data.update()
    assert kit.position(statue, 48)[2] == pytest.approx(0.5 + 0.25 * is_child, abs=0.002)


def test_a_proxy_without_a_mesh_is_reported():
    crate = kit.box(proxy=kit.empty())
    fix("proxy has no mesh")
    assert kit.position(crate, 25)[2] == pytest.approx(-4.905, abs=0.012)


@pytest.mark.parametrize("scale", [(1, 1, 1), (2, -1, 1)])
@pytest.mark.parametrize("is_grid", [True, False])
def test_a_heightfield_has_the_surface_of_its_mesh(scene, tmp_path, is_grid, scale):
    mesh = kit.made(bmesh.ops.create_grid, x_segments=8, y_segments=5, size=4)
    for vertex in mesh.vertices:
        if not is_grid and max(map(abs, vertex.co)) < 3.9:
            vertex.co.x += 0.2 * math.sin(7 * vertex.index)
        vertex.co.z = 1 + 0.1 * vertex.co.x + 0.2 * vertex.co.y
    ground = kit.add("Ground", mesh, (1, 0, 0), "STATIC", shape="HEIGHTFIELD", friction=2)
    ground.scale = scale
    normal = np.array([-0.1 / scale[0], -0.2 / scale[1], 1])
    crate = kit.box("Crate", (2, 1, 1.7), 0.2)
    height = (kit.position(crate, 60) - (1, 0, 1)) @ normal / np.linalg.norm(normal)
    assert height == pytest.approx(0.1, abs=0.001)
    assert (track().shapes[ground.session_uid], scene.velora.problems) == ("HEIGHTFIELD", [])
    hit = level(tmp_path).raycast_first((0, 9, 2), (0, -1, 0))
    assert hit.point.y == pytest.approx(1 + normal[0] + 2 * normal[1], abs=1e-4)
    assert (hit.collider.heights.shape == (6, 9)) == is_grid


def test_curves_and_text_are_bodies_and_scenery(scene):
    kit.floor()
    bpy.ops.curve.primitive_bezier_circle_add(location=(5, 0, 1))
    ring = bpy.context.object
    ring.data.bevel_depth, ring.velora.type = 0.2, "DYNAMIC"
    through = kit.ball("Ball", (5, 0, 3), 0.2)
    assert kit.position(ring, 60)[2] == pytest.approx(0.2, abs=0.01)
    assert kit.position(through)[2] == pytest.approx(0.2, abs=0.002)
    assert scene.velora.problems == []
    bpy.ops.object.text_add()
    text = bpy.context.object.data
    text.body, text.size, text.extrude, text.align_x, text.align_y = "I", 30, 1, "CENTER", "CENTER"
    run = start(at=(0, 0, 2))
    hold(run, 1)
    assert feet(run)[2] == pytest.approx(1, abs=0.03)
    run.stop()


def test_instances_are_pushed_shown_and_recorded_in_play_mode(scene):
    kit.floor()
    obj = scatter([(0, 1.5, 0.4)], prop(kit.box_mesh(0.8)), use_mass=True, mass=5)
    scatter([(0, 5, 1)], prop(kit.box_mesh((9, 1, 2))), "Wall", "NONE")
    bpy.ops.velora.bake()
    for record in (False, True):
        run = start(record=record)
        hold(run, 2, forward=1)
        assert drawn()[0, 1, 3] == pytest.approx(4.1, abs=0.02)
        run.stop()
        assert drawn(frame=48)[0, 1, 3] == pytest.approx(4.1 if record else 1.5, abs=0.02)
        assert len(obj.modifiers) == 2


def test_a_fix_is_kept_with_a_bake_and_is_one_undo_step(scene, tmp_path):
    kit.box(shape="MESH")
    bpy.ops.velora.bake()
    kit.save(tmp_path / "shot.blend")
    assert kit.reopen(tmp_path / "shot.blend").velora.problems[0].remedy == "AUTO_SHAPE"
    bpy.ops.ed.undo_push()
    bpy.ops.velora.fix_problem("EXEC_DEFAULT", True, index=0)
    assert bpy.data.objects["Box"].velora.shape == "AUTO"
    bpy.ops.ed.undo()
    assert bpy.data.objects["Box"].velora.shape == "MESH"


def test_gravity_that_the_unit_scale_has_changed_is_reported_and_put_right(scene):
    scene.unit_settings.scale_length = 0.01
    box = kit.box(size=10)
    fix("gravity is 0.0981 m/s²")
    assert kit.position(box, 25)[2] == pytest.approx(-490.5, rel=0.005)


def test_a_fix_that_does_not_exist_is_refused():
    kit.box(density=0)
    with pytest.raises(RuntimeError, match="no one-click fix"):
        bpy.ops.velora.fix_problem(index=0)
    with pytest.raises(RuntimeError, match="no problem number 5"):
        bpy.ops.velora.fix_problem(index=5)


def test_bodies_and_instances_in_an_excluded_collection_take_part(scene):
    hidden = bpy.data.collections.new("Hidden")
    scene.collection.children.link(hidden)
    for obj in (kit.floor(), scatter([(0, 0, 0.5)], prop(kit.box_mesh(1)))):
        scene.collection.objects.unlink(obj)
        hidden.objects.link(obj)
    bpy.context.view_layer.layer_collection.children["Hidden"].exclude = True
    assert kit.position(kit.box(location=(0, 0, 2)), 48)[2] == pytest.approx(1.5, abs=0.002)


@pytest.mark.parametrize("how", ["object", "collection"])
def test_one_click_overrides_linked_bodies_so_that_their_bake_is_saved(tmp_path, how):
    home = bpy.data.collections.new("Props")
    for obj in (kit.box(location=(0, 0, 2)), scatter([(3, 0, 2)], prop(kit.box_mesh(1)))):
        home.objects.link(obj)
    bpy.data.libraries.write(str(tmp_path / "props.blend"), {home}, fake_user=True)
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "props.blend"), link=True) as (_, wanted):
        wanted.collections = ["Props"]
    root = bpy.context.scene.collection
    if how == "collection":
        root.children.link(wanted.collections[0])
    for obj in wanted.collections[0].objects if how == "object" else ():
        root.objects.link(obj)
    kit.floor()
    assert kit.position(bpy.context.scene.objects["Box"], 48)[2] == pytest.approx(0.5, abs=0.002)
    while bpy.context.scene.velora.problems:
        fix(bpy.context.scene.velora.problems[0].cause)
    bpy.ops.velora.bake()
    kit.save(tmp_path / "shot.blend")
    with kit.addon_absent():
        objects = kit.reopen(tmp_path / "shot.blend").objects
        assert sorted(objects.keys()) == ["Box", "Floor", "Scatter"]
        assert kit.position(objects["Box"], 48)[2] == pytest.approx(0.5, abs=0.002)
        assert drawn()[0, 2, 3] == pytest.approx(0.5, abs=0.002)


def test_unit_scale_weighs_compounds_and_instances_in_real_units(scene, tmp_path):
    scene.unit_settings.scale_length = 0.01
    table()
    scatter([(9, 0, 0)], prop(kit.box_mesh(10)))
    masses = {body.name: body.mass for body in level(tmp_path).bodies}
    assert masses == pytest.approx({"Table": 1520e-6, "Scatter[0]": 1}, rel=1e-5)


def test_an_instancer_in_two_scenes_shows_the_simulation_of_each(scene):
    obj = scatter([(0, 0, 0)], prop())
    moon = bpy.data.scenes.new("Moon")
    moon.gravity.z = -1.62
    moon.collection.objects.link(obj)
    for _ in range(2):
        for each in (scene, moon):
            bpy.context.window.scene = each
            assert drawn(frame=25)[0, 2, 3] == pytest.approx(each.gravity.z / 2, rel=0.003)


def test_one_click_brings_in_the_bodies_of_a_background_scene(scene):
    floor, crate = kit.floor(), kit.box(location=(0, 0, 2))
    scene.background_set = bpy.data.scenes.new("Set")
    scene.background_set.collection.objects.link(floor)
    scene.collection.objects.unlink(floor)
    fix("Background Scene")
    assert kit.position(crate, 48)[2] == pytest.approx(0.5, abs=0.002)


def test_an_unrelated_animated_object_is_not_evaluated_by_a_bake(scene):  # B6
    scene.frame_end, frames = 24, []
    kit.floor()
    for index in range(200):
        kit.box(location=(index % 20 - 10, index // 20, 1), size=0.5)
    kit.key(kit.box("Paddle", type="KINEMATIC"), "location", {1: (0, -3, 1), 24: (0, 3, 1)})
    bpy.app.driver_namespace["seen"] = lambda frame: frames.append(frame) or frame
    heavy = kit.ball("Heavy", type="NONE")
    heavy.modifiers.new("Dense", "SUBSURF").levels = 2
    driver = heavy.modifiers.new("Swell", "DISPLACE").driver_add("strength").driver
    driver.expression = "seen(frame)"
    kit.go(2)
    kit.go(1)
    assert frames[-2:] == [2, 1]
    frames.clear()
    bpy.ops.velora.bake()
    # Once at most, as Blender shows the frame that is on view again.
    assert frames in ([], [1])
