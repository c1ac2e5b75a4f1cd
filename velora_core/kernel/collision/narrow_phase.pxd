from velora_core.kernel.algebra cimport Pose
from velora_core.kernel.geometry.types cimport PairRef
from velora_core.kernel.state cimport (
    ApproachRef, ColliderRef, ContactRef, LinkRef, StoreRef, WorkspaceRef
)

cdef void update_contacts(StoreRef store) noexcept nogil
cdef void _look_again(StoreRef store, WorkspaceRef work) noexcept nogil
cdef bint _is_with_scenery(StoreRef store, LinkRef link) noexcept nogil
cdef void _add_floors(
    StoreRef store, LinkRef source, LinkRef user, WorkspaceRef work
) noexcept nogil
cdef bint _update_contact(StoreRef store, LinkRef link, WorkspaceRef work) noexcept nogil
cdef void find_candidates(
    ColliderRef a,
    ColliderRef b,
    PairRef pair,
    ApproachRef approach,
    ContactRef contact,
    WorkspaceRef work
) noexcept nogil
cdef void set_up_pair(
    PairRef pair, ColliderRef a, ColliderRef b, Pose pose, double size
) noexcept nogil
cdef double _foresee(StoreRef store, LinkRef link, ApproachRef approach) noexcept nogil
cdef bint _still_holds(
    ContactRef contact, ColliderRef a, ColliderRef b, Pose pose, double size, double reach
) noexcept nogil
