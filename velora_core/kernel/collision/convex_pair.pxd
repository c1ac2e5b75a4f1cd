from velora_core.kernel.algebra cimport Vec3
from velora_core.kernel.geometry.types cimport GapRef, PairRef
from velora_core.kernel.state cimport ApproachRef, WorkspaceRef

cdef double collide_convex(
    PairRef pair, ApproachRef approach, GapRef gap, WorkspaceRef work
) noexcept nogil
cdef bint is_sweeping(PairRef pair, ApproachRef approach, GapRef gap) noexcept nogil
cdef bint advance_to_impact(PairRef pair, ApproachRef approach, GapRef gap) noexcept nogil
cdef void return_to(PairRef pair, Vec3 origin, WorkspaceRef work, int first) noexcept nogil
