from velora_core.kernel.state cimport StoreRef

cdef void take_step(StoreRef store) noexcept nogil
cdef void _simulate(StoreRef store) noexcept nogil
cdef void _foresee_motion(StoreRef store) noexcept nogil
cdef void _prevent_tunnelling(StoreRef store) noexcept nogil
