"""The same input gives the same bits, on any number of threads and any processor."""

import ctypes
import os
import platform
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from velora_core import BoxCollider, PlaneCollider, World, world_from_json

from ..support.large_scene import crowded_world
from ..support.linkages import add_block
from ..support.scenes import ball, busy_world, floor, run, world_with

# Any change to the step's arithmetic changes these. Pin the new ones once all else passes.
PINNED = {"soft": "48b82fc926c1da0e80a3260761bc5e10", "xpbd": "86b37b6fe4f7a62d05ed7eb37d12fbb4"}
PINNED_GLUE = "7b75adf95937a8852d668e8b852152e6"


def final_hash(solver="soft", threads=None):
    world = crowded_world(solver=solver, threads=threads)
    run(world, 1)
    return world.state_hash()


@pytest.mark.parametrize("solver", PINNED)
@pytest.mark.parametrize("threads", [1, 2, 3, 8])
def test_every_number_of_threads_gives_the_pinned_state(solver, threads):
    assert final_hash(solver, threads) == PINNED[solver]


@pytest.mark.parametrize("threads", [1, 3])
def test_a_large_glued_wall_breaks_to_the_pinned_state(threads):
    """It has enough pieces for the threads to share its stress."""
    world = world_with(floor(), threads=threads)
    add_block(world, (40, 40, 1), 3e5, 0.125, (-2.5, 0, 0))
    world.add(ball(0, 2, 0.5, radius=0.2, mass=100, velocity=(0, 0, -15)))
    bonds = len(world.joints)
    run(world, 0.2)
    assert 10 < bonds - len(world.joints) < bonds
    assert world.state_hash() == PINNED_GLUE


def test_two_worlds_step_at_once_from_two_threads():
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(final_hash, PINNED, [2, 2])) == list(PINNED.values())


@pytest.mark.parametrize("solver", PINNED)
def test_a_saved_crowd_resumes_on_other_threads(solver):
    world = crowded_world(solver=solver, threads=1)
    run(world, 0.75)
    loaded = world_from_json(world.to_json())
    for threads in (4, 2):
        loaded.threads = threads
        run(loaded, 0.125)
    assert (loaded.solver, loaded.state_hash()) == (solver, PINNED[solver])


def test_the_baseline_build_gives_the_pinned_states():
    program = (
        "from velora_core.kernel.bindings.simulation import SIMD;"
        "from core.kernel.test_determinism import final_hash;"
        "print(SIMD, final_hash('soft'), final_hash('xpbd'))"
    )
    tests = Path(__file__).parents[2]
    path = os.pathsep.join([str(tests), str(tests.parent)])
    environment = os.environ | {"VELORA_SIMD": "baseline", "PYTHONPATH": path}
    output = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert output.split() == ["baseline", *PINNED.values()]


def test_a_resting_stack_that_is_edited_is_the_same_on_any_threads():
    """Its broad-phase pairs last long enough to be sorted by the worker that handles them."""

    def state(threads):
        world = World(threads=threads)
        world.add(PlaneCollider())
        for level in range(9):
            row = [1.1 * (index + level / 2) for index in range(9 - level)]
            places = [(x, level + 0.5, z) for x in row for z in row]
            world.add_instances(places, collider=BoxCollider(), can_sleep=False)
        for index in (200, 3, 100):
            run(world, 0.3)
            world.remove(world.bodies[index])
        run(world, 0.3)
        return world.state_hash()

    assert state(1) == state(2) == state(3)


@pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64"), reason="It sets glibc's fenv_t"
)
def test_a_host_that_flushes_subnormals_and_rounds_down_gets_the_same_step():
    libm, own = ctypes.CDLL("libm.so.6"), (ctypes.c_uint32 * 8)()
    libm.fegetenv(own)
    changed = (ctypes.c_uint32 * 8)(*own[:7], own[7] | 0xA040)
    worlds = [busy_world(), busy_world()]
    for world in worlds:
        world.step_once()
    run(worlds[0], 1)
    libm.fesetenv(changed)
    try:
        for _ in range(120):
            worlds[1].step_once()
    finally:
        libm.fesetenv(own)
    assert np.array_equal(worlds[1].poses(), worlds[0].poses())
