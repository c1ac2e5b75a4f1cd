"""Makes debris of loose pieces that fit each other exactly, as if their glue had been too weak.

Such pieces come from cutting an object up and giving it no glue. None can turn without lifting its
neighbours, so as perfectly rigid bodies they would jam, and a stone would bounce off loose shards.
Blocks stand exactly as they were placed until one is hit hard. Shards are debris from the start,
since only a perfect fit would keep a sheet of them from buckling.
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Ints, IntsRef, Vec3, Vectors
from cython.cimports.velora_core.kernel.bodies.workers import workspace_of
from cython.cimports.velora_core.kernel.bonds.kept_state import crumble
from cython.cimports.velora_core.kernel.collision.manifolds import pair_size
from cython.cimports.velora_core.kernel.geometry.types import HULL
from cython.cimports.velora_core.kernel.state.bodies import ColliderRef
from cython.cimports.velora_core.kernel.state.contacts import ManifoldRef, PairRef
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.bonds import (
    CRACK_WIDTH,
    MIN_CRUMBLING,
    MIN_OBLIQUE_FITS,
    OBLIQUE_PRODUCT,
)
from cython.cimports.velora_core.kernel.tolerances.geometry import SLOP


def open_cracks(world: WorldRef) -> cython.bint:
    """Call after the narrow phase. Returns whether any opened, so that it must run again.

    This is a breadth-first search from the pieces that `note_disturbed_pieces` listed. `waves` has,
    for each body, the wave that reached it, or 0.
    """
    waves: Ints
    worker: cython.int
    slot: cython.int
    for worker in range(world.pool.size()):
        for slot in workspace_of(world, worker).disturbed:
            waves.resize(world.bodies.size())
            waves[slot] = 1
        workspace_of(world, worker).disturbed.clear()
    wave: cython.int = 1
    while waves.size() > 0 and _open_around(world, cython.address(waves), wave):
        wave += 1
    return wave > 1


def _open_around(world: WorldRef, waves: IntsRef, wave: cython.int) -> cython.bint:
    """Open the cracks around those bodies of a wave that are wedged. Returns whether any was."""
    fits: Ints
    index: cython.int
    pair: PairRef
    for index in range(world.pairs.size()):
        pair = world.pairs.ref(index)
        if wave in (waves[0][pair.body_a], waves[0][pair.body_b]) and _is_exact_fit(world, pair):
            fits.append(index)
    if fits.size() <= MIN_OBLIQUE_FITS:
        return False
    oblique: Ints
    _count_oblique_fits(world, cython.address(fits), cython.address(oblique))
    is_opened: cython.bint = False
    for index in fits:
        pair = world.pairs.ref(index)
        if max(oblique[pair.body_a], oblique[pair.body_b]) >= MIN_OBLIQUE_FITS:
            is_opened = True
            world.contacts[pair.contact].valid_distance = 0
            _loosen(world, pair.body_a, waves, wave + 1)
            _loosen(world, pair.body_b, waves, wave + 1)
    return is_opened


def _is_exact_fit(world: WorldRef, pair: PairRef) -> cython.bint:
    """Whether two loose hulls lie face to face, nearer than a crack is wide."""
    if pair.manifold_count == 0 or not (pair.a_dynamic and pair.b_dynamic):
        return False
    a: ColliderRef = world.colliders.ref(pair.a)
    if a.shape.kind != HULL or world.colliders[pair.b].shape.kind != HULL:
        return False
    widest: float = CRACK_WIDTH * a.shape.radius + SLOP * pair_size(world, pair)
    manifold: ManifoldRef = pair.manifolds
    touching: cython.int = 0
    index: cython.int
    for index in range(manifold.count):
        touching += manifold.points[index].separation < widest
    return touching > 2 and world.bodies[pair.body_a].bonds + world.bodies[pair.body_b].bonds == 0


def _count_oblique_fits(world: WorldRef, fits: IntsRef, counts: IntsRef) -> cython.void:
    """By body: how many of its fits are neither parallel nor square to the one before."""
    counts.fill(world.bodies.size(), 0)
    last_normals: Vectors
    last_normals.resize(world.bodies.size())
    index: cython.int
    side: cython.int
    for index in fits[0]:
        pair: PairRef = world.pairs.ref(index)
        normal: Vec3 = world.colliders[pair.b].pose.rotation.apply(pair.manifolds.normal.unpack())
        for side in range(2):
            slot: cython.int = pair.body_b if side else pair.body_a
            last: Vec3 = last_normals[slot]
            counts[0][slot] += abs(normal.dot(last)) * normal.cross(last).length() > OBLIQUE_PRODUCT
            last_normals[slot] = normal


def _loosen(world: WorldRef, slot: cython.int, waves: IntsRef, wave: cython.int) -> cython.void:
    crumble(world, world.bodies.ref(slot), MIN_CRUMBLING)
    if waves[0][slot] == 0:
        waves[0][slot] = wave
