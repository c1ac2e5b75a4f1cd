"""The mass properties of shells, at a density of 1."""

import math

import numpy as np

from .._geometry.inertia import impossibility
from .._geometry.mass_properties import MassProperties
from .._geometry.mesh_data import Points, Triangles
from .._geometry.solids import Solid, as_solid
from ..kernel.bindings import shapes
from .shells import Shells, area_vectors, dots


def weigh_shells(shells: Shells, sheet_thickness: float) -> MassProperties | None:
    """None if a surface that passes through itself makes nonsense of the sums."""
    solids, sheets = np.split(shells.triangles, [shells.solid_count])
    found = []
    if len(solids):
        found.append(as_solid(*shapes.solid(shells.points, solids)))
    if len(sheets) and (sheet := _sheet(shells.points, sheets, sheet_thickness)):
        found.append(sheet)
    if not found or any(impossibility(each.inertia) for each in found):
        return None
    return MassProperties.combine(map(MassProperties._of_solid, found))


def _sheet(points: Points, triangles: Triangles, thickness: float) -> Solid | None:
    vectors = area_vectors(points, triangles)
    # A third of a triangle at the middle of each side has the triangle's own second moments.
    masses = np.repeat(np.sqrt(dots(vectors, vectors)) * (thickness / 3), 3)
    places = (points[triangles] + points[triangles[:, [1, 2, 0]]]).reshape(-1, 3).T / 2
    mass = math.fsum(masses.data)
    if not mass:
        return None
    center = [math.fsum((masses * column).data) / mass for column in places]
    x, y, z = (column - middle for column, middle in zip(places, center, strict=True))
    xx, yy, zz, xy, xz, yz = (
        math.fsum((masses * a * b).data)
        for a, b in ((x, x), (y, y), (z, z), (x, y), (x, z), (y, z))
    )
    inertia = [(yy + zz, -xy, -xz), (-xy, xx + zz, -yz), (-xz, -yz, xx + yy)]
    return as_solid(mass, center, inertia)
