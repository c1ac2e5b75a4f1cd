"""Gravity, the floor, locks, rolling, and colliders that come and go."""

import math

import numpy as np
import pytest

from velora_core import (
    BoxCollider,
    InvalidMeshError,
    InvalidValueError,
    InvalidWorldError,
    MassProperties,
    PlaneCollider,
    Quat,
    RigidBody,
    SphereCollider,
    World,
    world_from_json,
)

from ..support.scenes import (
    FLOORS,
    SHAPES,
    G,
    any_rotation,
    ball,
    box_mesh,
    crate,
    energy,
    floor,
    lowest,
    path,
    run,
    shape,
    steps,
    world_with,
)


@pytest.mark.parametrize(
    ("options", "pull"),
    [
        ({"gravity": 1.62}, (0, -1.62, 0)),
        ({"gravity": (3, 0, 4)}, (3, 0, 4)),
        ({"gravity": 2, "gravity_scale": -0.5}, (0, 1, 0)),
        ({"gravity_scale": 2}, (0, -2 * G, 0)),
        ({"use_gravity": False}, (0, 0, 0)),
        ({"use_gravity": False, "gravity": 5}, (0, 0, 0)),
    ],
)
def test_a_body_falls_by_its_own_gravity(options, pull):
    body = ball(y=0, **options)
    run(world_with(body), 2)
    assert body.position == pytest.approx(2 * np.array(pull))


def test_a_strength_of_gravity_acts_against_up():
    body = ball(y=0, gravity=2)
    run(world_with(body, up="z"), 1)
    assert body.velocity == pytest.approx((0, 0, -2))


def test_a_stack_under_its_own_gravity_stands_as_under_the_worlds():
    def top(world_gravity, **options):
        crates = [crate(y=0.5 + i, can_sleep=False, **options) for i in range(8)]
        run(world_with(floor(), *crates, gravity=world_gravity), 1)
        return crates[-1].position

    assert top(0, gravity=G) == top(G)


def test_a_sleeper_wakes_when_its_gravity_changes():
    body = crate()
    world = world_with(floor(), body)
    run(world, 1)
    body.gravity = -1
    run(world, 1)
    assert body.velocity.y == pytest.approx(1, abs=0.02)
    assert not body.is_grounded


@pytest.mark.parametrize("name", SHAPES)
def test_the_floor_stops_a_fall_with_no_bounce_or_friction(name):
    turn = any_rotation(np.random.default_rng(3))
    body = RigidBody(position=(0, 3, 0), rotation=turn, collider=shape(name), restitution=1)
    body.velocity = (2, 0, 0)
    world = world_with(body, floor=-1)
    assert all(lowest(body) > -1 - 1e-9 for _ in steps(world, 2))
    assert lowest(body) == pytest.approx(-1)
    assert body.velocity == pytest.approx((2, 0, 0))
    assert body.angular_velocity == (0, 0, 0)
    assert body.is_grounded


def test_a_bodys_floor_wins_and_it_sleeps_there_until_the_floor_goes():
    own, bare = ball(y=5, floor=2), RigidBody(position=(3, 5, 0))
    world = world_with(own, bare, floor=0)
    run(world, 3)
    assert (own.position.y, bare.position.y) == pytest.approx((2.5, 0))
    assert all(body.is_sleeping and body.is_grounded for body in (own, bare))
    assert all(body.is_grounded for body in world_from_json(world.to_json()).bodies)
    world.floor = None
    run(world, 1)
    assert (own.position.y, bare.position.y) == pytest.approx((2.5, -G / 2))


@pytest.mark.parametrize("kind", FLOORS)
def test_a_real_floor_at_the_same_height_still_gives_friction_and_bounce(kind):
    def outcome(net):
        bodies = crate(velocity=(4, 0, 0)), ball(0, 3, 5, restitution=0.7)
        world = world_with(floor(kind), *bodies, floor=net)
        run(world, 2)
        return world.poses()

    assert outcome(0) == pytest.approx(outcome(None), abs=1e-9)


@pytest.mark.parametrize("load", [10, 1000])
def test_a_stack_stands_on_the_floor(load):
    crates = [crate(y=0.5), crate(y=1.5), crate(y=2.5, mass=load)]
    world = world_with(*crates, floor=0)
    run(world, 4)
    assert world.poses()[:, 1] == pytest.approx([0.5, 1.5, 2.5], abs=0.005)
    assert crates[-1].is_sleeping


