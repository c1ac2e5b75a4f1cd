"""World JSON."""

import copy
import json
from pathlib import Path

import numpy as np
import pytest

from velora_core import (
    BoxCollider,
    InvalidWorldError,
    MassProperties,
    MeshCollider,
    RigidBody,
    load_world,
    save_world,
    world_from_json,
)

from ..support.old_files import assert_loads_as
from ..support.scenes import ball, busy_world, crate, floor, grid, run, shape, world_with

VERSION_1 = Path(__file__).with_name("version_1.velora.json")


def reloaded(world, **options):
    return world_from_json(json.loads(json.dumps(world.to_json(**options), allow_nan=False)))


def assert_same_future(world, seconds=1):
    loaded = reloaded(world)
    assert loaded.to_json() == world.to_json()
    for each in (world, loaded):
        run(each, seconds)
    assert loaded.state_hash() == world.state_hash()


@pytest.mark.parametrize("seconds", [0, 0.4, 0.9, 3])
def test_a_world_saved_in_motion_resumes_bit_for_bit(seconds):
    world = busy_world()
    run(world, seconds)
    assert_same_future(world)


def test_it_resumes_after_edits_and_with_loads_pending():
    world = busy_world()
    run(world, 1.5)
    for body in world.bodies[5:40:4]:
        world.remove(body)
    world.add(BoxCollider(position=(1, 0.2, 1)))
    world.add(crate(y=4))
    run(world, 0.5)
    world.remove(world.bodies[7])
    world.bodies[0].move_to((0, 0.31, 0))
    world.bodies[3].apply_force((0, 5000, 0), (0, 0, 0))
    world.step(0.004)
    assert_same_future(world)


def test_sleepers_resume_asleep_and_wake_alike():
    world = world_with(floor(), *(crate(y=0.5 + i) for i in range(4)), ball(0.2, 30))
    run(world, 1.5)
    assert [body.is_sleeping for body in reloaded(world).bodies] == [True] * 4 + [False]
    assert_same_future(world, 2)


def test_without_the_solver_section_it_carries_on_nearly_the_same():
    world = world_with(floor(), crate(velocity=(4, 0, 0)), ball(5, 3))
    run(world, 0.3)
    loaded = reloaded(world, solver_state=False)
    for each in (world, loaded):
        run(each, 1)
    assert loaded.poses() == pytest.approx(world.poses(), abs=0.001)


def test_an_edit_to_a_snapshot_wins_over_its_solver_section():
    world = world_with(floor(), crate())
    run(world, 0.3)
    record = world.to_json()
    record["bodies"][0]["position"] = [3, 2, 0]
    edited = world_from_json(record)
    run(edited, 1)
    assert edited.bodies[0].position == pytest.approx((3, 0.5, 0), abs=0.001)


def test_given_mass_properties_are_kept():
    properties = MassProperties(3, (0, -0.4, 0), np.diag([1, 2, 2.5]))
    world = world_with(RigidBody(collider=BoxCollider(), mass_properties=properties))
    assert reloaded(world).bodies[0].mass_properties == properties


def test_a_shared_hull_is_written_once():
    hull = shape("hull")
    world = world_with(*(hull.copy(position=(x, 0, 0)) for x in range(3)))
    assert len(world.to_json()["geometries"]) == len(reloaded(world).to_json()["geometries"]) == 1


def test_a_named_mesh_comes_from_the_caller():
    record = world_with(MeshCollider(*grid(2, 4), name="yard"), crate(y=1)).to_json()
    assert record["geometries"] == {}
    with pytest.raises(InvalidWorldError, match="yard"):
        world_from_json(record)
    for meshes in ({"yard": grid(2, 4)}, lambda name: grid(2, 4)):
        world = world_from_json(record, meshes=meshes)
        run(world, 1)
        assert world.bodies[0].position.y == pytest.approx(0.5, abs=0.001)


