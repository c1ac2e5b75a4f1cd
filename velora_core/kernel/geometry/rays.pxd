from velora_core.kernel.algebra cimport Vec3
from velora_core.kernel.geometry.types cimport HitRef, ShapeRef, SpanRef

cdef bint ray_solid(ShapeRef shape, Vec3 origin, Vec3 direction, HitRef hit) noexcept nogil
cdef Vec3 _level(Vec3 vector) noexcept nogil
cdef void _narrow(SpanRef span, double entry, double exit, Vec3 normal) noexcept nogil
cdef void _clip_plane(
    SpanRef span, Vec3 normal, double offset, Vec3 origin, Vec3 direction
) noexcept nogil
cdef void _clip_slab(
    SpanRef span, Vec3 axis, double half, Vec3 origin, Vec3 direction
) noexcept nogil
cdef void _clip_ball(SpanRef span, double radius, Vec3 origin, Vec3 direction) noexcept nogil
cdef void _clip_capsule(SpanRef span, ShapeRef shape, Vec3 origin, Vec3 direction) noexcept nogil
cdef void _clip_cone(SpanRef span, ShapeRef shape, Vec3 origin, Vec3 direction) noexcept nogil
cdef bint ray_triangle(
    ShapeRef triangle, bint one_sided, Vec3 origin, Vec3 direction, HitRef hit
) noexcept nogil
