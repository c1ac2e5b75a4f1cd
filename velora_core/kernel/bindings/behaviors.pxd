from velora_core.kernel.bindings.simulation cimport Simulation
from velora_core.kernel.state.behaviors cimport BehaviorRef

cdef BehaviorRef behavior_at(Simulation simulation, int slot) except NULL
