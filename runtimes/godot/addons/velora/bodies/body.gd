class_name VeloraBody
extends RigidBody3D
## A rigid body with Velora's friction for whatever it touches, and with rolling resistance.
##
## Velora takes the geometric mean of two frictions, which no pair of physics materials can give. So
## this body overrules its material's friction in each tick. If you extend the script and override
## [method _ready] or [method _integrate_forces], call [code]super[/code].

## The metadata that holds a body's own friction, as it was set in Blender.
const FRICTION := &"velora_friction"
const _MIN_CONTACTS := 4
# In the air it takes the friction of what lies ahead: its direction after this many seconds,
const _LOOK_AHEAD_SECONDS := 0.1
# and this many metres along it.
const _LOOK_AHEAD_METERS := 20.0

## The torque against rolling, as a share of its weight times the radius.
@export var rolling_resistance := 0.0

var _pair_friction := NAN


func _ready() -> void:
	max_contacts_reported = maxi(max_contacts_reported, _MIN_CONTACTS)
	_look_ahead.call_deferred(Vector3.DOWN)


func _integrate_forces(state: PhysicsDirectBodyState3D) -> void:
	if state.get_contact_count() == 0:
		_look_ahead(
			(state.linear_velocity + state.total_gravity * _LOOK_AHEAD_SECONDS).normalized()
		)
		return
	var total := 0.0
	var friction := 0.0
	var weight_times_radius := 0.0
	var center := state.transform.origin + state.center_of_mass
	for index in state.get_contact_count():
		var normal := state.get_contact_local_normal(index)
		# Each contact counts by its load, and one that has none yet counts a little.
		var share := absf(state.get_contact_impulse(index).dot(normal)) + 1e-6 * mass
		total += share
		friction += share * _friction_with(state.get_contact_collider_object(index))
		var radius := (center - state.get_contact_local_position(index)).dot(normal)
		weight_times_radius += share * absf(mass * state.total_gravity.dot(normal) * radius)
	_set_pair_friction(friction / total)
	if rolling_resistance > 0.0:
		_resist_rolling(state, rolling_resistance * weight_times_radius / total * state.step)


## A body's own friction: Blender's, or else that of its material.
static func friction_of(body: Object) -> float:
	if body == null:
		return 1.0
	var material: PhysicsMaterial = body.get(&"physics_material_override")
	return body.get_meta(FRICTION, material.friction if material else 1.0)


## A contact is reported only after the tick of the impact, in which friction matters most.
func _look_ahead(direction: Vector3) -> void:
	if not is_inside_tree():
		return
	var start := to_global(center_of_mass)
	var end := start + direction * _LOOK_AHEAD_METERS
	var ray := PhysicsRayQueryParameters3D.create(start, end, collision_mask, [get_rid()])
	var hit := get_world_3d().direct_space_state.intersect_ray(ray)
	if hit:
		_set_pair_friction(_friction_with(hit.collider))


func _friction_with(other: Object) -> float:
	return sqrt(friction_of(self) * friction_of(other))


func _set_pair_friction(friction: float) -> void:
	if not is_equal_approx(friction, _pair_friction):
		_pair_friction = friction
		# A negative friction is that of a rough material, which decides the pair's.
		PhysicsServer3D.body_set_param(get_rid(), PhysicsServer3D.BODY_PARAM_FRICTION, -friction)


func _resist_rolling(state: PhysicsDirectBodyState3D, impulse: float) -> void:
	var axis := state.angular_velocity.normalized()
	var change := impulse * axis.dot(state.inverse_inertia_tensor * axis)
	state.angular_velocity = state.angular_velocity.move_toward(Vector3.ZERO, change)
