from velora_core.kernel.algebra cimport Vec3
from velora_core.kernel.state cimport StoreRef, StrideRef

cdef void prepare_walkers(StoreRef store) noexcept nogil
cdef void _board(StoreRef store, StrideRef stride) noexcept nogil
cdef void _take_off(StoreRef store, StrideRef stride) noexcept nogil
cdef void _prepare(StoreRef store, StrideRef stride) noexcept nogil
cdef void move_walkers(StoreRef store) noexcept nogil
cdef bint _rides_a_walker(StoreRef store, int slot) noexcept nogil
cdef void _carry(StoreRef store, int slot) noexcept nogil
cdef void _take_own_step(StoreRef store, int slot) noexcept nogil
cdef void _place(StoreRef store, StrideRef stride) noexcept nogil
cdef void _move(StoreRef store, StrideRef stride) noexcept nogil
cdef void _go_on_foot(StoreRef store, StrideRef stride, Vec3 wish) noexcept nogil
cdef void _fly(StoreRef store, StrideRef stride, Vec3 wish, Vec3 start) noexcept nogil
