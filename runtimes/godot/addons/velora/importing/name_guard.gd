@tool
extends EditorScenePostImportPlugin
## Keeps Godot from reading the names of a level's parts and their models as import hints.
##
## It would turn a body named "Front_wheel" into a VehicleWheel3D with no shapes. So such nodes
## have other names while the hints are applied, which is just before [method _pre_process].

const _META := &"velora_name"


static func hide_names(parts: Array[Node3D]) -> void:
	var hint := RegEx.create_from_string("[-_$]")
	for part in parts:
		var nodes: Array[Node] = [part]
		if part is CollisionObject3D:
			nodes.append_array(part.find_children("*", "", true, false))
		for node in nodes:
			if hint.search(node.name):
				node.set_meta(_META, node.name)
				node.name = "Velora %d" % absi(node.get_instance_id())


func _pre_process(scene: Node) -> void:
	for node in scene.find_children("*", "", true, false):
		if node.has_meta(_META):
			node.name = node.get_meta(_META)
			node.remove_meta(_META)
