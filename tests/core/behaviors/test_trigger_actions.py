"""Triggers that act with no listener."""

import pytest

from velora_core import (
    BoxCollider,
    InvalidValueError,
    InvalidWorldError,
    Keyframes,
    Quat,
    RigidBody,
    TriggerAction,
    unknown_keys,
    world_from_json,
)

from ..support.obstacle_course import RATES, course, ground, make_character, trail
from ..support.scenes import G, ball, run


def trigger(x, size=(1, 2, 1), y=1.0, id=None, rotation=(0, 0, 0, 1), **settings):
    zone = BoxCollider(*size, trigger=True)
    body = RigidBody(position=(x, y, 0), rotation=rotation, static=True, collider=zone, id=id)
    body.add_behavior(TriggerAction(**settings))
    return body


def door(heights=(1, 3)):
    """It is off the path, and takes a second from each height to the next."""
    body = RigidBody(position=(0, 1, 5), kinematic=True, collider=BoxCollider(), id="door")
    places = [(0, y, 5) for y in heights]
    body.add_behavior(Keyframes(range(len(heights)), places, loop=True, is_paused=True))
    return body


def level(*others, hz=120):
    player = make_character()
    return course(player, ground(), others=others, hz=hz), player


def stand_at(world, player, x, seconds):
    player.teleport((x, 0.9003, 0))
    run(world, seconds)


@pytest.mark.parametrize(
    ("playback", "heights"),
    [("forward", [2, 3, 3]), ("toggle", [2, 3, 2]), ("hold", [2, 1, 2]), ("reverse", [1, 1, 1])],
)
def test_it_plays_paused_keyframes(playback, heights):
    gate = door()
    world, player = level(trigger(3, target="door", playback=playback), gate)
    run(world, 1.3)
    assert gate.position.y == 1
    for x, seconds, height in zip((3, 0, 3), (0.5, 2, 0.5), heights, strict=True):
        stand_at(world, player, x, seconds)
        assert gate.position.y == pytest.approx(height, abs=0.02)
        assert gate.behaviors[0].playhead == pytest.approx((gate.position.y - 1) / 2)


def test_a_second_trigger_reverses_and_a_round_trip_plays_again():
    gate = door((1, 3, 1))
    world, player = level(
        gate, trigger(3, target=gate), trigger(6, target=gate, playback="reverse")
    )
    for x, seconds, height in ((3, 3, 1), (0, 0.1, 1), (3, 0.75, 2.5), (6, 0.5, 1.5)):
        stand_at(world, player, x, seconds)
        assert gate.position.y == pytest.approx(height, abs=0.02)


def test_a_door_stays_open_from_the_trigger_on_one_side_to_that_on_the_other():
    gate = door()
    sides = [trigger(x, size=(2, 2, 1), target=gate, playback="hold") for x in (3, 5)]
    world, player = level(gate, *sides)
    for x in (3, 4, 5):
        stand_at(world, player, x, 1.1)
        assert gate.position.y == 3


def test_a_key_is_collected_once_and_unlocks_a_door():
    gate, key = door(), trigger(-3, id="key", is_collectible=True)
    world, player = level(trigger(3, target=gate, requires="key"), key, gate)
    takers = []
    key.behaviors[0].on_fire.connect(takers.append)
    for x in (3, -3, 0, -3):
        stand_at(world, player, x, 0.5)
        assert gate.position.y == 1
    assert (takers, key.behaviors[0].count, key.collider.enabled) == ([player.body], 1, False)
    stand_at(world, player, 3, 1.1)
    assert gate.position.y == 3


def test_removing_the_key_or_the_door_leaves_the_action_working():
    gate, key = door(), trigger(-3, is_collectible=True)
    plate = trigger(3, target=gate, requires=key)
    world, player = level(plate, key, gate)
    world.remove(key)
    world.remove(gate)
    stand_at(world, player, 3, 0.1)
    (action,) = plate.behaviors
    assert (action.target, action.requires, action.count) == (None, None, 1)


@RATES
def test_a_checkpoint_is_on_the_floor_and_a_thin_hazard_sends_it_back(hz):
    flag = trigger(3, y=0, is_checkpoint=True)
    world, player = level(flag, trigger(8, size=(0.001, 2, 1), respawns=True), hz=hz)
    assert player.checkpoint == (0, 0, 0)
    player.sprint_speed = 60
    player.set_intent(1, 0, sprint=True)
    feet, _ = trail(world, player, 2)
    assert player.checkpoint.distance_to((3, 0, 0)) < 0.001
    assert player.respawn_count >= 2
    assert feet[:, 0].max() < 7.71


@RATES
def test_a_launch_flies_a_ballistic_arc_along_the_triggers_axis(hz):
    turn = Quat.from_axis_angle((0, 0, 1), -0.5)
    velocity = turn.rotate((0, 12, 0))
    world, player = level(trigger(3, y=0, rotation=turn, launch_velocity=(0, 12, 0)), hz=hz)
    player.teleport((3, 0.9003, 0))
    landings = []
    player.signals.on_land.connect(lambda _: landings.append(player.position.x))
    feet, _ = trail(world, player, 3)
    assert feet[:, 1].max() == pytest.approx(velocity.y**2 / (2 * G), rel=0.002)
    assert landings[-1] - 3 == pytest.approx(2 * velocity.x * velocity.y / G, rel=0.02)


@pytest.mark.parametrize("reacts", [False, True])
def test_it_launches_each_body_that_enters_only_if_it_reacts_to_bodies(reacts):
    balls = [ball(3, y, z, radius=0.1) for y, z in ((2.5, -0.3), (2.8, 0.3))]
    world, _ = level(trigger(3, launch_velocity=(3, 8, 0), reacts_to_bodies=reacts), *balls)
    run(world, 1)
    assert [each.velocity.x for each in balls] == pytest.approx([3 * reacts] * 2, abs=1e-6)


def test_a_snapshot_resumes_the_game():
    gate, key = door(), trigger(1, id="key", is_collectible=True, is_checkpoint=True)
    world, player = level(trigger(3, target=gate, playback="hold", requires=key), key, gate)
    player.set_intent(1, 0)
    run(world, 0.9)
    record = world.to_json()
    assert not unknown_keys(record)
    resumed = world_from_json(record)
    assert resumed.to_json() == record
    run(world, 0.3)
    run(resumed, 0.3)
    assert gate.position.y > 1
    assert resumed.state_hash() == world.state_hash()


def test_bad_settings_are_named():
    with pytest.raises(InvalidValueError, match="playback"):
        TriggerAction(playback="backwards")
    with pytest.raises(InvalidWorldError, match="'gate' is not in this world"):
        level(trigger(3, target="gate"))
