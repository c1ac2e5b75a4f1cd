from velora_core.kernel.algebra cimport Quat, Vec3

cdef Quat rotation_by(Vec3 turn) noexcept nogil
cdef Vec3 turn_of(Quat rotation) noexcept nogil
cdef Vec3 decay(double x) noexcept nogil
