"""What one force field does at a point. Directions and falloff are those of Blender's fields."""

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.libc.string import memset
from cython.cimports.velora_core.kernel.base.algebra import Pose, Vec3, splat3, unit_axis, vec3
from cython.cimports.velora_core.kernel.behaviors.keyframes import pose_at_time
from cython.cimports.velora_core.kernel.behaviors.noise import vector_noise
from cython.cimports.velora_core.kernel.geometry.series import PI, angle_of, inverse_power
from cython.cimports.velora_core.kernel.geometry.types import Hit
from cython.cimports.velora_core.kernel.queries.casts import cast_ray
from cython.cimports.velora_core.kernel.state.behaviors import (
    CONE_FALLOFF,
    DRAG_FIELD,
    FROM_LINE,
    FROM_PLANE,
    FROM_POINT,
    HARMONIC_FIELD,
    MAGNETIC_FIELD,
    NEGATIVE_SIDE,
    POSITIVE_SIDE,
    PUSH_FIELD,
    SPHERE_FALLOFF,
    TURBULENCE_FIELD,
    VORTEX_FIELD,
    WIND_FIELD,
    AbsorberRef,
    BehaviorRef,
    FieldLoadRef,
    FieldSettingsRef,
)
from cython.cimports.velora_core.kernel.state.bodies import BodyRef, Collider
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.behaviors import GUST_RATE, TIME_EPSILON


def add_field_load(
    world: WorldRef,
    behavior: BehaviorRef,
    pose: Pose,
    source: Pose,
    body: BodyRef,
    number: cython.int,
    weight: float,
    load: FieldLoadRef,
) -> cython.bint:
    """Add its effect on a body, whose `number` picks its gusts. Returns whether it pushes.

    It acts from `source`, which is its `pose` or a site's. Eddies and vortices keep to `pose`.
    """
    field: FieldSettingsRef = cython.address(behavior.field)
    local: Vec3 = source.apply_inverse(body.center)
    outward: Vec3 = _outward(field, local)
    share: float = field.weight * _falloff(field, local, outward.length())
    index: cython.int
    for index in range(behavior.absorbers.size() if share != 0 else 0):
        absorber: AbsorberRef = behavior.absorbers.ref(index)
        if _is_hidden(world, absorber, body.center, -source.rotation.apply(outward)):
            share *= absorber.transmission
    if field.kind == DRAG_FIELD:
        drag: float = field.linear_drag + field.quadratic_drag * body.velocity.length()
        load.resistance += weight * share * max(drag, 0.0)
        return False
    strength: float = share * field.strength
    if field.noise != 0:
        gust: Vec3 = vec3(world.clock.time * GUST_RATE, number, 0)
        strength += share * field.noise * vector_noise(gust, field.seed).x
    push: Vec3 = splat3(0)
    if field.kind == TURBULENCE_FIELD:
        push = _turbulence(world, field, pose.apply_inverse(body.center), body.center) * strength
    elif field.kind == MAGNETIC_FIELD:
        lines: Vec3 = unit_axis(2)
        if field.shape in (FROM_POINT, FROM_LINE):
            lines = _unit(lines.cross(outward))
        load.flux += source.rotation.apply(lines) * (weight * strength)
    elif field.kind == VORTEX_FIELD:
        push = pose.rotation.apply(_push(field, pose.apply_inverse(body.center), outward, strength))
    else:
        push = source.rotation.apply(_push(field, local, outward, strength))
    load.push += push * (weight * field.scale)
    if field.kind == HARMONIC_FIELD:
        damping: float = 2 * field.quadratic_drag * sqrt(abs(field.strength))
        load.resistance += weight * (share > 0) * max(damping, 0.0)
    else:
        is_drawn_along: cython.bint = field.kind == VORTEX_FIELD and field.shape != FROM_POINT
        load.resistance += weight * (share * max(field.flow, 0.0) + (is_drawn_along and share > 0))
    return weight > 0 and push.length_squared() > 0


def _outward(field: FieldSettingsRef, local: Vec3) -> Vec3:
    """The vector to a point from the nearest one of the field's point, line or plane."""
    if field.shape == FROM_LINE or (field.shape == FROM_PLANE and field.kind == VORTEX_FIELD):
        return vec3(local.x, local.y, 0)
    return vec3(0, 0, local.z) if field.shape == FROM_PLANE else local


def _push(field: FieldSettingsRef, local: Vec3, outward: Vec3, strength: float) -> Vec3:
    """The force of a wind, force, harmonic or vortex field, in the field's frame."""
    axis: Vec3 = unit_axis(2)
    distance: float = outward.length()
    if field.kind == WIND_FIELD:
        return axis * strength
    if field.kind == PUSH_FIELD:
        if field.inverse_square:
            strength /= max(distance * distance, 1e-8)
        return _unit(outward) * strength
    if field.kind == HARMONIC_FIELD:
        return _unit(outward) * (strength * (field.size - distance))
    around: Vec3 = axis.cross(local)
    if field.shape == FROM_POINT:
        return _unit(around) * (strength * distance)
    # The second term is the centripetal force that keeps a body of 1 kg on its circle.
    return around * strength + axis.cross(around) * (strength * strength)


def _turbulence(world: WorldRef, field: FieldSettingsRef, local: Vec3, center: Vec3) -> Vec3:
    """The noise is laid out with z up, so that a scene has the same eddies when it is Y-up."""
    is_y_up: cython.bint = world.up.y > 0
    if field.world_noise:
        local = vec3(center.x, -center.z, center.y) if is_y_up else center
    noise: Vec3 = vector_noise(local * (1 / field.size if field.size > 0 else 1), field.seed)
    return vec3(noise.x, noise.z, -noise.y) if is_y_up else noise


def _falloff(field: FieldSettingsRef, local: Vec3, distance: float) -> float:
    if local.z * ((field.side == POSITIVE_SIDE) - (field.side == NEGATIVE_SIDE)) < 0:
        return 0
    if field.falloff == SPHERE_FALLOFF:
        return _fade(distance, field.falloff_power, field.min_distance, field.max_distance)
    across: float = sqrt(local.x * local.x + local.y * local.y)
    if field.falloff == CONE_FALLOFF:
        across = angle_of(across, local.z) * (180 / PI)
    along: float = _fade(abs(local.z), field.falloff_power, field.min_distance, field.max_distance)
    return along * _fade(across, field.radial_power, field.min_radius, field.max_radius)


def _fade(distance: float, power: float, start: float, end: float) -> float:
    return inverse_power(1 + max(distance - start, 0.0), power) if distance <= end else 0


def _unit(vector: Vec3) -> Vec3:
    return vector.normalized_or(splat3(0)) if vector.length() > 1e-12 else splat3(0)


def _is_hidden(world: WorldRef, absorber: AbsorberRef, start: Vec3, span: Vec3) -> cython.bint:
    hit: Hit
    hit.distance = span.length()
    if hit.distance <= 1e-9 or absorber.mesh.get().mesh.triangles.size() == 0:
        return False
    obstacle: Collider
    memset(cython.address(obstacle), 0, cython.sizeof(Collider))
    obstacle.shape = absorber.mesh.get().shape
    obstacle.pose = pose_at_time(cython.address(absorber.path), world.clock.time + TIME_EPSILON)
    return cast_ray(
        cython.address(obstacle),
        start,
        span * (1 / hit.distance),
        cython.address(hit),
        cython.address(world.workspace),
    )
