"""Triggers that act, carrying and animation, up to a whole level."""

import bpy
import numpy as np
import pytest

from ..support import example_level, jointed, kit, playing
from .project import RATE, needs_godot

pytestmark = needs_godot


def example():
    example_level.build()


def trigger(name, place, size=(1, 1, 2), **settings):
    obj = kit.box(name, place, size, "TRIGGER")
    for setting, value in settings.items():
        setattr(obj.velora.trigger, setting, value)
    return obj


def gate(name, x, heights=(1, 3)):
    obj = kit.box(name, (x, 30, 1), type="NONE")
    kit.key(obj, "location", {1 + 24 * n: (x, 30, z) for n, z in enumerate(heights)})
    return obj


def switches():
    """The player walks through them along y, and back."""
    kit.floor()
    playing.hero()
    trigger("Opener", (0, 3, 1), target=gate("Forward", 3))
    trigger("Toggler", (0, 3, 1), target=gate("Toggled", 6), playback="TOGGLE")
    trigger("Repeater", (0, 3, 1), target=gate("Round trip", 9, (1, 3, 1)))
    held = gate("Held", 12)
    for y in (3, 5):
        trigger(f"Holder {y}", (0, y, 1), (1, 2, 2), target=held, playback="HOLD")
    closed = gate("Reversed", 15)
    trigger("Second opener", (0, 3, 1), target=closed)
    trigger("Closer", (0, 8, 1), target=closed, playback="REVERSE")
    key = trigger("Key", (0, 8, 1), is_collectible=True)
    trigger("Lock", (0, 3, 1), target=gate("Locked", 18), requires=key)
    kit.box("Weight", (-5, 0, 2))
    trigger("Plate", (-5, 0, 0), target=gate("Weighed", 21), reacts_to_bodies=True)
    kit.ball("Ball", (-8, 0, 2))
    trigger("Bumper", (-8, 0, 0), launch_speed=8, reacts_to_bodies=True)


def hazards():
    kit.floor()
    playing.hero()
    trigger("Flag", (0.3, 3, 1), is_checkpoint=True)
    trigger("Lava", (0, 8, 1), respawns=True)
    trigger("Spring", (4, 3, 0), (1, 3, 0.4), launch_speed=9).rotation_euler.y = 0.3


def carrying():
    kit.floor()
    playing.hero()
    jointed.weight("Crate", (0.4, 1.5, 0.2), 5, 0.4)
    jointed.weight("Anvil", (0, 1, 0.1), 200)


LEVELS = (example, switches, hazards, carrying)

THERE_AND_BACK = [("W", 0, 2.5), ("S", 4, 6.5)]


@pytest.mark.parametrize(
    ("name", "heights"),
    [
        ("Forward", (3, 3)),
        ("Toggled", (3, 1)),
        ("Reversed", (1, 3)),
        ("Locked", (1, 3)),
        ("Weighed", (3, 3)),
    ],
)
def test_a_trigger_plays_its_target(project, engine, name, heights):
    run = project.play(switches, engine, 8, THERE_AND_BACK)
    assert [run.at(name, seconds)[2] for seconds in (0.2, 4, 8)] == pytest.approx((1, *heights))


def test_a_round_trip_plays_again_and_two_triggers_hold_one_door(project, engine):
    run = project.play(switches, engine, 8, THERE_AND_BACK)
    trips, held = run.path("Round trip")[:, 2], run.path("Held")[:, 2]
    assert (trips[: 4 * RATE].max(), trips[4 * RATE :].max()) == pytest.approx((3, 3), abs=0.01)
    assert (np.diff(held[: round(1.6 * RATE)]) >= 0).all()
    assert (held[round(1.6 * RATE)], held[4 * RATE]) == pytest.approx((3, 1))


def test_a_collectible_shows_until_it_is_taken_and_a_body_is_launched(project, engine):
    assert len(project.play(switches, engine, 0).boxes("Key")) == 1
    run = project.play(switches, engine, 8, THERE_AND_BACK)
    assert len(run.boxes("Key")) == 0
    assert run.path("Ball")[:, 2].max() == pytest.approx(1.5 + 8**2 / (2 * jointed.G), abs=0.3)


def test_a_hazard_sends_it_to_its_checkpoint_and_a_spring_throws_it(project, engine):
    path = project.play(hazards, engine, 5, [("W", 0, 1.85), ("D", 2.5, 3.4)]).path("Hero")
    assert path[round(2.4 * RATE)] == pytest.approx((0.3, 3, 0), abs=0.1)
    assert path[:, 2].max() == pytest.approx((9 * np.cos(0.3)) ** 2 / (2 * jointed.G), rel=0.03)
    assert path[-1, 0] > 7


def test_it_carries_and_throws_what_it_can_lift(project, engine):
    keys = [("E", 0.2, 0.3), ("A", 1, 2), ("Click", 3, 3.1)]
    run = project.play(carrying, engine, 3.3, keys)
    ahead = run.at("Crate", 2.9) - run.at("Hero", 2.9)
    assert ahead == pytest.approx((0, 0.87, 1.26), abs=0.03)
    assert (run.at("Crate", 3.3) - run.at("Crate", 3.2))[1] == pytest.approx(0.8, abs=0.02)
    assert run.at("Anvil") == pytest.approx((0, 1, 0.1), abs=0.03)


ROUTE = [("W", 0, 3.45), ("D", 3.7, 4.7), ("A", 5, 6), ("W", 6.2, 9.2), ("W", 12, 13.2)]


def test_the_example_level_is_completed(project, engine):
    run = project.play(example, engine, 14, ROUTE)
    assert run.at("Hero")[1] > 29
    assert run.at("Hero")[2] == pytest.approx(3, abs=0.01)
    assert run.at("Door")[0] == pytest.approx(-3)
    example()
    taken = [obj.name for obj in bpy.data.objects if obj.velora.trigger.is_collectible]
    assert [len(run.boxes(name)) for name in taken] == [0] * 6
    assert len(project.play(example, engine, 0).boxes("Key")) == 3


def test_its_legs_swing_only_while_it_walks(project, engine):
    run = project.play(example, engine, 14, ROUTE)
    apart = np.abs((run.rotations("Bone Leg.L") * run.rotations("Bone Leg.R")).sum(axis=1))
    angles = 2 * np.arccos(np.minimum(apart, 1))
    assert angles[7 * RATE : 8 * RATE].max() == pytest.approx(1.2, abs=0.1)
    assert angles[10 * RATE : 11 * RATE].max() < 0.01
