"""Divides the islands among the workers.

Small islands are bundled into jobs that fit in a cache, each solved by one worker from start to
end. A large island is a job of its own, which all the workers solve together.
"""

import cython
from cython.cimports.velora_core.kernel.islands.island_splitter import (
    cache_cost_of,
    split_depth_for,
)
from cython.cimports.velora_core.kernel.solver.adaptive_substeps import summarize_bodies
from cython.cimports.velora_core.kernel.solver.rounds import solve_job
from cython.cimports.velora_core.kernel.state.solver import IslandRef, JobRef, SolverRef
from cython.cimports.velora_core.kernel.state.world import WorldRef, parallel_for_world
from cython.cimports.velora_core.kernel.tuning import JOB_COST, PARTITION_COST


def solve_islands(world: WorldRef, first: cython.int, end: cython.int) -> cython.void:
    """Move the bodies of a range of islands through `world.dt`."""
    total: cython.int = _plan_jobs(world, first, end)
    if world.solvers.size() < world.pool.size():
        world.solvers.resize(world.pool.size())
    summarize_bodies(world, world.islands[first].first_body, end_of_bodies(world, end))
    index: cython.int
    for index in range(world.jobs.size()):
        job: JobRef = world.jobs.ref(index)
        job.shared = job.cost > PARTITION_COST and job.cost > total // (2 * world.pool.size())
        if job.shared:
            _run_job(world, job, 0)
            _keep_order(world, job)
    parallel_for_world(cython.address(world.pool), _run_jobs_task, world, 0, world.jobs.size(), 1)


def end_of_bodies(world: WorldRef, end: cython.int) -> cython.int:
    """Where the islands before `end` stop in `world.island_bodies`."""
    return world.islands[end - 1].first_body + world.islands[end - 1].body_count


def _plan_jobs(world: WorldRef, first: cython.int, end: cython.int) -> cython.int:
    """Fill `world.jobs`. Returns their total cost, in manifolds."""
    world.jobs.clear()
    job: JobRef = cython.NULL
    total: cython.int = 0
    index: cython.int
    for index in range(first, end):
        island: IslandRef = world.islands.ref(index)
        cost: cython.int = max(1, cache_cost_of(island))
        if not job or job.cost >= JOB_COST or cost >= JOB_COST:
            job = world.jobs.add()
            job.first_island = index
        job.end_island = index + 1
        job.cost += cost
        total += cost
    return total


def _run_jobs_task(
    world: WorldRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    index: cython.int
    for index in range(first, end):
        if not world.jobs[index].shared:
            _run_job(world, world.jobs.ref(index), worker)


def _run_job(world: WorldRef, job: JobRef, worker: cython.int) -> cython.void:
    solver: SolverRef = world.solvers.ref(worker)
    solver.world = world
    solver.pool = cython.NULL
    if job.shared and world.pool.size() > 1:
        solver.pool = cython.address(world.pool)
    solver.first_island, solver.end_island = job.first_island, job.end_island
    solver.split_depth = split_depth_for(world.islands.ref(job.first_island))
    solve_job(solver)


def _keep_order(world: WorldRef, job: JobRef) -> cython.void:
    """List a split island's bodies leaf by leaf, so that later stages divide them the same way."""
    first: cython.int = world.islands[job.first_island].first_body
    index: cython.int
    for index in range(world.solvers[0].members.size()):
        world.island_bodies[first + index] = world.solvers[0].members[index]


def list_broken_joints(world: WorldRef) -> cython.void:
    some: cython.bint = False
    index: cython.int
    for index in range(world.solvers.size()):
        some |= world.solvers[index].any_broken
        world.solvers[index].any_broken = False
    if some:
        for index in world.active_joints:
            if world.joints[index].broken:
                world.broken_joints.append(index)
