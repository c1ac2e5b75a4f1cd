from velora_core.kernel.algebra cimport Pose, Vec3
from velora_core.kernel.state cimport BodyRef, StoreRef, StrideRef

cdef void prepare_walkers(StoreRef store) noexcept nogil
cdef void _prepare(StoreRef store, StrideRef stride) noexcept nogil
cdef void move_walkers(StoreRef store) noexcept nogil
cdef void _place(StoreRef store, BodyRef body, Pose pose) noexcept nogil
cdef void _move(StoreRef store, StrideRef stride) noexcept nogil
cdef void _go_on_foot(StoreRef store, StrideRef stride, Vec3 wish) noexcept nogil
cdef Vec3 _velocity_of(StoreRef store, int collider, Vec3 point) noexcept nogil
cdef void _fly(StoreRef store, StrideRef stride, Vec3 wish, Vec3 start) noexcept nogil
cdef bint _lands(StoreRef store, StrideRef stride, Vec3 start, double risen) noexcept nogil
cdef void _deflect(StoreRef store, StrideRef stride) noexcept nogil
cdef bint _is_beside_a_seam(StrideRef stride, int index) noexcept nogil
cdef void _note_touches(StoreRef store, StrideRef stride, Vec3 velocity) noexcept nogil
cdef void _merge_brushes(StoreRef store) noexcept nogil
