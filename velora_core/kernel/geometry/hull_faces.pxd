from velora_core.kernel.algebra cimport IntsRef, Vec3
from velora_core.kernel.geometry.types cimport FaceRef, HullRef

cdef Vec3 _area_vector(HullRef hull, int triangle) noexcept nogil
cdef void merge_faces(HullRef hull, double flatness) noexcept nogil
cdef void _flood(
    HullRef hull, int seed, double flatness, IntsRef members, IntsRef last_face
) noexcept nogil
cdef void _claim(HullRef hull, int triangle, IntsRef members, IntsRef last_face) noexcept nogil
cdef void _outline(HullRef hull, FaceRef face, IntsRef members, double flatness) noexcept nogil
