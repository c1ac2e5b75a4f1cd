from velora_core.kernel.algebra cimport Box, Vec3
from velora_core.kernel.geometry.types cimport HitRef
from velora_core.kernel.state cimport ColliderRef, PieceRef, StoreRef, StrideRef

cdef bint is_solid(ColliderRef collider) noexcept nogil
cdef StrideRef start_stride(StoreRef store, int slot) noexcept nogil
cdef Box occupied(StrideRef stride) noexcept nogil
cdef void list_near(StoreRef store, Box box) noexcept nogil
cdef void gather(StoreRef store, Box box) noexcept nogil
cdef double floor_of(StrideRef stride) noexcept nogil
cdef PieceRef _add_piece(StoreRef store, int kind, int own, int other) noexcept nogil
cdef double _reach(StoreRef store, ColliderRef own, Vec3 direction) noexcept nogil
cdef void _add_triangles(StoreRef store, int own, int slot) noexcept nogil
cdef void _try_plane_from_afar(StoreRef store, PieceRef piece, Vec3 center) noexcept nogil
cdef double least_gap(PieceRef piece, Vec3 shift) noexcept nogil
cdef void measure(StoreRef store, PieceRef piece, Vec3 shift) noexcept nogil
cdef bint is_deep(StrideRef stride, double gap) noexcept nogil
cdef bint is_ignored(StoreRef store, PieceRef piece) noexcept nogil
cdef bint advance(StoreRef store, Vec3 move, PieceRef obstacle) noexcept nogil
cdef double _share_until(StoreRef store, PieceRef piece, Vec3 move, double most) noexcept nogil
cdef bint look(StoreRef store, Vec3 origin, Vec3 direction, HitRef hit) noexcept nogil
