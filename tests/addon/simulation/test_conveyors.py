"""Surface Velocity: on the timeline, under keys, in play mode and in exports."""

import math

import bpy
import pytest

from velora_addon._gltf.export import export_gltf
from velora_core import load_world

from ..support import kit
from ..support.playing import hold, start
from .test_deforming import morphing


def belt(type="STATIC", **settings):
    """It is turned and scaled, so that its own x is the world's y."""
    obj = kit.box("Belt", (0, 0, -0.5), type=type, surface_velocity=(2, 0, 0), **settings)
    obj.rotation_euler.z, obj.scale = math.pi / 2, (30, 4, 1)
    return obj


def travel(obj, first=25, last=49):
    before = kit.position(obj, first)
    return kit.position(obj, last) - before


@pytest.mark.parametrize("type", ["STATIC", "KINEMATIC"])
@pytest.mark.parametrize("shape", ["AUTO", "CONVEX", "MESH"])
def test_a_belt_carries_a_crate_along_its_own_axis(type, shape):
    belt(type, shape=shape)
    assert travel(kit.box(location=(0, 0, 0.5))) == pytest.approx((0, 2, 0), abs=0.005)


def test_a_box_that_is_askew_in_its_mesh_still_uses_the_objects_axes():
    obj = kit.box("Belt", (0, 0, -0.5), (30, 30, 1), "STATIC", surface_velocity=(2, 0, 0))
    obj.data.transform(kit.Matrix.Rotation(0.6, 4, "Z"))
    assert travel(kit.box(location=(0, 0, 0.5))) == pytest.approx((2, 0, 0), abs=0.005)


@pytest.mark.parametrize("is_keyed", [False, True])
@pytest.mark.parametrize(("axis", "speed"), [(0, -2), (1, 2), (2, 2)])
def test_a_mirrored_belt_runs_along_its_mirrored_axis(axis, speed, is_keyed):
    obj = belt()
    obj.scale[axis] *= -1
    if is_keyed:
        kit.key(obj, "velora.surface_velocity", {1: (1, 0, 0), 5: (2, 0, 0)})
    assert travel(kit.box(location=(0, 0, 0.5))) == pytest.approx((0, speed, 0), abs=0.005)


def test_a_belt_that_deforms_carries_too():
    morphing(belt("KINEMATIC"), lambda point: point * (1, 1.5, 1), {1: 0, 99: 1})
    assert travel(kit.box(location=(0, 0, 0.5)))[1] == pytest.approx(2, abs=0.02)


def test_keys_start_a_belt_under_a_sleeping_crate_and_reverse_it():
    keys = {48.95: (0, 0, 0), 49: (1, 0, 0), 96.95: (1, 0, 0), 97: (-1, 0, 0)}
    kit.key(belt(), "velora.surface_velocity", keys)
    crate = kit.box(location=(0, 0, 0.5))
    assert travel(crate, 1, 48) == pytest.approx((0, 0, 0), abs=0.001)
    assert travel(crate, 61, 85) == pytest.approx((0, 1, 0), abs=0.005)
    assert travel(crate, 121, 145) == pytest.approx((0, -1, 0), abs=0.005)


def test_a_belt_carries_the_player():
    belt()
    way = hold(start((0, 0, 0)), 2)
    assert way[-1] - way[-61] == pytest.approx((0, 2, 0), abs=0.01)


def test_an_exported_belt_carries_its_load_the_same_way(tmp_path):
    belt()
    kit.box(location=(0, 0, 0.5))
    bpy.ops.velora.export_world(filepath=str(tmp_path / "level.json"))
    world = load_world(tmp_path / "level.json")
    for _ in range(120):
        world.step_once()
    along = (0, 0, -2) if world.up == "y" else (0, 2, 0)
    assert world.bodies[-1].velocity == pytest.approx(along, abs=0.005)


def test_a_gltf_export_names_the_belt_that_it_loses(scene, tmp_path):
    belt()
    problems = export_gltf(scene, tmp_path / "level.glb")
    assert [each.objects for each in problems if "surface velocity" in each.cause] == [("Belt",)]
