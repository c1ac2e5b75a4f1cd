"""The mass properties of shells, at a density of 1."""

import math

import numpy as np

from .._base.array_math import dot
from .._geometry.inertia import why_impossible
from .._geometry.mass_properties import MassProperties, unchecked
from .._geometry.mesh_data import Points, Triangles
from .._geometry.solids import Solid, as_solid, point_inertia
from ..kernel.bindings import shapes
from .shells import Shells, area_vectors


def mass_of_shells(shells: Shells, sheet_thickness: float) -> MassProperties | None:
    """None if the mesh intersects itself so that the integrals give an impossible inertia."""
    solids, sheets = np.split(shells.triangles, [shells.solid_count])
    found = []
    if len(solids):
        found.append(as_solid(*shapes.solid(shells.points, solids)))
    if len(sheets) and (sheet := _sheet(shells.points, sheets, sheet_thickness)):
        found.append(sheet)
    if not found or any(why_impossible(each.inertia) for each in found):
        return None
    return MassProperties.combine(unchecked(*solid) for solid in found)


def _sheet(points: Points, triangles: Triangles, thickness: float) -> Solid | None:
    vectors = area_vectors(points, triangles)
    # Three equal point masses at the midpoints of a triangle's edges have the same second moments
    # as the triangle.
    masses = np.repeat(np.sqrt(dot(vectors, vectors)) * (thickness / 3), 3)
    places = (points[triangles] + points[triangles[:, [1, 2, 0]]]).reshape(-1, 3).T / 2
    mass = math.fsum(masses.data)
    if not mass:
        return None
    center = [math.fsum((masses * column).data) / mass for column in places]
    offsets = [column - middle for column, middle in zip(places, center, strict=True)]
    return as_solid(mass, center, point_inertia(offsets, masses))
