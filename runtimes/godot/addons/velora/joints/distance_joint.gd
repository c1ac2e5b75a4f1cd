class_name VeloraDistanceJoint
extends Generic6DOFJoint3D
## A rod, a rope or a spring between two points, which Godot has no joint for.
##
## It is a limit on one linear axis, which the script keeps aimed from one point to the other. The
## settings that it inherits are not used.

const Drive := preload("drive.gd")
# The axis is aimed again when it is off by more than this many radians.
const _MAX_ERROR := 0.002

## In body A's frame.
@export var anchor_a := Vector3.ZERO
## In body B's frame.
@export var anchor_b := Vector3.ZERO
@export var length := 1.0
## Whether it only pulls.
@export var is_slack := false
## In N/m. Infinite for a rod or a rope.
@export var stiffness := INF
## A spring's damping, in 1/s.
@export var damping := 0.0

var _a: PhysicsBody3D
var _b: PhysicsBody3D
var _aim := Vector3.ZERO
var _aimed_length := 0.0
var _spring := Drive.new()


func _notification(what: int) -> void:
	if what == NOTIFICATION_POST_ENTER_TREE:
		_a = get_node_or_null(node_a) as PhysicsBody3D
		_b = get_node_or_null(node_b) as PhysicsBody3D
		if _a and _b:
			var span := _b.to_global(anchor_b) - _a.to_global(anchor_a)
			_rebuild(span * _a.global_basis if span else Vector3.DOWN)


func _physics_process(_delta: float) -> void:
	if not VeloraPhysics.can_move(_a, _b):
		return
	var points: Array[Vector3] = [_a.to_global(anchor_a), _b.to_global(anchor_b)]
	var span := points[1] - points[0]
	if span.is_zero_approx():
		return
	if stiffness < INF:
		_pull(points, span)
	elif _aim.angle_to(span * _a.global_basis) > _MAX_ERROR or length != _aimed_length:
		_rebuild(span * _a.global_basis)


func _pull(points: Array[Vector3], span: Vector3) -> void:
	var axis := span.normalized()
	var inverse_mass := VeloraPhysics.inverse_mass_at(_a, points[0], axis)
	inverse_mass += VeloraPhysics.inverse_mass_at(_b, points[1], axis)
	_spring.target_position = length
	_spring.stiffness = stiffness
	_spring.damping = damping / maxf(inverse_mass, 1e-12)
	_spring.max_force = 0.0 if is_slack else INF
	_spring.min_force = 0.0 if is_slack and span.length() < length else -INF
	_spring.push(_a, _b, points, axis, span.length())


## [param aim] is in body A's frame.
func _rebuild(aim: Vector3) -> void:
	_aim = aim.normalized()
	_aimed_length = length
	var rid := get_rid()
	var axes := Basis(Quaternion(Vector3.RIGHT, _aim))
	var frame_b := Transform3D(_b.global_basis.inverse() * _a.global_basis * axes, anchor_b)
	PhysicsServer3D.joint_make_generic_6dof(
		rid,
		_a.get_rid(),
		Transform3D(axes, anchor_a + _aim * length),
		_b.get_rid(),
		frame_b.orthonormalized()
	)
	var linear := PhysicsServer3D.G6DOF_JOINT_FLAG_ENABLE_LINEAR_LIMIT
	var angular := PhysicsServer3D.G6DOF_JOINT_FLAG_ENABLE_ANGULAR_LIMIT
	for axis in 3:
		PhysicsServer3D.generic_6dof_joint_set_flag(
			rid, axis, linear, axis == 0 and stiffness == INF
		)
		PhysicsServer3D.generic_6dof_joint_set_flag(rid, axis, angular, false)
	var lower := PhysicsServer3D.G6DOF_JOINT_LINEAR_LOWER_LIMIT
	var upper := PhysicsServer3D.G6DOF_JOINT_LINEAR_UPPER_LIMIT
	PhysicsServer3D.generic_6dof_joint_set_param(rid, 0, lower, -2.0 * length if is_slack else 0.0)
	PhysicsServer3D.generic_6dof_joint_set_param(rid, 0, upper, 0.0)
