"""A joint that is torn apart takes energy, and gives none."""

import numpy as np
import pytest

from velora_core import (
    BoxCollider,
    ConeTwistJoint,
    DistanceJoint,
    FixedJoint,
    HingeJoint,
    RigidBody,
    SixDofJoint,
    SliderJoint,
    World,
)

from ..support.scenes import run

ANCHOR = {"anchor": (0, 0, 0.42)}
SLIP = {"linear": ((-0.02, 0.02),) * 3, "angular": ("free",) * 3}
JOINTS = {
    "fixed": (FixedJoint, ANCHOR),
    "rope": (DistanceJoint, {"slack": True}),
    "hinge": (HingeJoint, ANCHOR | {"limits": (-0.1, 0.1), "friction": 5}),
    "slider": (SliderJoint, ANCHOR | {"limits": (-0.02, 0.02)}),
    "cone": (ConeTwistJoint, ANCHOR | {"swing_limit": 0.1, "twist_limits": (-0.1, 0.1)}),
    "bar": (SixDofJoint, ANCHOR | SLIP | {"linear_friction": 300, "friction": 5}),
}


@pytest.mark.parametrize("solver", ["soft", "xpbd"])
@pytest.mark.parametrize("speed", [10, 30, 100, 1000])
@pytest.mark.parametrize("name", JOINTS)
def test_a_body_that_tears_its_joint_flies_on_no_faster(name, speed, solver):
    world, velocity = World(gravity=(0, 0, 0), solver=solver), np.array([6, 2, 3]) * speed / 7
    heavy = world.add(RigidBody(collider=BoxCollider(0.4, 0.4, 0.8), mass=300))
    light = RigidBody(position=(0, 0, 0.6), collider=BoxCollider(0.1, 0.2, 0.3), mass=10)
    world.add(light).velocity = velocity
    kind, options = JOINTS[name]
    world.add(kind(heavy, light, break_force=1000, **options))
    run(world, 0.1)
    assert not world.joints
    assert speed - 2 < np.linalg.norm(light.velocity) < speed
    momentum = 300 * np.array(heavy.velocity) + 10 * np.array(light.velocity)
    assert momentum == pytest.approx(10 * velocity, rel=1e-3)
