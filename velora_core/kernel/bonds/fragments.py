"""The fragments of a cluster that is cracking, and the balance of the loads on the main one."""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Doubles, Vec3, Vec6, splat3, vec6
from cython.cimports.velora_core.kernel.bonds.springs import (
    add_spring,
    inverted_spring,
    load_for_motion,
    load_size,
    motion_for_load,
    no_load,
    no_spring,
)
from cython.cimports.velora_core.kernel.bonds.stress import rotation_of
from cython.cimports.velora_core.kernel.geometry.series import cube_root
from cython.cimports.velora_core.kernel.state.bonds import (
    BondRef,
    ClusterPieceRef,
    ClusterRef,
    PointSpring,
    RegionRef,
    Regions,
)
from cython.cimports.velora_core.kernel.tolerances.bonds import BLOCKING_AREA


def relieve_inertia(cluster: ClusterRef) -> cython.void:
    """Inertia relief: with no anchor, subtract the loads that accelerate the main fragment."""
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
    acceleration: Vec6 = motion_for_load(cython.address(mass), total)
    for index in range(cluster.pieces.size()):
        piece = cluster.pieces.ref(index)
        if not piece.is_loose:
            piece.load -= load_for_motion(cython.address(piece.mass), acceleration)


def find_loose_pieces(cluster: ClusterRef) -> cython.void:
    """Mark those off the main fragment, which is all that is anchored, or else the heaviest."""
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
    for index in range(cluster.pieces.size()):
        cluster.pieces[index].is_loose = _root(cluster, index) != main


def total_force(cluster: ClusterRef, only_loose: cython.bint) -> float:
    """The sum of the sizes of the loads."""
    total: float = 0
    index: cython.int
    for index in range(cluster.pieces.size()):
        piece: ClusterPieceRef = cluster.pieces.ref(index)
        if piece.is_loose or not only_loose:
            total += load_size(piece, piece.load)
    return total


def pass_on_loose_loads(cluster: ClusterRef) -> float:
    """Move the loads on loose pieces to the main fragment. Returns how much moved.

    Each connected region of loose pieces presses on the cracks that lie across its way. So a hard
    hit goes on through a wall in one step, and not by one piece in each.
    """
    regions: Regions
    regions.resize(cluster.pieces.size())
    index: cython.int
    bond: BondRef
    for index in range(cluster.bonds.size()):
        bond = cluster.bonds.ref(index)
        if (
            min(bond.a, bond.b) >= 0
            and cluster.pieces[bond.a].is_loose
            and cluster.pieces[bond.b].is_loose
        ):
            a: cython.int = _root(cluster, bond.a)
            b: cython.int = _root(cluster, bond.b)
            cluster.pieces[max(a, b)].fragment = min(a, b)
    region: RegionRef
    for index in range(cluster.pieces.size()):
        piece: ClusterPieceRef = cluster.pieces.ref(index)
        if piece.is_loose:
            region = regions.ref(_root(cluster, index))
            region.force += piece.load.linear
            region.volume += piece.size * piece.size * piece.size
            piece.load = no_load()
    for index in range(cluster.bonds.size()):
        bond = cluster.bonds.ref(index)
        if _is_crack_face(cluster, bond):
            region = regions.ref(_root(cluster, _loose_end(cluster, bond)))
            area: float = _area_across(cluster, bond, region.force)
            region.net_area += area
            region.facing_area += max(0.0, area)
    moved: float = 0
    for index in range(cluster.bonds.size()):
        bond = cluster.bonds.ref(index)
        if _is_crack_face(cluster, bond):
            region = regions.ref(_root(cluster, _loose_end(cluster, bond)))
            area = _area_across(cluster, bond, region.force)
            if area > 0 and region.net_area > 0:
                side: float = cube_root(region.volume)
                blocked: float = min(1.0, region.net_area / (BLOCKING_AREA * side * side))
                force: Vec3 = region.force * (blocked * area / region.facing_area)
                ahead: cython.int = bond.a + bond.b - _loose_end(cluster, bond)
                cluster.pieces[ahead].load += vec6(force, bond.point.unpack().cross(force))
                moved += force.length()
    return moved


def _is_crack_face(cluster: ClusterRef, bond: BondRef) -> cython.bint:
    """Whether it joined a loose piece to one of the main fragment."""
    return (
        bond.is_broken
        and min(bond.a, bond.b) >= 0
        and cluster.pieces[bond.a].is_loose != cluster.pieces[bond.b].is_loose
    )


def _loose_end(cluster: ClusterRef, bond: BondRef) -> cython.int:
    return bond.a if cluster.pieces[bond.a].is_loose else bond.b


def _area_across(cluster: ClusterRef, bond: BondRef, force: Vec3) -> float:
    """Its area as seen along the force. It is negative if the force opens the crack."""
    cosine: float = rotation_of(bond).apply_inverse(force.normalized_or(splat3(0))).x
    return bond.area * (cosine if cluster.pieces[bond.a].is_loose else -cosine)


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
