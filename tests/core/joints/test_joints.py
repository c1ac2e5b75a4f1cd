"""Each kind of joint, alone, against closed-form answers."""

import math
from dataclasses import replace

import numpy as np
import pytest

from velora_core import (
    BoxCollider,
    ConeTwistJoint,
    DistanceJoint,
    FixedJoint,
    HingeJoint,
    JointDrive,
    JointFrame,
    OrientationDrive,
    Quat,
    RigidBody,
    SixDofJoint,
    SliderJoint,
    TargetJoint,
    Vec3,
)

from ..support.linkages import X, Y, Z, bar, gap, period_of
from ..support.scenes import G, ball, crate, energy, run, steps, world_with

SLANT = Vec3(1, 2, -2) / 3


def jointed(make, body, gravity=G, hz=120, **options):
    world = world_with(body, gravity=gravity, hz=hz)
    return world, world.add(make(body, **options))


@pytest.mark.parametrize("hz", [60, 120])
@pytest.mark.parametrize("kind", ["rod", "rope", "ball", "hinge"])
def test_a_pendulum_keeps_its_period_and_its_energy(kind, hz):
    bob = ball(2 * math.sin(0.3), -2 * math.cos(0.3), radius=0.02)
    make, options = {
        "rod": (DistanceJoint, {}),
        "rope": (DistanceJoint, {"slack": True}),
        "ball": (ConeTwistJoint, {"anchor": (0, 0, 0)}),
        "hinge": (HingeJoint, {"anchor": (0, 0, 0), "axis": Z}),
    }[kind]
    world, _ = jointed(make, bob, hz=hz, **options)
    times, xs = np.array([(time, bob.position.x) for time in steps(world, 10.25 * 2.853)]).T
    assert period_of(times, xs) == pytest.approx(2.8530, rel=2e-4)
    last_swing = xs[times > 9.5 * 2.853].max()
    assert (last_swing / (2 * math.sin(0.3))) ** 2 == pytest.approx(1, abs=20 * 1e-4)


def test_a_ball_on_a_string_circles_without_slowing():
    stone = ball(1, 0, 0, radius=0.1, velocity=(0, 0, 20))
    world, string = jointed(DistanceJoint, stone, gravity=0, slack=True)
    run(world, 5)
    assert stone.velocity.length() == pytest.approx(20, rel=2e-3)
    assert string.tension == pytest.approx(400, rel=5e-3)
    assert string.distance == pytest.approx(1, abs=0.002)


def test_a_rope_is_slack_until_it_is_taut():
    weight = ball(0, -1, 0)
    world, rope = jointed(DistanceJoint, weight, length=3, slack=True)
    run(world, 0.5)
    assert weight.position.y == pytest.approx(-1 - G / 8, abs=1e-3)
    assert rope.tension == 0
    lowest = min(weight.position.y for _ in steps(world, 1))
    assert lowest == pytest.approx(-3, abs=0.004)
    assert rope.tension == pytest.approx(G, rel=1e-3)


def test_a_rod_that_pushes_has_a_negative_tension():
    world, rod = jointed(DistanceJoint, ball(0, 1, 0))
    run(world, 0.2)
    assert rod.tension == pytest.approx(-G, rel=1e-3)


@pytest.mark.parametrize("length", [0, 1])
def test_a_spring_rings_at_its_pitch_and_decays_at_its_rate(length):
    weight = ball(length + 0.1, 0, 0, mass=2)
    world, _ = jointed(DistanceJoint, weight, 0, length=length, compliance=1 / 200, damping=0.4)
    times, xs = np.array([(t, weight.position.x - length) for t in steps(world, math.tau)]).T
    assert period_of(times, xs) == pytest.approx(math.tau / 10, rel=2e-3)
    assert xs[-1] == pytest.approx(0.1 * math.exp(-0.2 * math.tau), rel=0.02)


@pytest.mark.parametrize("compliance", [1e-2, 1e-4, 1e-6, 1e-12])
def test_a_spring_stretches_by_its_load_at_any_stiffness(compliance):
    world, spring = jointed(
        DistanceJoint, ball(0, -1, 0, mass=3), compliance=compliance, damping=15
    )
    run(world, 3)
    assert spring.distance - 1 == pytest.approx(3 * G * compliance, rel=0.01, abs=1e-6)


def test_an_elastic_rope_neither_pushes_nor_damps_while_slack():
    weight = ball(1, 0, 0, velocity=(1, 0, 0))
    world, _ = jointed(DistanceJoint, weight, 0, length=2, slack=True, compliance=0.01, damping=5)
    run(world, 0.9)
    assert weight.velocity == pytest.approx((1, 0, 0))


