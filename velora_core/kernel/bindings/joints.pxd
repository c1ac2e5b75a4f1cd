from velora_core.kernel.state.joints cimport JointSettings

cdef JointSettings settings_of(object given, bint has_second_body) except *
