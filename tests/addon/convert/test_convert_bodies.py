"""What a converted body keeps of its throw, locks, origin, mesh and keys, against Blender."""

import math

import bmesh
import bpy
import numpy as np
import pytest
from mathutils import Matrix

from velora_addon._convert.rigid_bodies import convert_rigid_bodies

from ..support import kit
from ..support.bullet import assign, both_paths, constraint, ground, rigid


def both_matrices(obj, last):
    theirs = kit.matrices(range(1, last + 1), [obj.name])[:, 0]
    bpy.ops.velora.convert_rigid_bodies()
    return theirs, kit.matrices(range(1, last + 1), [obj.name])[:, 0]


def lean(matrix):
    return math.degrees(math.acos(min(matrix[2, 2], 1)))


@pytest.mark.parametrize("frames", [1, 2, 6])
def test_a_throw_by_two_bezier_keys_leaves_as_fast(frames):
    ball = rigid(kit.ball(), collision_shape="SPHERE")
    for frame, share in ((10 - frames, 0), (10, frames)):
        ball.location.x, ball.rotation_euler.z = 0.3 * share, 0.2 * share
        for path in ("location", "rotation_euler"):
            ball.keyframe_insert(path, frame=frame)
    kit.key(ball, "rigid_body.kinematic", {10: True, 11: False})
    theirs, ours = both_matrices(ball, 22)
    assert ours[-1, 0, 3] - ours[9, 0, 3] > 1.5
    assert ours[-1, :2] == pytest.approx(theirs[-1, :2], abs=0.005)


@pytest.mark.parametrize("locks", [[axis in axes for axis in "xyz"] for axes in ("xyz", "z", "x")])
def test_location_locks_hold_along_the_worlds_axes(scene, locks):
    scene.gravity = (1, 2, -3)
    cube = assign(rigid(kit.box()), lock_location=locks, rotation_euler=(0.5, 1, 0))
    theirs, ours = both_paths(cube, 25)
    assert (ours[-1] == 0).tolist() == locks
    assert ours[-1] == pytest.approx(theirs[-1], abs=0.01)


def test_a_leaning_post_whose_rotation_is_locked_keeps_its_lean():
    ground()
    post = rigid(kit.box("Post", (0, 0, 1.5), (0.3, 0.3, 2)))
    assign(post, rotation_euler=(0.4, 0, 0), lock_rotation=[True] * 3)
    theirs, ours = both_matrices(post, 72)
    assert [lean(ours[-1]), lean(theirs[-1])] == pytest.approx([math.degrees(0.4)] * 2, abs=0.01)


def test_a_ball_whose_origin_is_low_rights_itself():
    ground()
    offset = Matrix.Translation((0, 0, 0.35))
    mesh = kit.made(bmesh.ops.create_icosphere, subdivisions=3, radius=0.5, matrix=offset)
    toy = rigid(kit.add("Toy", mesh, (0, 0.33, 0.42)), angular_damping=0.9, linear_damping=0.5)
    toy.rotation_euler.x = 1.3
    theirs, ours = both_matrices(toy, 144)
    assert max(lean(theirs[-1]), lean(ours[-1])) < 15


@pytest.mark.parametrize(
    ("shape", "center", "size", "expected"),
    [
        ("CONVEX_HULL", (0.2, 0, 0.3), 1, "ORIGIN"),
        ("MESH", (0, 0, 0.5), 1, "ORIGIN"),
        ("CONVEX_HULL", (0.2, 0, 0), (1, 1, 0), "ORIGIN"),
        ("CONVEX_HULL", (0, 0, 0.0002), 0.001, "ORIGIN"),
        ("CONVEX_HULL", (0, 0, 0.6), 1, "VOLUME"),
        ("CONVEX_HULL", (0, 0, 0.1), (1, 1, 0), "VOLUME"),
        ("CONE", (0, 0, 0), 1, "ORIGIN"),
        ("BOX", (0, 0, 0.5), 1, "VOLUME"),
    ],
)
def test_the_origin_is_the_center_of_mass_where_it_is_within_the_hull(
    scene, shape, center, size, expected
):
    body = rigid(kit.add("Body", kit.box_mesh(size, center)), collision_shape=shape)
    body.scale = (-2, 1, 3)
    problems = convert_rigid_bodies(scene).problems
    assert body.velora.center_of_mass == expected
    assert len(problems) == (expected == "VOLUME")
    assert not scene.velora.problems


