"""Bodies that stand, among edges, kerbs, creases and overlaps."""

import math

import numpy as np
import pytest

from velora_core import (
    BoxCollider,
    CapsuleCollider,
    ConvexCollider,
    CylinderCollider,
    HeightfieldCollider,
    InvalidValueError,
    MeshCollider,
    PlaneCollider,
    Quat,
    RigidBody,
    SphereCollider,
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
    ramp,
    stairs,
    trail,
)
from ..support.scenes import FLOORS, G, floor, grid, run, steps, world_with


def turned(box, degrees, axis=(0, 1, 0)):
    """About the origin."""
    turn = Quat.from_axis_angle(axis, math.radians(degrees))
    return box.copy(position=turn.rotate(box.position), rotation=turn * box.rotation)


@RATES
@MAKES
@pytest.mark.parametrize(("overhang", "stays"), [(-0.01, True), (0.03, False)])
def test_with_its_centre_past_an_edge_it_slides_off(overhang, stays, make, hz):
    player = make_character(overhang)
    world = course(player, block((-9, 0), (-5, 0)), make=make, hz=hz)
    run(world, 0.1)
    assert player.ground_state == ("ground" if stays else "unsupported")
    run(world, 1.5)
    assert (player.feet.y > 0) if stays else (player.feet.y < -1)


@RATES
@MAKES
def test_a_jump_that_catches_the_edge_goes_on_at_full_speed(make, hz):
    player = make_character(-0.22, -0.05)
    player.velocity = (2, -3, 0)
    player.set_intent(0.5, 0)
    world = course(player, block((0, 9), (-5, 0)), make=make, hz=hz)
    feet, _ = trail(world, player, 0.5)
    assert feet[:, 1].max() < 0.001
    assert feet[-1, 0] == pytest.approx(2 * world.time - 0.22, abs=0.001)


@MAKES
def test_a_slope_is_ground_down_to_its_last_inch(make):
    player = make_character(-0.1, 0.5)
    world = course(player, ramp(30), make=make)
    run(world, 1)
    assert player.is_grounded
    assert player.position.x == pytest.approx(-0.1)


@MAKES
def test_it_crosses_a_crack_and_stands_over_it(make):
    player = make_character(-1)
    world = course(player, block((-9, 0), (-5, 0)), block((0.12, 9), (-5, 0)), make=make)
    player.set_intent(0.3, 0)
    assert trail(world, player, 2)[1]
    player.set_intent(0, 0)
    player.teleport((0.04, 0.95, 0))
    run(world, 0.5)
    assert trail(world, player, 1)[1]


@MAKES
@pytest.mark.parametrize(("drop", "snaps"), [(0.29, True), (0.45, False)])
def test_it_follows_the_ground_down_only_within_the_snap_distance(drop, snaps, make):
    player = make_character(-1, drop)
    world = course(player, ground(), block((-9, 0), (0, drop)), make=make)
    player.set_intent(1, 0)
    assert trail(world, player, 1)[1] == snaps
    assert player.feet.y == pytest.approx(SKIN, abs=1e-4)


@RATES
@MAKES
def test_it_stays_on_a_crest_at_a_sprint(make, hz):
    peak = 4 * math.cos(math.radians(40))
    roof = ConvexCollider(
        [(x, y, z) for z in (-5, 5) for x, y in [(0, 0), (peak, 2.5), (2 * peak, 0)]]
    )
    player = make_character(-1)
    hill = roof if make == "boxes" else MeshCollider(*roof.to_geometry())
    world = course(player, ground(), others=[hill], hz=hz)
    player.set_intent(1, 0, sprint=True)
    feet, grounded = trail(world, player, 1.5)
    assert grounded
    assert feet[-1, 0] > 8


KERBS = {
    "log": lambda h: CylinderCollider(h / 2, 9, axis="z", position=(0, h / 2, 0)),
    "sloped": lambda h: ConvexCollider(
        [(x, y, z) for z in (-5, 5) for x, y in [(0, 0), (0.15, h), (1, h), (1.15, 0)]]
    ),
    "rail": lambda h: block((0, 0.01), (0, h)),
    "sheet": lambda h: MeshCollider(
        [(0, 0, -5), (0, h, -5), (0, h, 5), (0, 0, 5)], [0, 1, 2, 0, 2, 3]
    ),
}


