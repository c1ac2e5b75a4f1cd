from velora_core.kernel.algebra cimport Vec3
from velora_core.kernel.state cimport BodyRef, PieceRef, StoreRef

cdef bint is_driven(BodyRef body) noexcept nogil
cdef void _slide_past_movers(StoreRef store, Vec3 wish) noexcept nogil
cdef void _gather_for_slide(StoreRef store, Vec3 wish) noexcept nogil
cdef void _slide_and_heed_again(StoreRef store, Vec3 wish) noexcept nogil
cdef void carry(StoreRef store) noexcept nogil
cdef void yield_to_fast_movers(StoreRef store) noexcept nogil
cdef bint find_deepest(StoreRef store, double within, PieceRef deepest) noexcept nogil
cdef void recover(StoreRef store) noexcept nogil
cdef bint _is_buried(StoreRef store, PieceRef piece) noexcept nogil
cdef void _push_out(StoreRef store, PieceRef deepest) noexcept nogil
cdef void _pass_through_overlaps(StoreRef store, Vec3 move) noexcept nogil
cdef void _rise_clear(StoreRef store, Vec3 start, double most) noexcept nogil
cdef bint has_room(StoreRef store) noexcept nogil
