"""Dynamic bodies that grow or shrink."""

import bmesh
import bpy
import numpy as np
import pytest

from ..support import kit
from ..support.pouring import Cloner, causes, least_distance, places, shown


@pytest.fixture(autouse=True)
def floor(scene):
    scene.frame_end = 60
    return kit.floor()


def grown(obj, first, last, frames):
    kit.key(
        obj, "scale", {f: np.broadcast_to(s, 3) for f, s in zip(frames, (first, last), strict=True)}
    )
    return obj


@pytest.mark.parametrize("is_baked", [False, True])
@pytest.mark.parametrize("sizes", [(1, 3), (3, 0.5), (0, 2)])
def test_instances_stand_on_the_floor_at_every_size(is_baked, sizes):
    tree = Cloner()
    tree.make(tree.cubes(tree.row(4, 2, 0.15 * sizes[0]), 0.3, Scale=tree.ramp((1, 49), sizes)))
    if is_baked:
        bpy.ops.velora.bake()
    for frame in (13, 25, 37.5, 60):
        size = np.interp(frame, (1, 49), sizes)
        found = shown(frame, "Cloner")
        assert np.linalg.norm(found[:, :3, 0], axis=1) == pytest.approx([size] * 4, abs=1e-4)
        assert found[:, 2, 3] == pytest.approx([0.15 * size] * 4, abs=0.004)
    assert not causes()


def test_objects_push_each_other_apart_as_they_grow():
    balls = [grown(kit.ball("Ball", (0.3 * n, 0, 0.1)), 0.2, 1, (1, 30)) for n in range(4)]
    for frame in (10, 20, 30, 60):
        size = np.interp(frame, (1, 30), (0.2, 1))
        centers = np.array([kit.position(ball, frame) for ball in balls])
        assert least_distance(centers) > 0.99 * size
        assert centers[:, 2] == pytest.approx([size / 2] * 4, abs=0.005)
    assert np.ptp(centers[:, 0]) < 3.3
    assert not causes()


@pytest.mark.parametrize("make", [kit.ball, kit.box])
@pytest.mark.parametrize("first", [0.2, (1, 1, 0.2)])
def test_a_sudden_growth_lifts_a_load_and_throws_nothing(make, first):
    jack = grown(make("Jack", (0, 0, 0.1), lock_location=(True, True, False)), first, 1, (5, 11))
    load = kit.box("Load", (0, 0, 0.3), (1, 1, 0.2), lock_rotation=(True,) * 3)
    heights = kit.matrices(range(1, 40), [jack.name, load.name])[:, :, 2, 3]
    assert heights.max(axis=0) == pytest.approx((0.5, 1.1), abs=0.02)
    assert heights[11] == pytest.approx((0.5, 1.1), abs=0.02)


@pytest.mark.parametrize("first", [0.4, (1, 0.3, 0.5)])
def test_a_concave_body_collides_at_its_present_size(first):
    body = grown(
        kit.add("Monkey", kit.made(bmesh.ops.create_monkey), (0, 0, 0.5)), first, 1, (20, 50)
    )
    for frame in (35, 45):
        kit.go(frame)
        assert kit.world_points(body)[:, 2].min() == pytest.approx(0, abs=0.03)


@pytest.mark.parametrize("use_mass", [False, True])
@pytest.mark.parametrize("last", [(2, 2, 2), (2, 4, 1)])
def test_mass_follows_volume_unless_it_is_set(scene, use_mass, last):
    grown(kit.box("Body", (0, 0, 0.5), use_mass=use_mass), 1, last, (5, 20))
    masses = [scene.velora.scripting.world_at(scene, frame).masses().max() for frame in (3, 30)]
    assert masses == pytest.approx([1, 1] if use_mass else [1000, 8000], rel=1e-4)


def test_balls_that_swell_in_a_box_stay_in_it():
    kit.add("Bin", kit.without_top(kit.box_mesh((1, 1, 3), (0, 0, 1.501))), type="STATIC")
    tree = Cloner()
    obj = tree.make(tree.balls(tree.geometry, 0.1, Scale=tree.ramp((5, 30), (0.2, 1))))
    grid = np.indices((10, 10, 1)).reshape(3, -1).T * 0.09 + (-0.405, -0.405, 0.05)
    obj.data.from_pydata(
        (grid + np.random.default_rng(0).uniform(-0.02, 0.02, grid.shape)).tolist(), [], []
    )
    frames = np.array([places(frame, "Cloner") for frame in range(1, 61)])
    assert np.abs(frames[..., :2]).max() < 0.5
    assert frames[..., 2].max() < 1.3
    assert least_distance(frames[29]) > 0.18
    assert least_distance(frames[-1]) > 0.195


def test_balls_that_outgrow_a_closed_room_do_not_pass_its_walls():
    kit.box("Room", (0, 0, 1), 1, "STATIC", shape="MESH")
    tree = Cloner()
    obj = tree.make(tree.balls(tree.geometry, 0.25, Scale=tree.ramp((1, 30), (0.1, 1))))
    starts = np.random.default_rng(0).uniform(-0.4, 0.4, (40, 3)) + np.array((0, 0, 1))
    obj.data.from_pydata(starts.tolist(), [], [])
    for frame in (20, 30, 40, 60):
        assert np.abs(places(frame, "Cloner") - (0, 0, 1)).max() < 0.5


def test_a_growing_ball_lifts_a_hinged_plank_and_the_hinge_holds():
    ball = grown(kit.ball("Ball", (1, 0, 0.1), lock_location=(True, True, False)), 0.2, 1, (5, 15))
    plank, pivot = kit.box("Plank", (1, 0, 0.25), (3, 1, 0.1)), (-0.5, 0, 0.25)
    hinge = kit.empty("Hinge", pivot)
    hinge.rotation_euler.x = np.pi / 2
    hinge.velora.joint.type, hinge.velora.joint.body = "HINGE", plank
    poses = kit.matrices(range(1, 30), [plank.name])[:, 0]
    assert np.abs((poses @ (-1.5, 0, 0, 1))[:, :3] - pivot).max() < 0.002
    # Its middle plane passes the ball's centre at the radius and half its thickness.
    angle = np.arctan2(0.25, 1.5) + np.arcsin(0.55 / np.hypot(0.25, 1.5))
    assert poses[16:, 2, 0] == pytest.approx(np.sin(angle), abs=0.005)
    assert kit.position(ball)[2] == pytest.approx(0.5, abs=0.003)


def test_a_jointed_body_grows_without_sinking():
    body = grown(kit.box("Body", (0, 0, 0.25)), 0.5, 2, (1, 20))
    joint = kit.empty("Joint", (1.25, 0, 0.5)).velora.joint
    joint.type, joint.body, joint.base = "BALL", body, kit.box("Other", (2, 0, 0.5))
    for frame in (10, 20, 30):
        kit.go(frame)
        assert kit.world_points(body)[:, 2].min() == pytest.approx(0, abs=0.01)
