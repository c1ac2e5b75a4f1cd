"""Vehicles in the preview, the bake, play mode and a level."""

import math

import bmesh
import bpy
import numpy as np
import pytest
from mathutils import Matrix

from velora_addon._play.play_session import PlaySession
from velora_addon._reading.bodies.characters import choose_vehicle
from velora_core import load_world

from ..support import kit, playing

NAMES = ["Car", "Front Left", "Front Right", "Back Left", "Back Right"]


def car(size=1.0, turn=0.0):
    """A cube with unapplied scale that faces -Y, on wheels whose origins are not their centres."""
    kit.floor().scale = (10, 10, 1)
    chassis = kit.box("Car", (0, 0, 0.7 * size), type="NONE")
    chassis.scale = np.array([1.6, 4, 0.5]) * size
    places = ((0.9, -1.5), (-0.9, -1.5), (0.9, 1.1), (-0.9, 1.1))
    for name, (x, y) in zip(NAMES[1:], places, strict=True):
        matrix = Matrix.Translation((x, y, 0.35)) @ Matrix.Rotation(math.pi / 2, 4, "Y")
        options = {"radius1": 0.35, "radius2": 0.35, "depth": 0.2, "cap_ends": True}
        mesh = kit.made(bmesh.ops.create_cone, segments=16, matrix=matrix, **options)
        wheel = kit.add(name, mesh, type="NONE")
        wheel.scale, wheel.rotation_euler.z = (size,) * 3, turn
        wheel.select_set(True)
    if turn:
        chassis.scale = chassis.scale.yxz
    bpy.context.view_layer.objects.active = chassis
    bpy.ops.velora.make_vehicle()
    return chassis


def hub(name):
    return kit.world_points(bpy.data.objects[name]).mean(axis=0)


def axle_heading(name):
    x, y, _ = kit.matrix(bpy.data.objects[name])[:3, 0]
    return math.atan2(y, x)


@pytest.mark.parametrize("size", [1, 0.03])
def test_it_stands_as_it_was_modelled(scene, size):
    car(size)
    start, end = kit.matrices([1, 30], NAMES)
    assert end == pytest.approx(start, abs=1e-3 * size)
    assert not scene.velora.problems


def test_make_vehicle_finds_the_front_and_refuses_no_wheels():
    chassis = car(turn=math.pi / 2)
    chassis.velora.vehicle.throttle = 1
    assert kit.position(chassis, 25)[0] == pytest.approx((4 - 0.015 * 9.81) / 2, rel=0.03)
    bpy.ops.object.select_all(action="DESELECT")
    with pytest.raises(RuntimeError, match="Select the wheels"):
        bpy.ops.velora.make_vehicle()


def test_wheels_roll_steer_and_travel():
    chassis = car()
    kit.key(chassis, "velora.vehicle.throttle", {1: 0.2, 25: 0.2, 26: 0})
    kit.key(chassis, "velora.vehicle.steering", {25: 0, 30: 1})
    way = -kit.position(chassis, 25)[1]
    turned = kit.matrix(bpy.data.objects["Back Left"])
    assert math.atan2(turned[2, 1], turned[1, 1]) == pytest.approx(way / 0.35, rel=0.03)
    kit.go(48)
    left, right = (axle_heading(name) - axle_heading("Back Left") for name in NAMES[1:3])
    assert 1 / math.tan(right) - 1 / math.tan(left) == pytest.approx(1.8 / 2.6, rel=0.02)
    assert kit.position(chassis)[0] > 0.02
    kit.box("Slab", (0.9, -1.5, 0), (0.5, 0.5, 0.2), "STATIC")
    kit.go(8)
    assert [hub(name)[2] for name in NAMES[1:]] == pytest.approx(
        [0.45, 0.35, 0.35, 0.35], abs=0.005
    )


def test_the_bake_is_the_preview_and_plays_without_the_addon(scene):
    scene.frame_end, chassis = 40, car()
    before = [kit.channels(scene.objects[name]) for name in NAMES]
    kit.key(chassis, "velora.vehicle.throttle", {1: 0, 10: 1})
    chassis.velora.vehicle.steering = -0.5
    preview = kit.matrices([40, 7, 23], NAMES)
    bpy.ops.velora.bake()
    kit.go(5)
    assert not scene.velora.is_bake_stale
    with kit.addon_absent():
        assert kit.matrices([40, 7, 23], NAMES) == pytest.approx(preview, abs=1e-4)
    scene.objects["Back Left"].velora.wheel.is_driven = False
    assert scene.velora.is_bake_stale
    bpy.ops.velora.clear_bake()
    kit.go(1)
    assert [kit.channels(scene.objects[name]) for name in NAMES] == before


