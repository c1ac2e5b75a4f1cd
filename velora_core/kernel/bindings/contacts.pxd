from velora_core.kernel.state.contacts cimport PairRef
from velora_core.kernel.state.events cimport TouchRef
from velora_core.kernel.state.world cimport WorldRef

cdef tuple character_point(WorldRef world, TouchRef touch)
cdef int add_points(WorldRef world, PairRef pair, bint near_too, list found) except -1
cdef list pairs_of(WorldRef world, int slot)
cdef bint is_current(WorldRef world, PairRef pair) noexcept
cdef void list_pairs(WorldRef world) noexcept
