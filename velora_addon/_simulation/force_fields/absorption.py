"""Weakens a force field for the bodies that an obstacle hides from it."""

from contextlib import suppress
from weakref import WeakKeyDictionary

import numpy as np

import velora_core as core

from ..._model import spatial
from ..._model.description import at_step
from ..._model.direction import Absorber
from ..._model.spatial import Array

_worlds: WeakKeyDictionary[Absorber, core.World] = WeakKeyDictionary()


def transmission(absorber: Absorber, row: int, starts: Array, ends: Array) -> Array:
    """Return the fraction of the field that passes the obstacle along each world segment."""
    pose = at_step(absorber.path, row)
    turn = spatial.to_matrix(pose[3:])
    origins, directions = (starts - pose[:3]) @ turn, (ends - starts) @ turn
    lengths = np.linalg.norm(directions, axis=1)
    shares, rows = np.ones(len(starts)), np.flatnonzero(lengths > 1e-9)
    hits = _world_of(absorber).raycast_many(origins[rows], directions[rows])
    shares[rows[hits.hit & (hits.distances <= lengths[rows])]] = absorber.transmission
    return shares


def _world_of(absorber: Absorber) -> core.World:
    """Return a world for ray casts, with nothing in it but the obstacle in its own frame."""
    if absorber not in _worlds:
        world = core.World(up="z", threads=1)
        with suppress(core.InvalidMeshError, core.InvalidValueError):  # the mesh has no area
            world.add(core.MeshCollider(absorber.points, absorber.triangles))
        _worlds[absorber] = world
    return _worlds[absorber]
