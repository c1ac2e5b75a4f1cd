"""Decides whether a contact wakes a sleeping body."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Vec3, splat3
from cython.cimports.velora_core.kernel.bodies.integration import gravity_of, velocity_at
from cython.cimports.velora_core.kernel.collision.manifolds import (
    drop_manifolds,
    manifold_to_world,
    pair_size,
)
from cython.cimports.velora_core.kernel.state.bodies import DYNAMIC, KINEMATIC, BodyRef
from cython.cimports.velora_core.kernel.state.contacts import ContactRef, PairRef, WorldManifold
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.geometry import SLOP


def contact_wakes(
    world: WorldRef,
    pair: PairRef,
    sleeping: cython.int,
    other: cython.int,
    had_manifolds: cython.bint,
) -> cython.bint:
    """Whether a sleeping body is hit, or its kinematic support moves. A near miss is no hit."""
    body: BodyRef = world.bodies.ref(world.colliders[other].body)
    slop: float = SLOP * pair_size(world, pair)
    if not body.awake:
        # A collider placed inside a sleeping body wakes it, unless that body is itself newly
        # placed.
        return not world.colliders[sleeping].is_new and _min_separation(world, pair) < -slop
    if (had_manifolds and body.kind == KINEMATIC) or _min_separation(world, pair) < slop:
        return True
    if pair.manifold_count > 0:
        drop_manifolds(world, pair)
        world.contacts[pair.contact].valid_distance = 0
    return False


def _min_separation(world: WorldRef, pair: PairRef) -> float:
    """The least separation of the pair's points, now or at the end of the step."""
    contact: ContactRef = world.contacts.ref(pair.contact)
    a: BodyRef = world.bodies.ref(pair.body_a)
    b: BodyRef = world.bodies.ref(pair.body_b)
    fall: Vec3 = splat3(0)
    if a.kind == DYNAMIC and a.awake:
        fall += gravity_of(world, a) * world.dt
    if b.kind == DYNAMIC and b.awake:
        fall -= gravity_of(world, b) * world.dt
    world_manifold: WorldManifold
    least: float = 1e300
    index: cython.int
    point: cython.int
    for index in range(contact.manifolds.size()):
        manifold_to_world(world, pair, contact.manifolds.ref(index), cython.address(world_manifold))
        for point in range(contact.manifolds[index].count):
            at: Vec3 = a.center + world_manifold.arms[point]
            closing: float = (velocity_at(a, at) - velocity_at(b, at) + fall).dot(
                world_manifold.normal
            )
            least = min(least, world_manifold.separations[point] - max(0.0, closing) * world.dt)
    return least