@RATES
@pytest.mark.parametrize("kerb", KERBS)
@pytest.mark.parametrize(("height", "passes"), [(0.27, True), (0.4, False)])
def test_the_step_height_holds_for_kerbs_of_any_shape(height, passes, kerb, hz):
    player = make_character(-1)
    world = course(player, ground(), others=[KERBS[kerb](height)], hz=hz)
    player.set_intent(1, 0)
    feet, grounded = trail(world, player, 1)
    assert grounded
    assert (feet[-1, 0] > 2) == passes
    assert passes or feet[:, 1].max() < 0.001


@RATES
@MAKES
@pytest.mark.parametrize("degrees", [45, 75, 85])
def test_a_step_is_climbed_at_a_slant_with_no_boost(degrees, make, hz):
    player = make_character(-0.5)
    world = course(player, ground(), block((0, 9), (0, 0.28), (-50, 50)), make=make, hz=hz)
    player.set_intent(math.cos(math.radians(degrees)), math.sin(math.radians(degrees)))
    feet, grounded = trail(world, player, 2)
    assert grounded
    assert feet[-1, 1] == pytest.approx(0.28, abs=0.001)
    assert math.hypot(feet[-1, 0] + 0.5, feet[-1, 2]) == pytest.approx(7.8, abs=1e-4)


@MAKES
@pytest.mark.parametrize(("headroom", "climbs"), [(1.82, True), (1.75, False)])
def test_a_step_under_a_ceiling_is_climbed_if_it_fits(headroom, climbs, make):
    player = make_character(-1)
    roof = block((-5, 9), (0.2 + headroom, 4))
    world = course(player, ground(), block((0, 9), (0, 0.2)), roof, make=make)
    player.set_intent(1, 0)
    feet, grounded = trail(world, player, 1)
    assert grounded
    assert (feet[-1, 0] > 1) == climbs
    assert feet[:, 1].max() + 1.8 < 0.2 + headroom


@RATES
@MAKES
@pytest.mark.parametrize("degrees", [3, 20, 45, 80])
def test_it_comes_to_rest_in_a_corner_and_can_leave(degrees, make, hz):
    walls = [
        turned(block((-30, 0), (0, 3), z), side * degrees)
        for side, z in ((1, (0, 1)), (-1, (-1, 0)))
    ]
    rest = -0.3 / math.sin(math.radians(degrees))
    player = make_character(rest - 2, z=0.05)
    world = course(player, ground(), *walls, make=make, hz=hz)
    player.set_intent(1, 0)
    run(world, 2)
    feet, grounded = trail(world, player, 0.5)
    assert grounded
    assert np.ptp(feet, axis=0).max() < 2e-4
    assert feet[-1] == pytest.approx((rest, 0, 0), abs=0.01)
    assert player.velocity.length() < 1e-6
    player.set_intent(-1, 0)
    run(world, 0.5)
    assert player.position.x == pytest.approx(rest - 1.8, abs=0.02)


@RATES
@MAKES
def test_a_trough_of_steep_faces_is_ground(make, hz):
    player = make_character(0.2, 2)
    world = course(player, ramp(65), turned(ramp(65), 180), make=make, hz=hz)
    run(world, 1.5)
    assert player.is_grounded
    player.set_intent(0, 1)
    feet, grounded = trail(world, player, 1)
    assert grounded
    assert feet[-1] == pytest.approx((0, 0.3 / math.cos(math.radians(65)) - 0.3, 3.8), abs=0.002)
    player.jump()
    assert trail(world, player, 0.5)[0][-1, 1] > 1.5


@MAKES
def test_a_sloping_ceiling_stops_it_and_does_not_press_it_into_the_floor(make):
    player = make_character(-5)
    world = course(player, ground(), turned(block((-20, 0), (1.5, 2)), -10, (0, 0, 1)), make=make)
    player.set_intent(1, 0, sprint=True)
    feet, grounded = trail(world, player, 2)
    assert grounded
    assert feet[:, 1] == pytest.approx(SKIN, abs=1e-4)
    assert feet[-1, 0] == pytest.approx(
        -(0.3 + 1.5 * (math.cos(a := math.radians(10)) - 1)) / math.sin(a), abs=0.005
    )


