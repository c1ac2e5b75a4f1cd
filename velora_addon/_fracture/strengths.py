"""How the strength varies from bond to bond, as factors of the object's strength."""

import numpy as np

from velora_core._mesh_tools.voronoi import nearest_sites

from .._model.fracture import Pieces
from .._model.spatial import Array
from .sampling import drawn_once


def mortar_factors(pieces: Pieces, mortar: float) -> Array:
    """`mortar` for a bond between two bricks, and 1 for one within a brick."""
    first, second = pieces.bricks[pieces.bonds.pairs].T
    return np.where(first == second, 1.0, mortar)


def chunks_of(pieces: Pieces, count: int, seed: int) -> Array:
    """Return each piece's chunk: that of the nearest of `count` pieces, drawn by their volume."""
    random = np.random.Generator(np.random.PCG64(seed))
    seeds = pieces.centers[drawn_once(random, pieces.volumes, count)]
    # Both halves of a brick go with the first.
    _, firsts, bricks = np.unique(pieces.bricks, return_index=True, return_inverse=True)
    return np.asarray(nearest_sites(seeds, pieces.centers[firsts[bricks]])[:, 0])


def chunk_factors(pieces: Pieces, count: int, seed: int, factor: float) -> Array:
    first, second = chunks_of(pieces, count, seed)[pieces.bonds.pairs].T
    return np.where(first == second, factor, 1.0)
