from velora_core.kernel.algebra cimport Vec3
from velora_core.kernel.dynamics.types cimport IslandRef, SeatRef
from velora_core.kernel.state cimport StoreRef

cdef void move_island(StoreRef store, IslandRef island) noexcept nogil
cdef void _limit_bounce(StoreRef store, IslandRef island) noexcept nogil
cdef void keep_forces(StoreRef store, SeatRef seat) noexcept nogil
cdef void _rescue(StoreRef store, SeatRef seat, Vec3 overlap) noexcept nogil
