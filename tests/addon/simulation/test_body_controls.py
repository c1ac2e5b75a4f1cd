"""A body's centre of mass, locked axes, release speed, switches and keyed numbers."""

import json

import bpy
import numpy as np
import pytest

from velora_core import load_world

from ..support import kit
from ..support.jointed import joint, select

LOCKS = {"lock_location": (False, True, False), "lock_rotation": (True, False, True)}


@pytest.mark.parametrize(("center", "stands"), [("VOLUME", False), ("ORIGIN", True)])
def test_a_leaning_post_stands_up_only_if_its_mass_is_at_its_foot(center, stands):
    kit.floor()
    post = kit.add("Post", kit.box_mesh((0.4, 0.4, 2), (0, 0, 0.9)), (0, 0, 0.2))
    post.rotation_euler.x, post.velora.center_of_mass = 0.5, center
    kit.go(72)
    assert (kit.matrix(post)[2, 2] > 0.99) == stands


def test_a_body_spins_about_its_origin_and_keeps_its_mass_and_velocity(scene):
    scene.use_gravity = False
    motion = {"initial_spin": (0, 0, 3), "initial_velocity": (1, 0, 0)}
    body = kit.add("Body", kit.box_mesh(1, (0.3, 0, 0)), center_of_mass="ORIGIN", **motion)
    assert kit.position(body, 25) == pytest.approx((1, 0, 0), abs=1e-5)
    scripting = scene.velora.scripting
    assert scripting.body_of(scripting.world_at(scene, 1), body).mass == pytest.approx(1000)


def test_locks_are_along_the_worlds_axes_and_can_be_copied():
    source, body = kit.box("Source", (9, 0, 0), **LOCKS), kit.box()
    body.rotation_euler = (0.3, 0.5, 0.7)
    source.velora.initial_velocity = source.velora.initial_spin = (1, 1, 1)
    select(body, source)
    bpy.context.view_layer.objects.active = source
    bpy.ops.velora.copy_settings()
    start, end = kit.matrices([1, 25], [body.name])[:, 0]
    assert end[:3, 3] == pytest.approx((1, 0, 1 - 4.905), abs=0.012)
    assert (end @ start.T)[1, 1] == pytest.approx(1, abs=1e-5)
    assert not np.allclose(end[:3, :3], start[:3, :3], atol=0.1)


def test_a_level_has_the_center_and_the_locks_in_its_own_axes(tmp_path):
    kit.add("Body", kit.box_mesh(1, (0.3, 0, 0.2)), center_of_mass="ORIGIN", **LOCKS)
    path = tmp_path / "level.json"
    bpy.ops.velora.export_world(filepath=str(path))
    (body,) = load_world(path).bodies
    assert (body.lock_position, body.lock_rotation) == ("z", "xy")
    assert (body.mass, tuple(body.mass_properties.center)) == (pytest.approx(1000), (0, 0, 0))

    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.velora.import_world(filepath=str(path))
    settings = bpy.data.objects["Body"].velora
    assert {name: getattr(settings, name)[:] for name in LOCKS} == LOCKS
    assert settings.center_of_mass == "ORIGIN"


def test_a_level_has_blenders_inertia_in_its_own_axes(tmp_path):
    kit.box(size=(1, 2, 3), inertia="BLENDER", use_mass=True, mass=12).scale = (0.5, 0.5, 0.5)
    bpy.ops.velora.export_world(filepath=str(tmp_path / "level.json"))
    (body,) = load_world(tmp_path / "level.json").bodies
    assert np.array(body.mass_properties.inertia) == pytest.approx(np.diag([13, 5, 10]))


