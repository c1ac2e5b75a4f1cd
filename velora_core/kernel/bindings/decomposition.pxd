from velora_core.kernel.base.algebra cimport Vectors
from velora_core.kernel.decomposition.types cimport Piece, Shell

cdef class Surface:
    cdef Shell shell

cdef class Fragment:
    cdef Piece piece
    cdef Surface surface

cdef object as_rows(Vectors* points)
