"""The bonds between the pieces of fractured objects, which their cuts have already measured."""

from collections.abc import Iterator

import numpy as np

from ..._model import spatial
from ..._model.description import Body
from ..._model.fracture import Fracture
from .glue import Bond


def piece_bonds(fractures: list[Fracture], bodies: list[Body]) -> list[Bond]:
    """Return the bonds in the world at the first frame, in an order that the bodies' decides."""
    rows = {body.key: row for row, body in enumerate(bodies) if body.piece}
    bonds = (bond for fracture in fractures for bond in _placed(fracture, bodies, rows))
    return sorted(bonds, key=lambda bond: (bond.first, bond.second))


def _placed(fracture: Fracture, bodies: list[Body], rows: dict[int, int]) -> Iterator[Bond]:
    bonds = fracture.bonds
    own = np.array([rows.get(key, -1) for key in fracture.keys])
    poses = np.array([bodies[row].path[0] for row in own])[bonds.pairs[:, 0]]
    centers = poses[:, :3] + spatial.rotate(poses[:, 3:], bonds.centers)
    normals = spatial.rotate(poses[:, 3:], bonds.normals)
    strengths = (fracture.strength * fracture.factors).tolist()
    every = zip(
        own[bonds.pairs].tolist(), bonds.areas.tolist(), centers, normals, strengths, strict=True
    )
    for (first, second), area, center, normal, strength in every:
        if first >= 0 and second >= 0:  # the engine may have refused a piece
            yield Bond(first, second, area, center, normal, strength)
