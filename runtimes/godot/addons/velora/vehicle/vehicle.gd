class_name VeloraVehicle
extends VehicleBody3D
## A vehicle that is driven by a throttle, steering and a brake that do not depend on its mass.

## From -1 to 1. Negative is reverse.
@export var throttle := 0.0
## From -1 to 1. Positive is left.
@export var steering_share := 0.0
## From 0 to 1.
@export var brake_share := 0.0
## In m/s² from rest. It falls with the square of the speed, to 0 at the top speed.
@export var acceleration := 4.0
@export var top_speed := 40.0
## In m/s².
@export var braking := 9.0
## In radians.
@export var steering_lock := 0.6
## Where it points, in its own axes.
@export var forward := Vector3.BACK

var _wheel_count := 0
var _driven_count := 0


func _ready() -> void:
	for wheel: VehicleWheel3D in find_children("*", "VehicleWheel3D", false, false):
		_wheel_count += 1
		_driven_count += int(wheel.use_as_traction)


func _physics_process(delta: float) -> void:
	var along := maxf(get_forward_speed() * signf(throttle), 0.0)
	var power := maxf(1.0 - pow(along / top_speed, 2.0), 0.0)
	# Godot gives the whole engine force to each driven wheel, and the brake as an impulse.
	engine_force = throttle * power * acceleration * mass / maxi(_driven_count, 1)
	brake = brake_share * braking * mass * delta / maxi(_wheel_count, 1)
	steering = steering_share * steering_lock
	if throttle != 0.0:
		sleeping = false


func get_forward_speed() -> float:
	return linear_velocity.dot(global_basis * forward)
