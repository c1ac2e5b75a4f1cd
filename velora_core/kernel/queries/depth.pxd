from velora_core.kernel.algebra cimport IntsRef, Vec3, VectorsRef
from velora_core.kernel.geometry.types cimport GapRef, PairRef

cdef void find_way_out(PairRef pair, GapRef gap) noexcept nogil
cdef double _add_point(
    PairRef pair, Vec3 direction, VectorsRef points, VectorsRef on_a
) noexcept nogil
cdef bint _start(
    PairRef pair, double precision, VectorsRef points, VectorsRef on_a, GapRef gap
) noexcept nogil
cdef void _add_face(
    VectorsRef points, IntsRef faces, VectorsRef normals, int a, int b, int c
) noexcept nogil
cdef void _expand(
    VectorsRef points, IntsRef faces, VectorsRef normals, double flatness
) noexcept nogil
cdef Vec3 _point_of_a(VectorsRef points, VectorsRef on_a, IntsRef faces, Vec3 target) noexcept nogil
