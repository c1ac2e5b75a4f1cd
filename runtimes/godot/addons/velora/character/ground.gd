extends RefCounted
## What a character stands on, and how that has moved since the last tick.

## Null if the ground is not a node.
var body: Node3D
var rid: RID
var point: Vector3
## That of the surface. On the edge of a step it is the tread's.
var normal: Vector3

var _pose: Transform3D


func _init(collider: Object, collider_rid: RID, at: Vector3, surface_normal: Vector3) -> void:
	body = collider as Node3D
	rid = collider_rid
	point = at
	normal = surface_normal


func note_pose() -> void:
	if _is_there():
		_pose = body.global_transform


## How far the ground has carried a point since [method note_pose].
func motion_since(feet: Vector3, delta: float) -> Vector3:
	if not _is_there():
		return Vector3.ZERO
	var motion := Vector3.ZERO
	if body.global_transform != _pose:
		motion = body.global_transform * (_pose.affine_inverse() * feet) - feet
		# Ground that has jumped has no velocity to match, and leaves its rider behind.
		if motion.length() > (2.0 * velocity_at(feet).length() + 3.0) * delta:
			return Vector3.ZERO
		point += motion
	if body is StaticBody3D:
		motion += (body as StaticBody3D).constant_linear_velocity.slide(normal) * delta
	return motion


func yaw_since() -> float:
	if not _is_there() or body.global_basis == _pose.basis:
		return 0.0
	var turn := (body.global_basis * _pose.basis.inverse()).get_rotation_quaternion()
	return wrapf(2.0 * atan2(turn.y, turn.w), -PI, PI)


func velocity_at(feet: Vector3) -> Vector3:
	if _is_there() and body is PhysicsBody3D:
		return VeloraPhysics.velocity_at(body, feet)
	return Vector3.ZERO


func friction() -> float:
	return VeloraBody.friction_of(body if _is_there() else null)


func _is_there() -> bool:
	return is_instance_valid(body) and body.is_inside_tree()
