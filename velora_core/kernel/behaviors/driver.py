"""Turns throttle, steering and brake into each wheel's angle and forces."""

import cython
from cython.cimports.libc.math import copysign
from cython.cimports.velora_core.kernel.base.algebra import (
    AABB,
    Vec3,
    empty_aabb,
    splat3,
    unit_axis,
    vec3,
)
from cython.cimports.velora_core.kernel.bodies.activation import wake
from cython.cimports.velora_core.kernel.bodies.integration import gravity_of
from cython.cimports.velora_core.kernel.geometry.series import angle_of, cosine_of, sine_of
from cython.cimports.velora_core.kernel.properties import is_asleep
from cython.cimports.velora_core.kernel.state.behaviors import (
    BehaviorRef,
    DriverSettingsRef,
    VehicleStateRef,
    WheelRef,
    WheelSettingsRef,
)
from cython.cimports.velora_core.kernel.state.bodies import BodyRef
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.behaviors import (
    CORNERING_GRIP,
    EARTH_GRAVITY,
    STANDING_SPEED,
    STEER_SECONDS,
)


def forward_speed(world: WorldRef, behavior: BehaviorRef) -> float:
    body: BodyRef = world.bodies.ref(behavior.body)
    return body.velocity.dot(body.pose.rotation.apply(behavior.vehicle.forward))


def apply_driver(world: WorldRef, behavior: BehaviorRef) -> cython.void:
    driver: DriverSettingsRef = cython.address(behavior.vehicle.driver)
    if not driver.is_enabled:
        return
    body: BodyRef = world.bodies.ref(behavior.body)
    gravity: float = gravity_of(world, body).length()
    gravity = gravity if gravity > 0 else EARTH_GRAVITY
    layout: Vec3 = _steering_layout(behavior)
    controls: Vec3 = vec3(driver.throttle, driver.steering, driver.brake)
    if driver.is_assisted:
        controls = _assisted_controls(world, behavior, layout.z, gravity)
    ratio: float = (
        max(forward_speed(world, behavior) * copysign(1, controls.x), 0.0) / driver.top_speed
    )
    push: float = controls.x * body.mass * driver.acceleration * max(1 - ratio * ratio, 0.0)
    angle: float = controls.y * driver.steering_lock
    curvature: float = sine_of(angle) / (cosine_of(angle) * layout.z)
    # Forces are shared by load, so that a lightly loaded wheel does not spin or lock first.
    least: float = 0.01 * body.mass * gravity / behavior.wheels.size()
    total: float = 0
    driven: float = 0
    index: cython.int
    for index in range(behavior.wheels.size()):
        wheel: WheelRef = behavior.wheels.ref(index)
        total += abs(wheel.state.forces.x) + least
        driven += (abs(wheel.state.forces.x) + least) * wheel.settings.is_driven
    for index in range(behavior.wheels.size()):
        wheel = behavior.wheels.ref(index)
        load: float = abs(wheel.state.forces.x) + least
        place: Vec3 = _place_of(behavior, wheel) - layout
        tuning: WheelSettingsRef = cython.address(wheel.settings)
        # Ackermann steering: all wheels turn about one point on the line of the fixed axle.
        steer: float = angle_of(place.x * curvature, max(1 - place.y * curvature, 0.1))
        brake: float = controls.z * body.mass * driver.braking * load / total
        if is_asleep(body) and brake < 0.9 * tuning.brake_force:
            wake(world, body)
        tuning.steer_angle = steer if tuning.is_steered else 0
        tuning.drive_force = push * load / driven if tuning.is_driven else 0
        tuning.brake_force = brake


def _place_of(behavior: BehaviorRef, wheel: WheelRef) -> Vec3:
    """How far ahead and how far to the left it is mounted."""
    left: Vec3 = behavior.vehicle.up.cross(behavior.vehicle.forward).normalized_or(splat3(0))
    return vec3(
        wheel.settings.mount.dot(behavior.vehicle.forward), wheel.settings.mount.dot(left), 0
    )


def _steering_layout(behavior: BehaviorRef) -> Vec3:
    """How far ahead the fixed axle is, how far to the left its middle is, and the wheelbase."""
    every: Vec3 = splat3(0)
    fixed: Vec3 = splat3(0)
    extent: AABB = empty_aabb()
    radius: float = 0
    index: cython.int
    for index in range(behavior.wheels.size()):
        wheel: WheelRef = behavior.wheels.ref(index)
        place: Vec3 = _place_of(behavior, wheel) + unit_axis(2)  # z counts them
        every += place
        fixed += place * (1 - wheel.settings.is_steered)
        extent, radius = extent.including(place), max(radius, wheel.settings.radius)
    layout: Vec3 = vec3(
        fixed.x / fixed.z if fixed.z > 0 else every.x / every.z, every.y / every.z, 0
    )
    for index in range(behavior.wheels.size()):
        wheel = behavior.wheels.ref(index)
        reach: float = abs(_place_of(behavior, wheel).x - layout.x) * wheel.settings.is_steered
        layout.z = max(layout.z, reach)
    if layout.z < 1e-6 * radius:
        layout.z = max(extent.size().x, extent.size().y, radius)
    return layout


def _assisted_controls(
    world: WorldRef, behavior: BehaviorRef, wheelbase: float, gravity: float
) -> Vec3:
    """The throttle, steering and brake for a player's input."""
    driver: DriverSettingsRef = cython.address(behavior.vehicle.driver)
    state: VehicleStateRef = cython.cast(VehicleStateRef, cython.address(behavior.state[0]))
    speed: float = forward_speed(world, behavior)
    # Input against the direction of motion brakes first, and then reverses. With no input, a
    # standing vehicle holds its brakes.
    is_standing: cython.bint = abs(speed) < STANDING_SPEED * wheelbase
    must_stop: cython.bint = driver.throttle == 0 if is_standing else driver.throttle * speed < 0
    brake: float = 1 if must_stop else driver.brake
    most: float = world.dt / STEER_SECONDS
    state.steering += min(max(driver.steering - state.steering, -most), most)
    # At speed the angle is limited: tan(angle) = CORNERING_GRIP * grip * g * wheelbase / speed^2.
    hold: float = CORNERING_GRIP * behavior.wheels[0].settings.grip * gravity * wheelbase
    lock: float = min(angle_of(hold, speed * speed) / max(driver.steering_lock, 1e-9), 1.0)
    return vec3(driver.throttle * (1 - brake), state.steering * lock, brake)
