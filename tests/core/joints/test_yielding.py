"""Joints and contacts that animation overrules yield calmly, and recover."""

import math

import numpy as np
import pytest

from velora_core import world_from_json

from ..support import overruled
from ..support.overruled import top_speed
from ..support.scenes import G, run


def stretched(*args, **options):
    """A chain of 3 m that has been drawn 1 m too far, and its top speed on the way."""
    world, end = overruled.chain(*args, **options)
    end.velocity = (0.5, 0, 0)
    speed = top_speed(world, 2)
    end.velocity = (0, 0, 0)
    return world, end, speed


@pytest.mark.parametrize("link", overruled.LINKS)
def test_a_chain_that_is_drawn_too_far_stretches_evenly_and_recovers(link):
    world, end, speed = stretched(link)
    assert speed < 0.55
    assert np.ptp(np.diff(world.poses()[1:-1, 0])) < 0.02
    assert top_speed(world, 0.5) < 0.1
    end.velocity = (-0.5, 0, 0)
    run(world, 2)
    end.velocity = (0, 0, 0)
    run(world, 0.5)
    assert np.diff(world.poses()[1:-1, 0]) == pytest.approx(0.5, abs=0.003)


@pytest.mark.parametrize("link", ["ball", "weld"])
def test_so_does_one_with_heavy_links_among_light_ones(link):
    assert stretched(link, masses=(1, 1, 100))[2] < 0.6


def test_so_does_one_under_xpbd():
    assert stretched(solver="xpbd")[2] < 2


def test_so_does_a_fine_one():
    world, end = overruled.chain(count=40, pitch=0.02, masses=(0.005,))
    end.velocity = (0.3, 0.3, 0)
    assert top_speed(world, 2) < 2 * end.velocity.length()


def test_a_stretched_chain_that_is_let_go_has_stored_no_energy():
    world, _, _ = stretched()
    world.remove(world.joints[-1])
    assert top_speed(world, 0.3) < 10  # a gap of 1 m closes at ten times that a second


def test_a_stretched_chain_still_breaks_at_a_strength_far_above_its_weight():
    world, end = overruled.chain()
    joint = world.joints[3]
    joint.break_force = 5000 * 6 * G
    end.velocity = (0.5, 0, 0)
    run(world, 0.5)
    assert joint.broken


def test_a_stretched_chain_resumes_from_a_snapshot():
    world, _, _ = stretched()
    loaded = world_from_json(world.to_json())
    run(world, 0.2)
    run(loaded, 0.2)
    assert loaded.state_hash() == world.state_hash()


@pytest.mark.parametrize("max_force", [500, math.inf])
@pytest.mark.parametrize("motion", [{"velocity": (0, 0, 0.2)}, {"angular_velocity": (0, 0.5, 0)}])
def test_a_piston_that_is_forced_off_its_axis_stays_calm(motion, max_force):
    world, cylinder = overruled.piston(max_force)
    for name, value in motion.items():
        setattr(cylinder, name, value)
    assert top_speed(world, 2) < 5


def test_a_rope_that_is_dragged_against_a_post_stays_behind_it():
    world, hands = overruled.rope_at_a_post()
    for hand in hands:
        hand.velocity = (0, 0, 0.5)
    assert top_speed(world, 3) < 2
    assert world.poses()[1:-1, 2].min() < 0.3


@pytest.mark.parametrize("kind", ["box", "sphere", "cylinder", "hull"])
def test_props_under_a_press_are_not_shot_out(kind):
    world, plate = overruled.press(kind)
    run(world, 0.5)
    for speed in (-0.45, 0.45):
        plate.velocity = (0, speed, 0)
        assert top_speed(world, 1) < 2
    assert world.poses()[1:, 1].min() > 0.02


@pytest.mark.parametrize("solver", ["soft", "xpbd"])
@pytest.mark.parametrize("seed", range(6))
def test_a_random_rig_that_is_torn_apart_does_not_explode(seed, solver):
    """Its levers fling parts at tens of m/s before anything yields."""
    assert top_speed(overruled.random_rig(seed, solver=solver)[0], 2) < 100
