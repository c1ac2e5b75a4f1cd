from velora_core.kernel.algebra cimport Int128, IntsRef, Vec3, VectorsRef
from velora_core.kernel.geometry.types cimport FacetRef, HullDraftRef

cdef Vec3 span(VectorsRef points, IntsRef corners) noexcept nogil
cdef int _farthest(VectorsRef points, Vec3 origin, Vec3 ignored, Vec3 also_ignored) noexcept nogil
cdef void hull_triangles(VectorsRef points, IntsRef corners, IntsRef triangles) noexcept nogil
cdef void _snap(HullDraftRef draft, VectorsRef points) noexcept nogil
cdef void _start(HullDraftRef draft, IntsRef corners) noexcept nogil
cdef FacetRef _new_facet(HullDraftRef draft, int a, int b, int c) noexcept nogil
cdef void _raise_facet(HullDraftRef draft, int kept, int edge, int apex) noexcept nogil
cdef void _stitch(HullDraftRef draft) noexcept nogil
cdef bint _is_above(HullDraftRef draft, FacetRef facet, int point) noexcept nogil
cdef Int128 _term(double scale, double a, double b, double c, double d) noexcept nogil
cdef long long _whole(double value) noexcept nogil
cdef void _assign(HullDraftRef draft, int point) noexcept nogil
cdef void _add_point(HullDraftRef draft, int first) noexcept nogil
