"""The backend protocol: what a backend is told, what is refused, and how wrong answers fail."""

import json
import random
import subprocess
import sys
from pathlib import Path

import jsonschema
import numpy as np
import pytest

import velora_core
from velora_core import (
    BackendError,
    BoxCollider,
    CharacterController,
    FixedJoint,
    HingeJoint,
    InvalidValueError,
    InvalidWorldError,
    RigidBody,
    SphereCollider,
    UnsavedWarning,
    UnsupportedError,
    World,
    load_world,
    save_world,
    world_from_json,
)
from velora_core._backends import registry
from velora_core._world.handle import handle_of
from velora_core._world.world import context_of
from velora_core.backends import FEATURES, register_backend

from ..support.falling_backend import FallingBackend


@pytest.fixture(autouse=True)
def _own_registry(monkeypatch):
    monkeypatch.setattr(registry, "_makers", dict(registry._makers))


def box(**options):
    return RigidBody(collider=BoxCollider(), **options)


def scene(backend=None):
    world = World(backend=backend or FallingBackend())
    world.add(BoxCollider(position=(0, -9, 0)))
    world.add(FixedJoint(world.add(box(name="crate"))))
    world.step_once()
    return world


def heard(item):
    item.signals.on_collision_enter.connect(print)
    return item


