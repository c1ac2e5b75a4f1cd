from velora_core.kernel.algebra cimport Vec3, Vec3Ref
from velora_core.kernel.geometry.types cimport GapRef, HullRef, PairRef, ShapeRef, SimplexRef

cdef Vec3 support(ShapeRef shape, Vec3 direction, int* vertex) noexcept nogil
cdef int _hull_support(HullRef hull, Vec3 direction, int start) noexcept nogil
cdef Vec3 support_of_a(PairRef pair, Vec3 direction) noexcept nogil
cdef double separation_along(PairRef pair, Vec3 normal) noexcept nogil
cdef void measure_gap(PairRef pair, double limit, GapRef gap) noexcept nogil
cdef void _measure_cores(PairRef pair, double limit, GapRef gap) noexcept nogil
cdef void descend_from(PairRef pair, Vec3 normal, GapRef gap) noexcept nogil
cdef void _find_witness(SimplexRef simplex, GapRef gap) noexcept nogil
cdef void _restart(PairRef pair, SimplexRef simplex, Vec3 normal, GapRef gap) noexcept nogil
cdef void _probe(PairRef pair, SimplexRef simplex, int slot, Vec3 normal) noexcept nogil
cdef void _enter_along_centers(PairRef pair, SimplexRef simplex, GapRef gap) noexcept nogil
cdef void _descend(PairRef pair, SimplexRef simplex, GapRef gap) noexcept nogil
cdef bint _covers_origin(SimplexRef simplex, Vec3 normal) noexcept nogil
cdef void _search(PairRef pair, SimplexRef simplex, Vec3 target, GapRef gap) noexcept nogil
cdef Vec3 _reduce(SimplexRef simplex, Vec3 target) noexcept nogil
cdef double along_segment(Vec3 a, Vec3 b) noexcept nogil
cdef Vec3 nearest_on_triangle(Vec3 a, Vec3 b, Vec3 c, Vec3Ref weights) noexcept nogil
