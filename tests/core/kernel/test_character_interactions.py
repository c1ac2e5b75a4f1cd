"""Characters among platforms, dynamic bodies and each other."""

import numpy as np
import pytest

from velora_core import (
    BoxCollider,
    RigidBody,
    contact,
)

from ..support.obstacle_course import (
    MAKES,
    RATES,
    SKIN,
    block,
    course,
    ground,
    made_of,
    make_character,
    trail,
)
from ..support.scenes import G, ball, crate, run, steps, tilt_degrees, world_with


@RATES
@MAKES
@pytest.mark.parametrize("speed", [1, 30])
def test_a_moving_wall_pushes_it_along(speed, make, hz):
    sheet = made_of(make, [block((-1.02, -1), (0, 3))])
    wall = RigidBody(collider=sheet, kinematic=True, velocity=(speed, 0, 0))
    player = make_character()
    world = course(player, ground(), others=[wall], hz=hz)
    assert trail(world, player, 1.5)[1]
    assert player.position.x == pytest.approx(wall.position.x - 0.7, abs=0.001)


@MAKES
@pytest.mark.parametrize("direction", [(1, 0, 0), (0, -1, 0)])
def test_a_crusher_never_puts_it_through_scenery(direction, make):
    shape = BoxCollider(2, 2, 4, position=np.array((0, 1, 0)) - np.multiply(direction, 2.5))
    player = make_character()
    crusher = RigidBody(collider=shape, kinematic=True, velocity=direction)
    thin = block((-9, 9), (-0.01, 0)), block((0.5, 0.51), (0, 9))
    world = course(player, *thin, make=make, others=[crusher])
    feet, _ = trail(world, player, 7)
    assert feet[:, 0].max() < 0.2
    assert feet[:, 1].min() > 0


@RATES
def test_it_jumps_and_lands_on_one_spot_of_a_moving_platform(hz):
    platform = RigidBody(collider=block((-1, 1), (-1, 0)), kinematic=True, velocity=(3, 1, 0))
    player, landings = make_character(), []
    world = course(player, others=[platform], hz=hz)
    run(world, 0.5)
    player.signals.on_land.connect(landings.append)
    start = platform.point_to_local(player.feet)
    player.jump()
    run(world, 0.5)
    assert player.standing_on is None
    run(world, 1)
    assert platform.point_to_local(player.feet) == pytest.approx(start, abs=0.001)
    assert landings == [pytest.approx(5, abs=G / hz)]


def test_a_wall_scrapes_it_off_a_platform_and_a_removed_floor_drops_it():
    platform = RigidBody(collider=block((-1, 1), (-1, 0)), kinematic=True)
    player, below = make_character(), block((-9, 9), (-3, -2))
    world = course(player, block((2, 2.01), (-3, 3)), below, others=[platform])
    for time in steps(world, 3):
        platform.move_to((2 * time, 0, 0))
    assert player.feet == pytest.approx((1.7, -2, 0), abs=0.01)
    world.remove(below)
    assert player.ground_collider is None
    run(world, 0.1)
    assert player.velocity.y == pytest.approx(-0.1 * G, abs=0.1)


@RATES
@pytest.mark.parametrize("mass", [1, 30, 1000])
@pytest.mark.parametrize("size", [0.25, 1])
def test_it_shoves_a_crate_of_any_mass_and_does_not_climb_it(size, mass, hz):
    box = RigidBody(position=(1, size / 2, 0), collider=BoxCollider(size, size, size), mass=mass)
    player = make_character()
    world = course(player, ground(), others=[box], hz=hz)
    run(world, 1)
    assert box.is_sleeping
    player.set_intent(0.5, 0)
    run(world, 1)
    feet, grounded = trail(world, player, 1)
    assert grounded
    assert feet[:, 1].max() < 0.001
    assert box.velocity.x == pytest.approx(2, abs=G / hz)
    assert feet[-1, 0] > 3.6
    assert tilt_degrees(box) < 1
    assert contact(player.collider, box.collider, margin=0.05).depth < 0.001


@RATES
def test_a_crate_against_a_wall_stops_it_and_is_not_crushed(hz):
    box, player, heard = crate(1), make_character(), []
    world = course(player, ground(), block((3, 3.02), (0, 3)), others=[box], hz=hz)
    box.signals.on_collision_enter.connect(lambda event: heard.append(event.other))
    player.set_intent(1, 0)
    run(world, 4)
    assert box.position == pytest.approx((2.5, 0.5, 0), abs=0.005)
    assert player.position.x == pytest.approx(1.7, abs=0.005)
    assert heard.count(player.collider) == 1


@RATES
@pytest.mark.parametrize("mass", [10, 30])
def test_its_strength_limits_what_it_can_push(mass, hz):
    box, player = crate(0.8 + SKIN, mass=mass), make_character(push_strength=100)
    world = course(player, ground(), others=[box], hz=hz)
    player.set_intent(1, 0)
    run(world, 0.5)
    assert box.velocity.x == pytest.approx(max(0, 100 / mass - 0.5 * G) * 0.5, abs=0.1)


