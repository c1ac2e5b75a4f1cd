from velora_core.kernel.base.algebra cimport Array, Ints, Vec3, Vectors
from velora_core.kernel.geometry.types cimport Mesh

cdef struct Plane:
    Vec3 normal
    double offset

# The surface that is being cut up.
cdef cppclass Shell:
    Mesh mesh
    int solid_count  # the first triangles, which are closed and face outwards; the rest are sheets
    double area
    double epsilon  # points this near a plane are on it
    double tolerance  # the gap that a part may leave
    Array[Plane] base_planes  # of the piece that is being judged

cdef cppclass TriangleSoup:
    Vectors vertices
    Ints triangles
    Ints sources  # by triangle: the one of the shell that it was cut from

# What a shell has inside one convex cell.
cdef cppclass Piece:
    TriangleSoup surface, cell, hull
    Vectors points  # the surface's vertices, and the cell's corners that are in the solid
    double gap  # the farthest that the hull was found to stand off the shell
    bint covers_flat_face  # the hull covers a large flat face, which `cut` lies in
    Plane cut
    # The large flat faces that it was cut from the front of. Gaps are measured as if nothing were
    # on or behind them, or a low rim could pass with a lid on it.
    Array[Plane] base_planes

# A point on a piece's surface.
cdef struct Sample:
    Vec3 point, normal
    bint is_sheet

# A line within a piece's hull that passes through the air.
cdef struct Chord:
    Vec3 start, end
    double gap
    Plane cut  # one that would part its ends

ctypedef Array[Sample] Samples
ctypedef Array[Chord] Chords
ctypedef Shell* ShellRef
ctypedef TriangleSoup* TriangleSoupRef
ctypedef Piece* PieceRef
ctypedef Sample* SampleRef
ctypedef Samples* SamplesRef
ctypedef Chord* ChordRef
ctypedef Chords* ChordsRef
