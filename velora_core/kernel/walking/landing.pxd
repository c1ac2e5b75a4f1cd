from velora_core.kernel.algebra cimport Vec3
from velora_core.kernel.state cimport StoreRef, StrideRef

cdef bint lands(StoreRef store, StrideRef stride, Vec3 start, double risen) noexcept nogil
cdef void deflect(StoreRef store, StrideRef stride) noexcept nogil
cdef bint _is_beside_a_seam(StrideRef stride, int index) noexcept nogil
