@tool
extends RefCounted
## Makes the node of a body that is not a character.

const Record := preload("record.gd")

## The metadata that holds a body's inertia tensor while the level is built.
const INERTIA := &"velora_inertia"

# Godot has no principal axes. It gets the moments unless a product of inertia exceeds this share
# of their geometric mean, and otherwise works out the whole tensor from the shapes.
const _MAX_PRODUCT := 0.2
# The speed in m/s that any body may reach, by a fall of 5 m.
const _FALL_SPEED := 10.0
# Godot Physics stops a fast body short of its obstacle, which spoils more bounce than this.
const _MAX_CCD_BOUNCE := 0.2


static func make(record: Record, world: Record) -> CollisionObject3D:
	var type := record.text("type", "dynamic")
	if type not in ["dynamic", "kinematic", "static"]:
		record.fail("type", "is unknown")
	var body: CollisionObject3D
	if surface_of(record).flag("trigger"):
		body = Area3D.new()
	elif type == "dynamic" or record.behavior("activation"):
		body = _rigid_body(record, world)
	else:
		body = AnimatableBody3D.new() if type == "kinematic" else StaticBody3D.new()
		_add_conveyor(body, surface_of(record))
	body.transform = record.pose()
	return body


## The first collider, which stands for all: Godot has one material and one mask for a body.
static func surface_of(body: Record) -> Record:
	return body.list("colliders").child(0)


static func _rigid_body(record: Record, world: Record) -> RigidBody3D:
	var body := VeloraVehicle.new() if record.behavior("vehicle") else RigidBody3D.new()
	_set_mass(body, record.child("computed"))
	_set_gravity(body, record, world)
	body.linear_velocity = record.vector("velocity")
	body.angular_velocity = record.direction("angular_velocity")
	body.linear_damp_mode = RigidBody3D.DAMP_MODE_REPLACE
	body.angular_damp_mode = RigidBody3D.DAMP_MODE_REPLACE
	body.linear_damp = _damping(record.number("drag", world.number("drag", 0.0)))
	body.angular_damp = _damping(record.number("angular_drag", 0.0))
	body.continuous_cd = _needs_ccd(body, surface_of(record))
	body.can_sleep = record.flag("can_sleep", true)
	if record.flag("sleeping"):
		var sleeper := VeloraStartAsleep.new()
		sleeper.name = "Start Asleep"
		body.add_child(sleeper)
	for axis: String in ["x", "y", "z"]:
		body.set("axis_lock_linear_" + axis, axis in record.text("lock_position"))
		body.set("axis_lock_angular_" + axis, axis in record.text("lock_rotation"))
	return body


static func _set_mass(body: RigidBody3D, computed: Record) -> void:
	body.mass = computed.positive("mass")
	body.center_of_mass_mode = RigidBody3D.CENTER_OF_MASS_MODE_CUSTOM
	body.center_of_mass = computed.vector("center")
	var rows := computed.list("inertia")
	var tensor := Basis(rows.vector(0), rows.vector(1), rows.vector(2)) * computed.unit
	var moments := Vector3(tensor.x.x, tensor.y.y, tensor.z.z).abs()
	body.set_meta(INERTIA, tensor)
	for axis in 3:
		var next := (axis + 1) % 3
		if absf(tensor[axis][next]) > _MAX_PRODUCT * sqrt(moments[axis] * moments[next]):
			return
	body.inertia = moments


## Whether its centre could cross a thin floor in one tick.
static func _needs_ccd(body: RigidBody3D, surface: Record) -> bool:
	var tensor: Basis = body.get_meta(INERTIA)
	var moments := Vector3(tensor.x.x, tensor.y.y, tensor.z.z) / body.mass
	# Half of the thinnest side of a box with these moments.
	var spread := moments.dot(Vector3.ONE) - 2.0 * moments[moments.max_axis_index()]
	var crossing_speed := sqrt(maxf(1.5 * spread, 0.0)) * _tick_rate()
	var is_jolt: bool = ProjectSettings.get_setting("physics/3d/physics_engine") == "Jolt Physics"
	var keeps_bounce := is_jolt or surface.number("restitution", 0.0) <= _MAX_CCD_BOUNCE
	return crossing_speed < maxf(body.linear_velocity.length(), _FALL_SPEED * float(keeps_bounce))


## Scales the project's gravity to the level's, or replaces it if that points another way.
static func _set_gravity(body: RigidBody3D, record: Record, world: Record) -> void:
	var wanted := gravity_of(record, world.vector("gravity"))
	var project: Vector3 = ProjectSettings.get_setting("physics/3d/default_gravity_vector")
	project *= ProjectSettings.get_setting("physics/3d/default_gravity")
	if project != Vector3.ZERO and wanted.normalized().cross(project.normalized()).length() < 1e-4:
		body.gravity_scale = wanted.dot(project) / project.length_squared()
	else:
		body.gravity_scale = 0.0
		body.constant_force = wanted * body.mass


static func gravity_of(body: Record, world_gravity: Vector3) -> Vector3:
	var gravity := world_gravity
	if body.raw("gravity") is Array:
		gravity = body.vector("gravity")
	elif body.has("gravity"):
		gravity = Vector3.DOWN * body.length("gravity")
	return gravity * body.number("gravity_scale", 1.0) * float(body.flag("use_gravity", true))


## Velora's speeds decay as exp(-drag t). Godot multiplies them by 1 - damp dt in each tick.
static func _damping(drag: float) -> float:
	return (1.0 - exp(-maxf(drag, 0.0) / _tick_rate())) * _tick_rate()


static func _tick_rate() -> float:
	return ProjectSettings.get_setting("physics/common/physics_ticks_per_second")


static func _add_conveyor(body: StaticBody3D, collider: Record) -> void:
	if collider.vector("surface_velocity") != Vector3.ZERO:
		var conveyor := VeloraConveyor.new()
		conveyor.name = "Conveyor"
		conveyor.velocity = collider.pose().basis * collider.vector("surface_velocity")
		body.add_child(conveyor)
