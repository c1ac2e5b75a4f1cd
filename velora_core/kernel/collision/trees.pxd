from velora_core.kernel.algebra cimport Box
from velora_core.kernel.state cimport BodyRef, ColliderRef, LayerRef, StoreRef

cdef LayerRef _layer_of(StoreRef store, ColliderRef collider) noexcept nogil
cdef void enter_tree(StoreRef store, int slot) noexcept nogil
cdef void leave_tree(StoreRef store, int slot) noexcept nogil
cdef void _wear(LayerRef layer, int amount) noexcept nogil
cdef void repad(StoreRef store, int slot, Box bounds) noexcept nogil
cdef void rebuild_trees(StoreRef store) noexcept nogil
cdef void _rebuild(StoreRef store, LayerRef layer) noexcept nogil
cdef Box covered_by(ColliderRef collider) noexcept nogil
cdef void fit_body(StoreRef store, BodyRef body) noexcept nogil
cdef void fit_trees(StoreRef store) noexcept nogil