@pytest.mark.parametrize("data", ["empty", "no vertices"])
def test_an_anchor_needs_no_geometry_on_the_timeline_or_in_a_level(scene, tmp_path, data):
    mesh = None if data == "empty" else bpy.data.meshes.new("Nothing")
    anchor, bob = kit.add("Anchor", mesh, type="STATIC"), kit.box("Bob", (1, 0, 0), 0.2)
    joint("BALL", bob, anchor)
    assert np.linalg.norm(kit.position(bob, 12)) == pytest.approx(1, abs=0.002)
    assert not scene.velora.problems
    path = tmp_path / "level.json"
    bpy.ops.velora.export_world(filepath=str(path))
    assert len(json.loads(path.read_text())["joints"]) == 1
    bpy.ops.velora.export_gltf(filepath=str(tmp_path / "level.glb"))

    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.velora.import_world(filepath=str(path))
    assert np.linalg.norm(kit.position(bpy.data.objects["Bob"], 12)) == pytest.approx(1, abs=0.002)
    assert not bpy.context.scene.velora.problems


def test_a_level_keeps_the_bodies_of_a_joint_that_is_off_from_colliding(tmp_path, capfd):
    base, cube = kit.box("Base", type="STATIC"), kit.box("Box", (0, 0, 1))
    joint("FIXED", cube, base, enabled=False, collide_when_off=False)
    path = str(tmp_path / "level.json")
    bpy.ops.velora.export_world(filepath=path)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.velora.import_world(filepath=path)
    assert "Warning" not in capfd.readouterr().out
    assert kit.position(bpy.data.objects["Box"], 25)[2] == pytest.approx(1 - 4.905, abs=0.012)


@pytest.mark.parametrize("step_rate", [24, 120, 480])
def test_a_release_takes_the_mean_velocity_of_the_last_frame(scene, step_rate):
    scene.use_gravity, scene.velora.step_rate = False, step_rate
    ball = kit.ball(use_release=True, release_frame=10)
    for frame, x in ((9, 0), (10, 0.3)):
        ball.location.x = x
        ball.keyframe_insert("location", frame=frame)
    assert kit.position(ball, 20)[0] == pytest.approx(3.3, abs=1e-4)


def test_a_release_keeps_a_spin_of_more_than_half_a_turn_in_a_frame(scene):
    scene.use_gravity = False
    ball = kit.ball(use_release=True, release_frame=3)
    kit.key(ball, "rotation_euler", {1: (0, 0, 0), 3: (0, 0, 8)})
    scripting = scene.velora.scripting
    spin = scripting.body_of(scripting.world_at(scene, 5), ball).angular_velocity
    assert spin.z == pytest.approx(4 * 24, rel=1e-4)


def test_a_frozen_body_hangs_and_then_falls_from_rest():
    cube = kit.box()
    kit.key(cube, "velora.direction.is_frozen", {1: False, 13: True, 25: False})
    heights = [kit.position(cube, frame)[2] for frame in (13, 25, 37)]
    assert heights == pytest.approx(np.array([1, 1, 2]) * -9.81 / 8, abs=0.01)


@pytest.mark.parametrize(("name", "values"), [("gravity_scale", (0, 1)), ("drag", (0, 1e6))])
@pytest.mark.parametrize("frame_on_view", [1, 20])
def test_a_keyed_number_lets_a_body_fall_for_half_a_second(name, values, frame_on_view):
    cube = kit.box()
    kit.key(cube, f"velora.{name}", dict(zip((1, 13), values, strict=True)))
    kit.curves(cube)[0].keyframe_points[0].interpolation = "CONSTANT"
    kit.go(frame_on_view)
    assert kit.position(cube, 25)[2] == pytest.approx(-9.81 / 8, abs=0.012)


def test_a_keyed_mass_stretches_a_spring_further():
    cube = kit.box("Box", (0, 0, -1), 0.2, use_mass=True, drag=5)
    spring = joint("SPRING", cube).velora.joint
    spring.stiffness = 98.1
    kit.key(cube, "velora.mass", {60: 1, 61: 3})
    heights = [kit.position(cube, frame)[2] for frame in (59, 130)]
    assert heights == pytest.approx([-1.1, -1.3], abs=0.003)