REFUSALS = {
    "sphere colliders": lambda w: w.add(SphereCollider()),
    "sphere": lambda w: w.bodies[0].add_collider(SphereCollider()),
    "kinematic bodies": lambda w: w.add(box(kinematic=True)),
    "kinematic": lambda w: setattr(w.bodies[0], "kinematic", True),
    "drag or": lambda w: w.add_instances([(0, 0, 0), (3, 0, 0)], collider=BoxCollider(), drag=1),
    "drag": lambda w: setattr(w, "drag", 1),
    "angular_drag": lambda w: setattr(w.bodies[0], "angular_drag", 1),
    "restitution": lambda w: setattr(w.bodies[0], "restitution", 0.5),
    "rolling_resistance": lambda w: setattr(w.colliders[0], "rolling_resistance", 0.5),
    "collides_with": lambda w: setattr(w.colliders[1], "collides_with", 3),
    "lock_position": lambda w: setattr(w.bodies[0], "lock_position", "x"),
    "own gravity": lambda w: setattr(w.bodies[0], "use_gravity", False),
    "bounce_threshold": lambda w: setattr(w, "bounce_threshold", 0),
    "a floor": lambda w: setattr(w, "floor", 0),
    "floor": lambda w: setattr(w.bodies[0], "floor", 0),
    "rolls": lambda w: setattr(w.bodies[0], "rolls", True),
    "characters": lambda w: w.add(CharacterController()),
    "bodies that stand": lambda w: setattr(w.bodies[0], "stands", True),
    "hinge joints": lambda w: w.add(HingeJoint(w.bodies[0])),
    "break_force": lambda w: setattr(w.joints[0], "break_force", 5),
    "a joint's force": lambda w: w.joints[0].force,
    "collision or trigger events": lambda w: w.on("contact_begin", print),
    "trigger events": lambda w: heard(w.bodies[0]),
    "collision or": lambda w: heard(w.colliders[0]),
    "events": lambda w: w.add(heard(box())),
    "or trigger": lambda w: w.add(heard(BoxCollider())),
    "contacts": lambda w: w.contacts,
    "is_grounded": lambda w: w.bodies[0].is_grounded,
    "standing_on": lambda w: w.bodies[0].standing_on,
    "profile": lambda w: w.profile,
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_refusal_names_its_cause_and_changes_nothing(cause):
    world, untouched = scene(), scene()
    with pytest.raises(UnsupportedError, match=f"'coasting' does not support .*{cause}"):
        REFUSALS[cause](world)
    for each in (world, untouched):
        each.add(box())  # its ids show whether any were used up
        each.step_once()
    assert world.to_json(solver_state=False) == untouched.to_json(solver_state=False)
    assert not any(context_of(world).events.signals.values())
    assert not world.bodies[0].signals.on_collision_enter


def test_what_is_refused_can_join_another_world():
    shape, body = SphereCollider(), box(drag=1, velocity=(1, 0, 0))
    for item in (shape, body):
        with pytest.raises(UnsupportedError):
            scene().add(item)
        assert World().add(item) is item
    assert body.velocity == (1, 0, 0)


def test_a_subclass_of_collider_is_refused_whatever_it_calls_itself():
    class Blob(velora_core.Collider):
        shape, bounding_radius = "blob", 1.0

    with pytest.raises(UnsupportedError, match="custom shapes"):
        scene().add(Blob())


def test_only_what_the_program_moved_is_written():
    world = scene()
    other = world.add(box())
    world.step_once()
    world.backend.written.clear()
    world.step_once()
    assert world.backend.written == []
    other.velocity = (1, 0, 0)
    world.step_once()
    assert world.backend.written == [handle_of(other).slot]


def test_the_backend_keeps_up_with_any_order_of_edits():
    chance, world = random.Random(4), World(backend=FallingBackend())
    bodies = [box(position=(3 * place, 0, 0)) for place in range(5)]
    for _ in range(600):
        a, b = chance.sample(bodies, 2)
        match chance.randrange(6):
            case 0:
                (world.remove if a.world else world.add)(a)
            case 1 if a.world and b.world:
                world.add(FixedJoint(a, b, collide_connected=chance.random() < 0.5))
            case 2 if world.joints:
                world.remove(joint := chance.choice(world.joints))
                if chance.random() < 0.5:
                    world.add(joint)
            case 3 if world.joints:
                chance.choice(world.joints).enabled ^= True
            case 4 if a.world and b.world:
                world.set_collisions_between(a, b, chance.random() < 0.5)
            case 5:
                world.step_once()
                backend, acting = world.backend, [each for each in world.joints if each.enabled]
                assert backend.specs.keys() == {handle_of(body).slot for body in world.bodies}
                ends = {
                    handle_of(each).slot: (handle_of(each.body_a).slot, handle_of(each.body_b).slot)
                    for each in acting
                }
                assert backend.joints == ends
                barred = [
                    {each.body_a, each.body_b} for each in acting if not each.collide_connected
                ]
                assert backend.parted == {
                    (handle_of(a).slot, handle_of(b).slot)
                    for a in world.bodies
                    for b in world.bodies
                    if handle_of(a).slot < handle_of(b).slot
                    and ({a, b} in barred or not world.collisions_between(a, b))
                }
                assert [body.position.x for body in world.bodies] == [
                    3 * bodies.index(body) for body in world.bodies
                ]


def spoiled(column, value):
    def spoil(motion, asleep):
        motion[0, column] = value
        return motion, asleep

    return spoil


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (spoiled(1, np.nan), "nan in column 1 for <RigidBody 'crate'>"),
        (spoiled(8, np.inf), "inf in column 8"),
        (spoiled(0, 1e30), "within 1e"),
        (spoiled(6, 0), "rotation of length 0"),
        (lambda motion, asleep: (motion[:, :7], asleep), r"shape \(1, 7\), not \(1, 13\)"),
        (lambda motion, asleep: (motion, []), r"shape \(0,\), not \(1,\)"),
        (lambda motion, asleep: (motion, [np.nan]), "True or False"),
        (lambda motion, asleep: ([[1], [1, 2]], asleep), "arrays of numbers"),
        (lambda motion, asleep: (motion * 1j, asleep), "arrays of numbers"),
        (lambda motion, asleep: None, r"must return \(motion, asleep\)"),
        (lambda motion, asleep: 1 / 0, "raised ZeroDivisionError"),
    ],
)
def test_a_wrong_answer_is_named_and_the_step_can_be_taken_again(spoil, cause):
    world, untouched = scene(), scene()
    read = world.backend.read_motion
    world.backend.read_motion = lambda keys: spoil(*read(keys))
    with pytest.raises(BackendError, match=f"read_motion of the backend 'coasting'.*{cause}"):
        world.step_once()
    assert (world.state_hash(), world.time) == (untouched.state_hash(), untouched.time)
    world.backend.read_motion = read
    world.step_once()
    untouched.step_once()
    assert world.state_hash() == untouched.state_hash()


