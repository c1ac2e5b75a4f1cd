"""Export > Velora Web Page: what the file holds."""

import bpy
import pytest

from velora_addon._page import document
from velora_core import world_from_json

from ..authoring.test_ragdolls import make
from ..simulation.test_vehicles import NAMES, car
from ..support import kit, playing, scattering
from ..support.jointed import figure
from .pages import MARKUP, WALK, course, exported, inputs


def test_its_world_walks_to_the_same_state_as_play_mode(tmp_path):
    course()
    page, run = exported(tmp_path / "course.html"), playing.start()
    world = world_from_json(page.world)
    (player,) = world.characters
    yaw, grounds, stood_in_tunnel = page.rules["player"]["yaw"], set(), False
    for intent in inputs(WALK):
        run.game.advance(world.fixed_step, intent)
        yaw += intent.turn
        if intent.jump:
            player.jump()
        player.crouch(intent.crouch)
        player.set_intent_from_yaw(intent.forward, intent.right, yaw, intent.sprint)
        world.step_once()
        grounds.add(round(player.feet.z, 1) if player.is_grounded else None)
        stood_in_tunnel |= abs(player.feet.y - 11.5) < 1 and not player.is_crouching
    run.stop()
    assert {0.0, 0.4, 0.8, 1.4, 2.0} <= grounds
    assert player.feet.y > 14
    assert not stood_in_tunnel
    assert all(body.position.y > 7.6 for body in world.bodies if body.id.startswith("Crate"))
    assert world.state_hash() == run.game.world.state_hash()


def test_the_scene_is_left_as_it_was(tmp_path):
    course()
    kit.go(40)
    before = playing.snapshot()
    exported(tmp_path / "course.html")
    assert playing.snapshot() == before
    assert not any(obj.velora_id for obj in bpy.data.objects)
    assert [path.name for path in tmp_path.iterdir()] == ["course.html"]


def test_names_and_properties_stay_text(tmp_path):
    kit.floor()
    kit.box(MARKUP, (0, 3, 1))[MARKUP] = MARKUP
    page = exported(tmp_path / "a&amp;b.html")
    assert page.tags.count("script") == 4
    assert "img" not in page.tags
    assert page.texts["title"] == "a&amp;b"
    assert (MARKUP, MARKUP) in page.tagged
    (box,) = (body for body in page.world["bodies"] if body["id"] == MARKUP)
    assert box["extras"] == {MARKUP: MARKUP}


def test_the_active_vehicle_is_driven_and_its_wheels_name_their_models(tmp_path):
    car()
    page = exported(tmp_path / "car.html")
    assert (page.rules["player"]["type"], page.rules["player"]["body"]) == ("drive", "Car")
    assert {(name, name) for name in NAMES} <= set(page.tagged)
    assert {body["id"] for body in page.world["bodies"]} == {"Car", "Floor"}


@pytest.mark.parametrize("keeps_mesh", [False, True])
def test_each_simulated_instance_has_a_model(tmp_path, keeps_mesh):
    kit.floor()
    obj = scattering.scatter([], scattering.prop(), scale=(0.5, 2), keeps_mesh=keeps_mesh)
    obj.data = kit.box_mesh(1, (2, 2, 2))
    obj.velora.instances = "SEPARATE"
    page = exported(tmp_path / "rocks.html")
    assert sum("mesh" in node for node in page.gltf["nodes"]) == 9 + keeps_mesh
    ids = [id for _, id in page.tagged if "[" in id]
    assert sorted(ids) == [f"Scatter[{index}]" for index in range(8)]


def test_a_ragdoll_moves_its_bones(tmp_path):
    kit.floor()
    make(figure())
    page = exported(tmp_path / "ragdoll.html")
    assert {"Hips", "Head", "LeftForeArm"} <= {name for name, _ in page.tagged}


@pytest.mark.parametrize("is_procedural", [False, True])
def test_modifiers_are_applied_and_any_shader_gives_its_colour(tmp_path, is_procedural):
    kit.floor()
    box = kit.box("Box", (0, 3, 1))
    box.modifiers.new("Array", "ARRAY")
    material = bpy.data.materials.new("Red")
    material.use_nodes = True
    nodes = material.node_tree.nodes
    diffuse = nodes.new("ShaderNodeBsdfDiffuse")
    diffuse.inputs[0].default_value = (0.5, 0, 0, 1)
    material.node_tree.links.new(diffuse.outputs[0], nodes["Material Output"].inputs[0])
    if is_procedural:
        checker = nodes.new("ShaderNodeTexChecker")
        checker.inputs["Color1"].default_value = (1, 0, 0, 1)
        checker.inputs["Color2"].default_value = (0, 0, 0, 1)
        material.node_tree.links.new(checker.outputs["Color"], diffuse.inputs[0])
    box.data.materials.append(material)
    gltf = exported(tmp_path / "box.html").gltf
    (node,) = (node for node in gltf["nodes"] if node["name"] == "Box")
    (primitive,) = gltf["meshes"][node["mesh"]]["primitives"]
    assert gltf["accessors"][primitive["indices"]]["count"] == 2 * 36
    pbr = gltf["materials"][primitive["material"]]["pbrMetallicRoughness"]
    assert (pbr["baseColorFactor"], pbr["metallicFactor"]) == ([0.5, 0, 0, 1], 0)


