class_name VeloraRelease
extends Node
## Keeps its parent, a [RigidBody3D], frozen until a time and a trigger release it.

signal released

## The earliest release, in seconds from the start.
@export var release_time := 0.0
## If set, the release also waits until the body has been in this trigger.
@export var wait_for: Area3D
## Wait for any other moving body to enter the trigger instead.
@export var waits_for_other := false
## The keys that the body follows until then, if any.
@export var keyframes: VeloraKeyframes
## The body leaves with the mean velocity of its keys over this many seconds.
@export var release_window := 1.0 / 24.0
## Added at the release.
@export var velocity := Vector3.ZERO
@export var angular_velocity := Vector3.ZERO

var _time := 0.0
var _is_cued := false

@onready var _body: RigidBody3D = get_parent()


func _ready() -> void:
	process_physics_priority = -1  # before the keyframes, which must not move it once more
	_body.freeze_mode = RigidBody3D.FREEZE_MODE_KINEMATIC
	_body.freeze = true
	_body.set_meta(&"velora_wait_for", wait_for)


func _physics_process(delta: float) -> void:
	_is_cued = _is_cued or not is_instance_valid(wait_for) or _is_cue_given()
	if _is_cued and _time + delta / 2.0 >= release_time:
		release()
	_time += delta


func release() -> void:
	set_physics_process(false)
	var linear := velocity
	var angular := angular_velocity
	if keyframes:
		keyframes.set_physics_process(false)
		var now := keyframes.pose_at(keyframes.time)
		var before := keyframes.pose_at(keyframes.time - release_window)
		var turn := (now.basis * before.basis.inverse()).get_rotation_quaternion()
		linear += (now * _body.center_of_mass - before * _body.center_of_mass) / release_window
		angular += turn.get_axis() * wrapf(turn.get_angle(), -PI, PI) / release_window
	var space := _body.get_parent_node_3d()
	var axes := space.global_basis if space else Basis.IDENTITY
	_body.freeze = false
	_body.sleeping = false
	_body.linear_velocity = axes * linear
	_body.angular_velocity = axes * angular
	released.emit()


func _is_cue_given() -> bool:
	if not waits_for_other:
		return wait_for.overlaps_body(_body)
	for other in wait_for.get_overlapping_bodies():
		var is_static := other is StaticBody3D and other is not AnimatableBody3D
		var is_waiting: bool = other.get_meta(&"velora_wait_for", other) == wait_for
		if not (is_static or is_waiting):
			return true
	return false
