"""A character, and obstacles made of boxes or triangles. Y is up, and it heads along x."""

import math

import numpy as np
import pytest

from velora_core import BoxCollider, CharacterController, MeshCollider, Quat

from .scenes import box_mesh, steps, world_with

RATES = pytest.mark.parametrize("hz", [30, 60, 120, 240])
MAKES = pytest.mark.parametrize("make", ["boxes", "mesh"])
SKIN = 0.0003  # the gap that a character keeps from surfaces


def block(x, y, z=(-5, 5)):
    """A box, from its ranges along the axes."""
    low, high = np.array([x, y, z], float).T
    return BoxCollider(*(high - low), position=(low + high) / 2)


def ground():
    return block((-60, 60), (-1, 0), (-60, 60))


def ramp(degrees, length=12.0, start=0.0):
    """A ramp whose top rises along x, from the ground at `start`."""
    turn = Quat.from_axis_angle((0, 0, 1), math.radians(degrees))
    middle = turn.rotate((length / 2, -0.5, 0)) + np.array((start, 0, 0))
    return BoxCollider(length, 1, 20, position=middle, rotation=turn)


def stairs(count=10, rise=0.18, run=0.28):
    """The first riser is at x = 0, and a long landing follows the last."""
    return [
        block((i * run, (i + 1) * run if i < count - 1 else 40), (0, (i + 1) * rise))
        for i in range(count)
    ]


def made_of(make, boxes):
    """The boxes themselves, or one mesh of them all."""
    if make == "boxes":
        return list(boxes)
    points, triangles = [], []
    for box in boxes:
        corners, faces = box_mesh(*box.size)
        triangles.append(faces + len(points))
        points += map(box.pose.to_world, corners)
    return [MeshCollider(points, np.concatenate(triangles))]


def make_character(x=0.0, y=0.0, z=0.0, **options):
    """A character with its feet at the given place."""
    options = {"step_height": 0.3, "slope_limit": 45} | options
    return CharacterController(position=(x, y + 0.9, z), **options)


def course(player, *boxes, make="boxes", hz=120, others=(), **settings):
    """A world that has taken one step, so that the character has found the ground."""
    scenery = made_of(make, boxes) if boxes else []
    world = world_with(*scenery, *others, player, hz=hz, **settings)
    world.step_once()
    return world


def trail(world, player, seconds):
    """Where its feet are after each step, and whether it was always grounded."""
    rows = np.array([(*player.feet, player.is_grounded) for _ in steps(world, seconds)])
    return rows[:, :3], bool(rows[:, 3].all())
