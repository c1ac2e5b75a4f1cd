from velora_core.kernel.algebra cimport Vec3, Vec3Ref
from velora_core.kernel.state cimport LimitsRef

cdef void add_limit(LimitsRef limits, Vec3 normal, double offset) noexcept nogil
cdef bint confine(LimitsRef limits, Vec3 wish, Vec3Ref place) noexcept nogil
cdef double _shortfall(LimitsRef limits, int index, Vec3 place) noexcept nogil
cdef bint _allows(LimitsRef limits, Vec3 place, double slack) noexcept nogil
cdef bint _onto_crease(LimitsRef limits, int i, int j, Vec3 wish, Vec3Ref place) noexcept nogil
cdef bint _find_corner(LimitsRef limits, int i, int j, int k, Vec3Ref corner) noexcept nogil
