extends RefCounted
## The level motion that a character gets from the rigid bodies that hit it.

const _LEVEL := Vector3(1.0, 0.0, 1.0)
# How far around itself it looks for bodies that will reach it in this tick, in radii.
const _REACH := 0.75
# A body this near, in radii, is touching it.
const _TOUCH := 0.05
const _MAX_BODIES := 8
# It is braked with at least this coefficient of friction, so that it ends on any ground.
const _MIN_FRICTION := 0.1
# A body that would give it less than this share of its speed is left to bounce off.
const _LIGHT_SHARE := 0.05

var velocity := Vector3.ZERO

var _character: VeloraCharacter
var _query := PhysicsShapeQueryParameters3D.new()


func _init(character: VeloraCharacter) -> void:
	_character = character
	_query.shape = CapsuleShape3D.new()


## Shares the momentum of each body that is about to hit its side, as in an inelastic impact.
func absorb(delta: float) -> void:
	var capsule: CapsuleShape3D = _query.shape
	var reach := _REACH * _character.radius
	if not is_equal_approx(capsule.height, _character.current_height + 2.0 * reach):
		capsule.height = _character.current_height + 2.0 * reach
		capsule.radius = _character.radius + reach
	_query.transform.origin = (
		_character.global_position + Vector3.UP * (capsule.height / 2.0 - reach)
	)
	_query.collision_mask = _character.collision_mask
	var space := _character.get_world_3d().direct_space_state
	for found in space.intersect_shape(_query, _MAX_BODIES):
		var body: Object = found.collider
		if VeloraPhysics.is_dynamic(body) and not body.sleeping and body != _character.get_ground():
			_meet(body, delta)


func brake(friction: float, delta: float) -> void:
	var most := maxf(friction, _MIN_FRICTION) * _character.gravity * delta
	velocity = velocity.move_toward(Vector3.ZERO, most)


func _meet(body: RigidBody3D, delta: float) -> void:
	var own := velocity + _character.ground_velocity
	var closing := (VeloraPhysics.velocity_at(body, _query.transform.origin) - own) * _LEVEL
	# The character stays put and the body comes, which is the same as the reverse.
	var hit := KinematicCollision3D.new()
	var pose := _character.global_transform
	var margin := _TOUCH * _character.radius
	if not _character.test_move(pose, -closing * delta, hit, margin, true, _MAX_BODIES):
		return
	for index in hit.get_collision_count():
		if hit.get_collider(index) == body:
			_share_momentum(body, hit.get_position(index), hit.get_normal(index), own)
			return


func _share_momentum(body: RigidBody3D, point: Vector3, normal: Vector3, own: Vector3) -> void:
	var direction := (normal * _LEVEL).normalized()
	var speed := (VeloraPhysics.velocity_at(body, point) - own).dot(direction)
	var inverse_mass := VeloraPhysics.inverse_mass_at(body, point, direction)
	var impulse := speed / (inverse_mass + 1.0 / _character.mass)
	if speed > 0.0 and impulse / _character.mass > _LIGHT_SHARE * speed:
		body.apply_impulse(-direction * impulse, point - body.global_position)
		velocity += direction * impulse / _character.mass
