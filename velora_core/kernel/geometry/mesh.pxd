from velora_core.kernel.algebra cimport IntsRef, Vec3
from velora_core.kernel.geometry.types cimport ListsRef, MeshRef, ShapeRef

cdef void list_triangles_by_vertex(
    IntsRef triangles, int vertex_count, ListsRef lists
) noexcept nogil
cdef void finish_mesh(MeshRef mesh) noexcept nogil
cdef void load_triangle(MeshRef mesh, int index, ShapeRef shape) noexcept nogil
cdef bint is_exposed(MeshRef mesh, int index, Vec3 outward) noexcept nogil
cdef bint _rises(Vec3 offset, Vec3 outward) noexcept nogil
