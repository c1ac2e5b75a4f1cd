from velora_core.kernel.algebra cimport Pose, Vec3
from velora_core.kernel.geometry.types cimport PairRef
from velora_core.kernel.state cimport (
    ApproachRef, BodyRef, ColliderRef, ContactRef, LinkRef, StoreRef, WorkspaceRef
)

cdef void update_contacts(StoreRef store) noexcept nogil
cdef void _update_contact(StoreRef store, LinkRef link, WorkspaceRef work) noexcept nogil
cdef void set_up_pair(
    PairRef pair, ColliderRef a, ColliderRef b, Pose pose, double size
) noexcept nogil
cdef double _foresee(StoreRef store, LinkRef link, ApproachRef approach) noexcept nogil
cdef Vec3 velocity_at(BodyRef body, Vec3 point) noexcept nogil
cdef bint _still_holds(
    ContactRef contact, ColliderRef a, ColliderRef b, Pose pose, double size, double reach
) noexcept nogil
cdef bint _is_loaded(ContactRef contact) noexcept nogil
cdef void _disturb(StoreRef store, LinkRef link, int sleeper, int other, bint rested) noexcept nogil
cdef double _least_gap(StoreRef store, LinkRef link) noexcept nogil
