from libc.stdint cimport uint64_t
from velora_core.kernel.state cimport StoreRef, TouchesRef, TouchRef, WatchRef

cdef int listeners(StoreRef store, int a, int b, int first) noexcept nogil
cdef TouchRef earlier(WatchRef watch, uint64_t key) noexcept nogil
cdef TouchRef seek(TouchesRef touches, uint64_t key, int* place) noexcept nogil
cdef void report_changes(StoreRef store, WatchRef watch, int first) noexcept nogil
cdef void _report(StoreRef store, TouchRef touch, int first, int phase) noexcept nogil
cdef void end_touches(StoreRef store, WatchRef watch, int first, int slot) noexcept nogil
cdef void keep_recalled(WatchRef watch) noexcept nogil
