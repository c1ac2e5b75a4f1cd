@tool
extends RefCounted
## Gives a vehicle its wheels, and its driver's settings.

const Characters := preload("characters.gd")
const Record := preload("record.gd")


## Returns the wheels by their ids.
static func equip(
	vehicle: VeloraVehicle, body: Record, play: Record, gravity: float, is_player: bool
) -> Dictionary[String, VehicleWheel3D]:
	var record := body.behavior("vehicle")
	var up := record.direction("up", Vector3.UP).normalized()
	vehicle.forward = record.direction("forward", Vector3.BACK).normalized()
	var axes := Basis(up.cross(vehicle.forward), up, vehicle.forward)
	if axes.determinant() < 0.99:
		record.fail("forward", "must be at a right angle to up")
	var wheels: Dictionary[String, VehicleWheel3D] = {}
	var stiffness := 0.0
	for each in record.children("wheels"):
		stiffness += each.positive("spring_stiffness")
	for each in record.children("wheels"):
		var wheel := _wheel(each, vehicle.mass)
		_correct_radius(wheel, vehicle.mass * gravity / stiffness)
		wheel.transform = Transform3D(axes, each.vector("mount"))
		wheel.wheel_roll_influence = record.number("lean", 1.0)
		vehicle.add_child(wheel, true)
		wheels[each.text("id")] = wheel
	var driver := record.child("driver")
	vehicle.throttle = driver.number("throttle", 0.0)
	vehicle.steering_share = driver.number("steering", 0.0)
	vehicle.brake_share = driver.number("brake", 0.0)
	vehicle.acceleration = driver.length("acceleration", vehicle.acceleration)
	vehicle.top_speed = driver.length("top_speed", vehicle.top_speed)
	vehicle.braking = driver.length("braking", vehicle.braking)
	vehicle.steering_lock = driver.number("steering_lock", vehicle.steering_lock)
	if is_player:
		var camera := VeloraChaseCamera.new()
		camera.name = "Camera"
		Characters.set_field_of_view(camera, play)
		vehicle.add_child(camera)
		var controls := VeloraDriverControls.new()
		controls.name = "Controls"
		controls.fall_height = play.length("fall_height", -INF)
		vehicle.add_child(controls)
	return wheels


static func _wheel(record: Record, mass: float) -> VehicleWheel3D:
	var wheel := VehicleWheel3D.new()
	wheel.name = "Wheel"
	wheel.wheel_radius = record.length("radius")
	wheel.wheel_rest_length = record.length("suspension_length")
	wheel.suspension_travel = wheel.wheel_rest_length
	# Godot multiplies these by the vehicle's mass.
	wheel.suspension_stiffness = record.number("spring_stiffness") / mass
	wheel.damping_compression = record.number("spring_damping") / mass
	wheel.damping_relaxation = wheel.damping_compression
	wheel.suspension_max_force = 200.0 * mass
	wheel.wheel_friction_slip = record.number("grip", 1.0)
	wheel.use_as_steering = record.flag("is_steered")
	wheel.use_as_traction = record.flag("is_driven", true)
	return wheel


## Godot's ray spans the rest length and two radii, but is measured as if it spanned only one. So a
## vehicle would sit too low. This radius gives the true hub height when the spring is at its sag.
static func _correct_radius(wheel: VehicleWheel3D, sag: float) -> void:
	var rest := wheel.wheel_rest_length
	var excess := wheel.wheel_radius - maxf(rest - sag, 0.0)
	wheel.wheel_radius = (excess + sqrt(excess * excess + 4.0 * wheel.wheel_radius * rest)) / 2.0
