from velora_core.kernel.state.joints cimport GainsRef

cdef int write_gains(GainsRef gains, object values) except -1