def test_a_fixed_joint_reports_its_load_on_b_and_on_a_body_tied_to_the_world():
    near, far = crate(1, 0), crate(2.5, 0)
    world = world_with(near, far)
    root = world.add(FixedJoint(near, anchor=(0, 0, 0)))
    middle = world.add(FixedJoint(near, far, anchor=(1.5, 0, 0), axis=SLANT))
    run(world, 1.5)
    assert far.position == pytest.approx((2.5, 0, 0), abs=0.005)
    assert middle.force == pytest.approx((0, 10 * G, 0), abs=0.2)
    assert middle.torque == pytest.approx((0, 0, 10 * G), abs=0.2)
    assert root.force == pytest.approx((0, 20 * G, 0), abs=0.4)
    assert root.torque == pytest.approx((0, 0, 35 * G), abs=0.7)


def test_hinge_friction_slows_a_wheel_steadily_and_then_holds_it():
    wheel = crate(mass=4, angular_velocity=SLANT * 5)
    world, hinge = jointed(HingeJoint, wheel, axis=SLANT, friction=0.5)
    run(world, 1)
    assert wheel.angular_velocity == pytest.approx(SLANT * 4.25, abs=1e-3)
    run(world, 7)
    assert hinge.angle == pytest.approx(25 / 1.5, rel=1e-3)


@pytest.mark.parametrize("make", [HingeJoint, ConeTwistJoint])
@pytest.mark.parametrize(("share", "holds"), [(1.1, True), (0.9, False)])
def test_friction_holds_an_arm_out_only_if_it_is_enough(make, share, holds):
    arm = bar((0, 0, 0), (1, 0, 0), can_sleep=False)
    world, _ = jointed(make, arm, anchor=(0, 0, 0), axis=Z, friction=share * G / 2)
    run(world, 2)
    assert (abs(arm.position.y) < 1e-4) if holds else (arm.position.y < -0.2)


@pytest.mark.parametrize("speed", [3, 100, 1000])
def test_an_unbalanced_rotor_keeps_its_speed_and_counts_its_turns(speed):
    shape = BoxCollider(1, 0.4, 0.1)
    rotor = RigidBody(collider=shape, mass=5, angular_velocity=SLANT * speed)
    world, hinge = jointed(HingeJoint, rotor, 0, axis=SLANT)
    run(world, 2)
    assert rotor.angular_velocity.dot(SLANT) == pytest.approx(speed, rel=5e-3)
    assert hinge.angle == pytest.approx(2 * speed, rel=5e-3)
    assert math.hypot(*hinge.measure().swing) < 0.01


def test_a_gyroscope_precesses_at_its_rate():
    top = RigidBody(position=(0.3, 0, 0), collider=BoxCollider(0.05, 0.5, 0.5), mass=2)
    axial, across = 2 * 0.5 / 12, 2 * 0.2525 / 12 + 2 * 0.09
    rate = 2 * G * 0.3 / (axial * 80)
    top.angular_velocity, top.velocity = (80, rate, 0), (0, 0, -0.3 * rate)
    world, _ = jointed(ConeTwistJoint, top, anchor=(0, 0, 0))
    run(world, 3)
    assert across > axial
    assert top.position == pytest.approx(
        (0.3 * math.cos(3 * rate), 0, -0.3 * math.sin(3 * rate)), abs=4e-3
    )


@pytest.mark.parametrize("limits", [(-0.5, 0.25), (-8.0, 7.0), (0.3, 0.3)])
@pytest.mark.parametrize("sign", [-1, 1])
def test_a_hinge_stops_at_its_limits_from_any_speed(limits, sign):
    door = crate(0.5, 0, angular_velocity=(0, 30 * sign, 0), velocity=(0, 0, -15 * sign))
    world, hinge = jointed(HingeJoint, door, anchor=(0, 0, 0), axis=Y, limits=limits)
    run(world, 1)
    assert hinge.angle == pytest.approx(limits[sign > 0], abs=0.005)
    assert door.angular_velocity.length() < 0.01


def test_a_motor_speeds_up_by_its_torque_and_then_holds_its_speed():
    bob = ball(2, 0, 0, radius=0.05)
    motor = JointDrive(target_velocity=3, max_force=8)
    world, hinge = jointed(HingeJoint, bob, anchor=(0, 0, 0), axis=Y, motor=motor)
    run(world, 1)
    assert bob.angular_velocity.y == pytest.approx(2, rel=2e-3)
    assert hinge.torque.y == pytest.approx(8, rel=1e-3)
    run(world, 1)
    assert bob.angular_velocity.y == pytest.approx(3, rel=1e-3)
    hinge.motor = replace(motor, target_velocity=-1)
    run(world, 2.5)
    assert bob.angular_velocity.y == pytest.approx(-1, rel=1e-3)


