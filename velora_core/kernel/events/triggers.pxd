from velora_core.kernel.algebra cimport IntsRef, Vec3
from velora_core.kernel.state cimport BodyRef, ColliderRef, StoreRef, TouchRef

cdef IntsRef find_visitors(StoreRef store, int slot) noexcept nogil
cdef void recall_overlaps(StoreRef store) noexcept nogil
cdef void report_overlaps(StoreRef store) noexcept nogil
cdef void _list_overlaps(StoreRef store, bint recalling) noexcept nogil
cdef void _try_pair(StoreRef store, int slot, int other, bint recalling) noexcept nogil
cdef bint _crossed(StoreRef store, ColliderRef a, ColliderRef b, TouchRef touch) noexcept nogil
cdef Vec3 _travel(BodyRef body) noexcept nogil
