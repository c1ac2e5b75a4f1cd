from velora_core.kernel.algebra cimport Vec3
from velora_core.kernel.geometry.types cimport GapRef
from velora_core.kernel.state cimport BodyRef, LinkRef, StoreRef

cdef double _lightness(BodyRef body, Vec3 point, Vec3 direction) noexcept nogil
cdef void _apply(StoreRef store, BodyRef body, Vec3 point, Vec3 force) noexcept nogil
cdef void press_on_ground(StoreRef store) noexcept nogil
cdef void shove(StoreRef store, Vec3 velocity) noexcept nogil
cdef bint _is_screened(StoreRef store, GapRef gap) noexcept nogil
cdef void _shove_at(StoreRef store, int own, int other, GapRef gap, Vec3 velocity) noexcept nogil
cdef double _drive(
    StoreRef store, int slot, Vec3 contact, Vec3 wish, double strength, int depth
) noexcept nogil
cdef void _brace(StoreRef store, BodyRef ground, Vec3 point, Vec3 force) noexcept nogil
cdef double _pass_on(
    StoreRef store, LinkRef link, int slot, Vec3 wish, double strength, int depth
) noexcept nogil
