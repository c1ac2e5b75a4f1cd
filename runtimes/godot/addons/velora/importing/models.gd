@tool
extends RefCounted
## Connects the imported meshes, bones and animation to the level's bodies.

const _LEVEL_CLIP := &"Level-loop"


## Plays the level's clip, without the tracks of [param bodies], which move by their own keyframes.
static func start_animation(root: Node, bodies: Array) -> void:
	var is_body := {}
	for body: Node in bodies:
		is_body[body] = true
	for player: AnimationPlayer in root.find_children("*", "AnimationPlayer", false, false):
		var library := player.get_animation_library(&"")
		for clip_name in library.get_animation_list():
			var clip := library.get_animation(clip_name)
			for track in range(clip.get_track_count() - 1, -1, -1):
				if root.get_node_or_null(clip.track_get_path(track)) in is_body:
					clip.remove_track(track)
			if clip.get_track_count() == 0:
				library.remove_animation(clip_name)
		if library.has_animation(_LEVEL_CLIP) and not library.has_animation(&"Level"):
			library.rename_animation(_LEVEL_CLIP, &"Level")
			library.get_animation(&"Level").loop_mode = Animation.LOOP_LINEAR
			player.autoplay = &"Level"
		if library.get_animation_list().is_empty():
			root.remove_child(player)
			player.free()


## Hides a trigger's own mesh, and gives a capsule to a character that has no model.
static func dress(body: Node3D) -> void:
	var meshes := body.find_children("*", "Node3D", true, false).filter(_is_mesh)
	if body is VeloraCharacter and meshes.is_empty():
		var character := body as VeloraCharacter
		var capsule := CapsuleMesh.new()
		capsule.radius = character.radius
		capsule.height = character.height
		var model := MeshInstance3D.new()
		model.name = "Model"
		model.mesh = capsule
		model.position.y = character.height / 2.0
		body.add_child(model, true)
	elif body is Area3D and meshes.size() == 1:
		var model: Node3D = meshes[0]
		var is_own := model.get_parent() == body and " Model" in model.name
		if is_own and not body.get_children().any(_is_collectible):
			model.visible = false


static func attach_to_wheel(model: Node3D, wheel: VehicleWheel3D) -> void:
	var pose := pose_of(model)
	var center := pose_of(wheel)
	# Godot moves a wheel's node to its hub, and mirrors it along z.
	center.origin += center.basis.y * (_center_of(model) - center.origin).dot(center.basis.y)
	center.basis.z = -center.basis.z
	model.owner = null
	model.reparent(wheel, false)
	model.transform = center.affine_inverse() * pose


static func attach_bone(
	ragdoll: VeloraRagdoll, skeleton: Skeleton3D, bone_name: String, body: Node3D
) -> void:
	var bone := skeleton.find_bone(bone_name)
	if bone >= 0:
		var pose := pose_of(skeleton) * skeleton.get_bone_global_rest(bone)
		ragdoll.bones.append(bone_name)
		ragdoll.bodies.append(body)
		ragdoll.offsets.append(pose_of(body).affine_inverse() * pose)


## The global transform of a node that is not in a tree.
static func pose_of(node: Node) -> Transform3D:
	if node is not Node3D:
		return Transform3D.IDENTITY
	return pose_of(node.get_parent()) * (node as Node3D).transform


## The middle of the bounds of a model's first mesh, in the world.
static func _center_of(model: Node3D) -> Vector3:
	for node: Node in [model] + model.find_children("*", "", true, false):
		if _is_mesh(node):
			var arrays: Array = (
				node.mesh.get_surface_arrays(0)
				if node is ImporterMeshInstance3D
				else node.mesh.surface_get_arrays(0)
			)
			var points: PackedVector3Array = pose_of(node) * arrays[Mesh.ARRAY_VERTEX]
			var bounds := AABB(points[0], Vector3.ZERO)
			for point in points:
				bounds = bounds.expand(point)
			return bounds.get_center()
	return pose_of(model).origin


static func _is_collectible(node: Node) -> bool:
	return node is VeloraTriggerAction and (node as VeloraTriggerAction).is_collectible


static func _is_mesh(node: Node) -> bool:
	return node is ImporterMeshInstance3D or node is MeshInstance3D
