"""World JSON as others rely on it: its schema, its parts, extras, custom things and damage."""

import json
import math
import os
import random
import subprocess
import sys
from dataclasses import asdict, dataclass
from importlib.resources import files
from pathlib import Path

import jsonschema
import numpy as np
import pytest

from benchmarks.peers import figures
from benchmarks.peers.velora import Simulation
from velora_core import (
    BoxCollider,
    CharacterController,
    Collider,
    ConvexCollider,
    HingeJoint,
    InvalidValueError,
    InvalidWorldError,
    Keyframes,
    MeshCollider,
    Plugin,
    Quat,
    RigidBody,
    UnsavedWarning,
    World,
    body_from_json,
    character_from_json,
    collider_from_json,
    joint_from_json,
    load_world,
    part_to_json,
    save_world,
    world_from_json,
)
from velora_core.extend import (
    register_saved_behavior,
    register_saved_shape,
    register_triangle_shape,
)

from ..support.linkages import workshop
from ..support.scenes import SHAPES, ball, box_mesh, crate, floor, run, shape, world_with

HERE = Path(__file__).parent
SCHEMA = json.loads(files("velora_core").joinpath("world.schema.json").read_text())
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)
ROUNDS = int(os.environ.get("VELORA_EXAMPLES", "1"))


class Mat(Collider):
    shape = "saved mat"

    def __init__(self, width, **options):
        super().__init__(**options)
        self.bounding_radius = self.width = width

    def for_each_triangle(self, pose, region, visit):
        corners = [(-1, 0, -1), (0, 0, 1), (1, 0, -1)]
        visit(*(pose.to_world(np.multiply(corner, self.width / 2)) for corner in corners))


@dataclass
class Thruster:
    force: float
    fuel: float

    def fixed_update(self, body, dt, world):
        if self.fuel > 0:
            self.fuel -= dt
            body.apply_force((0, self.force, 0))


register_triangle_shape(Mat, Mat.for_each_triangle)
register_saved_shape(Mat, lambda mat: {"width": mat.width}, lambda saved: Mat(**saved))
register_saved_behavior("rocket", Thruster, asdict, lambda saved: Thruster(**saved))


def playground(custom=True):
    """Joints, a character, triggers, sleepers, keyframes, extras, and perhaps custom things."""
    world = workshop()
    world.extras = {"level": "Двор", "par": [1, 2.5, None, {"hard": True}]}
    world.add(CharacterController(position=(0, 0.9, -6), id="hero")).set_intent(0.3, 0.1)
    world.add(BoxCollider(2, 2, 2, position=(2, 1, -6), trigger=True, extras={"opens": "門"}))
    world.add(MeshCollider(*box_mesh(1, 0.2, 1), position=(4, 0.1, -6)))
    for index, name in enumerate(SHAPES * 2):
        place = (index - 8, 0.6, 8)
        world.add(RigidBody(position=place, collider=shape(name), extras={"n": index})).sleep()
    lift = world.add(crate(-8, 1, -8, kinematic=True))
    turns = [Quat(), Quat.from_axis_angle((0, 1, 0), 1), Quat()]
    lift.add_behavior(Keyframes([0, 1, 2], [(-8, 1, -8), (-8, 2, -8), (-8, 1, -8)], turns, True))
    world.add(ball(-8, 2, -8))
    if custom:
        world.add(Mat(4, position=(14, 1, 0), friction=0.9))
        world.add(ball(14, 2, 0)).add_behavior(Thruster(12, 0.8))
    return world


def fields_in(value, schema):
    """Yields each field that the schema does not describe."""
    if "$ref" in schema:
        schema = SCHEMA["$defs"][schema["$ref"].rpartition("/")[2]]
    if isinstance(value, dict) and "properties" in schema:
        for key, part in value.items():
            if key not in schema["properties"]:
                yield key
            else:
                yield from fields_in(part, schema["properties"][key])
    elif isinstance(value, list) and "items" in schema:
        for part in value:
            yield from fields_in(part, schema["items"])


@pytest.mark.parametrize("name", [*(f"version_{n}.velora.json" for n in (1, 2, 3)), None])
def test_the_schema_describes_every_field_that_is_written(name):
    VALIDATOR.check_schema(SCHEMA)
    record = json.loads((HERE / name).read_text()) if name else playground().to_json()
    VALIDATOR.validate(record)
    assert list(fields_in(record, SCHEMA)) == []


@pytest.mark.parametrize(
    "change",
    [
        {"up": "x"},
        {"bodies": [{"position": [0, 0]}]},
        {"colliders": [{"shape": {"type": "sphere"}}]},
        {"colliders": [{"shape": {"type": "sfere", "radius": 1}}]},
        {"bodies": [{"id": "a"}], "joints": [{"type": "hinge", "body_a": "a"}]},
    ],
)
def test_the_schema_and_the_loader_refuse_alike(change):
    record = world_with().to_json() | change
    assert not VALIDATOR.is_valid(record)
    with pytest.raises(InvalidWorldError):
        world_from_json(record)


