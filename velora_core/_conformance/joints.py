"""Checks of joints.

The tolerances are 1% for periods and speeds, 2% for loads, 5 mm for positions, and a degree for
limits.
"""

import math

from .._base.vectors import Quat
from .._joints.frame_joints import (
    ConeTwistJoint,
    FixedJoint,
    GlueJoint,
    HingeJoint,
    SixDofJoint,
    SliderJoint,
)
from .._joints.point_joints import DistanceJoint, TargetJoint
from .._joints.values import AxisMotion, JointDrive, OrientationDrive
from .._world.joint import Joint
from .._world.world import World
from .runner import Checks
from .scene_parts import DT, G, crate, percent, period, run, steps

CHECKS = Checks()
_INERTIA = 2 * 0.5**2 / 6  # of a crate
_SWING = 0.2
_LENGTHENING = 1 + _SWING**2 / 16  # of the period, at that amplitude


@CHECKS.within(1, "%")
def hinge_pendulum(world: World) -> float:
    bob = crate(world, math.sin(_SWING), -math.cos(_SWING), can_sleep=False)
    world.add(HingeJoint(bob, anchor=(0, 0, 0), axis=(0, 0, 1)))
    expected = 2 * math.pi * math.sqrt((2 + _INERTIA) / (2 * G)) * _LENGTHENING
    return percent(period(world, lambda: bob.position.x, 3), expected)


@CHECKS.within(1, "%")
def rod_pendulum(world: World) -> float:
    bob = crate(world, math.sin(_SWING), -math.cos(_SWING), can_sleep=False)
    world.add(DistanceJoint(bob))
    expected = 2 * math.pi * math.sqrt(1 / G) * _LENGTHENING
    return percent(period(world, lambda: bob.position.x, 3), expected)


@CHECKS.within(5, "mm")
def rod_pushes(world: World) -> float:
    body = crate(world, y=1)
    world.add(DistanceJoint(body))
    run(world, 0.5)
    return 1000 * (body.position.length() - 1)


@CHECKS.within(5, "mm")
def rope(world: World) -> float:
    body = crate(world, y=-0.2)
    world.add(DistanceJoint(body, length=1, slack=True))
    run(world, 0.2)
    falling = body.position.y + 0.2 + G * 0.2**2 / 2
    run(world, 1)
    return 1000 * max(abs(falling), abs(body.position.y + 1))


@CHECKS.within(1, "%")
def spring(world: World) -> float:
    body = crate(world, y=-1, can_sleep=False)
    world.add(DistanceJoint(body, compliance=1 / 50))
    swing = period(world, lambda: body.position.y + 1 + 2 * G / 50, 2)
    return percent(swing, 2 * math.pi * math.sqrt(2 / 50))


@CHECKS.within(5, "mm")
def fixed_joint(world: World) -> float:
    wall, arm = crate(world, static=True), crate(world, 0.6)
    world.add(FixedJoint(wall, arm, anchor=(0.3, 0.25, 0)))
    run(world, 1)
    return 1000 * arm.position.distance_to((0.6, 0.25, 0))


@CHECKS.within(5, "mm")
def chain(world: World) -> float:
    """Five links on ball joints keep their length."""
    links = [crate(world, y=-0.6 * place, static=not place) for place in range(6)]
    for place in range(5):
        anchor = (0, -0.3 - 0.6 * place, 0)
        world.add(ConeTwistJoint(links[place], links[place + 1], anchor=anchor))
    run(world, 1)
    return 1000 * links[-1].position.distance_to((0, -3, 0))


@CHECKS.within(1, "%")
def slider(world: World) -> float:
    body = crate(world)
    rail = world.add(SliderJoint(body, axis=(0.8, -0.6, 0), limits=(-1, 2)))
    run(world, 0.5)
    speed = body.velocity.length()
    run(world, 1)
    return max(percent(speed, 0.6 * G / 2), percent(rail.position, 2))


