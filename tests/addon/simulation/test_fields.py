"""Force fields, against closed forms and against what Blender's own rigid bodies feel."""

import math
import re

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from velora_addon._reading.directing.scene_direction import FIELD_ALIASES, FIELD_VALUES

from ..support import kit, playing
from ..support.bullet import assign, both_paths, field, rigid

# Under a force that varies, the engine's positions lead by the change of velocity times this.
HALF_STEP = 1 / 240


@pytest.fixture(autouse=True)
def weightless(scene):
    scene.use_gravity, scene.frame_end = False, 70


def kilogram(location=(0, 0, 0), mass=1, **settings):
    return kit.box("Box", location, 0.1, use_mass=True, mass=mass, **settings)


@pytest.mark.parametrize("fps", [24, 25, 60])
def test_wind_moves_a_body_as_far_at_any_frame_rate(scene, fps):
    scene.render.fps = fps
    cube = kilogram()
    field("WIND", strength=10)
    assert kit.position(cube, 1 + fps) == pytest.approx((0, 0, 5), abs=0.012)
    assert not scene.velora.problems


FALLING = {"falloff_power": 1.5, "use_min_distance": True, "distance_min": 0.7}
RADIAL = {"radial_falloff": 0.5, "use_radial_min": True, "radial_min": 0.5}
AS_IN_BLENDER = [
    ("FORCE", {}),
    ("FORCE", {"shape": "PLANE", **FALLING}),
    ("FORCE", {"shape": "LINE", **FALLING}),
    ("FORCE", {"use_gravity_falloff": True, "z_direction": "POSITIVE"}),
    ("FORCE", {"use_max_distance": True, "distance_max": 2.5, **FALLING}),
    ("WIND", FALLING),
    ("WIND", {"falloff_type": "TUBE", **FALLING, **RADIAL}),
    ("WIND", {"falloff_type": "CONE", "use_radial_max": True, "radial_max": 70, **RADIAL}),
    ("WIND", {"flow": 2, "z_direction": "NEGATIVE"}),
    ("VORTEX", {"shape": "POINT", **FALLING}),
    ("VORTEX", {"shape": "PLANE", **FALLING}),
    ("VORTEX", {"shape": "PLANE", "flow": 1}),
    ("HARMONIC", {"rest_length": 1, "harmonic_damping": 0.2, **FALLING}),
    ("HARMONIC", {"shape": "LINE"}),
]


@pytest.mark.parametrize(("type", "settings"), AS_IN_BLENDER)
def test_a_converted_scene_feels_its_field_as_it_did_in_blender(scene, type, settings):
    places = [(1, 0.5, 1), (-2, 1, 3), (0.5, -1, -2), (3, 2, 0.5), (0.6, -0.2, 2)]
    cubes = [kit.box("Box", place, 0.1, "NONE") for place in places]
    for cube in cubes:
        bpy.context.view_layer.objects.active = cube
        bpy.ops.rigidbody.object_add()
        cube.rigid_body.linear_damping = 0
    field(type, (0.2, 0.1, 0), (0.3, 0.2, 0.1), strength=3, **settings)
    for frame in range(1, 26):
        kit.go(frame)
    theirs = np.array([kit.position(cube) for cube in cubes]) - places
    kit.go(1)
    bpy.ops.velora.convert_rigid_bodies()
    ours = np.array([kit.position(cube, 25) for cube in cubes]) - places
    assert np.abs(theirs).max() > 0.005
    # Blender looks at a field once in a frame, and so lags a little.
    assert ours == pytest.approx(theirs, abs=0.03 * np.abs(theirs).max())


@pytest.mark.parametrize("mass", [1, 0.001])
def test_flow_brings_any_mass_to_the_speed_of_the_wind(mass):
    cube = kilogram(mass=mass)
    field("WIND", strength=20, flow=5)
    assert kit.position(cube, 61)[2] - kit.position(cube, 49)[2] == pytest.approx(2, rel=1e-3)


def test_linear_drag_stops_a_body_and_quadratic_drag_gives_a_terminal_speed(scene):
    cube = kilogram(initial_velocity=(3, 0, 0))
    drag = field("DRAG", linear_drag=2, quadratic_drag=0)
    lost = 3 * (1 - math.exp(-2))
    assert kit.position(cube, 25)[0] == pytest.approx(lost / 2 - lost * HALF_STEP, rel=0.001)
    scene.use_gravity, drag.field.linear_drag, drag.field.quadratic_drag = True, 0, 2
    speed = kit.position(cube, 45)[2] - kit.position(cube, 69)[2]
    assert speed == pytest.approx(math.sqrt(9.81 / 2), rel=0.002)