def test_it_does_not_push_through_a_thin_wall():
    box = RigidBody(position=(0.52, 0.5, 0), collider=BoxCollider(1, 1, 1))
    player = make_character(-1)
    world = course(player, ground(), block((0, 0.01), (0, 3)), others=[box], hz=30)
    player.set_intent(1, 0, sprint=True)
    run(world, 2)
    assert box.position.x == pytest.approx(0.52, abs=1e-4)


@pytest.mark.parametrize("start", [-3, -3.05, -3.1, -3.15])
@pytest.mark.parametrize("mass", [0.1, 500])
def test_a_thrown_ball_is_heard_once_and_bounces_off_it_if_it_is_light(mass, start):
    thrown = ball(
        start, 1.2, radius=0.2, mass=mass, velocity=(20, 0, 0), restitution=0.5, use_gravity=False
    )
    player, heard = make_character(), []
    player.signals.on_collision_enter.connect(heard.append)
    world = course(player, ground(), others=[thrown])
    run(world, 0.15)
    assert [e.speed for e in heard if e.other_body is thrown] == [pytest.approx(20, rel=0.002)]
    if mass < 1:
        assert thrown.velocity.x == pytest.approx(-10, abs=0.1)
    assert (player.position.x > 0.2) == (mass > 1)


def test_what_lies_on_its_head_falls_when_it_walks_away():
    hat = RigidBody(position=(0, 1.86, 0), collider=BoxCollider(0.3, 0.1, 0.3), lock_rotation=True)
    player = make_character()
    world = course(player, ground(), others=[hat])
    run(world, 2)
    assert hat.is_sleeping
    player.set_intent(1, 0)
    run(world, 2)
    assert hat.position.y == pytest.approx(0.05, abs=0.001)


@RATES
def test_its_weight_bears_on_the_crate_that_it_stands_on(hz):
    box, player, floor = crate(), make_character(y=1.2), ground()
    world = course(player, floor, others=[box], hz=hz)
    run(world, 1)
    feet, grounded = trail(world, player, 2)
    assert grounded
    assert feet == pytest.approx(np.tile((0, 1, 0), (len(feet), 1)), abs=0.001)
    assert player.standing_on is box
    assert box.contacts[floor].impulse * hz == pytest.approx(80 * G, rel=0.01)


@RATES
def test_a_plank_under_it_falls_at_g_and_a_loose_lift_raises_it(hz):
    for thrust, acceleration in ((0, -G), (170 * (G + 1), 1)):
        plank = RigidBody(position=(0, -0.05, 0), collider=BoxCollider(3, 0.1, 3), mass=100)
        player = make_character(y=-0.001)
        world = world_with(plank, player, hz=hz)
        plank.use_gravity = False
        world.step_once()
        plank.use_gravity = True
        speeds = []
        for _ in range(hz):
            plank.apply_force((0, thrust, 0))
            world.step_once()
            speeds.append(plank.velocity.y)
            assert player.standing_on is plank
        assert (speeds[-1] - speeds[-11]) * hz / 10 == pytest.approx(acceleration, abs=0.01)


@RATES
def test_two_walkers_block_each_other_and_slide_past(hz):
    a, b = make_character(-1), make_character(1)
    world = course(a, ground(), others=[b], hz=hz)
    a.set_intent(1, 0)
    run(world, 1)
    assert (a.position.x, b.position.x) == pytest.approx((0.4, 1), abs=0.001)
    a.set_intent(1, 0.2)
    b.set_intent(-1, 0)
    for _ in steps(world, 2):
        assert a.position.distance_to(b.position) > 0.6
        assert a.feet.y < 0.001
    assert a.position.x > 3 > 0 > b.position.x


def test_walkers_in_one_spot_part():
    crowd = [make_character(), make_character(), make_character(0.05)]
    world = course(crowd[0], ground(), others=crowd[1:])
    run(world, 4)
    for index, one in enumerate(crowd):
        assert one.feet.y == pytest.approx(0, abs=0.001)
        assert one.position.distance_to(crowd[index - 1].position) > 0.599


def test_a_dynamic_body_also_names_what_it_stands_on():
    platform, box = RigidBody(collider=block((-2, 2), (-1, 0)), kinematic=True), crate()
    run(world_with(platform, box), 0.2)
    assert (box.standing_on, box.ground_collider) == (platform, platform.collider)


@RATES
@pytest.mark.parametrize("radius", [0.01, 0.05, 0.1])
@pytest.mark.parametrize("effort", [0.25, 1])
def test_a_marble_is_kicked_or_trodden_on_and_never_carries_it(effort, radius, hz):
    player = make_character(-1)
    world = course(player, ground(), others=[ball(y=radius, radius=radius, mass=0.05)], hz=hz)
    player.set_intent(effort, 0)
    feet, grounded = trail(world, player, 2)
    assert grounded
    assert feet[-1, 0] == pytest.approx(8 * effort - 1, abs=0.4)


