from velora_core.kernel.base.algebra cimport AABB, Pose, Sym3, Vec3

cdef Vec3 to_vector(object values) except *
cdef Pose to_pose(object position, object rotation) except *
cdef Sym3 to_symmetric(object rows) except *
cdef AABB to_aabb(object corners) except *
cdef tuple from_aabb(AABB aabb)
cdef tuple from_vector(Vec3 vector)
cdef tuple from_pose(Pose pose)
