"""Emitters and changing instances: scrubbed, baked, saved, undone, exported and shaded."""

import json

import bpy
import numpy as np
import pytest

from velora_addon._authoring.node_groups import node_group

from ..support import kit, playing
from ..support.pouring import Cloner, emitter, pellet, places, sheet, shown

FRAMES = (1, 7, 7.4, 15, 22.75, 30)


@pytest.fixture(autouse=True)
def short_scene(scene):
    scene.frame_end = 30


def blocks():
    kinds = ("objects", "meshes", "node_groups", "collections")
    return [len(getattr(bpy.data, kind)) for kind in kinds]


def pour(kind="mesh"):
    kit.floor()
    settings = {"end_frame": 20, "use_lifetime": True, "lifetime": 14, "size_variation": 0.4}
    obj = emitter(sheet(1) if kind == "mesh" else None, pellet(), (0, 0, 0.6), count=60, **settings)
    obj.empty_display_type, obj.empty_display_size = "SPHERE", 0.4
    kit.key(obj, "rotation_euler", {1: (0, 0, 0), 30: (0.3, 0, 2)})
    return obj


def swarm():
    tree = Cloner()
    points = tree.store(tree.row(tree.frame, 0.1, 0.3), "velora_follow", 0.05)
    return tree.make(tree.cubes(points, 0.08, Scale=tree.ramp((5, 25), (1, 2))))


def everything(frames):
    return {f: np.concatenate([shown(f), shown(f, "Cloner")]) for f in frames}


def test_scrubbing_shows_what_playing_does():
    pour(), swarm()
    played = everything(sorted({*range(1, 31), *FRAMES}))
    bpy.ops.velora.refresh()
    for frame, found in everything((22.75, 7, 30, 1, 15, 7.4)).items():
        assert np.array_equal(found, played[frame])


@pytest.mark.parametrize("kind", ["mesh", "empty"])
def test_a_bake_plays_without_the_addon(scene, tmp_path, kind):
    pour(kind), swarm()
    live = everything((-5, *FRAMES))
    bpy.ops.velora.bake()
    kit.save(tmp_path / "shot.blend")
    assert not kit.reopen(tmp_path / "shot.blend").velora.is_bake_stale
    with kit.addon_absent():
        kit.reopen(tmp_path / "shot.blend")
        for frame, found in everything(live).items():
            assert found == pytest.approx(live[frame], abs=1e-4)
    scene = kit.reopen(tmp_path / "shot.blend")
    scene.objects["Emitter"].velora.emitter.source_object.scale.x = 2
    assert scene.velora.is_bake_stale


@pytest.mark.parametrize("kind", ["mesh", "empty"])
def test_a_pour_renders_with_motion_blur_live_and_baked(scene, tmp_path, kind):
    """A ball of 1 m that moves by 2 m while the shutter is open covers 3 m."""
    scene.use_gravity, scene.frame_end = False, 12
    settings = {"count": 2, "start_frame": 1, "end_frame": 17, "use_lifetime": True, "lifetime": 8}
    mesh = sheet(0.01) if kind == "mesh" else None
    emitter(mesh, pellet(0.5), (-4, 0, 0), {"initial_velocity": (48, 0, 0)}, **settings)
    kit.set_up_render(40)
    scene.render.use_motion_blur, scene.render.motion_blur_shutter = True, 1
    scene.cycles.samples, scene.cycles.filter_width = 64, 0.01

    def render():
        kit.go(11)
        bpy.context.scene.render.filepath = str(tmp_path / "frame.png")
        bpy.ops.render.render(write_still=True)
        return kit.coverage(tmp_path / "frame.png")

    live = render()
    columns = np.flatnonzero(live.any(axis=0))
    assert (columns.min(), columns.max()) == pytest.approx((14, 25), abs=1)
    bpy.ops.velora.bake()
    kit.save(tmp_path / "shot.blend")
    with kit.addon_absent():
        kit.reopen(tmp_path / "shot.blend")
        assert render() == pytest.approx(live, abs=0.04)


@pytest.mark.parametrize("kind", ["mesh", "empty"])
def test_an_emitter_survives_saving_duplicating_and_undoing(scene, tmp_path, kind):
    obj, before = pour(kind), blocks()
    bpy.ops.ed.undo_push()
    first = places(15)
    copy = obj.copy()
    copy.name, copy.location.x = "Copy", 5
    scene.collection.objects.link(copy)
    bpy.ops.ed.undo_push()
    assert places(15, "Copy") == pytest.approx(np.add(places(15), (5, 0, 0)), abs=0.02)
    bpy.ops.ed.undo()
    assert "Copy" not in bpy.context.scene.objects
    assert places(15) == pytest.approx(first)
    kit.save(tmp_path / "shot.blend")
    obj = kit.reopen(tmp_path / "shot.blend").objects["Emitter"]
    assert places(15) == pytest.approx(first)
    bpy.ops.velora.bake()
    bpy.ops.velora.clear_bake()
    assert places(15) == pytest.approx(first)
    obj.velora.type = "NONE"
    assert not len(places(15))
    assert (blocks(), len(obj.modifiers), obj.instance_type) == (before, 0, "NONE")


