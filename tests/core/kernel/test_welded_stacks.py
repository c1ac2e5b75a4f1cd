"""Welding a stack together must not make it softer."""

import pytest

from velora_core import BoxCollider, FixedJoint, RigidBody

from ..support.scenes import floor, steps, world_with


def greatest_sink(count, thickness, welded):
    world = world_with() if welded else world_with(floor("plane"))
    below = None
    for level in range(count):
        slab = BoxCollider(4 * thickness, thickness, 4 * thickness)
        top = world.add(RigidBody(position=(0, (level + 0.5) * thickness, 0), collider=slab))
        if welded:
            anchor = (0, level * thickness, 0)
            world.add(FixedJoint(top, below, anchor=anchor, collide_connected=False))
        below = top
    start = top.position.y
    return max(start - top.position.y for _ in steps(world, 2))


@pytest.mark.parametrize("thickness", [0.02, 0.2, 1])
@pytest.mark.parametrize("count", [5, 12, 25])
def test_a_welded_stack_sinks_no_more_than_a_loose_one(count, thickness):
    assert greatest_sink(count, thickness, True) <= greatest_sink(count, thickness, False)
