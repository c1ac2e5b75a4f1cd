"""The controller's feel: easing, jumping, crouching, signals and saving."""

import math

import numpy as np
import pytest

from velora_core import (
    BoxCollider,
    CharacterController,
    InvalidValueError,
    InvalidWorldError,
    PlaneCollider,
    RemovedError,
    RigidBody,
    World,
    world_from_json,
)

from ..support.obstacle_course import (
    MAKES,
    RATES,
    SKIN,
    block,
    course,
    ground,
    make_character,
    ramp,
    stairs,
    trail,
)
from ..support.scenes import G, crate, run, steps


@RATES
def test_it_eases_to_each_speed_along_the_same_path_at_any_rate(hz):
    player = make_character(acceleration=11, deceleration=17)
    world = course(player, ground(), hz=hz)
    player.set_intent(3, 4)
    run(world, 1)
    distance = 4 - 4**2 / 22
    assert player.feet == pytest.approx((0.6 * distance, SKIN, 0.8 * distance))
    player.set_intent(0.6, 0.8, sprint=True)
    run(world, 1)
    assert player.velocity == pytest.approx((4.2, 0, 5.6))
    player.set_intent(0, 0)
    run(world, 1)
    distance += 7 - 3**2 / 22 + 7**2 / 34
    assert player.feet == pytest.approx((0.6 * distance, SKIN, 0.8 * distance))
    assert player.velocity == (0, 0, 0)


@pytest.mark.parametrize(("up", "ahead"), [("y", (0, 0, -1)), ("z", (0, 1, 0))])
@pytest.mark.parametrize("before_adding", [False, True])
def test_yaw_turns_left_about_either_up_axis(before_adding, up, ahead):
    upward = np.eye(3)["xyz".index(up)]
    world, player = World(up=up), CharacterController(position=upward * 0.9)
    world.add(PlaneCollider(axis=up))
    if not before_adding:
        world.add(player)
    player.set_intent_from_yaw(0.8, 0.6, 0.5)
    if before_adding:
        world.add(player)
    run(world, 0.5)
    facing = np.multiply(ahead, math.cos(0.5)) + np.cross(upward, ahead) * math.sin(0.5)
    assert player.velocity == pytest.approx(4 * (0.8 * facing + 0.6 * np.cross(facing, upward)))
    assert player.feet @ upward == pytest.approx(SKIN)
    player.set_intent(0, 1)
    run(world, 0.5)
    assert player.velocity == pytest.approx((0, 0, 4) if up == "y" else (0, 4, 0))


@RATES
def test_a_jump_is_a_parabola_and_is_heard_once_at_each_end(hz):
    player, heard = make_character(), []
    player.signals.on_jump.connect(lambda: heard.append("jump"))
    player.signals.on_land.connect(lambda speed: heard.append(("land", round(speed, 6))))
    world = course(player, ground(), hz=hz)
    player.jump()
    feet, _ = trail(world, player, 1.5)
    times = np.arange(1, len(feet) + 1) / hz
    assert feet[:, 1] - SKIN == pytest.approx(np.maximum(0, 5 * times - G * times**2 / 2), abs=1e-6)
    assert heard == ["jump", ("land", 5)]


@RATES
def test_air_control_is_a_share_of_acceleration(hz):
    player = make_character(y=50, air_control=0.1)
    world = course(player, ground(), hz=hz)
    player.set_intent(1, 0)
    run(world, 0.5)
    assert (player.velocity.x, player.position.x) == pytest.approx((2, 0.5))
    assert (player.ground_state, player.ground_normal) == ("air", None)


@RATES
@pytest.mark.parametrize(("early", "jumps"), [(0.06, 1), (0.2, 0)])
def test_a_jump_pressed_just_before_landing_is_kept(early, jumps, hz):
    player, heard = make_character(y=G / 2), []
    player.signals.on_jump.connect(lambda: heard.append("jump"))
    world = course(player, ground(), hz=hz)
    run(world, 1 - early - world.time)
    player.jump()
    run(world, 3)
    assert len(heard) == jumps


@RATES
@pytest.mark.parametrize(("late", "jumps"), [(0.05, 1), (0.15, 0)])
def test_a_jump_pressed_just_past_an_edge_happens_and_never_twice(late, jumps, hz):
    player, heard = make_character(-2), []
    player.signals.on_jump.connect(lambda: heard.append("jump"))
    world = course(player, block((-9, 0), (-1, 0)), hz=hz)
    player.set_intent(1, 0)
    while player.is_grounded:
        world.step_once()
    assert 0 < player.position.x <= 4 / hz + 1e-6
    run(world, late)
    player.jump()
    for _ in steps(world, 1):
        player.jump()
    assert len(heard) == jumps


