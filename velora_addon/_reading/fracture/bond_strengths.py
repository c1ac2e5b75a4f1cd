"""Reads what makes some bonds of a fractured object stronger than others."""

from typing import Any

import numpy as np

from ..._bpy_helpers.meshes import triangle_tree
from ..._fracture import strengths
from ..._model.fracture import Pieces, grain_factors
from ..._model.spatial import Array
from .piece_meshes import barycentric
from .sources import Source

# The engine needs a strength above zero.
LEAST_FACTOR = 1e-9


def strength_factors(settings: Any, source: Source, pieces: Pieces) -> tuple[Array, Array]:
    """Return the factor of each bond, and of each piece's bonds to other objects."""
    count = len(pieces.bonds.areas)
    factors = np.ones(count + len(pieces.volumes))
    if source.painted is not None:
        places = np.concatenate([pieces.bonds.centers, pieces.centers])
        factors *= _at_nearest_surface(source, source.painted, places)
    if settings.pattern == "WOOD":
        factors[:count] *= grain_factors(
            pieces.bonds.normals, pieces.grain, settings.grain_strength
        )
    if settings.pattern == "BRICKS":
        factors[:count] *= strengths.mortar_factors(pieces, settings.mortar_strength)
        factors[count:] *= settings.mortar_strength
    if settings.chunks:
        chunks = settings.chunks, settings.seed, settings.chunk_strength
        factors[:count] *= strengths.chunk_factors(pieces, *chunks)
    factors = np.fmax(factors, LEAST_FACTOR)
    return factors[:count], factors[count:]


def _at_nearest_surface(source: Source, values: Array, places: Array) -> Array:
    points, triangles = source.mesh.points @ source.stretch.T, source.mesh.triangles
    tree = triangle_tree(points, triangles)
    found: list[Any] = [tree.find_nearest(place) for place in places.tolist()]
    rows = np.array([each[2] for each in found])
    shares = barycentric(points[triangles[rows]], np.array([each[0][:] for each in found])[:, None])
    return np.asarray((shares[:, 0] * values[rows]).sum(axis=1))
