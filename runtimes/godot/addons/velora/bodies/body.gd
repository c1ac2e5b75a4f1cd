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

## The torque against rolling, as a share of the load times the radius.
@export var rolling_resistance := 0.0

var _pair_friction := NAN


func _ready() -> void:
	max_contacts_reported = maxi(max_contacts_reported, _MIN_CONTACTS)


func _integrate_forces(state: PhysicsDirectBodyState3D) -> void:
	var own: float = get_meta(FRICTION, 0.5)
	var total := 0.0
	var friction := 0.0
	var radius := 0.0
	var center := state.transform.origin + state.center_of_mass
	for index in state.get_contact_count():
		var normal := state.get_contact_local_normal(index)
		# Each contact counts by its load, and one that has none yet counts a little.
		var weight := absf(state.get_contact_impulse(index).dot(normal)) + 1e-6 * mass
		total += weight
		friction += weight * sqrt(own * friction_of(state.get_contact_collider_object(index)))
		radius += weight * absf((center - state.get_contact_local_position(index)).dot(normal))
	if total == 0.0:
		return
	if not is_equal_approx(friction / total, _pair_friction):
		_pair_friction = friction / total
		# A negative friction is that of a rough material, which decides the pair's.
		var parameter := PhysicsServer3D.BODY_PARAM_FRICTION
		PhysicsServer3D.body_set_param(get_rid(), parameter, -_pair_friction)
	if rolling_resistance > 0.0:
		_resist_rolling(state, rolling_resistance * radius)


## A body's own friction: Blender's, or else that of its material.
static func friction_of(body: Object) -> float:
	if body == null:
		return 1.0
	var material: PhysicsMaterial = body.get(&"physics_material_override")
	return body.get_meta(FRICTION, material.friction if material else 1.0)


func _resist_rolling(state: PhysicsDirectBodyState3D, impulse: float) -> void:
	var axis := state.angular_velocity.normalized()
	var change := impulse * axis.dot(state.inverse_inertia_tensor * axis)
	state.angular_velocity = state.angular_velocity.move_toward(Vector3.ZERO, change)
