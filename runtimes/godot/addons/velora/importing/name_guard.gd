@tool
extends EditorScenePostImportPlugin
## Keeps Godot from reading the names of bodies and their models as import hints.
##
## It would turn a body named "Front_wheel" into a VehicleWheel3D with no shapes. So such nodes
## have other names while the hints are applied, which is just before [method _pre_process].

const _META := &"velora_name"


static func hide_names(bodies: Array[Node3D]) -> void:
	var hint := RegEx.create_from_string("[-_$]")
	for body in bodies:
		for node: Node in [body] + body.find_children("*", "", true, false):
			if hint.search(node.name):
				node.set_meta(_META, node.name)
				node.name = "Velora %d" % absi(node.get_instance_id())


func _pre_process(scene: Node) -> void:
	for node in scene.find_children("*", "", true, false):
		if node.has_meta(_META):
			node.name = node.get_meta(_META)
			node.remove_meta(_META)
