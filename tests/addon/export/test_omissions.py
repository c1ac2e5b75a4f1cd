"""An export names whatever the timeline simulates and a level cannot hold."""

import pytest

from velora_addon._export.level import export_level
from velora_addon._gltf.export import export_gltf
from velora_addon._simulation.driver import SYSTEMS
from velora_addon._simulation.systems.base import BlenderOnlySystem, LevelSystem

from ..simulation.test_deforming import morphing
from ..support import jointed, kit, pouring
from .test_directed_levels import SHOTS


def growing():
    kit.key(kit.box("Subject", (0, 0, 3), type="TRIGGER"), "scale", {1: (1, 1, 1), 20: (2, 2, 2)})


def deforming():
    obj = kit.box("Subject", (0, 0, 3), type="KINEMATIC")
    morphing(obj, lambda point: point * (1, 2, 3), {1: 0, 20: 1})


def emitting():
    pouring.emitter(pouring.sheet(), pouring.pellet(), name="Subject")


def appearing():
    kit.box("Subject", (0, 0, 3), use_appear=True, appear_frame=10)


CASES = {
    emitting: "an emitter",
    appearing: "appear or vanish",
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
            assert any(words in kind.feature for words in (*CASES.values(), "keys on Speed"))


def test_a_keyed_speed_is_named_for_the_scene(scene, tmp_path):
    kit.box()
    kit.key(scene, "velora.time_scale", {1: 1.0, 20: 0.2})
    (problem,) = omissions(export_level(scene, tmp_path / "level.json"))
    assert problem.subject == "Scene"
    assert "keys on Speed" in problem.cause


@pytest.mark.parametrize("build", SHOTS, ids=lambda build: build.__name__)
def test_a_gltf_names_what_only_world_json_holds(scene, tmp_path, build):
    build()
    problems = export_gltf(scene, tmp_path / "level.glb")
    assert any(f"glTF cannot hold {SHOTS[build]}" in problem.cause for problem in problems)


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
    causes = [problem.cause for problem in export_level(scene, tmp_path / "level.json")]
    assert any("only the first frame" in cause for cause in causes)
    assert (tmp_path / "level.json").is_file()
