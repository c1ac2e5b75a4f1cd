"""Lift and drag of sails, keels, rudders and wings."""

import cython
from cython.cimports.libc.math import floor, sqrt
from cython.cimports.velora_core.kernel.base.algebra import (
    Quat,
    Vec3,
    Vec6,
    quat,
    splat3,
    vec3,
)
from cython.cimports.velora_core.kernel.behaviors.forced_body import (
    begin_forcing,
    finish_forcing,
    implicit_load,
)
from cython.cimports.velora_core.kernel.behaviors.media import mean_height
from cython.cimports.velora_core.kernel.behaviors.spatial import (
    add_damper,
    clear_matrix,
    load_at,
    spatial_size,
    spatial_sum,
    spatial_zero,
)
from cython.cimports.velora_core.kernel.bodies.integration import velocity_at
from cython.cimports.velora_core.kernel.geometry.series import PI, angle_of, cosine_of, sine_of
from cython.cimports.velora_core.kernel.state.behaviors import (
    FOIL,
    BehaviorRef,
    FoilSettingsRef,
    ForcedBody,
    MediumSampleRef,
    PolarRef,
    SpatialMatrix,
    SpatialMatrixRef,
)
from cython.cimports.velora_core.kernel.state.bodies import BodyRef
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.behaviors import MAX_LIFT_SLOPE


def make_stalling_polar(polar: PolarRef, is_sail: cython.bint) -> cython.void:
    """Lift grows linearly up to the stall angle, and then blends into that of a flat plate."""
    polar.mirrored = True
    polar.lift.resize(181)
    polar.drag.resize(181)
    degrees: cython.int
    for degrees in range(91):
        angle: float = degrees * (PI / 180)
        attached: float = min(2 * PI * angle, 2.0)
        share: float = (degrees - 15) / 10.0
        if is_sail:  # its camber builds up over the first three degrees, as it fills
            attached = min(0.3 * min(degrees / 3.0, 1.0) + 3.8 * angle, 1.5)
            share = (degrees - 18) / 12.0
        share = min(max(share, 0.0), 1.0)
        share = share * share * (3 - 2 * share)
        sine: float = sine_of(angle)
        lift: float = (1 - share) * attached + share * 2 * sine * cosine_of(angle)
        drag: float = (1 - share) * (0.12 if is_sail else 0.1) * attached * attached
        drag += (0.05 if is_sail else 0.008) + share * 2 * sine * sine
        # From 90 to 180 degrees the trailing edge leads, and the table is mirrored.
        polar.lift[180 - degrees], polar.drag[180 - degrees] = 0.0 - lift, drag
        polar.lift[degrees], polar.drag[degrees] = lift, drag


def polar_at(polar: PolarRef, angle: float) -> Vec3:
    """The coefficients of lift and drag at an angle of attack, as x and y."""
    if abs(angle) > PI:
        angle -= 2 * PI * floor(angle / (2 * PI) + 0.5)
    last: cython.int = polar.lift.size() - 1
    place: float = last * (abs(angle) / PI if polar.mirrored else angle / (2 * PI) + 0.5)
    below: cython.int = cython.cast(cython.int, min(place, last - 1.0)) if place > 0 else 0
    low: Vec3 = vec3(polar.lift[below], polar.drag[below], 0)
    found: Vec3 = low + (vec3(polar.lift[below + 1], polar.drag[below + 1], 0) - low) * (
        place - below
    )
    if polar.mirrored:
        found.x *= (angle > 0) - (angle < 0)
    return found


def _trim(foil: FoilSettingsRef) -> Quat:
    return quat(foil.span * sine_of(foil.angle / 2), cosine_of(foil.angle / 2))


def place_foil_sample(world: WorldRef, behavior: BehaviorRef) -> cython.void:
    foil: FoilSettingsRef = cython.address(behavior.foil)
    center: Vec3 = foil.center
    if foil.has_pivot:
        center = foil.pivot + _trim(foil).apply(center - foil.pivot)
    behavior.samples.resize(1)
    behavior.samples[0].point = world.bodies[behavior.body].pose.apply(center)


def apply_foils(world: WorldRef, first: BehaviorRef) -> cython.void:
    """Apply a foil together with the later ones of its body, which then have no samples left."""
    forced: ForcedBody
    begin_forcing(world, first, cython.address(forced))
    damping: SpatialMatrix
    clear_matrix(cython.address(damping))
    load: Vec6 = spatial_zero()
    each: BehaviorRef = first
    while each:
        if each.kind == FOIL and each.has_samples and (each == first or not first.is_manual):
            load = spatial_sum(load, _foil_load(world, each, cython.address(damping)), 1)
            each.has_samples = False
        each = world.behaviors.ref(each.next) if each.next >= 0 else cython.NULL
    is_loaded: cython.bint = spatial_size(load, 1) > 0
    load = implicit_load(cython.address(forced), load, cython.address(damping), world.dt)
    finish_forcing(world, cython.address(forced), load, is_loaded, False)


def _foil_load(world: WorldRef, behavior: BehaviorRef, damping: SpatialMatrixRef) -> Vec6:
    body: BodyRef = world.bodies.ref(behavior.body)
    foil: FoilSettingsRef = cython.address(behavior.foil)
    sample: MediumSampleRef = behavior.samples.ref(0)
    span: Vec3 = body.pose.rotation.apply(foil.span)
    chord: Vec3 = _trim(foil).apply(foil.chord.reject(foil.span)).normalized_or(splat3(0))
    chord = body.pose.rotation.apply(chord)
    normal: Vec3 = span.cross(chord)
    mass: float = foil.area * sample.density
    if behavior.medium.is_water:
        # A foil's immersion is that of a square of the same area. A horizontal one is given a fifth
        # of that height, so that it emerges gradually.
        height: float = sqrt(foil.area) * max(abs(span.dot(world.up)), 0.2) + 1e-30
        depth: float = mean_height(sample, 0) - sample.point.dot(world.up)
        mass *= min(max(depth / height + 0.5, 0.0), 1.0)
    # Flow along the span makes neither lift nor drag.
    flow: Vec3 = sample.velocity - velocity_at(body, sample.point)
    aft: float = -flow.dot(chord)
    across: float = flow.dot(normal)
    behavior.reading = angle_of(across, aft)
    coefficients: Vec3 = polar_at(cython.address(behavior.polar), behavior.reading)
    lift: float = coefficients.x
    drag: float = coefficients.y
    rate: float = 0.5 * mass * sqrt(aft * aft + across * across)
    behavior.last_force = normal * (rate * (lift * aft + drag * across))
    behavior.last_force += chord * (rate * (lift * across - drag * aft))
    arm: Vec3 = sample.point - body.center
    add_damper(damping, load_at(arm, normal), rate * MAX_LIFT_SLOPE)
    add_damper(damping, load_at(arm, chord), rate * 2 * drag)
    return load_at(arm, behavior.last_force)