def test_objects_that_share_a_material_keep_their_own_colours(tmp_path):
    kit.floor()
    material = bpy.data.materials.new("By Object")
    material.use_nodes = True
    nodes = material.node_tree.nodes
    info = nodes.new("ShaderNodeObjectInfo")
    material.node_tree.links.new(info.outputs["Color"], nodes["Principled BSDF"].inputs[0])
    colors = {"Red": [1, 0, 0, 1], "Green": [0, 1, 0, 1], "Wall": [0, 0, 1, 1]}
    red, green, wall = (kit.box(name, (3 * x, 3, 1)) for x, name in enumerate(colors))
    green.data = red.data
    for obj in (red, green, wall):
        obj.color, obj.active_material = colors[obj.name], material
        obj.select_set(obj == wall)
    bpy.ops.velora.fracture(pieces=2)
    gltf = exported(tmp_path / "colours.html").gltf
    shown = {
        (node["name"].partition("[")[0], *pbr["baseColorFactor"])
        for node in gltf["nodes"]
        if "mesh" in node and node["name"].startswith(tuple(colors))
        for primitive in gltf["meshes"][node["mesh"]]["primitives"]
        for pbr in [gltf["materials"][primitive["material"]]["pbrMetallicRoughness"]]
    }
    assert shown == {(name, *color) for name, color in colors.items()}


def test_a_scene_with_no_floor_gets_an_orbit_camera(tmp_path):
    kit.box("Box", (9, 9, 1))
    assert exported(tmp_path / "box.html").rules["player"] == {"type": "orbit"}


def test_a_refused_export_keeps_the_earlier_file(tmp_path, monkeypatch):
    path = tmp_path / "level.html"
    path.write_text("earlier")
    with pytest.raises(RuntimeError, match="no bodies and no scenery"):
        exported(path)
    kit.floor()
    with pytest.raises(RuntimeError, match=r"must be an \.html file"):
        exported(tmp_path / "level.blend")
    with pytest.raises(RuntimeError, match="could not be written"):
        exported(tmp_path / "missing" / "level.html")
    monkeypatch.setattr(document, "PLAYER", tmp_path / "player.js")
    with pytest.raises(RuntimeError, match=r"tools/build_runtimes\.py"):
        exported(path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"]


def test_the_command_line_writes_a_page(tmp_path):
    course()
    kit.save(tmp_path / "course.blend")
    arguments = "export", tmp_path / "course.blend", "-o", tmp_path / "course.html"
    result = kit.python("-c", "from velora_addon.cli import main; exit(main())", *arguments)
    assert result.returncode == 0, result.stderr
    assert (tmp_path / "course.html").read_text(encoding="utf-8").startswith("<!doctype html>")


def test_an_excluded_collection_shows_only_where_it_is_instanced(scene, tmp_path):
    kit.floor()
    kit.box("Hidden", (0, 9, 0), type="NONE").hide_render = True
    collection = scattering.gathered(kit.box("Source", type="NONE"))
    scene.collection.children.link(collection)
    bpy.context.view_layer.layer_collection.children[0].exclude = True
    scattering.instancer(collection, location=(0, 4, 2), type="DYNAMIC")
    page = exported(tmp_path / "kit.html")
    drawn = sorted(node["name"] for node in page.gltf["nodes"] if "mesh" in node)
    assert drawn == ["Floor", "Source"]
    assert ("Instance", "Instance") in page.tagged


def test_nothing_of_an_excluded_collection_is_in_the_file(scene, tmp_path):
    kit.floor()
    draft = kit.box("Draft", (0, 0, 3), type="NONE")
    draft.data.name = "Draft mesh"
    draft.data.materials.append(bpy.data.materials.new("Draft paint"))
    scene.collection.children.link(scattering.gathered(draft))
    bpy.context.view_layer.update()
    kit.box("Child", (2, 0, 0), type="NONE").parent = draft
    bpy.context.view_layer.update()
    bpy.context.view_layer.layer_collection.children[0].exclude = True
    page = exported(tmp_path / "kit.html")
    assert "Draft" not in str(page.gltf)
    (child,) = (node for node in page.gltf["nodes"] if node["name"] == "Child")
    assert child["translation"] == pytest.approx([2, 3, 0])
