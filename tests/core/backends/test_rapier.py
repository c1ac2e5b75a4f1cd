"""The rest of the API on Rapier, beyond what the conformance suite covers."""

import math

import numpy as np
import pytest

from velora_core import (
    BoxCollider,
    Buoyancy,
    CapsuleCollider,
    ConeCollider,
    ConvexCollider,
    DistanceJoint,
    FixedJoint,
    HeightfieldCollider,
    HingeJoint,
    JointDrive,
    Keyframes,
    PlaneCollider,
    Plugin,
    Quat,
    RigidBody,
    SphereCollider,
    UnsupportedError,
    Water,
    World,
    world_from_json,
)

from ..support.car_and_boat import car

pytest.importorskip("rapier3d", reason="it has no build for an Intel Mac")


@pytest.fixture
def world():
    return World(backend="rapier", threads=1)


def box(x=0, y=0, **options):
    return RigidBody(position=(x, y, 0), collider=BoxCollider(), mass=1, **options)


def run(world, seconds):
    for _ in range(round(seconds * 120)):
        world.step_once()


def test_behaviours_plugins_and_bulk_forces_add_up(world):
    class Thruster:
        def fixed_update(self, body, dt, world):
            body.apply_force((0, 9.8, 0))

    class Wind(Plugin):
        def apply_forces(self, world, dt):
            world.apply_forces([(2, 0, 0)])

    world.add(box()).add_behavior(Thruster())
    world.use(Wind())
    run(world, 1)
    assert world.velocities()[0, :3] == pytest.approx((2, 0, 0), abs=1e-3)


def test_queries_follow_the_bodies_between_steps(world):
    bodies = world.add_instances([(2 * x, 0, 0) for x in range(20)], collider=BoxCollider())
    zone = world.add(BoxCollider(position=(0, -4.9, 0), trigger=True))
    for _ in range(4):
        run(world, 0.25)
        for body in bodies:
            assert world.raycast_first(body.position + (0, 0, 5), (0, 0, -1)).body is body  # noqa: RUF005
    assert world.in_trigger(zone) == [bodies[0].collider]
    assert world.raycast_first((0, 0, 5), (0, 0, -1)) is None


def test_move_to_spreads_over_a_frame_and_stops(world):
    body = world.add(RigidBody(collider=BoxCollider(position=(1, 0, 0)), kinematic=True))
    turn, path = Quat.from_axis_angle((0, 1, 0), 0.4), []
    body.signals.on_move.connect(path.append)
    body.move_to((0, 2, 0), turn)
    world.step(4 / 120)
    assert [move.y for move in path] == pytest.approx([0.5] * 4, abs=1e-5)
    assert body.position == (0, 2, 0)
    run(world, 0.1)
    assert body.position.distance_to((0, 2, 0)) < 1e-6
    assert body.rotation.angle_to(turn) < 1e-6


def test_a_keyframed_lift_wakes_and_raises_its_load(world):
    lift, load = world.add(box(kinematic=True)), world.add(box(y=1))
    lift.add_behavior(Keyframes([0, 2, 4], [(0, 0, 0), (0, 0, 0), (0, 0.02, 0)]))
    run(world, 1.9)
    assert load.is_sleeping
    run(world, 2.2)
    assert load.position.y == pytest.approx(1.02, abs=1e-3)


def test_a_change_of_gravity_or_motor_wakes(world):
    world.add(PlaneCollider())
    crate, wheel = world.add(box(y=0.5)), world.add(box(5, 3))
    hinge = world.add(HingeJoint(wheel, axis=(0, 0, 1)))
    run(world, 1.5)
    assert world.sleeping().all()
    hinge.motor = JointDrive(target_velocity=0.005)
    run(world, 2)
    assert hinge.angle == pytest.approx(0.01, rel=0.01)
    assert crate.is_sleeping
    world.gravity = -2
    run(world, 1)
    assert crate.velocity.y == pytest.approx(2, rel=0.01)


def test_a_hit_breaks_a_joint_and_is_reported(world):
    world.gravity, broken = 0, []
    world.on("joint_break", broken.append)
    weld = world.add(FixedJoint(world.add(box()), break_force=200))
    world.add(box(-1.5, velocity=(5, 0, 0)))
    run(world, 0.25)
    assert [event.joint for event in broken] == [weld]
    assert broken[0].force.x < -200
    assert world.joints == ()


def test_jointed_bodies_that_start_in_each_other_do_not_fight(world):
    world.gravity = 0
    a, b = world.add(box()), world.add(box(0.7))
    world.add(HingeJoint(a, b, anchor=(0.35, 0.4, 0), axis=(0, 0, 1)))
    run(world, 0.5)
    assert b.position.distance_to((0.7, 0, 0)) < 1e-5