@pytest.mark.parametrize("way", ["hinge", "locks"])
def test_a_lever_that_is_held_at_its_origin_stays_level(way):
    lever = rigid(kit.add("Lever", kit.box_mesh((2, 0.2, 0.2), (0.7, 0, 0))), collision_shape="BOX")
    if way == "hinge":
        constraint("POINT", rigid(kit.box("Post", (0, 5, 0)), "PASSIVE"), lever)
    else:
        lever.lock_location = [True] * 3
    theirs, ours = both_matrices(lever, 24)
    assert ours[-1] == pytest.approx(theirs[-1], abs=0.005)


@pytest.mark.parametrize("use_deform", [False, True])
def test_a_shape_key_moves_the_collider_only_with_deforming_on(scene, use_deform):
    scene.frame_end = 60
    floor = assign(ground().rigid_body, collision_shape="MESH", use_deform=use_deform).id_data
    floor.shape_key_add()
    raised = floor.shape_key_add()
    for point in raised.data:
        point.co.z += 0.5
    kit.key(floor.data.shape_keys, raised.path_from_id("value"), {1: 0, 48: 1})
    cube = rigid(kit.box("Box", (3, 1, 0.55)))
    # Blender's own run is left out. It reads the mesh while that is evaluated, and can crash.
    bpy.ops.velora.convert_rigid_bodies()
    assert kit.position(cube, 60)[2] == pytest.approx(0.5 + 0.5 * use_deform, abs=0.005)
    assert not scene.velora.problems


@pytest.mark.parametrize("source", ["BASE", "DEFORM", "FINAL"])
@pytest.mark.parametrize("modifier", ["ARRAY", "DISPLACE"])
def test_the_mesh_source_decides_which_modifiers_collide(source, modifier):
    ground()
    cube = rigid(kit.box("Box", (0, 0, 1.6)), mesh_source=source)
    settings = {
        "ARRAY": {"relative_offset_displace": (0, 0, -1)},
        "DISPLACE": {"direction": "Z", "strength": -0.6},
    }
    assign(cube.modifiers.new("Change", modifier), **settings[modifier])
    theirs, ours = both_paths(cube)
    assert ours[-1, 2] == pytest.approx(theirs[-1, 2], abs=0.01)


def test_an_active_mesh_keeps_its_shallow_hollows(scene):
    ground()
    shape = bmesh.new()
    shape.from_mesh(kit.box_mesh(2))
    top = max(shape.faces, key=lambda face: face.calc_center_median().z)
    bmesh.ops.inset_individual(shape, faces=[top], thickness=0.3, depth=-0.15)
    shape.to_mesh(mesh := bpy.data.meshes.new("Dish"))
    rigid(kit.add("Dish", mesh, (0, 0, 1)), collision_shape="MESH")
    ball = rigid(kit.ball("Ball", (0, 0, 2.3), 0.2), collision_shape="SPHERE")
    bpy.ops.velora.convert_rigid_bodies()
    assert kit.position(ball, 48)[2] == pytest.approx(2.05, abs=0.03)
    assert not scene.velora.problems


@pytest.mark.parametrize(
    "switches",
    [
        {"kinematic": {1: False, 6: True, 12: False, 18: True, 22: False}},
        {"enabled": {1: True, 8: False, 16: True}},
        {"enabled": {1: False, 12: True}},
    ],
)
def test_a_body_is_caught_frozen_and_let_go_as_often_as_in_blender(scene, switches):
    cube = rigid(kit.box())
    kit.key(cube, "location", {2: (0, 0, 0), 42: (4, 0, 2)})
    for name, keys in switches.items():
        kit.key(cube, f"rigid_body.{name}", keys)
    theirs, ours = both_paths(cube, 30)
    assert np.abs(ours - theirs).max() < 0.02
    assert not [each for each in scene.velora.problems if each.severity != "NOTICE"]


