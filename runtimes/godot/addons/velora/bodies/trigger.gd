class_name VeloraTrigger
extends Area3D
## A trigger that does something when a character enters it.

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
## The velocity that it gives a visitor, in its own axes. Zero is none.
@export var launch_velocity := Vector3.ZERO
## Whether it fires once and vanishes.
@export var is_collectible := false
## It does nothing until this other trigger has fired.
@export var requires: VeloraTrigger
## Whether dynamic bodies fire it too.
@export var reacts_to_bodies := false

var has_fired := false

var _visitors: Array[Node3D] = []


func _physics_process(_delta: float) -> void:
	if is_instance_valid(requires) and not requires.has_fired:
		return
	var before := _visitors
	_visitors = get_overlapping_bodies().filter(_is_visitor)
	if target and playback == Playback.HOLD and _visitors.is_empty() and not before.is_empty():
		target.play(-1)
	for visitor in _visitors:
		if visitor not in before and not (is_collectible and has_fired):
			_fire(visitor, before.is_empty() and visitor == _visitors[0])


func _is_visitor(body: Node3D) -> bool:
	return body is CharacterBody3D or (reacts_to_bodies and VeloraPhysics.is_dynamic(body))


func _fire(visitor: PhysicsBody3D, is_first: bool) -> void:
	has_fired = true
	if target and is_first:
		var is_back := playback == Playback.TOGGLE and target.direction > 0
		target.play(-1 if is_back or playback == Playback.REVERSE else 1)
	var character := visitor as VeloraCharacter
	if character and is_checkpoint:
		character.respawn_position = _floor_below(character)
	if character and respawns:
		character.respawn()
	if launch_velocity != Vector3.ZERO:
		if character:
			character.launch(global_basis * launch_velocity)
		else:
			var property := &"linear_velocity" if visitor is RigidBody3D else &"velocity"
			visitor.set(property, global_basis * launch_velocity)
	fired.emit(visitor)
	if is_collectible:
		hide()
		set_physics_process(false)
		set_deferred(&"monitoring", false)


func _floor_below(character: VeloraCharacter) -> Vector3:
	var center := Vector3.ZERO
	var shapes := find_children("*", "CollisionShape3D", false, false)
	for node: CollisionShape3D in shapes:
		center += (
			node.to_global(node.shape.get_debug_mesh().get_aabb().get_center()) / shapes.size()
		)
	var ray := PhysicsRayQueryParameters3D.create(
		center, center + Vector3.DOWN * 1000.0, character.collision_mask, [character.get_rid()]
	)
	return get_world_3d().direct_space_state.intersect_ray(ray).get("position", center)
