"""Random walks over rubble, which has every kind of crease, funnel and overhang."""

import numpy as np
import pytest

from velora_core import HeightfieldCollider, MeshCollider

from ..support.obstacle_course import RATES
from ..support.oracle import CONVEX, any_collider
from ..support.random_walk import wander
from ..support.scenes import world_with


def rubble(make, seed, hz):
    rng = np.random.default_rng(seed)
    spots = rng.uniform((-6, -0.5, -6), (6, 1.5, 6), (70, 3))
    if make == "crags":
        heights = rng.normal(size=(60, 60)) * 0.3
        return world_with(HeightfieldCollider(heights, 0.45), hz=hz), spots
    parts = [
        any_collider(CONVEX[i % 6], rng, 1.5, square=i % 3 == 0, position=spot)
        for i, spot in enumerate(spots)
    ]
    if make == "meshes":
        parts = [
            MeshCollider(*part.to_geometry(12), position=part.position, rotation=part.rotation)
            for part in parts
        ]
    return world_with(HeightfieldCollider(np.zeros((9, 9)), 3), *parts, hz=hz), spots


@RATES
@pytest.mark.parametrize("make", ["solids", "meshes", "crags"])
def test_it_never_sinks_in_hangs_or_gets_stuck(make, hz):
    assert wander(*rubble(make, hz, hz), 6000 / hz, seed=hz) > 0.3
