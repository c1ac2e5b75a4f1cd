from velora_core.kernel.boundary.simulation cimport Simulation
from velora_core.kernel.state cimport QueryRef, StoreRef

cdef StoreRef begin(Simulation simulation, object wanted, QueryRef query) except NULL
cdef int end(Simulation simulation, object wanted) except -1
cdef list colliders_of(StoreRef store)