@pytest.mark.parametrize("kind", [*FLOORS, "tiles"])
@pytest.mark.parametrize("depth", [0.1, 0.5, 0.9])
def test_sunk_in_the_ground_it_comes_out_on_top(depth, kind):
    player = make_character(0.13, -depth, 0.07)
    tiles = [block((x, x + 1), (-3, 0), (z, z + 1)) for x in range(-3, 3) for z in range(-3, 3)]
    world = course(player, others=tiles if kind == "tiles" else [floor(kind)])
    assert player.velocity.length() < 0.1
    run(world, 0.3)
    assert player.is_grounded
    assert player.feet == pytest.approx((0.13, SKIN, 0.07), abs=0.001)


def test_buried_in_a_heightfield_it_comes_up():
    player = make_character(y=-4)
    world = course(player, others=[HeightfieldCollider(np.zeros((9, 9)), thickness=9)])
    assert trail(world, player, 0.1)[0][-1] == pytest.approx((0, SKIN, 0), abs=1e-4)


@MAKES
@pytest.mark.parametrize("x", [-0.2, 0.005, 0.015, 0.25])
def test_wedged_in_a_thin_wall_it_leaves_by_one_side(x, make):
    player = make_character(x)
    world = course(player, ground(), block((0, 0.02), (0, 3)), make=make)
    run(world, 0.1)
    assert abs(player.position.x - 0.01) == pytest.approx(0.31, abs=0.001)
    assert player.feet.y == pytest.approx(SKIN, abs=1e-4)
    assert player.is_grounded


@MAKES
def test_no_speed_takes_it_through_a_thin_wall_or_floor(make):
    player = make_character(-3, 500, air_control=0)
    thin = block((-9, 9), (-0.01, 0)), block((0, 0.01), (0, 900))
    world = course(player, *thin, make=make, hz=30)
    player.velocity = (1e4, -1e4, 0)
    run(world, 0.2)
    assert player.feet == pytest.approx((-0.3, 0, 0), abs=0.001)


SHAPES = {
    "box": lambda: BoxCollider(0.6, 1, 0.6),
    "sphere": lambda: SphereCollider(0.5),
    "cylinder": lambda: CylinderCollider(0.3, 1),
    "capsule": lambda: CapsuleCollider(0.3, 1),
    "two": lambda: [SphereCollider(0.25, position=(0, y, 0)) for y in (-0.25, 0.25)],
}


@MAKES
@pytest.mark.parametrize("name", SHAPES)
def test_a_plain_body_of_any_shape_stands_steps_and_keeps_its_velocity(name, make):
    body = RigidBody(
        position=(-3, 0.6, 0),
        collider=SHAPES[name](),
        stands=True,
        step_height=0.2,
        velocity=(2, 0, 0),
    )
    tiles = [block((x, x + 1), (-1, 0)) for x in range(-4, 4)]
    world = world_with(
        *made_of(make, [*tiles, block((0, 9), (0, 0.18)), block((3, 4), (0, 3))]), body
    )
    run(world, 2)
    assert body.position == pytest.approx((1, 0.68, 0), abs=0.001)
    run(world, 2)
    assert (body.velocity, body.is_grounded, body.is_sleeping) == ((2, 0, 0), True, False)
    assert 2.4 < body.position.x < 2.76


def test_a_plain_body_takes_forces_and_can_stop_standing():
    body = RigidBody(position=(0, 0.6, 0), collider=SphereCollider(0.5), stands=True, mass=2)
    world = world_with(floor(slope=0.3), body)
    run(world, 1)
    start = body.position
    run(world, 1)
    assert body.position == start
    body.apply_impulse((0, 4, 0))
    run(world, 0.1)
    assert body.velocity.y == pytest.approx(2 - 0.1 * G)
    run(world, 1)
    for _ in steps(world, 0.5):
        body.apply_force((0, 0, 4))
    world.step_once()
    assert body.velocity == pytest.approx((0, 0, 1))
    with pytest.raises(InvalidValueError, match="kinematic"):
        body.move_to((0, 0, 0))
    body.stands = False
    run(world, 1)
    assert body.velocity.x > 1


