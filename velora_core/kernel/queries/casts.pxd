from velora_core.kernel.algebra cimport Box, Vec3
from velora_core.kernel.geometry.types cimport HitRef, MeshRef, PairRef
from velora_core.kernel.state cimport ColliderRef, WorkspaceRef

cdef bint cast_ray(
    ColliderRef target, Vec3 origin, Vec3 direction, HitRef hit, WorkspaceRef work
) noexcept nogil
cdef bint cast_shape(
    ColliderRef mover, Vec3 direction, ColliderRef target, HitRef hit, WorkspaceRef work
) noexcept nogil
cdef bint _cast_ordered(
    ColliderRef mover, Vec3 direction, ColliderRef target, HitRef hit, WorkspaceRef work
) noexcept nogil
cdef bint _cast_convex(PairRef pair, Vec3 direction, HitRef hit) noexcept nogil
cdef bint _cast_at_mesh(
    PairRef pair, ColliderRef target, Box box, Vec3 direction, HitRef hit, WorkspaceRef work
) noexcept nogil
cdef bint _try_gathered(
    PairRef pair, MeshRef mesh, Vec3 origin, Vec3 direction, HitRef hit, WorkspaceRef work
) noexcept nogil
cdef bint _cast_triangles(
    ColliderRef mover, Vec3 direction, ColliderRef target, HitRef hit, WorkspaceRef work
) noexcept nogil
