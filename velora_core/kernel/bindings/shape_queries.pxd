from velora_core.kernel.base.algebra cimport Vec3
from velora_core.kernel.geometry.types cimport HitRef
from velora_core.kernel.state.bodies cimport Collider, ColliderRef
from velora_core.kernel.state.contacts cimport Contact, Workspace

cdef class QueryScratch:
    cdef Workspace work
    cdef Collider a, b
    cdef Contact contact

    cdef int finish(self) except -1

cdef int load_collider(object placed, ColliderRef collider) except -1
cdef QueryScratch scratch_for(object a, object b)
cdef tuple from_gap(Vec3 point, Vec3 normal, double separation)
cdef tuple from_hit(HitRef hit)