def test_turning_it_to_face_another_way_keeps_its_footing():
    player = make_character()
    world = course(player, ground())
    player.set_intent(1, 0)
    for time in steps(world, 0.5):
        player.body.rotation = Quat.from_axis_angle((0, 1, 0), time)
        assert player.is_grounded
    assert player.position.x == pytest.approx(1.8)
    assert player.position.x - player.interpolated(0).x == pytest.approx(4 / 120)


def test_a_locked_axis_keeps_it_in_its_plane():
    player = make_character(-2)
    player.body.lock_position = "z"
    world = course(player, ground(), turned(block((0, 1), (0, 3)), 30))
    player.set_intent(1, 1)
    assert abs(trail(world, player, 2)[0][:, 2]).max() < 1e-9


@pytest.mark.parametrize(("size", "place"), [(0.02, 0), (50, 0), (1, 1e5)])
def test_it_walks_hills_at_any_size_and_far_from_the_origin(size, place):
    points, triangles = grid(60, 30, lambda x, z: 0.4 * np.sin(x) * np.cos(z))
    sizes = {"radius": 0.3, "height": 1.8, "speed": 4, "acceleration": 40, "step_height": 0.3}
    player = make_character(
        **{name: value * size for name, value in sizes.items()}, snap_distance=0.3 * size
    )
    player.teleport((place, size, 0))
    hills = MeshCollider(points * size, triangles, position=(place, 0, 0))
    world = course(player, others=[hills, PlaneCollider(position=(0, -99, 0))], gravity=G * size)
    run(world, 0.5)
    player.set_intent(0.6, 0.8)
    feet, grounded = trail(world, player, 3)
    assert grounded
    assert math.hypot(feet[-1, 0] - place, feet[-1, 2]) / size == pytest.approx(11.8, abs=0.01)


@RATES
@MAKES
def test_a_doorway_with_a_doorstep_is_passed_if_it_fits(make, hz):
    player = make_character(-2)
    door = block((0, 0.2), (0, 0.18)), block((0, 0.2), (0.18 + 1.82, 4))
    world = course(player, ground(), *door, make=make, hz=hz)
    player.set_intent(1, 0)
    feet, grounded = trail(world, player, 1)
    assert grounded
    assert feet[-1, 0] == pytest.approx(1.8, abs=0.001)


@RATES
@MAKES
@pytest.mark.parametrize(
    ("rise", "tread", "radius", "climbs"),
    [
        (0.25, 0.2, 0.3, True),
        (0.22, 0.1, 0.3, True),
        (0.3, 0.3, 0.5, True),
        (0.25, 0.03, 0.3, False),
    ],
)
def test_a_steep_stair_is_climbed_but_not_a_ribbed_wall(rise, tread, radius, climbs, make, hz):
    player = make_character(-1, radius=radius)
    world = course(player, ground(), *stairs(10, rise, tread), make=make, hz=hz)
    player.set_intent(0.5, 0)
    feet, grounded = trail(world, player, 3)
    assert grounded
    assert (feet[-1, 1] == pytest.approx(10 * rise, abs=0.001)) if climbs else feet[-1, 1] < 0.5
    assert np.ptp(feet[-10:, 1]) < 0.001


def test_an_upward_force_lifts_it_off_the_ground():
    player = make_character()
    world = course(player, ground())
    for _ in range(120):
        player.body.apply_force((0, 2 * 70 * G, 0))
        world.step_once()
    assert player.feet.y == pytest.approx(G / 2, abs=0.001)


@MAKES
def test_its_contacts_have_a_point_for_each_surface(make):
    player = make_character(-1)
    world = course(player, ground(), block((0, 1), (0, 3)), make=make)
    player.set_intent(1, 0)
    run(world, 1)
    normals = sorted(
        point.normal for found in player.body.contacts.values() for point in found.points
    )
    assert np.array(normals) == pytest.approx(np.array([(-1, 0, 0), (0, 1, 0)]))
    assert len(world.contacts) == 2
