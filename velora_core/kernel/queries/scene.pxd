from velora_core.kernel.algebra cimport Box
from velora_core.kernel.geometry.types cimport TreeRef
from velora_core.kernel.state cimport ColliderRef, QueryRef, StoreRef

cdef bint _passes(QueryRef query, ColliderRef collider) noexcept nogil
cdef Box _bounds_of(QueryRef query) noexcept nogil
cdef void cast_through(StoreRef store, QueryRef query) noexcept nogil
cdef void _cast_through_tree(StoreRef store, QueryRef query, TreeRef tree, Box box) noexcept nogil
cdef void find_overlapping(StoreRef store, QueryRef query) noexcept nogil
