"""Water, hulls, wind and foils in Blender."""

import math

import bmesh
import bpy
import numpy as np
import pytest
from mathutils.bvhtree import BVHTree

from velora_core import load_world

from ..support import kit, playing, scattering


def with_role(obj, role):
    obj.velora.role = role
    return obj


def sheet(name, size=1.0, location=(0, 0, 0), type="NONE"):
    mesh = kit.made(bmesh.ops.create_grid, x_segments=1, y_segments=1, size=size / 2)
    return kit.add(name, mesh, location, type)


def lake(height=0.0):
    water = with_role(sheet("Lake", 40, (0, 0, height)), "WATER")
    water.velora.water.density = 1000
    return water


def raft(location=(0, 0, 0), **settings):
    return kit.box("Raft", location, (1, 1, 0.2), **{"density": 250} | settings)


def ocean():
    sea = lake()
    waves = sea.modifiers.new("Ocean", "OCEAN")
    waves.wave_scale, waves.wave_scale_min, waves.wind_velocity = 2, 1.5, 12
    waves.driver_add("time").driver.expression = "frame / 24"
    return sea


def causes(name):
    return " ".join(problem.cause for problem in kit.problems_of(name))


@pytest.mark.parametrize("unit", [1, 0.01])
def test_a_raft_floats_at_its_draft_and_edits_are_noticed(scene, unit):
    scene.unit_settings.scale_length, scene.frame_end = unit, 80
    water, body = lake(2), raft((0, 0, 2.1))
    assert kit.position(body, 80)[2] == pytest.approx(2.05, abs=5e-4)
    assert [each.remedy for each in scene.velora.problems] == ["EARTH_GRAVITY"] * (unit != 1)
    bpy.ops.velora.bake()
    assert not scene.velora.is_bake_stale
    water.velora.water.density = 500
    assert scene.velora.is_bake_stale
    bpy.ops.velora.clear_bake()
    water.location.z = 2.1
    assert kit.position(body, 80)[2] == pytest.approx(2.1, abs=5e-4)
    body.velora.hull.displaces = "NONE"
    assert kit.position(body, 80)[2] < -10


def test_a_box_of_water_ends_at_its_sides_unless_it_is_endless():
    tank = with_role(kit.box("Tank", (0, 0, -1), (4, 4, 2), "NONE"), "WATER")
    inside, outside = raft(), raft((5, 0, 0))
    assert kit.position(inside, 40)[2] > 0 > kit.position(outside)[2] + 5
    tank.velora.water.is_endless = True
    assert kit.position(outside, 40)[2] > 0


@pytest.mark.parametrize("is_rising", [False, True])
def test_water_ends_at_its_outline(tmp_path, capfd, is_rising):
    """Two canals cross diagonally, so both have one bounding box."""
    for turn in (1, -1):
        canal = with_role(sheet(f"Canal {turn}"), "WATER")
        canal.scale, canal.rotation_euler.z = (40, 4, 1), turn * math.pi / 4
        canal.velora.water.density = 1000
        kit.key(canal, "location", {1: (0, 0, 0), 9: (0, 0, 0.1 * is_rising)})
    rafts = [raft((8, 8, 0)), raft((8, -8, 0)), raft((8, 0, 0))]
    heights = [kit.position(each, 80)[2] for each in rafts]
    assert heights[:2] == pytest.approx([0.05 + 0.1 * is_rising] * 2, abs=1e-3)
    assert heights[2] < -10
    bpy.ops.velora.export_world(filepath=str(tmp_path / "level.json"))
    assert "cannot hold its outline" in capfd.readouterr().out


def test_overlapping_waters_lift_a_body_once(tmp_path, capfd):
    lake()
    river = with_role(sheet("River", 10, (20, 0, 0)), "WATER")
    river.velora.water.density = 1000
    rafts = [raft((x, 0, 0)) for x in (0, 17, 23)]
    assert [kit.position(each, 80)[2] for each in rafts] == pytest.approx([0.05] * 3, abs=1e-3)
    for river.location.x, is_told in ((20, True), (25, False)):
        bpy.ops.velora.export_world(filepath=str(tmp_path / "level.json"))
        assert ("lift of both" in capfd.readouterr().out) == is_told


def test_instances_float():
    lake()
    plank = scattering.prop(kit.box_mesh((1, 1, 0.2)))
    scattering.scatter([(0, 0, 0), (2, 0, 0.2)], plank, density=250)
    assert scattering.drawn(frame=60)[:, 2, 3] == pytest.approx([0.05, 0.05], abs=0.002)


def test_keyed_water_lifts_what_floats():
    water, body = lake(), raft((0, 0, 0.05))
    kit.key(water, "location", {1: (0, 0, 0), 97: (0, 0, 2)})
    assert kit.position(body, 73)[2] == pytest.approx(1.55, abs=0.002)