def test_a_motor_of_endless_strength_stops_at_a_limit():
    motor = JointDrive(target_velocity=5)
    world, hinge = jointed(HingeJoint, crate(), limits=(-1, 1), motor=motor)
    run(world, 3)
    assert hinge.angle == pytest.approx(1, abs=1e-4)


# The most that the manual lets a joint bend.
BEND = math.radians(1.4)


@pytest.mark.parametrize("stiffness", [1e3, 1e5, 1e7, 1e9, 1e11, 1e15])
@pytest.mark.parametrize("side", [-1, 1])
def test_a_servo_that_aims_past_a_limit_stops_at_it(stiffness, side):
    servo = JointDrive(target_position=2 * side, stiffness=stiffness, damping=20)
    world, hinge = jointed(HingeJoint, crate(), limits=(-1, 1), motor=servo)
    run(world, 3)
    assert hinge.angle == pytest.approx(side, abs=BEND)
    world, slider = jointed(SliderJoint, crate(), limits=(-1, 1), motor=servo)
    run(world, 3)
    assert slider.position == pytest.approx(side, abs=0.005)


@pytest.mark.parametrize("frequency", [5, 20, 100, 500])
def test_a_drive_that_aims_out_of_a_cone_stops_at_its_rim(frequency):
    box, drive = crate(), OrientationDrive(Quat.from_axis_angle(Y, 1.5), frequency=frequency)
    world, _ = jointed(ConeTwistJoint, box, swing_limit=0.5, orientation_drive=drive)
    run(world, 3)
    assert box.rotation.angle_to(Quat()) == pytest.approx(0.5, abs=BEND)


def test_a_slow_motor_keeps_its_body_awake():
    world, hinge = jointed(HingeJoint, crate(), motor=JointDrive(target_velocity=1e-4))
    run(world, 10)
    assert hinge.angle == pytest.approx(1e-3, rel=0.01)


@pytest.mark.parametrize("stiffness", [200, 1e5, 1e15])
def test_a_servo_gives_way_by_its_load_over_its_stiffness(stiffness):
    arm = bar((0, 0, 0), (1, 0, 0))
    servo = JointDrive(stiffness=stiffness, damping=20)
    world, hinge = jointed(HingeJoint, arm, anchor=(0, 0, 0), axis=Z, motor=servo)
    run(world, 2)
    assert hinge.angle == pytest.approx(-G / 2 / stiffness, rel=0.01, abs=1e-6)


def test_a_servo_makes_whole_turns():
    world, hinge = jointed(HingeJoint, crate(), motor=JointDrive(-20, frequency=2))
    run(world, 3)
    assert hinge.angle == pytest.approx(-20, abs=1e-3)


@pytest.mark.parametrize("mass", [1, 50])
@pytest.mark.parametrize("hz", [60, 120])
def test_an_undamped_drive_rings_at_its_frequency_whatever_the_mass(mass, hz):
    spring = JointDrive(0.2, frequency=2, damping_ratio=0)
    world, slider = jointed(SliderJoint, crate(mass=mass), hz=hz, motor=spring)
    times, xs = np.array([(time, slider.position - 0.2) for time in steps(world, 5)]).T
    assert period_of(times, xs) == pytest.approx(0.5, abs=0.001)
    assert xs[times > 4].max() == pytest.approx(0.2, rel=0.01)


def test_a_slider_runs_down_its_axis_against_its_friction_to_its_limit():
    box = crate()
    world, slider = jointed(
        SliderJoint, box, anchor=(0.4, 0, 0.3), axis=SLANT, limits=(-4, 0), linear_friction=20
    )
    run(world, 1)
    assert box.velocity == pytest.approx(SLANT * (2 - G * SLANT.y), abs=5e-3)
    run(world, 2)
    assert slider.position == pytest.approx(-4, abs=0.002)
    assert box.rotation.angle_to(Quat()) < 0.003


def test_a_bead_on_a_turning_rod_flies_out_as_a_hyperbolic_cosine():
    rod = RigidBody(kinematic=True, angular_velocity=(0, 2, 0))
    bead = ball(0.5, 0, 0, radius=0.1, velocity=(0, 0, -1), angular_velocity=(0, 2, 0))
    world = world_with(rod, bead)
    slider = world.add(SliderJoint(rod, bead, anchor=bead.position))
    run(world, 1)
    assert slider.position + 0.5 == pytest.approx(0.5 * math.cosh(2), rel=5e-3)


