"""The fragments of a cluster that is cracking, and the balance of the loads on the main one."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Doubles, Vec6
from cython.cimports.velora_core.kernel.bonds.springs import (
    add_spring,
    inverted_spring,
    load_of,
    load_size,
    no_load,
    no_spring,
    yield_to,
)
from cython.cimports.velora_core.kernel.state.bonds import (
    BondRef,
    ClusterPieceRef,
    ClusterRef,
    PointSpring,
)
from cython.cimports.velora_core.kernel.tolerances.bonds import RELIEVING_SHARE


def relieve_inertia(cluster: ClusterRef) -> cython.void:
    """With no anchor, take from the loads what accelerates the main fragment as a whole."""
    if cluster.anchor_bond >= 0:
        return
    mass: PointSpring = no_spring()
    total: Vec6 = no_load()
    index: cython.int
    piece: ClusterPieceRef
    for index in range(cluster.pieces.size()):
        piece = cluster.pieces.ref(index)
        if not piece.is_loose:
            add_spring(cython.address(mass), cython.address(piece.mass), 1)
            total += piece.load
    mass = inverted_spring(mass)
    acceleration: Vec6 = yield_to(cython.address(mass), total)
    for index in range(cluster.pieces.size()):
        piece = cluster.pieces.ref(index)
        if not piece.is_loose:
            piece.load -= load_of(cython.address(piece.mass), acceleration)


def find_loose_pieces(cluster: ClusterRef) -> cython.bint:
    """Mark those off the main fragment. Returns whether they bore much of the cluster's loads.

    The main fragment is all that is anchored, or else the heaviest.
    """
    index: cython.int
    bond: BondRef
    for index in range(cluster.pieces.size()):
        cluster.pieces[index].fragment = index
    main: cython.int = -1
    for index in range(cluster.bonds.size()):
        bond = cluster.bonds.ref(index)
        if bond.is_broken:
            continue
        if main < 0 and min(bond.a, bond.b) < 0:
            main = max(bond.a, bond.b)
        a: cython.int = _root(cluster, bond.a if bond.a >= 0 else main)
        b: cython.int = _root(cluster, bond.b if bond.b >= 0 else main)
        cluster.pieces[max(a, b)].fragment = min(a, b)
    if main >= 0:
        main = _root(cluster, main)
    elif cluster.anchor_bond < 0:
        main = _heaviest_fragment(cluster)
    loose: float = 0
    total: float = 0
    for index in range(cluster.pieces.size()):
        piece: ClusterPieceRef = cluster.pieces.ref(index)
        piece.is_loose = _root(cluster, index) != main
        load: float = load_size(piece, piece.load)
        loose += load * piece.is_loose
        total += load
    if cluster.anchor_bond < 0:
        total *= 0.5  # the other half is the inertia that balances them
    return loose >= RELIEVING_SHARE * total


def _heaviest_fragment(cluster: ClusterRef) -> cython.int:
    masses: Doubles
    masses.fill(cluster.pieces.size(), 0)
    heaviest: cython.int = 0
    index: cython.int
    for index in range(cluster.pieces.size()):
        root: cython.int = _root(cluster, index)
        masses[root] += cluster.pieces[index].mass.stiffness
        if masses[root] > masses[heaviest]:
            heaviest = root
    return heaviest


def _root(cluster: ClusterRef, index: cython.int) -> cython.int:
    pieces: ClusterPieceRef = cluster.pieces.ref(0)
    while pieces[index].fragment != index:
        pieces[index].fragment = pieces[pieces[index].fragment].fragment
        index = pieces[index].fragment
    return index
