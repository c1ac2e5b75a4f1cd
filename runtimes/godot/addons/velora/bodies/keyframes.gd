class_name VeloraKeyframes
extends Node
## Leads its parent along keyframes in each physics tick: a platform, a door or a moving trigger.

## Sent when [method play] has reached the first or the last key.
signal finished

## In seconds, in rising order.
@export var times := PackedFloat64Array()
## In the space of the parent's parent.
@export var positions := PackedVector3Array()
@export var rotations: Array[Quaternion] = []
@export var loop := false
## Whether it waits at its first key for [method play].
@export var is_paused := false
## A move faster than this is a jump, which carries and pushes nothing. In m/s.
@export var teleport_speed := INF

## Where it is among its keys, in seconds.
var time := 0.0
## The direction of the last [method play]: 1 or -1, and 0 before the first.
var direction := 0
## How many triggers are holding it.
var holders := 0

var _is_playing := false

@onready var _body: Node3D = get_parent()


func _ready() -> void:
	if is_paused and not times.is_empty():
		time = times[0]


func _physics_process(delta: float) -> void:
	if times.is_empty() or (is_paused and not _is_playing):
		return
	var before := pose_at(time)
	var has_jumped := _advance(delta)
	var pose := pose_at(time)
	if pose == before and not has_jumped:
		return
	has_jumped = has_jumped or pose.origin.distance_to(before.origin) > teleport_speed * delta
	if has_jumped and _body is PhysicsBody3D:
		var space := _body.get_parent_node_3d()
		VeloraPhysics.teleport(_body, space.global_transform * pose if space else pose)
		_body.reset_physics_interpolation()
	else:
		_body.transform = pose


## Plays a paused body to its last key, or with a [param way] of -1 to its first.
func play(way := 1) -> void:
	direction = way
	_is_playing = true


## Goes back to the first key, if it is at the last and that has the same pose.
func rewind_round_trip() -> void:
	if not times.is_empty() and time >= times[-1] and _is_closed():
		time = times[0]


func pose_at(seconds: float) -> Transform3D:
	var next := times.bsearch(seconds, false)
	if next == 0 or next == times.size():
		var key := maxi(next - 1, 0)
		return Transform3D(Basis(rotations[key]), positions[key])
	var share := inverse_lerp(times[next - 1], times[next], seconds)
	var turn := rotations[next - 1].slerp(rotations[next], share)
	return Transform3D(Basis(turn), positions[next - 1].lerp(positions[next], share))


## Returns whether a loop has jumped back to its start.
func _advance(delta: float) -> bool:
	if is_paused:
		time = clampf(time + direction * delta, times[0], times[-1])
		if time == (times[-1] if direction > 0 else times[0]):
			_is_playing = false
			finished.emit()
		return false
	time += delta
	if loop and time > times[-1] and times[-1] > times[0]:
		time = times[0] + fposmod(time - times[0], times[-1] - times[0])
		return not _is_closed()
	return false


func _is_closed() -> bool:
	var is_same_turn := absf(rotations[0].dot(rotations[-1])) > 1.0 - 1e-6
	return is_same_turn and positions[0].is_equal_approx(positions[-1])
