from velora_core.kernel.algebra cimport Box, Vec3
from velora_core.kernel.geometry.types cimport GapRef, HitRef, MeshRef, PairRef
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
cdef void _leave_by_face(PairRef pair, MeshRef mesh, int index, GapRef gap) noexcept nogil
cdef void _land(HitRef hit, double distance, GapRef gap) noexcept nogil
cdef bint _cast_convex(PairRef pair, Vec3 direction, HitRef hit) noexcept nogil
cdef Vec3 _face_of(PairRef pair) noexcept nogil
cdef void _prefer_face(PairRef pair, Vec3 direction, GapRef gap) noexcept nogil
cdef bint _slides_by(PairRef pair, Vec3 direction, Vec3 normal) noexcept nogil
cdef bint _stays_between(PairRef pair, Vec3 direction, Vec3 axis) noexcept nogil
cdef bint _cast_at_mesh(
    PairRef pair, ColliderRef target, Box box, Vec3 direction, HitRef hit, WorkspaceRef work
) noexcept nogil
cdef bint _burrows(ColliderRef field, Vec3 center, Vec3 direction, HitRef hit) noexcept nogil
cdef bint _try_gathered(
    PairRef pair, MeshRef mesh, Vec3 origin, Vec3 direction, HitRef hit, WorkspaceRef work
) noexcept nogil
cdef bint _cast_triangles(
    ColliderRef mover, Vec3 direction, ColliderRef target, HitRef hit, WorkspaceRef work
) noexcept nogil
