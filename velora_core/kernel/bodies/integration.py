"""Integrates the poses of bodies over a step: free bodies, solved bodies and kinematic bodies."""

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.velora_core.kernel.base.algebra import (
    Pose,
    Quat,
    Sym3,
    Vec3,
    Vec3Ref,
    quat,
    splat3,
    sym3,
    unit_axis,
)
from cython.cimports.velora_core.kernel.geometry.series import drag_factors, quat_exp, quat_log
from cython.cimports.velora_core.kernel.state.bodies import (
    AT_TARGET,
    DYNAMIC,
    HAS_TARGET,
    NO_TARGET,
    BodyRef,
    ColliderRef,
)
from cython.cimports.velora_core.kernel.state.world import WorldRef
from cython.cimports.velora_core.kernel.tolerances.bodies import (
    GYROSCOPIC_INTERVALS_PER_RADIAN,
    GYROSCOPIC_ITERATIONS,
    MAX_ANGULAR_SPEED,
    MAX_GYROSCOPIC_INTERVALS,
    MAX_SPEED,
)


def set_pose(world: WorldRef, body: BodyRef, pose: Pose) -> cython.void:
    """Set a body's pose, and update its centre of mass and its colliders' poses."""
    body.pose = pose
    body.moved_at = world.tick
    body.center = pose.apply(body.local_center)
    slot: cython.int = body.first_collider
    while slot >= 0:
        collider: ColliderRef = world.colliders.ref(slot)
        collider.pose = pose * collider.local
        slot = collider.next


def _move(world: WorldRef, body: BodyRef, motion: Vec3, rotation: Quat) -> cython.void:
    body.previous = body.pose
    pose: Pose
    pose.rotation = rotation.normalized()
    pose.position = body.center + motion - pose.rotation.apply(body.local_center)
    set_pose(world, body, pose)


def velocity_at(body: BodyRef, point: Vec3) -> Vec3:
    return body.velocity + body.angular_velocity.cross(point - body.center)


def last_displacement(body: BodyRef) -> Vec3:
    """How far its centre of mass moved in its last step."""
    return body.center - body.previous.apply(body.local_center)


def gravity_of(world: WorldRef, body: BodyRef) -> Vec3:
    return world.gravity * body.gravity_scale + body.own_gravity


def acceleration_of(world: WorldRef, body: BodyRef) -> Vec3:
    return (gravity_of(world, body) + body.force * (1 / body.mass)).mul_elements(body.linear_factor)


def angular_acceleration_of(body: BodyRef) -> Vec3:
    return (
        world_inverse_inertia(body).apply(body.torque)
        if body.torque.length_squared() > 0
        else splat3(0)
    )


def world_inverse_inertia(body: BodyRef) -> Sym3:
    """The inverse inertia W in world axes, with locked rotation axes constrained out.

    A lock on axis e supplies whatever torque keeps that axis still, which leaves the Schur
    complement W - (W e)(W e)^T / (e . W e).
    """
    response: Sym3 = body.pose.rotation.matrix().transform(body.inverse_inertia)
    if not body.rotation_locked:
        return response
    axis: cython.int
    for axis in range(3):
        if body.angular_factor.at(axis) == 0:
            column: Vec3 = response.apply(unit_axis(axis))
            ratio: Vec3 = column * (1 / column.at(axis))
            response.xx -= ratio.x * column.x
            response.yy -= ratio.y * column.y
            response.zz -= ratio.z * column.z
            response.xy -= ratio.x * column.y
            response.xz -= ratio.x * column.z
            response.yz -= ratio.y * column.z
    free: Vec3 = body.angular_factor
    return sym3(
        response.xx * free.x,
        response.yy * free.y,
        response.zz * free.z,
        response.xy * free.x * free.y,
        response.xz * free.x * free.z,
        response.yz * free.y * free.z,
    )


def apply_axis_locks(body: BodyRef) -> cython.void:
    if body.locked and body.kind == DYNAMIC:
        # Adding 0 turns -0.0 into 0.0.
        body.velocity = body.velocity.mul_elements(body.linear_factor) + splat3(0)
        body.angular_velocity = body.angular_velocity.mul_elements(body.angular_factor) + splat3(0)


