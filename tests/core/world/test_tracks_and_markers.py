"""Keyed settings, and the places that a level marks."""

import math

import pytest

from velora_core import (
    BoxCollider,
    Follow,
    ForceField,
    HingeJoint,
    InvalidValueError,
    InvalidWorldError,
    Marker,
    RigidBody,
    Track,
    World,
    world_from_json,
)

from ..support.car_and_boat import run


def falling():
    world = World(gravity=10)
    return world, world.add(RigidBody(collider=BoxCollider(1, 1, 1), mass=1, id="crate"))


@pytest.mark.parametrize(
    ("options", "integral"),
    [
        ({}, 1 + 2),
        ({"interpolation": "constant"}, 0 + 2),
        ({"loop": True}, 1 + 1),
        ({"interpolation": "constant", "loop": True}, 0),
    ],
)
def test_the_speed_is_the_integral_of_a_keyed_gravity(options, integral):
    world, body = falling()
    body.can_sleep = False
    world.add(Track(body, "gravity_scale", [0, 1], [0, 2], **options))
    run(world, 2)
    assert body.velocity.y == pytest.approx(-10 * integral)


def test_a_track_sets_vectors_and_flags():
    world, body = falling()
    world.add(Track(world, "gravity", [0, 1], [(0, 0, 0), (4, 0, 0)]))
    world.add(Track(body.collider, "enabled", [0, 0.5], [True, False], interpolation="constant"))
    run(world, 0.5)
    assert body.collider.enabled
    run(world, 0.5)
    assert not body.collider.enabled
    assert body.velocity == pytest.approx((2, 0, 0))


def test_a_removed_track_leaves_its_last_value_and_tracks_leave_with_their_target():
    world, body = falling()
    track = world.add(Track(body, "gravity_scale", [0, 1], [0, 1]))
    world.add(Track(body.collider, "friction", [0, 1], [0, 1]))
    run(world, 0.5)
    world.remove(track)
    run(world, 0.5)
    assert body.gravity_scale == pytest.approx(0.5 - world.fixed_step / 2)
    world.remove(body)
    assert world.tracks == ()
    world.step_once()


def keyed_everywhere():
    world, body = falling()
    hinge = world.add(HingeJoint(body, None, anchor=(2, 0, 0), axis=(0, 0, 1)))
    wind, follow = world.add(ForceField("wind", rotation=(0, 0.6, 0, 0.8))), Follow()
    body.add_behavior(follow)
    world.add(Track(world, "gravity", [0, 1], [10, 2]))
    world.add(Track(body, "mass", [0, 1], [1, 3], loop=True))
    world.add(Track(wind, "max_distance", [0, 1], [math.inf, 0.1], interpolation="constant"))
    world.add(Track(follow, "strength", [0, 1], [1, 0]))
    world.add(Track(hinge, "enabled", [0, 1.2], [True, False], interpolation="constant"))
    return world


def test_a_snapshot_resumes_bit_for_bit():
    world = keyed_everywhere()
    run(world, 0.5)
    loaded = world_from_json(world.to_json())
    assert loaded.to_json() == world.to_json()
    run(world, 1)
    run(loaded, 1)
    assert not loaded.joints[0].enabled
    assert loaded.state_hash() == world.state_hash()


@pytest.mark.parametrize(
    ("setting", "times", "values", "cause"),
    [
        ("colour", [0], [1], "not a setting"),
        ("name", [0], ["a"], "not a setting"),
        ("drag", [0, 1], [1], "1 values for 2 times"),
        ("drag", [1, 0], [1, 2], "times"),
        ("drag", [0, 1], [1, -1], "drag"),
        ("can_sleep", [0, 1], [True, False], "constant"),
    ],
)
def test_a_bad_track_is_refused(setting, times, values, cause):
    with pytest.raises(InvalidValueError, match=cause):
        Track(RigidBody(), setting, times, values)


def test_a_track_needs_its_target_in_the_world():
    with pytest.raises(InvalidWorldError, match="add that first"):
        World().add(Track(RigidBody(), "drag", [0], [1]))


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"target": "ghost"}, "ghost"), ({"behavior": 5}, "behavior"), ({"values": 3}, "values")],
)
def test_a_bad_track_in_a_file_is_named_with_its_place(change, cause):
    record = keyed_everywhere().to_json()
    record["tracks"][1] |= change
    with pytest.raises(InvalidWorldError, match=rf"tracks\[1\].*{cause}"):
        world_from_json(record)


def test_a_marker_is_saved_and_changes_nothing_else():
    world, _ = falling()
    before = world.state_hash()
    world.markers.append(Marker((1, 2, 3), (0, 0.6, 0, 0.8), id="spawn", extras={"team": "red"}))
    assert world.state_hash() == before
    (marker,) = world_from_json(world.to_json()).markers
    assert (marker.id, marker.position, marker.extras) == ("spawn", (1, 2, 3), {"team": "red"})
    assert marker.rotation == pytest.approx((0, 0.6, 0, 0.8))


def test_a_bad_marker_is_named():
    with pytest.raises(InvalidValueError, match="position"):
        Marker((1, 2))
    with pytest.raises(InvalidWorldError, match=r"markers\[0\].*position"):
        world_from_json(World().to_json() | {"markers": [{"position": "here"}]})
