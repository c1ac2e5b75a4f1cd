@tool
extends RefCounted
## Makes the node of a joint: the simplest of Godot's types that can hold it.

const JointAxis := preload("joint_axis.gd")
const JointLayout := preload("joint_layout.gd")
const Record := preload("record.gd")

# Godot has no limit on one side only, so the other side is this far away, in metres.
const _FAR := 1e5
const _MIN_WIDTH := 1e-4


## [param base] is the joint's node A. The joint measures [param moving] from it.
static func make(record: Record, base: PhysicsBody3D, moving: PhysicsBody3D) -> Joint3D:
	var joint: Joint3D
	if record.text("type") == "distance":
		joint = _distance(record, base)
	else:
		var layout := JointLayout.new(record, base, moving)
		joint = _simple(layout)
		if joint == null:
			joint = _six_dof(layout, moving)
	base.set_meta(VeloraHands.JOINTED, true)
	moving.set_meta(VeloraHands.JOINTED, true)
	# Godot would put a slow motor to sleep, or a pendulum at the end of its swing.
	var is_hung := not (base is RigidBody3D and moving is RigidBody3D)
	if record.text("type") not in ["fixed", "glue"] and (is_hung or record.has("motor")):
		for body: PhysicsBody3D in [base, moving]:
			if body is RigidBody3D:
				(body as RigidBody3D).can_sleep = false
	var label := record.text("name", record.text("id"))
	joint.name = label.validate_node_name() if label else "Joint"
	var collides: Variant = record.raw("collide_connected")
	joint.exclude_nodes_from_collision = not (collides is bool and collides)
	var extras: Dictionary = record.raw("extras") if record.child("extras").size() else {}
	joint.set_meta(&"extras", extras.merged({"velora_id": record.text("id")}, true))
	return joint


## Null if it takes all six axes to describe the joint.
static func _simple(layout: JointLayout) -> Joint3D:
	var twist := layout.angular[0]
	var is_pinned := layout.linear.all(func(axis: JointAxis) -> bool: return axis.is_locked())
	var is_measurable := twist.is_free() or (twist.lower > -PI and twist.upper < PI)
	if not (is_pinned and is_measurable and layout.are_frames_together()):
		return null
	if layout.angular[1].is_locked() and layout.angular[2].is_locked():
		return null if twist.is_locked() or twist.has_spring else _hinge(layout)
	if layout.angular.any(func(axis: JointAxis) -> bool: return axis.is_driven()):
		return null
	var joint: Joint3D = null
	if layout.angular.all(func(axis: JointAxis) -> bool: return axis.is_free()):
		joint = PinJoint3D.new()
	elif layout.is_round_cone and twist.lower == -twist.upper:
		joint = ConeTwistJoint3D.new()
		joint.set(&"swing_span", minf(layout.angular[1].upper, PI))
		joint.set(&"twist_span", minf(twist.upper, PI))
	if joint:
		joint.transform = layout.base
	return joint


static func _hinge(layout: JointLayout) -> Joint3D:
	var axis := layout.angular[0]
	var joint := VeloraHinge.new()
	# Godot's hinge turns clockwise about its z.
	joint.transform = layout.base * Transform3D(Basis(Vector3.UP, PI / 2.0))
	axis.negate()
	if not axis.is_free():
		joint.set_flag(HingeJoint3D.FLAG_USE_LIMIT, true)
		joint.set_param(HingeJoint3D.PARAM_LIMIT_LOWER, axis.lower)
		joint.set_param(HingeJoint3D.PARAM_LIMIT_UPPER, axis.upper)
	if axis.has_motor:
		joint.set_flag(HingeJoint3D.FLAG_ENABLE_MOTOR, true)
		joint.set_param(HingeJoint3D.PARAM_MOTOR_TARGET_VELOCITY, axis.target_velocity)
		joint.max_torque = axis.max_force
	return joint


static func _six_dof(layout: JointLayout, moving: Node3D) -> Joint3D:
	layout.avoid_singularities()
	var joint := VeloraJoint.new()
	joint.transform = layout.base
	joint.frame_b = moving.transform.affine_inverse() * layout.moving
	var axes := layout.linear + layout.angular
	for index in axes.size():
		var axis: JointAxis = axes[index]
		var prefix := ("angular_%s_" if axis.is_angular else "linear_%s_") + "xyz"[index % 3] + "/"
		if axis.is_angular:
			axis.negate()  # Godot's angles are clockwise
		_set_range(joint, prefix % "limit", axis)
		if axis.has_motor:
			joint.set(prefix % "motor" + "enabled", true)
			joint.set(prefix % "motor" + "target_velocity", axis.target_velocity)
			joint.set(prefix % "motor" + "force_limit", axis.max_force)
		elif axis.has_spring:
			joint.set(prefix % "spring" + "enabled", true)
			joint.set(prefix % "spring" + "stiffness", axis.stiffness)
			joint.set(prefix % "spring" + "damping", axis.damping)
			joint.set(prefix % "spring" + "equilibrium_point", axis.target_position)
			joint.spring_force_limits[index] = axis.max_force
			joint.spring_target_velocities[index] = axis.target_velocity
	return joint


static func _set_range(joint: Joint3D, prefix: String, axis: JointAxis) -> void:
	joint.set(prefix + "enabled", not axis.is_free())
	if not axis.is_free():
		var quantity := "angle" if axis.is_angular else "distance"
		var most := PI if axis.is_angular else _FAR
		joint.set(prefix + "lower_" + quantity, clampf(axis.lower, -most, most))
		# Godot takes a range of no width for a lock at zero.
		var width := _MIN_WIDTH if axis.is_locked() and axis.upper != 0.0 else 0.0
		joint.set(prefix + "upper_" + quantity, clampf(axis.upper + width, -most, most))


static func _distance(record: Record, base: Node3D) -> Joint3D:
	var joint := VeloraDistanceJoint.new()
	var keys := ["anchor_a", "anchor_b"] if record.has("body_b") else ["anchor_b", "anchor_a"]
	joint.anchor_a = record.vector(keys[0])
	joint.anchor_b = record.vector(keys[1])
	joint.position = base.transform * joint.anchor_a
	joint.length = record.length("length")
	joint.is_slack = record.flag("slack")
	var compliance := record.number("compliance", 0.0)
	joint.stiffness = 1.0 / compliance if compliance > 0.0 else INF
	joint.damping = record.number("damping", 0.0)
	return joint