def test_a_deleted_empty_leaves_nothing_in_the_file(tmp_path):
    obj = pour("empty")
    kit.go(10)
    for each in obj.users_collection:
        each.objects.unlink(obj)
    kit.save(tmp_path / "shot.blend")
    assert (len(bpy.data.collections), len(bpy.data.node_groups), obj.users) == (0, 0, 0)


def test_a_level_holds_the_attributes_and_names_the_rest(tmp_path, capfd):
    pour()
    tree = Cloner()
    points = tree.store(tree.row(tree.math("ADD", tree.frame, 1), 1, 1), "velora_follow", 0.5)
    tree.make(tree.cubes(tree.store(points, "velora_mass", tree.by_index(1, 1))))
    kit.box("Late", (0, 5, 1), use_appear=True, appear_frame=9)
    bpy.ops.velora.export_world(filepath=str(tmp_path / "level.json"))
    bodies = {b["id"]: b for b in json.loads((tmp_path / "level.json").read_text())["bodies"]}
    assert bodies.keys() == {"Floor", "Late", "Cloner[0]", "Cloner[1]"}
    assert [bodies[f"Cloner[{n}]"]["computed"]["mass"] for n in (0, 1)] == [1, 2]
    assert "follow" in json.dumps(bodies["Cloner[1]"]["behaviors"])
    report = capfd.readouterr().out
    assert '"Emitter": A level cannot hold an emitter' in report
    assert '"Cloner", "Late": A level cannot hold bodies that appear or vanish' in report


def results(frame):
    """The outputs of the Results group for one instance, as another object sees them."""
    kit.go(frame)
    reader = bpy.data.objects["Reader"].evaluated_get(bpy.context.evaluated_depsgraph_get())
    return {
        each.name: each.data[0].value for each in reader.data.attributes if each.name[0].isupper()
    }


@pytest.mark.parametrize("kind", ["emitter", "scatter"])
@pytest.mark.parametrize("is_baked", [False, True])
def test_results_can_be_read_back(kind, is_baked):
    kit.floor()
    height = 0.1 + 9.81 / 2 * (12.5 / 24) ** 2
    if kind == "emitter":
        obj = emitter(sheet(0.01), pellet(0.1), (0, 0, height), count=1, start_frame=5)
    else:
        tree = Cloner()
        obj = tree.make(
            tree.balls(tree.row(tree.math("GREATER_THAN", tree.frame, 4.5), 1, height), 0.1)
        )
    tree = Cloner()
    geometry = tree.add("GeometryNodeObjectInfo", {"Object": obj}, "Geometry")
    geometry = tree.add(
        "GeometryNodePointsToVertices",
        {0: tree.add("GeometryNodeInstancesToPoints", {0: geometry})},
    )
    for socket in tree.node(
        "GeometryNodeGroup", node_tree=node_group("RESULTS", "GeometryNodeTree")
    ).outputs:
        geometry = tree.store(geometry, socket.name, socket)
    tree.make(geometry, type="NONE").name = "Reader"
    if is_baked:
        bpy.ops.velora.bake()
    falling = {"Speed": 9.81 / 4, "Age": 6, "Hit Frame": 0, "Since Hit": 1e6, "Hit Strength": 0}
    assert results(11) == pytest.approx(falling, abs=1e-3)
    landed = {"Speed": 0, "Age": 20, "Hit Frame": 17.6, "Since Hit": 7.4, "Hit Strength": 5.11}
    assert results(25) == pytest.approx(landed, abs=0.11)


def test_a_material_shades_by_age(scene, tmp_path):
    scene.use_gravity = False
    source = pellet(3)
    source.data.materials.append(material := bpy.data.materials.new("Age"))
    if not material.node_tree:
        material.use_nodes = True
    with bpy.context.temp_override(object=source):
        bpy.ops.velora.add_nodes(group="RESULTS")
    nodes, links = material.node_tree.nodes, material.node_tree.links
    (share := nodes.new("ShaderNodeMath")).operation = "DIVIDE"
    share.inputs[1].default_value = 40
    links.new(nodes["Group"].outputs["Age"], share.inputs[0])
    links.new(share.outputs[0], nodes["Principled BSDF"].inputs["Alpha"])
    emitter(None, source, (0, 0, 0), count=1)
    kit.set_up_render(16)
    scene.cycles.samples, scene.render.filepath = 32, str(tmp_path / "frame.png")
    kit.go(21)
    bpy.ops.render.render(write_still=True)
    assert kit.coverage(tmp_path / "frame.png")[6:10, 6:10].mean() == pytest.approx(0.75, abs=0.05)


def test_play_mode_names_an_emitter_and_runs_without_it():
    emitter(sheet(), pellet())
    kit.box("Ground", (3, 3, 0), type="STATIC")
    run = playing.start(at=(3, 3, 1))
    playing.hold(run, 0.2)
    (problem,) = [each for each in run.game.problems if "emits nothing" in each.cause]
    assert problem.objects == ("Emitter",)
