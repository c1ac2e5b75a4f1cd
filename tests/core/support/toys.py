"""Tops, coins, gears, cradles and pool balls. Y is up."""

import math

import numpy as np

from velora_core import (
    ConvexCollider,
    CylinderCollider,
    HingeJoint,
    MeshCollider,
    Quat,
    RigidBody,
    SphereCollider,
)

from .scenes import G, floor, world_with

Y, Z = (0, 1, 0), (0, 0, 1)


def about_z(angle):
    return Quat.from_axis_angle(Z, angle)


def revolved(profile, sides):
    """Points on a circle about y for each (radius, height)."""
    angles = 2 * np.pi * np.arange(sides) / sides
    return [(r * np.cos(each), y, r * np.sin(each)) for r, y in profile for each in angles]


def spinning(collider, tilt, spin, **options):
    """A top whose point is at the origin."""
    lean = about_z(tilt)
    return RigidBody(
        rotation=lean, angular_velocity=lean.rotate(Y) * spin, collider=collider, **options
    )


def on_its_rim(collider, tilt, **options):
    """A cylinder or a cone that leans by `tilt`, with its rim on the floor."""
    height = collider.height / 2 * math.cos(tilt) + collider.radius * math.sin(tilt)
    return RigidBody(position=(0, height, 0), rotation=about_z(tilt), collider=collider, **options)


def nudged(collider, seed):
    rng = np.random.default_rng(seed)
    tilt = rng.uniform(0.05, 0.4)
    push = 0.15 * math.sqrt(G * collider.height) * rng.normal(size=3) * (1, 0, 1)
    spin = math.sqrt(0.15 / collider.height) * rng.normal(size=3) * (1, 3, 1)
    return on_its_rim(collider, tilt, velocity=push, angular_velocity=spin)


def hemisphere(radius, rings, sides, **options):
    """A bowl of triangles, centred on the origin."""
    slopes = np.linspace(1e-3, np.pi / 2, rings + 1)
    points = revolved(zip(radius * np.sin(slopes), -radius * np.cos(slopes), strict=True), sides)
    here = np.arange(rings * sides)
    beside = here - here % sides + (here + 1) % sides
    faces = np.stack([here, beside, beside + sides, here, beside + sides, here + sides], -1)
    return MeshCollider(points, faces.reshape(-1, 3), **options)


def add_gear(world, teeth, x, phase=0.0, module=0.05):
    """A spur gear of a hub and tapered teeth. Returns its hinge."""
    pitch = module * teeth / 2
    flank = np.array([(-1.4, 0.8), (0, 0.7), (0.9, 0.25)]) * module
    tooth = [
        (pitch + r, y, z) for r, half in flank for y in (-half, half) for z in (-module, module)
    ]
    parts = [CylinderCollider(pitch - 1.3 * module, 2 * module, axis="z")]
    for index in range(teeth):
        parts.append(ConvexCollider(tooth, rotation=about_z(phase + math.tau * index / teeth)))
    gear = RigidBody(position=(x, 0, 0), collider=parts, friction=0.1, rolling_resistance=0)
    return world.add(HingeJoint(world.add(gear), anchor=(x, 0, 0), axis=Z))


def elastic(position, radius, restitution=1, **options):
    collider = SphereCollider(radius, restitution=restitution, friction=0, rolling_resistance=0)
    return RigidBody(position=position, collider=collider, **options)


def cradle(swung, radius=0.0125, length=0.15, gap=0.0, angle=0.6, **settings):
    """Five steel balls on rods that hang from the x axis. The first `swung` are drawn back."""
    world = world_with(**settings)
    for index in range(5):
        pivot = np.array((index * (2 * radius + gap), 0, 0))
        drawn = about_z(-angle * (index < swung))
        ball = elastic(pivot + drawn.rotate((0, -length, 0)), radius, rotation=drawn, density=7800)
        world.add(HingeJoint(world.add(ball), anchor=pivot, axis=Z))
    return world


def pool_table(places, radius=0.0286, restitution=1, **settings):
    balls = [elastic((x, radius, z), radius, restitution) for x, z in places]
    return world_with(floor("plane", friction=0), *balls, **settings)
