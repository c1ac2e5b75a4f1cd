from velora_core.kernel.algebra cimport Box, Vec3
from velora_core.kernel.geometry.types cimport GapRef, MeshRef, PairRef, ShapeRef
from velora_core.kernel.state cimport ApproachRef, ColliderRef, WorkspaceRef

cdef MeshRef gather_triangles(ColliderRef collider, Box region, WorkspaceRef work) noexcept nogil
cdef bint face_cover(PairRef pair, MeshRef mesh, WorkspaceRef work, GapRef gap) noexcept nogil
cdef void _measure_to_plane(PairRef pair, Vec3 into_face, GapRef gap) noexcept nogil
cdef double collide_mesh(
    PairRef pair, ApproachRef approach, MeshRef mesh, WorkspaceRef work
) noexcept nogil
cdef void _collide_triangle(
    PairRef pair, ApproachRef approach, MeshRef mesh, int index, WorkspaceRef work
) noexcept nogil
cdef bint _lies_over(ShapeRef triangle, Vec3 normal, Vec3 point) noexcept nogil
cdef void _add_face_points(PairRef pair, GapRef gap, WorkspaceRef work) noexcept nogil
