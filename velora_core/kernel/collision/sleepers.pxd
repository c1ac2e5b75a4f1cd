from velora_core.kernel.state cimport LinkRef, StoreRef

cdef void disturb(StoreRef store, LinkRef link, int sleeper, int other, bint rested) noexcept nogil
cdef double _least_gap(StoreRef store, LinkRef link) noexcept nogil
