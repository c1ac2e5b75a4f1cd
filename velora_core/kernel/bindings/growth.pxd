from velora_core.kernel.base.algebra cimport Ints
from velora_core.kernel.state.world cimport WorldState

cdef int flag_bodies(WorldState* world, int[::1] slots, Ints* flags) except -1
