from velora_core.kernel.algebra cimport IntsRef, Sym3, Vec3, VectorsRef
from velora_core.kernel.geometry.types cimport Solid

cdef Solid measure_solid(VectorsRef vertices, IntsRef triangles) noexcept nogil
cdef Vec3 _squares(Vec3 p) noexcept nogil
cdef Vec3 _products(Vec3 p) noexcept nogil
cdef Sym3 _inertia(Vec3 s, Vec3 p) noexcept nogil