@pytest.mark.parametrize(
    ("type", "settings"),
    [
        ("DRAG", {"linear_drag": 0.05, "quadratic_drag": 2}),
        ("DRAG", {"linear_drag": 0, "quadratic_drag": 9}),
        ("MAGNET", {"strength": 2, "shape": "PLANE"}),
        ("MAGNET", {"strength": 2, "shape": "POINT"}),
    ],
)
def test_a_converted_field_acts_on_a_falling_body_as_in_blender(scene, type, settings):
    scene.use_gravity = True
    cube = rigid(kit.box("Box", (1, 1, 2)))
    field(type, rotation=(1.2, 0, 0), **settings)
    theirs, ours = both_paths(cube, 36)
    assert np.linalg.norm(theirs[-1] - (1, 1, 2 - 4.905 * (35 / 24) ** 2)) > 2
    assert np.abs(ours - theirs).max() < 0.08


def test_a_magnetic_field_turns_a_body_without_changing_its_speed():
    cube = kilogram(mass=0.1, initial_velocity=(2, 0, 0))
    field("MAGNET", strength=1, shape="PLANE")
    places = np.array([kit.position(cube, frame) for frame in range(1, 70)])
    assert np.ptp(places, axis=0) == pytest.approx((0.4, 0.4, 0), abs=0.005)


@pytest.mark.parametrize("type", ["WIND", "VORTEX"])
@pytest.mark.parametrize("scale", [(-1, 1, 1), (1, 1, -1), (-1, -1, 1), (-2, -1, -3)])
@pytest.mark.parametrize("is_on_parent", [False, True])
def test_a_mirrored_or_sheared_field_acts_along_its_own_z_axis(type, scale, is_on_parent):
    cube = rigid(kit.box("Box", (1, 0.5, 1)))
    source = field(type, rotation=(0.5, 0.2, 0), strength=20, shape="POINT")
    source.parent = kit.empty()
    (source.parent if is_on_parent else source).scale = scale
    theirs, ours = both_paths(cube, 24)
    assert np.linalg.norm(theirs[-1] - theirs[0]) > 0.1
    assert np.abs(ours - theirs).max() < 0.01


@pytest.mark.parametrize("way", ["object", "collection", "excluded", "eye", "render"])
def test_a_converted_field_is_off_if_it_was_disabled_in_viewports(scene, way):
    cube, wind = rigid(kit.box()), field("WIND", strength=50)
    home = bpy.data.collections.new("Fields")
    scene.collection.children.link(home)
    scene.collection.objects.unlink(wind)
    home.objects.link(wind)
    wind.hide_set(way == "eye")
    wind.hide_viewport, wind.hide_render = way == "object", way == "render"
    home.hide_viewport = way == "collection"
    bpy.context.view_layer.layer_collection.children["Fields"].exclude = way == "excluded"
    theirs, ours = both_paths(cube, 24)
    assert (theirs[-1, 2] > 0.5) == (way in ("eye", "render"))
    assert np.abs(ours - theirs).max() < 0.01


@pytest.mark.parametrize("reach", [1, 5])
def test_the_weakest_converted_field_wakes_the_bodies_that_it_reaches(scene, reach):
    scene.use_gravity = True
    cube = rigid(kit.box("Box", (3, 0, 0)), use_deactivation=True, use_start_deactivated=True)
    field("FORCE", strength=0.01, use_max_distance=True, distance_max=reach)
    theirs, ours = both_paths(cube, 13)
    assert (theirs[-1, 2] < -1) == (reach == 5)
    assert np.abs(ours - theirs).max() < 0.02


def test_a_steady_wind_that_friction_could_not_resist_wakes_a_sleeping_body(scene):
    scene.use_gravity = True
    kit.floor()
    cube = kilogram((0, 0, 0.05), start_asleep=True)
    field("WIND", rotation=(0, math.pi / 2, 0), strength=8.905)
    assert kit.position(cube, 25)[0] == pytest.approx(2, abs=0.03)


def give_field(obj, type, **settings):
    bpy.context.view_layer.objects.active = obj
    bpy.ops.object.forcefield_toggle()
    assign(obj.field, type=type, flow=0, **settings)


def test_a_converted_body_that_has_a_field_feels_none():
    cube = rigid(kit.box())
    give_field(cube, "WIND", strength=50)
    field("FORCE", (1, 0, 0), strength=50)
    theirs, ours = both_paths(cube, 24)
    assert not theirs.any()
    assert not ours.any()


def test_a_field_moves_with_its_body_and_pushes_only_the_others(scene):
    plough, near = kilogram((-5, 0, 0), initial_velocity=(5, 0, 0)), kilogram((0, 0.5, 0))
    give_field(plough, "WIND", strength=10, use_max_distance=True, distance_max=1)
    assert kit.position(near, 19)[2] == 0
    assert kit.position(near, 49)[2] > 1
    assert kit.position(plough) == pytest.approx((5, 0, 0), abs=1e-4)
    assert not scene.velora.problems


