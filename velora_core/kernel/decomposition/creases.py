"""Creases, the sharp edges of a solid, and the planes that split it along them.

A concave crease is a notch. A plane that contains a notch can remove it (Chazelle, 1984).
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Ints, Vec3, splat3
from cython.cimports.velora_core.kernel.decomposition.types import (
    Crease,
    CreaseRef,
    CreasesRef,
    Plane,
    PlanesRef,
    ShellRef,
)
from cython.cimports.velora_core.kernel.geometry.types import MeshRef
from cython.cimports.velora_core.kernel.tolerances.decomposition import (
    CREASE_COSINE,
    CROSSING_COST,
    NOTCH_CANDIDATES,
    NOTCH_FAVOR,
    NOTCH_PARTNERS,
)


def find_creases(shell: ShellRef, creases: CreasesRef) -> cython.void:
    mesh: MeshRef = cython.address(shell.mesh)
    side: cython.int
    for side in range(3 * shell.solid_count):
        start: cython.int = mesh.triangles[side]
        end: cython.int = mesh.triangles[side - side % 3 + (side + 1) % 3]
        other: cython.int = _triangle_with_edge(mesh, end, start) if start < end else -1
        if other < 0 or mesh.normals[side // 3].dot(mesh.normals[other]) > CREASE_COSINE:
            continue
        crease: CreaseRef = creases.add()
        crease.start, crease.end = mesh.vertices[start], mesh.vertices[end]
        crease.left, crease.right = mesh.normals[side // 3], mesh.normals[other]
        crease.is_notch = crease.left.cross(crease.right).dot(crease.end - crease.start) < 0


def _triangle_with_edge(mesh: MeshRef, start: cython.int, end: cython.int) -> cython.int:
    """The triangle that has an edge from vertex `start` to vertex `end`, or -1."""
    item: cython.int
    corner: cython.int
    for item in range(mesh.triangles_at.start[start], mesh.triangles_at.start[start + 1]):
        index: cython.int = mesh.triangles_at.items[item]
        corners: cython.p_int = mesh.triangles.ref(3 * index)
        for corner in range(3):
            if corners[corner] == start and corners[(corner + 1) % 3] == end:
                return index
    return -1


def clip_creases(
    shell: ShellRef, creases: CreasesRef, plane: Plane, kept: CreasesRef
) -> cython.void:
    """Keep what is in front of the plane, and the notches in it that it does not remove."""
    crease: Crease
    for crease in creases[0]:
        first: float = plane.normal.dot(crease.start) - plane.offset
        last: float = plane.normal.dot(crease.end) - plane.offset
        if max(abs(first), abs(last)) <= shell.epsilon:
            is_air_in_front: cython.bint = plane.normal.dot(crease.left + crease.right) > 0
            if crease.is_notch and is_air_in_front and not _removes(cython.address(crease), plane):
                kept.append(crease)
        elif max(first, last) > shell.epsilon:
            if first < 0:
                crease.start += (crease.end - crease.start) * (first / (first - last))
            elif last < 0:
                crease.end += (crease.start - crease.end) * (last / (last - first))
            kept.append(crease)


def _removes(notch: CreaseRef, plane: Plane) -> cython.bint:
    """Whether a plane that contains the notch leaves a convex edge on both of its sides."""
    # The two triangles leave the edge in these directions, which must not be on the same side.
    along: Vec3 = (notch.end - notch.start).normalized_or(splat3(0))
    left: float = plane.normal.dot(notch.left.cross(along))
    right: float = plane.normal.dot(along.cross(notch.right))
    return left * right < 1e-5


def crease_factor(shell: ShellRef, creases: CreasesRef, plane: Plane) -> float:
    """What a plane's score is multiplied by, for the notches that it removes and the creases that
    it crosses. A plane that crosses creases cuts through something, such as another tooth.
    """
    removed: cython.int = 0
    crossed: cython.int = 0
    index: cython.int
    for index in range(creases.size()):
        crease: CreaseRef = creases.ref(index)
        first: float = plane.normal.dot(crease.start) - plane.offset
        last: float = plane.normal.dot(crease.end) - plane.offset
        if max(abs(first), abs(last)) <= shell.epsilon:
            removed += crease.is_notch and _removes(crease, plane)
        elif min(first, last) < -shell.epsilon and max(first, last) > shell.epsilon:
            crossed += 1
    return (1 + NOTCH_FAVOR * min(removed, 2)) / (1 + CROSSING_COST * crossed)


def notch_planes(shell: ShellRef, creases: CreasesRef, planes: PlanesRef) -> cython.void:
    """List planes through some of the notches: along each face, between the faces, towards other
    notches, and across the shell's axis.
    """
    notches: Ints
    index: cython.int
    for index in range(creases.size()):
        if creases[0][index].is_notch:
            notches.append(index)
    total: cython.int = notches.size()
    count: cython.int = min(total, NOTCH_CANDIDATES)
    partners: cython.int = min(total - 1, NOTCH_PARTNERS)
    step: cython.int
    for index in range(count):
        row: cython.int = index * total // count
        notch: CreaseRef = creases.ref(notches[row])
        _add_plane(notch, notch.left, planes)
        _add_plane(notch, notch.right, planes)
        _add_plane(notch, notch.left - notch.right, planes)
        _add_plane(notch, shell.axis, planes)
        for step in range(partners):
            other: CreaseRef = creases.ref(notches[(row + 1 + step * total // partners) % total])
            across: Vec3 = (other.start + other.end) * 0.5 - notch.start
            _add_plane(notch, (notch.end - notch.start).cross(across), planes)


def _add_plane(notch: CreaseRef, normal: Vec3, planes: PlanesRef) -> cython.void:
    plane: Plane
    plane.normal = normal.normalized_or(notch.left)
    plane.offset = plane.normal.dot(notch.start)
    planes.append(plane)
