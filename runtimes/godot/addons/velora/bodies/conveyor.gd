class_name VeloraConveyor
extends Node
## Moves the surface of its parent, a [StaticBody3D], however that is turned.

## In the parent's axes.
@export var velocity := Vector3.ZERO

@onready var _belt: StaticBody3D = get_parent()


func _physics_process(_delta: float) -> void:
	var wanted := _belt.global_basis * velocity
	if not wanted.is_equal_approx(_belt.constant_linear_velocity):
		_belt.constant_linear_velocity = wanted
