@tool
extends EditorPlugin
## Registers the import of Velora's .glb files.

const GltfExtension := preload("importing/gltf_extension.gd")
const NameGuard := preload("importing/name_guard.gd")
const StaleImports := preload("importing/stale_imports.gd")

var _extension := GltfExtension.new()
var _name_guard := NameGuard.new()
var _stale_imports: StaleImports


func _enter_tree() -> void:
	_stale_imports = StaleImports.new(get_plugin_version())
	add_child(_stale_imports)
	_extension.level_imported.connect(_on_level_imported)
	GLTFDocument.register_gltf_document_extension(_extension)
	add_scene_post_import_plugin(_name_guard)


func _exit_tree() -> void:
	remove_scene_post_import_plugin(_name_guard)
	GLTFDocument.unregister_gltf_document_extension(_extension)
	_extension.level_imported.disconnect(_on_level_imported)
	_stale_imports.queue_free()


func _on_level_imported(path: String, parts: Array[Node3D]) -> void:
	NameGuard.hide_names(parts)
	_stale_imports.note_imported.call_deferred(path)
