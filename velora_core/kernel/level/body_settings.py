"""Reads a body's settings, and finds its mass from them and from its colliders."""

import cython
from cython.cimports.libc.string import memset
from cython.cimports.velora_core.kernel.base.algebra import Doubles, Sym3, Text, splat3, sym3
from cython.cimports.velora_core.kernel.behaviors.hull_cells import displaces
from cython.cimports.velora_core.kernel.geometry.solids import (
    combined_solid,
    placed_solid,
    scaled_inertia,
    shape_solid,
)
from cython.cimports.velora_core.kernel.geometry.types import (
    HULL,
    MassProperties,
    Solids,
    SolidsRef,
)
from cython.cimports.velora_core.kernel.properties import is_usable_inertia, shape_pose
from cython.cimports.velora_core.kernel.records.document import fail, fail_with_numbers, member
from cython.cimports.velora_core.kernel.records.values import (
    as_number,
    as_vector,
    choice_at,
    flag_at,
    free_axes_at,
    number_at,
    optional_at,
    read_rows,
    require,
    unless_null,
)
from cython.cimports.velora_core.kernel.state.bodies import DYNAMIC
from cython.cimports.velora_core.kernel.state.level import (
    BodySettings,
    BodySettingsRef,
    ColliderListRef,
)
from cython.cimports.velora_core.kernel.state.records import (
    NULL_VALUE,
    NUMBER_VALUE,
    OBJECT_VALUE,
    ColliderSettingsRef,
    ValueRef,
)
from cython.cimports.velora_core.kernel.tolerances.bodies import NO_FLOOR
from cython.cimports.velora_core.kernel.tolerances.inputs import (
    LARGEST,
    LARGEST_GRAVITY,
    LARGEST_STATE,
    MAX_MASS,
    MAX_SIZE,
    MIN_INERTIA,
    MIN_MASS,
)


def default_body() -> BodySettings:
    it: BodySettings
    memset(cython.address(it), 0, cython.sizeof(BodySettings))
    it.can_sleep = it.use_gravity = True
    it.given.volume = it.density = it.drag = it.push_strength = -1
    it.gravity_scale = it.field_weight = it.glue_scale = 1
    it.floor, it.slope_limit, it.snap_distance, it.material = NO_FLOOR, 60, 0.3, splat3(-1)
    it.free_position = it.free_rotation = splat3(1)
    return it


def body_in(record: ValueRef, it: BodySettings) -> BodySettings:
    it.kind = choice_at(record, "type", it.kind, "dynamic kinematic static")
    _read_mass(member(record, "mass"), cython.address(it))
    it.density = optional_at(record, "density", it.density, -1, MIN_MASS, MAX_MASS)
    it.drag = optional_at(record, "drag", it.drag, -1, 0, LARGEST)
    it.angular_drag = number_at(record, "angular_drag", it.angular_drag, 0, LARGEST)
    gravity: ValueRef = member(record, "gravity")
    if gravity and gravity.kind == NUMBER_VALUE:
        it.gravity_kind = 1
        it.gravity = splat3(as_number(gravity, 0, -LARGEST_GRAVITY, LARGEST_GRAVITY))
    elif gravity:
        it.gravity_kind = 0 if gravity.kind == NULL_VALUE else 2
        it.gravity = as_vector(unless_null(gravity), splat3(0), LARGEST_GRAVITY)
    it.use_gravity = flag_at(record, "use_gravity", it.use_gravity)
    it.gravity_scale = number_at(record, "gravity_scale", it.gravity_scale, -LARGEST, LARGEST)
    it.glue_scale = number_at(record, "glue_scale", it.glue_scale, 0, LARGEST)
    it.field_weight = number_at(record, "field_weight", it.field_weight, -LARGEST, LARGEST)
    it.floor = optional_at(record, "floor", it.floor, NO_FLOOR, -LARGEST, LARGEST)
    it.slope_limit = number_at(record, "slope_limit", it.slope_limit, 0, 90)
    it.stands = flag_at(record, "stands", it.stands)
    it.step_height = number_at(record, "step_height", it.step_height, 0, MAX_SIZE)
    it.snap_distance = number_at(record, "snap_distance", it.snap_distance, 0, MAX_SIZE)
    it.push_strength = optional_at(record, "push_strength", it.push_strength, -1, 0, LARGEST)
    it.rolls = flag_at(record, "rolls", it.rolls)
    it.free_position = free_axes_at(record, "lock_position", it.free_position)
    it.free_rotation = free_axes_at(record, "lock_rotation", it.free_rotation)
    it.can_sleep = flag_at(record, "can_sleep", it.can_sleep)
    it.material.x = optional_at(record, "friction", it.material.x, -1, 0, LARGEST)
    it.material.y = optional_at(record, "restitution", it.material.y, -1, 0, 1)
    it.material.z = optional_at(record, "rolling_resistance", it.material.z, -1, 0, LARGEST)
    return it


