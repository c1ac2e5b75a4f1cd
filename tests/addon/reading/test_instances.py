"""Instances are bodies, and stay instances."""

import json

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from velora_addon._playback.session import session_of

from ..support import kit
from ..support.scattering import drawn, gathered, instancer, lattice, prop, scatter


def blocks():
    return [len(getattr(bpy.data, kind)) for kind in ("objects", "meshes", "node_groups", "scenes")]


def test_a_thousand_instances_land_on_a_floor_and_are_still_instances(scene):
    scene.frame_end = 36
    kit.floor()
    places = lattice((25, 20, 2), 0.5, (-6, -5, 0.5))
    obj = scatter(places, prop())
    assert drawn(frame=5)[:, 2, 3] == pytest.approx(places[:, 2] - 9.81 / 2 / 36, abs=0.003)
    for _ in ("live", "baked"):
        landed = drawn(frame=36)[:, :3, 3]
        assert landed == pytest.approx(places * (1, 1, 0.4) - (0, 0, 0.1), abs=0.005)
        assert not obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.polygons
        assert (len(scene.objects), scene.velora.problems) == (2, [])
        assert drawn(frame=1)[:, :3, 3] == pytest.approx(places, abs=1e-6)
        bpy.ops.velora.bake()


def test_they_move_like_objects_whatever_the_transforms_of_the_instancer(scene):
    scene.frame_end = 20
    motion = {"initial_velocity": (1, 0, 2), "initial_spin": (3, 5, 2), "layers": [False] * 32}
    mesh = kit.box_mesh((0.6, 0.4, 0.2), (0.3, 0, 0))
    obj = scatter(lattice((2, 2, 1), 3), prop(mesh), scale=(0.5, 2), **motion)
    obj.rotation_euler, obj.scale = (0.3, 0.5, 1), (1, -2, 1.5)
    kit.key(obj, "location", {1: (1, 2, 3), 20: (9, 0, 0)})
    starts = drawn(frame=1)
    twins = [kit.add("Twin", mesh.copy(), **motion) for _ in starts]
    for twin, start in zip(twins, starts, strict=True):
        twin.data.transform(Matrix(start.tolist()))
    for _ in ("live", "baked"):
        for frame in (17, 3):
            found = drawn(frame=frame)
            assert found == pytest.approx([kit.matrix(t) for t in twins] @ starts, abs=2e-4)
        bpy.ops.velora.bake()


def test_ids_set_by_the_users_nodes_do_not_mix_instances_up(scene):
    kit.floor()
    obj = scatter(lattice((3, 1, 1), 3, (0, 0, 2)), prop(kit.box_mesh(1)), scale=(0.3, 1.5))
    obj.data.attributes.new("id", "INT", "POINT").data.foreach_set("value", [70, 2, 70])
    for each in drawn(frame=120):
        assert each[2, 3] == pytest.approx(np.linalg.norm(each[:3, 0]) / 2, abs=0.002)


def test_a_bake_plays_and_renders_without_the_addon(scene, tmp_path):
    scene.frame_start, scene.frame_end = 11, 40
    kit.floor().location.z = -4
    scatter(lattice((4, 1, 1), 2, (-3, 0, 3.5)), prop(kit.box_mesh(1)), initial_spin=(0, 1, 0))
    kit.set_up_render()
    frames = (30, 11, 25.5, 40, 12, 2)
    live = [drawn(frame=frame) for frame in frames]

    def render(name):
        shot = bpy.context.scene
        kit.go(11)
        shot.frame_step, shot.render.filepath = 24, str(tmp_path / name)
        bpy.ops.render.render(animation=True)
        return [kit.coverage(tmp_path / f"{name}{frame:04}.png") for frame in (11, 35)]

    unbaked = render("live")
    heights = [np.average(np.arange(32) + 0.5, weights=a.sum(axis=1)) / 3.2 - 5 for a in unbaked]
    assert heights == pytest.approx([3.5, 3.5 - 9.81 / 2], abs=0.08)
    bpy.ops.velora.bake()
    kit.save(tmp_path / "shot.blend")
    with kit.addon_absent():
        kit.reopen(tmp_path / "shot.blend")
        for frame, expected in zip(frames, live, strict=True):
            assert drawn(frame=frame) == pytest.approx(expected, abs=1e-5)
        assert np.array(render("baked")) == pytest.approx(np.array(unbaked), abs=0.01)


