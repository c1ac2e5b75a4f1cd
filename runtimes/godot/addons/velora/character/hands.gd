class_name VeloraHands
extends Node
## Lets its parent, a [VeloraCharacter], pick up, carry and throw rigid bodies.
##
## A held body stays dynamic, so it collides on the way. One with a joint, such as a door, is pulled
## by the point at which it was taken.

## The metadata that marks a body as held by a joint.
const JOINTED := &"velora_is_jointed"

# A body can be picked up if it is within 45 degrees to either side of the view.
const _AHEAD_COSINE := 0.7
const _MAX_CANDIDATES := 64
# A body is carried this many of the character's radii from the eye, plus its own radius,
const _HOLD_DISTANCE := 1.75
# and lower by this share of that distance. It follows the view's pitch only this far, in radians.
const _HOLD_DROP := 0.45
const _MAX_PITCH := 0.6
# In 1/s: the rate at which it approaches its place.
const _HOLD_RATE := 20.0
# It is accelerated by at most this many m/s², and with at most twice the character's strength.
const _MAX_ACCELERATION := 90.0

## How far from its eye it picks things up.
@export var reach := 2.5
@export var throw_speed := 8.0

## Where it looks, in radians.
var yaw := 0.0
var pitch := 0.0
var held: RigidBody3D

# The point that is held and the rotation to keep, and where to hold that point, from the eye.
var _grip: Transform3D
var _offset: Vector3
var _size := 0.0

@onready var _character: VeloraCharacter = get_parent()


func _ready() -> void:
	_character.respawned.connect(drop)


func _physics_process(delta: float) -> void:
	if not is_instance_valid(held):
		return
	var point := held.to_global(_grip.origin)
	if (
		not _can_hold(held)
		or point.distance_to(_eye()) > maxf(reach + _size, 1.5 * _offset.length())
	):
		drop()
		return
	var error := _view(_MAX_PITCH) * _offset - point
	var most := minf(_MAX_ACCELERATION, 2.0 * _character.push_strength / held.mass)
	# No faster than it can brake from, or a heavy body would swing about its place.
	var closing := (error * _HOLD_RATE).limit_length(sqrt(most * error.length()))
	var change := _velocity() + closing - VeloraPhysics.velocity_at(held, point)
	if held.has_meta(JOINTED):
		var impulse := change / VeloraPhysics.inverse_mass_at(held, point, change.normalized())
		impulse = impulse.limit_length(_character.push_strength * delta)
		held.apply_impulse(impulse, point - held.global_position)
		return
	change = change.limit_length(most * delta) - held.get_gravity() * delta
	held.apply_central_impulse(change * held.mass)
	var turn := (
		(Basis(Vector3.UP, yaw) * _grip.basis * held.global_basis.inverse())
		. get_rotation_quaternion()
	)
	var spin := turn.get_axis() * wrapf(turn.get_angle(), -PI, PI) * _HOLD_RATE
	held.angular_velocity = held.angular_velocity.move_toward(spin, most * delta / _size)


## Takes the body that it looks at, or else the one in sight that is nearest to that direction.
func pick_up() -> void:
	var look := -_view(PI).basis.z
	var hit := _sight(look)
	var best := 1.0 if hit else -1.0
	for body in _bodies_in_reach():
		var direction := _eye().direction_to(body.to_global(body.center_of_mass))
		var level := direction.slide(Vector3.UP).normalized()
		if direction.dot(look) > best and level.dot(-_view(0.0).basis.z) > _AHEAD_COSINE:
			var seen := _sight(direction)
			if seen.get("collider") == body:
				hit = seen
				best = direction.dot(look)
	if hit:
		_take(hit.collider, hit.position)


func drop() -> void:
	held = null


## Lets go, at the throw speed or at what its strength gives over half its height.
func throw() -> void:
	if is_instance_valid(held) and not held.has_meta(JOINTED):
		var most := sqrt(_character.push_strength * _character.height / held.mass)
		held.linear_velocity = _velocity() - _view(PI).basis.z * minf(throw_speed, most)
	drop()


func _take(body: RigidBody3D, point: Vector3) -> void:
	held = body
	var state := VeloraPhysics.state_of(body)
	# The half diagonal of a box with its inertia. A locked axis has an inverse inertia of 0.
	var moments := 0.0
	for axis in 3:
		moments += 1.0 / state.inverse_inertia[axis] if state.inverse_inertia[axis] > 0.0 else 0.0
	_size = maxf(sqrt(1.5 * moments / body.mass), 0.1 * _character.radius)
	_grip = Transform3D(Basis(Vector3.UP, -yaw) * body.global_basis, state.center_of_mass_local)
	_offset = Vector3(0.0, -_HOLD_DROP, -1.0) * (_HOLD_DISTANCE * _character.radius + _size)
	if body.has_meta(JOINTED):
		_grip.origin = body.to_local(point)
		_offset = point * _view(_MAX_PITCH)


func _can_hold(body: Object) -> bool:
	if not VeloraPhysics.is_dynamic(body) or body == _character.get_ground():
		return false
	var rigid: RigidBody3D = body
	var weight := rigid.mass * rigid.get_gravity().length()
	return rigid.has_meta(JOINTED) or weight <= _character.push_strength


## What a ray from the eye hits first, if that can be held.
func _sight(direction: Vector3) -> Dictionary:
	var ray := PhysicsRayQueryParameters3D.create(
		_eye(), _eye() + direction * reach, _character.collision_mask, [_character.get_rid()]
	)
	var hit := _character.get_world_3d().direct_space_state.intersect_ray(ray)
	return hit if hit and _can_hold(hit.collider) else {}


func _bodies_in_reach() -> Array[RigidBody3D]:
	var sphere := SphereShape3D.new()
	sphere.radius = reach
	var query := PhysicsShapeQueryParameters3D.new()
	query.shape = sphere
	query.transform.origin = _eye()
	var bodies: Array[RigidBody3D] = []
	for hit in _character.get_world_3d().direct_space_state.intersect_shape(query, _MAX_CANDIDATES):
		if _can_hold(hit.collider):
			bodies.append(hit.collider)
	return bodies


func _eye() -> Vector3:
	return _character.global_position + Vector3.UP * _character.get_eye_height()


func _view(steepest: float) -> Transform3D:
	var angles := Vector3(clampf(pitch, -steepest, steepest), yaw, 0.0)
	return Transform3D(Basis.from_euler(angles), _eye())


func _velocity() -> Vector3:
	return _character.velocity + _character.ground_velocity * float(_character.is_on_floor())
