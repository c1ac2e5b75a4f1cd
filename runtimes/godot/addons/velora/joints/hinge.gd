class_name VeloraHinge
extends HingeJoint3D
## A hinge whose limits and motor act alike in both of Godot's physics engines.

## The motor's greatest torque in N m. It replaces the motor's Max Impulse.
@export var max_torque := 1.0

var _a: Node3D
var _b: Node3D
var _frame_a: Basis
var _frame_b: Basis


func _ready() -> void:
	_a = get_node_or_null(node_a)
	_b = get_node_or_null(node_b)
	if _a and _b:
		_frame_a = _a.global_basis.inverse() * global_basis
		_frame_b = _b.global_basis.inverse() * global_basis
	if not VeloraPhysics.is_jolt(self):
		for limit: int in [PARAM_LIMIT_LOWER, PARAM_LIMIT_UPPER]:
			PhysicsServer3D.hinge_joint_set_param(get_rid(), limit, _as_measured(get_param(limit)))


func _physics_process(delta: float) -> void:
	if not get_flag(FLAG_ENABLE_MOTOR):
		return
	var impulse := max_torque * delta
	if not VeloraPhysics.is_jolt(self):
		# Godot Physics allows the whole impulse in each of its iterations.
		var iterations := PhysicsServer3D.SPACE_PARAM_SOLVER_ITERATIONS
		impulse /= PhysicsServer3D.space_get_param(get_world_3d().space, iterations)
		if get_flag(FLAG_USE_LIMIT) and is_instance_valid(_a) and is_instance_valid(_b):
			_stop_at_limits(delta)
	if not is_equal_approx(impulse, get_param(PARAM_MOTOR_MAX_IMPULSE)):
		set_param(PARAM_MOTOR_MAX_IMPULSE, impulse)


## Godot Physics measures the angle along a square, not a circle, and is off by up to 4 degrees.
static func _as_measured(angle: float) -> float:
	var share := cos(angle) / (absf(cos(angle)) + absf(sin(angle)))
	return signf(angle) * (1.0 - share) * PI / 2.0


## In Godot Physics a motor overrules the limits.
func _stop_at_limits(delta: float) -> void:
	var turn := (_a.global_basis * _frame_a).inverse() * _b.global_basis * _frame_b
	var angle := -atan2(turn.x.y, turn.x.x)
	var speed := clampf(
		get_param(PARAM_MOTOR_TARGET_VELOCITY),
		minf(get_param(PARAM_LIMIT_LOWER) - angle, 0.0) / delta,
		maxf(get_param(PARAM_LIMIT_UPPER) - angle, 0.0) / delta
	)
	var parameter := PhysicsServer3D.HINGE_JOINT_MOTOR_TARGET_VELOCITY
	PhysicsServer3D.hinge_joint_set_param(get_rid(), parameter, speed)
