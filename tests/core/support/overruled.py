"""Scenes in which animation asks for what joints or contacts cannot give."""

import math
from itertools import pairwise

import numpy as np

from velora_core import (
    BoxCollider,
    CapsuleCollider,
    ConeTwistJoint,
    DistanceJoint,
    FixedJoint,
    HingeJoint,
    JointDrive,
    RigidBody,
    SliderJoint,
    SphereCollider,
)

from .scenes import any_rotation, floor, shape, steps, world_with

X, Y, Z = np.eye(3)
LINKS = {
    "ball": lambda a, b, at: ConeTwistJoint(a, b, anchor=at, axis=X),
    "cone": lambda a, b, at: ConeTwistJoint(
        a, b, anchor=at, axis=X, swing_limit=0.5, twist_limits=(-0.2, 0.2)
    ),
    "hinge": lambda a, b, at: HingeJoint(a, b, anchor=at, axis=Z),
    "weld": lambda a, b, at: FixedJoint(a, b, anchor=at),
    "slider": lambda a, b, at: SliderJoint(a, b, anchor=at, axis=X, limits=(-0.001, 0.001)),
}


def top_speed(world, seconds):
    """The greatest speed of any dynamic body's centre."""
    dynamic = [not (body.kinematic or body.static) for body in world.bodies]
    return max(
        np.linalg.norm(world.velocities()[dynamic, :3], axis=1).max() for _ in steps(world, seconds)
    )


def chain(link="ball", count=6, pitch=0.5, masses=(1,), **settings):
    """A straight chain along x between two kinematic bodies. Returns the world and the far one."""
    world = world_with(**settings)
    size = (0.8 * pitch, 0.2 * pitch, 0.2 * pitch)
    bodies = [RigidBody(kinematic=True)]
    for index in range(count):
        place = X * pitch * (index + 0.5)
        mass = masses[index % len(masses)]
        bodies.append(RigidBody(position=place, mass=mass, collider=BoxCollider(*size)))
    bodies.append(RigidBody(kinematic=True, position=X * pitch * count))
    for body in bodies:
        world.add(body)
    for index, (a, b) in enumerate(pairwise(bodies)):
        world.add(LINKS[link](a, b, X * pitch * index))
    return world, bodies[-1]


def piston(max_force=math.inf, **settings):
    """A crank at 3 rad/s, a rod, and a piston on a slider. Returns the world and the cylinder."""
    world = world_with(**settings)
    cylinder = world.add(RigidBody(kinematic=True, position=(1, 0, 0)))
    crank, rod, head = (
        world.add(RigidBody(position=(x, 0, z), collider=BoxCollider(length, 0.05, 0.05)))
        for x, z, length in ((0.1, 0, 0.2), (0.6, 0.06, 0.8), (1, 0.12, 0.2))
    )
    motor = JointDrive(target_velocity=3, max_force=max_force)
    world.add(HingeJoint(crank, anchor=(0, 0, 0), axis=Z, motor=motor))
    world.add(HingeJoint(crank, rod, anchor=(0.2, 0, 0.03), axis=Z))
    world.add(HingeJoint(rod, head, anchor=(1, 0, 0.09), axis=Z))
    world.add(SliderJoint(cylinder, head, anchor=(1, 0, 0.12), axis=X))
    return world, cylinder


def press(kind, count=3, seed=0, **settings):
    """Props of 20 cm under a plate at 0.5 m. Returns the world and the plate."""
    rng = np.random.default_rng(seed)
    plate = RigidBody(kinematic=True, position=(0, 1.5, 0), collider=BoxCollider(4, 2, 4))
    world = world_with(floor(), plate, **settings)
    for index in range(count):
        place = (0.3 * index + rng.uniform(0, 0.05), 0.2, rng.uniform(-0.2, 0.2))
        collider = shape(kind, 0.2, seed + index)
        world.add(RigidBody(position=place, rotation=any_rotation(rng), collider=collider))
    return world, plate


def rope_at_a_post(**settings):
    """A rope of capsules between two hands, in front of a post. Returns the world and the hands."""
    world = world_with(CapsuleCollider(0.1, 4, position=(0.9, 0, 0.3)), **settings)
    hands = [RigidBody(kinematic=True, position=X * x) for x in (0, 2)]
    links = [
        RigidBody(position=X * (0.1 + 0.2 * index), collider=CapsuleCollider(0.03, 0.19, axis="x"))
        for index in range(10)
    ]
    bodies = [world.add(body) for body in (hands[0], *links, hands[1])]
    for index, (a, b) in enumerate(pairwise(bodies)):
        world.add(LINKS["ball"](a, b, X * 0.2 * index))
    return world, hands


def random_rig(seed, **settings):
    """Twelve bodies with joints of every kind and some loops, on three kinematic anchors."""
    rng = np.random.default_rng(seed)
    world = world_with(**settings)
    anchors = [world.add(RigidBody(kinematic=True, position=rng.normal(size=3))) for _ in range(3)]
    bodies = []
    for _ in range(12):
        collider = BoxCollider(*rng.uniform(0.05, 0.5, 3))
        collider = collider if rng.random() < 0.7 else SphereCollider(0.1)
        pose = {"position": rng.uniform(-1, 1, 3), "rotation": any_rotation(rng)}
        bodies.append(
            world.add(RigidBody(collider=collider, mass=10 ** rng.uniform(-1, 1), **pose))
        )
    pairs = [*pairwise(bodies), *zip(anchors, bodies[::5], strict=True)]
    pairs += [[bodies[index] for index in rng.choice(12, 2, replace=False)] for _ in range(2)]
    for a, b in pairs:
        kind = rng.choice([*LINKS, "rod"])
        middle = (np.array(a.position) + b.position) / 2
        world.add(DistanceJoint(a, b) if kind == "rod" else LINKS[kind](a, b, middle))
    for anchor in anchors:
        anchor.velocity, anchor.angular_velocity = rng.normal(size=(2, 3)) * 0.5
    return world, anchors
