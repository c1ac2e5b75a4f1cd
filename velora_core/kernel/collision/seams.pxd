from velora_core.kernel.algebra cimport Vec3
from velora_core.kernel.geometry.types cimport GapRef, MeshRef, PairRef
from velora_core.kernel.state cimport ApproachRef

cdef bint slides_past(PairRef pair, ApproachRef approach, GapRef gap) noexcept nogil
cdef bint _is_flush_with_hull(PairRef pair, ApproachRef approach, GapRef gap) noexcept nogil
cdef bint has_corners(int kind) noexcept nogil
cdef bint _has_flat_faces(int kind) noexcept nogil
cdef bint passes_over(
    PairRef pair, ApproachRef approach, GapRef gap, MeshRef mesh, int index
) noexcept nogil
cdef bint is_flush(
    PairRef pair, ApproachRef approach, GapRef gap, Vec3 face, bint rolls
) noexcept nogil
cdef bint _lands_level(PairRef pair, ApproachRef approach, Vec3 face) noexcept nogil
