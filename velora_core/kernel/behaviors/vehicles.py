"""A ray-cast vehicle: its wheels' constraints, their loads, and their state."""

import cython
from cython.cimports.libc.math import copysign
from cython.cimports.velora_core.kernel.base.algebra import (
    Pose,
    Vec3,
    Vec6,
    quat,
    splat3,
    vec3,
)
from cython.cimports.velora_core.kernel.behaviors.forced_body import begin_forcing, finish_forcing
from cython.cimports.velora_core.kernel.behaviors.spatial import (
    load_at,
    solve_matrix,
    spatial_sum,
    spatial_zero,
)
from cython.cimports.velora_core.kernel.behaviors.tyre_solver import raw_compression, solve_tyres
from cython.cimports.velora_core.kernel.behaviors.wheel_rays import ground_inverse_mass
from cython.cimports.velora_core.kernel.geometry.series import cosine_of, sine_of
from cython.cimports.velora_core.kernel.properties import add_load, is_asleep
from cython.cimports.velora_core.kernel.state.behaviors import (
    BehaviorRef,
    ForcedBody,
    ForcedBodyRef,
    HistoryRef,
    TyreRowRef,
    WheelRef,
    WheelSettingsRef,
    WheelStateRef,
)
from cython.cimports.velora_core.kernel.state.bodies import STATIC, BodyRef
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.behaviors import (
    FORCED_WAKING_CHANGE,
    WHEEL_EXTENSION_RATE,
    WHEEL_SPIN_DRAG,
    WHEELSPIN,
)
from cython.cimports.velora_core.kernel.tolerances.inputs import LARGEST_LOAD


def apply_vehicle(world: WorldRef, behavior: BehaviorRef) -> cython.void:
    """Call after `cast_wheel_rays`."""
    body: BodyRef = world.bodies.ref(behavior.body)
    is_driven: cython.bint = False
    is_grounded: cython.bint = False
    is_ground_at_rest: cython.bint = True
    shift: float = 0  # how much the springs' forces have changed
    index: cython.int
    way: cython.int
    for index in range(behavior.wheels.size()):
        wheel: WheelRef = behavior.wheels.ref(index)
        is_driven |= wheel.settings.drive_force != 0
        is_grounded |= wheel.ground >= 0
        is_ground_at_rest &= wheel.is_ground_at_rest
        pressed: float = min(raw_compression(wheel), wheel.settings.suspension_length)
        shift += abs(pressed - wheel.state.compression) * wheel.settings.spring_stiffness
    is_parked: cython.bint = is_grounded and is_ground_at_rest and not is_driven
    must_wake: cython.bint = is_grounded and not is_parked
    history: HistoryRef = cython.cast(HistoryRef, cython.address(behavior.state[0]))
    if is_asleep(body) and history.sleep_state == 2:
        must_wake |= shift > FORCED_WAKING_CHANGE * body.mass * world.gravity.length()
        if not must_wake:
            return

    forced: ForcedBody
    begin_forcing(world, behavior, cython.address(forced))
    drift: Vec6 = solve_matrix(forced.mass, forced.expected)
    for index in range(behavior.wheels.size()):
        _prepare_rows(world, behavior, behavior.wheels.ref(index), cython.address(forced), drift)
    solve_tyres(behavior, world.dt)
    load: Vec6 = spatial_zero()
    for index in range(behavior.wheels.size()):
        wheel = behavior.wheels.ref(index)
        force: Vec3 = splat3(0)
        for way in range(3):
            load = spatial_sum(load, wheel.rows[way].jacobian, wheel.rows[way].impulse / world.dt)
            force -= wheel.rows[way].direction * (wheel.rows[way].impulse / world.dt)
        if wheel.ground >= 0 and forced.is_dynamic and force.length() <= LARGEST_LOAD:
            under: BodyRef = world.bodies.ref(world.colliders[wheel.ground].body)
            add_load(
                world, under, force, (wheel.point - under.center).cross(force), not forced.is_still
            )
        _update_state(world, wheel, forced.is_dynamic and not forced.is_asleep)
    finish_forcing(world, cython.address(forced), load, is_parked, must_wake)


def _is_on_body(world: WorldRef, wheel: WheelRef) -> cython.bint:
    return wheel.ground >= 0 and world.bodies[world.colliders[wheel.ground].body].kind != STATIC


