from velora_core.kernel.algebra cimport Pose
from velora_core.kernel.geometry.types cimport ShapeRef
from velora_core.kernel.state cimport BodyRef, StoreRef

cdef int create_body(StoreRef store) noexcept nogil
cdef void destroy_body(StoreRef store, int slot) noexcept nogil
cdef int create_collider(StoreRef store, int body, ShapeRef shape) noexcept nogil
cdef void destroy_collider(StoreRef store, int slot) noexcept nogil
cdef void _forget_walks_on(StoreRef store, int slot) noexcept nogil
cdef void refresh_body(StoreRef store, BodyRef body) noexcept nogil
cdef void change_kind(StoreRef store, BodyRef body, int kind) noexcept nogil
cdef void teleport(StoreRef store, BodyRef body, Pose pose) noexcept nogil
cdef void settle_edits(StoreRef store) noexcept nogil
cdef void send_to_sleep(StoreRef store, BodyRef body) noexcept nogil
cdef void set_moving(StoreRef store, BodyRef body) noexcept nogil
