"""The broad phase's two BVHs of fat AABBs: one for static colliders, and one for the rest.

A collider's entry in a tree is its *proxy*.
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import AABB, IntsRef, empty_aabb
from cython.cimports.velora_core.kernel.geometry.bvh import build_bvh, find_overlaps, move_item
from cython.cimports.velora_core.kernel.geometry.features import shape_aabb
from cython.cimports.velora_core.kernel.geometry.types import BVHItemRef
from cython.cimports.velora_core.kernel.state.bodies import STATIC, BodyRef, ColliderRef
from cython.cimports.velora_core.kernel.state.world import BroadPhaseTreeRef, WorldRef
from cython.cimports.velora_core.kernel.tuning import (
    FAT_AABB_MARGIN,
    FAT_AABB_STEPS,
    TREE_REBUILD_COUNT,
)


def _tree_of(world: WorldRef, collider: ColliderRef) -> BroadPhaseTreeRef:
    static: cython.bint = world.bodies[collider.body].kind == STATIC
    return cython.address(world.static_tree) if static else cython.address(world.moving_tree)


def insert_proxy(world: WorldRef, slot: cython.int) -> cython.void:
    """The proxy's AABB is empty until the collider's AABBs are next updated."""
    collider: ColliderRef = world.colliders.ref(slot)
    tree: BroadPhaseTreeRef = _tree_of(world, collider)
    collider.item = tree.bvh.items.size()
    item: BVHItemRef = tree.bvh.items.add()
    item.aabb = collider.fat_aabb = empty_aabb()
    item.id = slot
    tree.outdated |= tree.bvh.items.size() > tree.bvh.leaf_of.size() + TREE_REBUILD_COUNT


def remove_proxy(world: WorldRef, slot: cython.int) -> cython.void:
    tree: BroadPhaseTreeRef = _tree_of(world, world.colliders.ref(slot))
    item: BVHItemRef = tree.bvh.items.ref(world.colliders[slot].item)
    item.aabb, item.id = empty_aabb(), -1
    _count_moves(tree, 4)


def _count_moves(tree: BroadPhaseTreeRef, amount: cython.int) -> cython.void:
    """Mark the tree for rebuilding once there have been two moves for each item."""
    if not tree.outdated:
        tree.moves += amount
        tree.outdated = tree.moves > 2 * tree.bvh.items.size()


def move_proxy(world: WorldRef, slot: cython.int, bounds: AABB) -> cython.void:
    """Give a collider a fat AABB around `bounds`, and queue it to look for new pairs."""
    collider: ColliderRef = world.colliders.ref(slot)
    collider.fat_aabb = bounds
    if world.bodies[collider.body].kind != STATIC:
        padding: float = FAT_AABB_MARGIN * (collider.shape.radius + collider.shape.rounding)
        collider.fat_aabb = bounds.swept(collider.travel * FAT_AABB_STEPS).expanded(padding)
    tree: BroadPhaseTreeRef = _tree_of(world, collider)
    _count_moves(tree, 1)
    if not tree.outdated:
        move_item(cython.address(tree.bvh), collider.item, collider.fat_aabb)
    if not collider.queued:
        collider.queued = True
        world.queued.append(slot)


def rebuild_trees(world: WorldRef) -> cython.void:
    """Rebuild those that are marked as outdated."""
    if world.static_tree.outdated:
        _rebuild(world, cython.address(world.static_tree))
    if world.moving_tree.outdated:
        _rebuild(world, cython.address(world.moving_tree))


def _rebuild(world: WorldRef, tree: BroadPhaseTreeRef) -> cython.void:
    kept: cython.int = 0
    index: cython.int
    for index in range(tree.bvh.items.size()):
        slot: cython.int = tree.bvh.items[index].id
        if slot >= 0:
            tree.bvh.items[kept].aabb = world.colliders[slot].fat_aabb
            tree.bvh.items[kept].id = slot
            kept += 1
    tree.bvh.items.resize(kept)
    build_bvh(cython.address(tree.bvh))
    for index in range(kept):
        world.colliders[tree.bvh.items[index].id].item = index
    tree.outdated = False
    tree.moves = 0


def find_colliders(world: WorldRef, aabb: AABB, found: IntsRef) -> cython.void:
    """Replace `found` with the colliders of both trees whose fat AABBs overlap `aabb`."""
    found.clear()
    find_overlaps(cython.address(world.static_tree.bvh), aabb, found)
    find_overlaps(cython.address(world.moving_tree.bvh), aabb, found)


def step_aabb(collider: ColliderRef) -> AABB:
    """The AABB around the collider's predicted path in the last step, and where it really is."""
    return collider.swept_aabb.merged(shape_aabb(cython.address(collider.shape), collider.pose))


def refit_body(world: WorldRef, body: BodyRef) -> cython.void:
    """Make its colliders' fat AABBs hold them. The trees may then need rebuilding."""
    slot: cython.int = body.first_collider
    while slot >= 0:
        bounds: AABB = step_aabb(world.colliders.ref(slot))
        if not world.colliders[slot].fat_aabb.contains(bounds):
            move_proxy(world, slot, bounds)
        slot = world.colliders[slot].next


def refit_trees(world: WorldRef) -> cython.void:
    """Make the trees valid for queries: a body that was hit may have left its fat AABB."""
    slot: cython.int
    if not world.trees_refitted:
        world.trees_refitted = True
        for slot in world.awake:
            refit_body(world, world.bodies.ref(slot))
    rebuild_trees(world)
