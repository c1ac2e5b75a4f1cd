from velora_core.kernel.algebra cimport Box, VectorsRef
from velora_core.kernel.geometry.types cimport GapRef, MeshRef, PairRef, ShapeRef
from velora_core.kernel.state cimport ColliderRef, WorkspaceRef

cdef bint overlaps(ColliderRef a, ColliderRef b, GapRef gap, WorkspaceRef work) noexcept nogil
cdef bint find_gap(
    ColliderRef a, ColliderRef b, double margin, bint thorough, GapRef gap, WorkspaceRef work
) noexcept nogil
cdef bint leads(ColliderRef a, ColliderRef b) noexcept nogil
cdef double query_size(ShapeRef a, ShapeRef b) noexcept nogil
cdef bint _find_ordered(
    ColliderRef a, ColliderRef b, double margin, bint thorough, GapRef gap, WorkspaceRef work
) noexcept nogil
cdef void measure_convex(PairRef pair, double within, bint thorough, GapRef gap) noexcept nogil
cdef int measure_mesh(
    PairRef pair, MeshRef mesh, double within, bint thorough, GapRef gap, WorkspaceRef work
) noexcept nogil
cdef void list_corners(
    ColliderRef collider, Box region, VectorsRef corners, WorkspaceRef work
) noexcept nogil
cdef void become_triangle(
    ColliderRef part, ColliderRef whole, VectorsRef corners, int index
) noexcept nogil
cdef bint _find_by_triangles(
    ColliderRef a, ColliderRef b, double margin, bint thorough, GapRef gap, WorkspaceRef work
) noexcept nogil