def test_a_spring_decays_by_its_damping_and_by_rapiers_implicit_step(world):
    a, b = world.add(box()), world.add(box(y=-2, velocity=(0, -3, 0)))
    world.add(DistanceJoint(a, b, compliance=0.02, damping=3))
    run(world, 0.8)
    decay = (3 + 10**2 / 480) / 2  # it rings at 10 rad/s, and a substep is 1/480 s
    pitch = math.sqrt(10**2 - decay**2)
    stretch = 3 / pitch * math.exp(-decay * 0.8) * math.sin(pitch * 0.8)
    assert a.position.y - b.position.y - 2 == pytest.approx(stretch, rel=0.01)


@pytest.mark.parametrize(
    ("shape", "height"),
    [
        (CapsuleCollider(0.2, 1, axis="y"), 0.2),
        (ConeCollider(0.5, 0.4, axis="z"), 0.2),
        (ConvexCollider([(-1, -1, 0), (1, -1, 0), (0, 1, 0)]), 0),
    ],
)
def test_shapes_keep_their_axes_when_z_is_up(shape, height):
    world = World(up="z", backend="rapier")
    world.add(HeightfieldCollider(np.ones((6, 6)), axis="z"))
    body = world.add(RigidBody(position=(0, 0, 1.3), collider=shape, mass=1))
    run(world, 1)
    assert body.position.z == pytest.approx(1 + height, abs=0.002)


def test_rolling_resistance_stops_a_ball(world):
    world.add(PlaneCollider())
    ball = RigidBody(position=(0, 0.5, 0), velocity=(0.28, 0, 0), collider=SphereCollider())
    world.add(ball).angular_velocity = (0, 0, -0.56)
    run(world, 4)
    assert ball.is_sleeping
    assert ball.position.x == pytest.approx(0.28**2 / (2 * 5 / 7 * 0.02 * 9.8), rel=0.05)


def test_a_setting_that_it_lacks_is_refused_on_a_joint_in_use(world):
    hinge = world.add(HingeJoint(world.add(box(1)), anchor=(0, 0, 0), axis=(0, 0, 1)))
    hinge.limits = (-0.5, 0.5)
    for name, value in [("friction", 1), ("limits", (-4, 4)), ("break_force", 1)]:
        with pytest.raises(UnsupportedError, match="HingeJoint"):
            setattr(hinge, name, value)
    assert (hinge.friction, hinge.limits, hinge.break_force) == (0, (-0.5, 0.5), math.inf)
    run(world, 1)
    assert hinge.angle == pytest.approx(-0.5, abs=0.01)


def test_a_saved_world_carries_on(world):
    world.add(HingeJoint(world.add(box(1)), anchor=(0, 0, 0), axis=(0, 0, 1)))
    world.add(box(9)).sleep()
    run(world, 0.25)
    loaded = world_from_json(world.to_json(solver_state=False))
    run(world, 0.5)
    run(loaded, 0.5)
    assert loaded.backend.name == "rapier"
    assert loaded.poses() == pytest.approx(world.poses(), abs=1e-4)
    assert loaded.sleeping().tolist() == [False, True]


def test_the_same_input_gives_the_same_bits():
    hashes = set()
    for _ in range(2):
        world = World(backend="rapier")
        world.add(PlaneCollider())
        world.add_instances(
            [(0.2 * y, 1.1 * y + 1, 0) for y in range(6)], collider=SphereCollider()
        )
        run(world, 1)
        hashes.add(world.state_hash())
    assert len(hashes) == 1


def test_a_raft_and_a_car_come_to_rest(world):
    world.add(BoxCollider(10, 1, 10, position=(0, -0.5, 0)))
    _, vehicle = car(world)
    raft = world.add(RigidBody(position=(20, -0.39, 0), collider=BoxCollider(), density=900))
    raft.add_behavior(Buoyancy(Water()))
    run(world, 5)
    assert raft.position.y == pytest.approx(-0.4, abs=1e-3)
    assert [wheel.compression for wheel in vehicle.wheels] == pytest.approx([0.098] * 4, abs=1e-3)


def test_a_hull_of_points_in_a_line_lands(world):
    world.add(PlaneCollider())
    wire = ConvexCollider([(-0.5, 0, 0), (0.5, 0, 0)])
    body = world.add(RigidBody(position=(0, 0.2, 0), collider=wire))
    laid = world.add(RigidBody(position=(2, 2.5e-4, 0), collider=wire.copy()))
    run(world, 3)
    # A wire is 0.5 mm thick. Rapier rolls any thin rod that is dropped, its own boxes too.
    assert body.position[:2] == pytest.approx((0, 2.5e-4), abs=1e-4)
    assert abs(body.position.z) < 0.01  # as far as the manual says
    assert body.velocity == pytest.approx((0, 0, 0), abs=1e-6)
    assert laid.position == pytest.approx((2, 2.5e-4, 0), abs=1e-4)
