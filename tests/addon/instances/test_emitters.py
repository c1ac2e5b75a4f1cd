"""Emitters: when, where and how their bodies are born."""

import math

import bmesh
import bpy
import numpy as np
import pytest

from ..authoring.test_settle import select
from ..support import kit
from ..support.pouring import by_id, causes, emitter, least_distance, pellet, places, sheet, shown
from ..support.scattering import gathered, prop


@pytest.fixture(autouse=True)
def short_scene(scene):
    scene.frame_end = 40


def velocities(frame):
    return (places(frame + 1) - places(frame)) * 24


def burst(mesh, source=None, **settings):
    bpy.context.scene.use_gravity = False
    return emitter(mesh, source or pellet(0.01), **{"end_frame": 1} | settings)


@pytest.mark.parametrize("is_baked", [False, True])
def test_the_count_at_each_frame(is_baked):
    emitter(
        sheet(), pellet(), count=70, start_frame=5, end_frame=25, use_lifetime=True, lifetime=12
    )
    if is_baked:
        bpy.ops.velora.bake()
    births = 5 + 20 * np.arange(70) / 70
    for frame in (*range(1, 41), 9.5, 20.25):
        assert len(shown(frame)) == ((births <= frame) & (frame < births + 12)).sum(), frame
    assert not causes()


def test_a_stream_has_no_layers():
    emitter(None, pellet(0.001), body={"initial_velocity": (3, 0, 0)}, count=173, end_frame=11)
    ages = (19 - 10 * np.arange(173) / 173) / 24
    expected = np.stack([3 * ages, 0 * ages, 2 - 9.81 / 2 * ages**2], axis=1)
    assert places(20) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("mesh", ["volume", "sheet", "point"])
def test_nothing_is_born_overlapping_and_a_backlog_is_reported(scene, mesh):
    scene.use_gravity = False
    obstacle = kit.ball("Obstacle", (0.25, 0, 2), 0.15, "STATIC")
    data = {"volume": kit.box_mesh(0.4), "sheet": sheet(0.4), "point": None}[mesh]
    emitter(data, pellet(), body={"initial_velocity": (0, 0, 0.5)}, count=400, end_frame=10)
    for frame in range(1, 41, 3):
        centers = places(frame)
        assert least_distance(centers) > 0.099
        assert np.linalg.norm(centers - obstacle.location, axis=1).min() > 0.199
    assert len(places(10)) < len(centers) < 400
    assert "backlog" in causes()
    assert "still waiting" in causes()


def test_a_backlog_comes_out_in_the_end():
    emitter(
        kit.box_mesh(0.01), pellet(), body={"initial_velocity": (0, 0, -3)}, count=20, end_frame=2
    )
    assert len(places(3)) < 5
    assert len(places(40)) == 20
    assert "backlog" in causes()
    assert "still waiting" not in causes()


def test_a_burst_of_concave_bodies_does_not_fly_apart():
    monkey = prop(kit.made(bmesh.ops.create_monkey))
    monkey.scale = (0.1,) * 3
    burst(kit.box_mesh(1.2), monkey, count=40, size_variation=0.5)
    assert len(shown(1)) == 40
    assert shown(20) == pytest.approx(shown(1), abs=1e-5)


@pytest.mark.parametrize("kind", ["mesh", "empty"])
@pytest.mark.parametrize("place", ["VOLUME", "SURFACE"])
def test_bodies_start_in_the_volume_or_on_the_surface(kind, place):
    obj = burst(kit.box_mesh(2) if kind == "mesh" else None, count=300, emit_from=place, speed=1)
    obj.empty_display_type, obj.scale, obj.rotation_euler = "CUBE", (1, -2, 0.5), (0.4, 0.1, 1)
    obj.parent = kit.empty("Parent", (3, 0, 0))
    start = places(1)
    to_own = np.linalg.inv(kit.matrix(obj))
    reach = np.abs(start @ to_own[:3, :3].T + to_own[:3, 3]).max(axis=1)
    assert len(reach) == 300
    if place == "VOLUME":
        assert reach.max() < 1
        assert (reach < 0.5 ** (1 / 3)).mean() == pytest.approx(0.5, abs=0.1)
        assert velocities(1) == pytest.approx(
            np.tile(kit.matrix(obj)[:3, 2] * 2, (300, 1)), abs=1e-3
        )
    else:
        assert reach == pytest.approx(1, abs=1e-4)
        assert np.abs(places(2) @ to_own[:3, :3].T + to_own[:3, 3]).max(axis=1).min() > 1.02


