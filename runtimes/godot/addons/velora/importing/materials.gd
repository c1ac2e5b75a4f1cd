@tool
extends RefCounted
## Gives each body a physics material, chosen so that pairs of bodies act as they do in Velora.
##
## Velora takes the geometric mean of two frictions and the larger of two bounces. Godot takes the
## smaller friction, or that of a rough material, and the sum of the bounces. So the materials of
## fixed bodies hold the values for their pairs with the usual dynamic body. A dynamic body whose
## pairs would then be wrong gets the script [VeloraBody], which follows what it touches.

const Bodies := preload("bodies.gd")
const Record := preload("record.gd")


static func assign(
	records: Dictionary[String, Record], bodies: Dictionary[String, CollisionObject3D]
) -> void:
	var dynamic: Dictionary[CollisionObject3D, Record] = {}
	var fixed: Dictionary[CollisionObject3D, Record] = {}
	for id in records:
		var surface := Bodies.surface_of(records[id])
		if surface.size() > 0 and bodies[id] is RigidBody3D:
			dynamic[bodies[id]] = surface
		elif surface.size() > 0 and bodies[id] is StaticBody3D:
			fixed[bodies[id]] = surface
	var frictions := _values(dynamic, "friction", 0.5)
	var fixed_frictions := _values(fixed, "friction", 0.5)
	var usual := _most_common(frictions)
	var usual_floor := _most_common(fixed_frictions)
	# A rough floor would overrule a body that is more slippery than usual.
	var may_be_rough: bool = usual == frictions.min()
	var are_floors_right: bool = may_be_rough or fixed_frictions.max() <= usual

	# Each of two bodies with the least bounce brings half of it, and so does the floor.
	var least_bounce: float = _values(dynamic, "restitution", 0.0).min()
	var share := least_bounce / 2.0 if dynamic.size() > 1 else least_bounce
	var floor_bounce := maxf(_most_common(_values(fixed, "restitution", 0.0)), least_bounce)

	var materials: Dictionary[Vector3, PhysicsMaterial] = {}
	for body in fixed:
		var friction := _value(fixed[body], "friction", 0.5)
		var bounce := maxf(_value(fixed[body], "restitution", 0.0), least_bounce) - share
		var is_rough := may_be_rough and friction > usual
		_set_material(body, materials, sqrt(friction * usual), is_rough, bounce)
		body.set_meta(VeloraBody.FRICTION, friction)
	for body in dynamic:
		var friction := _value(dynamic[body], "friction", 0.5)
		var own_bounce := _value(dynamic[body], "restitution", 0.0)
		var bounce := maxf(own_bounce, floor_bounce) - (floor_bounce - share)
		var rolling := _value(dynamic[body], "rolling_resistance", 0.0)
		var is_followed := friction != usual or not are_floors_right or rolling > 0.0
		if is_followed:
			_set_material(body, materials, sqrt(friction * usual_floor), true, bounce)
		else:
			_set_material(body, materials, friction, false, bounce)
		if is_followed and body is not VeloraVehicle:
			body.set_script(VeloraBody)
			body.set(&"rolling_resistance", rolling)
		body.set_meta(VeloraBody.FRICTION, friction)


static func _value(surface: Record, key: String, fallback: float) -> float:
	return snappedf(maxf(surface.number(key, fallback), 0.0), 1e-6)


## Never empty.
static func _values(
	surfaces: Dictionary[CollisionObject3D, Record], key: String, fallback: float
) -> Array[float]:
	var values: Array[float] = []
	for surface: Record in surfaces.values():
		values.append(_value(surface, key, fallback))
	if values.is_empty():
		values.append(fallback)
	return values


## Of values that are equally common, the smallest.
static func _most_common(values: Array[float]) -> float:
	var counts: Dictionary[float, int] = {}
	for value in values:
		counts[value] = counts.get(value, 0) + 1
	counts.sort()
	return counts.find_key(counts.values().max())


static func _set_material(
	body: CollisionObject3D,
	materials: Dictionary[Vector3, PhysicsMaterial],
	friction: float,
	is_rough: bool,
	bounce: float
) -> void:
	var key := Vector3(friction, float(is_rough), bounce)
	if key not in materials:
		materials[key] = PhysicsMaterial.new()
		materials[key].friction = friction
		materials[key].rough = is_rough
		materials[key].bounce = bounce
	body.set(&"physics_material_override", materials[key])
