from velora_core.kernel.algebra cimport IntsRef, Vec3, VectorsRef
from velora_core.kernel.geometry.types cimport HullRef, ShapeRef, Solid

cdef bint build_hull(HullRef hull, VectorsRef points) noexcept nogil
cdef void _wrap(HullRef hull, VectorsRef cloud) noexcept nogil
cdef Solid describe_hull(HullRef hull, ShapeRef shape) noexcept nogil
cdef Vec3 _thicken(VectorsRef cloud, IntsRef corners) noexcept nogil
cdef void _double(VectorsRef cloud, Vec3 offset) noexcept nogil
cdef void _connect(HullRef hull) noexcept nogil
