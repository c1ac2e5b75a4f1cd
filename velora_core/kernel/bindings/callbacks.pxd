from velora_core.kernel.base.algebra cimport AABB, Vec3
from velora_core.kernel.geometry.types cimport HitRef
from velora_core.kernel.state.bodies cimport ColliderRef
from velora_core.kernel.state.contacts cimport WorkspaceRef

cdef bint custom_contacts(
    ColliderRef a, ColliderRef b, double margin, WorkspaceRef work
) noexcept with gil
cdef void custom_triangles(ColliderRef collider, AABB region, WorkspaceRef work) noexcept with gil
cdef int custom_ray(
    ColliderRef collider, Vec3 origin, Vec3 direction, HitRef hit, WorkspaceRef work
) noexcept with gil
cdef void install_callbacks(WorkspaceRef work) noexcept
cdef object handle_of(ColliderRef collider)
cdef void keep_failure(WorkspaceRef work, object error) noexcept
cdef object take_failure(WorkspaceRef work)