def test_speed_clamps():
    body = ball(velocity=(3, -12, 4))
    body.clamp_speed(20)
    assert body.velocity == (3, -12, 4)
    body.clamp_horizontal_speed(2.5)
    assert body.velocity == pytest.approx((1.5, -12, 2))
    body.velocity = (3, -12, 4)
    body.clamp_speed(6.5)
    assert body.velocity == pytest.approx((1.5, -6, 2))
    World(up="z").add(body).clamp_horizontal_speed(0)
    assert body.velocity == pytest.approx((0, 0, 2))


@pytest.mark.parametrize("kind", FLOORS)
@pytest.mark.parametrize(
    ("degrees", "limit", "grounded"),
    [(0, 60, True), (60, 60, True), (62, 60, False), (30, 25, False)],
)
def test_ground_is_what_is_within_the_slope_limit(kind, degrees, limit, grounded):
    tilt = Quat.from_axis_angle((0, 0, 1), -math.radians(degrees))
    body = crate(*tilt.rotate((0, 0.5, 0)), rotation=tilt, slope_limit=limit)
    run(world_with(floor(kind, math.radians(degrees)), body), 0.2)
    assert body.is_grounded is grounded


def test_a_body_is_grounded_from_landing_until_it_jumps():
    low, high = crate(), crate(y=2)
    world = world_with(floor(), low, high)
    landed = next(time for time in steps(world, 1) if high.is_grounded)
    assert landed == pytest.approx(math.sqrt(1 / G), abs=world.fixed_step)
    run(world, 2)
    assert high.is_sleeping
    assert high.is_grounded
    high.velocity = (0, 3, 0)
    world.step_once()
    assert (low.is_grounded, high.is_grounded) == (True, False)


@pytest.mark.parametrize("friction", [0, 0.5])
def test_a_ball_that_rolls_spins_to_match_the_ground_and_keeps_its_speed(friction):
    belt = RigidBody(collider=floor(friction=friction), kinematic=True, velocity=(0, 0, 1))
    body = ball(velocity=(3, 0, 0), rolls=True, rolling_resistance=0)
    run(world_with(belt, body), 1)
    assert body.velocity == pytest.approx((3, 0, 0), abs=0.01)
    assert body.angular_velocity == pytest.approx((-2, 0, -6), abs=0.02)


def test_frames_and_point_velocity():
    quarter = Quat.from_axis_angle((0, 1, 0), math.pi / 2)
    body = RigidBody(
        position=(1, 2, 3),
        rotation=quarter,
        velocity=(0, 5, 0),
        angular_velocity=(0, 2, 0),
        collider=SphereCollider(position=(1, 0, 0)),
    )
    assert body.point_to_world((2, 0, 0)) == pytest.approx((1, 2, 1))
    assert body.point_to_local((1, 2, 1)) == pytest.approx((2, 0, 0))
    assert body.vector_to_world((2, 0, 0)) == pytest.approx((0, 0, -2))
    assert body.vector_to_local((0, 0, -2)) == pytest.approx((2, 0, 0))
    assert body.point_velocity((1, 2, 1)) == pytest.approx((-2, 5, 0))


def test_locks_drop_velocity_and_loads_on_their_axes():
    body = crate(velocity=(1, 2, 3), lock_position="y", lock_rotation=(True, False, True))
    assert (body.velocity, body.lock_rotation) == ((1, 0, 3), "xz")
    body.apply_impulse((10, 10, 0))
    body.apply_angular_impulse((5, 5, 5))
    run(world_with(body), 1)
    assert body.position == pytest.approx((2, 0.5, 3))
    assert body.angular_velocity == pytest.approx((0, 3, 0))


def test_a_tilted_body_on_one_axis_turns_by_its_moment_about_that_axis():
    tilt = Quat.from_axis_angle((1, 0, 1), 0.7)
    body = RigidBody(collider=BoxCollider(0.2, 3, 1), mass=6, rotation=tilt, lock_rotation="xz")
    axis = np.array(tilt.inverse().rotate((0, 1, 0)))
    moment = axis @ np.array(body.mass_properties.inertia) @ axis
    body.apply_angular_impulse((1, 2, 3))
    run(world_with(body, gravity=0), 1)
    assert body.angular_velocity == pytest.approx((0, 2 / moment, 0))
    assert body.rotation.angle_to(Quat.from_axis_angle((0, 1, 0), 2 / moment) * tilt) < 1e-9


