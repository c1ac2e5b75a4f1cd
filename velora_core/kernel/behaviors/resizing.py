"""Resizes colliders in place, which keeps their contacts and the forces in them."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import (
    IntsRef,
    Vec3,
    pack,
)
from cython.cimports.velora_core.kernel.bodies.activation import wake
from cython.cimports.velora_core.kernel.bodies.integration import (
    set_pose,
)
from cython.cimports.velora_core.kernel.collision.aabbs import mark_colliders_new, update_aabbs
from cython.cimports.velora_core.kernel.geometry.types import (
    HULL,
    HullRef,
    ShapeDataRef,
    ShapeRef,
)
from cython.cimports.velora_core.kernel.state.bodies import DYNAMIC, BodyRef, ColliderRef
from cython.cimports.velora_core.kernel.state.contacts import PairRef
from cython.cimports.velora_core.kernel.state.world import WorldRef


def scale_convex_shape(original: ShapeDataRef, copy: ShapeDataRef, factor: float) -> cython.void:
    """Make `copy` a uniformly scaled `original`. It must be blank, or an earlier such copy."""
    copy.shape = original.shape
    shape: ShapeRef = cython.address(copy.shape)
    shape.rounding, shape.radius = shape.rounding * factor, shape.radius * factor
    shape.half, shape.middle = shape.half * factor, shape.middle * factor
    shape.thickness, shape.inside = shape.thickness * factor, shape.inside * factor
    copy.center = original.center * factor
    if shape.kind != HULL:
        return
    if copy.hull.vertices.size() == 0:
        copy.hull = original.hull
    hull: HullRef = cython.address(copy.hull)
    shape.hull = hull
    index: cython.int
    for index in range(hull.vertices.size()):
        hull.vertices[index] = original.hull.vertices[index] * factor
    for index in range(hull.packed.size()):
        hull.packed[index] = pack(hull.vertices[index])
    for index in range(4 * hull.blocks.size()):
        hull.blocks[index // 4].set(index % 4, hull.vertices[index % hull.vertices.size()])
    for index in range(hull.faces.size()):
        hull.faces[index].offset = original.hull.faces[index].offset * factor


def refresh_resized(world: WorldRef, is_resized: IntsRef) -> cython.void:
    """Call with a flag for each body. Their contacts are found again, and keep their forces."""
    index: cython.int
    for index in range(world.bodies.size()):
        if is_resized[0][index]:
            body: BodyRef = world.bodies.ref(index)
            set_pose(world, body, body.pose)
            body.radius = 0
            slot: cython.int = body.first_collider
            while slot >= 0:
                collider: ColliderRef = world.colliders.ref(slot)
                arm: Vec3 = collider.local.apply(collider.shape.inside) - body.local_center
                reach: float = arm.length() + collider.shape.radius + collider.shape.rounding
                body.radius = max(body.radius, reach)
                slot = collider.next
            wake(world, body)
            # A held body that stands still would otherwise be left out of the narrow phase.
            if body.kind != DYNAMIC:
                mark_colliders_new(world, body)
            update_aabbs(world, body)
            world.bonds.outdated |= body.bonds > 0
    for index in range(world.pairs.size()):
        pair: PairRef = world.pairs.ref(index)
        if is_resized[0][pair.body_a] or is_resized[0][pair.body_b]:
            world.contacts[pair.contact].valid_distance = 0
            if pair.manifold_count > 0:
                wake(world, world.bodies.ref(pair.body_a))
                wake(world, world.bodies.ref(pair.body_b))
    world.trees_refitted = False
