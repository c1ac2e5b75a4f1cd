from velora_core.kernel.bindings.simulation cimport Simulation
from velora_core.kernel.state.world cimport QueryRef, WorldRef

cdef WorldRef begin(Simulation simulation, object wanted, QueryRef query) except NULL
cdef int end(Simulation simulation, object wanted) except -1
cdef list colliders_of(WorldRef world)
