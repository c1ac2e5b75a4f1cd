"""Rolling and sliding, against closed forms, and across seams."""

import math

import numpy as np
import pytest

from velora_core import (
    BoxCollider,
    CapsuleCollider,
    ConeCollider,
    ConvexCollider,
    CylinderCollider,
    HeightfieldCollider,
    MeshCollider,
    Quat,
    RigidBody,
    SphereCollider,
)

from ..support.scenes import (
    FLOORS,
    G,
    ball,
    box_mesh,
    crate,
    energy,
    floor,
    grid,
    loop,
    lowest,
    path,
    run,
    shape,
    steps,
    world_with,
)

ROLLERS = {
    "sphere": lambda: SphereCollider(0.3),
    "cylinder": lambda: CylinderCollider(0.3, 1, axis="z"),
    "capsule": lambda: CapsuleCollider(0.3, 1.2, axis="z"),
}


@pytest.mark.parametrize("kind", FLOORS)
@pytest.mark.parametrize("name", ROLLERS)
def test_rolling_down_a_slope(name, kind):
    slope = 0.2
    start = (0.3 * math.sin(slope), 0.3 * math.cos(slope), 0)
    body = RigidBody(position=start, collider=ROLLERS[name](), rolling_resistance=0)
    world = world_with(floor(kind, slope), body)
    run(world, 3)
    inertia_share = body.mass_properties.inertia[2][2] / (body.mass * 0.3**2)
    assert body.velocity.length() == pytest.approx(
        3 * G * math.sin(slope) / (1 + inertia_share), rel=1e-3
    )
    assert body.angular_velocity.z * 0.3 == pytest.approx(-body.velocity.length(), rel=1e-3)
    assert abs(body.position.z) < 0.002


def test_a_skidding_ball_ends_up_rolling_at_five_sevenths():
    body = ball(velocity=(7, 0, 0), rolling_resistance=0)
    run(world_with(floor(), body), 1)
    assert body.velocity.x == pytest.approx(5, rel=1e-3)


@pytest.mark.parametrize("heading", [0, 0.4, 0.9])
def test_a_sliding_plank_stops_in_a_straight_line_at_the_geometric_mean_friction(heading):
    direction = np.array([math.cos(heading), 0, math.sin(heading)])
    plank = RigidBody(
        position=(0, 0.2, 0),
        velocity=5 * direction,
        collider=BoxCollider(2, 0.4, 0.6, friction=0.8),
    )
    run(world_with(floor(friction=0.2), plank), 2)
    assert plank.position == pytest.approx(direction * 25 / (2 * 0.4 * G) + (0, 0.2, 0), abs=0.01)


def test_friction_stops_a_spinning_crate():
    body = crate(angular_velocity=(0, 10, 0))
    run(world_with(floor(), body), 0.25)
    slowing = 0.5 * G * math.sqrt(0.5) * 6  # the load is on its corners
    assert body.angular_velocity.y == pytest.approx(10 - 0.25 * slowing, rel=0.01)


def test_a_crate_that_slides_and_spins_stops_both_together():
    body = crate(velocity=(4, 0, 0), angular_velocity=(0, 4, 0))
    speeds = [
        (body.velocity.x, body.angular_velocity.y) for _ in steps(world_with(floor(), body), 2)
    ]
    slid, spun = np.sum(np.array(speeds) > 0.001, axis=0)
    assert 0.8 * slid < spun <= slid


@pytest.mark.parametrize("kind", FLOORS)
def test_a_cone_rolls_round_its_tip(kind):
    lying = Quat.from_axis_angle((0, 0, 1), math.pi / 2 + math.atan(0.3))
    tip = -lying.rotate((0, 0.5, 0))
    body = RigidBody(
        position=tip, rotation=lying, collider=ConeCollider(0.3, 1), rolling_resistance=0
    )
    body.angular_velocity = (3, 0, 0)
    body.velocity = body.angular_velocity.cross(body.center_of_mass)
    world = world_with(floor(kind), body)
    before = body.kinetic_energy
    for _ in steps(world, 3):
        assert abs(lowest(body)) < 0.0005
        assert (body.position + body.rotation.rotate((0, 0.5, 0))).length() < 0.02
    assert 0.9 * before < body.kinetic_energy < 1.001 * before


def test_a_spinning_top_precesses_instead_of_falling():
    tilt = Quat.from_axis_angle((0, 0, 1), 0.2)
    disc, peg = CylinderCollider(0.3, 0.04, position=(0, 0.2, 0)), SphereCollider(0.02)
    top = RigidBody(
        position=(0, 0.02, 0),
        rotation=tilt,
        angular_velocity=tilt.rotate((0, 60, 0)),
        collider=[disc, peg],
        rolling_resistance=0,
    )
    world = world_with(floor(), top)
    before = energy(world)
    headings = []
    for _ in steps(world, 4):
        axis = top.rotation.rotate((0, 1, 0))
        assert axis.y > math.cos(0.3)
        headings.append(math.atan2(-axis.z, axis.x))
    expected = (
        top.mass * G * top.mass_properties.center.y / (top.mass_properties.inertia[1][1] * 60)
    )
    assert np.ptp(np.unwrap(headings)) / 4 == pytest.approx(expected, rel=0.15)
    assert energy(world) < 1.001 * before


