"""Measures a piece's concavity, and chooses the plane to split it by.

A plane scores the sum of the squared depths of the chords that it separates (concavity.py). Hull
volume, the usual measure, shows no gain from halving a ring or a bowl.
"""

import cython
from cython.cimports.velora_core.kernel.base.algebra import (
    AABB,
    Vec3,
    Vectors,
    empty_aabb,
    unit_axis,
)
from cython.cimports.velora_core.kernel.decomposition.concavity import (
    add_hull_chords,
    add_surface_chords,
    sample_surface,
)
from cython.cimports.velora_core.kernel.decomposition.creases import crease_factor, notch_planes
from cython.cimports.velora_core.kernel.decomposition.pieces import build_hull_soup
from cython.cimports.velora_core.kernel.decomposition.protrusion import hull_planes, probe_surface
from cython.cimports.velora_core.kernel.decomposition.types import (
    ChordRef,
    Chords,
    ChordsRef,
    PieceRef,
    Plane,
    Planes,
    SampleRef,
    Samples,
    SamplesRef,
    ShellRef,
    TriangleSoupRef,
)
from cython.cimports.velora_core.kernel.tolerances.decomposition import (
    COPLANAR_SAMPLE_COSINE,
    FLAT_FAVOR,
    FLAT_SAMPLES,
    FLAT_TOLERANCE,
    LARGE_FLAT,
    NOTCH_FAVOR,
    ROUGH_POINTS,
    SURFACE_SAMPLES,
)


def evaluate_piece(shell: ShellRef, piece: PieceRef, roughly: cython.bint) -> cython.bint:
    """Fill in its hull, its concavity and its split plane.

    Returns whether the hull used every point.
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
    probed_gap: float = 0
    if shell.is_tight:
        probed_gap = _add_buried_chords(shell, piece, cython.address(chords))
    per_sample: cython.int = 1 if shell.is_tight else 2
    add_surface_chords(shell, cython.address(samples), per_sample, cython.address(chords))
    piece.gap = 0
    for index in range(chords.size()):
        if chords[index].gap > piece.gap:
            piece.gap, piece.cut = chords[index].gap, chords[index].cut
    if chords.size() == 0 and probed_gap > 0:
        _halve_longest_side(piece)
    piece.gap = max(piece.gap, probed_gap)
    piece.covers_flat_face = _find_covered_face(shell, piece, cython.address(samples), sample_area)
    if not piece.covers_flat_face and piece.gap > shell.tolerance:
        _choose_cut(shell, piece, cython.address(samples), cython.address(chords))
    return stride == 1


def _add_buried_chords(shell: ShellRef, piece: PieceRef, chords: ChordsRef) -> float:
    """Add chords between the triangles that the hull buries, and return the gap above those.

    Samples by area would miss a small hollow in a large piece, such as the bore of a wheel.
    """
    planes: Planes
    buried: Samples
    hull_planes(shell, cython.address(piece.hull), cython.address(planes))
    surface: TriangleSoupRef = cython.address(piece.surface)
    gap: float = probe_surface(
        shell, surface, cython.address(planes), shell.tolerance, cython.address(buried)
    )
    if buried.size() > 1:
        per_sample: cython.int = max(2, min(buried.size(), SURFACE_SAMPLES // buried.size()))
        add_surface_chords(shell, cython.address(buried), per_sample, chords)
    return gap


def _halve_longest_side(piece: PieceRef) -> cython.void:
    bounds: AABB = empty_aabb()
    point: Vec3
    for point in piece.hull.vertices:
        bounds = bounds.including(point)
    piece.cut.normal = unit_axis(bounds.size().longest_axis())
    piece.cut.offset = piece.cut.normal.dot(bounds.center())


def find_axis(shell: ShellRef, whole: PieceRef) -> cython.void:
    samples: Samples
    sample_surface(shell, whole, cython.address(samples))
    shell.axis = unit_axis(2)
    most: cython.int = 0
    index: cython.int
    for index in range(samples.size()):
        count: cython.int = _count_coplanar(shell, cython.address(samples), index)
        if count > most:
            most, shell.axis = count, samples[index].normal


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
    """Whether a large flat face has some of the piece in front of it.

    The largest becomes the split plane.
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
    planes: Planes
    notch_planes(shell, cython.address(piece.creases), cython.address(planes))
    for index in range(planes.size()):
        score = _weighted(shell, piece, planes[index], _score(shell, planes[index], chords), best)
        if score > best and _divides(shell, piece, planes[index]):
            best, piece.cut = score, planes[index]
    for index in range(chords.size()):
        cut: Plane = chords[0][index].cut
        score = _weighted(shell, piece, cut, _score(shell, cut, chords), best)
        if score > best and (not shell.is_tight or _divides(shell, piece, cut)):
            best, piece.cut = score, cut
    for index in range(samples.size()):
        if _count_coplanar(shell, samples, index) < FLAT_SAMPLES:
            continue
        for side in range(1 + samples[0][index].is_sheet):
            plane: Plane = _plane_of(samples.ref(index), side)
            score = _weighted(shell, piece, plane, FLAT_FAVOR * _score(shell, plane, chords), best)
            if score > best and _has_in_front(shell, piece, plane):
                best, piece.cut = score, plane


def _weighted(shell: ShellRef, piece: PieceRef, plane: Plane, score: float, best: float) -> float:
    """The score times its `crease_factor`, which is not worked out if `best` is out of reach."""
    if score * (1 + 2 * NOTCH_FAVOR) <= best:
        return 0
    return score * crease_factor(shell, cython.address(piece.creases), plane)


def _divides(shell: ShellRef, piece: PieceRef, plane: Plane) -> cython.bint:
    opposite: Plane
    opposite.normal, opposite.offset = -plane.normal, -plane.offset
    return _has_in_front(shell, piece, plane) and _has_in_front(shell, piece, opposite)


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
