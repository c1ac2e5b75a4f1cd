from velora_core.kernel.base.algebra cimport (
    AABB,
    Array,
    IndexLists,
    Ints,
    Mat3,
    Sym3,
    Vec3,
    Vectors,
)

cdef enum:
    SPHERE, CAPSULE, BOX, CYLINDER, CONE, HULL, TRIANGLE, PLANE, MESH, CUSTOM  # convex up to TRIANGLE

cdef enum:
    FEATURE_CORNERS = 16
    CLIPPED_CORNERS = 40
    HULL_SEEDS = 14
    BVH_DEPTH = 96
    BLOCK_CELLS = 4  # along each side of the squares in a heightfield's tree

cdef struct BVHItem:
    AABB aabb
    int id  # -1 once removed

cdef struct BVHNode:
    AABB aabb
    int first  # the first item of a leaf; otherwise the first of two children
    int count  # items in a leaf; 0 for a branch
    int parent

cdef cppclass BVH:
    Array[BVHNode] nodes
    Array[BVHItem] items
    Ints leaf_of  # by item; those past its end were added later, and are in no leaf

cdef struct NodeStack:
    int nodes[BVH_DEPTH]

# A box on its way along a line through a tree.
cdef struct BVHCast:
    BVH* bvh
    Vec3 low, high  # of the box, at the start
    Vec3 inverse_direction  # the reciprocals of the direction
    int nodes[BVH_DEPTH]
    double entries[BVH_DEPTH]
    int height
    int item, end  # those of the present leaf that are still to be tried
    double entry, exit  # of the last box that was tried

cdef struct Face:
    Vec3 normal
    double offset  # of its plane
    int first, count  # in Hull.corners, anticlockwise from outside

cdef cppclass Hull:
    Vectors vertices
    Ints triangles
    IndexLists triangles_at
    IndexLists neighbours
    Ints face_of  # by triangle
    Array[Face] faces
    Ints corners
    Ints sources  # by vertex: its place among the points, which a flat hull has doubled
    int seeds[HULL_SEEDS]  # vertices spread over the hull, where a search can start

# Rows run along z and columns along x.
cdef cppclass HeightGrid:
    Array[double] heights
    int rows, columns  # of points
    Vec3 first  # the first point, at a height of 0
    double cell_x, cell_z
    double bottom

# A heightfield has only a grid, and a tree over squares of it. Its triangles are worked out.
cdef cppclass Mesh:
    Vectors vertices
    Ints triangles
    Vectors normals
    IndexLists triangles_at
    BVH bvh
    HeightGrid grid
    bint one_sided  # solid behind its triangles
    Ints active_edges  # a mask for each triangle, if a custom shape gave them

# The triangles around a vertex.
cdef struct Fan:
    int* triangles
    int count
    int storage[6]

# The triangles near a convex shape, if they form one gentle slope. Places count from its origin.
cdef struct PatchVertex:
    Vec3 at
    Vec3 flat  # in the slope's axes
    int vertex  # of the mesh
    int first_edge  # 3 * face + corner, of a list of those that leave it
    int convex_edges

cdef struct PatchFace:
    Vec3 normal
    int corners[3]  # anticlockwise from above
    int next_edges[3]

# A convex edge.
cdef struct ConvexEdge:
    int start, end  # points
    int left, right  # faces, seen from above

# The low part of an edge of the convex shape, in the slope's axes.
cdef struct HullEdge:
    Vec3 start, end

cdef cppclass MeshPatch:
    Mat3 axes  # z is its mean normal, on the side of the convex shape
    AABB region  # where every triangle is known
    double max_separation  # the greatest separation that is of interest
    double max_tilt  # as a slope: how far the shape may tip before its contacts are found again
    Array[PatchVertex] vertices
    Array[PatchFace] faces
    Array[ConvexEdge] convex_edges
    Ints table  # points, hashed by vertex
    Vectors hull_vertices  # of the convex shape
    Array[HullEdge] hull_edges
    Ints near_faces  # faces

# Where a ray or a moving shape first touches. The normal faces it.
cdef struct Hit:
    double distance  # before the search, the farthest to look
    Vec3 point, normal
    int triangle, collider

# The stretch of a ray that is inside a convex shape, and the normal where it goes in.
cdef struct RayInterval:
    double entry, exit
    Vec3 normal

# Round shapes stand along y, and a plane faces +y. Spheres and capsules are a point and a segment
# (their core) grown by `rounding`.
cdef struct Shape:
    int kind
    double rounding
    double radius  # of the core, about `inside`
    double thickness  # the least width
    Vec3 half  # half the size of the core's box
    Vec3 middle  # the centre of that box
    Vec3 inside  # a point well within the shape
    Hull* hull
    Mesh* mesh
    Vec3 corners[3]  # of a TRIANGLE

cdef struct MassProperties:
    double volume
    Vec3 center
    Sym3 inertia  # about the centre

# Two convex shapes in the frame of the second. Normals point from a to b.
cdef struct ShapePair:
    Shape* a
    Shape* b
    Mat3 axes  # of a
    Vec3 origin  # of a
    double size  # what tolerances scale with
    double max_tilt  # the slope by which a may tip against b during the step
    int vertex_a, vertex_b  # where the last hull searches ended

cdef struct Gap:
    Vec3 normal
    Vec3 point  # on a
    double separation  # negative for an overlap

# The part of a shape that faces a direction: a point, a segment or a polygon.
cdef struct Feature:
    Vec3 points[CLIPPED_CORNERS]
    Vec3 normal
    int count
    Vec3 adjacent  # the corner of a hull that is next to touch, on a face beside this one
    double adjacent_slope  # squared
    int adjacent_index  # where it goes among the points, or 0 if there is none

# The GJK simplex: differences between points of a and points of b.
cdef struct Simplex:
    Vec3 points[4]
    Vec3 on_a[4]
    double weights[4]
    int count

# The working state of quickhull.
cdef struct Facet:
    int corners[3]
    int neighbours[3]  # across the edge from each corner to the next
    Vec3 normal
    int outside  # the first of a linked list of points, or -1
    int farthest
    double height  # of the farthest point
    bint removed

cdef cppclass HullBuilder:
    Vectors grid  # whole numbers, so that the side of a plane is exact
    Ints next_outside
    Ints facet_from  # by point: the new facet whose horizon edge starts there
    Array[Facet] facets
    Ints visible, created

ctypedef BVH* BVHRef
ctypedef BVHItem* BVHItemRef
ctypedef BVHNode* BVHNodeRef
ctypedef BVHCast* BVHCastRef
ctypedef HeightGrid* HeightGridRef
ctypedef Fan* FanRef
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