def tiled(kind):
    if kind == "dense mesh":
        return [MeshCollider(*grid(200, 44), friction=0)]
    if kind == "heightfield":
        return [HeightfieldCollider(np.zeros((201, 201)), 0.22, friction=0)]
    if kind == "heightfields":
        tile = HeightfieldCollider(np.zeros((9, 3)), 0.5)
        return [tile.copy(position=(x, 0, 0), friction=0) for x in range(-1, 21)]
    tile = BoxCollider(1, 0.2, 4) if kind == "boxes" else MeshCollider(*box_mesh(1, 0.2, 4))
    return [tile.copy(position=(x, -0.1, 0), friction=0) for x in range(-1, 21)]


@pytest.mark.parametrize("speed", [0.5, 4, 12])
@pytest.mark.parametrize("kind", ["boxes", "meshes", "dense mesh", "heightfield", "heightfields"])
@pytest.mark.parametrize("mover", [ball, crate])
def test_w3_seams_are_not_felt(mover, kind, speed):
    body = mover(
        velocity=(speed, 0, 0), rotation=Quat.from_axis_angle((0, 1, 0), 0.3), rolling_resistance=0
    )
    heights = path(world_with(*tiled(kind), body), body, min(6, 18 / speed))[:, 1]
    assert body.velocity.x == pytest.approx(speed, rel=0.01)
    assert np.abs(heights - 0.5).max() < 0.001


@pytest.mark.parametrize("segments", [32, 64, 256])
@pytest.mark.parametrize("speed", [3, 13])
def test_a_ball_goes_round_a_loop_losing_only_what_the_creases_take(segments, speed):
    body = ball(0, -1.93, radius=0.05, velocity=(speed, 0, 0), rolling_resistance=0)
    places = path(world_with(loop(segments, 2), body, gravity=0), body, 6 / speed)
    creases = segments * (math.atan2(body.position.x, -body.position.y) % math.tau) / math.tau
    assert np.linalg.norm(places, axis=1).max() < 1.951
    assert body.velocity.length() / speed == pytest.approx(
        math.cos(math.tau / segments) ** creases, rel=0.02
    )


def test_hulls_make_a_seamless_floor_whatever_their_axes():
    turn = Quat.from_axis_angle((1, 2, 3), 0.5)
    tile = ConvexCollider([turn.rotate(corner) for corner in box_mesh(1, 0.2, 4)[0]])
    tiles = [
        tile.copy(position=(x, -0.1, 0), rotation=turn.inverse(), friction=0) for x in range(12)
    ]
    body = ball(0, 0.1, radius=0.1, velocity=(5, 0, 0), rolling_resistance=0)
    assert np.abs(path(world_with(*tiles, body), body, 2)[:, 1] - 0.1).max() < 0.001
    assert body.velocity.x == pytest.approx(5, rel=0.01)


@pytest.mark.parametrize("kind", ["boxes", "meshes", "heightfield", "heightfields"])
@pytest.mark.parametrize("name", ["sphere", "box"])
def test_seams_are_not_felt_by_a_body_that_lands_just_before_one(name, kind):
    for start in np.linspace(0, 1, 30):
        body = RigidBody(
            position=(start, 1.2, 0),
            velocity=(6, 0, 0),
            collider=shape(name, 0.4),
            rolling_resistance=0,
        )
        run(world_with(*tiled(kind), body), 0.7)
        assert body.velocity == pytest.approx((6, 0, 0), abs=0.06)


def test_a_ball_that_falls_short_of_a_ledge_hits_its_side():
    body = ball(-0.5, 0.1, radius=0.05, velocity=(130, -78, 0), friction=0)
    run(world_with(BoxCollider(4, 4, 4, position=(2, -2, 0)), body, gravity=0), 0.02)
    assert body.velocity == pytest.approx((0, -78, 0), abs=0.1)


@pytest.mark.parametrize("hz", [30, 60, 120, 240])
@pytest.mark.parametrize("kind", ["boxes", "meshes", "dense mesh", "heightfield", "heightfields"])
@pytest.mark.parametrize("name", ["sphere", "cylinder", "box"])
def test_w3_rolling_and_sliding_over_seams_at_any_rate(name, kind, hz):
    body = RigidBody(
        position=(0, 0.3, 0.13),
        velocity=(4, 0, 0),
        angular_velocity=(0, 0, -4 / 0.3 * (name != "box")),
        collider=BoxCollider(0.6, 0.6, 0.6) if name == "box" else ROLLERS[name](),
        rolling_resistance=0,
    )
    tiles = [tile.copy(friction=0.5 * (name != "box")) for tile in tiled(kind)]
    heights = path(world_with(*tiles, body, hz=hz), body, 4.5)[:, 1]
    assert body.velocity.x == pytest.approx(4, rel=0.01)
    assert heights.max() < 0.301
    assert np.ptp(heights[hz // 2 :]) < 0.001


@pytest.mark.parametrize("kind", ["boxes", "meshes"])
@pytest.mark.parametrize("mover", [ball, crate])
def test_w3_seams_in_a_wall_are_not_felt(mover, kind):
    tile = BoxCollider(1, 4, 0.2) if kind == "boxes" else MeshCollider(*box_mesh(1, 4, 0.2))
    wall = [tile.copy(position=(x, 2, -0.6), friction=0) for x in range(-1, 21)]
    body = mover(velocity=(4, 0, 0), rolling_resistance=0, gravity=(0, -G, -3))
    places = path(world_with(*tiled(kind), *wall, body), body, 4.5)
    assert body.velocity.x == pytest.approx(4, rel=0.01)
    assert np.abs(places[:, 1:] - (0.5, 0)).max() < 0.001
