from velora_core.kernel.state.bodies cimport BodyRef
from velora_core.kernel.state.world cimport WorldRef, WorldState

cdef class Simulation:
    cdef WorldState state
    cdef bint busy, exhausted
    cdef list handles

    cdef WorldRef world(self) except NULL
    cdef BodyRef body(self, int slot) except NULL
    cdef int finish_work(self) except -1
