@tool
extends RefCounted
## Puts a level's new nodes into the scene that Godot has imported, in place of its plain ones.

const Level := preload("level.gd")
const Models := preload("models.gd")
const Record := preload("record.gd")
const Units := preload("units.gd")

var _level: Level
var _state: GLTFState
var _root: Node
# For each key of the extension on nodes, the id that it gives each node's index.
var _tagged: Dictionary[String, Dictionary] = {
	"body": {}, "collider": {}, "marker": {}, "wheel": {}, "carrier": {}
}
var _placeholders: Array[int] = []


func _init(level: Level, state: GLTFState, root: Node) -> void:
	_level = level
	_state = state
	_root = root


## Reads the extension on the file's nodes.
func find_nodes(nodes: Array[Record], extension: String) -> void:
	var unplaced := _level.records.duplicate()
	for index in nodes.size():
		var tags := nodes[index].child("extensions").child(extension)
		if tags.size() == 0 or _state.get_scene_node(index) == null:
			continue
		if tags.has("body") and not unplaced.erase(tags.text("body")):
			tags.fail("body", "names no body, or one that has a node already")
		if tags.flag("is_placeholder"):
			_placeholders.append(index)
			continue
		for key in _tagged:
			if tags.has(key):
				_tagged[key][index] = tags.text(key)
	for record: Record in unplaced.values():
		record.fail("id", "names a body that has no node")


## Returns the nodes that stand for parts of the level.
func run() -> Array[Node3D]:
	var placeholders := _placeholders.map(_state.get_scene_node)
	for node: Node in placeholders:
		node.get_parent().remove_child(node)
	for node: Node in placeholders:
		node.free()
	if not is_equal_approx(_level.unit, 1.0):
		Units.convert_to_meters(_root, _level.unit)
	_fit_shapes()
	var bodies: Array[Node3D] = []
	bodies.assign(_level.bodies.values())
	Models.start_animation(_root, _tagged["body"].keys().map(_state.get_scene_node))
	var markers: Array[Node3D] = []
	for index: int in _tagged["marker"]:
		if _state.get_scene_node(index).get_class() == "Node3D":
			markers.append(Marker3D.new())
			_replace(_state.get_scene_node(index), markers[-1])
	for index: int in _tagged["body"]:
		_replace(_state.get_scene_node(index), _level.bodies[_tagged["body"][index]])
	for body in bodies:
		Models.dress(body)
	_attach_wheels()
	_attach_bones()
	_bind_clips()
	# Joints come first: as a joint starts, it removes any collision exception between its bodies.
	for node: Node in _level.joints.values() + _level.extra_nodes:
		_root.add_child(node, true)
	for id in _level.joints:
		var joint := _level.joints[id]
		joint.node_a = joint.get_path_to(_level.joined[id][0])
		joint.node_b = joint.get_path_to(_level.joined[id][1])
	for node in _root.find_children("*", "", true, false):
		node.owner = _root
	var parts := bodies + markers
	parts.append_array(_level.joints.values())
	return parts


func _fit_shapes() -> void:
	var capsules: Dictionary[Vector2, CapsuleShape3D] = {}
	for index: int in _tagged["collider"]:
		var node := _state.get_scene_node(index) as CollisionShape3D
		var size: Vector2 = _level.capsules.get(_tagged["collider"][index], Vector2.ZERO)
		if node and size != Vector2.ZERO:
			if size not in capsules:
				capsules[size] = CapsuleShape3D.new()
				capsules[size].radius = size.x
				capsules[size].height = maxf(size.y, 2.0 * size.x)
			node.shape = capsules[size]
		elif node and node.shape is ConcavePolygonShape3D:
			# In Velora a triangle is solid from both sides.
			(node.shape as ConcavePolygonShape3D).backface_collision = true


func _replace(old: Node3D, new: Node3D) -> void:
	var own_children := new.get_children()
	for child in own_children:
		new.remove_child(child)
	new.name = old.name
	new.transform = old.transform
	new.visible = old.visible
	for key in old.get_meta_list():
		new.set_meta(key, old.get_meta(key))
	old.replace_by(new)
	old.free()
	# These come last, so that the user's objects keep their names.
	for child in own_children:
		new.add_child(child, true)


func _attach_wheels() -> void:
	for index: int in _tagged["wheel"]:
		var wheel: VehicleWheel3D = _level.wheels.get(_tagged["wheel"][index])
		if wheel:
			Models.attach_to_wheel(_state.get_scene_node(index), wheel)


func _bind_clips() -> void:
	if _level.clips == null:
		return
	var nodes := _state.get_nodes()
	for each in _state.get_skeletons():
		if _level.clips.animator.get_parent().is_ancestor_of(each.get_godot_skeleton()):
			var renamed: Dictionary[String, String] = {}
			for index in each.joints:
				renamed[nodes[index].original_name] = nodes[index].resource_name
			_level.clips.bind(each.get_godot_skeleton(), renamed)
			return


func _attach_bones() -> void:
	var nodes := _state.get_nodes()
	var ragdolls: Dictionary[int, VeloraRagdoll] = {}
	for index: int in _tagged["carrier"]:
		var body: Node3D = _level.bodies.get(_tagged["carrier"][index])
		var number := nodes[index].skeleton
		if body == null or number < 0:
			continue
		var skeleton := _state.get_skeletons()[number].get_godot_skeleton()
		if number not in ragdolls:
			ragdolls[number] = VeloraRagdoll.new()
			ragdolls[number].name = "Ragdoll"
			skeleton.add_child(ragdolls[number], true)
		Models.attach_bone(ragdolls[number], skeleton, nodes[index].resource_name, body)
