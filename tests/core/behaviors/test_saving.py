"""Buoyancy, foils and vehicles in world JSON, and behaviours that run in bulk."""

import json
import math
from importlib.resources import files

import jsonschema
import pytest

from velora_core import (
    Box3,
    BoxCollider,
    Buoyancy,
    ConvexCollider,
    Foil,
    InvalidValueError,
    InvalidWorldError,
    Polar,
    RigidBody,
    SphereCollider,
    UnsavedWarning,
    Voxels,
    Water,
    Waves,
    Wind,
    World,
    world_from_json,
)

from ..support.car_and_boat import boat, car, control, run

SCHEMA = json.loads(files("velora_core").joinpath("world.schema.json").read_text())


def harbour():
    world = World(fixed_step=1 / 60)
    sea = Water(Waves([(0.2, 9, 0.4), (0.1, 5)]), current=(0.1, 0, 0))
    boat(world, wind=(8, 0, 1), water=sea)[1][0].medium.gustiness = 0.3
    pool = Water(0.1, bounds=Box3((5, -9, -9), (30, 9, 9)))
    mesh = BoxCollider(1, 0.5, 1).to_geometry()
    hulls = (None, Voxels.from_mesh(*mesh, cell_size=0.25), ConvexCollider(mesh.positions))
    for x, hull in zip((8, 10, 12), hulls, strict=True):
        raft = RigidBody(collider=BoxCollider(1, 0.5, 1), density=400, position=(x, 0.151, 0))
        world.add(raft).add_behavior(Buoyancy(pool, hull))
    kite = world.add(RigidBody(collider=SphereCollider(0.2), mass=1, position=(-20, 50, 0)))
    polar = Polar([0, -1, 0.2, 1, 0], [0.1, 2, 0.1, 2, 0.1], mirrored=False)
    kite.add_behavior(Foil(Wind((3, 1, 0)), 1, (0, 0, -0.1), polar, span=(1, 2, 3)))
    world.add(BoxCollider(60, 1, 60, position=(0, -0.5, 80)))
    world.add(RigidBody(collider=BoxCollider(3, 0.05, 9), mass=50, position=(0, 0.025, 73)))
    control(car(world, at=(0, 0.1, 70))[1], drive_force=300, steer_angle=0.1)
    car(world, at=(-20, 0, 70), brake_force=2000)
    return world


@pytest.mark.parametrize("seconds", [0, 0.5, 2.5])
def test_a_snapshot_resumes_bit_for_bit(seconds):
    world = harbour()
    run(world, seconds)
    record = json.loads(json.dumps(world.to_json()))
    jsonschema.validate(record, SCHEMA)
    loaded = world_from_json(record)
    for each in (world, loaded):
        run(each, 1)
    assert loaded.state_hash() == world.state_hash()
    assert loaded.to_json() == world.to_json()


def test_a_height_function_is_reported_and_can_be_given_again():
    def tide(a, b, time):
        return 0.1 * time

    world = World()
    world.add(RigidBody(collider=SphereCollider(1), density=500)).add_behavior(
        Buoyancy(Water(tide))
    )
    run(world, 0.2)
    with pytest.warns(UnsavedWarning, match="height function tide"):
        loaded = world_from_json(world.to_json())
    loaded.bodies[0].behaviors[0].water.height = tide
    for each in (world, loaded):
        run(each, 0.2)
    assert loaded.state_hash() == world.state_hash()


@pytest.mark.parametrize(
    ("row", "change", "cause"),
    [
        (1, {"linear_drag": -1}, "linear_drag"),
        (1, {"water": {"type": "lava"}}, "water or wind"),
        (1, {"state": {"version": 1, "values": [1]}}, "values must be a list of 27 numbers"),
        (4, {"polar": "jib"}, "polar must be"),
        (6, {"wheels": []}, "at least one wheel"),
        (6, {"wheels": [{}]}, "mount"),
    ],
)
def test_a_fault_is_named_with_its_place(row, change, cause):
    record = harbour().to_json(solver_state=False)
    record["bodies"][row]["behaviors"][0]["settings"] |= change
    with pytest.raises(InvalidWorldError, match=rf"bodies\[{row}\].*{cause}"):
        world_from_json(record)


def test_a_class_runs_once_for_all_its_bodies_after_the_others():
    calls = []

    class Many:
        def fixed_update(self, body, dt, world):
            calls.append(type(self).__name__)

        @staticmethod
        def fixed_update_many(pairs, dt, world):
            calls.append(world.indices_of(body for body, _ in pairs).tolist())

    class One(Many):
        pass

    world = World()
    for kind in (Many, One, Many):
        world.add(RigidBody()).add_behavior(kind())
    world.step_once()
    assert calls == ["One", [0, 2]]
    with pytest.raises(InvalidValueError, match="bodies of this world"):
        world.indices_of([RigidBody()])


def test_water_with_endless_bounds_is_saved():
    world, pool = World(), Water(bounds=Box3((-5, -math.inf, -5), (5, math.inf, math.inf)))
    for x in (0, 9):
        raft = RigidBody(collider=BoxCollider(), density=500, position=(x, 0, 0))
        world.add(raft).add_behavior(Buoyancy(pool))
    record = json.loads(json.dumps(world.to_json(), allow_nan=False))
    jsonschema.validate(record, SCHEMA)
    loaded = world_from_json(record)
    run(loaded, 1)
    assert loaded.poses()[:, 1] == pytest.approx([0, -4.9], abs=1e-3)
