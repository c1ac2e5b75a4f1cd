"""The threads that share a step, and the clock that times its stages."""

import cython
from cython.cimports.velora_core.kernel.base.threads import ThreadPoolRef, clock_seconds
from cython.cimports.velora_core.kernel.state.world import WorkspaceRef, WorldRef


def set_thread_count(world: WorldRef, count: cython.int) -> cython.void:
    world.pool.resize(count)
    world.other_workspaces.resize(count - 1)


def workspace_of(world: WorldRef, worker: cython.int) -> WorkspaceRef:
    return world.other_workspaces.ref(worker - 1) if worker else cython.address(world.workspace)


def collision_pool(world: WorldRef) -> ThreadPoolRef:
    """None if there are custom shapes, whose Python is run on the calling thread alone."""
    if world.has_custom_shapes:
        return cython.NULL
    return cython.address(world.pool)


def end_stage(world: WorldRef, stage: cython.int) -> cython.void:
    now: float = clock_seconds()
    world.seconds[stage] += now - world.stage_start
    world.stage_start = now
