"""A misspelt key of world JSON is named, at any depth, and the file still loads."""

import copy
import json
import warnings
from pathlib import Path

import pytest

from velora_core import (
    Buoyancy,
    ConvexCollider,
    Foil,
    InvalidWorldError,
    Polar,
    UnknownKeyWarning,
    Vehicle,
    Water,
    Waves,
    Wheel,
    Wind,
    load_world,
    unknown_keys,
    world_from_json,
)

from ..support.scenes import crate, world_with
from .test_scaled_copies import ROCK, quarry
from .test_world_format import playground


def fleet():
    world = world_with(boat := crate(), car := crate(5))
    boat.add_behavior(Buoyancy(Water(Waves([(0.2, 5)])), ConvexCollider(ROCK)))
    boat.add_behavior(Foil(Wind((3, 0, 0)), 2, (0, 1, 0), Polar.sail()))
    car.add_behavior(Vehicle([Wheel((0, 0, 0), 0.3, 0.2, 1e4, 100)]))
    return world


def objects_in(value, trail=()):
    """The trail to each object whose keys the format fixes."""
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from objects_in(item, (*trail, index))
    elif isinstance(value, dict) and trail != ("solver",) and trail[-1:] != ("extras",):
        if trail[-1:] != ("geometries",):
            yield trail
        for key, item in value.items():
            yield from objects_in(item, (*trail, key))


@pytest.mark.parametrize("make", [lambda: playground(custom=False), quarry, fleet])
def test_every_key_at_every_depth_is_known_and_is_named_when_misspelt(make):
    record = json.loads(json.dumps(make().to_json()))
    assert unknown_keys(record) == []
    tried = set()
    for trail in objects_in(record):
        owner = record
        for step in trail:
            owner = owner[step]
        place = tuple(step for step in trail if isinstance(step, str)), owner.get("type")
        for key in [key for key in owner if (place, key) not in tried]:
            tried.add((place, key))
            owner[key.title()] = None
            assert [(each.key, each.near_miss) for each in unknown_keys(record)] == [
                (key.title(), key)
            ], trail
            del owner[key.title()]
    assert len(tried) > 60


@pytest.mark.parametrize(
    ("key", "meant"),
    [
        ("Mass", "mass"),
        ("mas", "mass"),
        ("angularVelocity", "angular_velocity"),
        ("gravity-scale", "gravity_scale"),
        ("behaviours", "behaviors"),
        ("collider", "colliders"),
        ("postion", "position"),
        ("mass ", "mass"),
    ],
)
def test_a_near_miss_is_one_warning_and_the_file_loads(tmp_path, key, meant):
    record = world_with(crate(name="Lid"), crate(2)).to_json()
    for body in record["bodies"]:
        body[key] = 3
    (path := tmp_path / "yard.json").write_text(json.dumps(record))
    with pytest.warns(UnknownKeyWarning) as caught:
        assert len(load_world(path).bodies) == 2
    (warning,) = caught
    assert str(warning.message) == (
        f"{path}: bodies[0] ('Lid') and 1 more: \"{key}\" is unknown, and is ignored. "
        f'Did you mean "{meant}"?'
    )
    assert Path(warning.filename) == Path(__file__)


def test_a_games_own_keys_are_listed_but_give_no_warning():
    record = playground().to_json() | {"author": "me"}
    record["extras"] = {"Mass": 1, "Bodies": {"Mass": 2}}
    record["bodies"][-1]["behaviors"][0]["settings"]["force"] = 3
    assert [(each.place, each.key) for each in unknown_keys(record)] == [("world", "author")]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        world_from_json(record)


def test_a_key_of_another_type_of_shape_or_joint_is_unknown():
    record = playground().to_json()
    next(each for each in record["joints"] if each["type"] == "hinge")["swing_limit"] = 1
    record["bodies"][0]["colliders"][0]["shape"]["cell_size"] = 2
    assert {each.key for each in unknown_keys(record)} == {"swing_limit", "cell_size"}


def test_the_error_for_a_missing_key_names_its_misspelling():
    record = copy.deepcopy(world_with(crate()).to_json())
    shape = record["bodies"][0]["colliders"][0]["shape"]
    shape["Width"] = shape.pop("width")
    with pytest.raises(InvalidWorldError, match=r'"width" is missing\n.*shape: "Width" is unknown'):
        world_from_json(record)
