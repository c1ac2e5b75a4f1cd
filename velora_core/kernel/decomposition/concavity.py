"""Samples a piece's concavity with chords: segments in its hull whose midpoints are outside the
mesh.
"""

import cython
from cython.cimports.libc.math import floor, sqrt
from cython.cimports.velora_core.kernel.base.algebra import SortEntries, SortEntryRef, Vec3, vec3
from cython.cimports.velora_core.kernel.decomposition.inside_test import distance_outside
from cython.cimports.velora_core.kernel.decomposition.types import (
    ChordRef,
    ChordsRef,
    PieceRef,
    SampleRef,
    Samples,
    SamplesRef,
    ShellRef,
    TriangleSoupRef,
)
from cython.cimports.velora_core.kernel.tolerances.decomposition import (
    HULL_SAMPLES,
    LONGEST_EDGES,
    SURFACE_SAMPLES,
)


def area_of(soup: TriangleSoupRef) -> float:
    area: float = 0
    index: cython.int
    for index in range(soup.triangles.size() // 3):
        area += _triangle_area(soup, index)
    return area


def _corner(soup: TriangleSoupRef, triangle: cython.int, corner: cython.int) -> Vec3:
    return soup.vertices[soup.triangles[3 * triangle + corner % 3]]


def _triangle_area(soup: TriangleSoupRef, index: cython.int) -> float:
    first: Vec3 = _corner(soup, index, 0)
    return 0.5 * (_corner(soup, index, 1) - first).cross(_corner(soup, index, 2) - first).length()


def _fraction(value: float) -> float:
    return value - floor(value)


def sample_surface(shell: ShellRef, piece: PieceRef, samples: SamplesRef) -> float:
    """Sample the piece's surface. Returns the area that each sample stands for."""
    return _sample_evenly(shell, cython.address(piece.surface), SURFACE_SAMPLES, samples)


def _sample_evenly(
    shell: ShellRef, soup: TriangleSoupRef, count: cython.int, samples: SamplesRef
) -> float:
    """Spread points evenly by area.

    On a hull, `normal` holds half of a short chord within the face.
    """
    sample_area: float = area_of(soup) / count
    passed: float = 0
    index: cython.int
    for index in range(soup.triangles.size() // 3):
        passed += _triangle_area(soup, index)
        while (samples.size() + 0.5) * sample_area < passed:
            # A low-discrepancy sequence in the unit square: steps of the plastic number's inverse
            # powers.
            out: float = sqrt(_fraction(0.5 + 0.7548776662 * samples.size()))
            across: float = _fraction(0.5 + 0.5698402910 * samples.size())
            apex: Vec3 = _corner(soup, index, 0)
            base: Vec3 = _corner(soup, index, 1) * across + _corner(soup, index, 2) * (1 - across)
            sample: SampleRef = samples.add()
            sample.point = apex + (base - apex) * out
            if soup.sources.size() > 0:
                sample.normal = shell.mesh.normals[soup.sources[index]]
                sample.is_sheet = soup.sources[index] >= shell.solid_count
            else:
                sample.normal = (base - apex) * min(out, 1 - out)
    return sample_area


def add_hull_chords(shell: ShellRef, piece: PieceRef, chords: ChordsRef) -> cython.void:
    """Add chords in the hull's faces, and its longest edges, which bridge the piece's hollows."""
    hull: TriangleSoupRef = cython.address(piece.hull)
    samples: Samples
    _sample_evenly(shell, hull, HULL_SAMPLES, cython.address(samples))
    index: cython.int
    for index in range(samples.size()):
        point: Vec3 = samples[index].point
        _add_chord(shell, point - samples[index].normal, point + samples[index].normal, chords)
    edges: SortEntries
    for index in range(hull.triangles.size()):
        start: cython.int = hull.triangles[index]
        end: cython.int = hull.triangles[index - index % 3 + (index + 1) % 3]
        if start < end:
            edge: SortEntryRef = edges.add()
            edge.key, edge.index = (
                -(hull.vertices[start] - hull.vertices[end]).length_squared(),
                index,
            )
    edges.stable_sort_by_key()
    for index in range(min(edges.size(), LONGEST_EDGES)):
        triangle: cython.int = edges[index].index // 3
        corner: cython.int = edges[index].index % 3
        _add_chord(
            shell, _corner(hull, triangle, corner), _corner(hull, triangle, corner + 1), chords
        )


def add_surface_chords(
    shell: ShellRef, samples: SamplesRef, per_sample: cython.int, chords: ChordsRef
) -> cython.void:
    """Join each sample to `per_sample` others."""
    count: cython.int = samples.size()
    index: cython.int
    for index in range(per_sample * count):
        a: SampleRef = samples.ref(index % count)
        skip: cython.int = cython.cast(cython.int, _fraction(0.6180339887 * index) * (count - 1))
        b: SampleRef = samples.ref((index + 1 + skip) % count)
        chord: ChordRef = _add_chord(shell, _under(shell, a), _under(shell, b), chords)
        if chord:
            _bisect_crease(chord, a, b)


def _under(shell: ShellRef, sample: SampleRef) -> Vec3:
    """A point just inside the solid, so that a split along the sample's face puts it on the solid's
    side.
    """
    return sample.point - sample.normal * (0 if sample.is_sheet else 3 * shell.epsilon)


def _add_chord(shell: ShellRef, start: Vec3, end: Vec3, chords: ChordsRef) -> ChordRef:
    """Add the chord if its midpoint is outside the solid. Returns it, or NULL."""
    middle: Vec3 = (start + end) * 0.5
    gap: float = distance_outside(shell, middle)
    if gap == 0:
        return cython.NULL
    chord: ChordRef = chords.add()
    chord.start, chord.end, chord.gap = start, end, gap
    chord.cut.normal = (end - start).normalized_or(vec3(1, 0, 0))
    chord.cut.offset = chord.cut.normal.dot(middle)
    return chord


def _bisect_crease(chord: ChordRef, a: SampleRef, b: SampleRef) -> cython.void:
    """Make its plane bisect those of its two ends: it then follows a concave edge, or a tube's
    axis.
    """
    from_a: Vec3 = a.normal * (1 if a.normal.dot(b.point - a.point) > 0 else -1)
    from_b: Vec3 = b.normal * (1 if b.normal.dot(a.point - b.point) > 0 else -1)
    length: float = (from_a - from_b).length()
    if length > 0.01:
        chord.cut.normal = (from_a - from_b) * (1 / length)
        chord.cut.offset = (from_a.dot(a.point) - from_b.dot(b.point)) / length
