from velora_core.kernel.algebra cimport Box, IntsRef
from velora_core.kernel.geometry.types cimport TreeRef

cdef void build_tree(TreeRef tree) noexcept nogil
cdef void _split(TreeRef tree, int index, int first, int end, int depth) noexcept nogil
cdef int _partition(TreeRef tree, int first, int end) noexcept nogil
cdef void move_item(TreeRef tree, int item, Box box) noexcept nogil
cdef void find_overlaps(TreeRef tree, Box box, IntsRef found) noexcept nogil