def test_subframe_keys_follow_the_curve_between_frames(scene):
    scene.frame_end, scene.velora.use_subframe_keys = 10, True
    scatter([(0, 0, 0)], prop())
    twin = kit.box(location=(5, 0, 0))
    expected = kit.position(twin, 5.4)[2]
    bpy.ops.velora.bake()
    assert drawn(frame=5.4)[0, 2, 3] == pytest.approx(expected, abs=1e-5)


def test_nothing_is_left_behind_and_an_edit_is_noticed(scene):
    scene.frame_end = 25
    obj = scatter(lattice((2, 1, 1), 1), prop())
    before = blocks()
    assert drawn(frame=25)[0, 2, 3] == pytest.approx(1 - 4.905, abs=0.012)
    track = session_of(scene).preview.cache
    kit.go(10)
    assert session_of(scene).preview.cache is track
    bpy.ops.velora.bake()
    assert scene.velora.is_baked
    assert not scene.velora.is_bake_stale
    obj.data.vertices[0].co.z = 3
    assert scene.velora.is_bake_stale
    bpy.ops.velora.clear_bake()
    assert drawn(frame=25)[0, 2, 3] == pytest.approx(3 - 4.905, abs=0.012)
    obj.velora.type = "NONE"
    assert drawn(frame=24)[0, 2, 3] == 3
    assert (blocks(), obj.modifiers.keys()) == (before, ["Scatter"])


def test_a_saved_file_holds_them_at_rest(tmp_path):
    scatter([(0, 0, 1)], prop())
    fallen = drawn(frame=25)
    kit.save(tmp_path / "shot.blend")
    assert drawn() == pytest.approx(fallen)
    with kit.addon_absent():
        kit.reopen(tmp_path / "shot.blend")
        assert drawn(frame=25)[0, 2, 3] == 1
    kit.reopen(tmp_path / "shot.blend")
    assert drawn(frame=25) == pytest.approx(fallen)


def test_a_duplicate_and_a_removed_modifier_are_set_up_again(scene):
    obj = scatter([(0, 0, 1)], prop())
    kit.go(10)
    copy = obj.copy()
    copy.name, copy.location.x = "Copy", 5
    scene.collection.objects.link(copy)
    assert drawn("Copy", 25)[0, :3, 3] == pytest.approx((5, 0, -3.905), abs=0.012)
    obj.modifiers.remove(obj.modifiers[-1])
    assert drawn(frame=25)[0, :3, 3] == pytest.approx((0, 0, -3.905), abs=0.012)


def test_they_leave_a_moving_instancer_with_its_speed(scene):
    scene.use_gravity = False
    obj = scatter([(0, 0, 0), (0, 2, 0)], prop(), use_release=True, release_frame=11)
    kit.key(obj, "location", {1: (0, 0, 0), 11: (2, 0, 0)})
    assert drawn(frame=6)[:, 0, 3] == pytest.approx([1, 1], abs=1e-4)
    assert drawn(frame=21)[:, 0, 3] == pytest.approx([4, 4], rel=0.01)


def test_they_feel_force_fields_with_the_weight_of_their_object(scene):
    scene.use_gravity = False
    bpy.ops.object.effector_add(type="WIND")
    bpy.context.object.field.strength, bpy.context.object.field.flow = 4, 0
    scatter([(0, 0, 1), (2, 0, 1)], prop(), use_mass=True).velora.direction.field_weight = 0.5
    assert drawn(frame=25)[:, 2, 3] == pytest.approx([2, 2], abs=0.005)


