"""The fixed step, axes and bulk reads."""

import subprocess
import sys
import threading
from types import SimpleNamespace

import numpy as np
import pytest

from velora_core import (
    CapsuleCollider,
    InvalidWorldError,
    PlaneCollider,
    Quat,
    RigidBody,
    Vec3,
    World,
)

from ..support.scenes import ball, busy_world, crate, floor, run, world_with


def test_the_remainder_is_kept_for_the_next_call():
    world = World()
    assert world.step(2.5 / 120) == 2
    assert world.alpha == pytest.approx(0.5)
    assert world.step(0.5 / 120) == 1
    assert (world.step_count, world.time, world.alpha) == (
        3,
        pytest.approx(3 / 120),
        pytest.approx(0),
    )


@pytest.mark.parametrize("fps", [24, 30, 50, 144])
def test_the_frame_rate_does_not_change_the_result(fps):
    framed, stepped = busy_world(8), busy_world(8)
    for _ in range(fps):
        framed.step(1 / fps)
    run(stepped, 1)
    assert framed.state_hash() == stepped.state_hash()


def test_time_beyond_max_sub_steps_is_dropped():
    world = World(max_sub_steps=3)
    assert world.step(10) == 3
    assert world.step(0) == 0


def test_a_fixed_step_of_zero_steps_by_what_it_is_given():
    world = World(fixed_step=0)
    body = world.add(ball(y=0))
    world.step(0.3)
    assert body.position.y == pytest.approx(-9.8 * 0.09 / 2)


def test_interpolation_blends_the_last_step():
    body = ball(y=0, velocity=(12, 0, 0), angular_velocity=(0, 12, 0))
    world = world_with(body, gravity=0)
    world.step(1.25 / 120)
    assert body.interpolated(world.alpha) == pytest.approx((0.025, 0, 0))
    assert body.interpolated_rotation(world.alpha) == pytest.approx(
        Quat.from_axis_angle((0, 1, 0), 0.025)
    )
    body.set_pose((9, 0, 0))
    assert body.interpolated(0) == (9, 0, 0)


@pytest.mark.parametrize(("axis", "height"), [("x", 0.25), ("y", 0.25), ("z", 1)])
def test_z_can_be_up(axis, height):
    world = World(up="z")
    world.add(PlaneCollider(axis="z"))
    body = world.add(RigidBody(position=(0, 0, 1.2), collider=CapsuleCollider(0.25, 2, axis=axis)))
    run(world, 0.8)
    assert world.gravity == (0, 0, -9.8)
    assert body.position == pytest.approx((0, 0, height), abs=0.001)


def test_values_go_in_by_attribute_first_and_come_out_immutable():
    class WFirst(list):
        w, x, y, z = 0.8, 0.6, 0.0, 0.0

    body = RigidBody(
        position=SimpleNamespace(x=1, y=2, z=3),
        rotation=WFirst([0.8, 0.6, 0, 0]),
        velocity=np.array([4, 5, 6], dtype=np.float32),
    )
    assert (body.position, body.rotation, body.velocity) == (
        Vec3(1, 2, 3),
        (0.6, 0, 0, 0.8),
        (4, 5, 6),
    )
    with pytest.raises(AttributeError):
        body.position.x = 0


def test_poses_follow_the_order_of_bodies():
    first, second, third = crate(1), crate(3, static=True), crate(5)
    world = world_with(floor(), first, second, third)
    world.remove(first)
    world.add(first)
    assert world.bodies == (second, third, first)
    assert world.poses().tolist() == [[x, 0.5, 0, 0, 0, 0, 1] for x in (3, 5, 1)]
    assert World().poses().shape == (0, 7)


def test_a_world_refuses_use_while_another_thread_steps_it():
    world = busy_world(200)
    stepper = threading.Thread(target=run, args=(world, 0.5))
    refusals = 0
    stepper.start()
    while stepper.is_alive():
        try:
            world.poses()
        except InvalidWorldError:
            refusals += 1
    assert refusals > 0, "the step must release the GIL"
    assert world.step_count == 60


def test_the_core_runs_without_blender():
    program = (
        "import sys; sys.modules['bpy'] = sys.modules['mathutils'] = None; import velora_core as v;"
        "w = v.World(); b = w.add(v.RigidBody()); w.step_once(1); print(b.position.y)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "-4.9"
