"""Scenes that go wrong in other engines, each at default settings."""

import math

import bpy
import pytest

from ..support import kit


def test_an_origin_far_from_the_mesh_does_not_tip_a_cube():  # S1
    kit.floor()
    cube = kit.add("Cube", kit.box_mesh(center=(-1, 0, -0.5)), (1, 0, 1))
    for frame in (10, 48, 120):
        kit.go(frame)
        assert kit.tilt(cube) < 0.1
        assert kit.world_points(cube)[:, 2].min() == pytest.approx(0, abs=1e-3)


def test_a_box_shape_follows_the_mesh_and_not_the_origin():  # S2
    kit.floor()
    cube = kit.add("Cube", kit.box_mesh(center=(0, 0, 0.5)), (0, 0, 0.3), shape="BOX")
    kit.go(72)
    assert abs(kit.world_points(cube)[:, 2].min()) < 1e-3


@pytest.mark.parametrize("scaled", ["object", "parent"])
def test_unapplied_scale_changes_nothing(scaled):  # S3
    kit.floor()
    twin = kit.box("Twin", (5, 0, 2.5))
    cube = kit.box("Cube", (0, 0, 2.5), size=100)
    twin.rotation_euler.x = cube.rotation_euler.x = math.radians(33)
    if scaled == "object":
        cube.scale = (0.01,) * 3
    else:
        cube.parent, cube.location = kit.empty(), (0, 0, 250)
        cube.parent.scale = (0.01,) * 3
    kit.go(120)
    assert kit.tilt(cube) < 0.1
    assert kit.position(cube)[2] == pytest.approx(kit.position(twin)[2], abs=1e-3)
    assert kit.position(cube)[2] == pytest.approx(0.5, abs=1e-3)


def test_a_die_touches_the_table():  # S4
    kit.floor(shape="MESH")
    die = kit.box("Die", (0.3, 0.1, 0.2), size=0.02)
    die.rotation_euler = (0.4, 0.3, 0.2)
    kit.go(96)
    assert abs(kit.world_points(die)[:, 2].min()) < 2e-4


def test_a_stack_of_thin_tiles_stands():  # S5
    kit.floor()
    tiles = [kit.box("Tile", (0, 0, 0.001 + 0.002 * i), (0.024, 0.024, 0.002)) for i in range(20)]
    for frame in (24, 120, 250):
        assert kit.position(tiles[-1], frame) == pytest.approx((0, 0, 0.039), abs=5e-4)


def test_fast_balls_do_not_pass_a_thin_wall():  # S6
    kit.box("Wall", (5, 0, 0), (0.01, 40, 40), "STATIC")
    balls = [
        kit.ball("Ball", (-0.137 * i, 0.5 * i, 0), radius=0.025, initial_velocity=(100, 0, 0))
        for i in range(10)
    ]
    for frame in range(2, 13):
        kit.go(frame)
        assert max(kit.position(ball)[0] for ball in balls) < 4.995
    assert min(kit.position(ball)[0] for ball in balls) > 4.9


def test_a_cube_falls_into_an_open_bin():  # S7
    kit.add("Bin", kit.without_top(kit.box_mesh(center=(0, 0, 0.5))), type="STATIC")
    cube = kit.box("Cube", (0, 0, 2), size=0.2)
    assert kit.position(cube, 96)[2] == pytest.approx(0.1, abs=1e-3)


def test_things_stay_inside_a_box_that_is_turned_inside_out():
    room = kit.box("Room", (0, 0, 2), size=4, type="STATIC")
    room.data.flip_normals()
    assert kit.position(kit.box("Cube", (0, 0, 2)), 72)[2] == pytest.approx(0.5, abs=1e-3)


@pytest.mark.parametrize("shape", ["AUTO", "BOX", "CONVEX", "CYLINDER", "MESH", "PLANE"])
def test_a_floor_with_no_thickness_holds_from_either_side(scene, shape):
    ground = kit.floor(shape=shape)
    cube = kit.box("Cube", (1, 2, 3))
    assert kit.position(cube, 72)[2] == pytest.approx(0.5, abs=1e-3)
    if shape != "PLANE":
        ground.rotation_euler.x = math.pi
        assert kit.position(cube, 72)[2] == pytest.approx(0.5, abs=1e-3)
    assert not scene.velora.problems


def test_a_plane_shape_has_no_edge():
    kit.floor(shape="PLANE")
    assert kit.position(kit.box("Cube", (500, 0, 2)), 72)[2] == pytest.approx(0.5, abs=1e-3)


def test_modifiers_count_even_on_objects_that_are_hidden(scene):
    ground = kit.floor()
    thickness = ground.modifiers.new("Solidify", "SOLIDIFY")
    thickness.thickness, thickness.offset = 1, 1
    ground.hide_viewport = True
    cube = kit.box("Cube", (0, 0, 3))
    assert kit.position(cube, 72)[2] == pytest.approx(1.5, abs=1e-3)
    ground.location.z = -1
    assert kit.position(cube, 72)[2] == pytest.approx(0.5, abs=1e-3)
    assert sorted(bpy.data.objects.keys()) == [".Velora Origin", "Cube", "Floor"]
    assert list(bpy.data.scenes) == [scene]


def test_meshes_without_a_type_are_not_in_the_timeline_once_something_is_static():
    kit.box("Post", (9, 9, 0), type="STATIC")
    kit.floor(type="NONE")
    assert kit.position(kit.box("Cube", (0, 0, 1)), 25)[2] < -3