def test_a_field_on_a_child_turns_with_the_body_and_pushes_it():
    rocket = kilogram(initial_spin=(0, math.pi, 0))
    field("WIND", strength=10).parent = rocket
    expected = (10 / math.pi, 0, 20 / math.pi**2)
    assert kit.position(rocket, 25) == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("x", [0, 3])
def test_an_obstacle_absorbs_a_field_as_in_blender(scene, x):
    cube, wall = rigid(kit.box("Box", (x, 0, 3))), kit.box("Wall", (0, 0, 1), 1, "NONE")
    wall.scale = (2, 2, 0.2)
    wall.modifiers.new("Collision", "COLLISION")
    wall.collision.absorption = 0.75
    field("WIND", strength=48, use_absorption=True)
    theirs, ours = both_paths(cube, 25)
    assert ours[-1, 2] - 3 == pytest.approx(1 if x else 0.25, abs=0.005)
    assert ours[-1] == pytest.approx(theirs[-1], abs=0.01)
    wall.collision.absorption = 0.5
    assert kit.position(cube, 25)[2] - 3 == pytest.approx(1 if x else 0.5, abs=0.005)


def test_turbulence_is_smooth_bounded_and_follows_its_seed():
    places = [(x / 4, 0.3, 0.4) for x in range(40)]
    cubes = [kilogram(place, collides_with=[False] * 32) for place in places]
    swirl = field("TURBULENCE", strength=2, size=2, seed=3)

    def forces():
        return (np.array([kit.position(cube, 4) for cube in cubes]) - places) * 2 * 8**2

    first = forces()
    assert 0.8 < np.abs(first).max() < 2.1
    assert first.std(axis=0).min() > 0.2
    assert np.abs(np.diff(first, axis=0)).max() < 0.8
    swirl.field.seed = 4
    assert np.abs(forces() - first).max() > 0.5


def test_converted_turbulence_scatters_bodies_about_as_far():
    places = np.random.default_rng(0).uniform(-9, 9, (40, 3))
    names = [rigid(kit.box("Box", place, 0.01)).name for place in places]
    field("TURBULENCE", strength=10, size=1)
    theirs = kit.matrices(range(1, 14), names)[-1, :, :3, 3] - places
    bpy.ops.velora.convert_rigid_bodies()
    ours = kit.matrices([13], names)[0, :, :3, 3] - places
    assert ours.std() == pytest.approx(theirs.std(), rel=0.2)


def test_noise_varies_the_strength_within_its_amount():
    cube = kilogram()
    field("WIND", strength=10, noise=5)
    heights = [kit.position(cube, frame)[2] for frame in range(1, 50, 3)]
    forces = np.diff(heights, 2) * 8**2
    assert 5 < forces.min() < forces.max() - 2 < 13


@pytest.mark.parametrize(
    "path", ["field.strength", "velora.field.weight", "velora.field_scale", "weight"]
)
def test_a_keyed_strength_is_followed(scene, path):
    cube, wind = kilogram(), field("WIND", strength=1)
    owner = {"weight": cube, "velora.field_scale": scene}.get(path, wind)
    kit.key(owner, "velora.direction.field_weight" if path == "weight" else path, {1: 0, 25: 12})
    assert kit.position(cube, 25)[2] == pytest.approx(2 + 6 * HALF_STEP, abs=0.001)


@pytest.mark.parametrize("name", sorted({*FIELD_VALUES}.union(*FIELD_ALIASES)))
def test_keys_on_a_field_do_not_outdate_the_bake_as_they_play(scene, name):
    scene.frame_end = 3
    kilogram()
    wind = field("WIND")
    kit.key(wind, f"field.{name}", {1: 0, 3: 1})
    kit.go(1)
    bpy.ops.velora.bake()
    kit.go(3)
    assert not scene.velora.is_bake_stale


def test_fields_act_in_play_mode():
    kit.floor()
    cube = kilogram((5, 0, 1))
    field("WIND", strength=10)
    playing.hold(playing.start((0, 0, 0)), 1)
    assert kit.position(cube)[2] == pytest.approx(6, abs=0.1)


def test_a_field_turns_with_its_object():
    cube, wind = kilogram(), field("WIND", strength=10)
    kit.key(wind, "rotation_euler", {1: (0, 0, 0), 25: (0, math.pi, 0)})
    expected = (10 / math.pi + 20 / math.pi * HALF_STEP, 0, 20 / math.pi**2)
    assert kit.position(cube, 25) == pytest.approx(expected, abs=0.002)


