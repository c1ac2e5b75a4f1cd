"""A world's workers start when there is work for them, rest between steps, and end with it."""

import gc
import os
import sys
import threading
import time
from pathlib import Path

import pytest

from velora_core import Collider, InvalidWorldError, World, extend

from ..support.large_scene import crowded_world
from ..support.scenes import ball, crate, floor, run, world_with

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="It lists threads through /proc")


def thread_ids():
    gc.collect()
    return set(os.listdir("/proc/self/task"))


def soon(condition):
    deadline = time.monotonic() + 30
    while not (met := condition()) and time.monotonic() < deadline:
        time.sleep(0.01)
    return met


def is_asleep(thread):
    return Path(f"/proc/self/task/{thread}/stat").read_text().rpartition(")")[2].split()[0] == "S"


@on_linux
def test_workers_sleep_between_steps_and_end_with_their_world():
    world = crowded_world(threads=4)
    before = thread_ids()
    run(world, 0.05)
    workers = thread_ids() - before
    assert len(workers) == 3
    assert soon(lambda: all(map(is_asleep, workers)))
    del world
    assert soon(lambda: not workers & thread_ids())


@on_linux
def test_disposing_ends_the_workers_of_a_world_that_is_still_held():
    world = crowded_world(threads=4)
    before = thread_ids()
    run(world, 0.05)
    workers, time_before = thread_ids() - before, world.time
    world.dispose()
    assert len(workers) == 3
    assert soon(lambda: not workers & thread_ids())
    assert world.time == time_before


@on_linux
def test_a_small_world_starts_no_thread():
    before = thread_ids()
    world = world_with(floor(), crate(), ball(0, 2), threads=64)
    run(world, 1)
    assert thread_ids() <= before


@on_linux
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_process_steps_on_without_its_parents_workers():
    world = crowded_world(threads=2)
    run(world, 0.05)
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            run(world, 0.05)
            os.write(writing, world.state_hash().encode())
        finally:
            os._exit(0)
    os.close(writing)
    run(world, 0.05)
    with open(reading) as answer:
        assert answer.read() == world.state_hash()
    os.waitpid(child, 0)


def test_a_custom_shape_is_called_on_the_thread_that_steps():
    callers = set()

    class Sheet(Collider):
        shape, bounding_radius = "threaded sheet", 50

        def triangles(self, pose, region, visit):
            callers.add(threading.get_ident())
            visit((-30, 0, -20), (0, 0, 30), (30, 0, -20))

    extend.register_triangle_shape(Sheet, Sheet.triangles)
    balls = [ball(i % 15 - 7, 0.25, i // 15 - 7, radius=0.25) for i in range(225)]
    run(world_with(Sheet(), *balls, threads=4), 0.1)
    assert callers == {threading.get_ident()}


@pytest.mark.parametrize("threads", [0, -1, 1.5, "2", 10**6])
def test_a_bad_number_of_threads_is_refused(threads):
    world = World(threads=2)
    with pytest.raises(InvalidWorldError, match="threads"):
        world.threads = threads
    assert world.threads == 2


def test_the_profile_divides_the_last_step_among_its_stages():
    world = crowded_world()
    assert world.profile.total == 0
    run(world, 0.2)
    started = time.perf_counter()
    world.step_once()
    elapsed, profile = time.perf_counter() - started, world.profile
    assert min(profile.pairs, profile.contacts, profile.islands, profile.solver) > 0
    assert profile.total == sum(profile) <= elapsed