RESUME = """
import sys
from velora_core import load_world
for path in sys.argv[1:]:
    world = load_world(path)
    for _ in range(40):
        world.step_once()
    print(world.state_hash())
"""


def test_every_benchmark_scene_resumes_bit_for_bit_in_a_new_process(tmp_path):
    scenes = [make(0.05) for make, _ in figures.SPEED.values()]
    scenes += [make() for make, _ in figures.QUALITY.values()]
    worlds = [playground(custom=False), *(Simulation(scene, 1).world for scene in scenes)]
    rng, paths = random.Random(1), [tmp_path / f"{index}.json" for index in range(len(worlds))]
    for world, path in zip(worlds, paths, strict=True):
        run(world, rng.uniform(0.05, 1.5))
        save_world(world, path)
        run(world, 40 * world.fixed_step)
    command = [sys.executable, "-c", RESUME, *map(str, paths)]
    resumed = subprocess.run(command, capture_output=True, text=True, cwd=HERE.parents[2])
    assert resumed.stdout.split() == [world.state_hash() for world in worlds], resumed.stderr


@pytest.mark.parametrize("seed", range(3 * ROUNDS))
def test_custom_things_and_extras_come_back_and_carry_on_alike(seed, tmp_path):
    world = playground()
    run(world, random.Random(seed).uniform(0, 1.2))
    save_world(world, tmp_path / "world.json")
    loaded = load_world(tmp_path / "world.json")
    assert loaded.to_json() == world.to_json() == json.loads((tmp_path / "world.json").read_text())
    assert loaded.extras["level"] == "Двор"
    for each in (world, loaded):
        run(each, 0.5)
    assert loaded.state_hash() == world.state_hash()


def test_bodies_that_look_alike_load_as_bodies_of_their_own():
    record = world_with(*(crate(2 * x, extras={"tags": [x]}) for x in range(3))).to_json()
    record["bodies"][2]["can_sleep"] = False
    first, second, third = world_from_json(record).bodies
    second.extras["tags"].append(9)
    second.collider.friction = 0
    assert (first.extras, first.collider.friction, third.can_sleep) == ({"tags": [0]}, 0.5, False)
    record["bodies"][1]["colliders"][0]["id"] = 7
    with pytest.raises(InvalidWorldError, match=r"bodies\[1\].*colliders\[0\].*id must be"):
        world_from_json(record)


def test_what_cannot_be_saved_is_reported():
    class Afterburner(Thruster):
        pass

    world = world_with(rocket := ball(name="rocket"))
    rocket.add_behavior(Afterburner(1, 1))
    world.use(Plugin())
    with pytest.warns(UnsavedWarning, match="plugin Plugin.*Afterburner of <RigidBody 'rocket'>"):
        assert "behaviors" not in world.to_json()["bodies"][0]


@pytest.mark.parametrize(
    ("behavior", "message"),
    [
        ({"type": "os.system", "settings": {}}, "'os.system' is not a built-in behaviour"),
        ({"type": "rocket", "settings": {"power": 1}}, "settings do not suit a rocket"),
        ({"type": "keyframes", "settings": {"times": [1, 1], "positions": []}}, "above the last"),
    ],
)
def test_a_behaviour_loads_only_by_a_registered_name_and_fitting_settings(behavior, message):
    record = world_with().to_json() | {"bodies": [{"behaviors": [behavior]}]}
    with pytest.raises(InvalidWorldError, match=rf"bodies\[0\]: behaviors\[0\].*{message}"):
        world_from_json(record)


@pytest.mark.parametrize("junk", [math.nan, object(), {1: 2}, b"bytes"])
def test_extras_must_be_plain_when_they_are_set_and_when_they_are_saved(junk):
    world = world_with(box := crate(name="box"))
    with pytest.raises(InvalidValueError, match=r"extras\.loot\[0\]"):
        box.extras = {"loot": [junk]}
    box.extras["loot"] = junk
    with pytest.raises(InvalidValueError, match=r"box.*extras\.loot"):
        world.to_json()


def test_parts_load_on_their_own():
    hull = ConvexCollider(box_mesh(1, 2, 3)[0], friction=0.1)
    body = RigidBody(position=(1, 2, 3), collider=hull.copy(), id="door")
    hero = CharacterController(height=1.5, speed=9, id="hero")
    hinge = HingeJoint(body, limits=(-math.inf, 1), extras={"squeaks": True})
    for part, load in (
        (hull, collider_from_json),
        (body, body_from_json),
        (hero, character_from_json),
        (hinge, lambda record: joint_from_json(record, [body])),
    ):
        record = json.loads(json.dumps(part_to_json(part)))
        assert part_to_json(load(record)) == record


