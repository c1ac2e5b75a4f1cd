from velora_core.kernel.bindings.simulation cimport Simulation
from velora_core.kernel.state.behaviors cimport ControllerStateRef

cdef ControllerStateRef state_at(Simulation simulation, int slot) except NULL