def integrate_free_body(world: WorldRef, body: BodyRef) -> cython.void:
    """Advance a body that touches nothing, by the exact solution of dv/dt = a - drag * v."""
    dt: float = world.dt
    linear: Vec3 = drag_factors(body.drag * dt)
    angular: Vec3 = drag_factors(body.angular_drag * dt)
    gain: Vec3 = acceleration_of(world, body) * dt
    angular_gain: Vec3 = angular_acceleration_of(body) * dt
    motion: Vec3 = (body.velocity * linear.y + gain * linear.z) * dt
    delta_rotation: Vec3 = (body.angular_velocity * angular.y + angular_gain * angular.z) * dt
    body.velocity = body.velocity * linear.x + gain * linear.y
    body.angular_velocity = body.angular_velocity * angular.x + angular_gain * angular.y
    # A force that varies, such as a user's spring, is held constant over the step. It thus lags by
    # half a step and adds energy. Moving at the final velocity (symplectic Euler) cancels that.
    if _varies(body.force, body.last_force):
        motion = body.velocity * dt
    if _varies(body.torque, body.last_torque):
        delta_rotation = body.angular_velocity * dt
    integrate_pose(world, body, motion, delta_rotation)


def _varies(load: Vec3, last: Vec3) -> cython.bint:
    return (
        load.length_squared() > 0
        and last.length_squared() > 0
        and (load - last).length_squared() > 0
    )


def integrate_pose(
    world: WorldRef, body: BodyRef, motion: Vec3, delta_rotation: Vec3
) -> cython.void:
    """Move a dynamic body whose velocities are already those at the end of the step.

    They were found with the inertia held fixed in world axes. The rotation is made here by Euler's
    equations for a free body, which adds the gyroscopic term.
    """
    dt: float = world.dt
    clamp_speeds(body)
    body.gyroscopic = splat3(0)
    body.delta_rotation = _clamped(delta_rotation, MAX_ANGULAR_SPEED * dt)
    before: Quat = body.pose.rotation
    if body.locked:
        apply_axis_locks(body)
        motion = motion.mul_elements(body.linear_factor)
    if body.rotation_locked:
        # With a locked axis there is no gyroscopic term: the lock is taken to absorb that torque.
        body.delta_rotation = body.delta_rotation.mul_elements(body.angular_factor)
        _move(world, body, _clamped(motion, MAX_SPEED * dt), quat_exp(body.delta_rotation) * before)
        _limit_rotational_energy(body, before.apply_inverse(body.angular_velocity))
        return
    omega: Vec3 = body.angular_velocity
    mean_omega: Vec3 = body.delta_rotation * (1 / dt)
    local_omega: Vec3 = before.apply_inverse(mean_omega)
    rotation: Quat = before * _integrate_gyroscopic(body, cython.address(local_omega), dt)
    _move(world, body, _clamped(motion, MAX_SPEED * dt), rotation)
    body.angular_velocity = omega + (body.pose.rotation.apply(local_omega) - mean_omega)
    _limit_rotational_energy(body, before.apply_inverse(omega))


def integrate_position(
    world: WorldRef, body: BodyRef, motion: Vec3, delta_rotation: Vec3, rotation: Quat
) -> cython.void:
    """As `integrate_pose`, for a jointed body, whose `rotation` the solver has integrated."""
    clamp_speeds(body)
    apply_axis_locks(body)
    body.delta_rotation = _clamped(delta_rotation, MAX_ANGULAR_SPEED * world.dt)
    _move(
        world,
        body,
        _clamped(motion.mul_elements(body.linear_factor), MAX_SPEED * world.dt),
        rotation,
    )


def move_back(world: WorldRef, body: BodyRef, pose: Pose) -> cython.void:
    """Move a body back to a safe pose without adding energy.

    If that lifts it against gravity, its velocities are scaled down by the potential energy gained.
    """
    omega: Vec3 = body.pose.rotation.apply_inverse(body.angular_velocity)
    reached: Vec3 = body.center
    if body.locked:
        shift: Vec3 = (pose.apply(body.local_center) - reached).mul_elements(body.linear_factor)
        delta_rotation: Vec3 = quat_log(pose.rotation * body.pose.rotation.inverse()).mul_elements(
            body.angular_factor
        )
        pose.rotation = (quat_exp(delta_rotation) * body.pose.rotation).normalized()
        pose.position = reached + shift - pose.rotation.apply(body.local_center)
    set_pose(world, body, pose)
    _limit_rotational_energy(body, omega)
    fall_energy: float = 2 * acceleration_of(world, body).dot(reached - body.center)
    if fall_energy > 0:
        energy: float = (
            body.velocity.length_squared() + omega.dot(body.inertia.apply(omega)) / body.mass
        )
        kept: float = sqrt(1 - fall_energy / energy) if energy > fall_energy else 0
        body.velocity *= kept
        body.angular_velocity *= kept


def clamp_speeds(body: BodyRef) -> cython.void:
    body.velocity = _clamped(body.velocity, MAX_SPEED)
    body.angular_velocity = _clamped(body.angular_velocity, MAX_ANGULAR_SPEED)