@RATES
@MAKES
def test_a_ceiling_ends_a_jump_at_once(make, hz):
    player = make_character()
    world = course(player, ground(), block((-5, 5), (2.3, 3)), make=make, hz=hz)
    player.jump()
    feet, _ = trail(world, player, 0.5)
    assert feet[:, 1].max() == pytest.approx(0.5, abs=0.001)
    assert player.is_grounded


@RATES
def test_a_jump_while_sprinting_uphill_leaves_the_ground(hz):
    player = make_character(-1)
    world = course(player, ground(), ramp(30, 40), hz=hz)
    player.set_intent(1, 0, sprint=True)
    run(world, 0.5)
    player.jump()
    world.step_once()
    assert not player.is_grounded
    run(world, 1)
    assert player.is_grounded
    assert player.velocity == pytest.approx((7, 0, 0))


@MAKES
def test_it_crouches_into_a_tunnel_and_stands_only_once_it_is_out(make):
    player = make_character(-1)
    capsule = player.collider
    world = course(player, ground(), block((0, 3), (1.25, 3)), make=make)
    player.set_intent(1, 0)
    run(world, 1)
    assert player.position.x == pytest.approx(-0.3, abs=0.001)
    player.crouch()
    assert (player.current_height, player.feet.y) == pytest.approx((1.2, SKIN))
    assert player.interpolated(0).y == pytest.approx(player.position.y)
    run(world, 1)
    assert player.velocity.x == pytest.approx(2)
    player.crouch(False)
    for _ in steps(world, 2):
        assert player.is_grounded
        assert player.feet.y == pytest.approx(SKIN)
        if not 3.28 < player.position.x < 3.35:
            assert player.is_crouching == (player.position.x < 3.3)
    assert (player.current_height, player.velocity.x) == pytest.approx((1.8, 4))
    assert player.collider is capsule is player.body.collider


def test_its_size_changes_about_its_feet_and_a_bad_one_changes_nothing():
    player = make_character()
    world = course(player, ground())
    player.height, player.radius = 2.4, 0.7
    player.crouch()
    assert player.current_height == 1.4
    player.crouch(False)
    with pytest.raises(InvalidValueError, match="twice its radius"):
        player.radius = 1.3
    assert trail(world, player, 0.1)[1]
    assert (player.radius, player.position.y) == pytest.approx((0.7, 1.2), abs=0.001)


@pytest.mark.parametrize("frame", [1 / 60, 1 / 144, 1 / 37])
@pytest.mark.parametrize("adds_body", [False, True])
def test_calling_update_each_frame_never_doubles_the_easing(adds_body, frame):
    world, player, heard = World(), make_character(acceleration=2), []
    world.add(ground())
    world.add(player.body if adds_body else player)
    player.signals.on_jump.connect(lambda: heard.append("jump"))
    player.set_intent(1, 0)
    world.step_once()
    for _ in range(round(1 / frame)):
        player.update(frame)
        world.step(frame)
    assert player.velocity.x == pytest.approx(2, abs=0.05)
    player.jump()
    player.update(frame)
    assert (player.velocity.y, heard) == (5, ["jump"])
    run(world, 0.1)
    assert (player.is_grounded, heard) == (False, ["jump"])


def test_teleporting_stops_it_and_hits_nothing_on_the_way():
    player = make_character()
    world = course(player, ground(), block((2, 3), (0, 5)))
    player.set_intent(1, 0)
    run(world, 0.2)
    player.teleport((10, 5, 0))
    assert player.position == player.interpolated(0) == (10, 5, 0)
    assert (player.velocity, player.is_grounded) == ((0, 0, 0), False)
    player.jump()
    run(world, 0.2)
    assert player.velocity.y < 0


def test_it_hears_collisions_and_triggers_once_each_on_both_sides():
    floor, wall = ground(), block((8, 9), (0, 5))
    zone = BoxCollider(1, 9, 1, position=(5, 0, 0), trigger=True)
    flight = stairs()
    player, heard = make_character(-2, 0.2, owner="me"), []
    for side in (floor, wall, zone, flight[0], player):
        for name in ("collision_enter", "collision_exit", "trigger_enter", "trigger_exit"):
            getattr(side.signals, f"on_{name}").connect(
                lambda e, name=name: heard.append((name, e))
            )
    world = course(player, floor, wall, zone, *flight)
    player.set_intent(1, 0)
    run(world, 3.5)

    def of(collider, other):
        return [(n, e) for n, e in heard if (e.collider, e.other) == (collider, other)]

    for other, names in [
        (floor, ["collision_enter", "collision_exit"]),
        (flight[0], ["collision_enter", "collision_exit"]),
        (zone, ["trigger_enter", "trigger_exit"]),
        (wall, ["collision_enter"]),
    ]:
        assert [name for name, _ in of(player.collider, other)] == names
        assert [(name, e.owner) for name, e in of(other, player.collider)] == [
            (n, "me") for n in names
        ]
    assert of(player.collider, floor)[0][1].speed == pytest.approx(math.sqrt(0.4 * G), abs=0.01)
    bump = of(player.collider, wall)[0][1]
    assert (bump.speed, *bump.normal) == pytest.approx((4, -1, 0, 0))
    contacts = player.body.contacts
    assert contacts.keys() == {wall, flight[-1]}
    assert contacts[flight[-1]].impulse == pytest.approx(70 * G / 120)
    assert player.ground_collider is flight[-1]


