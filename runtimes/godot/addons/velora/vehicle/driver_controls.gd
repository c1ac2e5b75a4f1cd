class_name VeloraDriverControls
extends Node
## Drives its parent, a [VeloraVehicle], by the keyboard.

const InputActions := preload("../character/input_actions.gd")

# Below this speed in m/s it counts as standing.
const _STANDING_SPEED := 0.5
# The seconds that the steering takes from straight to full lock.
const _STEERING_SECONDS := 0.3
# The speed in m/s at which the keys steer by half of the lock.
const _HALF_LOCK_SPEED := 8.0

## It respawns if it falls below this height, in the space of the vehicle's parent.
@export var fall_height := -INF

@onready var _vehicle: VeloraVehicle = get_parent()
@onready var _start := _vehicle.global_transform


func _ready() -> void:
	process_physics_priority = -1
	InputActions.add_missing()


func _physics_process(delta: float) -> void:
	var pedal := Input.get_axis(&"velora_back", &"velora_forward")
	var speed := _vehicle.get_forward_speed()
	var is_standing := absf(speed) < _STANDING_SPEED
	var is_braking := pedal == 0.0 if is_standing else pedal * speed < 0.0
	is_braking = is_braking or Input.is_action_pressed(&"velora_jump")
	_vehicle.throttle = 0.0 if is_braking else pedal
	_vehicle.brake_share = float(is_braking)
	var wanted := Input.get_axis(&"velora_right", &"velora_left")
	wanted /= 1.0 + pow(speed / _HALF_LOCK_SPEED, 2.0)
	_vehicle.steering_share = move_toward(
		_vehicle.steering_share, wanted, delta / _STEERING_SECONDS
	)
	if Input.is_action_just_pressed(&"velora_respawn") or _vehicle.position.y < fall_height:
		_vehicle.global_transform = _start
		_vehicle.linear_velocity = Vector3.ZERO
		_vehicle.angular_velocity = Vector3.ZERO
		_vehicle.reset_physics_interpolation()
