"""Closed 2 m cubes about the origin, and props of very different sizes and masses to fill them."""

import itertools

import numpy as np

from velora_core import BoxCollider, ConvexCollider, MeshCollider, RigidBody

from .scenes import SHAPES, any_rotation, box_mesh, shape

WALL = 0.02


def walls(kind):
    if kind == "mesh":
        return MeshCollider(*box_mesh(2, 2, 2))
    sides = list(itertools.product(np.eye(3), (-1, 1)))
    if kind == "boxes":
        return [
            BoxCollider(*(2 + 2 * WALL - (2 + WALL) * axis), position=side * (1 + WALL / 2) * axis)
            for axis, side in sides
        ]
    corners = np.array(list(itertools.product((-1.0, 1.0), repeat=3)))
    faces = [corners[corners @ axis == side] for axis, side in sides]
    return [ConvexCollider([*face, *face * (1 + WALL)]) for face in faces]


def props(seed, count, speed, velocity=(0, 0, 0)):
    """Every third is a thin plate. They are 4 to 25 cm wide, and made of foam, wood or gold."""
    rng = np.random.default_rng(seed)
    bodies = []
    for index, cell in enumerate(rng.permutation(list(np.ndindex(4, 4, 4)))[:count]):
        size = 0.25 * 10 ** rng.uniform(-0.8, 0)
        collider = shape(SHAPES[index % len(SHAPES)], size, index)
        bodies.append(
            RigidBody(
                position=(cell - 1.5) * 0.46,
                rotation=any_rotation(rng),
                velocity=rng.normal(size=3) * speed + velocity,
                collider=collider if index % 3 else BoxCollider(size, size / 20, size),
                density=float(rng.choice([100, 450, 19320])),
                restitution=float(rng.choice([0, 0.6])),
            )
        )
    return bodies


def count_outside(container, bodies):
    places = np.array([container.point_to_local(body.center_of_mass) for body in bodies])
    return int(np.sum(~(np.abs(places).max(axis=1) < 1 + WALL)))
