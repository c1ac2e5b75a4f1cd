# Shapes, and the working state of the algorithms on them.

from velora_core.kernel.base.algebra cimport (
    AABB,
    Array,
    IndexLists,
    Ints,
    Mat3,
    Owned,
    Packed3,
    PointBlock,
    Sym3,
    Vec3,
    Vectors,
)
from velora_core.kernel.base.simd cimport WideVec

# `Shape.kind`. Code compares these: those up to TRIANGLE are convex and finite.
cdef enum:
    SPHERE, CAPSULE, BOX, CYLINDER, CONE, HULL, TRIANGLE, PLANE, MESH, CUSTOM

cdef enum:
    FEATURE_CORNERS = 16  # the most that a contact face has before clipping
    CLIPPED_CORNERS = 40  # and after
    HULL_SEEDS = 14
    BVH_DEPTH = 96  # the size of a traversal's stack
    BLOCK_TRIANGLES = 8  # in a `TriangleBlock`, and the children of a `BlockNode`
    BLOCK_CELLS = 4  # along each side of a leaf of a heightfield's BVH

cdef struct BVHItem:
    AABB aabb
    int id  # -1 once removed

cdef struct BVHNode:
    AABB aabb
    int first  # the first item of a leaf; otherwise the first of two adjacent children
    int count  # items in a leaf; 0 for a branch
    int parent

# A bounding volume hierarchy of AABBs.
cdef cppclass BVH:
    Array[BVHNode] nodes
    Array[BVHItem] items
    Ints leaf_of  # by item; items past its end were added after the build, and are in no leaf

cdef struct NodeStack:
    int nodes[BVH_DEPTH]

# A traversal of a BVH by an AABB that moves along a line. A ray's AABB is a point.
cdef struct BVHCast:
    BVH* bvh
    Vec3 low, high  # of the AABB, at the start
    Vec3 inverse_direction
    int nodes[BVH_DEPTH]  # a stack of the nodes still to visit
    double entries[BVH_DEPTH]  # the distance at which each is entered
    int height  # of the stack
    int item, end  # the items of the present leaf that are still to be tested
    double entry, exit  # the distances from the last slab test

cdef struct Face:
    Vec3 normal
    double offset  # its plane is normal . x = offset
    int first, count  # in `Hull.corners`, anticlockwise from outside

cdef struct MassProperties:
    double volume  # or its mass, where a comment says so
    Vec3 center
    Sym3 inertia  # about the centre, at a density of 1

cdef cppclass Hull:
    MassProperties solid  # about its own origin
    bint has_volume  # or else it is a sheet or a wire that was given a little thickness
    Array[PointBlock] blocks  # the vertices again, if there are few enough to try them all
    Array[Packed3] packed  # and in single precision, likewise
    Vectors vertices
    Ints triangles  # three vertices each
    IndexLists triangles_at  # by vertex
    IndexLists neighbours  # by vertex: those that share an edge with it
    Ints face_of  # by triangle
    Ints faces_at  # the face of each item of `triangles_at`
    Array[Face] faces
    Ints corners  # the faces' vertices
    Ints sources  # by vertex: its index among the input points, which a flat hull has doubled
    int seeds[HULL_SEEDS]  # vertices spread over the hull, from which hill climbing can start

# Rows follow each other along z, and columns along x.
cdef cppclass HeightGrid:
    Array[double] heights
    int rows, columns  # of points
    Vec3 first  # the first point, at a height of 0
    double cell_x, cell_z
    double bottom  # the height down to which it is solid

# Up to eight triangles, one in each SIMD lane: see triangle_blocks.py.
cdef struct TriangleBlock:
    WideVec corners[3]  # from `origin`
    Vec3 origin
    int count
    int triangles[BLOCK_TRIANGLES]

# A node of the eight-way tree over a mesh's blocks.
cdef struct BlockNode:
    WideVec low, high  # of each child's AABB
    int lanes  # a bit for each child
    int children[BLOCK_TRIANGLES]  # a node's index, or the complement of a block's

# A triangle mesh or a heightfield. The second has only `grid` and `bvh`, and computes its
# triangles.
cdef cppclass Mesh:
    Vectors vertices
    Ints triangles
    Vectors normals  # by triangle
    IndexLists triangles_at  # by vertex
    Ints neighbours  # by triangle and edge: see `neighbour_of`
    BVH bvh
    Array[TriangleBlock] blocks  # empty for a custom shape's triangles
    Array[BlockNode] block_nodes
    HeightGrid grid
    bint one_sided  # it is solid behind its triangles
    Ints active_edges  # a three-bit mask for each triangle, if a custom shape gave them

# The triangles around a vertex.
cdef struct Fan:
    int* triangles
    int count
    int storage[6]  # for a heightfield, which has no list to point into

cdef struct PatchVertex:
    Vec3 at  # from the convex shape's origin, in the mesh's axes
    Vec3 flat  # the same in the patch's axes
    int vertex  # its index in the mesh
    int first_edge  # 3 * face + corner: the head of a list of the edges that leave it
    int convex_edges  # how many meet here
    bint on_rim  # some triangle around it is not in the patch, so it is too far away to touch

cdef struct PatchFace:
    Vec3 normal
    int triangle  # its index in the mesh
    int corners[3]  # anticlockwise from above
    int next_edges[3]  # continues the list of each corner's vertex

