from velora_core.kernel.algebra cimport Pose, PoseRef, Vec3
from velora_core.kernel.geometry.types cimport PairRef, ShapeRef
from velora_core.kernel.state cimport BodyRef, StoreRef, SweepRef

cdef bint moved_fast(StoreRef store, BodyRef body) noexcept nogil
cdef Vec3 motion_of(BodyRef body) noexcept nogil
cdef Pose _pose_during_step(BodyRef body, double share) noexcept nogil
cdef bint find_safe_pose(StoreRef store, BodyRef body, PoseRef pose) noexcept nogil
cdef bint _blocks(StoreRef store, SweepRef sweep) noexcept nogil
cdef void _sweep_collider(StoreRef store, SweepRef sweep) noexcept nogil
cdef void _bound_curve(SweepRef sweep) noexcept nogil
cdef void _find_impact(SweepRef sweep, ShapeRef shape) noexcept nogil
cdef Pose _relative_pose(SweepRef sweep, double share) noexcept nogil
cdef void _place_pair(SweepRef sweep, ShapeRef shape, double share, PairRef pair) noexcept nogil
