@tool
extends RefCounted
## Makes the player's animations from the poses that Blender has sampled.

const Record := preload("record.gd")

const _STATES: Array[String] = ["idle", "walk", "run", "jump", "fall"]
# For each frame and bone there is a position, a quaternion and a scale.
const _STRIDE := 10

var animator := VeloraAnimator.new()

var _bones: Array[String] = []
var _samples: Dictionary[String, PackedFloat32Array] = {}
var _seconds: Dictionary[String, float] = {}


func _init(record: Record) -> void:
	animator.name = "Animator"
	var names := record.list("bones")
	for index in names.size():
		_bones.append(names.text(index))
	for state in _STATES:
		animator.clips[state] = StringName(record.child("states").text(state, "idle"))
		if record.child("clips").has(state):
			_read(state, record.child("clips").child(state))


## [param renamed] gives the name that Godot has given to each of Blender's bones.
func bind(skeleton: Skeleton3D, renamed: Dictionary[String, String]) -> void:
	var library := AnimationLibrary.new()
	var path := str(animator.get_parent().get_path_to(skeleton))
	for state in _samples:
		var clip := Animation.new()
		clip.length = _seconds[state]
		clip.loop_mode = Animation.LOOP_NONE if state == "jump" else Animation.LOOP_LINEAR
		for index in _bones.size():
			var bone: String = renamed.get(_bones[index], _bones[index])
			if skeleton.find_bone(bone) >= 0:
				_add_tracks(clip, "%s:%s" % [path, bone], _samples[state], index)
		clip.optimize()
		library.add_animation(state, clip)
	animator.library = library


func _read(state: String, clip: Record) -> void:
	var bytes := Marshalls.base64_to_raw(clip.text("samples"))
	var frame_size := 4 * _STRIDE * maxi(_bones.size(), 1)
	if bytes.size() < 2 * frame_size or bytes.size() % frame_size != 0:
		clip.fail("samples", "must hold a pose for each bone and frame")
		return
	_samples[state] = bytes.to_float32_array()
	_seconds[state] = clip.positive("seconds")
	if clip.length("speed", 0.0) > 0.0:
		animator.clip_speeds[state] = clip.length("speed")


func _add_tracks(clip: Animation, path: NodePath, samples: PackedFloat32Array, bone: int) -> void:
	var first := clip.get_track_count()
	for type: Animation.TrackType in [
		Animation.TYPE_POSITION_3D, Animation.TYPE_ROTATION_3D, Animation.TYPE_SCALE_3D
	]:
		clip.track_set_path(clip.add_track(type), path)
	var starts := range(bone * _STRIDE, samples.size(), _STRIDE * _bones.size())
	for frame in starts.size():
		var time := clip.length * frame / (starts.size() - 1)
		var pose := samples.slice(starts[frame], starts[frame] + _STRIDE)
		var turn := Quaternion(pose[3], pose[4], pose[5], pose[6]).normalized()
		clip.position_track_insert_key(first, time, Vector3(pose[0], pose[1], pose[2]))
		clip.rotation_track_insert_key(first + 1, time, turn)
		clip.scale_track_insert_key(first + 2, time, Vector3(pose[7], pose[8], pose[9]))