cdef struct ConvexEdge:
    int start, end  # vertices of the patch
    int left, right  # faces, seen from above

# The part of an edge of the convex shape that is low enough to touch, in the patch's axes.
cdef struct HullEdge:
    Vec3 start, end

# The triangles near a convex shape, joined into one surface: see mesh_patch.py.
cdef cppclass MeshPatch:
    Mat3 axes  # z is the mean normal, on the side of the convex shape
    AABB region  # only what is within this can touch
    double max_separation  # the greatest that gives a contact
    double max_tilt  # a slope: how far the shape may tilt before its contacts are found again
    Array[PatchVertex] vertices
    Array[PatchFace] faces
    Array[ConvexEdge] convex_edges
    Ints table  # a hash table from the mesh's vertices to the patch's
    Vectors hull_vertices  # of the convex shape, in the patch's axes: those low enough to touch
    Ints hull_indices  # of those, in a hull
    Array[HullEdge] hull_edges
    Ints near_faces  # those under the convex shape

# Where a ray or a moving shape first touches. The normal points out of what was hit.
cdef struct Hit:
    double distance  # on input, the farthest to look
    Vec3 point, normal
    int triangle, collider

# The distances between which a ray is inside a convex shape, and the normal where it enters.
cdef struct RayInterval:
    double entry, exit
    Vec3 normal

# A shape is a *core* grown by `rounding`: a sphere's core is a point, and a capsule's a segment.
# Round shapes stand along y, and a plane faces +y.
cdef struct Shape:
    int kind
    double rounding
    double radius  # of the core's bounding sphere about `inside`
    double thickness  # the least width
    Vec3 half  # the half extents of the core's AABB
    Vec3 middle  # the centre of that AABB
    Vec3 inside  # a point well within the shape
    Hull* hull
    Mesh* mesh
    Vec3 corners[3]  # of a TRIANGLE

# A shape with all that it points into. Any number of colliders may share one.
cdef cppclass ShapeData:
    Shape shape
    Hull hull
    Mesh mesh
    Vec3 center  # the origin of `shape`, in the frame of the points that it was made from

cdef struct SortedPoint:
    Vec3 key
    int index

# Two shapes, in the frame of b. Normals point from a to b.
cdef struct ShapePair:
    Shape* a
    Shape* b
    Mat3 axes  # of a
    Vec3 origin  # of a
    double size  # the length that tolerances scale with
    double shallow  # a first normal along which they penetrate by less is only refined
    double max_tilt  # the slope by which a may tilt against b during the step
    int vertex_a, vertex_b  # where the last support search on each hull ended

# The result of a distance query.
cdef struct Gap:
    Vec3 normal  # from a to b
    Vec3 point  # the witness point on a
    double separation  # the signed distance: negative for a penetration

# The vertex, edge or face of a shape that supports it in some direction.
cdef struct Feature:
    Vec3 points[CLIPPED_CORNERS]
    Vec3 normal
    int count
    Vec3 adjacent  # the hull vertex off this face that would touch next
    double adjacent_slope  # the squared slope up to it from the contact plane
    int adjacent_index  # where it goes among the points, or 0 if there is none

# GJK's simplex, in the Minkowski difference a - b.
cdef struct Simplex:
    Vec3 points[4]
    Vec3 on_a[4]  # the point of a that gave each
    double weights[4]  # barycentric, of the closest point
    int count

# A triangle of the hull that quickhull is building.
cdef struct Facet:
    int corners[3]
    int neighbours[3]  # across the edge from each corner to the next
    Vec3 normal
    int outside  # the head of a list of the points above it, or -1
    int farthest
    double height  # of the farthest point
    bint removed

cdef cppclass HullBuilder:
    Vectors grid  # the points, snapped to integers so that the side of a plane is exact
    Ints next_outside  # by point: continues its facet's list
    Ints facet_from  # by point: the new facet whose horizon edge starts there
    Array[Facet] facets
    Ints visible, created  # facets: those that the new point sees, and those that replace them

ctypedef BVH* BVHRef
ctypedef BVHItem* BVHItemRef
ctypedef BVHNode* BVHNodeRef
ctypedef BVHCast* BVHCastRef
ctypedef HeightGrid* HeightGridRef
ctypedef Fan* FanRef
ctypedef TriangleBlock* TriangleBlockRef
ctypedef BlockNode* BlockNodeRef
ctypedef Hit* HitRef
ctypedef RayInterval* RayIntervalRef
ctypedef Face* FaceRef
ctypedef Hull* HullRef
ctypedef Mesh* MeshRef
ctypedef Shape* ShapeRef
ctypedef ShapePair* ShapePairRef
ctypedef Gap* GapRef
ctypedef Feature* FeatureRef
ctypedef Simplex* SimplexRef
ctypedef Facet* FacetRef
ctypedef HullBuilder* HullBuilderRef
ctypedef MeshPatch* MeshPatchRef
ctypedef PatchVertex* PatchVertexRef
ctypedef PatchFace* PatchFaceRef
ctypedef ConvexEdge* ConvexEdgeRef
ctypedef HullEdge* HullEdgeRef
ctypedef ShapeData* ShapeDataRef
ctypedef Array[SortedPoint] SortedPoints
ctypedef Array[MassProperties] Solids
ctypedef Solids* SolidsRef
ctypedef Owned[ShapeData] OwnedShape