def test_plain_keys_keep_the_wheels_turning(scene):
    scene.frame_end = 20
    car().velora.vehicle.throttle = 1
    preview = kit.matrices([20], NAMES)
    bpy.ops.velora.bake_to_keyframes()
    assert kit.matrices([20], NAMES) == pytest.approx(preview, abs=1e-4)
    assert not scene.velora.problems


def test_wheels_roll_while_it_follows_its_animation():
    chassis = car()
    chassis.velora.use_release, chassis.velora.release_frame = True, 25
    kit.key(chassis, "location", {1: (0, 0, 0.7), 25: (0, -0.7, 0.7)})
    kit.go(13)
    turned = kit.matrix(bpy.data.objects["Back Left"])
    assert math.atan2(turned[2, 1], turned[1, 1]) == pytest.approx(1, rel=0.03)
    assert hub("Back Left") == pytest.approx((0.9, 0.75, 0.35), abs=0.002)
    assert kit.position(chassis, 37)[1] < -1


def test_problems_name_the_car_and_the_wheel():
    car()
    kit.box("Sledge", (9, 0, 0.5)).velora.vehicle.enabled = True
    kit.box("Spare", (-9, 0, 0.5), type="NONE").velora.role = "WHEEL"
    assert "no wheels" in kit.problems_of("Sledge")[0].cause
    assert "wheel of no vehicle" in kit.problems_of("Spare")[0].cause
    with pytest.raises(Exception, match=r"cannot be driven.*no wheels"):
        PlaySession(bpy.context.scene, bpy.data.objects["Sledge"])
    bpy.data.batch_remove([bpy.data.objects[name] for name in NAMES[1:3]])
    assert "tip over" in kit.problems_of("Car")[0].cause


def test_it_is_driven_and_the_run_is_recorded(scene):
    chassis, layer = car(), bpy.context.view_layer
    layer.objects.active = scene.objects["Back Left"]
    run = PlaySession(scene, choose_vehicle(layer), record=True)
    vehicle = run.game.controller.vehicle

    def hold(seconds, **intent):
        for _ in range(round(60 * seconds)):
            playing.tap(run, **intent)

    hold(1, forward=1)
    assert vehicle.speed == pytest.approx(3.85, rel=0.02)
    hold(1, forward=1, right=1)
    assert kit.position(chassis)[0] < -0.5
    hold(1.5, forward=-1)
    assert vehicle.speed < -1
    hold(1.5, brake=True)
    end = np.array([kit.matrix(scene.objects[name]) for name in NAMES])
    run.stop()
    assert run.has_recorded
    with kit.addon_absent():
        assert kit.matrices([121], NAMES)[0] == pytest.approx(end, abs=0.003)
        assert np.linalg.norm(kit.position(scene.camera) - kit.position(chassis)) < 8


def test_a_level_drives_as_the_scene_does(tmp_path, capfd):
    chassis = car()
    chassis.velora.vehicle.throttle, chassis.velora.vehicle.steering = 0.5, 0.4
    bpy.ops.velora.export_world(filepath=str(tmp_path / "level.velora.json"))
    world = load_world(tmp_path / "level.velora.json")
    assert [body.name for body in world.bodies] == ["Car", "Floor"]
    for _ in range(120):
        world.step_once()
    x, y, z = world.bodies[0].position
    assert (x, -z, y) == pytest.approx(kit.position(chassis, 25), abs=0.01)
    bpy.ops.velora.export_gltf(filepath=str(tmp_path / "level.glb"))
    assert "cannot hold a vehicle's wheels" in capfd.readouterr().out


def test_it_settles_on_its_wheels():
    chassis = car()
    chassis.location.z += 1
    chassis.select_set(True)
    bpy.ops.velora.settle()
    assert chassis.location.z == pytest.approx(0.7, abs=0.02)
