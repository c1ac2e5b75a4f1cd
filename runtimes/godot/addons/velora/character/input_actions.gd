extends RefCounted
## The player's default keys. An action of the same name in the project's input map replaces them.

const _KEYS: Dictionary[StringName, Array] = {
	&"velora_forward": [KEY_W, KEY_UP],
	&"velora_back": [KEY_S, KEY_DOWN],
	&"velora_left": [KEY_A, KEY_LEFT],
	&"velora_right": [KEY_D, KEY_RIGHT],
	&"velora_sprint": [KEY_SHIFT],
	&"velora_jump": [KEY_SPACE],
	&"velora_crouch": [KEY_C],
	&"velora_pick_up": [KEY_E],
	&"velora_view": [KEY_V],
	&"velora_respawn": [KEY_R],
}


static func add_missing() -> void:
	for action in _KEYS:
		if not InputMap.has_action(action):
			InputMap.add_action(action)
			for key: Key in _KEYS[action]:
				var event := InputEventKey.new()
				event.physical_keycode = key
				InputMap.action_add_event(action, event)
	if not InputMap.has_action(&"velora_throw"):
		var click := InputEventMouseButton.new()
		click.button_index = MOUSE_BUTTON_LEFT
		InputMap.add_action(&"velora_throw")
		InputMap.action_add_event(&"velora_throw", click)


## Right is x, and back is y.
static func movement() -> Vector2:
	return Input.get_vector(&"velora_left", &"velora_right", &"velora_forward", &"velora_back")