def test_spread_and_random_speed_stay_within_their_limits():
    body = {"initial_velocity": (0, 4, 0), "layers": [False] * 32}
    burst(sheet(), body=body, count=400, spread=0.5, speed_variation=0.25)
    found = velocities(1)
    speeds = np.linalg.norm(found, axis=1)
    assert (speeds.min(), speeds.max()) == pytest.approx((3, 4), abs=0.02)
    assert np.arccos(found[:, 1] / speeds).max() == pytest.approx(0.5, abs=0.01)
    assert (found[:, 1] / speeds).mean() == pytest.approx((1 + math.cos(0.5)) / 2, abs=0.005)


def test_spin_rotation_and_size():
    source = pellet(0.01)
    source.scale, source.rotation_euler = (2, 2, 2), (math.pi / 2, 0, 0)
    burst(
        sheet(9),
        source,
        body={"initial_spin": (0, 0, math.pi)},
        random_rotation=0,
        size_variation=0.5,
    )
    linear = shown(13)[:, :3, :3]
    sizes = np.linalg.norm(linear[:, 0], axis=1)
    assert (sizes.min(), sizes.max()) == pytest.approx((1, 2), abs=0.05)
    turned = np.tile([(0, 0, 1), (1, 0, 0), (0, 1, 0)], (100, 1, 1))
    assert linear / sizes[:, None, None] == pytest.approx(turned, abs=1e-3)


@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_an_animated_emitter_passes_on_its_speed(share):
    obj = burst(None, count=10, end_frame=11, inherit_velocity=share, speed=2)
    kit.key(obj, "location", {1: (0, 0, 0), 25: (6, 0, 0)})
    assert velocities(30) == pytest.approx(np.tile((6 * share, 0, 2), (10, 1)), abs=1e-3)
    births = np.arange(10) / 24
    assert places(25)[:, 0] == pytest.approx(6 * births + 6 * share * (1 - births), abs=1e-3)


def test_an_emitter_rides_on_a_dynamic_body():
    obj = burst(None, location=(0, 0, 1), count=5, start_frame=13, end_frame=18, speed=1)
    obj.parent = kit.box("Ship", initial_velocity=(2, 0, 0))
    assert places(25)[:, 0] == pytest.approx([2] * 5, abs=1e-3)


def test_unlike_sources_each_land_as_their_own_shape():
    kit.floor()
    sources = kit.box("Cube", size=0.2, type="NONE"), kit.ball("Ball", radius=0.3, type="NONE")
    sources[0].modifiers.new("Bevel", "BEVEL").width = 0.02
    sources[1].hide_render = sources[1].hide_viewport = True
    obj = emitter(sheet(30), None, (0, 0, 0.6), count=10, end_frame=3, random_rotation=0)
    obj.velora.emitter.source_collection = gathered(*sources)
    kit.go(40)
    every = bpy.context.evaluated_depsgraph_get().object_instances
    found = [
        (each.object.name, round(each.matrix_world[2][3], 2)) for each in every if each.is_instance
    ]
    assert sorted(found) == [("Ball", 0.3)] * 5 + [("Cube", 0.1)] * 5


