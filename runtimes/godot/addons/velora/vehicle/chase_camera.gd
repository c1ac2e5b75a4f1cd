class_name VeloraChaseCamera
extends Camera3D
## Follows its parent, a [VeloraVehicle], from behind.

const DefaultLighting := preload("../character/default_lighting.gd")

const _PITCH := deg_to_rad(-15.0)
# The time constant with which it swings in behind the vehicle.
const _TURN_SECONDS := 0.3

## How far behind it is, in multiples of the distance from the vehicle's centre to a wheel.
@export var distance := 5.0
## Whether it adds a sun and a sky to a game that has no light and no environment.
@export var adds_lighting := true

var _yaw := 0.0
var _size := 0.0

@onready var _vehicle: VeloraVehicle = get_parent()


func _ready() -> void:
	top_level = true
	physics_interpolation_mode = PHYSICS_INTERPOLATION_MODE_OFF
	for wheel: Node3D in _vehicle.find_children("*", "VehicleWheel3D", false, false):
		_size = maxf(_size, wheel.position.distance_to(_vehicle.center_of_mass))
	_yaw = _heading()
	make_current()
	if adds_lighting:
		DefaultLighting.add_if_unlit.call_deferred(self)


func _process(delta: float) -> void:
	_yaw = lerp_angle(_heading(), _yaw, exp(-delta / _TURN_SECONDS))
	var axes := Basis.from_euler(Vector3(_PITCH, _yaw, 0.0))
	var center := _vehicle.get_global_transform_interpolated() * _vehicle.center_of_mass
	global_transform = Transform3D(axes, center + (axes.z * distance + Vector3.UP / 2.0) * _size)


func _heading() -> float:
	var ahead := _vehicle.global_basis * _vehicle.forward
	return atan2(-ahead.x, -ahead.z)
