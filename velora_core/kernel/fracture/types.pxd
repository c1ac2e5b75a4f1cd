# The state of cutting a solid into cells.

from velora_core.kernel.base.algebra cimport AABB, Array, Doubles, Ints, SortEntries, Vec3, Vectors
from velora_core.kernel.geometry.types cimport BVH

# A closed surface of flat faces. A face is an unordered set of directed edges that form loops, so
# it may be concave, have holes or be in several parts.
cdef cppclass Polyhedron:
    Vectors points
    Vectors rests  # a second position for each point, which cuts interpolate and never test
    Ints edges  # the start and the end of each
    Ints ends  # by face: where its part of `edges` ends
    Ints labels  # by face: its source face if 0 or more, -1 for a box, or -2 - the cell across it

cdef struct EdgeEntry:
    int other, value, next

# Maps a pair of vertices to an index: a linked list for each first vertex.
cdef cppclass EdgeTable:
    Ints heads
    Array[EdgeEntry] entries

# Scratch for clipping.
cdef cppclass Clipper:
    double epsilon  # points this near a plane are on it
    Doubles heights  # by point: above the plane
    Ints renumbered
    EdgeTable crossings
    SortEntries exits, entries  # where a face's outline leaves and enters the kept side
    Ints cap  # the edges of the new face
    Polyhedron result

# A power diagram: a point is in the cell whose squared distance, less its weight, is least.
cdef cppclass Diagram:
    Vectors sites
    Doubles weights  # none is positive
    AABB bounds
    BVH bvh  # of the sites at first, and of the cells once those are built
    Ints neighbor_ends, neighbors  # each cell's part of `neighbors` ends at its `neighbor_ends`

cdef struct Loop:
    int first, count  # in `Triangulator.loop_points`
    double area  # negative for a hole
    int owner  # the loop that a hole is in, or -1

# Scratch for triangulating one face.
cdef cppclass Triangulator:
    EdgeTable outgoing
    Ints depths  # by point: its place in `path`, or -1
    Ints path, loop_points
    Array[Loop] loops
    Vectors flat  # by point: in the face's plane
    Ints ring  # one outline, with its holes bridged to it
    Ints before, after  # links between the places of `ring`
    SortEntries order
    Ints corners  # three for each triangle
    Ints twins  # by corner: the corner at which the same edge starts in the next triangle, or -1
    Ints pending  # the corners whose edges may have to be flipped

# Triangles, in patches. A patch is one connected part of one face of one cell's solid.
cdef cppclass Patches:
    Vectors points, rests
    Ints triangles
    Ints ends, labels, cells  # by patch; `ends` counts triangles
    Ints shells  # by patch: the lowest point of the connected surface that it is in

ctypedef Polyhedron* PolyhedronRef
ctypedef EdgeEntry* EdgeEntryRef
ctypedef EdgeTable* EdgeTableRef
ctypedef Clipper* ClipperRef
ctypedef Diagram* DiagramRef
ctypedef Loop* LoopRef
ctypedef Triangulator* TriangulatorRef
ctypedef Patches* PatchesRef
ctypedef SortEntries* SortEntriesRef