def test_the_emitters_settings_win_over_those_of_a_dynamic_source():
    source = kit.ball("Source", (9, 0, 0), 0.01, gravity_scale=0.5, initial_velocity=(5, 0, 0))
    obj = emitter(None, source, count=1)
    assert places(25)[0] == pytest.approx((0, 0, 2 - 9.81 / 4), abs=0.002)
    obj.velora.gravity_scale = 2
    assert places(25)[0] == pytest.approx((0, 0, 2 - 9.81), abs=0.005)


def test_a_surface_that_lies_on_the_floor_emits_above_it():
    kit.floor()
    emitter(sheet(), pellet(), (0, 0, 0), count=20, end_frame=11)
    assert places(40)[:, 2] == pytest.approx([0.05] * 20, abs=0.002)


def test_emitted_bodies_float(scene):
    scene.frame_end = 100
    kit.add("Water", sheet(20), type="NONE", role="WATER")
    emitter(None, pellet(0.2), (0, 0, 0.1), body={"density": 500}, count=1, start_frame=3)
    assert places(100)[0, 2] == pytest.approx(0, abs=0.03)


def test_a_seed_gives_other_places_and_the_same_ones_again():
    obj = burst(sheet())
    first = places(2)
    obj.velora.emitter.seed = 5
    assert np.abs(places(2) - first).mean() > 0.1
    obj.velora.emitter.seed = 0
    assert np.array_equal(places(2), first)


def test_a_body_keeps_its_id_as_others_come_and_go():
    burst(sheet(), end_frame=30, use_lifetime=True, lifetime=5)
    first, second = by_id(10), by_id(10.5)
    assert first.keys() != second.keys()
    assert len(first.keys() & second.keys()) > 10
    for id in first.keys() & second.keys():
        assert first[id] == pytest.approx(second[id], abs=1e-6)


@pytest.mark.parametrize(
    ("setting", "value", "cause"),
    [
        ("count", 2_000_000_000, "the limit is 500,000"),
        ("source_object", None, "nothing to emit"),
        ("spread", math.nan, "Spread is not a finite number"),
    ],
)
def test_a_bad_emitter_is_named_and_the_rest_simulates(setting, value, cause):
    setattr(emitter(sheet(), pellet(), name="Bad").velora.emitter, setting, value)
    emitter(sheet(), pellet(), (9, 0, 0), end_frame=20)
    assert (len(shown(20, "Bad")), len(shown(20))) == (0, 100)
    assert cause in kit.problems_of("Bad")[0].cause


def test_emit_selected_pours_the_selection_with_no_backlog(scene):
    scene.frame_end = 51
    sources = [kit.box("Cube", (0, 0, 5), 2), kit.ball("Ball", (2, 0, 5), type="NONE")]
    select(sources)
    bpy.ops.velora.emit()
    assert bpy.context.object.location[:] == pytest.approx((1, 0, 5), abs=1e-5)
    assert len(shown(51)) == 100
    assert all(each.hide_render and each.velora.type == "NONE" for each in sources)
    assert not causes()
    with pytest.raises(RuntimeError, match="Select the meshes"):
        bpy.ops.velora.emit()


def test_fracture_leaves_an_emitter_as_it_is():
    select([obj := emitter(sheet(), pellet())])
    with pytest.raises(RuntimeError, match="is an emitter"):
        bpy.ops.velora.fracture()
    assert obj.velora.type == "EMITTER"


@pytest.mark.parametrize(
    ("x", "use_lifetime", "is_named"), [(0, False, False), (9, False, True), (9, True, False)]
)
def test_an_emitter_that_misses_the_floor_is_named_unless_its_bodies_have_a_lifetime(
    x, use_lifetime, is_named
):
    kit.box("Table", (0, 0, 0), (8, 8, 0.2), "STATIC")
    emitter(sheet(1), pellet(), (x, 0, 1), count=5, end_frame=5, use_lifetime=use_lifetime)
    kit.go(24)
    assert ("Fell out" in str(kit.problems_of("Emitter"))) == is_named
