from velora_core.kernel.base.algebra cimport Ints, Vectors
from velora_core.kernel.geometry.types cimport MassProperties, Shape, ShapeData

cdef class Geometry:
    cdef ShapeData data

cdef int read_points(double[:, ::1] source, Vectors* points) except -1
cdef int read_triangles(int[:, ::1] source, Ints* triangles) except -1
cdef Geometry primitive(Shape shape)
cdef object from_solid(MassProperties measured)
cdef MassProperties to_solid(object given) except *
