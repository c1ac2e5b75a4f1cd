"""Scenes that make no sense end in finite numbers or a named error, and never in a crash."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

from velora_core import (
    BoxCollider,
    ConvexCollider,
    InvalidWorldError,
    MeshCollider,
    RigidBody,
    SphereCollider,
    VeloraError,
)

from ..support.scenes import FLOORS, SHAPES, ball, crate, floor, grid, run, shape, world_with

measures_memory = pytest.mark.skipif(
    sys.platform != "linux" or "LD_PRELOAD" in os.environ,
    reason="It needs Linux's limits, and an allocator without a sanitizer",
)
DEGENERATE = {
    "one point": np.zeros((9, 3)),
    "a line": np.outer(np.arange(9), (1, 2, 3)) * 0.1,
    "a needle": np.outer(np.arange(9), (1, 0, 0)) + 1e-9 * np.sin(np.arange(27)).reshape(9, 3),
    "the same triangle thrice": np.tile([(-2, 0, -2), (0, 0, 2), (2, 0, -2)], (3, 1)),
    "a speck": 1e-12 * np.sin(np.arange(27.0) ** 2).reshape(9, 3),
    "a vast one": 1e8 * np.sin(np.arange(27.0) ** 2).reshape(9, 3),
}


def is_finite(world):
    return np.isfinite(world.poses()).all() and np.isfinite(world.velocities()).all()


def in_new_process(program):
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[3])}
    head = "import gc, os, resource, numpy as np\nfrom velora_core import *\n"
    head += "def used(column): return int(open('/proc/self/statm').read().split()[column]) * 4096\n"
    command = [sys.executable, "-c", head + textwrap.dedent(program)]
    return subprocess.check_output(command, env=environment, text=True).splitlines()


@pytest.mark.parametrize("as_hull", [False, True])
@pytest.mark.parametrize("name", DEGENERATE)
def test_a_degenerate_mesh_is_refused_or_harmless(name, as_hull):
    points = DEGENERATE[name]
    world = world_with(floor(), *(RigidBody(position=(0, 1, 0), collider=shape(s)) for s in SHAPES))
    try:
        if as_hull:
            world.add(RigidBody(position=(0, 2, 0), collider=ConvexCollider(points)))
        else:
            world.add(MeshCollider(points, np.arange(9).reshape(3, 3)))
    except VeloraError:
        assert len(world.bodies) == len(SHAPES)
    run(world, 0.5)
    assert is_finite(world)


def test_a_thousand_bodies_in_one_spot_begin_to_part():
    world = world_with(floor())
    world.add_instances(np.tile((0, 0.5, 0), (1000, 1)), collider=SphereCollider(0.5))
    run(world, 2 / 120)
    assert is_finite(world)
    assert np.ptp(world.poses()[:, :3], axis=0).max() > 0
    assert np.abs(world.velocities()).max() < 5


def test_too_many_pairs_stop_a_step_until_the_bodies_are_spread_out():
    world = world_with()
    bodies = world.add_instances(np.zeros((2600, 3)), collider=SphereCollider(0.5))
    with pytest.raises(InvalidWorldError, match="3,000,000 pairs"):
        world.step_once()
    assert not world.poses()[:, :3].any()
    for index, body in enumerate(bodies):
        body.position = (2 * index, 0, 0)
    world.step_once()
    assert (world.poses()[:, 1] < 0).all()


def test_too_many_bodies_are_refused_before_any_is_made():
    world = world_with(crate())
    with pytest.raises(InvalidWorldError, match="4,000,000"):
        world.add_instances(np.zeros((2_000_000, 3)), collider=SphereCollider(0.5))
    assert len(world.bodies) == 1


@pytest.mark.parametrize("kind", FLOORS)
def test_a_million_metres_a_second_into_any_floor_stays_finite_and_above_it(kind):
    bodies = [
        RigidBody(position=(2 * i - 8, 3, 0), velocity=(0, -1e6, 0), collider=shape(name))
        for i, name in enumerate(SHAPES)
    ]
    world = world_with(floor(kind), *bodies)
    world.step_once()
    assert (world.poses()[:, 1] > -0.2).all()
    run(world, 0.2)
    assert is_finite(world)


@pytest.mark.parametrize("meshed", [False, True])
def test_a_die_rests_as_well_a_hundred_kilometres_away(meshed):
    far = np.array([1e5, 1e5, -1e5])
    ground = MeshCollider(*grid(40, 0.4)) if meshed else BoxCollider(1, 2, 1, position=(0, -1, 0))
    ground.position = far + ground.position
    die = RigidBody(position=np.add(far, (0, 0.03, 0)), collider=BoxCollider(0.01, 0.01, 0.01))
    run(world_with(ground, die, ball(*np.add(far, (0.1, 0.1, 0)), radius=0.01)), 1)
    assert die.position - far == pytest.approx((0, 0.005, 0), abs=1e-4)


@measures_memory
@pytest.mark.parametrize("threads", [1, 2])
def test_running_out_of_memory_is_a_python_error(threads):
    lines = in_new_process(f"""
        world, other = World(threads={threads}), World()
        world.add_instances(np.zeros((2000, 3)), collider=SphereCollider(0.5))
        points = np.random.default_rng(0).random((3_000_000, 3))
        resource.setrlimit(resource.RLIMIT_AS, (used(0) + 150_000_000, -1))
        for call in (world.step_once, world.poses, lambda: MeshCollider(points, None)):
            try:
                call()
            except MemoryError as error:
                print("MemoryError", "world" in str(error))
        del world
        other.add(RigidBody())
        other.step(1 / 60)
        print(other.poses()[0, 1] < 0)
    """)
    assert lines == ["MemoryError False", "MemoryError True", "MemoryError False", "True"]


@measures_memory
def test_memory_does_not_grow_as_bodies_come_and_go():
    """`VELORA_EXAMPLES=25` makes it a million steps."""
    steps = 40_000 * int(os.environ.get("VELORA_EXAMPLES", "1"))
    (growth,) = in_new_process(f"""
        world, bodies, box = World(), [], BoxCollider(0.9, 0.9, 0.9)
        world.add(BoxCollider(20, 1, 20, position=(0, -0.5, 0)))
        world.on("contact_begin", lambda event: None)
        for step in range({steps}):
            if step % 8 == 0:
                place = (step // 8 % 5 - 2, 0.5, step // 40 % 3)
                bodies.append(world.add(RigidBody(position=place, collider=box.copy())))
                if len(bodies) > 6:
                    world.add(DistanceJoint(bodies[-1], bodies[-2]))
                    world.remove(bodies.pop(0))
            if step % 2000 == 0:
                gc.collect()
            if step == 20_000:
                before = used(1)
            world.step_once()
        print(used(1) - before)
    """)
    assert int(growth) < 300_000
