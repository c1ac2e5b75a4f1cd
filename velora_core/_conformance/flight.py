"""Checks of bodies in free flight. A first-order step of 1/120 s is within 1% after a second."""

import math

from .._base.vectors import Quat, Vec3
from .._geometry.mass_properties import MassProperties
from .._world.collider_shapes import BoxCollider
from .._world.world import World
from .runner import Checks
from .scene_parts import DT, G, crate, percent, run, steps

CHECKS = Checks()


@CHECKS.within(1, "%")
def projectile(world: World) -> float:
    body = crate(world, y=0, velocity=(3, 4, 0))
    run(world, 1)
    return 100 * body.position.distance_to((3, 4 - G / 2, 0)) / (G / 2)


@CHECKS.within(1, "%")
def own_gravity(world: World) -> float:
    light, sideways = crate(world, gravity_scale=0.25), crate(world, 5, gravity=(2, 0, 0))
    run(world, 1)
    return max(percent(light.velocity.y, -G / 4), 50 * sideways.velocity.distance_to((2, 0, 0)))


@CHECKS.within(1, "%")
def drag(world: World) -> float:
    world.gravity = 0
    body = crate(world, velocity=(10, 0, 0), angular_velocity=(0, 9, 0), drag=2, angular_drag=1)
    run(world, 1)
    return max(
        percent(body.velocity.x, 10 * math.exp(-2)), percent(body.angular_velocity.y, 9 / math.e)
    )


@CHECKS.within(1, "%")
def force_and_torque(world: World) -> float:
    """A force and a torque act only in the steps for which they are applied."""
    world.gravity = 0
    body = crate(world)
    for _ in range(60):
        body.apply_force((8, 0, 0))
        body.apply_torque((0, 0.5, 0))
        world.step_once(DT)
    run(world, 0.5)
    inertia = 2 * 0.5**2 / 6
    return max(percent(body.velocity.x, 2), percent(body.angular_velocity.y, 0.25 / inertia))


@CHECKS.within(1, "%")
def tilted_inertia(world: World) -> float:
    """A torque about a tilted principal axis turns the body about that axis alone."""
    world.gravity = 0
    tilt = Quat.from_euler(0.3, 0.5, 0.7)
    body = crate(world, collider=BoxCollider(1, 0.2, 0.4, rotation=tilt))
    axis, inertia = tilt.rotate((1, 0, 0)), 2 * (0.2**2 + 0.4**2) / 12
    for _ in range(60):
        body.apply_torque(axis * inertia * 2)
        world.step_once(DT)
    return 100 * body.angular_velocity.distance_to(axis)


@CHECKS.within(1, "mm")
def off_center_spin(world: World) -> float:
    """It turns about its centre of mass, which is not its origin."""
    world.gravity = 0
    weight = MassProperties.sphere(0.25, mass=2).placed((0.2, 0, 0))
    body = crate(world, y=0, mass=None, mass_properties=weight, angular_velocity=(0, 0, math.pi))
    run(world, 1)
    return 1000 * body.position.distance_to((0.4, 0, 0))


@CHECKS.within(2, "%")
def tumbling(world: World) -> float:
    """A brick keeps its angular momentum, which it cannot without the gyroscopic term."""
    world.gravity = 0
    body = crate(world, collider=BoxCollider(1, 0.2, 0.5), angular_velocity=(1, 2, 3))
    start = body.angular_momentum
    drift = max(body.angular_momentum.distance_to(start) for _ in steps(world, 2))
    return 100 * drift / start.length()


@CHECKS.within(1, "mm")
def locks(world: World) -> float:
    body = crate(world, y=0, lock_position="y", lock_rotation=True, velocity=(1, 0, 0))
    for _ in steps(world, 1):
        body.apply_torque((1, 2, 3))
    return 1000 * body.point_to_world((0, 1, 1)).distance_to(Vec3(1, 1, 1))


@CHECKS.within(1, "%")
def one_free_axis(world: World) -> float:
    """A tilted plank with one free axis turns with its moment of inertia about that axis."""
    world.gravity = 0
    tilt, plank = Quat.from_axis_angle((0, 0, 1), math.pi / 4), BoxCollider(1, 0.2, 0.4)
    body = crate(world, collider=plank, rotation=tilt, lock_rotation="xz")
    for _ in range(60):
        body.apply_torque((0, 1, 0))
        world.step_once(DT)
    inertia = 2 * (0.4**2 + (1**2 + 0.2**2) / 2) / 12
    return percent(body.angular_velocity.y, 0.5 / inertia)
