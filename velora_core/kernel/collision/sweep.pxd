from velora_core.kernel.algebra cimport Pose
from velora_core.kernel.geometry.types cimport PairRef, ShapeRef
from velora_core.kernel.state cimport BodyRef, ColliderRef, StoreRef, SweepRef

cdef bint moved_fast(StoreRef store, BodyRef body) noexcept nogil
cdef Pose pose_during_step(BodyRef body, double share) noexcept nogil
cdef double safe_share(StoreRef store, BodyRef body) noexcept nogil
cdef bint _blocks(StoreRef store, ColliderRef collider, ColliderRef other) noexcept nogil
cdef double _sweep_collider(StoreRef store, SweepRef sweep, double limit) noexcept nogil
cdef double _time_of_impact(SweepRef sweep, ShapeRef shape, double limit) noexcept nogil
cdef void _place_pair(SweepRef sweep, ShapeRef shape, double share, PairRef pair) noexcept nogil
