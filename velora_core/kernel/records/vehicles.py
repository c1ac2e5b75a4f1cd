"""Reads a vehicle, its wheels and its driver."""

import cython
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.string import memcmp, memcpy, memset
from cython.cimports.velora_core.kernel.base.algebra import unit_axis
from cython.cimports.velora_core.kernel.bodies.activation import wake
from cython.cimports.velora_core.kernel.records.document import accepts, fail_with_numbers, member
from cython.cimports.velora_core.kernel.records.fluids import require_not_parallel
from cython.cimports.velora_core.kernel.records.values import (
    as_number,
    as_numbers,
    as_object,
    direction_at,
    first_record,
    flag_at,
    next_record,
    number_at,
    require,
    require_each,
    unless_null,
    vector_at,
)
from cython.cimports.velora_core.kernel.state.behaviors import (
    HISTORY_SIZE,
    WHEEL_STATE_SIZE,
    BehaviorRef,
    DriverSettings,
    DriverSettingsRef,
    VehicleSettings,
    WheelRef,
    WheelSettings,
)
from cython.cimports.velora_core.kernel.state.records import NULL_VALUE, ValueRef
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.inputs import (
    FAR,
    LARGEST,
    LARGEST_STATE,
    MAX_WHEELS,
)


def read_state(record: ValueRef, state: cython.p_double, count: cython.int) -> cython.void:
    """The numbers that let a snapshot resume exactly. Those of another version are left out."""
    saved: ValueRef = as_object(unless_null(member(record, "state")))
    if saved and as_number(require(saved, "version"), 0, -INFINITY, INFINITY) == 1:
        values: cython.p_double = as_numbers(require(saved, "values"), count, LARGEST_STATE)
        if values:
            memcpy(state, values, 8 * count)


def edit_vehicle(record: ValueRef, behavior: BehaviorRef, is_new: cython.bint) -> cython.void:
    it: VehicleSettings = behavior.vehicle
    if is_new:
        it.up, it.forward, it.lean = unit_axis(1), unit_axis(2), 1
        _add_wheels(record, behavior)
    it.up, it.forward = (
        direction_at(record, "up", it.up),
        direction_at(record, "forward", it.forward),
    )
    it.lean = number_at(record, "lean", it.lean, 0, 1)
    driver: ValueRef = member(record, "driver")
    if is_new or (driver and driver.kind == NULL_VALUE):
        memset(cython.address(it.driver), 0, cython.sizeof(DriverSettings))
        it.driver.top_speed, it.driver.acceleration, it.driver.braking = 40, 4, 9
        it.driver.steering_lock, it.driver.is_enabled = 0.6, unless_null(driver) != cython.NULL
    _read_driver(as_object(unless_null(driver)), cython.address(it.driver))
    if is_new:
        require_not_parallel(record, it.up, it.forward, "up and forward")
        read_state(unless_null(driver), cython.address(behavior.state[HISTORY_SIZE]), 1)
    if accepts(record):
        behavior.vehicle = it


def _read_driver(record: ValueRef, it: DriverSettingsRef) -> cython.void:
    it.top_speed = number_at(record, "top_speed", it.top_speed, 1e-12, FAR)
    it.acceleration = number_at(record, "acceleration", it.acceleration, 0, LARGEST)
    it.braking = number_at(record, "braking", it.braking, 0, LARGEST)
    it.steering_lock = number_at(record, "steering_lock", it.steering_lock, 0, 1.571)
    it.throttle = number_at(record, "throttle", it.throttle, -1, 1)
    it.steering = number_at(record, "steering", it.steering, -1, 1)
    it.brake = number_at(record, "brake", it.brake, 0, 1)
    it.is_enabled = flag_at(record, "enabled", it.is_enabled)
    it.is_assisted = flag_at(record, "is_assisted", it.is_assisted)


def _add_wheels(vehicle: ValueRef, behavior: BehaviorRef) -> cython.void:
    record: ValueRef = first_record(vehicle, "wheels")
    while record and behavior.wheels.size() <= MAX_WHEELS:
        wheel: WheelRef = behavior.wheels.add()
        wheel.ground, wheel.settings.is_driven = -1, True
        wheel.settings.grip, wheel.settings.rolling_resistance = 1, 0.015
        wheel.settings.cornering_stiffness = 20
        require_each(record, "mount radius suspension_length spring_stiffness spring_damping")
        wheel.settings = _wheel_in(record, wheel.settings)
        read_state(
            record, cython.cast(cython.p_double, cython.address(wheel.state)), WHEEL_STATE_SIZE
        )
        record = next_record(record)
    if not 0 < behavior.wheels.size() <= MAX_WHEELS:
        fail_with_numbers(
            vehicle, ": a vehicle needs at least one wheel, and at most %g", MAX_WHEELS, 0, 0
        )


def edit_wheel(
    world: WorldRef, record: ValueRef, behavior: BehaviorRef, index: cython.int
) -> cython.void:
    """A change wakes the chassis, unless it only brakes harder or steers."""
    wheel: WheelRef = behavior.wheels.ref(index)
    it: WheelSettings = _wheel_in(record, wheel.settings)
    if not accepts(record):
        return
    compared: WheelSettings = it
    compared.steer_angle = wheel.settings.steer_angle
    compared.brake_force = min(it.brake_force, wheel.settings.brake_force)
    if memcmp(
        cython.address(compared), cython.address(wheel.settings), cython.sizeof(WheelSettings)
    ):
        wake(world, world.bodies.ref(behavior.body))
    wheel.settings = it


def _wheel_in(record: ValueRef, it: WheelSettings) -> WheelSettings:
    it.mount = vector_at(record, "mount", it.mount)
    it.radius = number_at(record, "radius", it.radius, 1e-12, FAR)
    it.suspension_length = number_at(record, "suspension_length", it.suspension_length, 1e-12, FAR)
    it.spring_stiffness = number_at(record, "spring_stiffness", it.spring_stiffness, 1e-12, FAR)
    it.spring_damping = number_at(record, "spring_damping", it.spring_damping, 0, FAR)
    it.grip = number_at(record, "grip", it.grip, 0, FAR)
    it.rolling_resistance = number_at(record, "rolling_resistance", it.rolling_resistance, 0, FAR)
    it.cornering_stiffness = number_at(
        record, "cornering_stiffness", it.cornering_stiffness, 1e-12, FAR
    )
    it.steer_angle = number_at(record, "steer_angle", it.steer_angle, -LARGEST, LARGEST)
    it.drive_force = number_at(record, "drive_force", it.drive_force, -FAR, FAR)
    it.brake_force = number_at(record, "brake_force", it.brake_force, 0, FAR)
    it.is_steered = flag_at(record, "is_steered", it.is_steered)
    it.is_driven = flag_at(record, "is_driven", it.is_driven)
    return it
