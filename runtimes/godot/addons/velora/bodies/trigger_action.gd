class_name VeloraTriggerAction
extends Node
## What its parent, an [Area3D], does when a character enters it.

signal fired(visitor: PhysicsBody3D)

## How it plays its target. Hold is forward while it is occupied, and back when it is empty.
enum Playback { FORWARD, REVERSE, TOGGLE, HOLD }

## The keyframes of the door or the lift that it plays.
@export var target: VeloraKeyframes
@export var playback := Playback.FORWARD
## Whether a character respawns here from then on.
@export var is_checkpoint := false
## Whether it sends a character back to its start or its checkpoint.
@export var respawns := false
## The velocity that it gives a visitor, in the area's axes. Zero is none.
@export var launch_velocity := Vector3.ZERO
## Whether the area vanishes when it fires.
@export var is_collectible := false
## It does nothing until an action of this other area has fired.
@export var requires: Area3D
## Whether dynamic bodies fire it too.
@export var reacts_to_bodies := false

## How many times it has fired.
var count := 0

var _visitors: Array[Node3D] = []

@onready var _area: Area3D = get_parent()


func _physics_process(_delta: float) -> void:
	var before := _visitors
	_visitors = []
	if _area.monitoring and _is_unlocked():
		_visitors = _area.get_overlapping_bodies().filter(_is_visitor)
	if is_instance_valid(target) and _visitors.is_empty() != before.is_empty():
		_play_target()
	for visitor in _visitors:
		if visitor not in before:
			_act_on(visitor)
	if before.is_empty() and not _visitors.is_empty():
		count += 1
		fired.emit(_visitors[0])
		if is_collectible:
			_area.hide()
			_area.set_deferred(&"monitoring", false)
			set_physics_process(false)


func _is_unlocked() -> bool:
	if not is_instance_valid(requires):
		return true
	for other in requires.get_children():
		if other is VeloraTriggerAction and (other as VeloraTriggerAction).count > 0:
			return true
	return false


func _is_visitor(body: Node3D) -> bool:
	return body is CharacterBody3D or (reacts_to_bodies and VeloraPhysics.is_dynamic(body))


func _play_target() -> void:
	if playback == Playback.HOLD:
		target.holders += -1 if _visitors.is_empty() else 1
		target.play(1 if target.holders > 0 else -1)
	elif not _visitors.is_empty():
		if playback == Playback.FORWARD:
			target.rewind_round_trip()
		var is_back := playback == Playback.TOGGLE and target.direction > 0
		target.play(-1 if is_back or playback == Playback.REVERSE else 1)


func _act_on(visitor: Node3D) -> void:
	var character := visitor as VeloraCharacter
	if character and is_checkpoint:
		character.checkpoint = _floor_below(character)
	if character and respawns:
		character.respawn()
	if launch_velocity != Vector3.ZERO and character:
		character.launch(_area.global_basis * launch_velocity)
	elif launch_velocity != Vector3.ZERO:
		var property := &"linear_velocity" if visitor is RigidBody3D else &"velocity"
		visitor.set(property, _area.global_basis * launch_velocity)


## The floor under the area's middle, or else where the character's feet are now.
func _floor_below(character: VeloraCharacter) -> Vector3:
	var node: CollisionShape3D = _area.find_children("*", "CollisionShape3D", false, false)[0]
	var bounds := node.global_transform * node.shape.get_debug_mesh().get_aabb()
	var start := bounds.get_center()
	start.y = character.global_position.y + character.current_height / 2.0
	var end := Vector3(start.x, bounds.position.y - character.height, start.z)
	var ray := PhysicsRayQueryParameters3D.create(
		start, end, character.collision_mask, [character.get_rid()]
	)
	var hit := _area.get_world_3d().direct_space_state.intersect_ray(ray)
	if hit and hit.normal.y >= cos(character.floor_max_angle):
		return hit.position
	return character.global_position
