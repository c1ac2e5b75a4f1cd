"""One step of a world, stage by stage."""

import cython
from cython.cimports.velora_core.kernel.activity import spread_waking
from cython.cimports.velora_core.kernel.algebra import Pose, splat3
from cython.cimports.velora_core.kernel.collision.broad_phase import (
    drop_changed_links,
    update_bounds,
    update_links,
)
from cython.cimports.velora_core.kernel.collision.narrow_phase import update_contacts
from cython.cimports.velora_core.kernel.collision.sweep import (
    find_safe_pose,
    moved_fast,
)
from cython.cimports.velora_core.kernel.dynamics.islands import (
    find_islands,
    put_to_sleep,
    settle_island,
)
from cython.cimports.velora_core.kernel.dynamics.motion import (
    drive,
    hold_back,
    steer,
)
from cython.cimports.velora_core.kernel.dynamics.tiers import solve_islands
from cython.cimports.velora_core.kernel.state import DYNAMIC, KINEMATIC, BodyRef, StoreRef


def take_step(store: StoreRef) -> cython.void:
    """Advance by `store.dt`."""
    drop_changed_links(store)
    spread_waking(store)
    if store.awake.size() == 0 and store.arrivals.size() == 0:
        return
    _foresee_motion(store)
    update_links(store)
    update_contacts(store)
    spread_waking(store)
    find_islands(store)
    solve_islands(store)
    index: cython.int
    for index in store.awake:
        if store.bodies[index].kind == KINEMATIC:
            drive(store, store.bodies.ref(index))
    _prevent_tunnelling(store)
    for index in range(store.islands.size()):
        settle_island(store, store.islands.ref(index))


def _foresee_motion(store: StoreRef) -> cython.void:
    slot: cython.int
    for slot in store.awake:
        body: BodyRef = store.bodies.ref(slot)
        if body.kind == KINEMATIC:
            steer(store, body)
            if body.velocity.squared() == 0 and body.spin.squared() == 0:
                put_to_sleep(store, body)
        update_bounds(store, body)


def _prevent_tunnelling(store: StoreRef) -> cython.void:
    slot: cython.int
    body: BodyRef
    pose: Pose
    for slot in store.awake:
        body = store.bodies.ref(slot)
        if body.rescue.squared() > 0:
            pose = body.pose
            pose.position += body.rescue
            hold_back(store, body, pose)
            body.rescue = splat3(0)
        body.fast = body.kind == DYNAMIC and moved_fast(store, body)
    for slot in store.awake:
        body = store.bodies.ref(slot)
        if body.fast and find_safe_pose(store, body, cython.address(pose)):
            hold_back(store, body, pose)
