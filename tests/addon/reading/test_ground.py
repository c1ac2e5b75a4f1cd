"""Meshes with no Type are solid on the timeline until the scene has a Static object."""

import bpy
import pytest

from ..support import kit


def first_try():
    return kit.floor("NONE"), kit.box("Cube", (0, 0, 3))


def lands(cube, height=0.5):
    return kit.position(cube, 40)[2] == pytest.approx(height, abs=1e-3)


def falls(cube):
    return kit.position(cube, 40)[2] < -5


def test_a_cube_lands_on_a_plane_with_no_type(scene):
    _, cube = first_try()
    assert lands(cube)
    assert scene.velora.problems == []


def test_moving_the_plane_restarts_the_preview_and_outdates_the_bake(scene):
    scene.frame_end = 40
    floor, cube = first_try()
    assert lands(cube)
    floor.location.z = 1
    assert lands(cube, 1.5)
    bpy.ops.velora.bake()
    bpy.ops.velora.find_impacts()
    assert not scene.velora.is_bake_stale
    floor.location.z = 0
    kit.go(1)
    assert scene.velora.is_bake_stale


def test_a_static_floor_ends_the_rule():
    floor, cube = first_try()
    kit.box("Table", (0, 0, 0.5), type="NONE")
    assert lands(cube, 1.5)
    floor.velora.type = "STATIC"
    assert lands(cube)


def test_a_static_prop_does_not_take_away_the_ground_in_use(scene):
    _, cube = first_try()
    ramp = kit.box("Ramp", (5, 0, 0.5), type="NONE")
    assert lands(cube)
    ramp.velora.type = "STATIC"
    assert lands(cube)
    assert scene.velora.untyped_meshes == "SOLID"


@pytest.mark.parametrize(
    ("path", "value"), [("hide_render", True), ("velora.is_solid", False), ("velora.role", "WIND")]
)
def test_a_mesh_can_opt_out(path, value):
    floor, cube = first_try()
    assert lands(cube)
    setattr(floor.velora if "." in path else floor, path.rpartition(".")[2], value)
    assert falls(cube)


@pytest.mark.parametrize("read_at", [1, 30])
def test_a_mesh_with_animated_visibility_is_never_ground(read_at):
    floor = kit.floor("NONE")
    kit.key(floor, "hide_render", {1: False, 20: True})
    kit.go(read_at)
    cube = kit.box("Cube", (0, 0, 3))
    assert kit.position(cube, 19)[2] < 0.4


def test_a_body_does_not_land_on_its_own_child_or_proxy():
    cube = kit.box("Cube", (0, 0, 3))
    kit.box("Child", (0, 0, -2), type="NONE").parent = cube
    cube.velora.proxy = kit.box("Proxy", (0, 0, -2), type="NONE")
    assert falls(cube)


def test_a_scene_from_before_the_rule_keeps_its_result_until_it_is_chosen(tmp_path):
    _, cube = first_try()
    cube.velora.stored.property_unset("knows_ground")  # as an earlier release stored it
    kit.save(tmp_path / "old.blend")
    scene = kit.reopen(tmp_path / "old.blend")
    added = kit.box("Added", (3, 0, 3))
    assert falls(scene.objects["Cube"])
    assert falls(added)
    scene.velora.untyped_meshes = "SOLID"
    assert lands(scene.objects["Cube"])


def test_converted_bodies_pass_through_what_they_passed_through_in_blender():
    kit.floor("NONE")
    bpy.ops.mesh.primitive_cube_add(size=1, location=(0, 0, 3))
    bpy.ops.rigidbody.object_add()
    bpy.ops.velora.convert_rigid_bodies()
    assert falls(bpy.data.objects["Cube"])
