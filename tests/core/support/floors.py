"""Level floors of planks and tiles, with bevels and gaps. Their tops are at a height of 0."""

import itertools
import math

import numpy as np

from velora_core import BoxCollider, ConvexCollider, MeshCollider

FLOOR_KINDS = ("hulls", "meshes", "one mesh")


def bevelled_box(size, bevel, segments=1):
    """The corners of a box about the origin whose top and bottom rims are bevelled."""
    half = np.array(size) / 2
    return [
        (half - bevel * np.array([1 - math.sin(a), 1 - math.cos(a), 1 - math.sin(a)])) * signs
        for a in np.linspace(0, math.pi / 2, segments + 1 if bevel else 1)
        for signs in itertools.product((-1, 1), repeat=3)
    ]


def paving(kind, places, size, bevel=0.0, segments=1, **surface):
    """Colliders for a slab of `size` with the middle of its top at each of `places`."""
    centers = np.array(places) - (0, size[1] / 2, 0)
    if kind == "boxes":
        return [BoxCollider(*size, position=center, **surface) for center in centers]
    hull = ConvexCollider(bevelled_box(size, bevel, segments), **surface)
    if kind == "hulls":
        return [hull.copy(position=center) for center in centers]
    points, triangles = map(np.array, hull.to_geometry())
    if kind == "meshes":
        return [MeshCollider(points + center, triangles, **surface) for center in centers]
    every = [triangles + index * len(points) for index in range(len(centers))]
    return [MeshCollider(np.vstack([points + c for c in centers]), np.vstack(every), **surface)]


def planks(kind, bevel=0.005, segments=1, gap=0.01, length=6.0, **surface):
    """Planks 14 cm wide that lie along z, from x = -1 to `length`."""
    places = [(x, 0, 0) for x in np.arange(-1, length, 0.14 + gap)]
    return paving(kind, places, (0.14, 0.03, 12), bevel, segments, **surface)


def tiles(kind, bevel=0.005, segments=1, gap=0.01, length=6.0, **surface):
    """Tiles 30 cm square, from -1 to `length` in x and z."""
    line = np.arange(-1, length, 0.3 + gap)
    places = [(x, 0, z) for x in line for z in line]
    return paving(kind, places, (0.3, 0.03, 0.3), bevel, segments, **surface)
