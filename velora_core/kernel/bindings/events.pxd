from velora_core.kernel.state.world cimport WorldRef

cdef list listed(WorldRef world)
