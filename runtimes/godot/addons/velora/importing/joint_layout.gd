@tool
extends RefCounted
## A joint of any type but distance, as two frames and six axes that measure the second frame.

const Bodies := preload("bodies.gd")
const JointAxis := preload("joint_axis.gd")
const Record := preload("record.gd")

## The frames, in the world.
var base: Transform3D
var moving: Transform3D
var linear: Array[JointAxis] = []
var angular: Array[JointAxis] = []
var is_round_cone := false


func _init(record: Record, base_body: Node3D, moving_body: Node3D) -> void:
	var keys := ["frame_a", "frame_b"] if record.has("body_b") else ["frame_b", "frame_a"]
	base = base_body.transform * record.child(keys[0]).pose()
	moving = moving_body.transform * record.child(keys[1]).pose()
	for axis in 3:
		linear.append(JointAxis.new(false, _mass(base_body, moving_body)))
		angular.append(JointAxis.new(true, _moment(base_body, moving_body, base.basis[axis])))
	_read_axes(record)
	if record.has("orientation_drive"):
		_read_orientation_drive(record.child("orientation_drive"))
	for axis in 3:
		linear[axis].add_friction(record.length("linear_friction", 0.0))
		angular[axis].add_friction(record.length("friction", 0.0) * record.unit)


func are_frames_together() -> bool:
	var turn := (base.basis.transposed() * moving.basis).get_rotation_quaternion()
	return base.origin.distance_to(moving.origin) < 1e-4 and absf(turn.w) > 1.0 - 1e-7


## Renames the axes, to keep wide ranges where Godot can measure them.
##
## Godot Physics uses Euler angles, whose y cannot pass a quarter turn. In both engines a range must
## lie within half a turn of zero.
func avoid_singularities() -> void:
	if angular[0].is_locked() and (angular[1].is_locked() != angular[2].is_locked()):
		while angular[0].is_locked():
			_turn_frames(Basis(Vector3.UP, Vector3.BACK, Vector3.RIGHT))
			linear.append(linear.pop_front())
			angular.append(angular.pop_front())
	elif _reach(angular[1]) > _reach(angular[2]):
		_turn_frames(Basis(Vector3.RIGHT, Vector3.BACK, Vector3.DOWN))
		for axes: Array[JointAxis] in [linear, angular]:
			axes.append(axes.pop_at(1))
			axes[2].negate()
	if not angular[0].is_free() and _reach(angular[0]) > PI:
		var middle := (angular[0].lower + angular[0].upper) / 2.0
		moving.basis *= Basis(Vector3.RIGHT, -middle)
		angular[0].shift(-middle)


func _read_axes(record: Record) -> void:
	match record.text("type"):
		"fixed", "glue":
			pass
		"hinge", "slider":
			var axis := angular[0] if record.text("type") == "hinge" else linear[0]
			axis.read_range(record, "limits")
			axis.read_drive(record.child("motor"))
		"cone_twist":
			angular[0].read_range(record, "twist_limits")
			var is_pair := record.raw("swing_limit") is Array
			for axis: int in [1, 2]:
				var swings := record.list("swing_limit") if is_pair else record
				angular[axis].upper = swings.number(axis - 1 if is_pair else "swing_limit", INF)
				angular[axis].lower = -angular[axis].upper
			is_round_cone = angular[1].upper == angular[2].upper
		"six_dof":
			for group: String in ["linear", "angular"]:
				for axis in 3:
					if record.has(group):
						get(group)[axis].read_range(record.list(group), axis)
					get(group)[axis].read_drive(record.list(group + "_drives").child(axis))
		_:
			record.fail("type", "is not one that the plugin knows")


func _read_orientation_drive(drive: Record) -> void:
	var target := drive.rotation("target")
	if target.w < 0.0:
		target = -target
	for axis in 3:
		if not angular[axis].is_driven():
			angular[axis].read_drive(drive)
			angular[axis].target_position = target.get_axis()[axis] * target.get_angle()


func _turn_frames(axes: Basis) -> void:
	base.basis *= axes
	moving.basis *= axes


static func _reach(axis: JointAxis) -> float:
	return maxf(absf(axis.lower), absf(axis.upper))


static func _mass(a: Node3D, b: Node3D) -> float:
	var inverse := 0.0
	for body: Node3D in [a, b]:
		if body is RigidBody3D:
			inverse += 1.0 / (body as RigidBody3D).mass
	return 1.0 / inverse


## The moment of inertia that a torque between the bodies meets, if they turn about the anchor.
func _moment(a: Node3D, b: Node3D, axis: Vector3) -> float:
	var inverse := 0.0
	var pivot_mass := _mass(a, b)
	var rigid_bodies := [a, b].filter(func(body: Node3D) -> bool: return body is RigidBody3D)
	for body: RigidBody3D in rigid_bodies:
		var own_axis := axis * body.basis
		var tensor: Basis = body.get_meta(Bodies.INERTIA)
		var lever := (body.transform * body.center_of_mass - base.origin).cross(axis)
		var moment := own_axis.dot(tensor * own_axis) + pivot_mass * lever.length_squared()
		inverse += 1.0 / maxf(moment, 1e-20)
	return 1.0 / inverse