def _clamped(vector: Vec3, most: float) -> Vec3:
    squared: float = vector.length_squared()
    if squared <= most * most:
        return vector
    return vector * (most / sqrt(squared)) if squared < 1e300 else splat3(0)


def _limit_rotational_energy(body: BodyRef, allowed: Vec3) -> cython.void:
    """Scale its angular velocity down to the energy of `allowed`, which is in the body's frame."""
    omega: Vec3 = body.pose.rotation.apply_inverse(body.angular_velocity)
    energy: float = omega.dot(body.inertia.apply(omega))
    most: float = allowed.dot(body.inertia.apply(allowed))
    if energy > most:
        body.angular_velocity *= sqrt(max(0.0, most) / energy)


def gyroscopic_acceleration(body: BodyRef, omega: Vec3) -> Vec3:
    """I^-1 ((I w) x w), in the body's frame."""
    return body.inverse_inertia.apply(body.inertia.apply(omega).cross(omega))


def _integrate_gyroscopic(body: BodyRef, omega: Vec3Ref, dt: float) -> Quat:
    """Integrate I dw/dt = (I w) x w in the body's frame. Returns the rotation, and updates `omega`.

    The implicit midpoint rule conserves the energy, and the matching Cayley rotation conserves the
    angular momentum, both exactly. The midpoint is found by fixed-point iteration.
    """
    speed: float = omega.length()
    gyroscopic: Vec3 = gyroscopic_acceleration(body, omega[0])
    if gyroscopic.length() * dt <= 1e-7 * speed:
        return quat_exp(omega[0] * dt)
    intervals: cython.int = 1 + cython.cast(
        cython.int, min(GYROSCOPIC_INTERVALS_PER_RADIAN * speed * dt, MAX_GYROSCOPIC_INTERVALS)
    )
    # A Cayley rotation turns by 2 atan(x) in place of 2 x. Scaling the time by the series of
    # tan(x) / x makes up for that.
    square: float = 0.25 * (speed * dt / intervals) * (speed * dt / intervals)
    half: float = 0.5 * dt / intervals * (1 + square * (1 / 3.0 + square * (2 / 15.0)))
    delta_rotation: Quat = quat(splat3(0), 1)
    _interval: cython.int
    _attempt: cython.int
    for _interval in range(intervals):
        middle: Vec3 = omega[0] + gyroscopic * half
        for _attempt in range(GYROSCOPIC_ITERATIONS):
            gyroscopic = gyroscopic_acceleration(body, middle)
            change: Vec3 = omega[0] + gyroscopic * half - middle
            middle += change
            if change.length_squared() <= 1e-16 * speed * speed:
                break
        omega[0] = _clamped(middle * 2 - omega[0], 2 * MAX_ANGULAR_SPEED)
        delta_rotation = (delta_rotation * quat(_clamped(middle * half, 1), 1)).normalized()
    return delta_rotation


def update_kinematic_velocity(world: WorldRef, body: BodyRef) -> cython.void:
    """Set a kinematic body's velocity for the coming step."""
    if body.target_mode == HAS_TARGET:
        rate: float = 1 / (world.dt * (1 if body.in_one_step else world.steps_to_target))
        body.velocity = (body.target.apply(body.local_center) - body.center) * rate
        body.angular_velocity = quat_log(body.target.rotation * body.pose.rotation.inverse()) * rate
        # For a target equal to its pose, a rounding error must not keep what rests on it awake.
        if body.angular_velocity.length() * world.dt < 1e-14:
            body.angular_velocity = splat3(0)
        clamp_speeds(body)
    elif body.target_mode == AT_TARGET:
        body.velocity = body.angular_velocity = splat3(0)
        body.target_mode = NO_TARGET


def mean_velocity_scale(world: WorldRef, body: BodyRef) -> float:
    """The factor from a kinematic body's velocity in this step to its mean over the frame.

    A body that gets one target a frame covers the same distance in frames of one step and of two,
    so its velocity alternates. A character that jumps off it must inherit the mean.
    """
    return world.frame_ratio if body.target_mode != NO_TARGET and not body.in_one_step else 1


def integrate_kinematic(world: WorldRef, body: BodyRef) -> cython.void:
    """Advance a kinematic body. In its last step to a target it lands on that exactly."""
    body.delta_rotation = body.angular_velocity * world.dt
    if body.target_mode == HAS_TARGET and (body.in_one_step or world.steps_to_target == 1):
        body.previous = body.pose
        set_pose(world, body, body.target)
        body.target_mode = AT_TARGET
    else:
        delta_rotation: Quat = quat_exp(body.delta_rotation)
        _move(world, body, body.velocity * world.dt, delta_rotation * body.pose.rotation)
