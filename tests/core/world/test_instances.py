"""Adding bodies in bulk."""

import math

import numpy as np
import pytest

from velora_core import (
    BoxCollider,
    HeightfieldCollider,
    InvalidValueError,
    PlaneCollider,
    Quat,
    RigidBody,
    SphereCollider,
    Vec3,
    World,
    world_from_json,
)

from ..support.scenes import SHAPES, box_mesh, floor, run, shape, world_with


def test_instances_move_exactly_as_bodies_added_one_by_one():
    rng = np.random.default_rng(0)
    places = [(i % 2, 1 + i, 0) for i in range(12)]
    turns, velocities = rng.normal(size=(12, 4)), rng.normal(size=(12, 3))
    options = {"mass": 3, "restitution": 0.4, "lock_rotation": "y"}
    bulk, single = world_with(floor(), drag=0.1), world_with(floor(), drag=0.1)
    bodies = bulk.add_instances(
        places, turns, collider=shape("compound"), velocities=velocities, **options
    )
    for place, turn, velocity in zip(places, turns, velocities, strict=True):
        parts = shape("compound")
        single.add(
            RigidBody(position=place, rotation=turn, velocity=velocity, collider=parts, **options)
        )
    assert bulk.bodies == tuple(bodies)
    assert bulk.to_json() == single.to_json()
    for world in (bulk, single):
        run(world, 2)
    assert bulk.state_hash() == single.state_hash()


def test_each_instance_is_a_body_of_its_own():
    world = World()
    first, second = world.add_instances([Vec3(), Vec3(5, 0, 0)], collider=BoxCollider())
    first.mass, first.collider.friction = 2, 0.1
    world.remove(first)
    assert (second.mass, second.collider.friction, second.collider.body) == (1000, 0.5, second)


@pytest.mark.parametrize("name", SHAPES)
@pytest.mark.parametrize("scale", [(2, 2, 2), (2, 3, 2), (1, 2, 3)])
@pytest.mark.parametrize("angle", [0, math.pi / 2, 0.4])
def test_scale_enters_shape_and_mass(name, scale, angle):
    parts = RigidBody(collider=shape(name)).colliders
    for part in parts:
        part.rotation = Quat.from_axis_angle((1, 0, 0), angle)
    world = World()
    plain, large = world.add_instances(np.zeros((2, 3)), scales=[(1, 1, 1), scale], collider=parts)
    # A round shape that must become a hull has 32 sides.
    exact = large.collider.shape == plain.collider.shape and large.colliders[-1].shape != "convex"
    close = {"rel": 1e-6, "abs": 1e-9} if exact else {"rel": 0.02, "abs": 0.005}
    assert large.mass == pytest.approx(plain.mass * math.prod(scale), **close)
    for before, after in zip(plain.colliders, large.colliders, strict=True):
        assert after.bounds.max == pytest.approx(np.multiply(before.bounds.max, scale), **close)
        assert after.rolling_resistance == before.rolling_resistance
    if len(set(scale)) == 1:
        assert large.collider.shape == plain.collider.shape
    assert world_from_json(world.to_json()).to_json() == world.to_json()


@pytest.mark.parametrize("axis", "xyz")
def test_scenery_scales_too(axis):
    scale, up = np.array([2, 3, 5]), np.eye(3)["xyz".index(axis)]
    turn = Quat.from_axis_angle((1, 2, 3), 0.3)
    field = HeightfieldCollider([[0, 0.1, 0.4], [0.2, 0.7, 0.3]], axis=axis)
    for ground in (field, field.copy(rotation=turn), PlaneCollider(axis=axis, rotation=turn)):
        (body,) = World().add_instances([Vec3()], scales=scale, collider=ground, static=True)
        start = 3 * up + 0.2
        expected = np.multiply(ground.raycast(start, -up).point, scale)
        assert body.collider.raycast(start * scale, -up).point == pytest.approx(expected)


def test_colliders_come_from_a_shorthand_or_a_function():
    world = World()
    boxes = world.add_instances(
        np.zeros((2, 3)), scales=[1, 2], mesh=box_mesh(1, 2, 3), collider="box", density=1
    )
    assert [body.mass for body in boxes] == pytest.approx([6, 48])
    assert boxes[1].collider.size == (2, 4, 6)
    balls = world.add_instances(np.zeros((3, 3)), collider=lambda i: SphereCollider(1 + i), mass=2)
    assert [(body.collider.radius, body.mass) for body in balls] == [(1, 2), (2, 2), (3, 2)]
    assert world.add_instances([], collider=BoxCollider()) == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rotations": [(0, 0, 0, 1), (0, 0, 0, 0)]}, "Instance 1: rotation"),
        ({"rotations": np.ones((3, 4))}, "2 positions, 3 rotations"),
        ({"velocities": [(0, 0, 0), (0, math.nan, 0)]}, r"velocities\[1\]"),
        ({"scales": [1, 0]}, "positive"),
        ({"scales": [1, 1e9]}, "Instance 1: width"),
        ({"collider": "box"}, "needs a mesh"),
        ({"collider": lambda i: [BoxCollider(), 3][i]}, "must be a Collider"),
        ({"id": "crate"}, "takes no id"),
        ({"mass": -1}, "mass"),
    ],
)
def test_a_refused_batch_adds_nothing(options, message):
    world = World()
    with pytest.raises(InvalidValueError, match=message):
        world.add_instances(np.zeros((2, 3)), **{"collider": BoxCollider(), **options})
    assert world.bodies == ()
