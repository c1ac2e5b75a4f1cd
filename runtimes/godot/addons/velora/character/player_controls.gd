class_name VeloraPlayerControls
extends Node
## Steers its parent, a [VeloraCharacter], and the camera by the keyboard and the mouse.

const InputActions := preload("input_actions.gd")

# The time constant with which the character turns to where it is going, in third person.
const _TURN_SECONDS := 0.08
const _ZOOM_STEP := 1.15

@export var camera: VeloraCamera
@export var hands: VeloraHands
## In radians for each pixel.
@export var mouse_sensitivity := 0.0025
## Whether it takes the mouse at the start and on a click. Esc frees it.
@export var captures_mouse := true

@onready var _character: VeloraCharacter = get_parent()


func _ready() -> void:
	process_physics_priority = -1  # before the character moves
	InputActions.add_missing()
	if captures_mouse:
		Input.mouse_mode = Input.MOUSE_MODE_CAPTURED


func _unhandled_input(event: InputEvent) -> void:
	if event is InputEventMouseMotion and Input.mouse_mode == Input.MOUSE_MODE_CAPTURED:
		_look(-(event as InputEventMouseMotion).screen_relative * mouse_sensitivity)
	elif event is InputEventPanGesture:
		_zoom((event as InputEventPanGesture).delta.y / 4.0)
	elif event is InputEventMouseButton and event.is_pressed():
		_click((event as InputEventMouseButton).button_index)
	elif event.is_action_pressed(&"ui_cancel") and captures_mouse:
		Input.mouse_mode = Input.MOUSE_MODE_VISIBLE


func _physics_process(delta: float) -> void:
	var yaw := camera.yaw if is_instance_valid(camera) else _character.global_rotation.y
	_character.intent = InputActions.movement().rotated(-yaw)
	_character.is_sprinting = Input.is_action_pressed(&"velora_sprint")
	_character.wants_to_crouch = Input.is_action_pressed(&"velora_crouch")
	if Input.is_action_just_pressed(&"velora_jump"):
		_character.jump()
	if is_instance_valid(camera):
		if Input.is_action_just_pressed(&"velora_view"):
			camera.is_third_person = not camera.is_third_person
		_turn(delta)
	if is_instance_valid(hands):
		_use_hands(yaw)
	if Input.is_action_just_pressed(&"velora_respawn"):
		_character.respawn()


func _use_hands(yaw: float) -> void:
	hands.yaw = yaw
	hands.pitch = camera.pitch if is_instance_valid(camera) else 0.0
	if Input.is_action_just_pressed(&"velora_throw"):
		hands.throw()
	elif Input.is_action_just_pressed(&"velora_pick_up"):
		if is_instance_valid(hands.held):
			hands.drop()
		else:
			hands.pick_up()


func _turn(delta: float) -> void:
	var heading := _character.global_rotation.y
	if not camera.is_third_person:
		heading = camera.yaw
	elif _character.intent != Vector2.ZERO or _is_carrying():
		var goal := (
			camera.yaw if _is_carrying() else atan2(-_character.intent.x, -_character.intent.y)
		)
		heading = lerp_angle(heading, goal, 1.0 - exp(-delta / _TURN_SECONDS))
	_character.global_basis = Basis(Vector3.UP, heading)


func _is_carrying() -> bool:
	return is_instance_valid(hands) and is_instance_valid(hands.held)


func _click(button: MouseButton) -> void:
	if button in [MOUSE_BUTTON_WHEEL_UP, MOUSE_BUTTON_WHEEL_DOWN]:
		_zoom(1.0 if button == MOUSE_BUTTON_WHEEL_DOWN else -1.0)
	elif captures_mouse:
		Input.mouse_mode = Input.MOUSE_MODE_CAPTURED


func _look(by: Vector2) -> void:
	if is_instance_valid(camera):
		camera.yaw += by.x
		camera.pitch += by.y


func _zoom(steps: float) -> void:
	if is_instance_valid(camera) and camera.is_third_person:
		var wanted := camera.distance * pow(_ZOOM_STEP, steps)
		camera.distance = clampf(wanted, _character.radius, 50.0 * _character.height)
