from velora_core.kernel.base.algebra cimport AABB, Ints, Vec3, Vectors
from velora_core.kernel.geometry.types cimport Hull, MassProperties, Mesh, Shape

cdef class Geometry:
    cdef Shape shape
    cdef Hull hull
    cdef Mesh mesh
    cdef Vec3 center

cdef int read_points(double[:, ::1] source, Vectors* points) except -1
cdef int read_triangles(int[:, ::1] source, Ints* triangles) except -1
cdef Geometry bounded(Geometry geometry, int kind, AABB bounds)
cdef object from_solid(MassProperties measured)
