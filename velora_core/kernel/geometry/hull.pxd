from velora_core.kernel.algebra cimport IntsRef, Vec3, VectorsRef
from velora_core.kernel.geometry.types cimport FaceRef, HullRef, ShapeRef, Solid

cdef bint build_hull(HullRef hull, VectorsRef points) noexcept nogil
cdef Solid describe_hull(HullRef hull, ShapeRef shape) noexcept nogil
cdef Vec3 _thicken(VectorsRef cloud, IntsRef corners) noexcept nogil
cdef void _double(VectorsRef cloud, Vec3 offset) noexcept nogil
cdef void _connect(HullRef hull) noexcept nogil
cdef Vec3 _area_vector(HullRef hull, int triangle) noexcept nogil
cdef void _merge_faces(HullRef hull, double flatness) noexcept nogil
cdef void _flood(
    HullRef hull, int seed, double flatness, IntsRef members, IntsRef last_face
) noexcept nogil
cdef void _claim(HullRef hull, int triangle, IntsRef members, IntsRef last_face) noexcept nogil
cdef void _outline(HullRef hull, FaceRef face, IntsRef members, double flatness) noexcept nogil
