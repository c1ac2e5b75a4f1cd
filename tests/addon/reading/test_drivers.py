"""A Python driver that did not run is named if the simulation depends on it, and only then."""

import bpy
import pytest

from velora_addon._bpy_helpers.nodes import NodeTreeBuilder
from velora_addon.cli import main

from ..support import inputs, kit

# Blender does not count `noise` among the names that are safe with scripts off.
PYTHON = "frame / 12 + 0.01 * noise.noise((frame / 9, 0, 0))"


def drive(owner, path, index=-1, expression=PYTHON):
    driver = owner.driver_add(path, index).driver
    driver.expression = expression
    return driver


def follow(obj, source, path):
    variable = drive(obj, "location", 0, "var").variables.new()
    variable.targets[0].id_type, variable.targets[0].id = source.id_type, source
    variable.targets[0].data_path = path


def own_location(pusher):
    drive(pusher, "location", 0)


def hidden(pusher):
    drive(pusher, "location", 0)
    pusher.hide_viewport = True


def parent(pusher):
    pusher.parent = kit.empty()
    drive(pusher.parent, "rotation_euler", 2)


def constraint_target(pusher):
    target = pusher.constraints.new("COPY_LOCATION").target = kit.empty()
    drive(target, "location", 0)


def control(pusher):
    (rig := kit.empty())["push"] = 0.0
    drive(rig, '["push"]')
    follow(pusher, rig, '["push"]')


def scene_property(pusher):
    bpy.context.scene["push"] = 0.0
    drive(bpy.context.scene, '["push"]')
    follow(pusher, bpy.context.scene, '["push"]')


def shape_key(pusher):
    pusher.shape_key_add()
    drive(pusher.shape_key_add(), "value")


def modifier(pusher):
    drive(pusher.modifiers.new("Displace", "DISPLACE"), "strength")


def displacing_texture(pusher):
    texture = bpy.data.textures.new("Clouds", "CLOUDS")
    pusher.modifiers.new("Displace", "DISPLACE").texture = texture
    drive(texture, "noise_scale")


def nodes(pusher):
    tree = NodeTreeBuilder("Move")
    moved = tree.add("GeometryNodeTransform", {0: tree.geometry})
    drive(moved.node.inputs["Translation"], "default_value", 0)
    pusher.modifiers.new("Move", "NODES").node_group = tree.finish(moved)


def node_input(pusher):
    tree = NodeTreeBuilder("Take")
    info = tree.add("GeometryNodeObjectInfo", {}, "Geometry")
    group = tree.finish(info)
    socket = group.interface.new_socket("Source", socket_type="NodeSocketObject")
    source = next(node for node in group.nodes if node.type == "GROUP_INPUT")
    group.links.new(source.outputs["Source"], info.node.inputs[0])
    holder, model = pusher.modifiers.new("Take", "NODES"), kit.box("Model", type="NONE")
    holder.node_group = group
    inputs.set_input(holder, socket.identifier, model)
    modifier(model)


def proxy(pusher):
    pusher.velora.proxy = kit.box("Proxy", type="NONE")
    modifier(pusher.velora.proxy)


def friction(pusher):
    drive(pusher, "velora.friction")


def field(_pusher):
    bpy.ops.object.effector_add(type="WIND")
    drive(bpy.context.object.field, "strength")


def by_name(pusher):
    drive(pusher, "location", 0, 'bpy.data.objects["Crate"].scale.x')


def colour(pusher):
    drive(pusher, "color", 0)


def material(pusher):
    pusher.data.materials.append(bpy.data.materials.new("Paint"))
    drive(pusher.data.materials[0], "roughness")


def unread_property(pusher):
    pusher["glow"] = 0.0
    drive(pusher, '["glow"]')


def bystander(_pusher):
    drive(kit.box("Cloud", (0, 9, 9), type="NONE"), "location", 0)


def parents_mesh(pusher):
    pusher.parent = kit.box("Stand", (0, 0, 0), type="NONE")
    modifier(pusher.parent)


def muted(pusher):
    own_location(pusher)
    pusher.animation_data.drivers[0].mute = True


def harmless_python(pusher):
    assert not drive(pusher, "location", 0, "frame % 7 * 2**-3").is_simple_expression


MATTER = [own_location, hidden, parent, constraint_target, control, scene_property, shape_key]
MATTER += [modifier, displacing_texture, nodes, node_input, proxy, friction, field, by_name]
DO_NOT = [colour, material, unread_property, bystander, parents_mesh, muted, harmless_python]


@pytest.fixture
def shot(scene, tmp_path, monkeypatch):
    def save(set_up):
        monkeypatch.chdir(tmp_path)
        scene.frame_end = 30
        kit.floor()
        kit.box("Crate", (1.2, 0, 0.5))
        set_up(kit.box("Pusher", (0, 0, 0.5), type="KINEMATIC"))
        text = bpy.data.texts.new("start.py")
        text.use_module = True
        kit.save(tmp_path / "shot.blend")
        return tmp_path / "shot.blend"

    yield save
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"), use_scripts=False)


def about_drivers(scene):
    return [problem for problem in scene.velora.problems if "Python driver" in problem.cause]


@pytest.mark.parametrize("set_up", MATTER, ids=lambda each: each.__name__)
def test_a_driver_that_matters_is_named_and_stops_the_command(shot, capfd, set_up):
    path = shot(set_up)
    (problem,) = about_drivers(kit.reopen(path))
    assert problem.objects == (("Wind",) if set_up is field else ("Pusher",))
    assert "scripts are off" in problem.cause
    before = set(path.parent.iterdir())
    for command in ("bake -o out.blend --keep-going", "export -o out.json"):
        assert main([*command.split(), path.name]) == 1
        assert "--allow-scripts" in capfd.readouterr().err
    assert set(path.parent.iterdir()) == before
    assert main(["bake", path.name, "-o", "out.blend", "--allow-scripts"]) == 0
    assert about_drivers(bpy.context.scene) == []


@pytest.mark.parametrize("set_up", DO_NOT, ids=lambda each: each.__name__)
def test_any_other_driver_does_not(shot, set_up):
    path = shot(set_up)
    assert about_drivers(kit.reopen(path)) == []
    assert main(["bake", path.name, "-o", "out.blend"]) == 0


def test_scenery_matters_to_an_export(shot):
    assert main(["export", shot(bystander).name, "-o", "out.json"]) == 1


def test_with_scripts_allowed_the_bake_follows_the_driver(shot):
    path = shot(own_location)
    assert main(["bake", path.name, "-o", "out.blend", "--allow-scripts"]) == 0
    crate = kit.reopen(path.with_name("out.blend")).objects["Crate"]
    assert kit.position(crate, 30)[0] == pytest.approx(30 / 12 + 1, abs=0.1)


def test_a_bake_in_blender_keeps_the_warning(shot):
    scene = kit.reopen(shot(own_location))
    bpy.ops.velora.bake()
    (problem,) = about_drivers(scene)
    assert 'location[0] of "Pusher"' in problem.cause


def test_a_driver_that_fails_with_scripts_allowed_stops_the_command_too(shot, capfd):
    path = shot(lambda pusher: drive(pusher, "location", 0, "from_an_addon(frame)"))
    command = ["bake", path.name, "-o", "out.blend", "--allow-scripts"]
    assert main(command) == 1
    assert "failed" in capfd.readouterr().err
    assert main([*command, "--keep-going"]) == 0
    capfd.readouterr()  # Blender prints the driver's traceback