def test_a_version_1_file_opens_whole():
    expected = json.loads(VERSION_1.read_text()) | {"version": 3, "joints": []}
    expected["settings"]["solver"] = "soft"
    assert_loads_as(VERSION_1, expected)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_survives_other_editors(tmp_path, encoding):
    world = world_with(floor(), crate(name="Kiste für Äpfel"))
    file = tmp_path / "world.json"
    save_world(world, file)
    file.write_text(
        json.dumps(json.loads(file.read_text()), ensure_ascii=False, indent=1),
        encoding,
        newline="\r\n",
    )
    assert load_world(file).to_json() == world.to_json()


def test_file_errors_name_the_file_and_leave_nothing_behind(tmp_path):
    with pytest.raises(InvalidWorldError, match=r"missing\.json"):
        load_world(tmp_path / "missing.json")
    (tmp_path / "folder").mkdir()
    with pytest.raises(InvalidWorldError, match="folder"):
        save_world(busy_world(1), tmp_path / "folder")
    assert [entry.name for entry in tmp_path.iterdir()] == ["folder"]
    (tmp_path / "cut.json").write_text(VERSION_1.read_text()[:200])
    with pytest.raises(InvalidWorldError, match="not valid JSON"):
        load_world(tmp_path / "cut.json")


def test_a_fault_is_reported_with_its_place():
    record = world_with(crate(), crate(2, name="Lid")).to_json()
    record["bodies"][1]["colliders"][0]["shape"]["width"] = -1
    with pytest.raises(InvalidWorldError, match=r"bodies\[1\] \('Lid'\): colliders\[0\].*width"):
        world_from_json(record)


def test_a_newer_version_is_refused():
    with pytest.raises(InvalidWorldError, match="version 4"):
        world_from_json(world_with().to_json() | {"version": 4})


def places(value, trail=()):
    yield trail
    items = (
        value.items()
        if isinstance(value, dict)
        else enumerate(value[:9])
        if isinstance(value, list)
        else ()
    )
    for key, item in items:
        yield from places(item, (*trail, key))


@pytest.mark.parametrize("junk", [None, "junk", -1, float("nan"), [], {}, [[1]], 1e300])
def test_junk_anywhere_either_loads_or_is_refused_clearly(junk):
    record = load_world(VERSION_1).to_json()
    refused = 0
    for *parents, key in list(places(record))[1:]:
        holder = damaged = copy.deepcopy(record)
        for parent in parents:
            holder = holder[parent]
        holder[key] = junk
        try:
            world = world_from_json(damaged)
        except InvalidWorldError:
            refused += 1
        else:
            world.step_once(0.01)
            assert np.isfinite(world.poses()).all()
    assert refused > 100


def test_saving_does_not_change_what_happens_next():
    def final_hash(save):
        lower, upper = crate(), crate(y=1.5)
        world = world_with(floor(), lower, upper)
        run(world, 0.2)
        world.remove(lower)
        if save:
            world.to_json()
        upper.sleep()
        run(world, 0.5)
        return world.state_hash()

    assert final_hash(save=True) == final_hash(save=False)


def test_a_world_hit_absurdly_hard_still_loads():
    body = ball()
    body.apply_impulse((1e15, 0, 0), (0, 1, 0))
    assert reloaded(world_with(body)).bodies[0].velocity == body.velocity


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (42, "must be a World"),
        ({"time": float("nan")}, "JSON"),
        ({"bodies": [{"mass": float("inf")}]}, "mass is inf"),
        ({"bodies": [{"position": [0.0, float("nan"), 0.0]}]}, "position is"),
        ({"extras": {1: 2}}, "string"),
        ({"extras": {"tags": {"red"}}}, "set"),
    ],
)
def test_what_json_cannot_hold_is_refused_and_the_old_file_kept(given, cause, tmp_path):
    path = tmp_path / "world.json"
    path.write_text("old")
    with pytest.raises(InvalidWorldError, match=cause):
        save_world(given, path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_meshes_of_the_wrong_kind_are_refused():
    record = world_with(floor("mesh", name="yard")).to_json()
    with pytest.raises(InvalidWorldError, match="dictionary or a function"):
        world_from_json(record, meshes=grid(1, 1))
