from velora_core.kernel.algebra cimport Box, IntsRef, Vec3
from velora_core.kernel.geometry.types cimport FanRef, GridRef, ListsRef, MeshRef, ShapeRef

cdef void list_triangles_by_vertex(
    IntsRef triangles, int vertex_count, ListsRef lists
) noexcept nogil
cdef void connect_mesh(MeshRef mesh) noexcept nogil
cdef void build_mesh_tree(MeshRef mesh) noexcept nogil
cdef inline GridRef _grid_of(MeshRef mesh) noexcept nogil
cdef int vertex_of(MeshRef mesh, int triangle, int corner) noexcept nogil
cdef inline Vec3 _point(MeshRef mesh, int vertex) noexcept nogil
cdef Vec3 normal_of(MeshRef mesh, int triangle) noexcept nogil
cdef Vec3 _measure_normal(MeshRef mesh, int triangle) noexcept nogil
cdef void find_fan(MeshRef mesh, int vertex, FanRef fan) noexcept nogil
cdef void find_triangles(MeshRef mesh, Box box, IntsRef found) noexcept nogil
cdef void load_triangle(MeshRef mesh, int index, ShapeRef shape) noexcept nogil
cdef void size_triangle(ShapeRef shape) noexcept nogil
cdef int find_cover(MeshRef mesh, Vec3 point, IntsRef nearby) noexcept nogil
cdef bint is_exposed(MeshRef mesh, int index, Vec3 outward) noexcept nogil
cdef bint _is_marked_active(MeshRef mesh, int index, int first, int second) noexcept nogil
cdef bint _rises(Vec3 offset, Vec3 outward) noexcept nogil
