"""Changes between steps, sleep, and what the world reports afterwards."""

import math

from .._joints.frame_joints import FixedJoint
from .._world.collider_shapes import BoxCollider
from .._world.world import World
from .runner import Checks
from .scene_parts import DT, G, crate, ground, percent, run

CHECKS = Checks()


@CHECKS.within(1, "mm")
def teleport_and_impulse(world: World) -> float:
    world.gravity = 0
    body = crate(world, velocity=(1, 0, 0))
    run(world, 0.25)
    body.position = (0, 5, 0)
    body.apply_impulse((0, 0, 4))
    run(world, 0.5)
    return 1000 * body.position.distance_to((0.5, 5, 1))


@CHECKS.within(1, "%")
def changed_mass_and_type(world: World) -> float:
    world.gravity = 0
    body = crate(world, static=True)
    run(world, 0.1)
    body.static, body.mass = False, 5
    body.apply_force((600, 0, 0))
    run(world, 0.1)
    return percent(body.velocity.x, 600 / 5 * DT)


@CHECKS.within(5, "mm")
def changed_collider(world: World) -> float:
    ground(world)
    body = crate(world, y=0.25)
    run(world, 0.25)
    body.remove_collider(body.colliders[0])
    body.add_collider(BoxCollider(0.5, 0.2, 0.5))
    run(world, 1)
    return 1000 * (body.position.y - 0.1)


@CHECKS.within(5, "mm")
def sleeper_loses_support(world: World) -> float:
    """One shelf is removed, one moved away, and one no longer collides with its crate."""
    ground(world)
    shelves = [world.add(BoxCollider(1, 0.2, 1, position=(x, 0.9, 0))) for x in (0, 3, 6)]
    crates = [crate(world, x, 1.25) for x in (0, 3, 6)]
    run(world, 3)
    if not world.sleeping().all():
        raise ArithmeticError("a crate at rest was still awake after 3 s")
    world.remove(shelves[0])
    shelves[1].position = (3, 9, 9)
    world.set_collisions_between(shelves[2], crates[2], False)
    run(world, 1.5)
    return 1000 * max(abs(body.position.y - 0.25) for body in crates)


@CHECKS.within(1, "%")
def sleep_and_wake(world: World) -> float:
    """Put to sleep in the air it stays there, and it falls only from when it is woken."""
    body = crate(world)
    body.sleep()
    run(world, 0.5)
    body.wake_up()
    run(world, 0.5)
    return percent(body.velocity.y, -G / 2)


@CHECKS.within(1, "%")
def slow_drift(world: World) -> float:
    """What moves visibly is not put to sleep."""
    world.gravity = 0
    drifting = crate(world, velocity=(0.01, 0, 0))
    turning = crate(world, 3, angular_velocity=(0, 0.05, 0))
    run(world, 3)
    return max(percent(drifting.position.x, 0.03), percent(turning.angular_velocity.y, 0.05))


@CHECKS.within(2, "%")
def changed_friction(world: World) -> float:
    floor = ground(world, friction=0)
    body = crate(world, velocity=(4, 0, 0))
    run(world, 0.5)
    floor.friction = 0.5
    run(world, 0.5)
    return percent(4 - body.velocity.x, 0.5 * G / 2)


@CHECKS.within(1, "%")
def removed_joint(world: World) -> float:
    body = crate(world)
    weld = world.add(FixedJoint(body))
    run(world, 1)
    world.remove(weld)
    run(world, 0.5)
    return percent(body.velocity.y, -G / 2)


@CHECKS.within(1, "mm")
def rays_and_interpolation(world: World) -> float:
    world.gravity = 0
    body = crate(world, y=0, velocity=(6, 0, 0))
    run(world, 1)
    hit = world.raycast_first((6, 3, 0), (0, -1, 0))
    between = body.interpolated(0.5).distance_to((6 - 3 * DT, 0, 0))
    return 1000 * max(abs(hit.distance - 2.75) if hit else math.inf, between)