@pytest.mark.parametrize("towards", [0, 0.5, math.pi / 2, 4])
def test_a_limb_hangs_on_the_rim_of_its_cone(towards):
    limb = bar((0, 0, 0), (1, 0, 0), angular_drag=4)
    world, joint = jointed(ConeTwistJoint, limb, anchor=(0, 0, 0), swing_limit=(0.4, 0.9))
    world.gravity = (0, -G * math.cos(towards), G * math.sin(towards))
    reaches = [math.hypot(*np.divide(joint.measure().swing, (0.4, 0.9))) for _ in steps(world, 3)]
    assert max(reaches) < 1.01
    assert reaches[-1] == pytest.approx(1, abs=0.005)


def test_a_limb_circles_on_its_cone_without_gaining_or_losing_speed():
    place = Vec3(math.sin(0.5), -math.cos(0.5), 0)
    bob = ball(*place, radius=0.2, angular_velocity=(0, 8, 0), velocity=(Y * 8).cross(place))
    frames = {"frame_a": (-place, Quat.from_to(X, place)), "frame_b": (Vec3(), Quat.from_to(X, -Y))}
    world, _ = jointed(ConeTwistJoint, bob, swing_limit=0.5, **frames)
    before = bob.kinetic_energy
    run(world, 5)
    assert bob.position.y == pytest.approx(place.y, abs=0.002)
    assert bob.kinetic_energy == pytest.approx(before, rel=0.01)


@pytest.mark.parametrize("swing", [0, 1.2, 2.2])
def test_twist_limits_hold_at_any_swing(swing):
    limb = crate(rotation=Quat.from_axis_angle((0, 0.6, 0.8), swing), angular_drag=5)
    frames = {"frame_a": JointFrame(), "frame_b": JointFrame(limb.position)}
    world, joint = jointed(ConeTwistJoint, limb, 0, twist_limits=(-0.2, 0.3), **frames)
    assert joint.measure().swing == pytest.approx((0.6 * swing, 0.8 * swing))
    twists = []
    for _ in steps(world, 1.5):
        limb.apply_torque(limb.vector_to_world((10, 0, 0)))
        twists.append(joint.measure().twist)
    assert max(twists) == pytest.approx(0.3, abs=0.003)


@pytest.mark.parametrize("limit", [None, 2.5])
def test_an_orientation_drive_turns_the_short_way_to_its_target(limit):
    target = Quat.from_axis_angle(SLANT, 2)
    limb = bar((0, 0, 0), (1, 0, 0))
    start = limb.rotation
    drive = OrientationDrive(target, frequency=1)
    world, _ = jointed(
        ConeTwistJoint, limb, 0, anchor=(0, 0, 0), orientation_drive=drive, swing_limit=limit
    )
    run(world, 4)
    assert limb.rotation.angle_to(target * start) < 1e-3


def test_a_limb_with_half_the_torque_that_it_needs_droops_sixty_degrees():
    limb = bar((0, 0, 0), (1, 0, 0), angular_drag=20)
    drive = OrientationDrive(stiffness=1e4, damping=100, max_torque=G / 4)
    world, joint = jointed(ConeTwistJoint, limb, anchor=(0, 0, 0), orientation_drive=drive)
    run(world, 8)
    assert joint.measure().swing == pytest.approx((0, -math.pi / 3), abs=0.01)


@pytest.mark.parametrize("axis", range(3))
def test_any_one_axis_of_the_general_joint_makes_whole_turns(axis):
    def on_axis(value, otherwise):
        return [value if index == axis else otherwise for index in range(3)]

    box, frame = crate(), Quat.from_axis_angle(SLANT, 1)
    world, joint = jointed(
        SixDofJoint,
        box,
        rotation=frame,
        linear=on_axis((-0.3, 0.5), "locked"),
        angular=on_axis((-1, 9), "locked"),
        linear_drives=on_axis(JointDrive(target_velocity=1), None),
        angular_drives=on_axis(JointDrive(target_velocity=6), None),
    )
    run(world, 2)
    linear, twist, swing = joint.measure()
    along = frame.rotate(on_axis(1, 0))
    assert linear == pytest.approx(on_axis(0.5, 0), abs=1e-3)
    assert (twist, *swing) == pytest.approx(on_axis(9, 0), abs=1e-3)
    assert box.position == pytest.approx(along * 0.5 + (0, 0.5, 0), abs=1e-3)
    assert box.rotation.angle_to(Quat.from_axis_angle(along, 9)) < 1e-3


