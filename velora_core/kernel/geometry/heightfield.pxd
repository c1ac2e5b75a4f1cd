from velora_core.kernel.algebra cimport Box, IntsRef, Vec3
from velora_core.kernel.geometry.types cimport FanRef, GridRef, TreeRef

cdef Vec3 grid_point(GridRef grid, int vertex) noexcept nogil
cdef int grid_vertex(GridRef grid, int triangle, int corner) noexcept nogil
cdef void grid_fan(GridRef grid, int vertex, FanRef fan) noexcept nogil
cdef int _cell_at(double offset, double size, int points) noexcept nogil
cdef void grid_triangles(GridRef grid, Box box, IntsRef found) noexcept nogil
cdef int triangle_over(GridRef grid, Vec3 point, double* height) noexcept nogil
cdef void build_grid_tree(GridRef grid, TreeRef tree) noexcept nogil
