"""Measures a piece's concavity, and chooses the plane to split it by.

A plane scores the sum of the squared depths of the chords that it separates (concavity.py). Hull
volume, the usual measure, shows no gain from halving a ring or a bowl.
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import Vec3, Vectors
from cython.cimports.velora_core.kernel.decomposition.concavity import (
    add_hull_chords,
    add_surface_chords,
    sample_surface,
)
from cython.cimports.velora_core.kernel.decomposition.pieces import build_hull_soup
from cython.cimports.velora_core.kernel.decomposition.types import (
    ChordRef,
    Chords,
    ChordsRef,
    PieceRef,
    Plane,
    SampleRef,
    Samples,
    SamplesRef,
    ShellRef,
)
from cython.cimports.velora_core.kernel.tolerances.decomposition import (
    COPLANAR_SAMPLE_COSINE,
    FLAT_FAVOR,
    FLAT_SAMPLES,
    FLAT_TOLERANCE,
    LARGE_FLAT,
    ROUGH_POINTS,
)


def evaluate_piece(shell: ShellRef, piece: PieceRef, roughly: cython.bint) -> cython.bint:
    """Fill in its hull, its concavity and its split plane. Returns whether the hull used every
    point.
    """
    stride: cython.int = max(1, piece.points.size() // ROUGH_POINTS) if roughly else 1
    points: Vectors
    index: cython.int
    for index in range(piece.points.size() // stride):
        points.append(piece.points[index * stride])
    build_hull_soup(cython.address(points), shell.epsilon, cython.address(piece.hull))

    shell.base_planes = piece.base_planes
    samples: Samples
    chords: Chords
    sample_area: float = sample_surface(shell, piece, cython.address(samples))
    add_hull_chords(shell, piece, cython.address(chords))
    add_surface_chords(shell, cython.address(samples), 2, cython.address(chords))
    piece.gap = 0
    for index in range(chords.size()):
        if chords[index].gap > piece.gap:
            piece.gap, piece.cut = chords[index].gap, chords[index].cut
    piece.covers_flat_face = _find_covered_face(shell, piece, cython.address(samples), sample_area)
    if not piece.covers_flat_face and piece.gap > shell.tolerance:
        _choose_cut(shell, piece, cython.address(samples), cython.address(chords))
    return stride == 1


def _plane_of(sample: SampleRef, side: cython.int) -> Plane:
    plane: Plane
    plane.normal = sample.normal * (1 - 2 * side)
    plane.offset = plane.normal.dot(sample.point)
    return plane


def _count_coplanar(shell: ShellRef, samples: SamplesRef, index: cython.int) -> cython.int:
    """How many samples are in the plane of this one, or 0 if an earlier one is."""
    own: SampleRef = samples.ref(index)
    count: cython.int = 0
    other: cython.int
    for other in range(samples.size()):
        sample: SampleRef = samples.ref(other)
        height: float = own.normal.dot(sample.point - own.point)
        if abs(height) <= shell.epsilon and own.normal.dot(sample.normal) > COPLANAR_SAMPLE_COSINE:
            if other < index:
                return 0
            count += 1
    return count


def _find_covered_face(
    shell: ShellRef, piece: PieceRef, samples: SamplesRef, sample_area: float
) -> cython.bint:
    """Whether a large flat face has some of the piece in front of it. The largest becomes the split
    plane.
    """
    limit: float = max(FLAT_TOLERANCE * shell.tolerance, 4 * shell.epsilon)
    most: cython.int = 0
    index: cython.int
    side: cython.int
    point: Vec3
    for index in range(samples.size()):
        count: cython.int = _count_coplanar(shell, samples, index)
        if count <= most or count * sample_area < LARGE_FLAT * shell.area:
            continue
        for side in range(1 + samples[0][index].is_sheet):
            plane: Plane = _plane_of(samples.ref(index), side)
            for point in piece.points:
                if plane.normal.dot(point) - plane.offset > limit:
                    most, piece.cut = count, plane
                    break
    return most > 0


def _choose_cut(
    shell: ShellRef, piece: PieceRef, samples: SamplesRef, chords: ChordsRef
) -> cython.void:
    best: float = 0
    score: float
    index: cython.int
    side: cython.int
    for index in range(chords.size()):
        score = _score(shell, chords[0][index].cut, chords)
        if score > best:
            best, piece.cut = score, chords[0][index].cut
    for index in range(samples.size()):
        if _count_coplanar(shell, samples, index) < FLAT_SAMPLES:
            continue
        for side in range(1 + samples[0][index].is_sheet):
            plane: Plane = _plane_of(samples.ref(index), side)
            score = FLAT_FAVOR * _score(shell, plane, chords)
            if score > best and _has_in_front(shell, piece, plane):
                best, piece.cut = score, plane


def _has_in_front(shell: ShellRef, piece: PieceRef, plane: Plane) -> cython.bint:
    point: Vec3
    for point in piece.points:  # noqa: SIM110
        if plane.normal.dot(point) - plane.offset > 4 * shell.epsilon:
            return True
    return False


def _score(shell: ShellRef, plane: Plane, chords: ChordsRef) -> float:
    threshold: float = plane.offset + shell.epsilon
    score: float = 0
    index: cython.int
    for index in range(chords.size()):
        chord: ChordRef = chords.ref(index)
        if (plane.normal.dot(chord.start) > threshold) != (plane.normal.dot(chord.end) > threshold):
            score += chord.gap * chord.gap
    return score
