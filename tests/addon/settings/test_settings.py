"""Each setting does what its tooltip says."""

import math

import bpy
import numpy as np
import pytest

import velora_addon

from ..support import kit


def test_enum_numbers_never_change():
    properties = kit.box().velora.bl_rna.properties
    numbered = {
        name: [
            item.identifier for item in sorted(properties[name].enum_items, key=lambda i: i.value)
        ]
        for name in ("type", "shape")
    }
    assert " ".join(numbered["type"]) == "NONE DYNAMIC STATIC KINEMATIC TRIGGER CHARACTER EMITTER"
    assert " ".join(numbered["shape"]) == (
        "AUTO BOX SPHERE CAPSULE CYLINDER CONE CONVEX DECOMPOSED MESH PLANE HEIGHTFIELD COMPOUND"
    )


def test_settings_carry_a_version_and_a_newer_one_is_reported():
    cube = kit.box()
    assert cube.velora.stored.version == 1
    cube.velora.stored.version = 2
    assert "newer Velora" in kit.problems_of("Box")[0].cause


def test_objects_that_do_not_use_velora_are_left_untouched(tmp_path):
    bystander = kit.box("Bystander", type="NONE")
    kit.box()
    bpy.ops.velora.bake()
    kit.save(tmp_path / "shot.blend")
    assert not bystander.is_property_set("velora", ghost=False)


def test_unregistering_leaves_nothing_behind():
    cube = kit.box()
    kit.go(20)
    with kit.addon_absent():
        lists = [getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers)]
        modules = {each.__module__ for found in lists if isinstance(found, list) for each in found}
        assert not any(name.startswith(velora_addon.__name__) for name in modules)
        assert not hasattr(cube, "velora")
        assert cube.delta_location[:] == (0, 0, 0)


def test_a_type_can_be_given_to_the_whole_selection():
    objects = [kit.box(type="NONE"), kit.ball(type="NONE"), kit.empty(), kit.box(type="NONE")]
    for obj in objects[:3]:
        obj.select_set(True)
    bpy.ops.velora.set_type(type="DYNAMIC")
    assert [obj.velora.type for obj in objects] == ["DYNAMIC", "DYNAMIC", "NONE", "NONE"]


def test_a_throw_covers_the_distance_that_physics_predicts():
    speed = 10 / math.sqrt(2)
    ball = kit.ball(initial_velocity=(speed, 0, speed))
    x, _, z = kit.position(ball, 1 + 24 * 2 * speed / 9.81)
    assert x == pytest.approx(10.19, rel=0.005)
    assert z == pytest.approx(0, abs=0.02)


@pytest.mark.parametrize("fps", [(24, 1), (25, 1), (30, 1.001), (60, 1), (240, 1)])
def test_the_frame_rate_does_not_change_the_motion(scene, fps):
    scene.render.fps, scene.render.fps_base = fps
    scene.frame_start = 10
    assert kit.position(kit.box(), 10 + fps[0] / fps[1])[2] == pytest.approx(-4.905, abs=0.012)


def test_speed_and_time_stretching_slow_the_motion(scene):
    cube = kit.box(initial_velocity=(1, 0, 0))
    scene.velora.time_scale = 0.5
    assert kit.position(cube, 49)[0] == pytest.approx(1, abs=1e-4)
    scene.velora.time_scale = 1
    scene.render.frame_map_new = 200
    assert kit.position(cube, 49)[0] == pytest.approx(1, abs=1e-4)


def test_drag_and_gravity_scale():
    cube = kit.box(initial_velocity=(2, 0, 0), drag=1, gravity_scale=0)
    assert kit.position(cube, 25) == pytest.approx((2 * (1 - math.exp(-1)), 0, 0), abs=0.003)


