from velora_core.kernel.state cimport LinkRef, StoreRef, TouchRef

cdef void note_closing_speeds(StoreRef store) noexcept nogil
cdef double _closing_speed(StoreRef store, LinkRef link) noexcept nogil
cdef bint measure_touch(StoreRef store, LinkRef link, double within, TouchRef touch) noexcept nogil
cdef void recall_collisions(StoreRef store) noexcept nogil
cdef void report_collisions(StoreRef store) noexcept nogil
cdef void _add_brushes(StoreRef store, bint recalling) noexcept nogil
