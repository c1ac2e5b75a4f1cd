"""Reading a pair's manifolds: where their points are in the world, and whether they carry force."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Mat3, Pose, Quat, Vec3, pack, splat3
from cython.cimports.velora_core.kernel.geometry.types import SPHERE
from cython.cimports.velora_core.kernel.state.bodies import BodyRef, ColliderRef
from cython.cimports.velora_core.kernel.state.contacts import (
    ContactRef,
    ManifoldRef,
    PairRef,
    WorldManifoldRef,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.collision import FLOOR_SIZE_RATIO


def pair_size(world: WorldRef, pair: PairRef) -> float:
    """What the pair's tolerances scale with: the thickness of its thinner dynamic collider."""
    a: float = world.colliders[pair.a].shape.thickness
    b: float = world.colliders[pair.b].shape.thickness
    if not pair.a_dynamic:
        return b
    return min(a, b) if pair.b_dynamic else a


def is_compound(world: WorldRef, body: BodyRef) -> cython.bint:
    """Whether a body that has a collider has more than one."""
    return world.colliders[body.first_collider].next >= 0


def slider_of(world: WorldRef, pair: PairRef) -> cython.int:
    """The pair's body to which the other may be a floor with seams, or -1 if there is none.

    A floor is immovable, or else a much larger body of several colliders, such as a raft.
    """
    if pair.a_dynamic != pair.b_dynamic:
        return pair.body_a if pair.a_dynamic else pair.body_b
    a: BodyRef = world.bodies.ref(pair.body_a)
    b: BodyRef = world.bodies.ref(pair.body_b)
    if b.radius > FLOOR_SIZE_RATIO * a.radius and is_compound(world, b):
        return pair.body_a
    if a.radius > FLOOR_SIZE_RATIO * b.radius and is_compound(world, a):
        return pair.body_b
    return -1


def sync_pair_manifolds(world: WorldRef, pair: PairRef) -> cython.void:
    """Update the pair's copy of its contact's fields. Call after a change to the manifolds."""
    contact: ContactRef = world.contacts.ref(pair.contact)
    first: ManifoldRef = contact.manifolds.ref(0)
    count: cython.int = contact.manifolds.size()
    points: cython.uint = 0
    index: cython.int
    for index in range(count):
        points |= first[index].count << 4 * index
    same: cython.bint = pair.manifolds == first and pair.initial_overlap == contact.initial_overlap
    if not (same and pair.manifold_count == count and pair.point_counts == points):
        pair.manifolds, pair.manifold_count = first, count
        pair.initial_overlap, pair.point_counts = contact.initial_overlap, points


def drop_manifolds(world: WorldRef, pair: PairRef) -> cython.void:
    if pair.manifold_count > 0:
        world.contacts[pair.contact].manifolds.clear()
        pair.manifold_count = 0


def manifold_to_world(
    world: WorldRef, pair: PairRef, manifold: ManifoldRef, world_manifold: WorldManifoldRef
) -> cython.void:
    """Put a manifold in world axes, moved by the pair's relative motion since it was made."""
    a: ColliderRef = world.colliders.ref(pair.a)
    b: ColliderRef = world.colliders.ref(pair.b)
    built: Pose = world.contacts[pair.contact].cached_pose
    now: Pose = a.pose.relative_to(b.pose)
    drift: Vec3 = now.position - built.position
    delta_rotation: Quat = now.rotation * built.rotation.inverse()
    to_world: Mat3 = b.pose.rotation.matrix()
    origin: Vec3 = a.pose.position - world.bodies[pair.body_a].center
    normal: Vec3 = manifold.normal.unpack()
    world_manifold.normal = to_world.apply(normal)
    world_manifold.slide = to_world.apply(manifold.slide.unpack())
    index: cython.int
    for index in range(manifold.count):
        offset: Vec3 = manifold.points[index].offset.unpack()
        turned: Vec3 = delta_rotation.apply(offset)
        world_manifold.arms[index] = origin + to_world.apply(turned)
        world_manifold.separations[index] = manifold.points[index].separation - normal.dot(
            drift + turned - offset
        )


def world_point(
    world: WorldRef, pair: PairRef, world_manifold: WorldManifoldRef, index: cython.int
) -> Vec3:
    """A contact point in the world. On a sphere it stays under the centre as the sphere turns."""
    a: ColliderRef = world.colliders.ref(pair.a)
    if a.shape.kind == SPHERE:
        return a.pose.position + world_manifold.normal * a.shape.rounding
    return world.bodies[pair.body_a].center + world_manifold.arms[index]


def impulse_of(manifold: ManifoldRef) -> float:
    """Along its normal, over the last step."""
    impulse: float = 0
    index: cython.int
    for index in range(manifold.count):
        impulse += manifold.impulses[index]
    return impulse


def pair_impulse(pair: PairRef) -> float:
    impulse: float = 0
    index: cython.int
    for index in range(pair.manifold_count):
        impulse += impulse_of(pair.manifolds + index)
    return impulse


def clear_forces(manifold: ManifoldRef) -> cython.void:
    """So that the next step has no warm start."""
    manifold.friction = manifold.rolling = pack(splat3(0))
    manifold.twist = 0
    index: cython.int
    for index in range(manifold.count):
        manifold.forces[index] = 0


def carries_force(manifold: ManifoldRef) -> cython.bint:
    most: float = 0
    index: cython.int
    for index in range(manifold.count):
        most = max(most, manifold.forces[index])
    return most > 0


def is_loaded(contact: ContactRef) -> cython.bint:
    index: cython.int
    for index in range(contact.manifolds.size()):
        if carries_force(contact.manifolds.ref(index)):
            return True
    return False


def is_touching(
    manifold: ManifoldRef, world_manifold: WorldManifoldRef, within: float
) -> cython.bint:
    """Whether one of its points had an impulse in its last step, or is no farther than `within`."""
    index: cython.int
    for index in range(manifold.count):
        if manifold.impulses[index] > 0 or world_manifold.separations[index] <= within:
            return True
    return False
