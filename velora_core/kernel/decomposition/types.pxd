# The state of convex decomposition.

from velora_core.kernel.base.algebra cimport Array, Ints, Vec3, Vectors
from velora_core.kernel.geometry.types cimport Mesh

cdef struct Plane:
    Vec3 normal
    double offset

# A sharp edge between two triangles.
cdef struct Crease:
    Vec3 start, end
    Vec3 left, right  # the triangles' normals
    bint is_notch  # it is concave

# The surface that is being decomposed.
cdef cppclass Shell:
    Mesh mesh
    int solid_count  # the first triangles are closed and face outwards; the rest are open sheets
    double area
    double epsilon  # points this near a plane are on it
    double tolerance  # the concavity that a finished piece may have
    bint is_tight  # pieces are also probed triangle by triangle, and split along notches
    Vec3 axis  # the normal of its largest flat face, such as the side of a gear
    Array[Plane] base_planes  # of the piece that is being evaluated

cdef cppclass TriangleSoup:
    Vectors vertices
    Ints triangles
    Ints sources  # by triangle: the shell's triangle that it was clipped from; empty for a hull

# The part of a shell inside one convex cell.
cdef cppclass Piece:
    TriangleSoup surface, cell, hull
    Vectors points  # the surface's vertices, and the cell's corners that are in the solid
    Array[Crease] creases  # the shell's, clipped to the cell, if it is tight
    double gap  # its concavity: the greatest distance found from a point in the hull to the shell
    bint covers_flat_face  # the hull stands above a large flat face, which `cut` lies in
    Plane cut  # the plane to split it by
    # The large flat faces that it was split from the front of. Concavity ignores all that is on or
    # behind them. Otherwise a hull across a low rim would pass, being near the face under it.
    Array[Plane] base_planes

# A point on a piece's surface.
cdef struct Sample:
    Vec3 point, normal
    bint is_sheet

# A segment inside a piece's hull whose midpoint is outside the solid.
cdef struct Chord:
    Vec3 start, end
    double gap  # the distance from that midpoint to the shell
    Plane cut  # a plane that would separate its ends

ctypedef Array[Plane] Planes
ctypedef Array[Crease] Creases
ctypedef Plane* PlaneRef
ctypedef Planes* PlanesRef
ctypedef Creases* CreasesRef
ctypedef Crease* CreaseRef
ctypedef Array[Sample] Samples
ctypedef Array[Chord] Chords
ctypedef Shell* ShellRef
ctypedef TriangleSoup* TriangleSoupRef
ctypedef Piece* PieceRef
ctypedef Sample* SampleRef
ctypedef Samples* SamplesRef
ctypedef Chord* ChordRef
ctypedef Chords* ChordsRef