def test_wrong_joint_loads_are_named():
    backend = FallingBackend()
    backend.features = frozenset(FEATURES)
    backend.read_joint_loads = lambda keys: np.full((len(keys), 6), np.nan)
    with pytest.raises(BackendError, match=r"read_joint_loads.*nan.*FixedJoint"):
        scene(backend).joints[0].force  # noqa: B018


def test_a_backend_cannot_change_its_world_during_a_step():
    world = scene()
    for item in (*world.bodies, *world.joints):
        world.backend.step = lambda *_, item=item: world.remove(item)
        with pytest.raises(BackendError, match="middle of a step"):
            world.step_once()
    assert len(world.bodies) == len(world.joints) == 1


def altered(**changes):
    backend = FallingBackend()
    vars(backend).update(changes)
    return backend


@pytest.mark.parametrize(
    ("backend", "cause"),
    [
        (3, "must be a name, or a Backend"),
        (FallingBackend, "not the class"),
        ("bullet", "No backend is registered as 'bullet'"),
        (altered(name="velora"), "name of its own"),
        (altered(features=["box"]), "must be a set"),
        (altered(features={"boxes"}), "unknown features: 'boxes'"),
        (altered(step=None), "lacks the methods step"),
        (altered(features={"joint_loads"}), "lacks the methods read_joint_loads"),
    ],
)
def test_what_is_not_a_backend_is_refused(backend, cause):
    with pytest.raises(InvalidWorldError, match=cause):
        World(backend=backend)


def test_a_backend_serves_one_world():
    backend = FallingBackend()
    with pytest.raises(UnsupportedError):
        World(backend=backend, floor=0)
    assert World(backend=backend).backend is backend
    with pytest.raises(InvalidWorldError, match="already has a world"):
        World(backend=backend)


def test_registering_is_checked():
    with pytest.raises(InvalidValueError, match="name of its own"):
        register_backend("velora", FallingBackend)
    register_backend("other", FallingBackend)
    with pytest.raises(InvalidWorldError, match="is named 'coasting'"):
        World(backend="other")
    register_backend("other", lambda: 1 / 0)
    with pytest.raises(BackendError, match="could not be made: ZeroDivisionError"):
        World(backend="other")


def test_the_backend_is_saved_by_name(tmp_path):
    world, path = scene(), tmp_path / "world.json"
    with pytest.warns(UnsavedWarning, match="solver state of the backend 'coasting'"):
        save_world(world, path)
    record = json.loads(path.read_text())
    schema = json.loads((Path(velora_core.__file__).parent / "world.schema.json").read_text())
    jsonschema.validate(record, schema)
    assert record["backend"] == "coasting"
    assert "solver" not in record
    with pytest.raises(InvalidWorldError, match="No backend is registered as 'coasting'"):
        load_world(path)
    assert load_world(path, backend="velora").backend is None
    register_backend("coasting", FallingBackend)
    loaded = load_world(path)
    for each in (world, loaded):
        each.step_once()
    assert loaded.state_hash() == world.state_hash()


def test_a_snapshot_of_the_built_in_engine_loads_on_a_backend():
    world = World()
    world.add_instances([(0, 0, 0), (3, 0, 0), (6, 0, 0)], collider=BoxCollider())
    record = world.to_json()
    assert "backend" not in record
    loaded = world_from_json(record, backend=FallingBackend())
    loaded.step_once(1)
    assert loaded.poses()[:, 1] == pytest.approx([-4.9] * 3)


@pytest.mark.parametrize("name", ["os.system", "this", {"module": "this"}, 7])
def test_a_file_cannot_name_code(name):
    with pytest.raises(InvalidWorldError, match="backend"):
        world_from_json(World().to_json() | {"backend": name})
    assert "this" not in sys.modules


def test_rapier_is_imported_only_when_asked_for():
    program = """
import sys, velora_core, velora_core.backends, velora_core.conformance
velora_core.World().step_once()
assert "rapier3d" not in sys.modules
sys.modules["rapier3d"] = None
try:
    velora_core.World(backend="rapier")
except velora_core.InvalidWorldError as error:
    print(error)
"""
    root = Path(velora_core.__file__).parents[1]
    done = subprocess.run([sys.executable, "-c", program], cwd=root, capture_output=True, text=True)
    assert 'Install Velora with its "rapier" extra' in done.stdout, done.stderr