def test_friction_on_a_plane_opposes_the_sliding_whatever_its_direction():
    puck = crate(velocity=(3, 0, 4))
    world, _ = jointed(SixDofJoint, puck, linear=("free", "locked", "free"), linear_friction=25)
    run(world, 1)
    assert puck.velocity == pytest.approx((1.5, 0, 2), abs=1e-3)


def test_a_hinge_and_a_separate_motor_work_together():
    door = crate(0.5, 0)
    world, hinge = jointed(HingeJoint, door, anchor=(0, 0, 0), axis=Y, limits=(0, 2))
    free, motor = ("free",) * 3, JointDrive(target_velocity=1, max_force=50)
    world.add(
        SixDofJoint(door, axis=Y, linear=free, angular=free, angular_drives=(motor, None, None))
    )
    run(world, 1)
    assert door.angular_velocity == pytest.approx((0, 1, 0), abs=2e-3)
    run(world, 2)
    assert hinge.angle == pytest.approx(2, abs=0.005)


@pytest.mark.parametrize("mass", [0.01, 10, 5000])
@pytest.mark.parametrize("anchor", [(0, 0, 0), (0, 0.5, 0)])
def test_a_target_joint_sags_by_its_frequency_alone(mass, anchor):
    box = crate(mass=mass)
    world, _ = jointed(TargetJoint, box, hz=60, frequency=3, anchor=anchor)
    run(world, 2)
    assert 0.5 - box.position.y == pytest.approx(0.0276, rel=0.01)


def test_a_target_joint_carries_a_body_and_lets_it_go():
    box = crate(gravity_scale=0)
    world, hand = jointed(TargetJoint, box)
    for time in steps(world, 2):
        hand.set_target(X * time, Quat.from_axis_angle(Y, time), X, Y)
    assert box.position == pytest.approx((2, 0, 0), abs=0.006)
    assert box.rotation.angle_to(Quat.from_axis_angle(Y, 2)) < 0.006
    hand.frequency = 0
    run(world, 1)
    assert box.velocity == pytest.approx(X, abs=0.01)
    assert box.angular_velocity == pytest.approx(Y, abs=0.01)


def test_a_target_joint_pulls_no_harder_than_it_may():
    box = crate()
    world, _ = jointed(TargetJoint, box, position=(100, 100, 0), max_force=50, turns=False)
    run(world, 1)
    assert box.velocity == pytest.approx((5, 5 - G, 0), abs=1e-3)


def test_a_jointed_pair_in_flight_keeps_its_momentum_and_its_energy():
    a = bar((0, 0, 0), (1, 0, 0), 0.1, 3, velocity=(1, 2, 0))
    b = bar((1, 0, 0), (1, 1, 0.5), 0.05, 1, angular_velocity=(4, -3, 6))
    world = world_with(a, b, gravity=0)
    world.add(HingeJoint(a, b, anchor=(1, 0, 0), axis=SLANT, collide_connected=False))

    def momenta():
        turning = [p.angular_momentum + p.position.cross(p.velocity * p.mass) for p in (a, b)]
        return (*a.velocity * 3 + b.velocity, *turning[0] + turning[1])

    run(world, 0.2)
    before, work = momenta(), energy(world)
    run(world, 10)
    assert momenta() == pytest.approx(before, abs=0.02)
    assert energy(world) == pytest.approx(work, rel=5e-3)


@pytest.mark.parametrize("make", [FixedJoint, HingeJoint, ConeTwistJoint])
def test_frames_that_start_apart_come_together_without_being_thrown(make):
    a, b = crate(), crate(4, 2, rotation=Quat.from_axis_angle(SLANT, 2.5))
    world = world_with(a, b, gravity=0)
    joint = world.add(
        make(a, b, frame_a=(X, Quat()), frame_b=(-X, Quat()), collide_connected=False)
    )
    run(world, 1.5)
    assert gap(joint) < 1e-3
    assert max(a.velocity.length(), b.velocity.length()) < 0.05


@pytest.mark.parametrize("lock", [{"lock_rotation": "xy", "lock_position": "z"}, {}])
def test_a_hinge_swings_the_same_with_its_body_locked_to_its_plane(lock):
    arm = bar((0, 0, 0), (0.05, -1, 0), **lock)
    world, _ = jointed(HingeJoint, arm, anchor=(0, 0, 0), axis=Z)
    inertia = arm.mass_properties.inertia[2][2] + arm.position.length_squared()
    times, xs = np.array([(time, arm.position.x) for time in steps(world, 6)]).T
    assert period_of(times, xs) == pytest.approx(
        math.tau * math.sqrt(inertia / (G * arm.position.length())), rel=1e-3
    )
