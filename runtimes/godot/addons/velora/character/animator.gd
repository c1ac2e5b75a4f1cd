class_name VeloraAnimator
extends AnimationPlayer
## Plays the clips idle, walk, run, jump and fall by what its parent, a [VeloraCharacter], does.

const _FADE_SECONDS := 0.15
# A shorter drop, as down a stair, does not interrupt the walk.
const _FALL_SECONDS := 0.15
# Below this share of its walking speed it stands idle.
const _IDLE_SHARE := 0.05
const _MAX_RATE := 2.5

## The clips. They are added at the start, as the importer takes all paths to be from the root.
@export var library: AnimationLibrary
## The clip for each state. One clip may stand in for another.
@export var clips: Dictionary[StringName, StringName] = {}
## For clips that had root motion, the speed at which their feet do not slide.
@export var clip_speeds: Dictionary[StringName, float] = {}

var state := &"idle"

var _air_seconds := 0.0

@onready var _character: VeloraCharacter = get_parent()


func _ready() -> void:
	if library and not has_animation_library(&""):
		add_animation_library(&"", library)


func _physics_process(delta: float) -> void:
	var speed := Vector2(_character.velocity.x, _character.velocity.z).length()
	var before := state
	_air_seconds = 0.0 if _character.is_on_floor() else _air_seconds + delta
	state = _next_state(speed)
	var clip: StringName = clips.get(state, state)
	if has_animation(clip) and (state != before or not assigned_animation):
		play(clip, _FADE_SECONDS)
	speed_scale = 1.0
	if clip in [&"walk", &"run"]:
		var tuned := (
			_character.sprint_speed if clip == state and clip == &"run" else _character.speed
		)
		speed_scale = minf(speed / maxf(clip_speeds.get(clip, tuned), 1e-3), _MAX_RATE)


func _next_state(speed: float) -> StringName:
	if not _character.is_on_floor():
		if _character.velocity.y > 0.0:
			return &"jump"
		return &"fall" if state == &"jump" or _air_seconds > _FALL_SECONDS else state
	if speed <= _IDLE_SHARE * _character.speed:
		return &"idle"
	var halfway := (_character.speed + _character.sprint_speed) / 2.0
	return &"run" if speed > maxf(halfway, _character.speed + 1e-3) else &"walk"
