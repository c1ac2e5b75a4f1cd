# Cython's view of include/thread_pool.h, and of the prefetches in include/processor.h.

cdef extern from "thread_pool.h" namespace "velora" nogil:
    cdef cppclass ThreadPool:
        int size()
        void resize(int)

    double clock_seconds()
    void prefetch(const void*)
    void prefetch_range(const void*, const void*)
    void prefetch_write(const void*, const void*)

ctypedef ThreadPool* ThreadPoolRef
