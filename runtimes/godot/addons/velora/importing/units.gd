@tool
extends RefCounted
## Scales an imported scene to metres. Bodies and shapes stay unscaled, as physics needs.

const _SHAPE_LENGTHS: Array[StringName] = [&"size", &"radius", &"height"]


static func convert_to_meters(root: Node, unit: float) -> void:
	var converted: Dictionary[Object, bool] = {}
	_convert_children(root, unit, converted)
	for player: AnimationPlayer in root.find_children("*", "AnimationPlayer", false, false):
		for clip_name in player.get_animation_list():
			_convert_clip(player.get_animation(clip_name), root, unit, converted)


## Notes each node and shape in [param converted], with true for a node that is now scaled.
static func _convert_children(
	parent: Node, unit: float, converted: Dictionary[Object, bool]
) -> void:
	for node: Node3D in parent.find_children("*", "Node3D", false, false):
		var has_vertices := node is ImporterMeshInstance3D or node is MeshInstance3D
		converted[node] = has_vertices or node is Skeleton3D
		node.position *= unit
		if converted[node]:
			node.basis *= unit
			continue
		if node is CollisionShape3D and node.shape and node.shape not in converted:
			converted[node.shape] = false
			_convert_shape(node.shape, unit)
		_convert_children(node, unit, converted)


static func _convert_shape(shape: Shape3D, unit: float) -> void:
	var scaling := Transform3D.IDENTITY.scaled(Vector3.ONE * unit)
	if shape is ConvexPolygonShape3D:
		shape.points = scaling * shape.points
	elif shape is ConcavePolygonShape3D:
		shape.set_faces(scaling * shape.get_faces())
	for property in _SHAPE_LENGTHS:
		if property in shape:
			shape.set(property, shape.get(property) * unit)


static func _convert_clip(
	clip: Animation, root: Node, unit: float, converted: Dictionary[Object, bool]
) -> void:
	for track in clip.get_track_count():
		var path := clip.track_get_path(track)
		var node := root.get_node_or_null(path)
		if path.get_subname_count() > 0 or node not in converted:
			continue
		var type := clip.track_get_type(track)
		if (
			type == Animation.TYPE_POSITION_3D
			or (type == Animation.TYPE_SCALE_3D and converted[node])
		):
			for key in clip.track_get_key_count(track):
				clip.track_set_key_value(track, key, clip.track_get_key_value(track, key) * unit)
