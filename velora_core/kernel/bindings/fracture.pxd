from velora_core.kernel.base.algebra cimport Ints, Vectors
from velora_core.kernel.fracture.types cimport Patches, Polyhedron

cdef int _read_faces(int[::1] edges, int[::1] ends, Polyhedron* solid) except -1
cdef bytes _int_bytes(Ints* values)
cdef bytes _point_bytes(Vectors* points)
cdef tuple _patch_bytes(Patches* patches)
