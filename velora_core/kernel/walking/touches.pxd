from velora_core.kernel.algebra cimport Vec3
from velora_core.kernel.state cimport StoreRef, StrideRef

cdef Vec3 velocity_of(StoreRef store, int collider, Vec3 point) noexcept nogil
cdef void note_touches(StoreRef store, StrideRef stride, Vec3 velocity) noexcept nogil
cdef void merge_brushes(StoreRef store) noexcept nogil
