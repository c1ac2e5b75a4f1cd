"""A scene large enough for threads, built with no function whose rounding differs by platform."""

import random

from velora_core import (
    BoxCollider,
    CapsuleCollider,
    CharacterController,
    ConeCollider,
    ConvexCollider,
    CylinderCollider,
    FixedJoint,
    MeshCollider,
    RigidBody,
    SphereCollider,
    Vec3,
)

from .linkages import add_chain
from .scenes import ball, crate, grid, world_with


def crowded_world(**settings):
    """A pile and a welded wall that are each large enough to be split, and many small islands."""
    draw = random.Random(1).random
    bumps = grid(64, 32, lambda x, z: 0.02 * (x % 2) * (z % 3) + 0.004 * x * x)
    world = world_with(MeshCollider(*bumps), drag=0.05, **settings)
    for x, z, width, depth in ((2, 0, 0.5, 4), (-2, 0, 0.5, 4), (0, 2, 4, 0.5), (0, -2, 4, 0.5)):
        world.add(BoxCollider(width, 8, depth, position=(x, 3, z)))
    shapes = [
        BoxCollider(0.3, 0.25, 0.3),
        SphereCollider(0.2),
        CapsuleCollider(0.14, 0.45),
        CylinderCollider(0.16, 0.3),
        ConeCollider(0.17, 0.3),
        ConvexCollider([[0.32 * draw() - 0.16 for _ in "xyz"] for _ in range(20)]),
    ]
    places = [
        (i % 7 * 0.48 - 1.44, 0.4 + i // 49 * 0.46, i // 7 % 7 * 0.48 - 1.44) for i in range(490)
    ]
    places += [(i % 10 - 4.5, 1, 5 + i // 10) for i in range(100)]
    for index, place in enumerate(places):
        world.add(
            RigidBody(
                position=place,
                rotation=[draw() - 0.5 for _ in "xyzw"],
                collider=shapes[index % len(shapes)].copy(),
                mass=1 + 4 * draw(),
                restitution=0.4 * (index % 11 == 0),
            )
        )
    bricks = [world.add(crate(i % 12 - 5.5, 0.8 + i // 12, -8)) for i in range(120)]
    for index, brick in enumerate(bricks):
        for other in (index - 12, index - 1 if index % 12 else -1):
            if other >= 0:
                world.add(
                    FixedJoint(brick, bricks[other], collide_connected=False, break_force=1e4)
                )
    world.add(ball(0, 5, -12, mass=300, velocity=(0, 0, 40)))
    for z in range(4):
        add_chain(world, [Vec3(8 + 0.25 * i, 5, z) for i in range(8)], load=20)
    paddle = BoxCollider(3, 0.4, 0.1)
    world.add(
        RigidBody(position=(0, 0.3, 8), collider=paddle, kinematic=True, angular_velocity=(0, 2, 0))
    )
    world.add(CharacterController(position=(-6, 1.3, 6))).set_intent(1, 0)
    return world
