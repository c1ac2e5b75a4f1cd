class_name VeloraCamera
extends Camera3D
## The first- and third-person camera of its parent, a [VeloraCharacter].

const DefaultLighting := preload("default_lighting.gd")

const _MAX_PITCH := deg_to_rad(89.0)
const _THIRD_PERSON_PITCH := deg_to_rad(-15.0)
# The time constants with which the eye follows a step or a crouch, and the camera moves back out.
const _EYE_SECONDS := 0.07
const _BOOM_SECONDS := 0.25
# The camera's clearance from walls, in radii of the capsule.
const _CLEARANCE := 0.45

@export var is_third_person := false:
	set(value):
		is_third_person = value
		if is_node_ready():
			_show_model()
## How far it is behind the eye in third person, where no wall is between.
@export var distance := 4.0
## Whether it adds a sun and a sky to a game that has no light and no environment.
@export var adds_lighting := true

## In radians. A yaw of 0 faces -z, and it grows to the left.
var yaw := 0.0
var pitch := 0.0:
	set(value):
		pitch = clampf(value, -_MAX_PITCH, _MAX_PITCH)

var _boom := 0.0
var _eye_lag := 0.0
var _last_eye_height := NAN
var _was_grounded := false
var _carried_yaw := 0.0
var _sweep := PhysicsShapeQueryParameters3D.new()
var _shadow_settings: Dictionary[GeometryInstance3D, int] = {}

@onready var _character: VeloraCharacter = get_parent()


func _ready() -> void:
	top_level = true
	physics_interpolation_mode = PHYSICS_INTERPOLATION_MODE_OFF
	_sweep.shape = SphereShape3D.new()
	_sweep.exclude = [_character.get_rid()]
	_character.respawned.connect(_reset)
	for model: GeometryInstance3D in _character.find_children(
		"*", "GeometryInstance3D", true, false
	):
		_shadow_settings[model] = model.cast_shadow
	_reset()
	_show_model()
	make_current()
	if adds_lighting:
		DefaultLighting.add_if_unlit.call_deferred(self)


func _physics_process(delta: float) -> void:
	yaw += _character.carried_yaw - _carried_yaw
	_carried_yaw = _character.carried_yaw
	_smooth_eye(delta)
	var wanted := distance if is_third_person else 0.0
	_boom = minf(lerpf(wanted, _boom, exp(-delta / _BOOM_SECONDS)), wanted)
	var eye := _character.global_position + Vector3.UP * (_character.get_eye_height() + _eye_lag)
	_boom *= _free_share(eye, _axes().z * _boom)


func _process(_delta: float) -> void:
	var feet := _character.get_global_transform_interpolated().origin
	var eye := feet + Vector3.UP * (_character.get_eye_height() + _eye_lag)
	global_transform = Transform3D(_axes(), eye + _axes().z * _boom)


func _reset() -> void:
	yaw = _character.global_rotation.y
	pitch = _THIRD_PERSON_PITCH if is_third_person else 0.0
	_boom = distance if is_third_person else 0.0
	_eye_lag = 0.0
	_was_grounded = false


## Smooths steps and crouching. Jumps and platforms are followed exactly, or the view would lag.
func _smooth_eye(delta: float) -> void:
	var eye := _character.global_position + Vector3.UP * _character.get_eye_height()
	var is_grounded := _character.is_on_floor()
	if is_grounded and _was_grounded:
		_eye_lag -= eye.y - _last_eye_height - _character.ground_velocity.y * delta
	var most := _character.height / 2.0
	_eye_lag = clampf(_eye_lag * exp(-delta / _EYE_SECONDS), -most, most)
	if _eye_lag > 1e-3:
		_eye_lag *= _free_share(eye, Vector3.UP * _eye_lag)
	_last_eye_height = eye.y
	_was_grounded = is_grounded


func _free_share(start: Vector3, motion: Vector3) -> float:
	if motion.is_zero_approx():
		return 1.0
	(_sweep.shape as SphereShape3D).radius = _CLEARANCE * _character.radius
	_sweep.collision_mask = _character.collision_mask
	_sweep.transform.origin = start
	_sweep.motion = motion
	return get_world_3d().direct_space_state.cast_motion(_sweep)[0]


func _axes() -> Basis:
	return Basis.from_euler(Vector3(pitch, yaw, 0.0))


## In first person the model only casts its shadow.
func _show_model() -> void:
	var hidden := GeometryInstance3D.SHADOW_CASTING_SETTING_SHADOWS_ONLY
	for model: Variant in _shadow_settings:
		if is_instance_valid(model):
			model.cast_shadow = _shadow_settings[model] if is_third_person else hidden
