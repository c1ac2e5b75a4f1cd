from velora_core.kernel.algebra cimport Vec3Ref
from velora_core.kernel.state cimport BodyRef, LinkRef, StoreRef

cdef bint stands_on(StoreRef store, LinkRef link, int slot, Vec3Ref normal) noexcept nogil
cdef void follow_ground(StoreRef store) noexcept nogil
cdef void _follow(StoreRef store, LinkRef link, int slot, BodyRef ground) noexcept nogil
cdef bint _is_near_floor(StoreRef store, BodyRef body, double within) noexcept nogil
cdef void add_net(StoreRef store, BodyRef body) noexcept nogil
cdef void catch_on_floor(StoreRef store, BodyRef body) noexcept nogil
cdef double _lowest(StoreRef store, BodyRef body) noexcept nogil
