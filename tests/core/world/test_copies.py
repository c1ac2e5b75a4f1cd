"""A body or a joint that is made like another is the one that its constructor would make."""

import pytest

from velora_core import BoxCollider, GlueJoint, InvalidValueError, RigidBody, SphereCollider, World
from velora_core._world.copies import body_like, joint_like


def options():
    colliders = [BoxCollider(1, 2, 3, friction=0.9), SphereCollider(0.5, position=(1, 0, 0))]
    return {"collider": colliders, "density": 30, "drag": 0.2, "lock_rotation": "y"}


def test_copies_save_and_move_as_constructed_ones_do():
    motions = [((x, 2, 0), (0, 0.6, 0, 0.8), (1, 2, 3), (0, 0, 1)) for x in (0, 3, 6)]
    frames = {"frame_a": ((1.5, 0, 0), (0, 0, 0, 1)), "frame_b": ((-1.5, 0, 0), (0, 0, 0, 2))}
    names = ("position", "rotation", "velocity", "angular_velocity")
    built, copied, model = World(), World(), RigidBody(**options())
    for id, motion in zip("abc", motions, strict=True):
        built.add(RigidBody(id=id, name=id, **dict(zip(names, motion, strict=True)), **options()))
        copied.add(body_like(model, id, *motion))
    built.add(GlueJoint(*built.bodies[1:], area=2, strength=1e9, **frames))
    first = GlueJoint(*copied.bodies[:2], area=1, strength=1e9)
    copied.add(joint_like(first, *copied.bodies[1:], frames | {"area": 2}, None))
    for _ in range(2):
        assert copied.to_json() == built.to_json()
        for world in (built, copied):
            world.step(0.05)


def test_a_copy_shares_nothing_that_can_change():
    model = RigidBody(**options())
    copy = body_like(model, None, (0, 0, 0), (0, 0, 0, 1), (0, 0, 0), (0, 0, 0))
    copy.drag, copy.collider.friction, copy.extras["kind"] = 1, 0.1, "crate"
    assert (model.drag, model.collider.friction, model.extras) == (0.2, 0.9, {})
    assert (copy.collider.body, model.collider.body) == (copy, model)


def test_bad_values_are_refused():
    a, b = RigidBody(), RigidBody()
    with pytest.raises(InvalidValueError, match="position"):
        body_like(a, None, (float("nan"), 0, 0), (0, 0, 0, 1), (0, 0, 0), (0, 0, 0))
    with pytest.raises(InvalidValueError, match="area"):
        joint_like(GlueJoint(a, b, area=1, strength=1), a, b, {"area": 0}, None)
