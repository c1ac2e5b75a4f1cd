from velora_core.kernel.state cimport StoreRef

cdef list listed(StoreRef store)
