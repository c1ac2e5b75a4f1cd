"""The bonds between the pieces of fractured objects, which their cuts have already measured."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..._model import spatial
from ..._model.description import Body
from ..._model.fracture import Bonds, Fracture
from ..._model.graphs import largest_spanning_forest
from ..._model.spatial import Array
from .glue import Bond

# The indices of two bodies, and the keywords of their `GlueJoint`.
BondOptions = tuple[int, int, dict[str, Any]]

# Each bar joins two pieces, so a piece has about three.
_BARS_PER_PIECE = 1.5
# As fractions of sqrt(bond area): how far a bar can slip, and the lever arm of its bending torque.
_SLIP, _BENDING = 0.3, 0.03
# The share of its tearing force at which a bar yields.
_YIELD = 0.3


def piece_bonds(fractures: list[Fracture], bodies: list[Body]) -> list[BondOptions]:
    """Return the bonds in an order that depends only on the bodies'."""
    rows = {body.key: row for row, body in enumerate(bodies) if body.piece}
    bonds = (bond for fracture in fractures for bond in _bonds(fracture, bodies, rows))
    return sorted(bonds, key=lambda bond: bond[:2])


def reinforced_groups(bonds: list[Bond], bodies: list[Body]) -> list[Fracture]:
    """Group the bonds between glued objects by their Rebar, in the form `reinforcement` takes."""
    by_rebar: dict[tuple[int, float], list[Bond]] = {}
    for bond in bonds:
        one, other = bodies[bond.first].physics.glue, bodies[bond.second].physics.glue
        if not (one and other and one.rebar_group == other.rebar_group):
            continue
        if stress := min(one.reinforcement, other.reinforcement):
            by_rebar.setdefault((one.rebar_group, stress), []).append(bond)
    groups = []
    for (_, stress), own in by_rebar.items():
        rows, pairs = np.unique([(each.first, each.second) for each in own], return_inverse=True)
        poses = np.array([bodies[each.first].path[0] for each in own])
        back = spatial.inverse(poses[:, 3:])
        local = Bonds(
            pairs.reshape(-1, 2),
            np.array([each.area for each in own]),
            spatial.rotate(back, np.array([each.center for each in own]) - poses[:, :3]),
            spatial.rotate(back, np.array([each.normal for each in own])),
        )
        strengths = np.array([each.strength for each in own])
        groups.append(Fracture([bodies[row].key for row in rows], local, 1.0, strengths, stress))
    return groups


def reinforcement(fractures: list[Fracture], bodies: list[Body]) -> list[BondOptions]:
    """Return the keywords of a `SixDofJoint` for each bar, in the same order.

    The bars cross the largest faces, and share the strength of them all. Once its bond has broken,
    a bar bends and slips against friction, and tears at the limit of its slip.
    """
    rows = {body.key: row for row, body in enumerate(bodies)} if fractures else {}
    bars = []
    for fracture in (each for each in fractures if each.reinforcement and len(each.factors)):
        areas = fracture.bonds.areas
        chosen = _bonds_with_bars(len(fracture.keys), fracture.bonds.pairs, areas)
        stress = fracture.reinforcement * areas.sum() / areas[chosen].sum()
        for one, other, bond in _bonds(fracture, bodies, rows, chosen):
            force, side = float(stress * bond["area"]), bond["area"] ** 0.5
            bar = {name: bond[name] for name in ("frame_a", "frame_b")} | {
                "linear": ((-_SLIP * side, _SLIP * side),) * 3,
                "angular": ("free",) * 3,
                "linear_friction": _YIELD * force,
                "friction": _BENDING * force * side,
                "break_force": force,
            }
            bars.append((one, other, bar))
    return sorted(bars, key=lambda bar: bar[:2])


def _bonds_with_bars(piece_count: int, pairs: Array, areas: Array) -> Array:
    """Return the indices of a spanning forest, which every crack crosses, and of the largest."""
    in_forest = largest_spanning_forest(piece_count, pairs, areas)
    return np.sort(np.lexsort((-areas, ~in_forest))[: round(_BARS_PER_PIECE * piece_count)])


def _bonds(
    fracture: Fracture, bodies: list[Body], rows: dict[int, int], chosen: Any = slice(None)
) -> Iterator[BondOptions]:
    bonds = fracture.bonds
    own = np.array([rows.get(key, -1) for key in fracture.keys])  # the engine may refuse a piece
    first, second = np.array([bodies[row].path[0] for row in own])[bonds.pairs.T]
    # A joint's axis is its frame's x: this is the shortest arc from there to the normal.
    x, y, z = bonds.normals.T
    turns = np.where(x[:, None] < -1 + 1e-12, (0, 0, 1, 0), np.stack([0 * x, -z, y, 1 + x], axis=1))
    on_first = np.column_stack([bonds.centers, spatial.normalized(turns)])
    on_second = spatial.relative(second, spatial.compose(first, on_first))
    columns = (
        own[bonds.pairs],
        on_first,
        on_second,
        bonds.areas,
        fracture.strength * fracture.factors,
    )
    for (one, other), a, b, area, strength in zip(
        *(c[chosen].tolist() for c in columns), strict=True
    ):
        if one >= 0 and other >= 0:
            frames = {"frame_a": (a[:3], a[3:]), "frame_b": (b[:3], b[3:])}
            yield one, other, frames | {"area": area, "strength": strength}
