"""An export names whatever the timeline simulates and a level cannot hold."""

import bpy
import pytest

from velora_addon._export.level import export_level
from velora_addon._gltf.export import export_gltf
from velora_addon._simulation.driver import SYSTEMS
from velora_addon._simulation.systems.base import BlenderOnlySystem, LevelSystem

from ..simulation.test_deforming import morphing
from ..support import jointed, kit


def released():
    kit.box("Subject", (0, 0, 3), use_release=True, release_frame=10)


def waiting():
    trigger = kit.box("Trigger", (5, 0, 1), type="TRIGGER")
    kit.box("Subject", (0, 0, 3)).velora.direction.wake_trigger = trigger


def blown():
    kit.box("Crate", (0, 0, 3))
    bpy.ops.object.effector_add(type="WIND")
    bpy.context.object.name = "Subject"


def following():
    kit.box("Subject", (0, 0, 3)).velora.direction.follow_strength = 0.5


def with_keyed_friction():
    kit.key(kit.box("Subject", (0, 0, 3)), "velora.friction", {1: 0.1, 20: 1.0})


def with_keyed_layers():
    on, off = ([layer == number for layer in range(32)] for number in (0, 1))
    kit.key(kit.box("Subject", (0, 0, 3)), "velora.layers", {1: on, 20: off})


def with_keyed_belt():
    kit.key(kit.box("Subject"), "velora.surface_velocity", {1: (0, 0, 0), 20: (1, 0, 0)})


def with_keyed_joint():
    joint = jointed.joint("HINGE", kit.box("Door", (0, 0, 3)), name="Subject")
    kit.key(joint, "velora.joint.enabled", {1: True, 20: False})


def growing():
    kit.key(kit.box("Subject", (0, 0, 3), type="TRIGGER"), "scale", {1: (1, 1, 1), 20: (2, 2, 2)})


def deforming():
    obj = kit.box("Subject", (0, 0, 3), type="KINEMATIC")
    morphing(obj, lambda point: point * (1, 2, 3), {1: 0, 20: 1})


CASES = {
    released: "Release At",
    waiting: "Wait For",
    blown: "force fields",
    following: "Follow Animation",
    with_keyed_friction: "keys on settings",
    with_keyed_layers: "collision layers",
    with_keyed_belt: "Surface Velocity",
    with_keyed_joint: "a joint's settings",
    growing: "a body's scale",
    deforming: "deforming collider",
}


def omissions(problems):
    return [each for each in problems if each.cause.startswith("A level cannot hold")]


@pytest.mark.parametrize("build", CASES, ids=lambda build: build.__name__)
def test_the_object_and_the_feature_are_named(scene, tmp_path, build):
    kit.floor()
    build()
    (problem,) = omissions(export_level(scene, tmp_path / "level.json"))
    assert problem.objects == ("Subject",)
    assert CASES[build] in problem.cause


def test_every_system_goes_into_a_level_or_has_a_case_here():
    for kind in SYSTEMS:
        assert issubclass(kind, LevelSystem) != issubclass(kind, BlenderOnlySystem)
        if issubclass(kind, BlenderOnlySystem):
            assert any(words in kind.feature for words in CASES.values())


def test_keyed_gravity_is_named_for_the_scene_in_a_gltf_too(scene, tmp_path):
    kit.box()
    kit.key(scene, "gravity", {1: (0, 0, -9.81), 20: (0, 0, 0)})
    (problem,) = omissions(export_gltf(scene, tmp_path / "level.glb"))
    assert problem.subject == "Scene"
    assert "gravity" in problem.cause


def test_what_a_level_holds_is_not_named(scene, tmp_path):
    kit.floor()
    kit.key(kit.box("Lift", (3, 0, 1), type="KINEMATIC"), "location", {1: (3, 0, 1), 20: (3, 0, 4)})
    kit.box("Player", (-3, 0, 1), type="CHARACTER")
    jointed.joint("HINGE", kit.box("Door", (0, 0, 3)))
    kit.key(kit.box("Constant", (0, 5, 3)), "velora.friction", {1: 0.3, 20: 0.3})
    assert not omissions(export_level(scene, tmp_path / "level.json"))


def test_a_scene_too_long_to_simulate_is_still_exported(scene, tmp_path):
    kit.box()
    scene.frame_end = 1_000_000
    (problem,) = export_level(scene, tmp_path / "level.json")
    assert "is not known" in problem.cause
    assert (tmp_path / "level.json").is_file()
