from velora_core.kernel.state.records cimport Document, DocumentRef, ValueRef

cdef class Record:
    cdef Document document

    cdef ValueRef root(self) noexcept
    cdef int require_valid(self) except -1

cdef int add_object(DocumentRef document, int parent, int key, object value) except -1
cdef int add_string(DocumentRef document, str text) except -1
cdef int add_array(DocumentRef document, int parent, const double[::1] numbers) except -1
