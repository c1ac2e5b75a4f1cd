class_name VeloraPhysics
extends RefCounted
## Small physics functions that Velora's nodes share.


static func is_jolt(node: Node3D) -> bool:
	return node.get_world_3d().direct_space_state.get_class().begins_with("Jolt")


static func state_of(body: CollisionObject3D) -> PhysicsDirectBodyState3D:
	return PhysicsServer3D.body_get_direct_state(body.get_rid())


static func is_dynamic(body: Object) -> bool:
	return body is RigidBody3D and not (body as RigidBody3D).freeze


## Whether both bodies of a joint are still there, and one is awake. They may have been freed.
static func can_move(a: Variant, b: Variant) -> bool:
	var is_awake := false
	for body: Variant in [a, b]:
		if not is_instance_valid(body) or not body.is_inside_tree():
			return false
		is_awake = is_awake or (is_dynamic(body) and not body.sleeping)
	return is_awake


static func velocity_at(body: PhysicsBody3D, point: Vector3) -> Vector3:
	var state := state_of(body)
	return state.get_velocity_at_local_position(point - state.transform.origin)


## The speed along [param direction] that a unit impulse there gives a point of the body.
static func inverse_mass_at(body: PhysicsBody3D, point: Vector3, direction: Vector3) -> float:
	if not is_dynamic(body):
		return 0.0
	var state := state_of(body)
	var lever := (point - state.transform.origin - state.center_of_mass).cross(direction)
	return state.inverse_mass + lever.dot(state.inverse_inertia_tensor * lever)


## Places a kinematic body at once. Moving it there would give it a speed that throws other bodies.
static func teleport(body: PhysicsBody3D, pose: Transform3D) -> void:
	var rid := body.get_rid()
	for mode: PhysicsServer3D.BodyMode in [
		PhysicsServer3D.BODY_MODE_STATIC, PhysicsServer3D.BODY_MODE_KINEMATIC
	]:
		PhysicsServer3D.body_set_mode(rid, mode)
		PhysicsServer3D.body_set_state(rid, PhysicsServer3D.BODY_STATE_TRANSFORM, pose)
	body.global_transform = pose
