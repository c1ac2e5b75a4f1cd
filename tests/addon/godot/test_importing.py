"""What Godot's editor makes of a file without the plugin, before it, or with a damaged record."""

import json
import struct

import pytest

from velora_addon._gltf.godot_plugin import install_plugin_for

from ..support import jointed, kit
from .project import Project, faults_in, needs_godot

pytestmark = needs_godot

ENGINE = "GodotPhysics3D"


def porch():
    kit.floor()
    jointed.joint("HINGE", kit.box("Door", (0.5, 0, 2), (1, 0.06, 2)), None, (0, 0, 2))
    kit.box("Pillar", (5, 0, 2.02), (0.3, 0.3, 4)).rotation_euler.x = 0.15
    kit.box("Zone", (-4, 0, 1), type="TRIGGER", shape="CAPSULE").scale.z = 2
    lift = kit.box("Lift", (9, 0, 1), type="KINEMATIC")
    kit.key(lift, "location", {1: (9, 0, 1), 49: (9, 0, 3)})


def edited(path, name, edit):
    """Copies a .glb with a change to its world JSON. Returns what stands for its level."""
    data = path.read_bytes()
    end = 20 + struct.unpack_from("<I", data, 12)[0]
    document = json.loads(data[20:end])
    edit(document["extensions"]["VELORA_world"]["world"])
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    lengths = struct.pack("<II", 20 + len(text) + len(data) - end, len(text))
    path.with_stem(name).write_bytes(data[:8] + lengths + b"JSON" + text + data[end:])
    return type(name, (), {})


def test_a_file_works_without_the_plugin_and_is_imported_again_with_it(tmp_path):
    project = Project(tmp_path).with_levels([porch], has_plugin=False)
    run, wanted = project.play(porch, ENGINE, 2), project.in_velora(porch, 2)
    assert [len(run.boxes(id)) for id in ("Floor", "Door", "Pillar", "Lift")] == [1] * 4
    assert (run.nodes["Zone"]["class"], run.nodes["Zone"]["shapes"]) == ("Area3D", 3)
    # It topples at the right rate only if each moment of inertia is on its own axis.
    assert run.at("Pillar") == pytest.approx(wanted.at("Pillar"), abs=0.15)
    assert run.at("Door")[2] < 1.1

    install_plugin_for(tmp_path / "porch.glb")
    project.with_levels([])
    run = project.play(porch, ENGINE, 2.5)
    assert (run.at("Door")[2], run.at("Lift")[2]) == pytest.approx((2, 3), abs=0.01)
    assert "porch.glb" not in project.godot("--headless", "--import")


DAMAGE = {
    "world.version needs a newer plugin": lambda world: world.update(version=99),
    "world.bodies must be a list": lambda world: world.update(bodies="none"),
    "world.bodies[0].position must be a list of 3 numbers": (
        lambda world: world["bodies"][0].update(position=[1, "2"])
    ),
    "world.bodies[0].computed.mass must be greater than 0": (
        lambda world: world["bodies"][0]["computed"].update(mass=-1)
    ),
    "world.bodies[1].colliders[0].layers[0] must be from 0 to 31": (
        lambda world: world["bodies"][1]["colliders"][0].update(layers=[40])
    ),
    "world.bodies[2].behaviors[0].settings.positions must have one item for each time": (
        lambda world: world["bodies"][2]["behaviors"][0]["settings"].update(positions=[])
    ),
    "world.joints[0].body_a names no body": lambda world: world["joints"][0].update(body_a="Gone"),
    "world.joints[0].type is not one": lambda world: world["joints"][0].update(type="magnet"),
}


def test_a_damaged_record_is_named_and_leaves_the_plain_import(tmp_path):
    project = Project(tmp_path)
    project.export(porch)
    levels = [
        edited(tmp_path / "porch.glb", f"damaged_{n}", edit)
        for n, edit in enumerate(DAMAGE.values())
    ]
    faults = faults_in(project.godot("--headless", "--import"))
    assert faults.count("ERROR") == faults.count("ERROR: Velora") == len(DAMAGE), faults
    for cause in DAMAGE:
        assert cause in faults
    run = project.play(levels[-1], ENGINE, 2)
    assert len(run.boxes("Door")) == 1
    assert run.at("Door")[2] < 1.1
