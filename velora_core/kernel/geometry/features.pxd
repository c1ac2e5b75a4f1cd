from velora_core.kernel.algebra cimport Box, Pose, Vec3
from velora_core.kernel.geometry.types cimport FeatureRef, HullRef, ShapeRef

cdef Box bounds_at(ShapeRef shape, Pose pose) noexcept nogil
cdef void find_feature(
    ShapeRef shape, Vec3 direction, Vec3 near, int* vertex, FeatureRef out
) noexcept nogil
cdef void _box_face(Vec3 half, Vec3 direction, FeatureRef out) noexcept nogil
cdef void _hull_face(HullRef hull, Vec3 direction, int vertex, FeatureRef out) noexcept nogil
cdef void _find_wing(HullRef hull, Vec3 direction, int vertex, FeatureRef out) noexcept nogil
cdef void spread_wing(FeatureRef feature) noexcept nogil
cdef void _triangle_face(ShapeRef shape, Vec3 direction, FeatureRef out) noexcept nogil
cdef void _round_feature(ShapeRef shape, Vec3 direction, Vec3 near, FeatureRef out) noexcept nogil
cdef Box seen_from(Box box, Pose pose) noexcept nogil
