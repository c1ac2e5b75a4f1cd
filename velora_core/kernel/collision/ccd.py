"""Continuous collision detection (CCD): stops a fast body where its path went too deep.

Speculative contacts already handle straight motion. This runs after the solver, and prevents the
tunnelling that they cannot: of a body that spins, or is deflected, hit or crushed during the step.

Bodies are swept first against what cannot be moved here, and then against the dynamic bodies that
may contain them, from the outermost container in. See body_sweep.py for one body's sweep.
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import (
    AABB,
    Pose,
    SortEntryRef,
    Vec3,
    splat3,
)
from cython.cimports.velora_core.kernel.bodies.integration import last_displacement, move_back
from cython.cimports.velora_core.kernel.bodies.work_order import prefetch_bodies
from cython.cimports.velora_core.kernel.bodies.workers import collision_pool, workspace_of
from cython.cimports.velora_core.kernel.collision.aabbs import angular_travel_of
from cython.cimports.velora_core.kernel.collision.body_sweep import fit_rotation, sweep_body
from cython.cimports.velora_core.kernel.collision.broad_phase_trees import (
    rebuild_trees,
)
from cython.cimports.velora_core.kernel.collision.containers import (
    flag_overtaken_bodies,
    list_contents,
    may_be_container,
    refit_to_path,
)
from cython.cimports.velora_core.kernel.geometry.features import shape_aabb
from cython.cimports.velora_core.kernel.state.bodies import (
    HAS_AABB_OVERLAP,
    BodyRef,
    ColliderRef,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef, parallel_for_world
from cython.cimports.velora_core.kernel.tolerances.collision import (
    CCD_PENETRATION,
    CCD_SKIP_FRACTION,
    CCD_TRAVEL,
)
from cython.cimports.velora_core.kernel.tuning import SEARCH_GRAIN

# The bits of `world.flagged` after the first pass.
IS_CONTAINER: cython.int = 1
NEAR_CONTAINER: cython.int = 2
IS_LISTED: cython.int = 4


def finish_body_move(world: WorldRef, slot: cython.int) -> cython.void:
    """Call once a dynamic body has moved, to flag it if it needs CCD."""
    body: BodyRef = world.bodies.ref(slot)
    body.fast = body.is_crushed or body.delay > 0 or _moved_fast(world, body)
    world.flagged[slot] = body.fast
    if body.is_crushed:
        _shift(world, body, body.depenetration)
        body.depenetration, body.is_crushed = splat3(0), False


def _shift(world: WorldRef, body: BodyRef, move: Vec3) -> cython.void:
    pose: Pose = body.pose
    pose.position += move
    move_back(world, body, pose)


def solve_ccd(world: WorldRef) -> cython.void:
    """Sweep the flagged bodies. In a parallel loop none is swept against another."""
    flag_overtaken_bodies(world)
    world.fast.clear()
    slot: cython.int
    for slot in world.island_bodies:
        if world.flagged[slot]:
            world.fast.append(slot)
    parallel_for_world(
        collision_pool(world), _sweep_bodies_task, world, 0, world.fast.size(), SEARCH_GRAIN
    )
    _list_all_contents(world)
    if world.contents.size() > 0:
        _sweep_contents(world)


def _sweep_bodies_task(
    world: WorldRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    """Leaves in `world.flagged` what the pass against containers must know of each body."""
    index: cython.int
    for index in range(first, end):
        prefetch_bodies(world, world.fast.ref(index), end - index)
        slot: cython.int = world.fast[index]
        body: BodyRef = world.bodies.ref(slot)
        seconds: float = world.dt + body.delay
        if body.delay > 0:
            _shift(world, body, body.velocity * body.delay - body.travel_made)
            body.delay = 0
        world.flagged[slot] = 0
        if may_be_container(world, body):
            world.flagged[slot] = IS_CONTAINER
            fit_rotation(body)
        if not _can_skip_sweep(world, slot) and sweep_body(
            world, body, seconds, False, workspace_of(world, worker)
        ):
            world.flagged[slot] |= NEAR_CONTAINER


def _list_all_contents(world: WorldRef) -> cython.void:
    """List in `world.contents` the bodies near a container, where either of the two is fast."""
    world.contents.clear()
    slot: cython.int
    for slot in world.fast:
        if world.flagged[slot] & NEAR_CONTAINER:
            world.contents.append(slot)
        if world.flagged[slot] & IS_CONTAINER:
            list_contents(world, world.bodies.ref(slot))


def _sweep_contents(world: WorldRef) -> cython.void:
    """Those that are containers themselves go first, one at a time and largest first."""
    slot: cython.int
    for slot in world.fast:
        if world.flagged[slot] & IS_CONTAINER:
            refit_to_path(world, world.bodies.ref(slot))
    world.fast.clear()
    world.nested_containers.clear()
    for slot in world.contents:
        if not world.flagged[slot] & IS_LISTED:
            world.flagged[slot] |= IS_LISTED
            if may_be_container(world, world.bodies.ref(slot)):
                entry: SortEntryRef = world.nested_containers.add()
                entry.key, entry.index = -world.bodies[slot].radius, slot
            else:
                world.fast.append(slot)
    world.nested_containers.stable_sort_by_key()
    index: cython.int
    for index in range(world.nested_containers.size()):
        rebuild_trees(world)
        body: BodyRef = world.bodies.ref(world.nested_containers[index].index)
        sweep_body(world, body, world.dt, True, cython.address(world.workspace))
        refit_to_path(world, body)
    rebuild_trees(world)
    parallel_for_world(
        collision_pool(world), _sweep_contents_task, world, 0, world.fast.size(), SEARCH_GRAIN
    )


def _sweep_contents_task(
    world: WorldRef, first: cython.int, end: cython.int, worker: cython.int
) -> cython.void:
    index: cython.int
    for index in range(first, end):
        body: BodyRef = world.bodies.ref(world.fast[index])
        sweep_body(world, body, world.dt, True, workspace_of(world, worker))


def _can_skip_sweep(world: WorldRef, slot: cython.int) -> cython.bint:
    """Whether nothing overlapped its swept AABBs, and it ended the step almost within them."""
    if world.body_flags[slot] & HAS_AABB_OVERLAP:
        return False
    body: BodyRef = world.bodies.ref(slot)
    bulge: float = 0.125 * body.delta_rotation.length_squared() * body.radius
    slot = body.first_collider
    while slot >= 0:
        collider: ColliderRef = world.colliders.ref(slot)
        margin: float = CCD_SKIP_FRACTION * CCD_PENETRATION * collider.shape.thickness - bulge
        reached: AABB = shape_aabb(cython.address(collider.shape), collider.pose)
        if margin < 0 or not collider.swept_aabb.expanded(margin).contains(reached):
            return False
        slot = collider.next
    return True


def _moved_fast(world: WorldRef, body: BodyRef) -> cython.bint:
    """Whether the step just taken moved some collider of the body far for its thickness."""
    motion: float = last_displacement(body).length()
    slot: cython.int = body.first_collider
    while slot >= 0:
        collider: ColliderRef = world.colliders.ref(slot)
        origin_travel: float = body.delta_rotation.cross(
            collider.pose.position - body.center
        ).length()
        travel: float = motion + origin_travel + angular_travel_of(collider, body.delta_rotation)
        if travel > CCD_TRAVEL * collider.shape.thickness and not collider.trigger:
            return True
        slot = collider.next
    return False
