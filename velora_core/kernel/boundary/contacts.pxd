from velora_core.kernel.state cimport LinkRef, StoreRef, TouchRef

cdef tuple brush_point(StoreRef store, TouchRef touch)
cdef int add_points(StoreRef store, LinkRef link, bint near_too, list found) except -1
cdef list links_of(StoreRef store, int slot)
cdef bint is_current(StoreRef store, LinkRef link) noexcept
cdef void list_links(StoreRef store) noexcept
