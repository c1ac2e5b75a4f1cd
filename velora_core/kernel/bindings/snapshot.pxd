from velora_core.kernel.base.algebra cimport Pose, Vec3
from velora_core.kernel.state.contacts cimport ContactRef, ManifoldRef

cdef list from_contact(ContactRef contact)
cdef int to_manifold(object numbers, ManifoldRef manifold) except -1
cdef Vec3 take_vector(object numbers) except *
cdef Pose take_pose(object numbers) except *
cdef list flat_pose(Pose pose)
