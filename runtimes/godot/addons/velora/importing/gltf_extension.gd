@tool
extends GLTFDocumentExtension
## Reads the extension VELORA_world, and rebuilds the physics of the imported scene from it.

## Sent for each file that has the extension. [param parts] are its bodies, joints and markers.
signal level_imported(path: String, parts: Array[Node3D])

const Assembly := preload("assembly.gd")
const Level := preload("level.gd")
const Record := preload("record.gd")

const NAME := "VELORA_world"


func _get_supported_extensions() -> PackedStringArray:
	return [NAME]


func _import_preflight(_state: GLTFState, extensions: PackedStringArray) -> Error:
	return OK if NAME in extensions else ERR_SKIP


func _import_post(state: GLTFState, root: Node) -> Error:
	var path := state.base_path.path_join(state.filename + ".glb")
	var file := Record.new(state.json)
	# The new nodes are all made before the scene is touched, so a fault leaves it as it was.
	var level := Level.new(file.child("extensions").child(NAME))
	var assembly := Assembly.new(level, state, root)
	assembly.find_nodes(file.children("nodes"), NAME)
	var parts: Array[Node3D] = []
	if file.faults.is_empty():
		level.build()
	if file.faults.is_empty():
		parts = assembly.run()
	else:
		level.discard()
		var message := "Velora: %s has only its models and plain bodies, because %s. %s"
		push_error(message % [path, file.faults[0], "Export it from Blender again."])
	level_imported.emit(path, parts)
	return OK
