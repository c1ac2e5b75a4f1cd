"""A character picks bodies up, carries them and throws them."""

import math

import pytest

from velora_core import (
    BoxCollider,
    CharacterController,
    HingeJoint,
    PlaneCollider,
    RigidBody,
    World,
    world_from_json,
)

from ..support.obstacle_course import RATES, block, course, ground, make_character
from ..support.scenes import G, run, steps

EAST = -math.pi / 2  # the yaw that faces +x


def box(x=1.2, z=0.0, mass=10, size=0.4):
    return RigidBody(position=(x, size / 2, z), mass=mass, collider=BoxCollider(size, size, size))


def facing_east(*others, scenery=(), hz=120, **options):
    player = make_character(yaw=EAST, **{"push_strength": 500} | options)
    return course(player, ground(), *scenery, others=others, hz=hz), player


@RATES
@pytest.mark.parametrize("mass", [0.05, 10, 50])
def test_it_carries_a_crate_steadily_in_front_of_it(mass, hz):
    crate = box(mass=mass)
    world, player = facing_east(crate, hz=hz)
    assert player.pick_up() is crate
    run(world, 1.5)
    offset = crate.position - player.position
    assert offset.x == pytest.approx(0.3 * 1.75 + 0.2 * 3**0.5, abs=0.005)
    assert 0 < offset.y < 0.75
    assert crate.velocity.length() < 0.001
    player.set_intent_from_yaw(1, 0, 0)
    run(world, 3)
    assert player.held is crate
    assert player.velocity.z == pytest.approx(-4)
    assert (crate.position - player.position).distance_to((0, offset.y, -offset.x)) < 0.06
    assert crate.vector_to_world((1, 0, 0)).distance_to((0, 0, -1)) < 0.01


def test_it_takes_what_it_looks_at_and_nothing_heavy_far_hidden_or_behind():
    heavy, far, behind, hidden = box(mass=52), box(4, 1), box(-1), box(1.2, -1)
    wall = block((0.6, 0.7), (0, 3), (-3, -0.3))
    world, player = facing_east(heavy, far, behind, hidden, scenery=[wall])
    assert player.pick_up() is None
    left, right = world.add(box(1.3, 0.5, size=0.1)), world.add(box(0.9, 0.7, size=0.1))
    for wanted in (left, right):
        x, y, z = wanted.position
        player.look(math.atan2(-x, -z), math.atan2(y - 1.65, math.hypot(x, z)))
        assert player.pick_up() is wanted
        player.drop()
        assert player.held is None


@pytest.mark.parametrize(("mass", "speed"), [(1, 8), (50, math.sqrt(2 * 500 * 0.9 / 50))])
def test_a_throw_has_its_speed_or_what_its_strength_gives(mass, speed):
    crate = box(mass=mass)
    world, player = facing_east(crate)
    player.pick_up()
    run(world, 2)
    player.look(EAST, math.pi / 6)
    player.throw()
    assert player.held is None
    assert crate.velocity.distance_to((speed * 3**0.5 / 2, speed / 2, 0)) < 1e-9


@RATES
def test_a_carried_crate_never_goes_through_a_wall(hz):
    crate = box()
    world, player = facing_east(crate, scenery=[block((3, 3.02), (0, 4))], hz=hz)
    player.pick_up()
    player.set_intent(1, 0, sprint=True)
    for _ in steps(world, 3):
        assert crate.position.x < 2.83
        assert crate.velocity.length() < 15
    assert player.feet.y < 0.01


def test_it_cannot_lift_itself_by_what_it_stands_on():
    crate = box(0, size=0.6, mass=5)
    player = make_character(y=0.6)
    world = course(player, ground(), others=[crate])
    run(world, 0.3)
    player.look(0, -1.5)
    assert player.pick_up() is None


def test_what_it_carries_weighs_on_its_ground():
    raft = RigidBody(position=(0, 0.1, 0), mass=100, collider=BoxCollider(4, 0.2, 4))
    crate = RigidBody(position=(1.2, 0.4, 0), mass=30, collider=BoxCollider(0.4, 0.4, 0.4))
    player = make_character(y=0.2, yaw=EAST)
    world = course(player, ground(), others=[raft, crate])
    player.pick_up()
    run(world, 2)
    load = sum(each.normal_impulse for each in world.contacts if each.point.y < 0.1) * 120
    assert load == pytest.approx(200 * G, rel=0.01)


def test_it_pulls_a_door_open():
    door = RigidBody(position=(1.2, 1.05, 0.3), mass=120, collider=BoxCollider(0.06, 2, 1))
    hinge = HingeJoint(door, anchor=(1.2, 1, 0.8), axis=(0, 1, 0), friction=5)
    world, player = facing_east(door, hinge)
    assert player.pick_up() is door
    player.set_intent(-0.2, 0.1)
    run(world, 1.2)
    assert hinge.angle > 0.8


def test_it_lets_go_of_what_is_stuck_removed_or_frozen_and_when_it_respawns():
    crate = box()
    world, player = facing_east(crate)
    for release in (
        player.respawn,
        lambda: setattr(crate, "kinematic", True),
        lambda: player.teleport((-9, 0.9, 0)),
        lambda: world.remove(crate),
    ):
        crate.kinematic = False
        player.respawn()
        assert player.pick_up() is crate
        release()
        world.step_once()
        assert player.held is None


def test_it_carries_with_z_up():
    world = World(up="z")
    world.add(PlaneCollider(axis="z"))
    crate = world.add(
        RigidBody(position=(0, 1.2, 0.2), mass=5, collider=BoxCollider(0.4, 0.4, 0.4))
    )
    player = world.add(CharacterController(position=(0, 0, 0.9)))
    assert player.pick_up() is crate
    run(world, 1)
    player.look(0, math.pi / 2)
    player.throw()
    assert crate.velocity.distance_to((0, 0, 8)) < 1e-9


def test_a_snapshot_resumes_carrying():
    world, player = facing_east(box())
    player.pick_up()
    player.look(0.4, 0.2)
    run(world, 0.1)
    resumed = world_from_json(world.to_json())
    run(world, 1)
    run(resumed, 1)
    assert resumed.characters[0].held.id == player.held.id
    assert resumed.state_hash() == world.state_hash()