@CHECKS.within(1, "degrees")
def hinge_limit(world: World) -> float:
    hinge = HingeJoint(crate(world, 1, 0), anchor=(0, 0, 0), axis=(0, 0, 1), limits=(-0.5, 0.1))
    world.add(hinge)
    run(world, 1.5)
    return math.degrees(hinge.angle + 0.5)


@CHECKS.within(1, "degrees")
def swing_limit(world: World) -> float:
    """The body rests on the cone between y and z, where limits on each axis would allow more."""
    world.gravity = (0, -0.8 * G, 0.6 * G)
    joint = world.add(ConeTwistJoint(crate(world, 1, 0), anchor=(0, 0, 0), swing_limit=0.5))
    run(world, 1.5)
    return math.degrees(math.hypot(*joint.measure().swing) - 0.5)


@CHECKS.within(1, "%")
def motor(world: World) -> float:
    """It gains speed at its greatest torque, holds its target, and counts whole turns."""
    body, drive = crate(world), JointDrive(target_velocity=10, max_force=10 * _INERTIA)
    hinge = world.add(HingeJoint(body, axis=(0, 1, 0), motor=drive))
    run(world, 0.5)
    gained = body.angular_velocity.y
    run(world, 1.5)
    return max(percent(gained, 5), percent(body.angular_velocity.y, 10), percent(hinge.angle, 15))


@CHECKS.within(5, "mm")
def servo(world: World) -> float:
    body, drive = crate(world, y=0), JointDrive(target_position=1, stiffness=200, damping=40)
    free: tuple[AxisMotion, ...] = ("locked", "free", "locked")
    world.add(SixDofJoint(body, linear=free, linear_drives=(None, drive, None)))
    run(world, 2)
    return 1000 * body.position.distance_to((0, 1 - 2 * G / 200, 0))


@CHECKS.within(5, "mm")
def target(world: World) -> float:
    body = crate(world)
    world.add(TargetJoint(body, position=(1, 1, 0), frequency=2, turns=False))
    run(world, 2)
    return 1000 * body.position.distance_to((1, 1 - G / (4 * math.pi) ** 2, 0))


def _load_error(world: World, beam: Joint, hanger: Joint) -> float:
    """Each holds a crate's weight: one at a metre's reach, and one straight below."""
    world.add(beam)
    world.add(hanger)
    run(world, 1)
    misses = [joint.force.distance_to((0, 2 * G, 0)) for joint in (beam, hanger)]
    return 100 * max(*misses, beam.torque.distance_to((0, 0, 2 * G))) / (2 * G)


@CHECKS.within(2, "%")
def joint_load(world: World) -> float:
    weld = FixedJoint(crate(world, 1, 0), anchor=(0, 0, 0), axis=(1, 2, 3))
    return _load_error(world, weld, DistanceJoint(crate(world, y=-2), slack=True))


@CHECKS.within(2, "%")
def limit_load(world: World) -> float:
    hinge = HingeJoint(crate(world, 1, 0), anchor=(0, 0, 0), axis=(0, 0, 1), limits=(0, 1))
    return _load_error(world, hinge, SliderJoint(crate(world, 3), axis=(0, 1, 0), limits=(0, 1)))


@CHECKS.within(2, "%")
def joint_takes_a_blow(world: World) -> float:
    """A joint's force is the mean over a step, so its sum times dt must equal the impulse."""
    world.gravity = 0
    body = crate(world)
    weld = world.add(FixedJoint(body))
    body.apply_impulse((3, 0, 0))
    return percent(sum(-weld.force.x * DT for _ in steps(world, 0.25)), 3)


@CHECKS.within(2, "%")
def joint_breaks(world: World) -> float:
    """The load grows by 20 N a second."""
    world.gravity = 0
    body = crate(world)
    weld = world.add(FixedJoint(body, break_force=30))
    for time in steps(world, 3):
        if weld.broken:
            return percent(20 * time, 30)
        body.apply_force((20 * time, 0, 0))
    return math.inf


