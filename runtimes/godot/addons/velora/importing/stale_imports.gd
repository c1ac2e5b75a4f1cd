@tool
extends Node
## Imports Velora's .glb files again if they were imported without this version of the plugin.

const GltfExtension := preload("gltf_extension.gd")
const _SECTION := "files"

var _version: String
var _stamps := ConfigFile.new()
var _stamps_path: String
var _is_busy := false


func _init(version := "") -> void:
	_version = version


func _ready() -> void:
	var folder := EditorInterface.get_editor_paths().get_project_settings_dir()
	_stamps_path = folder.path_join("velora_imports.cfg")
	_stamps.load(_stamps_path)
	var files := EditorInterface.get_resource_filesystem()
	files.filesystem_changed.connect(_check, CONNECT_DEFERRED)
	files.resources_reimporting.connect(_set_busy.bind(true).unbind(1))
	files.resources_reimported.connect(_set_busy.bind(false).unbind(1))


## Runs until a check has been made, as the plugin may be enabled while nothing else changes.
func _process(_delta: float) -> void:
	_check()


func note_imported(path: String) -> void:
	_stamps.set_value(_SECTION, path.md5_text(), _stamp_of(path))
	_stamps.save(_stamps_path)


func _check() -> void:
	var files := EditorInterface.get_resource_filesystem()
	var must_wait := _is_busy or files.is_scanning()
	set_process(must_wait)
	if must_wait:
		return
	var stale := PackedStringArray()
	for path in _scenes_in(files.get_filesystem()):
		if _stamps.get_value(_SECTION, path.md5_text(), "") != _stamp_of(path):
			note_imported(path)
			if _has_level(path):
				stale.append(path)
	if not stale.is_empty():
		_is_busy = true
		files.reimport_files(stale)
		_is_busy = false


func _set_busy(is_busy: bool) -> void:
	_is_busy = is_busy


func _stamp_of(path: String) -> String:
	return "%s %d" % [_version, FileAccess.get_modified_time(path)]


static func _scenes_in(folder: EditorFileSystemDirectory) -> PackedStringArray:
	var paths := PackedStringArray()
	for index in folder.get_file_count():
		var path := folder.get_file_path(index)
		if path.get_extension().to_lower() == "glb" and FileAccess.file_exists(path + ".import"):
			paths.append(path)
	for index in folder.get_subdir_count():
		paths.append_array(_scenes_in(folder.get_subdir(index)))
	return paths


static func _has_level(path: String) -> bool:
	var file := FileAccess.open(path, FileAccess.READ)
	if file == null or file.get_length() < 20:
		return false
	# The length of the JSON chunk follows the file's header, and the text follows the chunk's type.
	file.seek(12)
	var length := mini(file.get_32(), file.get_length())
	file.seek(20)
	return GltfExtension.NAME in file.get_buffer(length).get_string_from_ascii()
