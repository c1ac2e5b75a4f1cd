from velora_core.kernel.algebra cimport Box, Vec3
from velora_core.kernel.geometry.types cimport HitRef
from velora_core.kernel.state cimport ColliderRef, WorkspaceRef

cdef bint hosted_contacts(
    ColliderRef a, ColliderRef b, double margin, WorkspaceRef work
) noexcept with gil
cdef void hosted_triangles(ColliderRef collider, Box region, WorkspaceRef work) noexcept with gil
cdef int hosted_ray(
    ColliderRef collider, Vec3 origin, Vec3 direction, HitRef hit, WorkspaceRef work
) noexcept with gil
cdef object handle_of(ColliderRef collider)
cdef void keep_failure(WorkspaceRef work, object error) noexcept
cdef object take_failure(WorkspaceRef work)
