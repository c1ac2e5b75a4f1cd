"""A world's members are found by their ids."""

import pytest

from velora_core import (
    BoxCollider,
    CharacterController,
    FixedJoint,
    ForceField,
    InvalidWorldError,
    RigidBody,
    World,
    world_from_json,
)


def test_every_kind_of_member_is_found_until_it_is_removed():
    world = World()
    crate = world.add(RigidBody(id="crate", collider=BoxCollider(id="shell")))
    others = [BoxCollider(), FixedJoint(crate), ForceField("wind"), RigidBody()]
    for member in (crate, crate.collider, *map(world.add, others)):
        assert world.find(member.id) is member
    assert world.add(CharacterController(id="player")).body is world.body("player")
    assert world_from_json(world.to_json()).body("crate").collider.id == "shell"
    world.remove(crate)
    assert world.find("crate") is world.find("shell") is None


@pytest.mark.parametrize("id", ["absent", "shell"])
def test_a_missing_body_is_named(id):
    world = World()
    world.add(BoxCollider(id="shell"))
    with pytest.raises(InvalidWorldError, match=f"No body has the id '{id}'"):
        world.body(id)
