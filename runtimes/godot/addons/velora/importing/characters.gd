@tool
extends RefCounted
## Makes the node of a character, with keys and a camera if it is the player.

const Bodies := preload("bodies.gd")
const Record := preload("record.gd")

const _LENGTHS: Array[String] = [
	"radius",
	"height",
	"crouch_height",
	"speed",
	"sprint_speed",
	"crouch_speed",
	"acceleration",
	"deceleration",
	"jump_speed",
]
const _BODY_LENGTHS: Array[String] = ["step_height", "snap_distance"]
const _NUMBERS: Array[String] = ["air_control", "jump_buffer", "coyote_time"]


static func make(body: Record, tuning: Record, play: Record, is_player: bool) -> VeloraCharacter:
	var character := VeloraCharacter.new()
	character.transform = body.pose()
	for key in _LENGTHS:
		character.set(key, tuning.length(key, character.get(key)))
	for key in _NUMBERS:
		character.set(key, tuning.number(key, character.get(key)))
	for key in _BODY_LENGTHS:
		character.set(key, body.length(key, character.get(key)))
	character.mass = body.child("computed").positive("mass")
	character.push_strength = body.length("push_strength", INF)
	character.gravity = -Bodies.gravity_of(body, Vector3.DOWN * character.gravity).y
	character.floor_max_angle = deg_to_rad(body.number("slope_limit", 50.0))
	character.fall_height = play.length("fall_height", -INF)
	if is_player:
		var camera := VeloraCamera.new()
		camera.name = "Camera"
		camera.is_third_person = play.flag("is_third_person")
		camera.distance = play.length("boom_length", camera.distance)
		camera.near = 0.16 * character.radius
		camera.position.y = character.height - character.radius / 2.0
		set_field_of_view(camera, play)
		character.add_child(camera)
		var hands := VeloraHands.new()
		hands.name = "Hands"
		hands.reach = tuning.length("reach", hands.reach)
		hands.throw_speed = tuning.length("throw_speed", hands.throw_speed)
		character.add_child(hands)
		var controls := VeloraPlayerControls.new()
		controls.name = "Controls"
		controls.camera = camera
		controls.hands = hands
		character.add_child(controls)
	return character


## Velora's angle is across the longer side of the picture, which is taken to be its width.
static func set_field_of_view(camera: Camera3D, play: Record) -> void:
	camera.keep_aspect = Camera3D.KEEP_WIDTH
	camera.fov = clampf(rad_to_deg(play.number("field_of_view", PI / 2.0)), 1.0, 179.0)