@pytest.mark.parametrize("release", [2, 6, 11])
def test_a_released_body_leaves_with_the_speed_of_its_keys(scene, release):
    scene.use_gravity = False
    cube = kit.box(use_release=True, release_frame=release)
    kit.key(cube, "location", {1: (0, 0, 0), 11: (2, 0, 0)})
    assert kit.position(cube, 2)[0] == pytest.approx(0.2, abs=1e-5)
    assert kit.position(cube, 49)[0] - kit.position(cube, 25)[0] == pytest.approx(4.8, rel=1e-4)
    assert not kit.problems_of("Box")


def test_a_released_body_keeps_the_swing_about_its_origin(scene):
    scene.use_gravity = False
    hammer = kit.add("Hammer", kit.box_mesh(0.2, (1, 0, 0)), use_release=True, release_frame=13)
    kit.key(hammer, "rotation_euler", {1: (0, 0, 0), 25: (0, 0, math.pi)})
    kit.go(37)
    assert kit.world_points(hammer).mean(axis=0) == pytest.approx((-math.pi, 1, 0), abs=1e-3)


def test_a_release_after_the_keys_gets_a_notice():
    cube = kit.box(use_release=True, release_frame=20)
    kit.key(cube, "location", {1: (0, 0, 0), 11: (2, 0, 0)})
    assert "no speed" in kit.problems_of("Box")[0].cause
    assert kit.position(cube, 20) == pytest.approx((2, 0, 0), abs=1e-6)


def test_the_starting_velocity_waits_for_the_release():
    cube = kit.box(use_release=True, release_frame=25, initial_velocity=(3, 0, 0))
    assert kit.position(cube, 25) == pytest.approx((0, 0, 0), abs=1e-6)
    assert kit.position(cube, 49)[0] == pytest.approx(3, abs=1e-4)


def test_a_sleeper_hangs_until_it_is_hit():
    sleeper = kit.box("Sleeper", start_asleep=True)
    kit.box("Hitter", (0, 0, 6))
    assert kit.position(sleeper, 20) == pytest.approx((0, 0, 0), abs=1e-9)
    assert kit.position(sleeper, 48)[2] < -2


def only(*layers):
    return [layer in layers for layer in range(32)]


def test_both_bodies_have_to_accept_each_others_layers():
    kit.floor(layers=only(0, 3), collides_with=only(0, 31))
    cubes = [
        kit.box("Plain", (0, 0, 1)),
        kit.box("Accepted", (2, 0, 1), layers=only(31), collides_with=only(3)),
        kit.box("Unwanted", (4, 0, 1), layers=only(5)),
        kit.box("Unwilling", (6, 0, 1), collides_with=only(7)),
        kit.box("Nothing", (8, 0, 1), collides_with=only()),
        kit.box("Nowhere", (10, 0, 1), layers=only()),
    ]
    kit.go(48)
    assert [kit.position(cube)[2] > 0 for cube in cubes] == [True] * 2 + [False] * 4
    assert all(kit.position(cube)[2] < -5 for cube in cubes[2:])


def test_a_trigger_stops_nothing():
    kit.box("Zone", size=(5, 5, 1), type="TRIGGER")
    assert kit.position(kit.box("Cube", (0, 0, 2)), 48)[2] < -5


@pytest.mark.parametrize(("unit", "mass"), [(1, 1000), (0.1, 1)])
def test_density_is_per_cubic_metre_at_any_unit_scale(scene, unit, mass):
    scene.use_gravity, scene.unit_settings.scale_length = False, unit
    moving = kit.box("Moving", (-1.5, 0, 0), initial_velocity=(2, 0, 0))
    kit.box("Equal", use_mass=True, mass=mass)
    speed = np.subtract(kit.position(moving, 49), kit.position(moving, 25))
    assert speed == pytest.approx((1, 0, 0), abs=0.01)


def test_a_number_is_switched_between_automatic_and_ones_own():
    wall = bpy.context.view_layer.objects.active = kit.box("Wall")
    bpy.ops.velora.set_number(path="velora.cable.segments", value=20)
    assert wall.velora.cable.segments == 20
    with pytest.raises(RuntimeError, match="has no number"):
        bpy.ops.velora.set_number(path="velora.nothing", value=1)
