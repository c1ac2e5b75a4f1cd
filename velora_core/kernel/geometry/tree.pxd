from velora_core.kernel.algebra cimport Box, IntsRef, Vec3
from velora_core.kernel.geometry.types cimport TreeRef, WalkRef

cdef void build_tree(TreeRef tree) noexcept nogil
cdef void _split(TreeRef tree, int index, int first, int end, int depth) noexcept nogil
cdef int _partition(TreeRef tree, int first, int end) noexcept nogil
cdef void move_item(TreeRef tree, int item, Box box) noexcept nogil
cdef void find_overlaps(TreeRef tree, Box box, IntsRef found) noexcept nogil
cdef void start_walk(WalkRef walk, TreeRef tree, Box box, Vec3 direction) noexcept nogil
cdef double _inverse(double value) noexcept nogil
cdef bint _meets(WalkRef walk, Box box, double limit) noexcept nogil
cdef int next_item(WalkRef walk, double limit) noexcept nogil
