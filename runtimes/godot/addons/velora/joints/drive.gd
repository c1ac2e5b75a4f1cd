extends RefCounted
## A motor or a spring on one axis between two bodies, applied as one impulse in each tick.
##
## The impulse is implicit in the velocity, so any gains are stable. It is computed for free bodies.
## What gravity, loads and joints add to the speed in a tick is estimated from the ticks before.

# The share of that estimate which each tick replaces.
const _SMOOTHING := 0.3

var target_position := 0.0
var target_velocity := 0.0
var stiffness := 0.0
## Infinite for a motor.
var damping := INF
var min_force := -INF
var max_force := INF

var _disturbance := 0.0
var _expected_speed := 0.0
var _ticks := 0


## Drives body b along an axis, at two points in the world. [param position] is the coordinate now.
func push(
	a: PhysicsBody3D, b: PhysicsBody3D, points: Array[Vector3], axis: Vector3, position: float
) -> void:
	var bodies: Array[PhysicsBody3D] = [a, b]
	var speed := VeloraPhysics.velocity_at(b, points[1]) - VeloraPhysics.velocity_at(a, points[0])
	var inverse_mass := 0.0
	for end in 2:
		inverse_mass += VeloraPhysics.inverse_mass_at(bodies[end], points[end], axis)
	var impulse := axis * _impulse(position, speed.dot(axis), inverse_mass)
	for end in 2:
		if VeloraPhysics.is_dynamic(bodies[end]):
			var offset := points[end] - bodies[end].global_position
			VeloraPhysics.state_of(bodies[end]).apply_impulse(impulse * (2 * end - 1), offset)


## Drives body b about an axis. [param angle] is the coordinate now.
func turn(a: PhysicsBody3D, b: PhysicsBody3D, axis: Vector3, angle: float) -> void:
	var bodies: Array[PhysicsBody3D] = [a, b]
	var spin := VeloraPhysics.state_of(b).angular_velocity
	spin -= VeloraPhysics.state_of(a).angular_velocity
	var inverse_inertia := 0.0
	for body: PhysicsBody3D in bodies.filter(VeloraPhysics.is_dynamic):
		inverse_inertia += axis.dot(VeloraPhysics.state_of(body).inverse_inertia_tensor * axis)
	var impulse := axis * _impulse(angle, spin.dot(axis), inverse_inertia)
	for end in 2:
		if VeloraPhysics.is_dynamic(bodies[end]):
			VeloraPhysics.state_of(bodies[end]).apply_torque_impulse(impulse * (2 * end - 1))


func _impulse(position: float, speed: float, inverse_mass: float) -> float:
	if inverse_mass <= 0.0:
		return 0.0
	var dt := Engine.time_scale / Engine.physics_ticks_per_second
	if _ticks > 0:
		_disturbance = lerpf(_disturbance, speed - _expected_speed, maxf(_SMOOTHING, 1.0 / _ticks))
	_ticks += 1
	var coming := speed + _disturbance
	var impulse := (target_velocity - coming) / inverse_mass
	if damping < INF:
		var force := stiffness * (target_position - position - coming * dt)
		force += damping * (target_velocity - coming)
		impulse = force * dt / (1.0 + dt * (damping + stiffness * dt) * inverse_mass)
	impulse = clampf(impulse, min_force * dt, max_force * dt)
	_expected_speed = speed + impulse * inverse_mass
	return impulse
