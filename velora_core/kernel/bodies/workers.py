"""The world's thread pool and per-worker scratch, and the timing of stages."""

import cython
from cython.cimports.velora_core.kernel.base.threads import ThreadPoolRef, clock_seconds
from cython.cimports.velora_core.kernel.state.contacts import WorkspaceRef
from cython.cimports.velora_core.kernel.state.world import WorldRef


def set_thread_count(world: WorldRef, count: cython.int) -> cython.void:
    world.pool.resize(count)
    world.other_workspaces.resize(count - 1)


def workspace_of(world: WorldRef, worker: cython.int) -> WorkspaceRef:
    return world.other_workspaces.ref(worker - 1) if worker else cython.address(world.workspace)


def collision_pool(world: WorldRef) -> ThreadPoolRef:
    """The pool, or NULL if there are custom shapes, whose Python needs the calling thread."""
    if world.has_custom_shapes:
        return cython.NULL
    return cython.address(world.pool)


def end_stage(world: WorldRef, stage: cython.int) -> cython.void:
    """Add the time since the last call to a stage's total."""
    now: float = clock_seconds()
    world.seconds[stage] += now - world.stage_start
    world.stage_start = now