def test_a_ball_that_cannot_turn_slides_like_a_crate():
    body = ball(velocity=(4, 0, 0), lock_rotation=True)
    run(world_with(floor(), body), 2)
    assert body.position.x == pytest.approx(16 / (2 * 0.5 * G), rel=0.01)
    assert body.rotation == (0, 0, 0, 1)


def test_a_bead_on_a_wire_takes_an_oblique_blow():
    """Along the normal n, the bead yields by nx^2 / m, and the free ball by 1 / m."""
    normal = np.array([0.6, 0.8, 0])
    bead = ball(0, 0, lock_position="yz", friction=0, restitution=1, rolling_resistance=0)
    free = ball(*(-1.01 * normal), velocity=2 * normal, rolling_resistance=0)
    run(world_with(bead, free, gravity=0), 0.2)
    impulse = 2 * 2 / (1 + 0.36)
    assert bead.velocity == pytest.approx((0.6 * impulse, 0, 0), rel=1e-3)
    assert free.velocity == pytest.approx((2 - impulse) * normal, rel=1e-3)


def test_a_shelf_locked_in_the_air_carries_a_heavy_load():
    shelf, load = crate(mass=1, lock_position="y", lock_rotation=True), crate(0.2, 1.5, mass=1e5)
    run(world_with(shelf, load), 2)
    assert shelf.position.y == 0.5
    assert load.position.y == pytest.approx(1.5, abs=2e-4)


@pytest.mark.parametrize("mover", [ball, crate])
@pytest.mark.parametrize("turning", ["", "xz", "xyz"])
def test_a_body_locked_a_little_into_the_floor_is_not_jammed(mover, turning):
    body = mover(y=0.499, velocity=(2, 0, 0), lock_position="y", lock_rotation=turning)
    run(world_with(floor(), body), 1)
    assert body.position == pytest.approx((2, 0.499, 0), abs=0.01)


def test_a_turnstile_is_stopped_by_a_post():
    arm = RigidBody(collider=BoxCollider(4, 0.2, 0.2), lock_position=True, lock_rotation="xz")
    arm.angular_velocity = (0, 2, 0)
    run(world_with(arm, BoxCollider(1, 1, 1, position=(0.6, 0, -1.5))), 2)
    assert arm.position == (0, 0, 0)
    assert 0.5 < arm.rotation.to_axis_angle()[1] < math.atan2(1, 1.1)


def test_a_flat_pile_stays_in_its_plane_and_gains_no_energy():
    rng = np.random.default_rng(2)
    bodies = [
        RigidBody(
            position=(rng.uniform(-0.3, 0.3), 1 + 1.2 * i, 0),
            rotation=any_rotation(rng),
            collider=shape(SHAPES[i % len(SHAPES)], seed=i),
            lock_position="z",
            lock_rotation="xy",
        )
        for i in range(16)
    ]
    facts = [(body.center_of_mass.z, body.vector_to_local((0, 0, 1))) for body in bodies]
    world = world_with(floor(), *bodies)
    before = energy(world)
    assert all(energy(world) < before + 1 for _ in steps(world, 4))
    for body, (z, axis) in zip(bodies, facts, strict=True):
        assert body.center_of_mass.z == pytest.approx(z, abs=1e-9)
        assert body.vector_to_local((0, 0, 1)) == pytest.approx(axis, abs=1e-9)
        assert lowest(body) > -0.003


def test_a_collider_added_later_weighs_and_collides():
    body = RigidBody(position=(0, 2, 0), collider=BoxCollider(1, 1, 1))
    world = world_with(floor(), body)
    run(world, 2)
    foot = body.add_collider(BoxCollider(1, 1, 1, position=(0, -1, 0)))
    body.position = (0, 1.6, 0)
    run(world, 2)
    assert (body.mass, foot.body, foot in world.colliders) == (2000, body, True)
    assert body.position.y == pytest.approx(1.5, abs=1e-3)
    assert body.is_sleeping
    body.remove_collider(foot)
    run(world, 2)
    assert (body.mass, foot.body, foot in world.colliders) == (1000, None, False)
    assert body.position.y == pytest.approx(0.5, abs=1e-3)
    world.add(foot)


def test_a_refused_collider_changes_nothing():
    body = crate(id="crate")
    world = world_with(body)
    before = world.to_json()
    with pytest.raises(InvalidValueError, match="no inside"):
        body.add_collider(PlaneCollider())
    with pytest.raises(InvalidWorldError, match="already in use"):
        body.add_collider(BoxCollider(id="crate"))
    with pytest.raises(InvalidValueError, match="already belongs"):
        body.add_collider(body.collider)
    with pytest.raises(InvalidValueError, match="not a collider of"):
        body.remove_collider(BoxCollider())
    assert world.to_json() == before


