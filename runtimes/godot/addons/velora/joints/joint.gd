class_name VeloraJoint
extends Generic6DOFJoint3D
## A six-axis joint whose frames may start apart, and whose drives work in both physics engines.
##
## Set its limits, motors and springs as on any [Generic6DOFJoint3D]. Godot Physics has no working
## motors or springs on this joint, and Jolt no limit on a spring's force, so the script runs those.

const Drive := preload("drive.gd")

## The joint's frame in body B. Its frame in body A is where this node starts.
@export var frame_b := Transform3D.IDENTITY
## The greatest force or torque of each spring: linear x, y, z, and then angular.
@export var spring_force_limits: Array[float] = [INF, INF, INF, INF, INF, INF]
## The speed towards which each spring's damping pulls, in the same order.
@export var spring_target_velocities: Array[float] = [0.0, 0.0, 0.0, 0.0, 0.0, 0.0]

var _a: PhysicsBody3D
var _b: PhysicsBody3D
var _frame_a: Transform3D
var _is_jolt: bool
var _is_turning_locked: bool
var _drives: Dictionary[int, Drive] = {}


func _notification(what: int) -> void:
	if what == NOTIFICATION_POST_ENTER_TREE:
		_a = get_node_or_null(node_a) as PhysicsBody3D
		_b = get_node_or_null(node_b) as PhysicsBody3D
		if _a and _b:
			_is_jolt = VeloraPhysics.is_jolt(self)
			_frame_a = (_a.global_transform.affine_inverse() * global_transform).orthonormalized()
			rebuild()


## Call this after turning a limit, a motor or a spring on or off. Other settings apply at once.
func rebuild() -> void:
	var rid := get_rid()
	PhysicsServer3D.joint_make_generic_6dof(rid, _a.get_rid(), _frame_a, _b.get_rid(), frame_b)
	_drives.clear()
	_is_turning_locked = true
	for axis in 3:
		var has_range := (
			_param(axis, PARAM_ANGULAR_LOWER_LIMIT) < _param(axis, PARAM_ANGULAR_UPPER_LIMIT)
		)
		if has_range or not _flag(axis, FLAG_ENABLE_ANGULAR_LIMIT):
			_is_turning_locked = false
		for parameter in PARAM_MAX:
			PhysicsServer3D.generic_6dof_joint_set_param(
				rid, axis, parameter, _param(axis, parameter)
			)
		for flag in FLAG_MAX:
			PhysicsServer3D.generic_6dof_joint_set_flag(rid, axis, flag, _flag(axis, flag))
		_take_over(axis, FLAG_ENABLE_LINEAR_MOTOR, FLAG_ENABLE_LINEAR_SPRING)
		_take_over(axis + 3, FLAG_ENABLE_MOTOR, FLAG_ENABLE_ANGULAR_SPRING)
		if not _is_jolt:
			# Godot Physics takes the motor's force limit for the strength of the angular limits.
			var strength := PhysicsServer3D.G6DOF_JOINT_ANGULAR_FORCE_LIMIT
			PhysicsServer3D.generic_6dof_joint_set_param(rid, axis, strength, 1e20)
	set_physics_process(not _drives.is_empty())


func _ready() -> void:
	set_physics_process(not _drives.is_empty())


func _physics_process(delta: float) -> void:
	if not VeloraPhysics.can_move(_a, _b):
		return
	var from := _a.global_transform * _frame_a
	var to := _b.global_transform * frame_b
	var offset := from.affine_inverse() * to.origin
	var angles := _clockwise_angles(from.basis.inverse() * to.basis)
	for index in _drives:
		var axis := index % 3
		if index < 3:
			_read_linear(_drives[index], axis, offset[axis], delta)
			# Where the joint allows no turning, a push has the same effect anywhere. At the centre of
			# mass the drive knows that effect best.
			var point := to.origin
			if _is_turning_locked and _b is RigidBody3D:
				point = _b.to_global((_b as RigidBody3D).center_of_mass)
			_drives[index].push(_a, _b, [point, point], from.basis[axis], offset[axis])
		else:
			_read_angular(_drives[index], axis, angles[axis], delta)
			var about := to.basis.x if axis == 0 else from.basis[axis]
			_drives[index].turn(_a, _b, -about, angles[axis])