def _prepare_rows(
    world: WorldRef, behavior: BehaviorRef, wheel: WheelRef, forced: ForcedBodyRef, drift: Vec6
) -> cython.void:
    """`drift` is the acceleration that the chassis would have with no wheels."""
    body: BodyRef = world.bodies.ref(behavior.body)
    up: Vec3 = body.pose.rotation.apply(behavior.vehicle.up)
    left: Vec3 = up.cross(body.pose.rotation.apply(behavior.vehicle.forward)).normalized_or(
        splat3(0)
    )
    angle: float = wheel.settings.steer_angle
    axle: Vec3 = left * cosine_of(angle) - left.cross(up) * sine_of(angle)
    wheel.rows[0].direction = wheel.normal
    wheel.rows[1].direction = axle.cross(wheel.normal).normalized_or(splat3(0))
    wheel.rows[2].direction = wheel.normal.cross(wheel.rows[1].direction)
    # Moving ground is assumed to keep the last step's acceleration.
    gain: Vec3 = wheel.ground_velocity - wheel.state.ground_velocity
    gain *= wheel.state.is_on_body != 0 and _is_on_body(world, wheel)
    arm: Vec3 = wheel.point - body.center
    way: cython.int
    for way in range(3):
        own: TyreRowRef = cython.address(wheel.rows[way])
        if way == 2:
            arm -= up * (arm.dot(up) * (1 - behavior.vehicle.lean))
        own.jacobian = load_at(arm, own.direction)
        own.response = solve_matrix(forced.mass, own.jacobian)
        own.ground_inverse_mass = ground_inverse_mass(world, wheel, own.direction)
        own.speed = own.jacobian.dot(forced.motion) - own.direction.dot(wheel.ground_velocity)
        own.free_speed = own.speed + world.dt * own.jacobian.dot(drift) - own.direction.dot(gain)
        own.impulse = wheel.state.forces.at(way) * world.dt if wheel.ground >= 0 else 0


def _update_state(world: WorldRef, wheel: WheelRef, is_free: cython.bint) -> cython.void:
    """Store its compression, spin and contact as they will be after the step."""
    state: WheelStateRef = cython.address(wheel.state)
    tuning: WheelSettingsRef = cython.address(wheel.settings)
    rows: TyreRowRef = cython.address(wheel.rows[0])
    state.forces = vec3(rows[0].impulse, rows[1].impulse, rows[2].impulse) * (1 / world.dt)
    grip: float = tuning.grip * state.forces.x
    if wheel.ground >= 0:
        pressed: float = raw_compression(wheel) - world.dt * (
            rows[0].next_speed if is_free else rows[0].speed
        )
        state.compression = min(max(pressed, 0.0), tuning.suspension_length)
        state.spin_speed = (rows[1].next_speed if is_free else rows[1].speed) / tuning.radius
        if abs(tuning.drive_force) - tuning.brake_force > grip:
            state.spin_speed += copysign(WHEELSPIN, tuning.drive_force)
    else:
        state.compression /= 1 + WHEEL_EXTENSION_RATE * world.dt
        state.spin_speed /= 1 + WHEEL_SPIN_DRAG * world.dt
    if tuning.brake_force - abs(tuning.drive_force) > grip:
        state.spin_speed = 0
    state.spin += state.spin_speed * world.dt
    state.is_on_body, state.ground_velocity = _is_on_body(world, wheel), wheel.ground_velocity
    state.point, state.normal = wheel.point, wheel.normal


def wheel_pose(chassis: Pose, behavior: BehaviorRef, wheel: WheelRef) -> Pose:
    """Where to draw it: its centre, and the chassis's rotation with its steer and spin."""
    up: Vec3 = behavior.vehicle.up
    axle: Vec3 = up.cross(behavior.vehicle.forward).normalized_or(splat3(0))
    steer: float = wheel.settings.steer_angle / 2
    pose: Pose
    pose.position = wheel.settings.mount - up * (
        wheel.settings.suspension_length - wheel.state.compression
    )
    pose.rotation = quat(up * sine_of(steer), cosine_of(steer)) * quat(
        axle * sine_of(wheel.state.spin / 2), cosine_of(wheel.state.spin / 2)
    )
    return chassis * pose
