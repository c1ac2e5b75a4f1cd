from velora_core.kernel.algebra cimport Vec3
from velora_core.kernel.geometry.types cimport HitRef
from velora_core.kernel.state cimport Collider, ColliderRef, Contact, Workspace

cdef class Bench:
    cdef Workspace work
    cdef Collider a, b
    cdef Contact contact

    cdef int finish(self) except -1

cdef int load_collider(object placed, ColliderRef collider) except -1
cdef Bench bench_for(object a, object b)
cdef tuple from_gap(Vec3 point, Vec3 normal, double separation)
cdef tuple from_hit(HitRef hit)