def test_parts_load_out_of_a_worlds_record():
    record = playground().to_json()
    rock = next(body for body in record["bodies"] if "convex" in body["colliders"][0]["id"])
    assert body_from_json(rock, world=record).mass == rock["computed"]["mass"]
    with pytest.raises(InvalidWorldError, match="geometries"):
        body_from_json(rock)
    world = world_with(floor())
    hero = world.add(character_from_json(record["characters"][0], world=record))
    run(world, 1)
    assert hero.is_grounded
    assert hero.position.x > 1


@pytest.mark.parametrize(("loop", "height"), [(False, 3), (True, 1.5)])
def test_keyframes_carry_a_rider_and_then_hold_or_repeat(loop, height):
    lift, rider = crate(0, 1, kinematic=True), crate(0, 2)
    lift.add_behavior(Keyframes([0.5, 4.5], [(0, 1, 0), (0, 3, 0)], loop=loop))
    world = world_with(lift, rider)
    run(world, 2.5)
    assert (lift.position.y, rider.position.y) == pytest.approx((2, 3), abs=1e-3)
    run(world, 3)
    assert lift.position.y == pytest.approx(height)


def test_a_loop_that_ends_turned_jumps_back_without_sweeping():
    table = crate(0, 1, kinematic=True)
    turns = [Quat(), Quat.from_axis_angle((0, 1, 0), 1)]
    table.add_behavior(Keyframes([0, 1], [(0, 1, 0)] * 2, turns, loop=True))
    world = world_with(table)
    for _ in range(130):
        world.step_once()
        assert table.angular_velocity.length() < 1.01


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[" * 200_000, "nested too deeply"),
        ('"extras": ' + '{"a": ' * 40 + "1" + "}" * 40, "nested more than 32"),
        ('"bodies": [' + "{}," * 2_000_000 + "{}]", "the most is 2000000"),
        ('"time": ' + "9" * 5000, "not valid JSON"),
        ('"bodies": [{"position": [0, NaN, 0]}]', r"bodies\[0\]: position.y"),
    ],
    ids=["depth", "extras", "count", "digits", "nan"],
)
def test_files_past_the_limits_are_refused(text, message, tmp_path):
    head = '{"format": "velora-world", "version": 2, "up": "y", '
    (tmp_path / "world.json").write_text(text if text[0] == "[" else f"{head}{text}}}")
    with pytest.raises(InvalidWorldError, match=message):
        load_world(tmp_path / "world.json")


JUNK = [
    None,
    True,
    -1,
    0,
    1e-300,
    1e300,
    math.nan,
    10**40,
    "",
    "hero",
    "free",
    [],
    [[]],
    {},
    [0] * 3,
]


def places_in(value):
    keys = value if isinstance(value, dict) else range(min(len(value), 40))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places_in(value[key])


@pytest.mark.parametrize("seed", range(4 * ROUNDS))
def test_a_damaged_file_runs_or_is_refused_clearly(seed):
    rng, text = (
        random.Random(seed),
        json.dumps(playground(custom=False).to_json(solver_state=False)),
    )
    outcomes = set()
    for _ in range(15):
        record = json.loads(text)
        for owner, key in rng.sample(list(places_in(record)), rng.choice([1, 1, 2])):
            owner[key] = rng.choice(JUNK)
        try:
            world = world_from_json(record)
        except InvalidWorldError:
            outcomes.add("refused")
            continue

        for _ in range(3):
            world.step_once(1 / 120)
        assert np.isfinite(world.poses()).all()
    assert "refused" in outcomes


def test_values_that_are_only_equal_are_each_written_as_they_are(tmp_path):
    world = World()
    for zero, one in ((0.0, 1), (-0.0, True), (0.0, 1.0)):
        world.add(RigidBody(velocity=(zero, 0, 0), extras={"computed": one}))
    save_world(world, tmp_path / "world.json")
    written = json.loads((tmp_path / "world.json").read_text())
    assert repr(written) == repr(world.to_json())


def test_equal_custom_shapes_load_with_data_of_their_own():
    class Rail(Collider):
        shape, bounding_radius = "saved rail", 1.0

        def __init__(self, posts):
            super().__init__()
            self.posts = posts

    register_saved_shape(Rail, lambda rail: {"posts": rail.posts}, lambda saved: Rail(**saved))
    world = World()
    for _ in range(2):
        world.add(RigidBody(static=True, collider=Rail([1, 2])))
    first, second = world_from_json(world.to_json()).colliders
    first.posts.append(3)
    assert second.posts == [1, 2]
