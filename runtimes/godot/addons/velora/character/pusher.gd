extends RefCounted
## A character's forces on rigid bodies: a push on those ahead, and its weight on its ground.

const Ground := preload("ground.gd")

const _LEVEL := Vector3(1.0, 0.0, 1.0)
# It weighs on loose ground with at most this many times that ground's mass.
const _MAX_MASS_RATIO := 20.0
# A body yields if, at its present acceleration, it reaches this share of the character's speed
# within this many seconds.
const _YIELD_SHARE := 0.25
const _YIELD_SECONDS := 0.5

var _character: VeloraCharacter
# The speed of each body before it was pushed, in the last tick and in this one.
var _last_speeds: Dictionary[RID, float] = {}
var _speeds: Dictionary[RID, float] = {}
var _pressed: RigidBody3D
# The speed at which its weight is sinking, with loose ground.
var _sink_speed := 0.0


func _init(character: VeloraCharacter) -> void:
	_character = character


func begin_tick() -> void:
	_last_speeds = _speeds
	_speeds = {}
	if is_instance_valid(_pressed):
		_pressed.remove_collision_exception_with(_character)
	else:
		_sink_speed = 0.0
	_pressed = null


## Accelerates a body to the character's velocity, within its strength. Returns whether it yields.
func push(
	collider: Object, contact: Vector3, normal: Vector3, velocity: Vector3, delta: float
) -> bool:
	if not VeloraPhysics.is_dynamic(collider) or collider == _character.get_ground():
		return false
	var body: RigidBody3D = collider
	var rid := body.get_rid()
	var direction := -(normal * _LEVEL).normalized()
	var wanted := velocity.dot(direction)
	if rid not in _speeds:
		# It pushes as near the centre of mass as it reaches, so that a crate slides and does not tip.
		var feet := _character.global_position.y
		var center := body.global_position + VeloraPhysics.state_of(body).center_of_mass
		var height := clampf(center.y, feet, feet + _character.current_height)
		var point := Vector3(contact.x, height, contact.z)
		_speeds[rid] = VeloraPhysics.velocity_at(body, point).dot(direction)
		var needed := wanted - maxf(_speeds[rid], 0.0)
		var impulse := needed / VeloraPhysics.inverse_mass_at(body, point, direction)
		impulse = clampf(impulse, 0.0, _character.push_strength * delta)
		body.apply_impulse(direction * impulse, point - body.global_position)
	if rid not in _last_speeds:
		return true
	var gain := maxf(_speeds[rid] - _last_speeds[rid], 0.0) * _YIELD_SECONDS / delta
	return (
		_speeds[rid] + gain >= _YIELD_SHARE * (wanted - _character.ground_velocity.dot(direction))
	)


## Applies its weight as an inelastic impact, so that a falling plank falls only at g.
func press(ground: Ground, delta: float) -> void:
	if not VeloraPhysics.is_dynamic(ground.body):
		return
	_pressed = ground.body
	# To the solver a character has infinite mass, and would hold down ground that tries to rise.
	_pressed.add_collision_exception_with(_character)
	var mass := minf(_character.mass, _MAX_MASS_RATIO * _pressed.mass)
	var ground_speed := -VeloraPhysics.velocity_at(_pressed, ground.point).y
	_sink_speed = maxf(_sink_speed + _character.gravity * delta, ground_speed)
	var inverse_mass := VeloraPhysics.inverse_mass_at(_pressed, ground.point, Vector3.UP)
	var impulse := (_sink_speed - ground_speed) / (1.0 / mass + inverse_mass)
	_sink_speed -= impulse / mass
	_pressed.apply_impulse(Vector3.DOWN * impulse, ground.point - _pressed.global_position)