def test_keyed_damping_slows_a_fall_at_the_same_frame():
    cube = rigid(kit.box())
    kit.key(cube, "rigid_body.linear_damping", {10: 0, 12: 1, 20: 1, 21: 0.3})
    theirs, ours = both_paths(cube, 36)
    assert ours[19, 2] == pytest.approx(ours[11, 2], abs=0.01)
    assert ours[11, 2] == pytest.approx(-9.81 / 2 * (10 / 24) ** 2, abs=0.01)
    # Blender evaluates these keys alongside its simulation, which may see them up to a frame late.
    assert np.abs(ours - theirs).max() < np.abs(np.diff(theirs, axis=0)).max()


@pytest.mark.parametrize(("cache", "first"), [(10, 1), (1, 10), (1, 0)])
def test_the_simulation_starts_where_blenders_cache_did(scene, cache, first):
    cube = rigid(kit.box())
    scene.frame_start, scene.frame_end = first, 30
    scene.rigidbody_world.point_cache.frame_start = cache
    theirs, ours = both_paths(cube, 30)
    assert np.abs(ours - theirs).max() < 0.03
    bpy.ops.velora.bake()
    assert kit.position(cube, 20) == pytest.approx(ours[19], abs=1e-5)
    assert kit.position(cube, cache)[2] == 0


@pytest.mark.parametrize("is_in_scene", [False, True])
def test_the_worlds_collection_decides_what_takes_part(scene, is_in_scene):
    floor, cube = ground(), rigid(kit.box("Box", (0, 0, 1)))
    (scene.rigidbody_world.collection if is_in_scene else scene.collection).objects.unlink(floor)
    theirs, ours = both_paths(cube, 24)
    assert (theirs[-1, 2] < 0) == is_in_scene
    assert ours[-1, 2] == pytest.approx(theirs[-1, 2], abs=0.02)
    assert floor.visible_get() == is_in_scene


def test_a_passive_child_of_an_active_body_does_not_stop_the_bake():
    cube, child = rigid(kit.box()), rigid(kit.box("Child", (3, 0, 0)), "PASSIVE")
    child.parent = cube
    bpy.ops.velora.convert_rigid_bodies()
    assert bpy.ops.velora.bake() == {"FINISHED"}
    assert kit.position(child, 25) == pytest.approx((3, 0, -4.905), abs=0.012)


@pytest.mark.parametrize("is_on_ground", [False, True])
def test_keyed_collections_let_a_resting_body_through(is_on_ground):
    floor, cube = ground(), rigid(kit.box("Box", (0, 0, 0.5)), collision_shape="BOX")
    keyed = floor if is_on_ground else cube
    for frame, value in ((1, True), (40, False)):
        keyed.rigid_body.collision_collections[0] = value
        keyed.keyframe_insert("rigid_body.collision_collections", index=0, frame=frame)
    theirs, ours = both_paths(cube, 52)
    assert ours[-1, 2] == pytest.approx(0.5 - 9.81 / 2 * (13 / 24) ** 2, abs=0.01)
    # Blender can take a frame to drop the contact.
    assert ours[-1, 2] - 0.02 < theirs[-1, 2] < ours[-2, 2] + 0.02


def test_a_deactivated_body_that_was_animated_falls_at_its_release():
    cube = rigid(kit.box(), use_deactivation=True, use_start_deactivated=True)
    # Without keys on its transform, Blender may see the other keys a frame late.
    kit.key(cube, "location", {1: (0, 0, 0), 9: (0, 0, 0)})
    kit.key(cube, "rigid_body.kinematic", {1: True, 8: False})
    theirs, ours = both_paths(cube, 20)
    assert theirs[-1, 2] < -1
    assert np.abs(ours - theirs).max() < 0.02


@pytest.mark.parametrize("is_applied", [False, True])
def test_a_domino_topples_as_fast_as_its_inertia_in_blender_made_it(is_applied):
    ground(friction=1)
    size = np.array((0.1, 0.5, 1))
    domino = kit.box("Domino", (0, 0, 0.5), size if is_applied else 2)
    rigid(domino, collision_shape="BOX", friction=1).rotation_euler.y = 0.25
    domino.scale = (1, 1, 1) if is_applied else size / 2
    theirs, ours = both_paths(domino, 26)
    assert (theirs[-1, 2] < 0.1) == is_applied
    assert np.abs(ours - theirs)[:, 2].max() < 0.03
    domino.velora.inertia = "SHAPE"
    assert kit.position(domino, 26)[2] == pytest.approx(0.05, abs=0.002)