@RATES
def test_leaning_on_its_cargo_does_not_drive_a_cart(hz):
    cart = RigidBody(collider=[block((-2, 2), (0, 0.2)), block((1.9, 2), (0.2, 1.2))], mass=50)
    player = make_character(0, 0.2)
    world = course(player, ground(), others=[cart, crate(1.4, 0.7, mass=5)], hz=hz)
    player.set_intent(1, 0)
    run(world, 3)
    assert abs(cart.position.x) < 0.1


@RATES
def test_a_light_crate_passes_the_shove_on_to_a_heavy_one(hz):
    light, heavy, player = crate(1, mass=1), crate(2.5, mass=100), make_character()
    world = course(player, ground(), others=[light, heavy], hz=hz)
    player.set_intent(0.5, 0)
    run(world, 3)
    assert heavy.velocity.x == pytest.approx(2, abs=G / hz)
    assert light.position == pytest.approx((heavy.position.x - 1, 0.5, 0), abs=0.02)


@pytest.mark.parametrize("fps", [50, 60, 144])
@pytest.mark.parametrize("delay", range(5))
def test_a_jump_from_a_platform_that_is_aimed_each_frame_lands_where_it_began(delay, fps):
    platform = RigidBody(collider=block((-3, 3), (-1, 0)), kinematic=True)
    player = make_character()
    world = course(player, others=[platform])
    for frame in range(2 * fps):
        if frame == fps // 2 + delay:
            player.jump()
        platform.move_to((3 * (frame + 1) / fps, 0, 0))
        world.step(1 / fps)
    assert player.position.x == pytest.approx(platform.position.x, abs=0.04)


def test_a_platform_that_is_aimed_by_a_behaviour_moves_evenly():
    speeds = []

    class Shuttle:
        def fixed_update(self, body, dt, world):
            speeds.append(body.velocity.x)
            body.move_to((3 * (world.time + dt), 0, 0))

    world = world_with()
    world.add(RigidBody(kinematic=True)).add_behavior(Shuttle())
    for _ in range(20):
        world.step(1 / 50)
    assert speeds[1:] == pytest.approx([3] * 47)


@RATES
def test_riders_keep_their_distance_on_a_fast_platform(hz):
    platform = RigidBody(collider=block((-3, 3), (-1, 0)), kinematic=True)
    rear, front = make_character(), make_character(0.61)
    world = course(front, others=[platform, rear], hz=hz)
    platform.velocity = (5, 0, 0)
    run(world, 1)
    assert (rear.position.x, front.position.x) == pytest.approx((5, 5.61), abs=1e-6)


def test_it_carries_another_on_its_head_and_stands_up_under_a_light_thing():
    above, below = make_character(0.05, 1.85), make_character()
    world = course(below, ground(), others=[above])
    run(world, 0.5)
    below.set_intent(1, 0)
    run(world, 1)
    assert (below.position.x, above.position.x) == pytest.approx((3.8, 3.85), abs=0.001)
    world.remove(above)
    below.set_intent(0, 0)
    below.crouch()
    run(world, 0.5)
    world.add(
        RigidBody(
            position=below.feet + np.array((0, 1.25, 0)), collider=BoxCollider(0.1, 0.02, 0.1)
        )
    )
    run(world, 0.5)
    below.crouch(False)
    assert not below.is_crouching


@RATES
@pytest.mark.parametrize("velocity", [(3, 0, 0), (0, -3, 0), (0, 3, 0)])
@pytest.mark.parametrize("height", [-0.02, 0, 0.05])
def test_put_down_on_a_moving_platform_it_goes_with_it_at_once(height, velocity, hz):
    platform = RigidBody(collider=block((-1, 1), (-1, 0)), kinematic=True, velocity=velocity)
    player = make_character(y=height)
    assert trail(world_with(platform, player, hz=hz), player, 1)[1]
    assert platform.point_to_local(player.feet) == pytest.approx((0, SKIN, 0), abs=1e-6)


@pytest.mark.parametrize("overlap", [0.003, 0.005, 0.006])
def test_a_glancing_shove_hides_no_other_mover_from_queries(overlap):
    wall = RigidBody(collider=block((-1, -0.55 + overlap), (0, 3)), kinematic=True)
    lift = RigidBody(collider=block((-1, 1), (-2, -1.9), (-1, 1)), kinematic=True)
    world = course(make_character(), block((-9, 9), (-0.1, 0)), others=[wall, lift])
    wall.velocity, lift.velocity = (30, 0, 0), (0.01, 0, 0)
    world.step_once()
    assert world.overlap_sphere((0, -1.95, 0), 0.01) == [lift.collider]
