from velora_core.kernel.algebra cimport Vec3
from velora_core.kernel.state cimport LimitsRef, PieceRef, StoreRef, StrideRef

cdef void start_limits(StoreRef store, LimitsRef limits) noexcept nogil
cdef void slide(StoreRef store, Vec3 wish, bint falling) noexcept nogil
cdef bint is_steep(StoreRef store, Vec3 normal) noexcept nogil
cdef bint _is_nothing(StrideRef stride, Vec3 move) noexcept nogil
cdef int walk(StoreRef store, Vec3 wish, LimitsRef walls) noexcept nogil
cdef bint _cross(StoreRef store, Vec3 wish, bint may_step, LimitsRef walls) noexcept nogil
cdef bint _step_up(StoreRef store, PieceRef obstacle, double* level) noexcept nogil
cdef bint _rise_to(StoreRef store, double level) noexcept nogil
cdef int _settle(StoreRef store, Vec3 start, double stray) noexcept nogil