def _with_mass(solid: MassProperties, mass: float) -> MassProperties:
    solid.inertia, solid.volume = scaled_inertia(solid.inertia, mass / solid.volume), mass
    return solid


def _read_mass(value: ValueRef, it: BodySettingsRef) -> cython.void:
    if not value:
        return
    if value.kind == NULL_VALUE:
        it.has_mass_properties, it.given.volume = False, -1
    elif value.kind != OBJECT_VALUE:
        mass: float = as_number(value, 1, MIN_MASS, MAX_MASS)
        if it.has_mass_properties:
            it.given = _with_mass(it.given, mass)
        it.given.volume = mass
    else:
        it.has_mass_properties = True
        it.given.volume = as_number(require(value, "mass"), 1, 1e-40, 1e40)
        it.given.center = as_vector(require(value, "center"), splat3(0), LARGEST)
        _read_inertia(require(value, "inertia"), it)


def _read_inertia(value: ValueRef, it: BodySettingsRef) -> cython.void:
    m: Doubles
    if read_rows(value, 3, LARGEST_STATE, cython.address(m)) != 3:
        if value:
            fail(value, " must be three rows of three numbers")
        return
    trace: float = m[0] + m[4] + m[8]
    it.given.inertia = sym3(m[0], m[4], m[8], m[1], m[2], m[5])
    if max(abs(m[1] - m[3]), abs(m[2] - m[6]), abs(m[5] - m[7])) > 1e-6 * abs(trace):
        fail(value, " must be symmetric")
    # No principal moment is negative, nor more than the sum of the other two. The second has 1% to
    # spare: a flat plate lies exactly on its limit, and its figures may have been rounded.
    is_positive: cython.bint = _is_definite(it.given.inertia, 1e-6 * trace)
    if trace != 0 and not (
        is_positive and _is_definite(scaled_inertia(it.given.inertia, -1), 1.01 / 2.01 * trace)
    ):
        fail(
            value,
            " is impossible: a principal moment is negative, or more than the sum of the others",
        )


def _is_definite(m: Sym3, shift: float) -> cython.bint:
    """Whether m + shift I has only positive pivots."""
    first: float = m.xx + shift
    second: float = m.yy + shift - m.xy / first * m.xy
    across: float = m.yz - m.xy / first * m.xz
    return (
        first > 0
        and second > 0
        and m.zz + shift - m.xz / first * m.xz - across / second * across > 0
    )


def body_mass(record: ValueRef, it: BodySettingsRef, colliders: ColliderListRef) -> MassProperties:
    """`volume` is the mass. It is an error of `record` if a body cannot be like this."""
    solids: Solids
    sheets: Solids  # flat hulls, which count only if there is nothing else
    index: cython.int
    for index in range(colliders.size()):
        part: ColliderSettingsRef = colliders.ref(index)
        if part.trigger:
            continue
        if part.shape.kind <= HULL:
            solid: MassProperties = shape_solid(cython.address(part.shape))
            solid.center += part.center
            found: SolidsRef = (
                cython.address(solids)
                if displaces(cython.address(part.shape))
                else cython.address(sheets)
            )
            found.append(placed_solid(solid, shape_pose(part.pose, part.axis)))
        elif it.kind == DYNAMIC:
            fail(
                record,
                ": a plane, a mesh or a heightfield has no inside, so it cannot be on a "
                "dynamic body",
            )
    whole: MassProperties = it.given
    if not it.has_mass_properties:
        whole.volume, whole.center, whole.inertia = 1, splat3(0), sym3(0.1, 0.1, 0.1, 0, 0, 0)
        if solids.size() + sheets.size() > 0:
            whole = combined_solid(
                cython.address(solids) if solids.size() > 0 else cython.address(sheets)
            )
        if solids.size() > 0 and it.given.volume < 0:
            density: float = it.density if it.density > 0 else 1000
            whole.volume, whole.inertia = (
                whole.volume * density,
                scaled_inertia(whole.inertia, density),
            )
        else:
            whole = _with_mass(whole, it.given.volume if it.given.volume > 0 else 1)
    if it.kind == DYNAMIC and not MIN_MASS <= whole.volume <= MAX_MASS:
        pattern: Text = ": the mass of a dynamic body must be between %g and %g, not %g"
        fail_with_numbers(record, pattern, MIN_MASS, MAX_MASS, whole.volume)
    if it.kind == DYNAMIC and not is_usable_inertia(whole.inertia):
        pattern = ": the inertia of a dynamic body must be between %g and %g"
        fail_with_numbers(record, pattern, MIN_INERTIA, LARGEST_STATE, 0)
    return whole
