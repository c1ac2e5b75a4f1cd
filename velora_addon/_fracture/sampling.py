"""Random points in and on a solid.

Only `Generator.random` is used, since its stream is the same in every version of NumPy.
"""

import numpy as np

from velora_core._mesh_tools.voronoi import chord_lengths

from .._model import spatial
from .._model.problems import UnusableError
from .._model.spatial import Array
from .solids import Solid, are_inside

Random = np.random.Generator
_MAX_CHORDS = 60_000


def drawn(random: Random, weights: Array, count: int) -> Array:
    """Return `count` indices, each drawn in proportion to its weight."""
    ends = np.cumsum(weights)
    return np.asarray(np.searchsorted(ends[:-1], random.random(count) * ends[-1], side="right"))


def drawn_once(random: Random, weights: Array, count: int) -> Array:
    """Like `drawn`, but no index comes twice."""
    keys = -np.log(1 - random.random(len(weights))) / np.maximum(weights, 1e-200)
    return np.argsort(keys, kind="stable")[:count]


def directions(random: Random, count: int) -> Array:
    z, turn = 2 * random.random(count) - 1, 2 * np.pi * random.random(count)
    radius = np.sqrt(1 - z * z)
    return np.stack([radius * np.cos(turn), radius * np.sin(turn), z], axis=1)


def on_triangles(random: Random, areas: Array, count: int) -> tuple[Array, Array]:
    """Return the triangle and the barycentric weights of points that are spread evenly."""
    rows = drawn(random, areas, count)
    return rows, np.diff(np.sort(random.random((count, 2))), prepend=0, append=1)


def on_surface(random: Random, solid: Solid, count: int) -> tuple[Array, Array]:
    """Return points that are spread evenly over the surface, and the normals there."""
    rows, shares = on_triangles(random, solid.areas, count)
    points = (solid.points[solid.triangles[rows]] * shares[..., None]).sum(axis=1)
    return points, solid.area_vectors[rows] / np.maximum(solid.areas[rows, None], 1e-300)


def in_volume(random: Random, solid: Solid, count: int) -> Array:
    """Return points that are spread evenly through the solid, however thin it is.

    Rays that enter the surface by Lambert's cosine law cross every part of the volume alike.
    """
    starts, normals = on_surface(random, solid, min(count, _MAX_CHORDS))
    rays = spatial.normalized(0.999 * directions(random, len(starts)) - normals)
    starts += solid.epsilon * rays
    lengths = chord_lengths(solid.points, solid.triangles, starts, rays)
    if not lengths.any():
        raise UnusableError("It encloses no volume.", "Recalculate its normals, or remesh it.")
    rows = drawn(random, lengths, count)
    return np.asarray(starts[rows] + rays[rows] * (lengths[rows] * random.random(count))[:, None])


def principal_axes(solid: Solid) -> Array:
    """Return the axes of a tight box around the solid, as rows from the longest to the shortest.

    They are the object's own, unless the mesh lies askew in those.
    """
    corners = solid.points[solid.triangles]
    corners = corners - solid.areas @ corners.mean(axis=1) / solid.areas.sum()
    terms = np.concatenate([corners, corners.sum(axis=1, keepdims=True)], axis=1)
    weighted = (terms * solid.areas[:, None, None]).reshape(-1, 3)
    fitted = np.linalg.eigh(weighted.T @ terms.reshape(-1, 3))[1].T
    fitted *= np.sign(fitted[np.arange(3), np.abs(fitted).argmax(axis=1)])[:, None]
    own_box, fitted_box = (np.ptp(solid.points @ axes.T, axis=0) for axes in (np.eye(3), fitted))
    axes, box = (
        (fitted, fitted_box) if fitted_box.prod() < 0.8 * own_box.prod() else (np.eye(3), own_box)
    )
    return np.asarray(axes[np.argsort(-box.round(9), kind="stable")])


def buried_fraction(solid: Solid) -> float:
    """Return about how much of the surface lies inside the solid, or flat against more of it."""
    starts, normals = on_surface(np.random.Generator(np.random.PCG64(0)), solid, 4000)
    starts += 10 * solid.epsilon * normals
    return float(are_inside(solid.points, solid.triangles, starts, normals).mean())