@CHECKS.within(0, "bonds")
def glue(world: World) -> float:
    """It holds 2% less than its strength times its area, and breaks at 2% more."""
    world.gravity = 0
    body = crate(world)
    bond = world.add(GlueJoint(body, area=0.25, strength=120, axis=(1, 0, 0)))
    for _ in steps(world, 0.5):
        body.apply_force((-29.4, 0, 0))
    held = not bond.broken
    for _ in steps(world, 0.5):
        body.apply_force((-30.6, 0, 0))
    return 0 if held and bond.broken else 1


@CHECKS.within(1, "%")
def motor_lifts_an_arm(world: World) -> float:
    """The weight is a metre from the axis, where it has 25 times its own inertia."""
    drive = JointDrive(target_velocity=0.5)
    hinge = world.add(HingeJoint(crate(world, 1, 0), anchor=(0, 0, 0), axis=(0, 0, 1), motor=drive))
    run(world, 1)
    return percent(hinge.angle, 0.5)


@CHECKS.within(1, "%")
def drive_frequency(world: World) -> float:
    world.gravity = 0
    drive = JointDrive(target_position=0.2, frequency=1, damping_ratio=0)
    arm = crate(world, 1, 0, can_sleep=False)
    hinge = world.add(HingeJoint(arm, anchor=(0, 0, 0), axis=(0, 0, 1), motor=drive))
    return percent(period(world, lambda: hinge.angle - 0.2, 2), 1)


@CHECKS.within(1, "degrees")
def limit_after_a_turn(world: World) -> float:
    drive = JointDrive(target_velocity=10, max_force=1)
    hinge = world.add(HingeJoint(crate(world), axis=(0, 1, 0), motor=drive, limits=(-1, 8)))
    run(world, 2)
    return math.degrees(hinge.angle - 8)


@CHECKS.within(1, "degrees")
def oval_swing_limit(world: World) -> float:
    joint = world.add(ConeTwistJoint(crate(world, 1, 0), anchor=(0, 0, 0), swing_limit=(0.8, 0.3)))
    run(world, 1.5)
    return math.degrees(joint.measure().swing[1] + 0.3)


@CHECKS.within(1, "degrees")
def two_limited_angles(world: World) -> float:
    world.gravity = (0, -0.6 * G, 0.8 * G)
    angular: tuple[AxisMotion, ...] = ("locked", (-0.4, 0.4), (-0.2, 0.2))
    joint = world.add(SixDofJoint(crate(world, 1, 0), anchor=(0, 0, 0), angular=angular))
    run(world, 1.5)
    return math.degrees(math.dist(joint.measure().swing, (-0.4, -0.2)))


@CHECKS.within(1, "degrees")
def orientation_drive(world: World) -> float:
    body, aim = crate(world), Quat.from_euler(0.5, 1, -0.3)
    world.add(ConeTwistJoint(body, orientation_drive=OrientationDrive(aim, frequency=2)))
    run(world, 1.5)
    return math.degrees(body.rotation.angle_to(aim))


@CHECKS.within(1, "%")
def joint_friction(world: World) -> float:
    wheel = crate(world, angular_velocity=(0, 10, 0))
    world.add(HingeJoint(wheel, axis=(0, 1, 0), friction=4 * _INERTIA))
    run(world, 1)
    return percent(10 - wheel.angular_velocity.y, 4)


@CHECKS.within(5, "mm")
def bungee(world: World) -> float:
    """At its lowest, the cord holds all the energy of the fall."""
    body = crate(world, y=-0.5)
    world.add(DistanceJoint(body, length=1, slack=True, compliance=1 / 100))
    sag = 2 * G / 100
    lowest = min(body.position.y for _ in steps(world, 1))
    return 1000 * (lowest + 1 + sag + math.sqrt(sag * sag + sag))