@pytest.mark.parametrize("kind", ["curve", "hair curves"])
def test_other_kinds_of_object_can_scatter(kind):
    model = scatter([], prop(), "Model", "NONE")
    if kind == "curve":
        data = bpy.data.curves.new("Line", "CURVE")
        data.dimensions = "3D"
        data.splines.new("POLY").points.add(1)
        data.splines[0].points[1].co = (2, 0, 0, 1)
    else:
        data = bpy.data.hair_curves.new("Line")
        data.add_curves([2])
        data.attributes["position"].data.foreach_set("vector", (0, 0, 0, 2, 0, 0))
    nodes = kit.add("Scatter", data).modifiers.new("Scatter", "NODES")
    nodes.node_group = model.modifiers[0].node_group
    expected = np.array([(0, 0, -4.905), (2, 0, -4.905)])
    assert drawn(frame=25)[:, :3, 3] == pytest.approx(expected, abs=0.012)


def test_a_joint_on_separate_instances_is_reported():
    joint = kit.empty("Joint").velora.joint
    joint.type, joint.body = "BALL", scatter([(0, 0, 1)], prop())
    assert "separate bodies" in kit.problems_of("Joint")[0].cause


def test_an_object_with_faces_is_one_body_until_its_instances_are_separated(scene):
    obj = scatter([], prop(), keeps_mesh=True)
    obj.data = kit.box_mesh((2, 2, 0.5))
    assert kit.position(obj, 25)[2] == pytest.approx(-4.905, abs=0.012)
    assert session_of(scene).preview.cache.masses[obj.session_uid] == pytest.approx(2000 + 8 * 8)
    assert "one body" in scene.velora.problems[0].cause
    bpy.ops.velora.fix_problem(index=0)
    assert (kit.position(obj, 60)[2], obj.velora.instances) == (0, "SEPARATE")
    assert drawn()[:, 2, 3].min() < -5


@pytest.mark.parametrize("kind", ["nodes", "vertices", "hair", "collection", "hidden"])
def test_static_instances_are_solid(scene, tmp_path, kind):
    slab = prop(kit.box_mesh((4, 4, 1)))
    if kind == "collection":
        (kit_of_parts := bpy.data.collections.new("Kit")).objects.link(slab)
        instancer(kit_of_parts, location=(5, 0, 0), type="STATIC")
    else:
        obj = scatter([(5, 0, 0)], slab, type="STATIC")
        obj.hide_viewport = kind == "hidden"
    if kind == "vertices":
        obj.modifiers.clear()
        scene.collection.objects.link(slab)
        slab.parent, obj.instance_type = obj, "VERTS"
    elif kind == "hair":
        obj.modifiers.clear()
        obj.data, slab.data = kit.box_mesh(0.001, (5, 0, 0)), kit.box_mesh(1)
        hair = obj.modifiers.new("Hair", "PARTICLE_SYSTEM").particle_system.settings
        hair.type, hair.render_type, hair.instance_object, hair.count = "HAIR", "OBJECT", slab, 6
        hair.particle_size, hair.hair_length = 1, 1
    crate = kit.box("Crate", (5, 0, 1), 0.2)
    assert kit.position(crate, 30)[2] == pytest.approx(0.6, abs=0.002)
    assert scene.velora.problems == []
    slab.use_fake_user = True
    bpy.ops.velora.bake()
    kit.save(tmp_path / "shot.blend")
    reopened = kit.reopen(tmp_path / "shot.blend")
    assert not reopened.velora.is_bake_stale
    bpy.data.objects["Prop"].data.vertices[0].co.z += 1
    assert reopened.velora.is_bake_stale


