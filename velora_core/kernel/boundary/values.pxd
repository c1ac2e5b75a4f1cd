from velora_core.kernel.algebra cimport Pose, Sym3, Vec3

cdef Vec3 to_vector(object values) except *
cdef Pose to_pose(object position, object rotation) except *
cdef Sym3 to_symmetric(object rows) except *
cdef tuple from_vector(Vec3 vector)
cdef tuple from_pose(Pose pose)
