"""After an edit only what it can change is read and simulated again, with a fresh run's result."""

import bpy
import numpy as np
import pytest

from velora_addon._playback import updater
from velora_addon._playback.session import session_of
from velora_addon._reading.reader import read_timeline, read_timeline_task
from velora_addon._simulation.cache import SimulationCache

from ..support import cables, fracturing, kit
from ..support.bullet import field
from ..support.pouring import Cloner, emitter, pellet, sheet


def cache_at(frame):
    kit.go(frame)
    return session_of(bpy.context.scene).preview.cache


def assert_as_fresh(frame):
    cache, fresh = cache_at(frame), SimulationCache(read_timeline(bpy.context.scene))
    fresh.extend(cache.reached)
    assert cache.world.state_hash() == fresh.world.state_hash()
    for each in range(1, frame + 1, 3):
        assert (cache.around(each)[0][0] == fresh.around(each)[0][0]).all()
        for ours, theirs in zip(cache.instances_at(each), fresh.instances_at(each), strict=True):
            assert (ours.states == theirs.states).all()
    assert (cache.breaks, cache.problems) == (fresh.breaks, fresh.problems)


def scatter():
    nodes = Cloner()
    return nodes.make(nodes.cubes(nodes.row(6, 0.15, 4), 0.1))


@pytest.fixture
def busy(scene):
    """A paddle stirs a heap, in a wind that rises, while more is released and a wall breaks."""
    scene.frame_end, rng = 40, np.random.default_rng(0)
    kit.floor()
    for index in range(20):
        kit.box(f"Box {index}", (*rng.uniform(-1, 1, 2), 0.3 + 0.3 * index), 0.25)
    paddle = kit.box("Paddle", (0, 0, 0.3), (3, 0.1, 0.5), "KINEMATIC")
    kit.key(paddle, "rotation_euler", {1: (0, 0, 0), 30: (0, 0, 2), 200: (0, 0, 9)})
    kit.ball("Late", (0, 0, 8), use_release=True, release_frame=35)
    kit.key(field("WIND", strength=1), "field.strength", {1: 0, 30: 30, 60: 60})
    kit.key(scene.objects["Box 3"], "velora.friction", {1: 0.2, 50: 0.9})
    wall = fracturing.fracture(fracturing.block((0.2, 2, 2), (6, 0, 1)), pieces=30)
    kit.ball("Shot", (4, 0, 1), 0.3, density=8000, initial_velocity=(12, 0, 0))
    cables.rope((-6, 0, 3), (-5, 0, 3), end="FREE", segments=8)
    scatter()
    assert cache_at(40).breaks
    return wall


def test_a_longer_scene_simulates_only_the_new_frames(scene, busy):
    scene.frame_end = 50
    cache = cache_at(50)
    assert 38.5 < cache.clock.frame_at(cache.first_simulated) <= 40
    assert_as_fresh(50)


def test_a_shorter_scene_forgets_what_happened_after_its_end(scene, busy):
    scene.frame_end = 2
    assert not cache_at(2).breaks
    assert_as_fresh(2)


def test_a_longer_pour_goes_on_from_where_it_was(scene):
    scene.frame_end = 20
    kit.floor(), emitter(sheet(), pellet(), count=30, end_frame=15)
    cache_at(20)
    scene.frame_end = 30
    assert cache_at(30).first_simulated == 19 * 5
    assert_as_fresh(30)


@pytest.mark.parametrize("edit", ["release", "paddle", "wind"])
def test_an_edit_that_acts_late_resumes_from_the_checkpoint_before_it(scene, busy, edit):
    if edit == "release":
        scene.objects["Late"].velora.release_frame = 27
    elif edit == "paddle":
        kit.key(scene.objects["Paddle"], "rotation_euler", {200: (0, 0, -9)})
    else:
        kit.key(scene.objects["Wind"], "field.strength", {60: 900})
    cache = cache_at(40)
    assert cache.clock.frame_at(cache.first_simulated) == 21
    assert_as_fresh(40)


def test_an_edit_that_acts_at_once_starts_again(scene, busy):
    scene.objects["Box 0"].location.x += 0.01
    assert cache_at(40).first_simulated == 0
    assert_as_fresh(40)


@pytest.mark.parametrize(
    ("name", "setting", "value", "reads"),
    [
        ("Box 0", "friction", 0.1, 0),
        ("Box 0", "initial_velocity", (0, 0, 5), 0),
        ("Box 0", "use_mass", True, 0),
        ("Floor", "restitution", 0.9, 0),
        ("Cloner", "drag", 3, 0),
        ("Box 0", "shape", "SPHERE", 1),
        ("Box 0", "density", 0, 1),
        ("Box 3", "drag", 3, 1),
        ("Rope", "density", 50, 1),
    ],
)
def test_a_plain_setting_is_changed_without_reading_the_scene(
    scene, busy, monkeypatch, name, setting, value, reads
):
    scenes = []
    monkeypatch.setattr(
        updater,
        "read_timeline_task",
        lambda s, kept: scenes.append(s) or read_timeline_task(s, kept),
    )

    setattr(scene.objects[name].velora, setting, value)
    cache_at(12)
    assert len(scenes) == reads
    scene.objects["Box 1"].velora.gravity_scale = 2
    assert_as_fresh(12)
    assert len(scenes) == reads


def test_the_last_poses_stay_until_the_worker_has_the_new_ones(scene):
    box, session = kit.box(), session_of(scene)
    old = kit.position(box, 25)[2]
    box.velora.gravity_scale = 0.5
    bpy.context.view_layer.update()
    session.refresh(scene, waits=False)
    assert session.is_behind(scene)
    assert kit.position(box)[2] == old
    while session.is_behind(scene):
        session.catch_up(scene, 0.01)
    assert kit.position(box)[2] == pytest.approx(old / 2)


def test_hashing_in_slices_finds_an_edit(scene, monkeypatch):
    boxes, session = [kit.box(f"Box {x}", (2 * x, 0, 0)) for x in range(30)], session_of(scene)
    old = kit.position(boxes[0], 25)[2]
    monkeypatch.setattr(updater, "_SLICE_SECONDS", 0)
    for box in boxes:
        box.velora.gravity_scale = 0.5
    bpy.context.view_layer.update()
    session.refresh(scene, waits=False)
    assert session.edited_at is not None
    assert not session.is_behind(scene)
    assert [kit.position(box, 25)[2] for box in boxes] == pytest.approx([old / 2] * 30)


def test_an_edit_leaves_the_instances_that_an_attribute_overrides(scene):
    nodes = Cloner()
    masses = nodes.math("MULTIPLY", nodes.math("LESS_THAN", nodes.index, 2), 7)
    obj = nodes.make(nodes.cubes(nodes.store(nodes.row(4, 1, 4), "velora_mass", masses)))
    cache_at(2)
    obj.velora.mass, obj.velora.use_mass = 3, True
    assert [body.mass for body in cache_at(3).world.bodies] == pytest.approx([7, 7, 3, 3])