@pytest.mark.parametrize(
    "take_away",
    [
        lambda world, shelf, body: shelf.remove_collider(shelf.collider),
        lambda world, shelf, body: setattr(shelf.collider, "enabled", False),
        lambda world, shelf, body: setattr(shelf.collider, "trigger", True),
        lambda world, shelf, body: setattr(shelf.collider, "collides_with", 7),
        lambda world, shelf, body: shelf.collider.set_position((50, 0, 0)),
        lambda world, shelf, body: world.set_collisions_between(shelf, body, False),
    ],
)
def test_a_sleeping_stack_falls_when_its_support_goes(take_away):
    shelf, low, high = RigidBody(collider=floor(), static=True), crate(), crate(y=1.5)
    world = world_with(shelf, low, high)
    run(world, 1)
    assert high.is_sleeping
    take_away(world, shelf, low)
    run(world, 0.4)
    assert high.position.y == pytest.approx(1.5 - G * 0.08, abs=0.02)


def test_a_sleeper_slides_once_its_slope_turns_to_ice():
    slope, tilt = floor(slope=0.3), Quat.from_axis_angle((0, 0, 1), -0.3)
    body = crate(*tilt.rotate((0, 0.5, 0)), rotation=tilt)
    world = world_with(slope, body)
    run(world, 1)
    slope.friction = 0
    assert body.is_grounded
    run(world, 1)
    assert body.velocity.length() == pytest.approx(G * math.sin(0.3), rel=1e-3)


def test_friction_set_at_every_step_does_not_shake_a_stack():
    ground, crates = floor(), [crate(y=0.5 + i, can_sleep=False) for i in range(6)]
    world = world_with(ground, *crates)
    run(world, 1)
    top = crates[-1].position
    for time in steps(world, 1):
        ground.friction = crates[2].friction = 0.3 + 0.1 * time
        assert (crates[-1].position - top).length() < 1e-5


def test_two_bodies_pass_through_each_other_until_allowed_to_collide():
    ground, ghost, other = floor(), ball(velocity=(3, 0, 0), friction=0), crate(2)
    world = world_with(ground, ghost, other)
    world.set_collisions_between(ghost, other, False)
    loaded = world_from_json(world.to_json())
    for each in (world, loaded):
        run(each, 1.5)
    assert loaded.state_hash() == world.state_hash()
    assert ghost.position.x > 4
    assert not world.collisions_between(other, ghost)
    world.set_collisions_between(other, ghost, True)
    ghost.velocity = (-3, 0, 0)
    assert path(world, ghost, 1.5)[:, 0].min() > 2.5


def test_a_removed_body_leaves_no_exclusion_to_the_next():
    ground, first = floor(), ball()
    world = world_with(ground, first)
    world.set_collisions_between(first, ground, False)
    world.remove(first)
    second = world.add(ball())
    run(world, 0.5)
    assert second.position.y == pytest.approx(0.5, abs=1e-3)
    assert world.to_json()["no_collisions"] == []


def test_a_body_from_a_mesh_weighs_its_inside_and_collides_as_the_shorthand():
    corners, triangles = box_mesh(2, 4, 6)
    body = RigidBody.from_mesh(corners + 1, triangles, collider="sphere", density=2)
    assert body.mass_properties == MassProperties.from_mesh(corners + 1, triangles, density=2)
    assert (body.mass, body.collider.radius) == pytest.approx((96, math.sqrt(14)))
    body.density = 3
    assert body.mass == pytest.approx(144)


def test_a_body_from_an_open_mesh_weighs_its_colliders():
    corners, triangles = box_mesh(2, 4, 6)
    assert RigidBody.from_mesh(corners, triangles[2:], density=2).mass == pytest.approx(96)
    with pytest.raises(InvalidMeshError, match="4 boundary edges"):
        RigidBody.from_mesh(corners, triangles[2:], collider=None)
    with pytest.raises(InvalidMeshError, match="needs a mesh"):
        RigidBody(collider="box")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("gravity", math.nan),
        ("gravity", "down"),
        ("use_gravity", "no"),
        ("floor", math.inf),
        ("slope_limit", 91),
        ("rolls", None),
        ("lock_position", "w"),
        ("lock_rotation", (True, False)),
    ],
)
def test_bad_options_are_refused(name, value):
    with pytest.raises(InvalidValueError, match=name):
        RigidBody(**{name: value})
