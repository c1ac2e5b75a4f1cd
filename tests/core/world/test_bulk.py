"""Reading and pushing all of a world's bodies in one call."""

import numpy as np
import pytest

from velora_core import InvalidValueError, RigidBody, SphereCollider

from ..support.scenes import ball, busy_world, run, world_with


def test_the_arrays_say_what_each_body_says():
    world = busy_world(12)
    world.add(RigidBody(position=(9, 0, 0), collider=SphereCollider(1, position=(1, 2, 3)))).sleep()
    run(world, 0.2)
    assert world.centers_of_mass().tolist() == [list(body.center_of_mass) for body in world.bodies]
    assert world.masses().tolist() == [body.mass for body in world.bodies]
    assert world.sleeping().tolist() == [False] * 13 + [True]


def test_forces_in_bulk_act_as_they_do_one_by_one():
    world, clone = busy_world(12), busy_world(12)
    forces, torques = np.random.default_rng(1).normal(size=(2, 13, 3)) * 100
    for _ in range(30):
        world.apply_forces(forces, torques)
        for body, force, torque in zip(clone.bodies, forces, torques, strict=True):
            body.apply_force(force)
            body.apply_torque(torque)
        world.step_once()
        clone.step_once()
    assert world.state_hash() == clone.state_hash()


@pytest.mark.parametrize(("wake", "speeds"), [(True, [1, 1]), (False, [0, 1])])
def test_a_force_wakes_sleepers_only_if_asked(wake, speeds):
    world = world_with(ball(0), ball(3), gravity=0)
    world.bodies[0].sleep()
    world.apply_forces((120, 0, 0), wake=wake)
    world.step_once()
    assert world.velocities()[:, 0] == pytest.approx(speeds)


@pytest.mark.parametrize(
    ("torques", "message"), [(np.zeros((3, 3)), "3 torques for 2"), ((0, np.nan, 0), "torques")]
)
def test_bad_rows_are_refused_and_push_nothing(torques, message):
    world = world_with(ball(0), ball(3), gravity=0)
    with pytest.raises(InvalidValueError, match=message):
        world.apply_forces((1, 0, 0), torques)
    world.step_once()
    assert not world.velocities().any()
