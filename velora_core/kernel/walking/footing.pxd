from velora_core.kernel.algebra cimport Vec3, Vec3Ref
from velora_core.kernel.state cimport BodyRef, PieceRef, StoreRef, StrideRef

cdef bint is_walkable(StoreRef store, Vec3 normal) noexcept nogil
cdef bint is_fixed(StoreRef store, PieceRef piece) noexcept nogil
cdef bint is_pebble(StoreRef store, BodyRef body) noexcept nogil
cdef void ride(StoreRef store) noexcept nogil
cdef bint find_top(StoreRef store, PieceRef piece, double highest, double* top) noexcept nogil
cdef bint _finds_ground_below(StoreRef store, PieceRef piece, Vec3Ref surface) noexcept nogil
cdef bint is_face(StoreRef store, PieceRef piece) noexcept nogil
cdef bint _is_mounting(StoreRef store, PieceRef piece) noexcept nogil
cdef void list_touching(StoreRef store) noexcept nogil
cdef bint _is_listed(StrideRef stride, PieceRef piece) noexcept nogil
cdef int find_footing(StoreRef store) noexcept nogil
cdef int _stand(StoreRef store, PieceRef piece, Vec3 surface, Vec3 slope) noexcept nogil
cdef int _lean(StoreRef store) noexcept nogil
