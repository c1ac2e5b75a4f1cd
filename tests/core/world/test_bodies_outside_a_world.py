"""A body that is new or has been removed keeps its motion, and changes as it would in a world."""

import pytest

from velora_core import BoxCollider, MassProperties, RemovedError, RigidBody, SphereCollider, World

MOVING = {"position": (1, 2, 3), "velocity": (1, 2, 0), "angular_velocity": (0, 1, 1)}
CHANGES = {
    "nothing": lambda body: None,
    "sleep": lambda body: body.sleep(),
    "sleep, then a new gravity": lambda body: (body.sleep(), setattr(body, "gravity", 3)),
    "sleep, then a new mass": lambda body: (body.sleep(), setattr(body, "mass", 3)),
    "unlock": lambda body: setattr(body, "lock_position", False),
    "static and back": lambda body: [setattr(body, "static", on) for on in (True, False)],
    "force": lambda body: body.apply_force((9, 0, 0), (0, 0, 0)),
    "collider": lambda body: body.add_collider(SphereCollider(position=(1, 0, 0))),
}


def new_body():
    return RigidBody(collider=BoxCollider(), lock_position="x", **MOVING)


def hash_after_steps(world):
    world.step(0.05)
    return world.state_hash()


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_change_does_the_same_before_adding_as_after(change):
    early, late, body = World(), World(), new_body()
    change(body)
    early.add(body)
    change(late.add(new_body()))
    assert hash_after_steps(early) == hash_after_steps(late)


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_body_takes_its_state_to_another_world(change):
    first, second, reference = World(), World(), World()
    body = first.add(new_body())
    change(body)
    change(reference.add(new_body()))
    first.remove(body)
    with pytest.raises(RemovedError):
        body.sleep()
    second.add(body)
    assert hash_after_steps(second) == hash_after_steps(reference)


def test_bodies_of_one_shape_each_get_their_own_mass():
    for _ in range(2):  # the second time, every answer has been cached
        assert RigidBody(collider=BoxCollider()).mass == 1000
        assert RigidBody(collider=BoxCollider(), density=2).mass == 2
        assert RigidBody(collider=BoxCollider(), mass=2.5).mass == 2.5
        assert RigidBody(collider=BoxCollider(trigger=True)).mass == 1
        assert RigidBody(collider=[BoxCollider(), BoxCollider(2)]).mass == 3000
        assert RigidBody(collider=BoxCollider(position=(1, 0, 0))).center_of_mass == (1, 0, 0)
    for mass in range(1, 200):  # each is freed at once, so that its address could be reused
        body = RigidBody(
            collider=BoxCollider(), mass_properties=MassProperties.sphere(1, mass=mass)
        )
        assert body.mass == mass
