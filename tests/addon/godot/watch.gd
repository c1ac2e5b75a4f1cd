extends SceneTree
## Plays a level as job.json says, and writes what each of its bodies did to report.json.

var _job: Dictionary = JSON.parse_string(FileAccess.get_file_as_string("res://job.json"))
var _nodes: Dictionary[String, Node3D] = {}
var _report := {"nodes": {}, "tracks": {}}
var _tick := 0


func _initialize() -> void:
	var level: Node3D = load(_job.level).instantiate()
	level.rotation.y = _job.turn
	root.add_child(level)
	for node in level.find_children("*", "Node3D", true, false):
		if node.get_meta(&"extras", {}).has("velora_id"):
			_nodes[node.get_meta(&"extras").velora_id] = node
		elif node is Camera3D:
			_nodes[node.name] = node
	for skeleton: Skeleton3D in level.find_children("*", "Skeleton3D", true, false):
		for bone in skeleton.get_bone_count():
			var follower := BoneAttachment3D.new()
			follower.bone_name = skeleton.get_bone_name(bone)
			skeleton.add_child(follower)
			_nodes["Bone " + follower.bone_name] = follower
	for id in _nodes:
		_report.tracks[id] = []


func _physics_process(_delta: float) -> bool:
	for event: Array in _job.keys:
		if _tick == roundi(event[0] * Engine.physics_ticks_per_second):
			_press(event[1], event[2])
	for id in _nodes:
		var place := _nodes[id].global_position
		var turn := _nodes[id].global_basis.get_rotation_quaternion()
		_report.tracks[id].append([place.x, place.y, place.z, turn.x, turn.y, turn.z, turn.w])
	_tick += 1
	if _tick <= roundi(_job.seconds * Engine.physics_ticks_per_second):
		return false
	for id in _nodes:
		_report.nodes[id] = _describe(_nodes[id])
	if _job.picture:
		root.get_texture().get_image().save_png(_job.picture)
	FileAccess.open("res://report.json", FileAccess.WRITE).store_string(JSON.stringify(_report))
	return true


func _press(key: String, is_down: bool) -> void:
	var event: InputEvent = InputEventKey.new()
	if key == "Click":
		event = InputEventMouseButton.new()
		event.button_index = MOUSE_BUTTON_LEFT
	else:
		event.physical_keycode = OS.find_keycode_from_string(key)
	event.pressed = is_down
	Input.parse_input_event(event)
	Input.flush_buffered_events()


func _describe(node: Node3D) -> Dictionary:
	var boxes := []
	for model: Node3D in [node] + node.find_children("*", "MeshInstance3D", true, false):
		if model is MeshInstance3D and model.is_visible_in_tree():
			var points: PackedVector3Array = model.global_transform * model.mesh.get_faces()
			var box := AABB(points[0], Vector3.ZERO)
			for point in points:
				box = box.expand(point)
			boxes.append(
				[box.position, box.end].map(func(v: Vector3) -> Array: return [v.x, v.y, v.z])
			)
	return {
		"name": node.name,
		"class": node.get_class(),
		"extras": node.get_meta(&"extras", {}),
		"boxes": boxes,
		"shapes": node.find_children("*", "CollisionShape3D", false, false).size(),
	}