def test_queries_see_it_unless_it_is_ignored_and_layers_let_it_through():
    player, wall = make_character(collides_with=0, owner="me"), block((1, 2), (0, 3))
    wall.layers = 3
    world = course(player, ground(), wall)
    player.set_intent(1, 0)
    run(world, 1)
    above = player.position + np.array((0, 5, 0))
    assert player.position.x == pytest.approx(3.8)
    assert world.raycast_first(above, (0, -1, 0)).owner == "me"
    assert world.raycast_first(above, (0, -1, 0), ignore=player).point.y == pytest.approx(0)


def test_it_can_be_removed_by_its_own_listener_and_added_elsewhere():
    player = make_character(y=0.5)
    world = course(player, ground())
    player.signals.on_land.connect(lambda _: world.remove(player) if player.world is world else 0)
    run(world, 1)
    assert world.characters == world.bodies == ()
    with pytest.raises(RemovedError):
        player.teleport((0, 0, 0))
    other = World(up="z", floor=-3)
    assert other.add(player) is player
    run(other, 1)
    assert player.is_grounded
    assert player.feet.z == pytest.approx(-3, abs=0.001)


@pytest.mark.parametrize(
    "bad",
    [
        {"radius": 0},
        {"height": 0.5},
        {"speed": -1},
        {"jump_speed": math.nan},
        {"slope_limit": 91},
        {"step_height": -0.1},
        {"push_strength": "strong"},
        {"mass": 0},
        {"position": (0, math.inf, 0)},
    ],
    ids=lambda bad: next(iter(bad)),
)
def test_bad_tuning_is_refused_by_name(bad):
    ((name, value),) = bad.items()
    with pytest.raises(InvalidValueError, match=name):
        CharacterController(**bad)
    player = CharacterController()
    before = getattr(player, name)
    with pytest.raises(InvalidValueError, match=name):
        setattr(player, name, value)
    assert getattr(player, name) == before


def busy_course():
    lift = RigidBody(
        collider=block((-6, -2), (0, 0.1)), kinematic=True, angular_velocity=(0, 0.3, 0)
    )
    boxes = [crate(-1 + i % 2 * 7, 0.5 + i % 2 * 1.8, i - 3.0) for i in range(6)]
    player = make_character(-4, 0.1, push_strength=300, id="player")
    return course(player, ground(), *stairs(), others=[lift, *boxes, make_character(-3, 0.1, 1)])


def play(world, first, last):
    for frame in range(first, last):
        for index, player in enumerate(world.characters):
            if frame % 40 == 0:
                player.set_intent_from_yaw(1, 0, math.sin(frame + index) - 1.5, frame % 80 == 0)
            if frame % 130 == 100:
                player.jump()
            if frame % 170 == 60:
                player.crouch(not player.is_crouching)
        world.step_once()


def test_a_world_with_characters_resumes_bit_for_bit():
    whole = busy_course()
    play(whole, 0, 500)
    world = busy_course()
    for first in range(0, 500, 20):
        play(world, first, first + 20)
        world = world_from_json(world.to_json())
    assert world.state_hash() == whole.state_hash()
    assert world.to_json(solver_state=False) == whole.to_json(solver_state=False)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"body": "nobody"}, "no body has the id"),
        ({"body": "body-1"}, "must be a capsule"),
        ({"speed": -1}, "speed"),
        ({"intent": [1]}, "two numbers"),
    ],
)
def test_a_bad_saved_character_is_reported_with_its_place(change, cause):
    record = busy_course().to_json()
    record["bodies"][0]["id"] = "body-1"
    record["characters"][1] |= change
    with pytest.raises(InvalidWorldError, match=rf"characters\[1\].*{cause}"):
        world_from_json(record)


def test_a_trigger_on_its_body_does_not_let_it_stand_up_under_a_ceiling():
    player = make_character()
    player.body.add_collider(BoxCollider(0.2, 0.2, 0.2, trigger=True))
    player.crouch()
    course(player, ground(), block((-5, 5), (1.7, 3)))
    player.crouch(False)
    assert player.is_crouching
