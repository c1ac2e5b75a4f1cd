"""Cables against closed forms."""

import math

import bpy
import numpy as np
import pytest

from ..support import cables, kit
from ..support.cables import arc, catenary, curve, cylinder, make, middle, rope, surface

G = 9.81


@pytest.fixture(autouse=True)
def long_scene(scene):
    scene.frame_end = 200


def load(location, mass, size=0.4, name="Load"):
    return kit.box(name, location, size, use_mass=True, mass=mass)


@pytest.mark.parametrize("kind", ["ROPE", "CABLE"])
@pytest.mark.parametrize(("span", "dip"), [(4, 1.5), (6, -1), (20, 3), (0.8, 0.3)])
def test_a_hanging_cable_is_a_catenary(scene, kind, span, dip):
    line = rope((-span / 2, 0, 5), (0, 0, 5 - dip), (span / 2, 0, 5), kind=kind)
    if kind == "CABLE":
        line.velora.cable.thickness = span / 1000
    points, length = middle(line, 200), math.hypot(span, 2 * dip)
    expected = catenary(span, length, points[:, 0])
    assert np.abs(points[:, 2] - 5 - expected).max() < 0.01 * -expected.min()
    assert not scene.velora.problems


def test_a_chain_hangs_as_a_catenary_with_every_other_link_turned():
    chain = rope((-2, 0, 5), (0, 0, 3.5), (2, 0, 5), kind="CHAIN")
    links = surface(chain, 200).reshape(-1, 180, 3)
    centers = links.mean(axis=1)
    expected = catenary(4, 5, centers[:, 0])
    assert np.abs(centers[:, 2] - 5 - expected).max() < 0.01 * -expected.min()
    normals = np.array([np.linalg.svd(each - each.mean(axis=0))[2][2] for each in links])
    assert np.abs((normals[1:] * normals[:-1]).sum(axis=1)).max() < 0.2
    assert np.ptp(links[len(links) // 2, :, 0]) == pytest.approx(1.66 * 0.06, rel=0.03)


@pytest.mark.parametrize("mass", [1, 8000])
def test_a_load_swings_with_the_period_of_a_pendulum(scene, mass):
    box = load((0.3, 0, 5 - 3.2), mass, 0.1)
    rope((0, 0, 5), box.location, thickness=0.004)
    length = math.hypot(0.3, 3.2)
    xs = np.array([kit.position(box, frame)[0] for frame in range(1, 120)])
    crossings = [n + xs[n] / (xs[n] - xs[n + 1]) for n in np.flatnonzero(xs[:-1] * xs[1:] < 0)]
    period = (crossings[2] - crossings[0]) / 24
    assert period == pytest.approx(math.tau * math.sqrt(length / G), rel=0.01)
    assert math.dist(kit.position(box), (0, 0, 5)) == pytest.approx(length, rel=0.01)
    assert not scene.velora.problems


def test_two_loads_over_a_pulley_accelerate_as_in_atwoods_machine():
    pulley = cylinder("Pulley", (0, 0, 9), 0.3, 0.3, "DYNAMIC", use_mass=True, mass=40)
    bpy.ops.velora.connect(type="HINGE", pivot="BODY", axis="Y")
    light, heavy = load((-0.311, 0, 5.8), 400), load((0.311, 0, 7.8), 600, name="Heavy")
    rope((-0.311, 0, 6), *arc((0, 0, 9), 0.311, 180, 0), (0.311, 0, 8), thickness=0.02)
    acceleration = G * 200 / (1000 + 40 / 2)
    assert 7.8 - kit.position(heavy, 25)[2] == pytest.approx(acceleration / 2, rel=0.06)
    assert kit.position(light)[2] - 5.8 == pytest.approx(acceleration / 2, rel=0.06)
    assert abs(kit.matrix(pulley)[0, 0] - 1) > 0.5


@pytest.mark.parametrize(("ratio", "slips"), [(0.7, False), (1.4, True)])
def test_a_rope_over_a_post_holds_by_the_capstan_equation(ratio, slips):
    cylinder("Post", (0, 0, 9), 0.3, 1, friction=0.3)
    load((-0.311, 0, 5.8), 100)
    heavy = load((0.311, 0, 7.8), 100 * ratio * math.exp(0.3 * math.pi), name="Heavy")
    line = rope((-0.311, 0, 6), *arc((0, 0, 9), 0.311, 180, 0), (0.311, 0, 8))
    line.velora.friction = 0.3
    assert (kit.position(heavy, 30)[2] < 7.6) == slips


@pytest.mark.parametrize(("gap", "is_reported"), [(-0.03, False), (0.04, True), (0.3, False)])
def test_an_end_that_just_misses_a_load_is_reported(gap, is_reported):
    kit.box("Crate", (0, 0, 1))
    rope((0, 0, 3), (0, 0, 1.5 + gap))
    kit.go(2)
    assert ('just misses "Crate"' in str(kit.problems_of("Rope"))) == is_reported


def test_an_animated_drum_winds_a_load_up():
    drum = cylinder("Drum", (0, 0, 6), 0.25, 1, "KINEMATIC")
    drum.rotation_mode = "XZY"
    kit.key(drum, "rotation_euler", {1: (math.pi / 2, 0, 0), 97: (math.pi / 2, -9, 0)})
    box = load((0.26, 0.1, 0.8), 500)
    rope((0.26, 0, 6), (0.26, 0.1, 1))
    assert kit.position(box, 97)[2] - 0.8 == pytest.approx(9 * 0.26, rel=0.05)


def test_an_end_follows_an_animated_empty_and_the_other_hangs_free(scene):
    hook = kit.empty("Hook", (0, 0, 3))
    kit.key(hook, "location", {1: (0, 0, 3), 25: (2, 1, 4)})
    line = rope((0, 0, 3), (0, 0, 1), start_object=hook, end="FREE", damping=4)
    assert middle(line, 13)[0] == pytest.approx((1, 0.5, 3.5), abs=0.005)
    assert middle(line, 200)[-1] == pytest.approx((2, 1, 2), abs=0.02)
    bpy.data.objects.remove(hook)
    kit.go(2)
    assert "No object is chosen for its Start" in scene.velora.problems[0].cause


def test_a_loose_rope_falls_freely_and_lies_on_the_floor(scene):
    kit.floor()
    line = rope((-1, 0, 2), (0, 0.5, 2), (1, 0, 2), start="FREE", end="FREE")
    assert middle(line, 13)[:, 2] == pytest.approx(2 - G / 8, abs=0.03)
    assert middle(line, 72)[:, 2] == pytest.approx(0.01, abs=0.002)


def test_a_rope_that_is_drawn_on_the_floor_lies_on_it():
    kit.floor()
    heights = middle(rope((0, 0, 0), (2, 1, 0), (4, 0, 0), end="FREE"), 48)[:, 2]
    assert heights[20:] == pytest.approx(0.01, abs=0.002)


def test_a_stiff_cable_droops_as_a_cantilever():
    """The tip sinks by L^4 / (8 c^3), where c is the bending length."""
    kit.box("Wall", (-0.5, 0, 3), 1, "STATIC")
    line = rope((-0.2, 0, 3), (1, 0, 3), end="FREE", thickness=0.01, stiffness=1.2, damping=5)
    assert 3 - middle(line, 72)[-1, 2] == pytest.approx(1 / (8 * 1.2**3), rel=0.12)


@pytest.mark.parametrize("keeps_shape", [False, True])
def test_a_stiff_cable_springs_straight_unless_it_keeps_its_shape(scene, keeps_shape):
    scene.use_gravity = False
    settings = {"start": "FREE", "end": "FREE", "stiffness": 0.5, "keeps_shape": keeps_shape}
    points = middle(rope(*arc((0, 0, 0), 0.5, 0, 180), thickness=0.02, **settings), 120)
    expected = 1 if keeps_shape else math.pi / 2
    assert math.dist(points[0], points[-1]) == pytest.approx(expected, rel=0.02)


def test_a_closed_loop_hangs_on_a_peg():
    cylinder("Peg", (0, 0, 3.2), 0.2, 2)
    loop = make(curve(arc((0, 0, 3), 0.5, 0, 345), closed=True))
    heights = middle(loop, 100)[:, 2]
    assert heights.max() == pytest.approx(3.41, abs=0.005)
    assert heights.min() < 2.2


def test_splines_that_meet_make_a_net_that_catches_a_heavy_ball():
    rows = [[(-1, y, 2), (0, y, 1.9), (1, y, 2)] for y in (-0.2, 0.2)]
    rungs = [[(x, -0.2, 1.92), (x, 0.2, 1.92)] for x in (-0.2, 0.2)]
    net = make(curve(*rows, *rungs))
    ball = kit.ball("Ball", (0, 0, 2.4), 0.35)
    assert 1.8 < kit.position(ball, 60)[2] < 2.2
    assert surface(net, 60)[:, 2].min() > 1.6


def test_a_joint_can_hang_a_lamp_from_the_middle_of_a_cable():
    line, lamp = rope((-2, 0, 5), (0, 0, 4.5), (2, 0, 5)), load((0, 0, 4.2), 30)
    joint = kit.empty("Joint", (0, 0, 4.5)).velora.joint
    joint.type, joint.body, joint.base = "BALL", lamp, line
    assert kit.position(lamp, 48)[2] == pytest.approx(4.2, abs=0.04)


@pytest.mark.parametrize("unit", [1, 0.01])
def test_a_moved_and_scaled_curve_is_a_cable_where_it_is_shown(scene, unit):
    scene.unit_settings.scale_length, scene.gravity.z = unit, -G / unit
    obj = curve([(-1, 0, 0), (0, 0, -0.5), (1, 0, 0)])
    obj.location, obj.rotation_euler.z = (0, 0, 5 / unit), math.pi / 2
    obj.scale = np.array((-2, 1, 3)) / unit
    points = middle(make(obj), 200) * unit
    assert np.abs(points[:, 2] - 5 - catenary(4, 5, points[:, 1])).max() < 0.014
    widths = np.ptp(surface(obj, 200)[:, 0]) * unit
    assert widths == pytest.approx(0.02, rel=0.1)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"thickness": 0}, "no Thickness"),
        ({"thickness": 9}, "hardly longer"),
        ({"segments": 10**6}, "the limit is 5,000"),
        ({"stiffness": math.nan}, "not a finite number"),
    ],
)
def test_an_unusable_cable_is_named_and_the_rest_simulates(settings, cause):
    box, line = kit.box("Box", (5, 0, 0)), cables.rope((0, 0, 5), (2, 0, 5), **settings)
    assert kit.position(box, 25)[2] == pytest.approx(-G / 2, abs=0.02)
    assert cause in kit.problems_of(line.name)[0].cause


def test_make_cable_refuses_a_mesh():
    bpy.context.view_layer.objects.active = box = kit.box(type="NONE")
    with pytest.raises(RuntimeError, match="Select a curve"):
        bpy.ops.velora.make_cable()
    assert box.velora.type == "NONE"