def test_a_blast_wakes_sleepers_and_a_steady_breeze_does_not(scene):
    scene.use_gravity = True
    kit.floor()
    resting, hanging = kilogram((0, 0, 0.05)), kilogram((2, 0, 3), start_asleep=True)
    wind = field("WIND", rotation=(0, math.pi / 2, 0))
    kit.key(wind, "field.strength", {40: 1, 41: 50})
    assert kit.position(hanging, 40) == pytest.approx((2, 0, 3), abs=1e-9)
    assert kit.position(resting)[0] == pytest.approx(0, abs=1e-3)
    assert kit.position(hanging, 55)[0] > 5
    assert kit.position(resting)[0] > 3


def test_a_weak_field_keeps_a_floating_body_going():
    cube = kit.box(use_mass=True, mass=1000)
    field("WIND", strength=2)
    assert kit.position(cube, 49)[2] == pytest.approx(0.004, rel=0.01)


@pytest.mark.parametrize(
    ("type", "settings", "cause"),
    [
        ("TEXTURE", {}, "no Texture field"),
        ("CHARGE", {}, "only particles"),
        ("WIND", {"use_absorption": True}, "Absorption"),
        ("WIND", {"strength": math.nan}, "not a finite"),
    ],
)
def test_what_a_field_cannot_do_is_reported(type, settings, cause):
    cube = kilogram()
    (problem,) = kit.problems_of(field(type, **settings).name)
    assert cause in problem.cause
    assert np.isfinite(kit.position(cube, 10)).all()


@pytest.mark.parametrize("shape", ["SURFACE", "POINTS"])
@pytest.mark.parametrize("type", ["FORCE", "WIND"])
@pytest.mark.parametrize("scale", [(1, 2, 0.5), (2, 2, 2)])
def test_a_field_acts_from_a_mesh_as_in_blender(scene, shape, type, scale):
    cube, source = rigid(kit.box("Box", (0.4, 0.3, 3))), kit.box("Source", (0.2, 0, 0), 1, "NONE")
    source.scale, source.rotation_euler = scale if type == "FORCE" else (2, 2, 2), (0.1, 0.2, 1)
    give_field(source, type, shape=shape, strength=20, falloff_power=1)
    theirs, ours = both_paths(cube, 24)
    assert np.linalg.norm(theirs[-1] - theirs[0]) > 0.02
    assert np.abs(ours - theirs).max() < 0.03 * np.linalg.norm(theirs[-1] - theirs[0])
    assert not [each for each in scene.velora.problems if each.severity != "NOTICE"]


def test_bodies_gather_on_a_curve_and_follow_an_edit_of_it():
    cube = kilogram((0.5, 0.2, 1))
    bpy.ops.curve.primitive_bezier_circle_add(radius=2)
    curve = bpy.context.object
    give_field(curve, "HARMONIC", shape="SURFACE", strength=50, harmonic_damping=1)
    end = kit.position(cube, 70)
    assert (math.hypot(*end[:2]), end[2]) == pytest.approx((2, 0), abs=0.02)
    curve.data.transform(Matrix.Scale(0.5, 4))
    curve.data.update_tag()
    assert math.hypot(*kit.position(cube, 70)[:2]) == pytest.approx(1, abs=0.02)


def test_a_dense_mesh_pushes_as_all_its_points_would():
    cube = kilogram((0, 0, 9), mass=1000)
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=99, y_subdivisions=99)
    give_field(bpy.context.object, "WIND", shape="POINTS", strength=0.1)
    assert kit.position(cube, 25) == pytest.approx((0, 0, 9.5), abs=0.005)


@pytest.mark.parametrize("settings", [{}, {"falloff_power": 2}])
def test_a_weak_field_names_a_strength_that_lifts_the_body(scene, settings):
    scene.use_gravity = True
    kit.floor()
    cube, wind = kit.box("Box", (0, 0, 1), 2), field("WIND", **settings)
    kit.go(2)
    (problem,) = scene.velora.problems
    assert problem.objects == (wind.name,)
    wind.field.strength = 1.1 * float(
        re.search(r"about ([\d,.]+)", problem.fix)[1].replace(",", "")
    )
    assert 1.01 < kit.position(cube, 13)[2] < 1.3
    assert not scene.velora.problems


def test_a_field_that_moves_something_or_reaches_nothing_is_not_weak(scene):
    kit.box("Heavy", (9, 0, 0), 2)
    field("WIND", shape="POINT", use_max_distance=True, distance_max=2)
    kit.go(2)
    assert not scene.velora.problems
    kilogram(), field("FORCE", (0, 0, -1))
    kit.go(3)
    assert not scene.velora.problems