def test_a_raft_stays_on_the_surface_of_an_ocean(scene):
    scene.frame_end = 96
    sea, body = ocean(), raft((3, 2, 0.5))
    sea.rotation_euler.z, heights = 0.5, []
    for frame in (96, 48, 60, 72, 84):
        x, y, z = kit.position(body, frame)
        faces = sea.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.loop_triangles
        tree = BVHTree.FromPolygons(kit.world_points(sea).tolist(), [f.vertices[:] for f in faces])
        heights.append(tree.ray_cast((x, y, 50), (0, 0, -1))[0].z)
        assert z - 0.05 == pytest.approx(heights[-1], abs=0.02)
    assert np.ptp(heights) > 0.2
    preview = kit.matrices([30, 96], ["Raft"])
    bpy.ops.velora.bake()
    assert kit.matrices([30, 96], ["Raft"]) == pytest.approx(preview, abs=1e-5)
    assert not scene.velora.is_bake_stale
    sea.modifiers[0].random_seed = 3
    assert scene.velora.is_bake_stale


def test_an_open_boat_floats_only_if_it_is_sealed():
    lake()
    tub = kit.add("Tub", kit.without_top(kit.box_mesh((2, 2, 0.5))), use_mass=True, mass=800)
    tub.modifiers.new("Planks", "SOLIDIFY").thickness = 0.04
    assert kit.position(tub, 72)[2] < -2
    tub.velora.hull.displaces = "SEALED"
    assert kit.position(tub, 72)[2] == pytest.approx(0.05, abs=0.02)


def sailing_block():
    """With no gravity, a tonne with 4 m2 of sail square to a wind of 10 m/s along +X."""
    bpy.context.scene.use_gravity = False
    block = kit.box("Block")
    sail = with_role(sheet("Sail", 2), "SAIL")
    sail.parent, sail.rotation_euler.y = block, math.pi / 2
    wind = with_role(kit.empty("Wind"), "WIND")
    wind.rotation_euler.y, wind.velora.wind.speed = math.pi / 2, 10
    return block, sail, wind


def test_a_sail_has_the_area_of_its_mesh_and_follows_its_keys():
    block, sail, wind = sailing_block()
    rate = 0.5 * 1.293 * 4 * 2.05 / 1000
    way = 10 - math.log(1 + 10 * rate) / rate
    assert kit.position(block, 25) == pytest.approx((way, 0, 0), abs=0.003)
    kit.key(sail, "rotation_euler", {1: (0, math.pi / 2, 0), 2: (0, 0, 0)})
    assert 0 < kit.position(block, 25)[0] < way / 10
    sail.animation_data_clear()
    sail.rotation_euler.y = math.pi / 2
    kit.key(wind, "velora.wind.speed", {25: 0, 26: 10})
    assert kit.position(block, 25)[0] == 0 < kit.position(block, 49)[0]


def test_problems_name_the_object():
    lake(), sheet("Leaf", type="DYNAMIC")
    with_role(kit.empty("Puddle"), "WATER"), with_role(sheet("Rag"), "SAIL")
    with_role(kit.box("Both", (5, 0, 0), type="STATIC"), "WATER")
    assert "no volume" in causes("Leaf")
    assert "needs a mesh" in causes("Puddle")
    assert "dynamic body above" in causes("Rag")
    assert "Role is ignored" in causes("Both")


def test_a_level_floats_and_sails_as_the_scene_does(scene, tmp_path):
    block, _, _ = sailing_block()
    scene.use_gravity, block.velora.density, block.location = True, 150, (1, 2, 0.4)
    lake().velora.water.current = (0, 0.5, 0)
    bpy.ops.velora.export_world(filepath=str(tmp_path / "level.velora.json"))
    world = load_world(tmp_path / "level.velora.json")
    assert [body.name for body in world.bodies] == ["Block"]
    for _ in range(120):
        world.step_once()
    x, y, z = world.bodies[0].position
    assert (x, -z, y) == pytest.approx(kit.position(block, 25), abs=1e-3)


def test_a_level_says_that_it_has_no_waves(tmp_path, capfd):
    ocean(), raft()
    bpy.ops.velora.export_world(filepath=str(tmp_path / "level.velora.json"))
    assert "cannot hold its waves" in capfd.readouterr().out


def test_water_is_no_floor_in_play_or_for_settle():
    lake(1), kit.floor()
    body = raft((3, 0, 2))
    run = playing.start((0, 0, 2))
    playing.hold(run, 2)
    assert playing.feet(run)[2] < 0.05
    assert kit.position(body)[2] == pytest.approx(1.05, abs=0.02)
    run.stop()
    body.select_set(True)
    bpy.ops.velora.settle()
    assert body.location.z == pytest.approx(0.1, abs=0.002)


def test_a_sealed_hull_with_no_collider_is_named_and_the_rest_floats():
    lake()
    anchor = kit.add("Anchor", None, (5, 0, 2), use_mass=True, mass=1, layers=[False] * 32)
    anchor.velora.hull.displaces = "SEALED"
    kit.box("Crate", density=500)
    assert abs(kit.position(bpy.data.objects["Crate"], 100)[2]) < 0.05
    assert "does not float" in kit.problems_of("Anchor")[0].cause