func _take_over(index: int, motor: int, spring: int) -> void:
	var axis := index % 3
	var stiffness := PARAM_LINEAR_SPRING_STIFFNESS if index < 3 else PARAM_ANGULAR_SPRING_STIFFNESS
	var is_plain := spring_force_limits[index] == INF and spring_target_velocities[index] == 0.0
	var is_native := _is_jolt and (_flag(axis, motor) or (is_plain and _param(axis, stiffness) > 0))
	if (_flag(axis, motor) or _flag(axis, spring)) and not is_native:
		_drives[index] = Drive.new()
		for flag: int in [motor, spring]:
			PhysicsServer3D.generic_6dof_joint_set_flag(get_rid(), axis, flag, false)


func _read_linear(drive: Drive, axis: int, position_now: float, delta: float) -> void:
	if _flag(axis, FLAG_ENABLE_LINEAR_MOTOR):
		_read_motor(drive, axis, PARAM_LINEAR_MOTOR_TARGET_VELOCITY)
		if _flag(axis, FLAG_ENABLE_LINEAR_LIMIT):
			_stop_at_limits(drive, axis, PARAM_LINEAR_LOWER_LIMIT, position_now, delta)
	else:
		_read_spring(drive, axis, PARAM_LINEAR_SPRING_STIFFNESS)


func _read_angular(drive: Drive, axis: int, angle: float, delta: float) -> void:
	if _flag(axis, FLAG_ENABLE_MOTOR):
		_read_motor(drive, axis, PARAM_ANGULAR_MOTOR_TARGET_VELOCITY)
		if _flag(axis, FLAG_ENABLE_ANGULAR_LIMIT):
			_stop_at_limits(drive, axis, PARAM_ANGULAR_LOWER_LIMIT, angle, delta)
	else:
		_read_spring(drive, axis + 3, PARAM_ANGULAR_SPRING_STIFFNESS)


## [param first] is the motor's target velocity, which its force limit follows.
func _read_motor(drive: Drive, axis: int, first: int) -> void:
	drive.target_velocity = _param(axis, first)
	drive.max_force = _param(axis, first + 1)
	drive.min_force = -drive.max_force


## [param first] is the spring's stiffness, which its damping and its equilibrium point follow.
func _read_spring(drive: Drive, index: int, first: int) -> void:
	drive.stiffness = _param(index % 3, first)
	drive.damping = _param(index % 3, first + 1)
	drive.target_position = _param(index % 3, first + 2)
	drive.target_velocity = spring_target_velocities[index]
	drive.max_force = spring_force_limits[index]
	drive.min_force = -drive.max_force


## [param first] is the lower limit, which the upper one follows.
func _stop_at_limits(drive: Drive, axis: int, first: int, now: float, delta: float) -> void:
	var least := minf(_param(axis, first) - now, 0.0) / delta
	var most := maxf(_param(axis, first + 1) - now, 0.0) / delta
	drive.target_velocity = clampf(drive.target_velocity, least, most)


func _param(axis: int, parameter: int) -> float:
	return [get_param_x, get_param_y, get_param_z][axis].call(parameter)


func _flag(axis: int, flag: int) -> bool:
	return [get_flag_x, get_flag_y, get_flag_z][axis].call(flag)


## The twist about x, and the y and z of the swing that tilts x, as a rotation vector.
static func _clockwise_angles(turn: Basis) -> Vector3:
	var swing := Quaternion(Vector3.RIGHT, turn.x.normalized())
	var twisted := swing.inverse() * turn.y
	var tilt := Vector3.RIGHT.cross(turn.x).normalized() * Vector3.RIGHT.angle_to(turn.x)
	return -Vector3(atan2(twisted.z, twisted.y), tilt.y, tilt.z)
