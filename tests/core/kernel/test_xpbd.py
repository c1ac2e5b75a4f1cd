"""What XPBD does beyond the conformance suite, and how a world keeps its choice of solver."""

import numpy as np
import pytest

from velora_core import InvalidWorldError, World, world_from_json

from ..support.linkages import add_chain, gaps, line
from ..support.scenes import G, ball, crate, energy, floor, run, steps, world_with


def test_a_pyramid_stands_still_and_sleeps():
    rows = [(level, np.arange(5 - level) * 1.1 + 0.55 * level) for level in range(5)]
    boxes = [crate(x, level + 0.5, z) for level, row in rows for x in row for z in row]
    world = world_with(floor(), *boxes, solver="xpbd")
    start = world.poses()
    run(world, 3)
    assert np.abs(world.poses() - start).max() < 1e-3
    assert world.sleeping().all()


def test_a_load_sinks_by_the_square_of_the_substep():
    def sink(substeps):
        top = crate(y=1.5, mass=200, drag=20)
        run(world_with(floor(), crate(), top, solver="xpbd", solver_substeps=substeps), 2)
        return 1.5 - top.position.y

    assert sink(4) == pytest.approx(4 * sink(8), rel=0.02)


def test_bodies_put_down_in_each_other_are_not_thrown_apart():
    world = world_with(floor(), crate(), crate(0.5, 0.6), solver="xpbd")
    assert max(body.velocity.length() for _ in steps(world, 3) for body in world.bodies) < 1.5
    assert world.bodies[0].position.distance_to(world.bodies[1].position) > 0.99


def test_a_wrecking_ball_neither_stretches_its_chain_nor_gains_energy():
    world = world_with(solver="xpbd")
    add_chain(world, line(20, 0.5, 1.0), 0.08, load=500)
    start = energy(world)
    figures = np.array([(gaps(world).sum(), energy(world) - start) for _ in steps(world, 4)])
    assert figures[:, 0].max() < 0.002 * 10
    assert figures[:, 1].max() < 0.002 * 500 * G * 5


def test_the_solver_is_saved_and_older_files_get_the_soft_step():
    record = world_with(ball(), solver="xpbd").to_json(solver_state=False)
    assert world_from_json(record).solver == "xpbd"
    with pytest.raises(InvalidWorldError, match="not support a choice of solver"):
        world_from_json(record, backend="rapier")
    del record["settings"]["solver"]
    assert world_from_json(record).solver == "soft"
    with pytest.raises(InvalidWorldError, match="solver"):
        World(solver="pbd")
