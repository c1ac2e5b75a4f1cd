from libc.stdint cimport uint64_t
from velora_core.kernel.algebra cimport Vec3
from velora_core.kernel.state cimport BodyRef, ColliderRef, Link, StoreRef

cdef double swing_of(ColliderRef collider, Vec3 turn) noexcept nogil
cdef void update_bounds(StoreRef store, BodyRef body) noexcept nogil
cdef uint64_t key_of(ColliderRef a, ColliderRef b) noexcept nogil
cdef void drop_changed_links(StoreRef store) noexcept nogil
cdef void update_links(StoreRef store) noexcept nogil
cdef void _find_partners(StoreRef store, int slot) noexcept nogil
cdef Link make_link(StoreRef store, int a, int b) noexcept nogil
cdef bint goes_first(ColliderRef a, ColliderRef b) noexcept nogil
cdef void _merge_links(StoreRef store) noexcept nogil
cdef void _open_link(StoreRef store, Link link) noexcept nogil
