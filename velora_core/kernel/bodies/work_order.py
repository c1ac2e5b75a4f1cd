"""The order in which bodies and pairs are divided among workers. It never changes a result.

It follows the last solve, so that a worker gets the same bodies in every stage. Fetching a body
from another core's cache can take longer than the work on it.
"""

import cython
from cython.cimports.velora_core.kernel.base.counting_sort import group_by_key
from cython.cimports.velora_core.kernel.base.threads import prefetch_write
from cython.cimports.velora_core.kernel.bodies.activation import dynamic_body_of
from cython.cimports.velora_core.kernel.state.bodies import BodyRef
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tuning import WORK_ORDER_STEPS


def order_bodies_by_island(world: WorldRef) -> cython.void:
    world.work_order = world.island_bodies
    slot: cython.int
    for slot in world.kinematic:
        world.work_order.append(slot)


def order_pairs_by_worker(world: WorldRef) -> cython.void:
    """Group the pairs by the worker that has their body, every WORK_ORDER_STEPS steps.

    While the number of pairs is changing, sorting costs more than it saves, and the pairs are
    divided in their own order.
    """
    workers: cython.int = world.pool.size()
    steady: cython.bint = world.pairs.size() == world.pair_deltas.size()
    if workers == 1 or not steady:
        world.pair_order.items.clear()
    if workers == 1 or not steady or world.tick % WORK_ORDER_STEPS != 1:
        return
    each: cython.int = world.work_order.size() // workers + 1
    world.worker_of.fill(world.bodies.size(), 0)
    index: cython.int
    for index in range(each, world.work_order.size()):
        world.worker_of[world.work_order[index]] = index // each
    world.pair_workers.resize(world.pairs.size())
    for index in range(world.pairs.size()):
        world.pair_workers[index] = world.worker_of[dynamic_body_of(world.pairs.ref(index))]
    group_by_key(cython.address(world.pair_workers), 1, workers, cython.address(world.pair_order))


def prefetch_bodies(world: WorldRef, slots: cython.p_int, count: cython.int) -> cython.void:
    """Call before work on `slots[0]`, with `count` slots left.

    It prefetches the body four places ahead, and the collider of the one two ahead: a collider's
    address is known only once its body has arrived.
    """
    if count > 4:
        body: BodyRef = world.bodies.ref(slots[4])
        prefetch_write(body, cython.address(body.inertia))
    if count > 2 and world.bodies[slots[2]].first_collider >= 0:
        slot: cython.int = world.bodies[slots[2]].first_collider
        prefetch_write(world.colliders.ref(slot), world.colliders.ref(slot + 1))
