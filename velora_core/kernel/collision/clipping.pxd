from velora_core.kernel.algebra cimport Vec3
from velora_core.kernel.geometry.types cimport FeatureRef, GapRef, PairRef
from velora_core.kernel.state cimport WorkspaceRef

cdef void add_contact_points(PairRef pair, GapRef gap, WorkspaceRef work) noexcept nogil
cdef double clip_features(PairRef pair, GapRef gap, WorkspaceRef work) noexcept nogil
cdef double _add(WorkspaceRef work, Vec3 point, Vec3 normal, double separation) noexcept nogil
cdef double _clip_a(
    PairRef pair, FeatureRef a, FeatureRef face, Vec3 normal, WorkspaceRef work
) noexcept nogil
cdef bint _find_outriggers(PairRef pair, FeatureRef a, Vec3 normal, FeatureRef out) noexcept nogil
cdef double _clip_to_b(FeatureRef a, FeatureRef face, Vec3 normal, WorkspaceRef work) noexcept nogil
cdef double _clip_to_face(
    FeatureRef face, FeatureRef other, Vec3 normal, bint face_is_a, WorkspaceRef work
) noexcept nogil
cdef bint _cut(FeatureRef source, Vec3 origin, Vec3 inward, FeatureRef target) noexcept nogil
cdef double _clip_segments(
    FeatureRef a, FeatureRef b, Vec3 normal, double size, WorkspaceRef work
) noexcept nogil
