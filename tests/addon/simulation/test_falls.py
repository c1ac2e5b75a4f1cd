"""Which bodies are said to have fallen out of the scene."""

import pytest

from ..support import jointed, kit
from .test_water import lake, raft


def fallen(scene):
    kit.go(scene.frame_end)
    notices = [each for each in scene.velora.problems if each.cause == "Fell out of the scene."]
    return {name for each in notices for name in each.objects}


def pendulum(**settings):
    bob = jointed.weight(location=(2, 0, 0))
    jointed.joint("BALL", bob, **settings)
    return bob


def test_what_swings_has_not_fallen_though_its_neighbour_has(scene):
    scene.frame_end = 60
    bob = pendulum()
    kit.box("Loose", (0, 3, 0), 0.2)
    assert kit.position(bob, 20)[2] < -1.5
    assert fallen(scene) == {"Loose"}


def test_what_is_tied_only_to_a_falling_body_falls(scene):
    scene.frame_end = 60
    jointed.joint("BALL", jointed.weight("Left", (-1, 0, 0)), jointed.weight("Right", (1, 0, 0)))
    assert fallen(scene) == {"Left", "Right"}


def test_what_breaks_off_at_the_bottom_of_its_swing_falls(scene):
    scene.frame_end = 80
    # The pull is three times the weight at the lowest point.
    bob = pendulum(use_break=True, break_force=2.8 * 2 * jointed.G)
    assert kit.position(bob, 80)[2] < -10
    assert fallen(scene) == {"Weight"}


def test_water_with_no_floor_keeps_a_raft_and_loses_a_stone(scene):
    scene.frame_end = 120
    lake()
    boat = raft((0, 0, 5))
    kit.box("Stone", (5, 0, 5), density=2500)
    assert kit.position(boat, 120)[2] == pytest.approx(0, abs=0.3)
    assert fallen(scene) == {"Stone"}