def test_a_dynamic_collection_instance_is_one_body_with_the_mass_of_its_parts(scene):
    kit.floor()
    top = kit.box("Top", (10, 0, 1), (2, 2, 0.2), "NONE")
    legs = [kit.box("Leg", (10 + x, 0, 0.45), (0.2, 2, 0.9), "NONE") for x in (-0.9, 0.9)]
    table = gathered(top, *legs)
    table.instance_offset = (10, 0, 0)
    obj = instancer(table, location=(0, 0, 0.5), type="DYNAMIC")
    under = kit.box("Under", (0, 0, 0.2), 0.4)
    assert kit.position(obj, 48) == pytest.approx((0, 0, 0), abs=0.002)
    assert kit.position(under)[2] == pytest.approx(0.2, abs=0.001)
    assert session_of(scene).preview.cache.masses[obj.session_uid] == pytest.approx(1520, rel=1e-5)
    assert len(drawn("Instance")) == 3
    for leg in legs:
        leg.scale.z = 1.2
    assert kit.position(obj, 48)[2] == pytest.approx(0.09, abs=0.002)


def test_one_click_simulates_the_bodies_in_an_instanced_collection(scene):
    shelf = kit.box("Shelf", (0, 0, 0), (2, 2, 1), "STATIC")
    parts = shelf, kit.box("Crate", (0, 0, 2), 0.4), kit.box("Lamp", (0, 0, 4), type="NONE")
    collection = gathered(*parts)
    collection.instance_offset = (0, 1, 0)
    for name, x in (("A", 0), ("B", 5)):
        instancer(collection, name, (x, 0, 1)).rotation_euler.z = x
    kit.floor()
    before = drawn("B", 1)
    (problem,) = scene.velora.problems
    assert problem.objects == ("A", "B")
    bpy.ops.velora.fix_problem(index=0)
    after = drawn("B", 1)
    assert after[after[:, 2, 3].argsort()] == pytest.approx(before, abs=1e-5)
    for name in "AB":
        assert sorted(drawn(name, 48)[:, 2, 3]) == pytest.approx([1, 1.7, 5], abs=0.002)
    assert scene.velora.problems == []


def test_instances_that_cannot_be_bodies_are_counted_and_the_rest_go_on(scene):
    scatter([(0, 0, 0), (2, np.nan, 0), (4, 0, 0)], prop())
    scatter([(0, 5, 0)], prop(bpy.data.meshes.new("Nothing")), "Hollow")
    assert drawn(frame=25)[[0, -1], 2, 3] == pytest.approx([-4.905] * 2, abs=0.012)
    errors = {p.objects: p.cause for p in scene.velora.problems if p.severity == "ERROR"}
    assert errors.keys() == {("Scatter",), ("Hollow",)}
    assert all(cause.startswith("1 of its instances") for cause in errors.values())


def test_a_level_has_simulated_instances_and_scenery_of_every_kind(scene, tmp_path):
    scatter([(0, 0, 1), (1, 2, 3)], prop())
    scatter([(5, 0, 0), (7, 0, 0)], prop(), "Rocks", "NONE")
    scatter(lattice((150, 150, 1), 0.1), prop(), "Meadow", "NONE")
    bpy.ops.object.text_add()
    bpy.ops.curve.primitive_bezier_circle_add()
    bpy.context.object.name, bpy.context.object.data.bevel_depth = "Ring", 0.1
    bpy.ops.curve.primitive_nurbs_path_add()
    kit.go(20)
    bpy.ops.velora.export_world(filepath=str(tmp_path / "level.json"))
    bodies = {b["id"]: b for b in json.loads((tmp_path / "level.json").read_text())["bodies"]}
    assert bodies.keys() == {"Scatter[0]", "Scatter[1]", "Rocks", "Text", "Ring"}
    assert bodies["Scatter[1]"]["position"] == pytest.approx([1, 3, -2])
    assert bodies["Scatter[1]"]["computed"]["mass"] == pytest.approx(8)
